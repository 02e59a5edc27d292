// Finds the options that an open list shows, and reads their labels and states.

import { nameOf } from "../aria/names.js";
import { roleOf } from "../aria/roles.js";
import { checkedState, isDisabled } from "../aria/states.js";
import { hasArea } from "../dom/boxes.js";
import { findClickPoint } from "../dom/hit-test.js";
import { childrenOf, closestWhere, descendantsOf, matchesSelector } from "../dom/tree.js";
import { Refusal } from "../refusal.js";
import { normalizeSpace } from "../strings.js";
import { comparable, findShown, textParts, walkShown } from "./shown.js";

/** @import { TextPart } from "./shown.js" */

/** Elements that are one row of a list whose rows have no option role. */
const ROW_SELECTOR =
  "a, button, label, tr, li:not(:has(li)), [data-value], [role=row], [role=radio], " +
  "[role=checkbox], [role=button]";

/** Elements in a popup that are about its options, and not among them. */
const NOTE_SELECTOR =
  "h1, h2, h3, h4, h5, h6, thead, [role=heading], [role=status], [role=alert], [role=progressbar]";

/** The greatest height of a row with several lines, in pixels. Anything taller is a group. */
const MAX_ROW_HEIGHT = 90;

/**
 * @typedef {object} Option
 * @property {Element} el
 * @property {string} label The name by which it is reported.
 * @property {string[]} names Its label, whole text and title, made comparable.
 * @property {TextPart[]} parts
 */

/**
 * How a row is marked. "checked" is a tick, and means chosen. The others mean chosen in some
 * widgets, and in others only that the row is highlighted.
 * @typedef {"checked" | "aria-selected" | "styled" | null} Mark
 */

/** @param {Element} el */
export function hasOptionRole(el) {
  return /^(option|menuitem|treeitem)/.test(roleOf(el));
}

/**
 * @param {Element} a
 * @param {Element} b
 */
function lookAlike(a, b) {
  return a !== b && a.localName === b.localName && a.classList[0] === b.classList[0];
}

/**
 * Returns true if an element without an option role is one row, and not a group of rows.
 * @param {Element} el
 */
function isPlainRow(el) {
  if (matchesSelector(el, ROW_SELECTOR)) return true;
  const nodes = childrenOf(el);
  const children = nodes.filter((node) => node instanceof Element).filter((one) => hasArea(one));
  if (children.some((child) => matchesSelector(child, `ul, ol, ${ROW_SELECTOR}`))) return false;
  if (nodes.some((node) => node instanceof Text && node.data.trim())) return true;
  if (el.getBoundingClientRect().height > MAX_ROW_HEIGHT) return false;
  if (children.some((a) => children.some((b) => lookAlike(a, b) && isAbove(a, b)))) return false;
  const siblings = [el.previousElementSibling, el.nextElementSibling];
  return siblings.some((other) => other && lookAlike(el, other));
}

/**
 * @param {Element} a
 * @param {Element} b
 */
function isAbove(a, b) {
  return a.getBoundingClientRect().bottom <= b.getBoundingClientRect().top + 1;
}

/**
 * Returns the rows of a popup: those with an option role, or if it has none, whatever it draws as
 * rows of text.
 * @param {Element} popup
 */
function rowsOf(popup) {
  /** @type {Element[]} */
  const rows = [];
  walkShown(popup, (el) => {
    if (!hasOptionRole(el)) return true;
    if (hasArea(el)) rows.push(el);
    // The item of a tree or a menu may hold further items.
    return roleOf(el) !== "option";
  });
  if (rows.length) return rows;
  return findShown(
    popup,
    (el) => el !== popup && (matchesSelector(el, NOTE_SELECTOR) || isPlainRow(el)),
  ).filter((el) => !matchesSelector(el, NOTE_SELECTOR) && hasArea(el));
}

/**
 * @param {Element} el
 * @returns {Option}
 */
export function readOption(el) {
  const parts = textParts(el, (inner) => hasOptionRole(inner) && roleOf(el) !== "option");
  const text = parts.map((part) => part.text).join(" ");
  const name = nameOf(el);
  // The name of a tree's item often starts with that of its arrow.
  const label = roleOf(el) === "treeitem" ? text || name : name || text;
  const names = [label, name, text, el.getAttribute("title") ?? ""].map(comparable);
  return { el, label, names: names.filter(Boolean), parts };
}

