// Computes the states of a control, such as checked and disabled.

import { matchesSelector } from "../dom/tree.js";
import { wordSet } from "../strings.js";
import { roleOf } from "./roles.js";

const CHECKABLE_ROLES = wordSet("checkbox radio switch menuitemcheckbox menuitemradio");

/** @param {Element} el */
export function isDisabled(el) {
  if (matchesSelector(el, ":disabled")) return true;
  return el.closest("[aria-disabled]")?.getAttribute("aria-disabled") === "true";
}

/**
 * Returns whether the element is checked, or null if it cannot be checked.
 * @param {Element} el
 * @returns {boolean | "mixed" | null}
 */
export function checkedState(el, role = roleOf(el)) {
  if (el instanceof HTMLInputElement && (el.type === "checkbox" || el.type === "radio")) {
    return el.type === "checkbox" && el.indeterminate ? "mixed" : el.checked;
  }
  const state = el.getAttribute("aria-checked");
  if (state === null && !CHECKABLE_ROLES.has(role)) return null;
  return state === "mixed" ? state : state === "true";
}

/**
 * Every field that has been seen as a password field. A "Show" button changes the field's type, but
 * its value stays secret.
 * @type {WeakSet<Element>}
 */
const passwordFields = new WeakSet();

/**
 * Returns true if the element is a password field, or has been one.
 * @param {Element} el
 */
export function isPassword(el) {
  if (el instanceof HTMLInputElement && el.type === "password") passwordFields.add(el);
  return passwordFields.has(el);
}

/**
 * Returns the states that a snapshot shows for a control. States that are off are left out.
 * @param {Element} el
 * @param {string} role
 */
export function statesOf(el, role) {
  const states = [];
  const checked = checkedState(el, role);
  if (checked) states.push(checked === true ? "checked" : checked);
  if (isDisabled(el)) states.push("disabled");
  if (el.localName === "summary" && el.parentElement?.hasAttribute("open")) states.push("expanded");
  for (const name of el.getAttributeNames()) {
    if (name === "required" || (name === "readonly" && role !== "checkbox")) states.push(name);
    if (!/^aria-(expanded|pressed|selected|required|readonly|invalid|current)$/.test(name)) {
      continue;
    }
    if (!["false", "", "undefined"].includes(el.getAttribute(name) ?? "")) {
      states.push(name.slice(5));
    }
  }
  if (
    el instanceof HTMLInputElement ||
    el instanceof HTMLTextAreaElement ||
    el instanceof HTMLSelectElement
  ) {
    if (matchesSelector(el, ":user-invalid")) states.push("invalid");
    if (el.type === "file") states.push("file");
    if (isPassword(el) && el.value) states.push("filled");
  }
  return states.length > 1 ? [...new Set(states)] : states;
}
