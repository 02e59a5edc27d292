// Finds out which of the page's elements listen for pointer events.

import { liveClosedRoots } from "./shadow-roots.js";

/**
 * The DevTools console's `getEventListeners`, which Rust passes in.
 * @typedef {(target: EventTarget) => Record<string, unknown[]>} GetListeners
 */

const CLICK_EVENT = /^(click|dblclick|(mouse|pointer)(down|up))$/;
const DRAG_EVENT = /^(mouse|pointer)(move|up|over|enter)$/;

/** Returns every element of the document and of its shadow roots. */
function allElements() {
  const roots = [document, ...liveClosedRoots()];
  const elements = [];
  for (const root of roots) {
    const all = root.querySelectorAll("*");
    for (let index = 0, count = all.length; index < count; index++) {
      const el = all[index];
      if (el.shadowRoot) roots.push(el.shadowRoot);
      elements.push(el);
    }
  }
  return elements;
}

/**
 * Tells the isolated world which elements listen for clicks, by firing an event on each. Native
 * controls are skipped, since a snapshot lists them anyway.
 * @param {GetListeners} listenersOf
 */
export function showListeners(listenersOf) {
  dispatchEvent(new CustomEvent("browse:listener", { detail: "reset" }));
  for (const el of allElements()) {
    if (el.matches("a[href], button, input, select, option, textarea")) continue;
    const types = Object.keys(listenersOf(el));
    // An element that listens for dozens of event types is a framework's root, not a control.
    if (types.length > 20 || !types.some((type) => CLICK_EVENT.test(type))) continue;
    el.dispatchEvent(new Event("browse:listener", { composed: true }));
  }
}

/**
 * Returns true if anything in the page listens for the pointer events of a drag.
 * @param {GetListeners} listenersOf
 */
export function followsDrags(listenersOf) {
  return [window, document, ...allElements()].some((target) =>
    Object.keys(listenersOf(target)).some((type) => DRAG_EVENT.test(type)),
  );
}
