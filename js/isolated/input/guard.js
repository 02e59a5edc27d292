// The click guard checks that a pointer gesture lands on its target.
//
// The page can change between our choice of a point and the arrival of the input. So Rust arms the
// guard, sends the input, and then asks for the verdict. Meanwhile the guard sees each real event
// before the page does, and cancels those that miss.
//
// A guard starts as "unseen". A press makes it "pressed", or "missed" if it hits something else. A
// release on the target makes it "released", and the click makes it "landed". It is "slipped" if
// the target gets away between the press and the click.

import { isDisabled } from "../aria/states.js";
import { boxesOf } from "../dom/boxes.js";
import { isBlocked } from "../dom/covered.js";
import { describeElement } from "../dom/describe.js";
import { frameOwner } from "../dom/frames.js";
import { element } from "../dom/handles.js";
import { eventReaches, isOnInnerControl, liesAt } from "../dom/hit-test.js";
import { clickSurfaceOf } from "../dom/labels.js";
import { openModal } from "../dom/modals.js";
import { closestWhere, elementAt } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { closedRootOf, setPointerHandler } from "../early-state.js";
import { report } from "../report.js";

/**
 * What the pointer is about to do. "press" is a button or a finger going down, and "other" is a
 * press and release that fires no `click`. "none" is for the frames around the target's own, which
 * no event should reach.
 * @typedef {"click" | "dblclick" | "other" | "press" | "hover" | "none"} Gesture
 */

/**
 * @typedef {object} Guard
 * @property {Element} el The target.
 * @property {Gesture} gesture
 * @property {string} signature The target's tag and text, by which a re-rendered copy is
 *   recognised.
 * @property {"unseen" | "missed" | "pressed" | "released" | "slipped" | "landed"} state
 * @property {string} [by] A description of the element that a miss hit.
 * @property {boolean} [undisturbed] True if the page's handlers of the press left the target in
 *   place.
 * @property {Element | null} [pressed] The innermost element under the press.
 * @property {MouseEvent} [pressEvent] The `pointerdown`. Its position is exact, while that of a
 *   `mousedown` is rounded.
 * @property {boolean} [pressedWasReplaced] True if those handlers removed that element. No click
 *   follows then, for a person either.
 * @property {MouseEvent} [hoverEvent] The move that reached the target of a hover.
 * @property {Set<Node>} added The nodes added since the guard was armed. A copy of the target is
 *   among them, and a neighbour that looks the same is not.
 * @property {MutationObserver} observer
 */

/** @type {Guard | null} */
let activeGuard = null;

/**
 * True if the last aim avoided the controls inside its target. If the press hits one all the same,
 * that control appeared on hover, and the press is a miss.
 */
let aimAvoidedControls = false;

/** @param {boolean} avoided */
export function setAimAvoidedControls(avoided) {
  aimAvoidedControls = avoided;
}

/** @param {Element} el */
function signatureOf(el) {
  return `${el.localName} ${el.textContent?.slice(0, 200)}`;
}

/**
 * Starts to watch for a gesture on an element, in place of any earlier guard.
 * @param {Element} el
 * @param {Gesture} gesture
 */
export function armGuard(el, gesture) {
  /** @type {Set<Node>} */
  const added = new Set();
  const observer = new MutationObserver((records) => {
    for (const record of records) for (const node of record.addedNodes) added.add(node);
  });
  for (const root of [document, el.getRootNode()]) {
    observer.observe(root, { subtree: true, childList: true });
  }
  activeGuard?.observer.disconnect();
  activeGuard = { el, gesture, signature: signatureOf(el), state: "unseen", added, observer };
  setPointerHandler(onPointerEvent);
}

/**
 * @param {number} id
 * @param {Gesture} gesture
 */
export function guardElement(id, gesture) {
  armGuard(element(id), gesture);
}

/**
 * Guards this document while the gesture's target is in one of its child frames.
 * @param {string} frame
 */
