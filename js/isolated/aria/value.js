// Computes the value that a control displays.

import { ariaOf } from "../dom/attributes.js";
import { drawnEditorOf, drawnText } from "../dom/editors.js";
import { wordSet } from "../strings.js";
import { fieldText, plainText } from "../text/rendered.js";
import { choiceOf } from "./choice.js";
import { isEditingHost, isPopupField, ROLE_OF_INPUT } from "./roles.js";
import { isPassword } from "./states.js";

/** The roles of controls whose text content is their value. */
export const TEXT_VALUE_ROLES = wordSet("textbox searchbox combobox spinbutton");

/**
 * Returns the value of a control as a person reads it. Returns null for a password, and for a
 * control that has no value.
 * @param {Element} el
 * @param {string} role
 */
export function shownValue(el, role) {
  if (el instanceof HTMLSelectElement) return fieldText(el);
  if (el instanceof HTMLInputElement) {
    if (el.type === "file") return [...(el.files ?? [])].map((file) => file.name).join(", ");
    if (!el.value && isPopupField(el) && !isPassword(el)) return choiceOf(el)?.text ?? "";
    return isPassword(el) ||
      ["button", "checkbox", "radio"].includes(ROLE_OF_INPUT.get(el.type) ?? "")
      ? null
      : el.value;
  }
  const editor = drawnEditorOf(el);
  if (editor) return drawnText(editor);
  if (el instanceof HTMLTextAreaElement) return el.value;
  if (el instanceof HTMLProgressElement || el instanceof HTMLMeterElement) {
    return el.hasAttribute("value") ? String(el.value) : null;
  }
  const range = ariaOf(el, "aria-valuetext") ?? ariaOf(el, "aria-valuenow");
  if (range !== null) return range;
  if (role === "combobox" && !isEditingHost(el)) return choiceOf(el)?.text ?? "";
  return TEXT_VALUE_ROLES.has(role) || isEditingHost(el) ? plainText(el) : null;
}
