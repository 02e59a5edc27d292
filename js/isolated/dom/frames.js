// Maps iframe elements to the protocol's ids of the frames that they hold.
//
// A script cannot look into a frame of another origin. So wherever a result would include a child
// frame's content, it holds a `FrameSlot`, and Rust fills that in by calling the same function in
// the child frame.

import { Refusal } from "../refusal.js";
import { hasArea } from "./boxes.js";

/** @typedef {{frame: string}} FrameSlot */

/** @type {WeakMap<Element, string>} */
const idsByOwner = new WeakMap();

/** @type {Map<string, WeakRef<Element>>} */
const ownersById = new Map();

/**
 * Records which frame an iframe element holds. Only Rust can find that out.
 * @param {Element} el
 * @param {string} frame
 */
export function adoptFrame(el, frame) {
  idsByOwner.set(el, frame);
  ownersById.set(frame, new WeakRef(el));
}

/**
 * Returns the id of the frame that the element holds, if any.
 * @param {Element} el
 */
export function frameIdOf(el) {
  return idsByOwner.get(el);
}

/** @param {Element} el */
export function holdsFrame(el) {
  return idsByOwner.has(el);
}

/**
 * Returns the element that holds a frame. Refuses if it has left the page.
 * @param {string} frame
 */
export function frameOwner(frame) {
  const owner = ownersById.get(frame)?.deref();
  if (!owner?.isConnected) throw new Refusal("TARGET_NOT_FOUND", "its frame has left the page");
  return owner;
}

/**
 * Returns a slot for the frame that the element shows, or an empty array if it shows none.
 * @param {Element} el
 * @returns {FrameSlot[]}
 */
export function frameSlots(el) {
  const frame = frameIdOf(el);
  return frame && hasArea(el) ? [{ frame }] : [];
}
