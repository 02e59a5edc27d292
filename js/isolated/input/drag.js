// The start of a drag: where to press, and whether the browser's own drag and drop has begun.

import { element } from "../dom/handles.js";
import { elementAt } from "../dom/tree.js";

/** @import { Point } from "../dom/boxes.js" */

/**
 * Returns where to press on an element that is to be dragged. A draggable element is not pressed at
 * its exact centre, because pages take that for a screen reader and start a drag by keyboard.
 * @param {number} id
 * @param {Point} aimed
 * @returns {Point}
 */
export function gripPoint(id, aimed) {
  const beside = { x: aimed.x + 2, y: aimed.y };
  const isSameSpot = elementAt(beside.x, beside.y) === elementAt(aimed.x, aimed.y);
  return isSameSpot && element(id).closest("[draggable=true]") ? beside : aimed;
}

/** @type {Event | null} */
let dragStart = null;

/** @param {Event} event */
function onDragStart(event) {
  dragStart = event;
}

/** Starts to listen for the start of a drag, and forgets any earlier one. */
export function watchDragStart() {
  dragStart = null;
  addEventListener("dragstart", onDragStart, true);
}

/** Returns true if the browser's own drag and drop has begun. */
export function dragBegan() {
  return dragStart?.defaultPrevented === false;
}
