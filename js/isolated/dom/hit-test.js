// Finds out what a pointer would hit, and where it can hit a given element.

import { isControl } from "../aria/roles.js";
import { boxesOf } from "./boxes.js";
import { drawnEditorOf } from "./editors.js";
import { labelsOf } from "./labels.js";
import { closestWhere, elementAt, isWithin, matchesSelector } from "./tree.js";
import { drawnBoxOf, faceOf } from "./widget.js";

/** @import { Point } from "./boxes.js" */

/** The points to try in a box, as fractions of its width and height. The centre comes first. */
export const SAMPLE_POINTS = [
  [0.5, 0.5],
  [0.25, 0.5],
  [0.75, 0.5],
  [0.5, 0.2],
  [0.5, 0.8],
  [0.08, 0.15],
  [0.92, 0.15],
  [0.08, 0.85],
  [0.92, 0.85],
];

/**
 * Returns true if a click on `hit` acts on `el`. It does if `hit` is inside `el`, its label, the box
 * that is drawn for it, or the button or link around it.
 * @param {Element | null} hit
 * @param {Element} el
 */
export function eventReaches(hit, el) {
  if (!hit) return false;
  if (isWithin(hit, el)) return true;
  if (isWithin(hit, drawnBoxOf(el) ?? drawnEditorOf(el)?.box ?? el)) return true;
  if ("labels" in el && labelsOf(el).some((label) => isWithin(hit, label))) return true;
  if (el instanceof HTMLLabelElement && hit === el.control) return true;
  const around =
    !isControl(el) &&
    closestWhere(el, (ancestor) =>
      matchesSelector(ancestor, "button, a[href], [role=button], [role=link]"),
    );
  return around ? isWithin(hit, around) : false;
}

/**
 * Returns true if a click at a point would reach the element if nothing lay over it.
 * @param {Element} el
 * @param {Point} point
 */
export function liesAt(el, { x, y }) {
  const root = /** @type {Document | ShadowRoot} */ (el.getRootNode());
  return root.elementsFromPoint(x, y).some((hit) => eventReaches(hit, el));
}

/**
 * Returns true if the hit is on another control inside the element, such as the Delete button in
 * the middle of a card.
 * @param {Element} hit
 * @param {Element} el
 */
export function isOnInnerControl(hit, el) {
  const control = closestWhere(hit, (ancestor) => ancestor === el || isControl(ancestor));
  return control !== null && control !== el && !isWithin(el, control);
}

/**
 * Returns a point in the viewport at which a click reaches the element, or else the element that
 * covers it. A point on the element's face comes first, and one on another inner control last.
 * @param {Element} el
 * @param {Element} surface The result of `clickSurfaceOf(el)`.
 * @returns {{point?: Point, cover?: Element | null}}
 */
export function findClickPoint(el, surface) {
  const face = surface === el ? faceOf(el) : null;
  const onFace = face && findPointOn(el, face);
  return onFace?.point ? onFace : findPointOn(el, surface);
}

/**
 * Like `findClickPoint`, but looks only at the boxes of the given part.
 * @param {Element} el
 * @param {Node} surface
 * @returns {{point?: Point, cover?: Element | null}}
 */
export function findPointOn(el, surface) {
  let cover, fallback;
  for (const box of boxesOf(surface).slice(0, 5)) {
    const left = Math.max(box.left, 0);
    const top = Math.max(box.top, 0);
    const width = Math.min(box.right, innerWidth) - left;
    const height = Math.min(box.bottom, innerHeight) - top;
    if (width < 1 || height < 1) continue;
    for (const [across, down] of SAMPLE_POINTS) {
      const point = { x: left + width * across, y: top + height * down };
      const hit = elementAt(point.x, point.y);
      if (!hit || !eventReaches(hit, el)) cover ??= hit;
      else if (isOnInnerControl(hit, el)) fallback ??= point;
      else return { point };
    }
  }
  fallback ??= pointsAlongShape(surface).find(({ x, y }) => eventReaches(elementAt(x, y), el));
  return fallback ? { point: fallback } : { cover };
}

/**
 * Returns points on the path of an SVG shape. A chart's line or ring fills little of its bounding
 * box.
 * @param {Node} el
 * @returns {Point[]}
 */
function pointsAlongShape(el) {
  if (!(el instanceof SVGGeometryElement) || !el.getClientRects().length) return [];
  const length = el.getTotalLength();
  const matrix = el.getScreenCTM();
  if (!length || !matrix) return [];
  return [0.5, 0.3, 0.7, 0.1, 0.9].map((part) => {
    const { x, y } = el.getPointAtLength(length * part).matrixTransform(matrix);
    return { x, y };
  });
}
