// The little that must run among the page's own scripts: it counts the work that they have put off, finds their
// listeners, and passes on closed shadow roots. Each hook is a Proxy, so the function behaves as it did.

/** Timers longer than this are not waited for. */
const LONGEST_TIMER = 500;

/** A timer set this often in a row from one place is a poll or an animation. */
const REPEATS = 3;

/** The same, whatever its delay, as with jitter. It is higher, since a framework sets all its timers from few places. */
const LOOSE_REPEATS = 10;

const KEY = Symbol.for("browse");
const later = setTimeout.bind(window);
const drawFrame = requestAnimationFrame.bind(window);
const now = performance.now.bind(performance);
const postTask = scheduler.postTask.bind(scheduler);
const { apply } = Reflect;
const scripting = !matchMedia("(scripting: none)").matches;

/** Work that the page has put off, with the time after which it no longer counts. @type {Map<unknown, number>} */
const pending = new Map();

/** How often and when each place in the page's code has had its timer fire since the last action. @type {Map<string, {fired: number, first: number, last: number}>} */
const streaks = new Map();

/** @type {(() => void)[]} */
let waiters = [];
let acted = false;

/** @type {(() => unknown)[]} */
const undoings = [];

/** @param {unknown} key */
function finish(key) {
  if (pending.delete(key) && !pending.size) for (const wake of waiters.splice(0)) wake();
}

/**
 * @param {object | undefined} owner @param {string} name
 * @param {(original: Function, self: any, args: any[]) => unknown} call
 */
function hook(owner, name, call) {
  const methods = /** @type {Record<string, Function> | undefined} */ (owner);
  const original = methods?.[name];
  if (!methods || typeof original !== "function") return;
  const hooked = (methods[name] = new Proxy(original, { apply: call }));
  undoings.push(() => methods[name] === hooked && (methods[name] = original));
}

/** Listens ahead of the page. @param {string} type @param {(event: Event) => unknown} listener */
function listen(type, listener) {
  addEventListener(type, listener, true);
  undoings.push(() => removeEventListener(type, listener, true));
}

/** Leaves the page as it was, in a browser that outlives us. */
function remove() {
  for (const undo of undoings) undo();
  Reflect.deleteProperty(window, KEY);
}

/** A debounce that fires between slow keystrokes is no poll. @param {Event} event */
function onInput(event) {
  if (event.isTrusted) beginAction();
}

/** Its name in a request's stack tells `page/network.rs` that a poll sent the request. @param {Function} callback @param {unknown} self @param {unknown[]} args */
function browsePoll(callback, self, args) {
  return apply(callback, self, args);
}

/** @param {{fired: number, first: number, last: number} | undefined} streak @param {number} span */
function isRepeating(streak, span) {
  return streak !== undefined && streak.fired >= REPEATS && streak.last - streak.first >= span;
}

/** @param {string} place @param {number} delay */
function countFiring(place, delay) {
  if (streaks.size > 500) streaks.clear();
  const streak = streaks.get(place) ?? { fired: 0, first: now() - delay, last: 0 };
  streaks.set(place, { fired: streak.fired + 1, first: streak.first, last: now() });
}

/** @param {"timer" | "frame" | "idle"} kind @returns {(original: Function, self: unknown, args: any[]) => unknown} */
function trackOnce(kind) {
  return (original, self, args) => {
    const [callback, delay] = [args[0], kind === "timer" ? Number(args[1]) || 0 : 0];
    if (typeof callback !== "function" || delay > LONGEST_TIMER) return apply(original, self, args);
    const stack = `${new Error().stack}`;
    const [place, loose] = [`${delay} ${stack}`, streaks.get(stack)];
    // A short burst of quick timers is work split into slices, not a poll.
    const repeating = isRepeating(streaks.get(place), kind === "timer" ? 400 : 0) || (isRepeating(loose, 1000) && (loose?.fired ?? 0) >= LOOSE_REPEATS);
    /** @this {unknown} @param {unknown[]} given */
    const run = function (...given) {
      countFiring(place, delay);
      countFiring(stack, delay);
      finish(kind + id);
      return repeating ? browsePoll(callback, this, given) : apply(callback, this, given);
    };
    const id = apply(original, self, [run, ...args.slice(1)]);
    // Hidden frames get their timers late and their animation frames never.
    if (!repeating) pending.set(kind + id, now() + delay + (kind === "timer" || window === top ? 1000 : 150));
    return id;
  };
}

/** RxJS debounces with an interval that it cancels at the first tick, so one that an action starts counts once. @param {Function} original @param {unknown} self @param {any[]} args */
function trackInterval(original, self, args) {
  const [callback, delay] = [args[0], Number(args[1]) || 0];
  if (typeof callback !== "function") return apply(original, self, args);
  /** @this {unknown} @param {unknown[]} given */
  const run = function (...given) {
    const awaited = pending.has(`timer${id}`);
    finish(`timer${id}`);
    return awaited ? apply(callback, this, given) : browsePoll(callback, this, given);
  };
  const id = apply(original, self, [run, ...args.slice(1)]);
  if (acted && delay <= LONGEST_TIMER) pending.set(`timer${id}`, now() + delay + 1000);
  return id;
}

/** @param {Promise<unknown>} promise @param {number} until */
function trackPromise(promise, until) {
  pending.set(promise, until);
  // The page gets the derived promise, so that a rejection it ignores is still reported as unhandled.
  return promise.finally(() => finish(promise));
}

