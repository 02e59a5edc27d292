// Scrolls an element, or one point of it, to where the pointer can reach it.

import { boxesOf } from "../dom/boxes.js";
import { imageOf } from "../dom/drawn-boxes.js";
import { closestWhere, parentOf } from "../dom/tree.js";

/** @import { Point } from "../dom/boxes.js" */

/** @typedef {"start" | "center" | "end"} Alignment */

/** Where in a pane each alignment puts a point, as a fraction of the pane's size. */
const PLACES = { start: 0.1, center: 0.5, end: 0.9 };

/**
 * Scrolls an element into view.
 * @param {Element} el
 * @param {Alignment} align
 * @param {ScrollLogicalPosition} inline The alignment across the page, if that differs.
 */
export function scrollToElement(el, align, inline = align) {
  const image = el instanceof HTMLAreaElement ? imageOf(el) : null;
  const withBox = image ?? closestWhere(el, (ancestor) => ancestor.getClientRects().length) ?? el;
  withBox.scrollIntoView({ block: align, inline, behavior: "instant" });
  if (image && boxesOf(el).length) scrollToPoint(image, () => centreOf(boxesOf(el)[0]), align);
}

/**
 * Scrolls the panes around an element that is in view until they show one point of it.
 * @param {Element} el
 * @param {() => Point} locate Returns where the point is now.
 * @param {Alignment} align
 */
export function scrollToPoint(el, locate, align) {
  const { width, height } = el.getBoundingClientRect();
  /**
   * Returns how far a pane must scroll along one axis. An element that fits is already aligned.
   * @param {number} at The point's distance from the pane's edge.
   * @param {number} length The element's size.
   * @param {number} room The pane's size.
   */
  const distance = (at, length, room) =>
    length > room || at < 0 || at >= room ? at - room * PLACES[align] : 0;
  for (let pane = parentOf(el); pane; pane = parentOf(pane)) {
    const isPage = pane === document.documentElement;
    if (!isPage && pane === document.scrollingElement) continue;
    const box = isPage ? new DOMRect(0, 0, innerWidth, innerHeight) : pane.getBoundingClientRect();
    const { x, y } = locate();
    (isPage ? window : pane).scrollBy({
      left: distance(x - box.x, width, box.width),
      top: distance(y - box.y, height, box.height),
      behavior: "instant",
    });
  }
}

/**
 * @param {DOMRect} box
 * @returns {Point}
 */
export function centreOf(box) {
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}
