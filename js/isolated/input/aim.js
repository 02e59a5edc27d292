// Chooses the point at which the pointer will hit an element.

import { boxesOf, isInViewport, isOnScreen } from "../dom/boxes.js";
import { frameOwner } from "../dom/frames.js";
import { element, idOf } from "../dom/handles.js";
import { eventReaches, isOnInnerControl } from "../dom/hit-test.js";
import { clickSurfaceOf } from "../dom/labels.js";
import { closestWhere, elementAt, isWithin, parentOf } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { obstructedError, requireEnabled, requireVisible } from "./actionable.js";
import { choosePoint, pointAtOffset, requireOffsetInside } from "./aim-points.js";
import { centreOf, scrollToElement, scrollToPoint } from "./aim-scroll.js";
import { armGuard, setAimAvoidedControls } from "./guard.js";
import { isAnimating, waitUntilStable } from "./motion.js";

/** @import { Point } from "../dom/boxes.js" */
/** @import { Alignment } from "./aim-scroll.js" */
/** @import { Gesture } from "./guard.js" */

/** The height of the tallest row or card that is hovered over on the chance that it shows more. */
const MAX_ROW_HEIGHT = 400;

/**
 * @typedef {object} AimOptions
 * @property {Alignment | null} align Where to scroll the element to first. Null does
 *   not scroll.
 * @property {boolean} enabled Refuse a disabled element.
 * @property {boolean} force Aim even at an element that is disabled or covered.
 * @property {boolean} careful Wait for the element to stop even if no animation is listed. Set
 *   after a miss, because a script can move an element without one.
 * @property {Gesture | null} gesture Also arm the click guard for this gesture.
 * @property {Point | null} position Aim at this offset in the element, and at no other point.
 * @property {boolean} drop Something is being dragged there. `position` may lie outside it.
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
  const { align, position } = options;
  if (align) {
    scrollToElement(surface, align);
    if (position) scrollToPoint(surface, () => pointAtOffset(surface, position), align);
  }
  if (align || options.careful || isAnimating(surface)) await waitUntilStable(surface);

  // The page may have removed the element during the wait, so look it up again.
  element(id);
  if (position && !options.drop) requireOffsetInside(surface, position);
  const exact = position && pointAtOffset(surface, position);
  const { point, cover } = exact ? testPoint(el, exact) : choosePoint(el, surface, align !== null);
  setAimAvoidedControls(
    !exact && point !== undefined && !isOnInnerControl(elementAt(point.x, point.y) ?? el, el),
  );
  if (point && options.gesture) armGuard(el, options.gesture);
  if (point) return point;

  const box = boxesOf(surface).find(isInViewport);
  const forced = options.force && (exact ?? (box && centreOf(box)));
  // What covers a destination is mostly the dragged item, but a bar has to be scrolled clear of.
  const isUnderBar = options.drop && !align && cover && isInBar(cover, el);
  if (forced && !isUnderBar && isReachable(forced, surface, options.drop && exact !== null)) {
    return forced;
  }
  throw obstructedError(cover, el);
}

/**
 * Returns a given point if a click there reaches the element, or else what covers it.
 * @param {Element} el
 * @param {Point} point
 * @returns {{point?: Point, cover?: Element | null}}
 */
function testPoint(el, point) {
  const hit = elementAt(point.x, point.y);
  return eventReaches(hit, el) ? { point } : { cover: hit };
}

/**
 * Returns true if a point of an element is on the screen, whatever covers it.
 * @param {Point} point
 * @param {Element} surface
 * @param {boolean} mayLieOutside The point need not be in the element, nor in its pane then.
 */
function isReachable({ x, y }, surface, mayLieOutside) {
  const spot = new DOMRect(x, y, 1, 1);
  const { left, top, right, bottom } = surface.getBoundingClientRect();
  const isOutside = x < left || x >= right || y < top || y >= bottom;
  return mayLieOutside && isOutside ? isInViewport(spot) : isOnScreen(spot, surface);
}

/**
 * Returns true if what covers an element is part of a bar at the viewport's top or bottom.
 * @param {Element} cover
 * @param {Element} el
 */
function isInBar(cover, el) {
  const layer = closestWhere(cover, (at) => /fixed|sticky/.test(getComputedStyle(at).position));
  if (!layer || isWithin(el, layer)) return false;
  const { top, bottom, height } = layer.getBoundingClientRect();
  return height < innerHeight / 2 && (top <= 0 || bottom >= innerHeight);
}

/**
 * Returns an element's centre, or the point at an offset, even if that is covered or off screen.
 * @param {number} id
 * @param {Point | null} offset
 */
export function roughPoint(id, offset) {
  requireVisible(element(id));
  const surface = clickSurfaceOf(element(id));
  if (offset) return pointAtOffset(surface, offset);
  return centreOf(boxesOf(surface).at(0) ?? surface.getBoundingClientRect());
}

/**
 * Returns the element that a person would move the pointer onto to make this one show, such as the
 * row of a row action. Returns null if being hidden is not what keeps the pointer from it.
 * @param {number} id
 */
export function hoverTarget(id) {
  const el = element(id);
  const surface = clickSurfaceOf(el);
  if (isShown(surface)) return null;
  const around = closestWhere(parentOf(surface), isShown);
  if (!around || around === document.body || around === document.documentElement) return null;
  return around.getBoundingClientRect().height <= MAX_ROW_HEIGHT ? idOf(around) : null;
}

/**
 * Returns true if an element is not drawn, or is wholly transparent.
 * @param {number} id
 */
export function isUndrawn(id) {
  return !clickSurfaceOf(element(id)).checkVisibility({ opacityProperty: true });
}

/**
 * Returns true if an element is visible, takes pointer events, and is not parked off the page.
 * @param {Element} el
 */
function isShown(el) {
  if (!isVisible(el) || getComputedStyle(el).pointerEvents === "none") return false;
  return boxesOf(el).some(
    (box) => box.width > 1 && box.height > 1 && box.right > 0 && box.left < innerWidth,
  );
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
 * @param {AimOptions} options
 * @returns {Promise<Point>}
 */
export async function aimThrough(frame, inner, options) {
  const owner = frameOwner(frame);
  const locate = () => {
    const place = framePlace(frame);
    return { x: place.x + inner.x * place.scale, y: place.y + inner.y * place.scale };
  };
  if (options.careful || isAnimating(owner)) await waitUntilStable(owner);
  // Scrolling to an element that is larger than the viewport need not show the chosen point.
  if (options.align && options.position) {
    scrollToPoint(owner, locate, options.align);
    await waitUntilStable(owner);
  }
  const point = locate();
  const hit = elementAt(point.x, point.y);
  if (hit !== owner && !(options.force && hit)) throw obstructedError(hit, owner);
  return point;
}
