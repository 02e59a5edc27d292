// Where nodes are on the screen.

import { childrenOf, closestWhere } from "./tree.js";

/** @typedef {{x: number, y: number}} Point */

/**
 * Returns true if a CSS `display` value makes an element part of the line of text around it.
 * @param {string} display
 */
export function isInline(display) {
  return display === "inline" || display === "contents" || display.startsWith("ruby");
}

/**
 * Returns the non-empty boxes of a node, such as one for each line of a wrapped link. An element
 * with no box of its own gets those of the content that overflows it.
 * @param {Node} node
 * @returns {DOMRect[]}
 */
export function boxesOf(node) {
  if (node instanceof HTMLAreaElement) return areaBoxes(node);
  /** @param {DOMRectList} list */
  const nonEmpty = (list) => [...list].filter((box) => box.width > 0 && box.height > 0);
  if (!(node instanceof Element)) {
    const range = document.createRange();
    range.selectNodeContents(node);
    return nonEmpty(range.getClientRects());
  }
  const own = nonEmpty(node.getClientRects());
  return own.length || getComputedStyle(node).overflow !== "visible"
    ? own
    : childrenOf(node).flatMap(boxesOf);
}

/**
 * Returns the bounding box of an image map's area, which the browser does not lay out.
 * @param {HTMLAreaElement} area
 */
function areaBoxes(area) {
  const map = `#${area.closest("map")?.name}`;
  const image = [...document.images].find((img) => img.useMap === map)?.getBoundingClientRect();
  if (!image?.width) return [];
  const numbers = area.coords.split(/[\s,]+/).map(Number);
  const [x, y, radius] = numbers;
  if (numbers.length < 3) return [image];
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
 * Returns true if the element or its overflowing content takes up space.
 * @param {Element} el
 */
export function hasArea(el, box = el.getBoundingClientRect()) {
  return (box.width > 0 && box.height > 0) || boxesOf(el).length > 0;
}

/** @param {DOMRect} box */
export function isInViewport(box) {
  return box.bottom > 0 && box.right > 0 && box.top < innerHeight && box.left < innerWidth;
}

/**
 * Returns true if a box of the element is in the viewport and not scrolled out of a pane.
 * @param {DOMRect} box
 * @param {Element} el
 */
export function isOnScreen(box, el) {
  if (!isInViewport(box)) return false;
  const stop = closestWhere(el, (ancestor) => {
    const style = getComputedStyle(ancestor);
    if (style.position === "fixed" || ancestor === document.body) return true;
    if (!/auto|scroll/.test(style.overflow)) return false;
    const pane = ancestor.getBoundingClientRect();
    return (
      box.bottom <= pane.top ||
      box.top >= pane.bottom ||
      box.right <= pane.left ||
      box.left >= pane.right
    );
  });
  return !stop || stop === document.body || getComputedStyle(stop).position === "fixed";
}
