// Finds and describes the elements that axe-core reports on.
//
// axe-core names an element by a selector, which may match another once the page has changed. So
// each selector's element is remembered at the moment the selector is made.

import { idOf } from "../dom/handles.js";
import { normalizeSpace, truncate } from "../strings.js";

/** @import { CrossTreeSelector } from "axe-core" */

/** The most characters of markup for one element. Rust masks secrets in it, and then shortens it. */
const MAX_MARKUP = 5000;

/**
 * The elements of the last audit, by their selectors as JSON.
 * @type {Map<string, WeakRef<Element>>}
 */
const elementsBySelector = new Map();

/** Starts remembering elements. Before version 4.8, axe-core has no way to tell us of them. */
export function rememberElements() {
  elementsBySelector.clear();
  axe.utils.nodeSerializer?.update({
    toSpec(found) {
      const spec = found.toJSON();
      if (found.element && spec.selector.length === 1) {
        elementsBySelector.set(JSON.stringify(spec.selector[0]), new WeakRef(found.element));
      }
      return spec;
    },
    mergeSpecs: axe.utils.DqElement.mergeSpecs,
  });
}

/**
 * Returns the id and the markup of a selector's element, or null if it has gone.
 * @param {CrossTreeSelector} selector
 */
export function auditedElement(selector) {
  const remembered = elementsBySelector.get(JSON.stringify(selector));
  const el = remembered ? remembered.deref() : axe.utils.shadowSelect(selector);
  return el ? { id: idOf(el), html: markupOf(el) } : null;
}

/**
 * Returns an element's opening tag, and its text if it holds nothing else.
 * @param {Element} el
 */
function markupOf(el) {
  const isPassword = el instanceof HTMLInputElement && el.type === "password";
  const attributes = Element.prototype.getAttributeNames
    .call(el)
    .filter((name) => !(isPassword && name === "value"))
    .map((name) => ` ${name}="${el.getAttribute(name)?.replaceAll('"', "&quot;")}"`);
  const text = el.firstElementChild ? "" : normalizeSpace(el.textContent ?? "");
  return truncate(`<${el.localName}${attributes.join("")}>${text}`, MAX_MARKUP);
}
