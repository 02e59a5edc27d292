// Recognises form fields, and finds the one that a target stands for.

import { isEditingHost, nativeRole } from "../aria/roles.js";
import { drawnEditorOf, editContextOf, isTerminal } from "../dom/editors.js";
import { clickSurfaceOf } from "../dom/labels.js";
import { descendantsOf, isWithin, parentOf } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";

/**
 * How a field holds its text. "rich" is an editable region, whose spacing is a matter of layout.
 * "code" is an editor with a model of its own, in which every character counts.
 * @typedef {"input" | "textarea" | "rich" | "code" | "terminal"} FieldKind
 */

/** How many levels an editor's hidden field may lie above a part of its text. */
const MAX_EDITOR_DEPTH = 10;

/**
 * Returns true if the element is editable, a textarea, or an input other than a button, checkbox,
 * radio button or hidden input.
 * @param {Element} el
 */
export function isTextField(el) {
  if (el instanceof HTMLInputElement) {
    return !["button", "checkbox", "radio", "generic"].includes(nativeRole(el));
  }
  if (el instanceof HTMLTextAreaElement || editContextOf(el)) return true;
  return el instanceof HTMLElement && el.isContentEditable;
}

/**
 * @param {Element} field
 * @returns {FieldKind}
 */
export function kindOf(field) {
  if (field instanceof HTMLInputElement) return "input";
  if (isTerminal(field)) return "terminal";
  if (drawnEditorOf(field)) return "code";
  if (field instanceof HTMLTextAreaElement) return "textarea";
  if (!isEditingHost(field) || field.querySelector("p")) return "rich";
  const style = getComputedStyle(field);
  const keepsSpaces = style.whiteSpaceCollapse !== "collapse";
  const looksLikeCode =
    /mono|courier|consolas|menlo/i.test(style.fontFamily) || field.hasAttribute("data-language");
  return keepsSpaces && looksLikeCode ? "code" : "rich";
}

/**
 * Returns the text field that a target stands for. Any part of a drawn editor stands for its hidden
 * field, and a textarea for the editor that has replaced it.
 * @param {Element} target
 * @returns {Element | null}
 */
export function fieldFor(target) {
  const field = controlFor(target, isTextField) ?? hiddenFieldAround(target);
  return field && (editorInPlaceOf(field) ?? field);
}

/**
 * Returns the hidden field of the editor that holds an element, or that the element wraps.
 * @param {Element} el
 */
export function hiddenFieldAround(el) {
  /** @type {Element | null} */
  let box = el;
  for (let up = 0; box && box !== document.body && up < MAX_EDITOR_DEPTH; up++) {
    const fields = [...box.querySelectorAll("textarea, [role=textbox]")].filter((field) => {
      const editor = drawnEditorOf(field);
      return editor && (box === el || isWithin(el, editor.lines));
    });
    if (fields.length) return fields.length === 1 ? fields[0] : null;
    box = parentOf(box);
  }
  return null;
}

/**
 * Returns the editor that the page shows in place of a textarea that it has hidden.
 * @param {Element} field
 */
function editorInPlaceOf(field) {
  if (!(field instanceof HTMLTextAreaElement) || field.checkVisibility()) return null;
  const next = field.nextElementSibling;
  const editor = next && (controlFor(next, isTextField) ?? hiddenFieldAround(next));
  return editor && ["code", "rich"].includes(kindOf(editor)) ? editor : null;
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
