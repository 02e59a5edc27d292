// Watches the real input events of one gesture: did they land on the target? A miss is swallowed before the page sees it.

/** @typedef {"click" | "dblclick" | "other" | "press" | "hover" | "drop" | "none"} Gesture "none" is for the frames around the target's. */

/**
 * @typedef {object} Guard
 * @property {Element} el
 * @property {Gesture} gesture
 * @property {string} look The target's tag and text, to recognise a redrawn copy of it.
 * @property {"unseen" | "missed" | "pressed" | "released" | "slipped" | "landed"} state
 * @property {string} [by] What took the event instead.
 * @property {boolean} [undisturbed] The page's handlers of the press left the target where it was.
 * @property {Element | null} [pressed] The innermost element under the press.
 * @property {MouseEvent} [moved] The move that reached the target of a hover.
 * @property {boolean} [answered] Those handlers replaced that element, so no click can follow, for a person either.
 * @property {Set<Node>} added What the page has added meanwhile. A copy is among it, and a neighbour that looks the same is not.
 * @property {MutationObserver} observer
 */

/** @type {Guard | null} */
let guard = null;

/** @param {Element} el */
function lookOf(el) {
  return `${el.localName} ${el.textContent?.slice(0, 200)}`;
}

/** @param {Element} el @param {Gesture} gesture */
function armGuard(el, gesture) {
  /** @type {Set<Node>} */
  const added = new Set();
  const observer = new MutationObserver((records) => {
    for (const record of records) for (const node of record.addedNodes) added.add(node);
  });
  for (const root of [document, el.getRootNode()]) observer.observe(root, { subtree: true, childList: true });
  guard?.observer.disconnect();
  guard = { el, gesture, look: lookOf(el), state: "unseen", added, observer };
}

/** Ends the watch and says what it saw. */
function verdict() {
  const seen = guard;
  guard = null;
  if (!seen) return { state: "unseen" };
  seen.observer.disconnect();
  let { state } = seen;
  if (state === "released" && seen.answered && seen.gesture === "click") state = "landed";
  // Released on the target with no click: either the release removed it, or its content was swapped under the pointer.
  if (state === "released") state = seen.gesture === "dblclick" || (seen.el.isConnected && !isDisabled(seen.el) && isVisible(seen.el)) ? "slipped" : "landed";
  if (seen.gesture === "hover" && seen.el.matches(":hover")) state = "landed";
  // A menu that closed as the pointer left it may have moved the target.
  if (seen.moved && seen.el.isConnected && isVisible(seen.el) && !isUnderPointer(seen.el, seen.moved)) return { state: "slipped", undisturbed: true };
  return { state, by: seen.by, undisturbed: seen.undisturbed === true };
}

/** Told at once, since the page may navigate or close before it can be asked. @param {Guard} watch @param {"pressed" | "landed"} state */
function advance(watch, state) {
  watch.state = state;
  report({ kind: "input" });
}

/** @param {Element} el @param {MouseEvent} event */
function isUnderPointer(el, { clientX: x, clientY: y }) {
  return boxesOf(surfaceOf(el)).some((box) => x >= box.left - 1 && x <= box.right + 1 && y >= box.top - 1 && y <= box.bottom + 1);
}

/** @param {Event} event */
function swallow(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/** @param {Event} event */
function onPointerEvent(event) {
  const watch = guard;
  if (!watch || !event.isTrusted || !(event instanceof MouseEvent) || watch.state === "landed") return;
  const first = /** @type {Element} */ (event.composedPath()[0]);
  const hit = closedRoots.has(first) ? elementAt(event.clientX, event.clientY) : first;
  const onTarget = watch.gesture !== "none" && hit instanceof Element && reaches(hit, watch.el);
  const { type } = event;
  if (watch.gesture === "hover" || watch.gesture === "drop") {
    if (!onTarget || type !== (watch.gesture === "hover" ? "mousemove" : "drop")) return;
    if (type === "mousemove") watch.moved = event;
    return advance(watch, "landed");
  }
  if (type === "mousemove" || type === "drop") return;
  if (watch.state === "unseen" && type === "pointerdown") {
    watch.pressed = hit;
    const intercepted = onTarget && watch.gesture !== "press" && aimedAtContent && isOnInnerControl(hit, watch.el);
    if (onTarget && !intercepted) return advance(watch, watch.gesture === "press" ? "landed" : "pressed");
    Object.assign(watch, { state: "missed", by: hit instanceof Element ? describe(hit) : undefined });
  }
  if (watch.state === "missed" || (watch.state === "slipped" && type !== "mouseup")) return swallow(event);
  if (watch.state !== "unseen") followPress(watch, event, hit, onTarget);
}

/** From here on, a change is the doing of a blur or a timer. @param {Guard} watch @param {MouseEvent} event */
function afterPress(watch, event) {
  if (watch !== guard) return;
  watch.answered = watch.pressed?.isConnected === false;
  watch.undisturbed = !watch.answered && isUnderPointer(watch.el, event);
  const isFree = () => !isDisabled(watch.el) && reaches(elementAt(event.clientX, event.clientY), watch.el);
  if (!watch.undisturbed || !isFree()) return;
  // A field that checks itself on blur may cover or disable the target. What the target's own focus opens comes later.
  const afterBlur = () => {
    if (watch === guard && watch.state === "pressed" && isVisible(watch.el) && !isFree()) watch.state = "slipped";
  };
  addEventListener("focusout", afterBlur, { once: true });
}

/** Whether a copy has taken the target's place, away from the pointer. @param {Guard} watch */
function isRedrawnElsewhere({ el, added, undisturbed }) {
  if (el.isConnected || !undisturbed) return false;
  const roots = [...added].filter((node) => node instanceof Element);
  return roots.some((root) => [root, ...root.getElementsByTagName(el.localName)].some((other) => other.isEqualNode(el) && isVisible(other)));
}

/** What became of a press that landed. @param {Guard} watch @param {MouseEvent} event @param {Element | null} hit @param {boolean} onTarget */
function followPress(watch, event, hit, onTarget) {
  const copy = !watch.el.isConnected && closestWhere(hit, (el) => lookOf(el) === watch.look && closestWhere(el, (around) => watch.added.has(around)));
  if (event.type === "mousedown") {
    // Added now, this runs after the page's handlers and before the focus moves.
    addEventListener("mousedown", () => afterPress(watch, event), { once: true });
  } else if (event.type === "pointerdown" && copy) {
    watch.el = copy; // The first click of two redrew its target.
  } else if (event.type === "pointerdown" && !onTarget) {
    Object.assign(watch, { state: "slipped", undisturbed: false });
    swallow(event);
  } else if (event.type === "pointerup" && !onTarget) {
    const moved = watch.el.isConnected && isVisible(watch.el) && !isUnderPointer(watch.el, event);
    // Otherwise the press itself did the job, as when it opens a menu over the target.
    if (moved || copy || isRedrawnElsewhere(watch)) watch.state = "slipped";
    else advance(watch, "landed");
  } else if (event.type === "pointerup") {
    if (watch.gesture === "other") advance(watch, "landed");
    else watch.state = "released";
  } else if (event.type === watch.gesture && watch.state === "released") {
    advance(watch, "landed");
  }
}
