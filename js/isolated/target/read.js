// Reads one property of an element, for `get` and `is`.

import { isPopupField, roleOf } from "../aria/roles.js";
import { isDisabled, isPassword } from "../aria/states.js";
import { shownValue } from "../aria/value.js";
import { describeElement } from "../dom/describe.js";
import { element, idOf } from "../dom/handles.js";
import { matchesSelector } from "../dom/tree.js";
import { controlFor, isTextField } from "../forms/fields.js";
import { editorValue, readField } from "../forms/read-field.js";
import { Refusal } from "../refusal.js";

/**
 * @param {number} id
 * @param {string} what
 * @param {string | null} name The attribute's name, if `what` is "attr".
 */
export function read(id, what, name) {
  const el = element(id);
  switch (what) {
    case "html":
      return el.outerHTML;
    case "value":
      return editorValue(el) ?? formValue(el);
    case "attr":
      return el.getAttribute(name ?? "");
    case "enabled":
      return !isDisabled((el instanceof HTMLLabelElement && el.control) || el);
    case "password":
      return isPassword(controlFor(el, isTextField) ?? el);
    case "box": {
      const { x, y, width, height } = el.getBoundingClientRect();
      return { x, y, width, height };
    }
    default:
      throw new Error(`read.js has no case for ${what}`);
  }
}

/**
 * Returns the value that `get value` prints.
 * @param {Element} target
 */
function formValue(target) {
  const el =
    controlFor(
      target,
      (inner) =>
        isTextField(inner) ||
        matchesSelector(inner, "input, select, output, progress, meter, option, button"),
    ) ?? target;
  if (el instanceof HTMLSelectElement && el.multiple)
    return [...el.selectedOptions].map((option) => option.value);
  if (isPopupField(el) && !isPassword(el)) return shownValue(el, roleOf(el)) ?? "";
  if (isTextField(el)) return readField(idOf(el)).text;
  const value =
    "value" in el && !(el instanceof HTMLLIElement) ? String(el.value) : shownValue(el, roleOf(el));
  if (value === null)
    throw new Refusal("NOT_ACTIONABLE", `${describeElement(el)} has no value`, {
      permanent: true,
      hint: "Use get text for its text.",
    });
  return value;
}