function busyUntil() {
  for (const [key, until] of pending) if (until <= now()) pending.delete(key);
  return Math.max(0, ...[...pending.values()].slice(-1000));
}

/** Lets the tasks already queued run, as a framework's render in slices is. */
function drain() {
  return new Promise((resolve) => {
    void postTask(() => resolve(null), { priority: "background" });
    later(resolve, 200);
  });
}

/** Waits a moment for the work put off. `busy`: some is left. `moved`: some got done. */
async function quiet() {
  // A sandboxed frame answers calls but runs no callback.
  if (!scripting) return { busy: false, moved: false };
  await drain();
  const before = new Set(busyUntil() ? pending.keys() : []);
  if (!before.size) return { busy: false, moved: false };
  // After input, the browser has no idle time until it has drawn a frame.
  if ([...before].some((key) => typeof key === "string" && key.startsWith("idle"))) drawFrame(() => {});
  await new Promise((resolve) => {
    waiters.push(() => resolve(null));
    later(resolve, Math.min(100, busyUntil() - now()));
  });
  waiters = [];
  await drain();
  return { busy: busyUntil() > 0, moved: [...before].some((key) => !pending.has(key)) };
}

/** An action starts every count afresh, except those of the polls that are running. */
function beginAction() {
  acted = true;
  for (const [place, streak] of streaks) {
    const tooFew = !/^\d/.test(place) && streak.fired < LOOSE_REPEATS;
    if (tooFew || !isRepeating(streak, 400) || now() - streak.last > 1000) streaks.delete(place);
  }
}

/** @type {WeakRef<ShadowRoot>[]} */
const closedRoots = [];

/** A closed root cannot be passed in an event, but an element that the other world already holds can be moved into it. @param {ShadowRoot} root */
function passOn(root) {
  const courier = document.createElement("template");
  dispatchEvent(new FocusEvent("browse:courier", { relatedTarget: courier }));
  root.append(courier);
  courier.dispatchEvent(new Event("browse:inside"));
  courier.remove();
  closedRoots.push(new WeakRef(root));
}

/** @typedef {(target: EventTarget) => Record<string, unknown[]>} GetListeners The console's `getEventListeners`. */

function allElements() {
  const roots = [document, ...closedRoots.flatMap((root) => root.deref() ?? [])];
  const elements = [];
  for (const root of roots) {
    const all = root.querySelectorAll("*");
    for (let index = 0, count = all.length; index < count; index++) {
      const el = all[index];
      if (el.shadowRoot) roots.push(el.shadowRoot);
      elements.push(el);
    }
  }
  return elements;
}

/** Tells the isolated world which elements listen for clicks. @param {GetListeners} listenersOf */
function showListeners(listenersOf) {
  dispatchEvent(new CustomEvent("browse:listener", { detail: "reset" }));
  for (const el of allElements()) {
    if (el.matches("a[href], button, input, select, option, textarea")) continue;
    const types = Object.keys(listenersOf(el));
    // A framework's root listens for dozens of kinds of event.
    if (types.length > 20 || !types.some((type) => /^(click|dblclick|(mouse|pointer)(down|up))$/.test(type))) continue;
    el.dispatchEvent(new Event("browse:listener", { composed: true }));
  }
}

/** Whether anything in the page could follow a drag. @param {GetListeners} listenersOf */
function followsDrags(listenersOf) {
  return [window, document, ...allElements()].some((target) => Object.keys(listenersOf(target)).some((type) => /^(mouse|pointer)(move|up|over|enter)$/.test(type)));
}

if (!(KEY in window)) {
  Object.defineProperty(window, KEY, { value: { beginAction, followsDrags, quiet, remove, settled, showListeners }, configurable: true });
  listen("input", onInput);
  trackFrames();
  hook(window, "setTimeout", trackOnce("timer"));
  hook(window, "requestAnimationFrame", trackOnce("frame"));
  hook(window, "requestIdleCallback", trackOnce("idle"));
  hook(window, "setInterval", trackInterval);
  for (const [name, kind] of [["clearTimeout", "timer"], ["clearInterval", "timer"], ["cancelAnimationFrame", "frame"], ["cancelIdleCallback", "idle"]]) {
    hook(window, name, (original, self, args) => {
      finish(kind + args[0]);
      return apply(original, self, args);
    });
  }
  // The browser never reports the end of a fetch whose body nobody reads, so reading is what counts.
  for (const name of ["arrayBuffer", "blob", "bytes", "formData", "json", "text"]) {
    hook(Response.prototype, name, (original, self, args) => trackPromise(apply(original, self, args), now() + 10000));
  }
  /** When each stream was first read: one that goes on for long is not progress. @type {WeakMap<object, number>} */
  const opened = new WeakMap();
  hook(ReadableStreamDefaultReader.prototype, "read", (original, self, args) => {
    const promise = apply(original, self, args);
    if (!(self instanceof ReadableStreamDefaultReader)) return promise;
    if (!opened.has(self)) opened.set(self, now());
    const until = (opened.get(self) ?? 0) + LONGEST_TIMER;
    return until > now() ? trackPromise(promise, until) : promise;
  });
  hook(Element.prototype, "attachShadow", (original, self, args) => {
    const root = apply(original, self, args);
    if (root.mode === "closed") passOn(root);
    return root;
  });
}