export function guardFrame(frame) {
  armGuard(frameOwner(frame), "none");
}

/** Disarms the guard and returns what it saw. */
export function verdict() {
  const guard = activeGuard;
  activeGuard = null;
  if (!guard) return { state: "unseen" };
  guard.observer.disconnect();
  const { el, gesture, hoverEvent } = guard;
  let { state } = guard;
  if (state === "released") state = landedWithoutClick(guard) ? "landed" : "slipped";
  if (gesture === "hover" && el.matches(":hover")) state = "landed";
  // A menu that closed as the pointer left it may have moved the target away.
  if (hoverEvent && hasMovedAway(el, hoverEvent)) return { state: "slipped", undisturbed: true };
  return { state, by: guard.by, undisturbed: guard.undisturbed === true };
}

/**
 * Judges a release on the target that no click followed. It counts if the page reacted by removing,
 * disabling or hiding the target. Otherwise the target's content was swapped under the pointer, and
 * the click was lost.
 * @param {Guard} guard
 */
function landedWithoutClick({ el, gesture, pressedWasReplaced }) {
  if (gesture === "click" && pressedWasReplaced) return true;
  if (gesture === "dblclick") return false;
  return !el.isConnected || isDisabled(el) || !isVisible(el);
}

/**
 * Records that input reached the target. Rust is told at once, because the page may navigate or
 * close before it can ask.
 * @param {Guard} guard
 * @param {"pressed" | "landed"} state
 */
function advance(guard, state) {
  guard.state = state;
  report({ kind: "input" });
}

/**
 * @param {Element} el
 * @param {MouseEvent} event
 */
function isUnderPointer(el, { clientX: x, clientY: y }) {
  return boxesOf(clickSurfaceOf(el)).some(
    (box) => x >= box.left - 1 && x <= box.right + 1 && y >= box.top - 1 && y <= box.bottom + 1,
  );
}

/**
 * Returns true if the element is still visible, but not where the event happened.
 * @param {Element} el
 * @param {MouseEvent} event
 */
function hasMovedAway(el, event) {
  return el.isConnected && isVisible(el) && !isUnderPointer(el, event);
}

/**
 * Returns true if the element has slid or been clipped from under a pointer event, however little.
 * An element that is only covered has not.
 * @param {Element} el
 * @param {MouseEvent} event
 */
function hasLeftPointer(el, event) {
  if (hasMovedAway(el, event)) return true;
  if (!el.isConnected || liesAt(el, { x: event.clientX, y: event.clientY })) return false;
  // Hit testing also skips an element that is hidden or turned off, as by a menu that it opened.
  const surface = clickSurfaceOf(el);
  const takesEvents = getComputedStyle(surface).pointerEvents !== "none";
  return takesEvents && isVisible(surface) && !isBlocked(el, openModal());
}

/** Returns true if the gesture under way has missed its target. */
export function hasMissed() {
  return activeGuard?.state === "missed";
}

/** @param {Event} event */
export function cancelEvent(event) {
  event.preventDefault();
  event.stopImmediatePropagation();
}

/**
 * Handles a pointer event before the page sees it.
 * @param {Event} event
 */
