// The numeric ids by which Rust names elements. An id does not keep its element alive.

import { Refusal } from "../refusal.js";

/** @type {Map<number, WeakRef<Element>>} */
const elementsById = new Map();

/** @type {WeakMap<Element, number>} */
const idsByElement = new WeakMap();

/** @type {FinalizationRegistry<number>} */
const collectedElements = new FinalizationRegistry((id) => elementsById.delete(id));

let lastId = 0;

/**
 * Allocates another id for an element, even if it has one already.
 * @param {Element} el
 */
export function newId(el) {
  elementsById.set(++lastId, new WeakRef(el));
  collectedElements.register(el, lastId);
  return lastId;
}

/**
 * Returns the element's id, which is the same on every call.
 * @param {Element} el
 */
export function idOf(el) {
  if (!idsByElement.has(el)) idsByElement.set(el, newId(el));
  return /** @type {number} */ (idsByElement.get(el));
}

/**
 * Returns the element with this id, even if it has left the page, unless it has been garbage
 * collected.
 * @param {number} id
 */
export function elementIfAlive(id) {
  return elementsById.get(id)?.deref();
}

/**
 * Returns the element with this id. Refuses if it has left the page.
 * @param {number} id
 */
export function element(id) {
  const el = elementIfAlive(id);
  if (!el?.isConnected) {
    throw new Refusal("TARGET_NOT_FOUND", "the page keeps replacing the element");
  }
  return el;
}

/**
 * Returns the element with this id, or the document's body for null.
 * @param {number | null} id
 */
export function scopeOf(id) {
  const root = id === null ? (document.body ?? document.documentElement) : element(id);
  if (!root) throw new Refusal("TARGET_NOT_FOUND", "the document is still empty");
  return root;
}
