// Tells Rust whether a press and a move have begun the browser's own drag and drop.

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
