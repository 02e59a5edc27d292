// Computes the states of a control, such as checked and disabled.

import { cachedForCall } from "../cache.js";
import { ariaOf, internalsOf } from "../dom/attributes.js";
import { matchesSelector, parentOf } from "../dom/tree.js";
import { readChecked } from "./checked.js";
import { roleOf } from "./roles.js";

/**
 * Returns true if the nearest `aria-disabled` on the element or around it says so.
 * @type {(el: Element) => boolean}
 */
const isAriaDisabled = cachedForCall((el) => {
  const own = ariaOf(el, "aria-disabled");
  if (own !== null) return own === "true";
  const parent = parentOf(el);
  return parent !== null && isAriaDisabled(parent);
});

/**
 * Returns true if the element is disabled. One that has no native way to say so is also disabled if
 * its cursor forbids a click, as that of a past day in a calendar does.
 * @param {Element} el
 */
export function isDisabled(el) {
  if (matchesSelector(el, ":disabled") || isAriaDisabled(el)) return true;
  return getComputedStyle(el).cursor === "not-allowed" && !("disabled" in el);
}

/**
 * Returns whether the element is checked, or null if it cannot be checked.
 * @param {Element} el
 */
export function checkedState(el, role = roleOf(el)) {
  return readChecked(el, role)?.checked ?? null;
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
  const { checked, certain } = readChecked(el, role) ?? {};
  if (certain === false) states.push("maybe-checked");
  else if (checked) states.push(checked === true ? "checked" : checked);
  if (isDisabled(el)) states.push("disabled");
  if (el.localName === "summary" && el.parentElement?.hasAttribute("open")) states.push("expanded");
  if (role === "treeitem" && ariaOf(el, "aria-expanded") === "false") states.push("collapsed");
  const internals = internalsOf(el);
  for (const name of el.getAttributeNames().concat(internals ? Object.keys(internals) : [])) {
    if (name === "required" || (name === "readonly" && role !== "checkbox")) states.push(name);
    if (!/^aria-(expanded|pressed|selected|required|readonly|invalid|current)$/.test(name)) {
      continue;
    }
    if (!["false", "", "undefined"].includes(ariaOf(el, name) ?? "")) {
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
