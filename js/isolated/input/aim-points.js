// Finds the point to aim at in elements whose box says little about where they can be hit, and
// converts a caller's offset to a point.

import { boxesOf } from "../dom/boxes.js";
import { eventReaches, findClickPoint, isOnInnerControl } from "../dom/hit-test.js";
import { elementAt } from "../dom/tree.js";
import { Refusal } from "../refusal.js";

/** @import { Point } from "../dom/boxes.js" */

/** How many points are tried along each side of a box. */
const GRID_SIZE = 11;

/** The places that are tried on a path, as fractions of its length. Other shapes crowd its ends. */
const PATH_FRACTIONS = [0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.1, 0.9, 0.03, 0.97];

/** How many of the shapes in an SVG group are tried. */
const MAX_SHAPES = 8;

/**
 * Returns a point in the viewport at which a click reaches the element, or else the element that
 * covers it.
 * @param {Element} el
 * @param {Element} surface The result of `clickSurfaceOf(el)`.
 * @param {boolean} thorough Search the whole box, even if the element seems to fill it.
 * @returns {{point?: Point, cover?: Element | null}}
 */
export function choosePoint(el, surface, thorough) {
  const found = findClickPoint(el, surface);
  const isShape =
    surface instanceof HTMLAreaElement ||
    (surface instanceof SVGElement && surface.ownerSVGElement !== null);
  if (!isShape && (found.point || !thorough)) return found;

  const candidates = [
    ...(found.point ? [found.point] : []),
    ...pointsAlongShapes(surface),
    ...boxesOf(surface).slice(0, 3).flatMap(gridPoints),
  ];
  for (const candidate of candidates) {
    // The browser rounds a mouse event's position, which can take it off a thin line.
    const point = wholePixelsAround(candidate).find(({ x, y }) => {
      const hit = elementAt(x, y);
      return hit && eventReaches(hit, el) && !isOnInnerControl(hit, el);
    });
    if (point) return { point };
  }
  return found;
}

/**
 * Returns the points with whole coordinates that surround a point, the nearest first.
 * @param {Point} point
 */
function wholePixelsAround({ x, y }) {
  /** @param {number} value */
  const around = (value) => [...new Set([Math.round(value), Math.floor(value), Math.ceil(value)])];
  return around(x).flatMap((across) => around(y).map((down) => ({ x: across, y: down })));
}

/**
 * Returns points on the paths of an SVG shape, or of the shapes in a group. A line or a ring fills
 * little of its bounding box.
 * @param {Element} el
 * @returns {Point[]}
 */
function pointsAlongShapes(el) {
  if (!(el instanceof SVGElement)) return [];
  const shapes = [el, ...el.querySelectorAll("*")].filter(
    (shape) => shape instanceof SVGGeometryElement,
  );
  return shapes.slice(0, MAX_SHAPES).flatMap((shape) => {
    const matrix = shape.getClientRects().length && shape.getScreenCTM();
    const length = matrix && shape.getTotalLength();
    if (!matrix || !length) return [];
    return PATH_FRACTIONS.map((part) =>
      shape.getPointAtLength(length * part).matrixTransform(matrix),
    );
  });
}

/**
 * Returns evenly spaced points in the part of a box that is in the viewport, from its centre out.
 * @param {DOMRect} box
 * @returns {Point[]}
 */
function gridPoints(box) {
  const left = Math.max(box.left, 0);
  const top = Math.max(box.top, 0);
  const width = Math.min(box.right, innerWidth) - left;
  const height = Math.min(box.bottom, innerHeight) - top;
  if (width < 1 || height < 1) return [];
  const fractions = Array.from({ length: GRID_SIZE }, (_, index) => (index + 0.5) / GRID_SIZE);
  /** @param {number[]} place */
  const fromCentre = ([across, down]) => Math.hypot(across - 0.5, down - 0.5);
  return fractions
    .flatMap((across) => fractions.map((down) => [across, down]))
    .sort((a, b) => fromCentre(a) - fromCentre(b))
    .map(([across, down]) => ({
      x: Math.round(left + width * across),
      y: Math.round(top + height * down),
    }));
}

/**
 * Returns the box that a caller's offset refers to. That is the one that `get box` gives, unless
 * the element is drawn somewhere else.
 * @param {Element} surface
 */
function offsetBox(surface) {
  const own = surface.getBoundingClientRect();
  return own.width && own.height ? own : (boxesOf(surface).at(0) ?? own);
}

/**
 * Returns the point at an offset from the element's top left corner. The offset starts inside the
 * border, like an event's `offsetX` and a canvas's own coordinates.
 * @param {Element} surface
 * @param {Point} offset
 * @returns {Point}
 */
export function pointAtOffset(surface, offset) {
  const box = offsetBox(surface);
  const style = getComputedStyle(surface);
  return {
    x: box.x + (Number.parseFloat(style.borderLeftWidth) || 0) + offset.x,
    y: box.y + (Number.parseFloat(style.borderTopWidth) || 0) + offset.y,
  };
}

/**
 * Refuses an offset that lies outside the element.
 * @param {Element} surface
 * @param {Point} offset
 */
export function requireOffsetInside(surface, offset) {
  const box = offsetBox(surface);
  const { x, y } = pointAtOffset(surface, offset);
  if (x >= box.left && x < box.right && y >= box.top && y < box.bottom) return;
  const size = `${Math.round(box.width)}x${Math.round(box.height)}`;
  throw new Refusal("NOT_ACTIONABLE", `${offset.x},${offset.y} is outside its box of ${size}`, {
    hint: "A position is in CSS pixels from the target's top left corner.",
    permanent: true,
  });
}
