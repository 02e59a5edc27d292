// Decides whether something keeps a person from a control that they can see.

import { boxesOf, isInViewport } from "./boxes.js";
import { findPointOn } from "./hit-test.js";
import { clickSurfaceOf } from "./labels.js";
import { isInert } from "./modals.js";
import { closestMatching, isWithin } from "./tree.js";

/**
 * Returns true if the element is inert, or if a modal or another element keeps the pointer from it.
 * @param {Element} el
 * @param {Element | null} modal
 * @param {DOMRect} [ownBox] The element's bounding box, if the caller has it already.
 */
export function isCovered(el, modal, ownBox) {
  if (isInert(el)) return true;
  const surface = clickSurfaceOf(el);
  const behind = modal !== null && !isWithin(el, modal);
  if (surface !== el && surface instanceof HTMLCanvasElement) return behind;
  let box = (surface === el && ownBox) || surface.getBoundingClientRect();
  if (!box.width || !box.height) box = boxesOf(surface)[0] ?? box;
  if (!isInViewport(box)) return behind && !closestMatching(el, "[role=listbox], [role=menu]");
  if (findPointOn(el, surface).point) return false;
  if (behind) return true;
  // A control is also missed if it is scrolled out of its pane or takes no pointer events. It is
  // covered only if it is in the stack of elements at its own centre.
  const root = /** @type {Document | ShadowRoot} */ (surface.getRootNode());
  return root.elementsFromPoint(box.x + box.width / 2, box.y + box.height / 2).includes(surface);
}

/**
 * Returns true if the element is inert or behind the modal. Being outside the modal is not enough:
 * a menu that the modal opened often is, yet it is on top.
 * @param {Element} el
 * @param {Element | null} modal
 */
export function isBlocked(el, modal) {
  return isInert(el) || (modal !== null && !isWithin(el, modal) && isCovered(el, modal));
}
