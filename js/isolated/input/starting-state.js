// Finds how a document differs from one that has just been opened, for the start of a recording.

import { isDisabled } from "../aria/states.js";
import { idOf } from "../dom/handles.js";
import { descendantsOf, focusedElement, matchesSelector } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { isTextField } from "../forms/fields.js";
import { controlOf } from "./manual.js";

/**
 * Returns true if a select has other options chosen than it starts with.
 * @param {HTMLSelectElement} select
 */
function isChosenAnew(select) {
  const options = [...select.options];
  if (select.multiple || select.size > 1) {
    return options.some((option) => option.selected !== option.defaultSelected);
  }
  const first =
    options.findLast((option) => option.defaultSelected) ??
    options.find((option) => !option.disabled);
  return select.selectedOptions[0] !== first;
}

/**
 * Returns true if someone has set the control.
 * @param {Element} el
 */
function isFilledIn(el) {
  if (!matchesSelector(el, "input, textarea, select") || isDisabled(el)) return false;
  if (el instanceof HTMLSelectElement) return isChosenAnew(el) && isVisible(el);
  const field = /** @type {HTMLInputElement} */ (el);
  if (![field, ...(field.labels ?? [])].some((part) => isVisible(part))) return false;
  // React keeps a field's default equal to its value, so the browser is also asked who set it.
  const isEdited = matchesSelector(field, ":user-valid, :user-invalid");
  if (field.type === "checkbox") return isEdited || field.checked !== field.defaultChecked;
  if (field.type === "radio") return field.checked && (isEdited || !field.defaultChecked);
  if (!isTextField(field) || field.readOnly || !isVisible(field)) return false;
  // A slider or a colour has a value even without a default.
  const fresh = /** @type {HTMLInputElement} */ (document.createElement(field.localName));
  for (const name of ["type", "min", "max", "step"]) {
    const value = field.getAttribute(name);
    if (value !== null) fresh.setAttribute(name, value);
  }
  fresh.defaultValue = field.defaultValue;
  const isBeingEdited =
    field === focusedElement() && field.value !== "" && navigator.userActivation.hasBeenActive;
  return isEdited || isBeingEdited || field.value !== fresh.value;
}

function hasStorage() {
  try {
    return window === top && localStorage.length + sessionStorage.length > 0;
  } catch {
    // A document without an origin has no storage.
    return false;
  }
}

/** Returns the controls that have been set, and the signs of any other state. */
export function startingState() {
  return {
    filled: descendantsOf(document)
      .filter(isFilledIn)
      .map((el) => controlOf(idOf(el))),
    was_used: navigator.userActivation.hasBeenActive,
    has_storage: hasStorage(),
  };
}
