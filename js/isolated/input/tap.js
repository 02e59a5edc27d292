// Follows a tap from the touch to the click that the browser makes of it.
//
// The click guard checks that the finger came down on the target. The click comes later, and the
// browser may give it to a link or a button nearby, as it would for a person's wide finger.

import { boxesOf } from "../dom/boxes.js";
import { describeElement } from "../dom/describe.js";
import { element } from "../dom/handles.js";
import { eventReaches } from "../dom/hit-test.js";
import { clickSurfaceOf } from "../dom/labels.js";
import { elementAt } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { closedRootOf } from "../early-state.js";
import { cancelEvent, hasMissed } from "./guard.js";

/** @import { Point } from "../dom/boxes.js" */

/** How long a click is waited for. A page that can be zoomed gets it 300 ms after the touch. */
const CLICK_TIMEOUT = 800;

/**
 * @typedef {object} Tap
 * @property {AbortController} stop Removes the listeners, once the tap is over.
 * @property {Event[]} touches
 * @property {string | null} strayedTo Describes another element that the click would have hit.
 */

/** @type {Tap | null} */
let activeTap = null;

/**
 * Starts to watch for a tap on an element.
 * @param {number} id
 * @param {Point} point
 */
export function watchTap(id, point) {
  const el = element(id);
  activeTap?.stop.abort();
  /** @type {Tap} */
  const tap = { stop: new AbortController(), touches: [], strayedTo: null };
  // The listeners also end by themselves, in case the step is cut short.
  const signal = AbortSignal.any([tap.stop.signal, AbortSignal.timeout(5000)]);
  const options = { capture: true, passive: false, signal };
  /** @param {Event} event */
  const onTouch = (event) => {
    tap.touches.push(event);
    if (hasMissed()) cancelEvent(event);
  };
  /** @param {MouseEvent} event */
  const onMouse = (event) => {
    if (!event.isTrusted) return;
    const first = /** @type {Element} */ (event.composedPath()[0]);
    const hit = closedRootOf(first) ? elementAt(event.clientX, event.clientY) : first;
    if (event.type === "mousedown" && hit && !eventReaches(hit, el) && isStillWaiting(el, point)) {
      tap.strayedTo = describeElement(hit);
    }
    if (tap.strayedTo) cancelEvent(event);
    if (event.type === "click") tap.stop.abort();
  };
  for (const type of ["touchstart", "touchend"]) addEventListener(type, onTouch, options);
  addEventListener("mousedown", onMouse, options);
  addEventListener("mouseup", onMouse, options);
  addEventListener("click", onMouse, options);
  activeTap = tap;
}

/**
 * Returns false if the touch alone made the page hide or cover the element.
 * @param {Element} el
 * @param {Point} point
 */
function isStillWaiting(el, { x, y }) {
  const surface = clickSurfaceOf(el);
  if (!el.isConnected || !isVisible(surface)) return false;
  const isThere = boxesOf(surface).some(
    (box) => x >= box.left && x <= box.right && y >= box.top && y <= box.bottom,
  );
  return !isThere || eventReaches(elementAt(x, y), el);
}

/**
 * Waits for the click, unless the page has cancelled the touch. Describes the element that the
 * click was kept from, if it missed the target.
 */
export async function finishTap() {
  const tap = activeTap;
  if (!tap) return null;
  if (!tap.stop.signal.aborted && !tap.touches.some((event) => event.defaultPrevented)) {
    await new Promise((resolve) => {
      tap.stop.signal.addEventListener("abort", () => setTimeout(resolve));
      setTimeout(resolve, CLICK_TIMEOUT);
    });
  }
  tap.stop.abort();
  return tap.strayedTo;
}
