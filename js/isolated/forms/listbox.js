// Reads ARIA comboboxes and listboxes. Rust opens the list and clicks the option with real input,
// and uses these functions to find the option and to check the result.

import { nameOf } from "../aria/names.js";
import { roleOf } from "../aria/roles.js";
import { shownValue } from "../aria/value.js";
import { element, elementIfAlive, idOf } from "../dom/handles.js";
import { closestWhere, descendantsOf, isWithin, referencedBy } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { normalizeSpace } from "../strings.js";
import { plainText } from "../text/rendered.js";
import { isTextField } from "./fields.js";
import { pickOption } from "./select.js";

/**
 * The other labels in the list that contain the chosen one, as "dark red" contains "red".
 * `findOption` sets them, so that `tookOption` does not mistake one for the choice.
 * @type {string[]}
 */
let longerLabels = [];

/**
 * Returns the visible options of a widget. If the widget does not name its popup, these are the
 * options inside it, beside it, or in any floating layer.
 * @param {Element} widget
 */
function shownOptions(widget) {
  const popups =
    roleOf(widget) === "listbox"
      ? [widget]
      : [...referencedBy(widget, "aria-controls"), ...referencedBy(widget, "aria-owns")];
  if (!popups.length && widget.getAttribute("aria-expanded") === "false") return [];
  const pool = popups.length
    ? popups.flatMap((popup) => descendantsOf(popup))
    : descendantsOf(document);
  const options = pool.filter(
    (el) => /^(option|menuitem|treeitem)/.test(el.getAttribute("role") ?? "") && isVisible(el),
  );
  return popups.length
    ? options
    : options.filter(
        (el) => isWithin(el, widget) || isFloating(el) || widget.parentElement?.contains(el),
      );
}

/**
 * Returns true if the element is in a positioned layer, as a popup is.
 * @param {Element} el
 */
function isFloating(el) {
  return (
    closestWhere(el, (ancestor) => /absolute|fixed/.test(getComputedStyle(ancestor).position)) !==
    null
  );
}

/** @param {number} id */
export function isListOpen(id) {
  const widget = element(id);
  return widget.getAttribute("aria-expanded") === "true" || shownOptions(widget).length > 0;
}

/**
 * Returns true if a list stayed open after a choice, so that Rust has to close it with Escape. A
 * list that is only fading out does not count, because Escape would then close the dialog around
 * it.
 * @param {number} id
 * @param {boolean} toggles True if the list allows several choices.
 */
export function isStillOpen(id, toggles) {
  const expanded = element(id).getAttribute("aria-expanded");
  const options = shownOptions(element(id));
  return (
    expanded !== "false" &&
    (toggles ? options.length > 0 : expanded === "true" && options.some(isChosen))
  );
}

/** @param {Element} option */
function isChosen(option) {
  return (
    option.getAttribute("aria-selected") === "true" ||
    option.getAttribute("aria-checked") === "true"
  );
}

/**
 * Returns the visible option with the wanted value or label.
 * @param {number} id
 * @param {string} wanted
 */
export function findOption(id, wanted) {
  const value = (/** @type {Element} */ el) =>
    el.getAttribute("data-value") ?? el.getAttribute("value");
  const options = shownOptions(element(id));
  const option = pickOption(options, wanted, value, (el) => nameOf(el));
  const label = nameOf(option).toLowerCase();
  longerLabels = options
    .map((el) => nameOf(el).toLowerCase())
    .filter((other) => other !== label && other.includes(label));
  const toggles = option.closest("[aria-multiselectable=true]") !== null;
  return { id: idOf(option), label: nameOf(option), toggles, chosen: toggles && isChosen(option) };
}

/**
 * Returns true if the widget shows that an option has been chosen.
 * @param {number} id
 * @param {number} optionId
 * @param {string} label
 */
export function tookOption(id, optionId, label) {
  const widget = element(id);
  const option = elementIfAlive(optionId);
  const offered = option?.isConnected && isVisible(option);
  if (offered || roleOf(widget) === "listbox") {
    return (
      shownOptions(widget).some((el) => nameOf(el) === label && isChosen(el)) ||
      displaysLabel(widget, label, { listClosed: false })
    );
  }
  return (
    displaysLabel(widget, label, { listClosed: true }) || (option !== undefined && isChosen(option))
  );
}

/**
 * Returns true if a combobox displays the label as its value.
 * @param {Element} widget
 * @param {string} label
 * @param {{listClosed: boolean}} options Once the list is closed, a chip beside the input counts
 *   too.
 */
function displaysLabel(widget, label, { listClosed }) {
  if (
    roleOf(widget) === "listbox" ||
    (!listClosed && (isTextField(widget) || widget.querySelector("[role=option]")))
  ) {
    return false;
  }
  const wanted = label.toLowerCase();
  const own = normalizeSpace(shownValue(widget, "combobox") ?? "").toLowerCase();
  if (
    longerLabels.reduce((rest, other) => rest.replace(other, ""), own).includes(wanted) ||
    (listClosed && own.length > 1 && wanted.startsWith(own))
  ) {
    return true;
  }
  const around =
    listClosed && isTextField(widget) && !own && (widget.parentElement?.parentElement ?? widget);
  return around ? plainText(around).toLowerCase().includes(wanted) : false;
}
