// Chooses the point at which the pointer will hit an element.

import { boxesOf, isInViewport, isOnScreen } from "../dom/boxes.js";
import { frameOwner } from "../dom/frames.js";
import { element } from "../dom/handles.js";
import { findClickPoint, isOnInnerControl } from "../dom/hit-test.js";
import { clickSurfaceOf } from "../dom/labels.js";
import { closestWhere, elementAt } from "../dom/tree.js";
import { obstructedError, requireEnabled, requireVisible } from "./actionable.js";
import { armGuard, setAimAvoidedControls } from "./guard.js";
import { isAnimating, waitUntilStable } from "./motion.js";

/** @import { Point } from "../dom/boxes.js" */
/** @import { Gesture } from "./guard.js" */

/**
 * @typedef {object} AimOptions
 * @property {ScrollLogicalPosition | null} align Where to scroll the element to first. Null does
 *   not scroll.
 * @property {boolean} enabled Refuse a disabled element.
 * @property {boolean} force Aim even at an element that is disabled or covered.
 * @property {boolean} careful Wait for the element to stop even if no animation is listed. Set
 *   after a miss, because a script can move an element without one.
 * @property {Gesture | null} gesture Also arm the click guard for this gesture.
 */

/**
 * Returns a point of this frame's viewport at which the pointer hits the element.
 * @param {number} id
 * @param {AimOptions} options
 * @returns {Promise<Point>}
 */
export async function aim(id, options) {
  const el = element(id);
  requireVisible(el);
  if (options.enabled && !options.force) requireEnabled(el);
  const surface = clickSurfaceOf(el);
  if (options.align) {
    const withBox =
      closestWhere(surface, (ancestor) => ancestor.getClientRects().length) ?? surface;
    withBox.scrollIntoView({ block: options.align, inline: options.align, behavior: "instant" });
  }
  if (options.align || options.careful || isAnimating(surface)) await waitUntilStable(surface);

  // The page may have removed the element during the wait, so look it up again.
  const { point, cover } = findClickPoint(element(id), surface);
  setAimAvoidedControls(
    point !== undefined && !isOnInnerControl(elementAt(point.x, point.y) ?? el, el),
  );
  if (point && options.gesture) armGuard(el, options.gesture);
  if (point) return point;

  const box = boxesOf(surface).find(isInViewport);
  const centre = box && { x: box.x + box.width / 2, y: box.y + box.height / 2 };
  if (options.force && centre && isOnScreen(new DOMRect(centre.x, centre.y, 1, 1), surface)) {
    return centre;
  }
  throw obstructedError(cover, el);
}

/**
 * Returns the origin and scale of a child frame's viewport within this one, inside the frame's
 * border and padding.
 * @param {string} frame
 */
export function framePlace(frame) {
  const owner = /** @type {HTMLElement} */ (frameOwner(frame));
  const box = owner.getBoundingClientRect();
  const style = getComputedStyle(owner);
  const scale = owner.offsetWidth ? box.width / owner.offsetWidth : 1;
  const x = box.x + (owner.clientLeft + Number.parseFloat(style.paddingLeft)) * scale;
  return { x, y: box.y + (owner.clientTop + Number.parseFloat(style.paddingTop)) * scale, scale };
}

/**
 * Converts a point in a child frame to a point in this one. Refuses if something covers the frame
 * there.
 * @param {string} frame
 * @param {Point} inner
 * @param {{force: boolean, careful: boolean}} options
 * @returns {Promise<Point>}
 */
export async function aimThrough(frame, inner, options) {
  const owner = frameOwner(frame);
  if (options.careful || isAnimating(owner)) await waitUntilStable(owner);
  const place = framePlace(frame);
  const point = { x: place.x + inner.x * place.scale, y: place.y + inner.y * place.scale };
  const hit = elementAt(point.x, point.y);
  if (hit !== owner && !(options.force && hit)) throw obstructedError(hit, owner);
  return point;
}
