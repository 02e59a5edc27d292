// The boxes of things that are drawn although the browser reports no box, or an empty one, for
// them: the areas of an image map, flat SVG lines and positioned pseudo-elements.

import { closestWhere, parentOf } from "./tree.js";

/**
 * Returns the map that an image uses, if any.
 * @param {HTMLImageElement} image
 */
export function mapOf(image) {
  const name = image.useMap.slice(1);
  if (!name) return undefined;
  const root = /** @type {Document | ShadowRoot} */ (image.getRootNode());
  return [...root.querySelectorAll("map")].find((map) => map.name === name || map.id === name);
}

/**
 * Returns the rendered image that an area belongs to, if any.
 * @param {HTMLAreaElement} area
 */
export function imageOf(area) {
  const root = /** @type {Document | ShadowRoot} */ (area.getRootNode());
  const images = /** @type {NodeListOf<HTMLImageElement>} */ (root.querySelectorAll("img[usemap]"));
  return [...images].find((image) => mapOf(image)?.contains(area) && image.checkVisibility());
}

/**
 * Returns the bounding box of an image map's area.
 * @param {HTMLAreaElement} area
 */
export function areaBoxes(area) {
  const image = imageOf(area)?.getBoundingClientRect();
  if (!image?.width) return [];
  const numbers = (area.coords.match(/-?[\d.]+/g) ?? []).map(Number);
  const [x, y, radius] = numbers;
  if (numbers.length < 3 || area.shape === "default") return [image];
  if (numbers.length === 3) {
    return [new DOMRect(image.x + x - radius, image.y + y - radius, 2 * radius, 2 * radius)];
  }
  const [xs, ys] = [0, 1].map((axis) => numbers.filter((_, index) => index % 2 === axis));
  const left = Math.min(...xs);
  const top = Math.min(...ys);
  return [
    new DOMRect(image.x + left, image.y + top, Math.max(...xs) - left, Math.max(...ys) - top),
  ];
}

/**
 * Returns the box of a horizontal or vertical SVG line. Its own box leaves out the stroke.
 * @param {SVGGeometryElement} shape
 * @param {CSSStyleDeclaration} style
 */
export function strokeBoxes(shape, style) {
  const { x, y, width, height } = shape.getBoundingClientRect();
  if (style.stroke === "none" || !(width || height)) return [];
  const stroke = Math.max(1, Number.parseFloat(style.strokeWidth) || 0);
  return [
    width
      ? new DOMRect(x, y - stroke / 2, width, stroke)
      : new DOMRect(x - stroke / 2, y, stroke, height),
  ];
}

/**
 * Returns the boxes of the element's `::before` and `::after` if they are positioned absolutely, as
 * for the box of an empty label or a link that is stretched over its card.
 * @param {Element} el
 */
export function pseudoBoxes(el) {
  return ["::before", "::after"].flatMap((pseudo) => {
    const style = getComputedStyle(el, pseudo);
    if (style.position !== "absolute" || style.content === "none") return [];
    if (style.display === "none" || style.visibility !== "visible") return [];
    /** @param {string[]} lengths */
    const sum = (...lengths) =>
      lengths.reduce((total, length) => total + (Number.parseFloat(length) || 0), 0);
    const isOuterSize = style.boxSizing === "border-box";
    const width = isOuterSize
      ? sum(style.width)
      : sum(style.width, style.paddingLeft, style.paddingRight, style.borderLeftWidth);
    const height = isOuterSize
      ? sum(style.height)
      : sum(style.height, style.paddingTop, style.paddingBottom, style.borderTopWidth);
    if (!width || !height) return [];
    const origin = containingBlockOrigin(el);
    const shift = new DOMMatrix(style.transform);
    const x = origin.x + sum(style.left, style.marginLeft) + shift.e;
    const y = origin.y + sum(style.top, style.marginTop) + shift.f;
    return [new DOMRect(x, y, width, height)];
  });
}

/**
 * Returns the point in the viewport from which the offsets of an absolute child are measured.
 * @param {Element} el
 */
function containingBlockOrigin(el) {
  const block = closestWhere(el, (ancestor) => {
    const { position, transform } = getComputedStyle(ancestor);
    return position !== "static" || transform !== "none" || !parentOf(ancestor);
  });
  if (!block || block === document.documentElement) return { x: -scrollX, y: -scrollY };
  const { x, y } = block.getBoundingClientRect();
  return { x: x + block.clientLeft - block.scrollLeft, y: y + block.clientTop - block.scrollTop };
}
