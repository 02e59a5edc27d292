// Tracks timers, animation frames and idle callbacks as pending work.

import { apply, callStack, now, unbind } from "./builtins.js";
import { listen, patch } from "./patch.js";
import { addWork, finishWork, isPending, MAX_DELAY } from "./pending-work.js";
import { countFiring, hasActed, isPoll } from "./polls.js";
import { notePressTimer } from "./press-timers.js";

/** @import { Interceptor } from "./patch.js" */

const { browsePoll } = {
  /**
   * Runs the callback of a poll. Rust looks for this name in a request's stack, and does not wait
   * for a request that a poll sent. It is a method because minifying keeps the names of methods.
   * @param {Function} callback
   * @param {unknown} self
   * @param {unknown[]} args
   */
  browsePoll(callback, self, args) {
    return apply(callback, self, args);
  },
};

const currentScript = unbind(Document.prototype, "currentScript");

let hasIdleRequest = false;
let hasFired = false;
let isParsing = document.readyState === "loading";

/**
 * Returns true if the page's first scripts are starting. A timer that they set is the first of its
 * series, so its stack is of no use. Taking it would make the browser parse the whole script again,
 * which costs tens of milliseconds for a large bundle. A module has no `currentScript`.
 */
function isStartingUp() {
  return isParsing && (!hasFired || currentScript(document) !== null);
}

/** Returns true if the page has asked for an idle callback since the last call of this function. */
export function takeIdleRequest() {
  const had = hasIdleRequest;
  hasIdleRequest = false;
  return had;
}

/**
 * Converts a delay or an id. An object counts as 0, because converting it would run the page's code.
 * @param {unknown} value
 */
function toNumber(value) {
  return typeof value === "number" || typeof value === "string" ? +value || 0 : 0;
}

/**
 * Returns the interceptor for a function that schedules a callback to run once.
 * @param {"timer" | "frame" | "idle"} kind
 * @returns {Interceptor}
 */
function trackOnce(kind) {
  return (original, self, args) => {
    const callback = args[0];
    const delay = kind === "timer" ? toNumber(args[1]) : 0;
    notePressTimer(delay);
    if (typeof callback !== "function" || delay > MAX_DELAY) return apply(original, self, args);
    const stack = isStartingUp() ? null : callStack();
    const polling = stack !== null && isPoll(kind, stack, delay);
    /**
     * @this {unknown}
     * @param {unknown[]} given
     */
    const run = function (...given) {
      hasFired = true;
      if (stack !== null) countFiring(stack, delay);
      finishWork(kind + id);
      return polling ? browsePoll(callback, this, given) : apply(callback, this, given);
    };
    args[0] = run;
    const id = apply(original, self, args);
    // In a hidden iframe, timers fire late and animation frames never do.
    const grace = kind === "timer" || window === top ? 1000 : 150;
    hasIdleRequest ||= kind === "idle";
    if (!polling) addWork(kind + id, now() + delay + grace);
    return id;
  };
}

/**
 * Intercepts `setInterval`. An interval is a poll, except for the first tick of one that starts
 * after an action: RxJS debounces with an interval that it cancels at that tick.
 * @type {Interceptor}
 */
const trackInterval = (original, self, args) => {
  const callback = args[0];
  const delay = toNumber(args[1]);
  if (typeof callback !== "function") return apply(original, self, args);
  /**
   * @this {unknown}
   * @param {unknown[]} given
   */
  const run = function (...given) {
    const awaited = isPending(`timer${id}`);
    finishWork(`timer${id}`);
    return awaited ? apply(callback, this, given) : browsePoll(callback, this, given);
  };
  args[0] = run;
  const id = apply(original, self, args);
  if (hasActed() && delay <= MAX_DELAY) addWork(`timer${id}`, now() + delay + 1000);
  return id;
};

/**
 * Returns the interceptor for a function that cancels a callback.
 * @param {"timer" | "frame" | "idle"} kind
 * @returns {Interceptor}
 */
function trackCancel(kind) {
  return (original, self, args) => {
    finishWork(kind + toNumber(args[0]));
    return apply(original, self, args);
  };
}

export function trackTimers() {
  listen("DOMContentLoaded", () => (isParsing = false));
  patch(window, "setTimeout", trackOnce("timer"));
  patch(window, "requestAnimationFrame", trackOnce("frame"));
  patch(window, "requestIdleCallback", trackOnce("idle"));
  patch(window, "setInterval", trackInterval);
  patch(window, "clearTimeout", trackCancel("timer"));
  patch(window, "clearInterval", trackCancel("timer"));
  patch(window, "cancelAnimationFrame", trackCancel("frame"));
  patch(window, "cancelIdleCallback", trackCancel("idle"));
}
