// Recognises form fields, and finds the one that a target stands for.

import { nativeRole } from "../aria/roles.js";
import { clickSurfaceOf } from "../dom/labels.js";
import { descendantsOf, parentOf } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";

/** Editors that take input through a hidden textarea and render the text themselves. */
export const CODE_EDITOR_SELECTOR = ".CodeMirror, .monaco-editor, .ace_editor";

/**
 * Returns true if the element is editable, a textarea, or an input other than a button, checkbox,
 * radio button or hidden input.
 * @param {Element} el
 */
export function isTextField(el) {
  if (el instanceof HTMLInputElement) {
    return !["button", "checkbox", "radio", "generic"].includes(nativeRole(el));
  }
  return el instanceof HTMLTextAreaElement || (el instanceof HTMLElement && el.isContentEditable);
}

/**
 * Returns the control that a target stands for, among those that pass a test. That is the target
 * itself, the control of the label that it is in, or the only one inside it.
 * @param {Element} el
 * @param {(el: Element) => boolean} test
 */
export function controlFor(el, test) {
  if (test(el)) return el;
  const labelled = el.closest("label")?.control;
  if (labelled && test(labelled)) return labelled;
  const inside = descendantsOf(el).filter(
    (inner) => test(inner) && !inner.parentElement?.isContentEditable,
  );
  const usable =
    inside.length > 1
      ? inside.filter(
          (inner) => isVisible(clickSurfaceOf(inner)) && !inner.closest("[aria-hidden=true]"),
        )
      : inside;
  return usable.length === 1 ? usable[0] : null;
}

/**
 * Returns the visible text fields below an element.
 * @param {Element} root
 */
export function textFieldsIn(root) {
  return descendantsOf(root).filter(
    (el) => isTextField(el) && isVisible(el) && el.getAttribute("aria-hidden") !== "true",
  );
}

/**
 * Returns an input and those after it in the nearest ancestor that has several, such as the boxes
 * of a one-time code.
 * @param {Element} el
 */
export function codeBoxesFrom(el) {
  for (let up = 0, box = parentOf(el); box && up < 3; up++, box = parentOf(box)) {
    const fields = textFieldsIn(box);
    if (fields.length > 1) {
      return /** @type {HTMLInputElement[]} */ (fields.slice(fields.indexOf(el)));
    }
  }
  return [];
}

/**
 * Fires the `input` and `change` events that a person's edit would.
 * @param {Element} el
 */
export function dispatchChange(el) {
  el.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  el.dispatchEvent(new Event("change", { bubbles: true }));
}
