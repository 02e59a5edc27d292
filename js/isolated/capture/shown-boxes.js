// Measures the parts of elements that a picture shows.

import { boxesOf, isInline } from "../dom/boxes.js";
import { frameOwner } from "../dom/frames.js";
import { element } from "../dom/handles.js";
import { descendantsOf, parentOf } from "../dom/tree.js";

/** @import { Area } from "./rendering.js" */

/**
 * Cuts boxes of an element down to what the panes around it leave visible.
 * @param {Area[]} boxes
 * @param {Element} el
 * @returns {Area[]}
 */
export function clipToPanes(boxes, el) {
  let [left, top, right, bottom] = [-Infinity, -Infinity, Infinity, Infinity];
  let { position } = getComputedStyle(el);
  for (let pane = parentOf(el); pane && position !== "fixed"; pane = parentOf(pane)) {
    // The overflow of these two belongs to the viewport.
    if (pane === document.body || pane === document.documentElement) break;
    const style = getComputedStyle(pane);
    if (position === "absolute" && style.position === "static") continue;
    position = style.position;
    if (isInline(style.display)) continue;
    const edges = pane.getBoundingClientRect();
    if (style.overflowX !== "visible") {
      left = Math.max(left, edges.left);
      right = Math.min(right, edges.right);
    }
    if (style.overflowY !== "visible") {
      top = Math.max(top, edges.top);
      bottom = Math.min(bottom, edges.bottom);
    }
  }
  return boxes.flatMap((box) => {
    const x = Math.max(box.x, left);
    const y = Math.max(box.y, top);
    const width = Math.min(box.x + box.width, right) - x;
    const height = Math.min(box.y + box.height, bottom) - y;
    return width > 0 && height > 0 ? [{ x, y, width, height }] : [];
  });
}

/**
 * Returns the boxes in which elements are drawn, in the viewport's coordinates.
 * @param {number[]} ids
 */
export function shownBoxes(ids) {
  return ids.map(element).flatMap((el) => {
    // The box of an inline element does not grow around a picture in it.
    const parts = isInline(getComputedStyle(el).display) ? [el, ...descendantsOf(el)] : [el];
    return parts
      .filter((part) => getComputedStyle(part).visibility === "visible")
      .flatMap((part) => clipToPanes(boxesOf(part), part));
  });
}

/**
 * Returns the part of a child frame that is shown, or null if none is.
 * @param {string} frame
 */
export function shownPartOfFrame(frame) {
  const owner = frameOwner(frame);
  return clipToPanes(boxesOf(owner), owner).at(0);
}

/** Returns what to add to a point of the viewport to get the document's coordinates. */
export function scrollOffset() {
  return { x: scrollX, y: scrollY };
}
