// Finds out which of the page's elements listen for pointer events and keys.

import { CustomEvent, dispatch, Event, ownKeys, SafeSet, unbind } from "./builtins.js";
import { forEachClosedRoot } from "./shadow-roots.js";

/**
 * The DevTools console's `getEventListeners`, which Rust passes in.
 * @typedef {(target: EventTarget) => Record<string, unknown[]>} GetListeners
 */

const CLICK_EVENTS = ["click", "dblclick", "mousedown", "mouseup", "pointerdown", "pointerup"];
const DRAG_EVENTS = ["move", "up", "over", "enter"].flatMap((end) => [
  `mouse${end}`,
  `pointer${end}`,
]);

const KEY_EVENTS = ["keyup", "keydown", "keypress"];

/** An element that listens for more types of event than this is a framework's root, not a control. */
const MAX_EVENT_TYPES = 20;

const queryDocument = unbind(Document.prototype, "querySelectorAll");
const queryRoot = unbind(DocumentFragment.prototype, "querySelectorAll");
const lengthOf = unbind(NodeList.prototype, "length");
const matches = unbind(Element.prototype, "matches");
const openRootOf = unbind(Element.prototype, "shadowRoot");

/**
 * Calls a function for every element of the document and of its shadow roots.
 * @param {(el: Element) => void} visit
 */
function forEachElement(visit) {
  /** @type {Set<Document | ShadowRoot>} */
  const roots = new SafeSet();
  roots.add(document);
  forEachClosedRoot((root) => roots.add(root));
  // A set's `forEach` also visits what is added on the way.
  roots.forEach((root) => {
    const all = root === document ? queryDocument(root, "*") : queryRoot(root, "*");
    for (let index = 0, count = lengthOf(all); index < count; index++) {
      const shadow = openRootOf(all[index]);
      if (shadow) roots.add(shadow);
      visit(all[index]);
    }
  });
}

/**
 * Returns true if one of the types has a listener.
 * @param {Record<string, unknown[]>} listeners
 * @param {string[]} types
 */
function listensFor(listeners, types) {
  for (let index = 0; index < types.length; index++) {
    if (listeners[types[index]]?.length) return true;
  }
  return false;
}

/**
 * Tells the isolated world which elements listen for clicks, by firing an event on each. Native
 * controls are skipped, since a snapshot lists them anyway.
 * @param {GetListeners} listenersOf
 */
export function showListeners(listenersOf) {
  dispatch(window, new CustomEvent("browse:listener", { detail: "reset" }));
  forEachElement((el) => {
    if (matches(el, "a[href], button, input, select, option, textarea")) return;
    const listeners = listenersOf(el);
    if (listensFor(listeners, CLICK_EVENTS) && ownKeys(listeners).length <= MAX_EVENT_TYPES) {
      dispatch(el, new Event("browse:listener", { composed: true }));
    }
  });
}

/**
 * Returns true if anything in the page listens for the pointer events of a drag.
 * @param {GetListeners} listenersOf
 */
export function followsDrags(listenersOf) {
  const follows = (/** @type {EventTarget} */ target) =>
    listensFor(listenersOf(target), DRAG_EVENTS);
  let found = follows(window) || follows(document);
  forEachElement((el) => {
    found ||= follows(el);
  });
  return found;
}

/**
 * Returns true if the page listens for the keys that are typed at the focus. Of the ancestors'
 * listeners only `keyup` counts, since the others are nearly always for shortcuts.
 * @param {GetListeners} listenersOf
 */
export function followsKeys(listenersOf) {
  let found = listensFor(listenersOf(document), ["keyup"]);
  found ||= listensFor(listenersOf(window), ["keyup"]);
  forEachElement((el) => {
    if (found || !matches(el, ":focus-within")) return;
    const listeners = listenersOf(el);
    if (ownKeys(listeners).length > MAX_EVENT_TYPES) return;
    found = listensFor(listeners, matches(el, ":focus") ? KEY_EVENTS : ["keyup"]);
    // React listens at its root, and keeps an element's handlers in a property.
    const names = ownKeys(el);
    for (let index = 0; index < names.length; index++) {
      const name = names[index];
      if (typeof name === "string" && name[0] === "_" && /** @type {any} */ (el)[name]?.onKeyUp) {
        found = true;
      }
    }
  });
  return found;
}
