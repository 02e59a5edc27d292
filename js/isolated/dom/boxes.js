// Where nodes are on the screen.

import { areaBoxes, pseudoBoxes, strokeBoxes } from "./drawn-boxes.js";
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
 * with no box of its own gets those of its stroke, or of the content that overflows it.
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
  if (own.length) return own;
  const style = getComputedStyle(node);
  if (node instanceof SVGGeometryElement) return strokeBoxes(node, style);
  if (style.overflow !== "visible" || style.display === "none") return [];
  const content = childrenOf(node).flatMap(boxesOf);
  return content.length || !node.checkVisibility() ? content : pseudoBoxes(node);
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
