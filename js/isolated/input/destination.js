// Describes the field that text would go into, so that Rust can restrict where a model enters
// secrets.

import { isPassword } from "../aria/states.js";
import { frameIdOf } from "../dom/frames.js";
import { element } from "../dom/handles.js";
import { focusedElement } from "../dom/tree.js";
import { controlFor, isTextField, textFieldsIn } from "../forms/fields.js";

/**
 * @typedef {object} Destination
 * @property {boolean} password True for a password field.
 * @property {boolean} user True for the user name field of a login form.
 * @property {string} origin
 */

/**
 * Returns true if the element is the text field just before a password field of the same form.
 * @param {Element} el
 */
function isUserField(el) {
  if (!(el instanceof HTMLInputElement) || !["text", "email", "tel"].includes(el.type)) {
    return false;
  }
  const fields = textFieldsIn(document.documentElement);
  const next = fields[fields.indexOf(el) + 1];
  return (
    fields.includes(el) &&
    next instanceof HTMLInputElement &&
    isPassword(next) &&
    next.form === el.form
  );
}

/**
 * @param {Element | null} el
 * @returns {Destination}
 */
function destinationFor(el) {
  return {
    password: el !== null && isPassword(el),
    user: el !== null && isUserField(el),
    origin: window.origin,
  };
}

/**
 * Describes the text field that a target stands for.
 * @param {number} id
 */
export function fieldDestination(id) {
  return destinationFor(controlFor(element(id), isTextField));
}

/** Describes the focused element, or returns the child frame that has the focus. */
export function focusDestination() {
  const focused = focusedElement();
  const frame = focused && frameIdOf(focused);
  return frame ? { frame } : destinationFor(focused);
}

/** Returns the document's origin if it shows a password field, and otherwise null. */
export function loginOrigin() {
  const root = document.documentElement;
  return root && textFieldsIn(root).some(isPassword) ? window.origin : null;
}
