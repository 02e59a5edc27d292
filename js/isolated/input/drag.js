// Observes the page during a drag, so that Rust can tell whether the drag had an effect.

import { boxesOf, isOnScreen } from "../dom/boxes.js";
import { element } from "../dom/handles.js";
import { closestWhere } from "../dom/tree.js";
import { nextFrame } from "../dom/wait.js";

/**
 * @typedef {object} DragWatch
 * @property {MutationObserver} observer
 * @property {AbortController} stop Removes the listeners.
 * @property {boolean} changed True once the DOM has changed.
 * @property {boolean} input True once an `input` event has fired.
 * @property {Set<Node>} moved The nodes that were removed from their parents.
 * @property {Event} [start] The `dragstart` event.
 */

/** @type {DragWatch | null} */
let dragWatch = null;

/** Starts to observe, and forgets any earlier drag. */
export function watchDrag() {
  dragWatch?.observer.disconnect();
  dragWatch?.stop.abort();
  /** @type {DragWatch} */
  const watch = {
    changed: false,
    input: false,
    moved: new Set(),
    stop: new AbortController(),
    observer: new MutationObserver((records) => {
      watch.changed = true;
      for (const record of records) for (const node of record.removedNodes) watch.moved.add(node);
    }),
  };
  const options = { capture: true, signal: watch.stop.signal };
  watch.observer.observe(document, {
    subtree: true,
    childList: true,
    attributes: true,
    characterData: true,
  });
  addEventListener("input", () => (watch.input = true), options);
  addEventListener("dragstart", (event) => (watch.start = event), options);
  dragWatch = watch;
}

/** Returns true if the browser's native drag and drop has begun. */
export function dragBegan() {
  return dragWatch?.start?.defaultPrevented === false;
}

/**
 * Stops observing the DOM, and returns true if the page reacted to the drag.
 * @param {boolean} pageFollowsPointer True if the page listens for pointer moves. If it does not,
 *   only an `input` event from a native control counts as a reaction.
 */
export async function dragChanged(pageFollowsPointer) {
  await nextFrame();
  dragWatch?.observer.disconnect();
  return dragWatch !== null && (dragWatch.input || (pageFollowsPointer && dragWatch.changed));
}

/**
 * Returns true if the page took the dragged element, or an ancestor, out of its parent.
 * @param {number} id
 */
export function dragMoved(id) {
  return closestWhere(element(id), (el) => dragWatch?.moved.has(el)) !== null;
}

/** @param {number} id */
export function isInView(id) {
  return boxesOf(element(id)).some((box) => isOnScreen(box, element(id)));
}
