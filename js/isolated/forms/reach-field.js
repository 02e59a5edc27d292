// Finds the field that `fill` or `type` is meant for, and gets it ready to take text.

import { roleOf } from "../aria/roles.js";
import { describeElement } from "../dom/describe.js";
import { drawnEditorOf } from "../dom/editors.js";
import { element, idOf } from "../dom/handles.js";
import { focusedElement } from "../dom/tree.js";
import {
  requireEnabled,
  requireNotBlocked,
  requireVisible,
  wrongKindError,
} from "../input/actionable.js";
import { takeFocus } from "../input/focus.js";
import { Refusal } from "../refusal.js";
import { fieldFor, textFieldsIn } from "./fields.js";

/**
 * Returns the text field that a target stands for. Refuses unless a person could get at it.
 * @param {number} id
 */
export function editableField(id) {
  const target = element(id);
  const field = fieldFor(target);
  if (!field) {
    if (target.getAttribute("contenteditable") === "false") throw readOnlyError(target);
    throw wrongKindError(target, "a text field or an editor");
  }
  const surface = drawnEditorOf(field)?.box ?? field;
  requireVisible(surface);
  requireEnabled(field);
  if (field.ariaReadOnly === "true" && !field.hasAttribute("readonly")) throw readOnlyError(field);
  requireNotBlocked(surface);
  return /** @type {HTMLElement} */ (field);
}

/**
 * Focuses a field, and refuses if it is read-only even then. Login forms keep autofill away by
 * unlocking a field only when it gets the focus.
 * @param {HTMLElement} field
 */
export function focusField(field) {
  if (field.hasAttribute("readonly")) field.focus();
  if (field.hasAttribute("readonly")) throw readOnlyError(field);
  takeFocus(field);
}

/** @param {Element} el */
function readOnlyError(el) {
  return new Refusal("NOT_ACTIONABLE", `${describeElement(el)} is read-only`, {
    hint: "If it has a picker, use that to set it.",
  });
}

/**
 * Returns the click that a person would make before typing at a target, if the focus alone does not
 * do. `unlock` is a field that is still read-only. `enter` is no field but shows the text cursor, so
 * a click on it may focus one.
 * @param {Element} target
 * @returns {{unlock: number} | {enter: number} | null}
 */
export function clickNeededFor(target) {
  if (!fieldFor(target)) {
    if (!showsTextCursor(target) || textFieldsIn(target).length) return null;
    // Whichever field has the focus after the click must have got it from the click.
    /** @type {HTMLElement | null} */ (focusedElement())?.blur();
    return { enter: idOf(target) };
  }
  const field = editableField(idOf(target));
  const opensPicker = roleOf(field) === "combobox" || field.hasAttribute("aria-haspopup");
  if (!field.hasAttribute("readonly") || opensPicker || drawnEditorOf(field)) return null;
  field.focus();
  return field.hasAttribute("readonly") ? { unlock: idOf(field) } : null;
}

/** @param {Element} el */
export function showsTextCursor(el) {
  return getComputedStyle(el).cursor === "text";
}

/** Returns the id of the document's body if that is an editor, and otherwise null. */
export function editableBody() {
  return document.body?.isContentEditable ? idOf(document.body) : null;
}