/** @param {Element[]} popups */
export function optionsIn(popups) {
  return popups
    .flatMap(rowsOf)
    .map(readOption)
    .filter((option) => option.label);
}

/**
 * Returns true if the element has a class that ends in a word, as `item--disabled` does.
 * @param {Element} el
 * @param {string} word
 */
function hasStateClass(el, word) {
  const pattern = new RegExp(`(^|[-_])(?<!(not|non|un)[-_])${word}$`, "i");
  return [...el.classList].some((name) => pattern.test(name));
}

/**
 * Returns true if an attribute is there, and does not say "false".
 * @param {Element} el
 * @param {string} attribute
 */
function hasFlag(el, attribute) {
  return (el.getAttribute(attribute) ?? "false") !== "false";
}

/** @param {Option} option */
export function isUnavailable({ el }) {
  if (isDisabled(el) || hasFlag(el, "disabled") || hasFlag(el, "data-disabled")) return true;
  return !el.hasAttribute("aria-disabled") && hasStateClass(el, "disabled");
}

/**
 * Returns the checkbox or radio button that a row has, not counting those of the rows in it.
 * @param {Element} row
 */
function tickBoxOf(row) {
  return [row, ...descendantsOf(row)].find(
    (el) =>
      checkedState(el) !== null &&
      closestWhere(el, (around) => around === row || hasOptionRole(around)) === row,
  );
}

/**
 * @param {Element} row
 * @returns {Mark}
 */
export function markOf(row) {
  const tickBox = tickBoxOf(row);
  if (tickBox && checkedState(tickBox) === true) return "checked";
  if (hasFlag(row, "data-checked") || row.getAttribute("data-state") === "checked") {
    return "checked";
  }
  if (hasStateClass(row, "checked")) return "checked";
  if (row.getAttribute("aria-selected") === "true") return "aria-selected";
  const isStyled =
    hasFlag(row, "data-selected") || hasFlag(row, "aria-current") || hasStateClass(row, "selected");
  return isStyled ? "styled" : null;
}

/**
 * Returns true if a row is a command, such as a link or a menu's item. A list has no reason to
 * show one as chosen.
 * @param {Element} row
 */
export function isCommand(row) {
  return ["menuitem", "link", "button"].includes(roleOf(row)) && !tickBoxOf(row);
}

/**
 * Returns the option with the wanted label or value, or else the one whose first line is the wanted
 * text. Refuses if several start with that line.
 * @param {Option[]} options
 * @param {string} wanted
 * @param {{anyLine: boolean}} how `anyLine` also accepts a later line. That is safe only if the
 *   options are all that the list has.
 */
export function matchOption(options, wanted, { anyLine }) {
  const exact = normalizeSpace(wanted);
  const text = comparable(wanted);
  /** @param {Option} option */
  const valueOf = ({ el }) =>
    el.getAttribute("data-value") ?? el.getAttribute("value") ?? el.getAttribute("data-key");
  /** @type {((option: Option) => boolean)[]} */
  const tests = [
    (option) => option.label === exact,
    (option) => valueOf(option) === wanted,
    (option) => option.names.includes(text),
    ({ parts }) => parts.length > 1 && comparable(parts[0].text) === text,
    ({ parts }) => anyLine && parts.some((part) => comparable(part.text) === text),
  ];
  for (const test of tests) {
    const found = options.filter(test);
    const available = found.filter((option) => !isUnavailable(option));
    const labels = [...new Set(available.map((option) => option.label))];
    if (labels.length > 1) {
      const listed = labels.slice(0, 10).map((label) => JSON.stringify(label));
      const message = `${JSON.stringify(wanted)} fits several options: ${listed.join(", ")}`;
      const hint = "Give the option's whole label.";
      throw new Refusal("TARGET_AMBIGUOUS", message, { hint, permanent: true });
    }
    if (found.length) return available[0] ?? found[0];
  }
  return undefined;
}

/**
 * Returns the part of a row to click. Only an `option` is sure to take a click anywhere: the middle
 * of another row may be empty, or belong to a row inside it.
 * @param {Option} option
 */
export function clickTargetOf({ el, parts }) {
  if (/^(option|menuitem)/.test(roleOf(el))) return el;
  const tickBox = matchesSelector(el, "label, :has(label)") ? undefined : tickBoxOf(el);
  for (const part of [tickBox === el ? undefined : tickBox, parts[0]?.el]) {
    if (part && findClickPoint(part, part).point) return part;
  }
  return el;
}
