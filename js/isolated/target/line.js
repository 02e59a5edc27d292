// Finds the elements that a line of a snapshot stands for.

import { rawNameOf, tidyName } from "../aria/names.js";
import { closestWhere, isWithin, parentOf } from "../dom/tree.js";
import { countsByAncestor } from "../snapshot/duplicates.js";
import { Outline } from "../snapshot/outline.js";
import { foldText, normalizeSpace } from "../strings.js";
import { EXACT_MATCH, NO_MATCH, PARTIAL_MATCH } from "./query.js";
import { isInRow } from "./row.js";

/** @import { Item } from "../snapshot/items.js" */
/** @import { LineQuery } from "./query.js" */

/** A name that ends in an ellipsis and is at least this long was cut by the snapshot. */
const SHORTEST_CUT_NAME = 70;

/**
 * Returns the elements that a snapshot would show with this role, name, hint and row, and the
 * frames that remain to be searched. A match is exact if it is spelt just as the query is.
 * @param {LineQuery} query
 * @param {Element} root
 * @returns {[Element, number][]}
 */
export function matchLine(query, root) {
  const items = new Outline(root).items;
  const name = normalizeSpace(query.name);
  let found = withName(
    items.filter((item) => item.role === query.role),
    name,
  );
  // A snapshot may show a more useful role than the one that the page declares.
  if (!found.length) {
    found = withName(
      items.filter((item) => item.control && item.el.getAttribute("role") === query.role),
      name,
    );
  }
  // A part of a widget has no line of its own, but still works as a target.
  if (!found.length) {
    const parts = withName(
      items.flatMap((item) => (item.merged?.role === query.role ? item.merged : [])),
      name,
    );
    items.push(...parts);
    found = parts;
  }
  if (query.hint !== null) {
    const hint = foldText(query.hint);
    found = found.filter((item) => foldText(item.hint ?? "") === hint);
  }
  if (query.row !== null) {
    const row = foldText(query.row);
    const shown = found.filter((item) => item.row && foldText(item.row.text) === row);
    const twins = countsByAncestor(found.map((item) => item.el));
    found = shown.length ? shown : found.filter((item) => isInRow(item.el, row, twins));
  }
  /** @param {Item} item */
  const isExact = (item) =>
    item.name.toWellFormed() === name &&
    (query.row === null || item.row?.text.toWellFormed() === query.row);
  const chosen = new Set(found);
  /** @type {Map<Element, number>} */
  const scores = new Map();
  for (const item of items) {
    if (chosen.has(item)) {
      const el = elementOf(item);
      scores.set(el, scores.get(el) === EXACT_MATCH || isExact(item) ? EXACT_MATCH : PARTIAL_MATCH);
    } else if (item.role === "iframe") {
      scores.set(item.el, NO_MATCH);
    }
  }
  return [...scores];
}

/**
 * Returns the items that have a name. Looser comparisons are tried only if stricter ones find none.
 * @param {Item[]} items
 * @param {string} name
 */
function withName(items, name) {
  /** @param {Item} item */
  const standardName = (item) =>
    item.role === "clickable" || item.role === "text" || item.role === "row"
      ? item.name
      : tidyName(rawNameOf(item.el, item.role));
  if (!name) {
    // A bare role, as in `[dialog] >> [button] Save`, matches any name unless a line has none.
    const nameless = items.filter((item) => !item.name || (item.control && !standardName(item)));
    return nameless.some((item) => !item.name) ? nameless : items;
  }
  const lower = [name, tidyName(name)].map((text) => text.toLowerCase());
  const loose = [name, tidyName(name)].map(withoutMarks);
  /** @type {((item: Item) => boolean)[]} */
  const tests = [
    (item) => lower.includes(item.name.toLowerCase()),
    (item) => loose.includes(withoutMarks(item.name)),
    (item) =>
      item.name.length >= SHORTEST_CUT_NAME &&
      item.name.endsWith("…") &&
      foldText(name).startsWith(foldText(item.name.slice(0, -1))),
    (item) => loose.includes(withoutMarks(standardName(item))),
  ];
  for (const test of tests) {
    const found = items.filter(test);
    if (found.length) return found;
  }
  return [];
}

/**
 * Folds a name, and drops the colon or the asterisk that follows the words of a label.
 * @param {string} name
 */
function withoutMarks(name) {
  const folded = foldText(name);
  return folded.replace(/(?<=[^\s:*]) ?[:*\uff1a][\s:*]*$/, "");
}

/**
 * Returns the element that stands for an item. For a run of text that spans several elements, that
 * is the one around them, unless most of its text is something else.
 * @param {Item} item
 */
function elementOf({ el, end, name }) {
  const last = end && parentOf(end);
  const around = last && closestWhere(el, (ancestor) => isWithin(last, ancestor));
  if (!around || around === el) return el;
  return normalizeSpace(around.textContent ?? "").length <= 2 * name.length ? around : el;
}
