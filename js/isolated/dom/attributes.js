// Reads ARIA attributes, including those that a custom element sets through `ElementInternals`.

import { cachedForCall } from "../cache.js";
import { matchesSelector, tagOf } from "./tree.js";

/**
 * Returns the role and the ARIA attributes of a custom element's internals, by attribute name. Only
 * the page's world can read them, so `main/hooks/internals.js` answers an event with another.
 */
const askForInternals = cachedForCall((/** @type {Element} */ el) => {
  /** @type {Record<string, string> | null} */
  let attributes = null;
  if (!matchesSelector(el, ":defined")) return attributes;
  /** @param {Event} event */
  const onAnswer = (event) => {
    attributes = JSON.parse(/** @type {CustomEvent} */ (event).detail);
  };
  el.addEventListener("browse:aria", onAnswer);
  el.dispatchEvent(new Event("browse:internals"));
  el.removeEventListener("browse:aria", onAnswer);
  return /** @type {Record<string, string> | null} */ (attributes);
});

/**
 * Returns what the element has set through `ElementInternals`, or null if it has none.
 * @param {Element} el
 */
export function internalsOf(el) {
  return tagOf(el).includes("-") ? askForInternals(el) : null;
}

/**
 * Returns the value of `role` or of an `aria-` attribute. The attribute wins over the internals.
 * @param {Element} el
 * @param {string} name
 */
export function ariaOf(el, name) {
  return el.getAttribute(name) ?? internalsOf(el)?.[name] ?? null;
}
