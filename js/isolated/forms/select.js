// Finds the list that a `select` step is aimed at, and sets native selects. `lists/` has the rest,
// for lists that the page draws itself.

import { describeElement } from "../dom/describe.js";
import { element, idOf } from "../dom/handles.js";
import { closestWhere, matchesSelector } from "../dom/tree.js";
import {
  requireEnabled,
  requireNotBlocked,
  requireVisible,
  wrongKindError,
} from "../input/actionable.js";
import { boxOf, listControlFor, widgetReplacing } from "../lists/control.js";
import { comparable } from "../lists/shown.js";
import { Refusal } from "../refusal.js";
import { normalizeSpace } from "../strings.js";
import { dispatchChange } from "./fields.js";

/** How many options an error lists. */
const MAX_LISTED_OPTIONS = 50;

/**
 * Returns the refusal for an option that a list does not have.
 * @param {string} wanted
 * @param {string[]} labels The options that it does have.
 */
export function missingOptionError(wanted, labels) {
  const quoted = labels.slice(0, MAX_LISTED_OPTIONS).map((name) => JSON.stringify(name));
  if (labels.length > quoted.length) quoted.push(`and ${labels.length - quoted.length} more`);
  const listed = labels.length ? `its options are ${quoted.join(", ")}` : "it shows no options";
  const message = `there is no option ${JSON.stringify(wanted)}; ${listed}`;
  return new Refusal("TARGET_NOT_FOUND", message, {
    hint: "Give an option's value or its whole label.",
    cause: labels.length ? undefined : "empty_list",
  });
}

/**
 * Returns true if the browser leaves an option out of its select's list.
 * @param {HTMLOptionElement} option
 */
export function isHiddenOption(option) {
  const hidden = closestWhere(
    option,
    (el) => el instanceof HTMLSelectElement || getComputedStyle(el).display === "none",
  );
  return !(hidden instanceof HTMLSelectElement);
}

/**
 * Returns the option with the wanted value or label. A label that differs only in case is used if
 * none matches exactly. A hidden option counts only if it is selected already.
 * @param {HTMLOptionElement[]} options
 * @param {string} wanted
 */
export function pickNativeOption(options, wanted) {
  /** @type {((option: HTMLOptionElement) => boolean)[]} */
  const tests = [
    (option) => option.value === wanted,
    (option) => normalizeSpace(option.label) === normalizeSpace(wanted),
    (option) => comparable(option.label) === comparable(wanted),
  ];
  const matches = tests.flatMap((test) => options.filter(test));
  const shown = matches.filter((option) => !isHiddenOption(option));
  const found =
    shown.find((option) => !matchesSelector(option, ":disabled")) ??
    shown.at(0) ??
    matches.find((option) => option.selected);
  if (found) return found;
  const listed = options.filter((option) => !isHiddenOption(option));
  throw missingOptionError(
    wanted,
    listed.map((option) => normalizeSpace(option.label)),
  );
}

/**
 * Returns the list that a target stands for, and its kind: a native select, an input with a
 * datalist, or a widget that the page draws.
 * @param {number} id
 * @param {string[]} wanted
 */
export function listFor(id, wanted) {
  const target = element(id);
  let el = listControlFor(target, wanted);
  if (!el) throw wrongKindError(target, "a select, combobox or listbox");
  requireEnabled(el);
  if (el instanceof HTMLSelectElement) el = widgetReplacing(el) ?? el;
  let kind = "widget";
  if (el instanceof HTMLSelectElement) kind = "native";
  if (el instanceof HTMLInputElement && el.list) kind = "suggestions";
  requireVisible(kind === "widget" ? boxOf(el) : el);
  requireEnabled(el);
  return { id: idOf(el), kind };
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
  const disabled = chosen.find(
    (option) => !option.selected && matchesSelector(option, ":disabled"),
  );
  if (disabled) {
    throw new Refusal("NOT_ACTIONABLE", `the option ${JSON.stringify(disabled.label)} is disabled`);
  }
  select.focus();
  const options = [...select.options];
  if (options.every((option) => option.selected === chosen.includes(option))) {
    return selectedValues(id);
  }
  for (const option of options) option.selected = chosen.includes(option);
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
