// Connects form controls with their labels.

import { referencedBy } from "./tree.js";
import { isVisible } from "./visibility.js";

/**
 * For each root, the labels of each control. `element.labels` searches the whole document on every
 * use, so we index them once. The index is cleared when the running call ends.
 * @type {Map<Node, Map<Element, HTMLLabelElement[]>>}
 */
const labelIndex = new Map();

/**
 * Returns the `<label>` elements of a control.
 * @param {Element} el
 * @returns {HTMLLabelElement[]}
 */
export function labelsOf(el) {
  const root = /** @type {Document | ShadowRoot} */ (el.getRootNode());
  let index = labelIndex.get(root);
  if (!index) {
    index = new Map();
    if (!labelIndex.size) queueMicrotask(() => labelIndex.clear());
    labelIndex.set(root, index);
    for (const label of root.querySelectorAll("label")) {
      if (label.control) index.set(label.control, [...(index.get(label.control) ?? []), label]);
    }
  }
  return index.get(el) ?? [];
}

/**
 * Returns the elements that label this one through ARIA. A script can set them without ids, which
 * leaves the attribute empty.
 * @param {Element} el
 */
export function labelledBy(el) {
  return el.getAttribute("aria-labelledby") === ""
    ? [...(el.ariaLabelledByElements ?? [])]
    : referencedBy(el, "aria-labelledby");
}

/**
 * Returns the `<label>` elements of anything that can have them, which includes custom elements
 * that take part in forms.
 * @param {Element} el
 */
export function nativeLabels(el) {
  return "labels" in el || el.localName.includes("-") ? labelsOf(el) : [];
}

/**
 * Returns what a person clicks to operate a control. That is the control itself, or the visible
 * label of a hidden checkbox, radio button or file input.
 * @param {Element} el
 */
export function clickSurfaceOf(el) {
  if (!(el instanceof HTMLInputElement) || !["checkbox", "radio", "file"].includes(el.type)) {
    return el;
  }
  const box = el.getBoundingClientRect();
  const usable =
    box.width > 2 &&
    box.height > 2 &&
    box.right + scrollX > 0 &&
    box.bottom + scrollY > 0 &&
    isVisible(el);
  return usable ? el : (labelsOf(el).find(isVisible) ?? el);
}
