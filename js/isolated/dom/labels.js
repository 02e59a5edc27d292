// Connects form controls with their labels.

import { drawnEditorOf } from "./editors.js";
import { referencedBy } from "./tree.js";
import { isVisible } from "./visibility.js";
import { drawnBoxOf, isConcealed } from "./widget.js";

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
 * Returns what a person clicks to operate a control. That is the control itself, unless it cannot
 * be seen: then it is its label, or the box, editor or canvas that is drawn for it.
 * @param {Element} el
 * @returns {Element}
 */
export function clickSurfaceOf(el) {
  const canvas = Element.prototype.closest.call(el, "canvas");
  if (canvas) return canvas;
  const editor = drawnEditorOf(el);
  if (editor) return editor.lines;
  const isInput = el instanceof HTMLInputElement;
  const worksByLabel = isInput
    ? ["checkbox", "radio", "file"].includes(el.type)
    : /^(checkbox|radio|switch)$/.test(el.getAttribute("role") ?? "");
  if (!worksByLabel) {
    // The input of a drop-down is often only as wide as the text that has been typed.
    const box = isInput && drawnBoxOf(el);
    return box && (el.offsetWidth < 20 || !isHitByClicks(el)) ? box : el;
  }
  if (isHitByClicks(el)) return el;
  const labels = labelsOf(el).filter(isVisible);
  return labels.find((label) => !isConcealed(label)) ?? drawnBoxOf(el) ?? labels[0] ?? el;
}

/**
 * Returns true if a click where the control lies could reach it, even if it is transparent.
 * @param {Element} el
 */
function isHitByClicks(el) {
  const box = el.getBoundingClientRect();
  if (box.right + scrollX <= 0 || box.bottom + scrollY <= 0) return false;
  const { opacity, pointerEvents, zIndex } = getComputedStyle(el);
  if (opacity === "0" && (pointerEvents === "none" || Number(zIndex) < 0)) return false;
  return !isConcealed(el) && isVisible(el);
}