function onPointerEvent(event) {
  const guard = activeGuard;
  if (!guard || !event.isTrusted || !(event instanceof MouseEvent) || guard.state === "landed") {
    return;
  }
  const first = /** @type {Element} */ (event.composedPath()[0]);
  // An event's path leaves out whatever is inside a closed shadow root.
  const hit = closedRootOf(first) ? elementAt(event.clientX, event.clientY) : first;
  const onTarget =
    guard.gesture !== "none" && hit instanceof Element && eventReaches(hit, guard.el);
  const { type } = event;
  if (guard.gesture === "hover") {
    if (!onTarget || type !== "mousemove") return;
    guard.hoverEvent = event;
    return advance(guard, "landed");
  }
  if (type === "mousemove") return;
  if (guard.state === "unseen" && type === "pointerdown") {
    guard.pressed = hit;
    guard.pressEvent = event;
    const intercepted =
      onTarget &&
      guard.gesture !== "press" &&
      aimAvoidedControls &&
      isOnInnerControl(hit, guard.el);
    if (onTarget && !intercepted) {
      return advance(guard, guard.gesture === "press" ? "landed" : "pressed");
    }
    Object.assign(guard, {
      state: "missed",
      by: hit instanceof Element ? describeElement(hit) : undefined,
    });
  }
  if (guard.state === "missed" || (guard.state === "slipped" && type !== "mouseup")) {
    return cancelEvent(event);
  }
  if (guard.state !== "unseen") followPress(guard, event, hit, onTarget);
}

/**
 * Notes what the page's `mousedown` handlers did to the target. Any later change comes from a blur
 * or a timer.
 * @param {Guard} guard
 * @param {MouseEvent} event
 */
function afterPress(guard, event) {
  if (guard !== activeGuard) return;
  guard.pressedWasReplaced = guard.pressed?.isConnected === false;
  guard.undisturbed = !guard.pressedWasReplaced && isUnderPointer(guard.el, event);
  const isClickableHere = () =>
    !isDisabled(guard.el) && eventReaches(elementAt(event.clientX, event.clientY), guard.el);
  if (!guard.undisturbed) return;
  if (!isClickableHere()) {
    guard.undisturbed = !hasLeftPointer(guard.el, guard.pressEvent ?? event);
    return;
  }
  // A field that validates on blur may cover or disable the target. Check at `focusout`, which
  // comes before anything that the target opens when it gets the focus.
  const afterBlur = () => {
    if (
      guard === activeGuard &&
      guard.state === "pressed" &&
      isVisible(guard.el) &&
      !isClickableHere()
    ) {
      guard.state = "slipped";
    }
  };
  addEventListener("focusout", afterBlur, { once: true });
}

/**
 * Returns true if the page removed the target and added a visible copy of it.
 * @param {Guard} watch
 */
function wasReplacedByCopy({ el, added, undisturbed }) {
  if (el.isConnected || !undisturbed) return false;
  const roots = [...added].filter((node) => node instanceof Element);
  return roots.some((root) =>
    [root, ...root.getElementsByTagName(el.localName)].some(
      (other) => other.isEqualNode(el) && isVisible(other),
    ),
  );
}

/**
 * Handles the events that follow a press on the target.
 * @param {Guard} guard
 * @param {MouseEvent} event
 * @param {Element | null} hit
 * @param {boolean} onTarget
 */
function followPress(guard, event, hit, onTarget) {
  const copy =
    !guard.el.isConnected &&
    closestWhere(
      hit,
      (el) =>
        signatureOf(el) === guard.signature &&
        closestWhere(el, (around) => guard.added.has(around)),
    );
  if (event.type === "mousedown") {
    // A listener added at this point runs after the page's handlers and before the focus moves.
    addEventListener("mousedown", () => afterPress(guard, event), { once: true });
  } else if (event.type === "pointerdown" && copy) {
    // The first click of a double click re-rendered the target.
    guard.el = copy;
  } else if (event.type === "pointerdown" && !onTarget) {
    Object.assign(guard, { state: "slipped", undisturbed: false });
    cancelEvent(event);
  } else if (event.type === "pointerup" && !onTarget) {
    const moved = hasLeftPointer(guard.el, event);
    // Unless the target moved or was re-rendered, the press alone did the job, as when it opens a
    // menu over the target.
    if (moved || copy || wasReplacedByCopy(guard)) guard.state = "slipped";
    else advance(guard, "landed");
  } else if (event.type === "pointerup") {
    if (guard.gesture === "other") advance(guard, "landed");
    else guard.state = "released";
  } else if (event.type === guard.gesture && guard.state === "released") {
    advance(guard, "landed");
  }
}
