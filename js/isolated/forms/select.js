// Chooses options for the `select` step. `listbox.js` has the rest for lists that the page draws
// itself.

import { roleOf } from "../aria/roles.js";
import { describeElement } from "../dom/describe.js";
import { element, idOf } from "../dom/handles.js";
import { matchesSelector } from "../dom/tree.js";
import {
  requireEnabled,
  requireNotBlocked,
  requireVisible,
  wrongKindError,
} from "../input/actionable.js";
import { Refusal } from "../refusal.js";
import { normalizeSpace } from "../strings.js";
import { controlFor, dispatchChange, isTextField } from "./fields.js";

/**
 * Returns the option with the wanted value or label. A label that differs only in case is used if
 * none matches exactly. Refuses with a list of the options if there is no match.
 * @template {Element} T
 * @param {T[]} options
 * @param {string} wanted
 * @param {(option: T) => string | null} value
 * @param {(option: T) => string} label
 */
export function pickOption(options, wanted, value, label) {
  const text = normalizeSpace(wanted);
  const found =
    options.find((option) => value(option) === wanted) ??
    options.find((option) => label(option) === text) ??
    options.find((option) => label(option).toLowerCase() === text.toLowerCase());
  if (found) return found;
  const labels = options.slice(0, 50).map(label);
  const quoted = labels.map((name) => JSON.stringify(name));
  if (options.length > labels.length) quoted.push("…");
  const listed = labels.length ? `its options are ${quoted.join(", ")}` : "it shows no options";
  throw new Refusal("TARGET_NOT_FOUND", `there is no option ${JSON.stringify(wanted)}; ${listed}`, {
    hint: "Give an option's value or its whole label.",
    cause: labels.length ? undefined : "empty_list",
  });
}

/**
 * @param {HTMLOptionElement[]} options
 * @param {string} wanted
 */
export function pickNativeOption(options, wanted) {
  return pickOption(
    options,
    wanted,
    (option) => option.value,
    (option) => normalizeSpace(option.label),
  );
}

/**
 * Returns the list that a target stands for, and its kind: a native select, an input with a
 * datalist, or an ARIA widget.
 * @param {number} id
 */
export function listFor(id) {
  const target = element(id);
  /** @param {Element} el */
  const isList = (el) =>
    ["combobox", "listbox"].includes(roleOf(el)) ||
    /listbox|menu|true/.test(el.getAttribute("aria-haspopup") ?? "");
  const el = controlFor(target, isList);
  if (!el) throw wrongKindError(target, "a select, combobox or listbox");
  requireVisible(el);
  requireEnabled(el);
  const kind =
    el instanceof HTMLSelectElement
      ? "native"
      : el instanceof HTMLInputElement && el.list
        ? "suggestions"
        : "widget";
  return { id: idOf(el), kind, editable: isTextField(el) && !el.hasAttribute("readonly") };
}

/**
 * Selects options of a native select, and returns their values. This is done by script, because the
 * browser draws the list outside the page, where input cannot reach it.
 * @param {number} id
 * @param {string[]} wanted
 */
export function chooseNative(id, wanted) {
  const select = /** @type {HTMLSelectElement} */ (element(id));
  requireNotBlocked(select);
  if (wanted.length > 1 && !select.multiple) {
    throw new Refusal("NOT_ACTIONABLE", `${describeElement(select)} takes one option`, {
      permanent: true,
    });
  }
  const chosen = wanted.map((one) => pickNativeOption([...select.options], one));
  const disabled = chosen.find((option) => matchesSelector(option, ":disabled"));
  if (disabled) {
    throw new Refusal("NOT_ACTIONABLE", `the option ${JSON.stringify(disabled.label)} is disabled`);
  }
  select.focus();
  for (const option of select.options) option.selected = chosen.includes(option);
  const values = selectedValues(id);
  dispatchChange(select);
  return values;
}

/** @param {number} id */
export function selectedValues(id) {
  return [.../** @type {HTMLSelectElement} */ (element(id)).selectedOptions].map(
    (option) => option.value,
  );
}
