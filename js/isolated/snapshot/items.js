// The items of an outline, and the operations on lists of them.

import { LABELLED_ROLES } from "../aria/nearby-label.js";
import { normalizeSpace } from "../strings.js";
import { separatorBetween } from "../text/separator.js";

/** @import { RowLabel } from "./row-text.js" */

/**
 * One line of a snapshot: a control, a container, a heading or a run of text.
 * @typedef {object} Item
 * @property {string} role
 * @property {string} name
 * @property {Element} el
 * @property {Item[]} [children]
 * @property {boolean} [control] True if the item gets a ref.
 * @property {Text} [start] The node at which a run of text begins.
 * @property {Text} [end] The last node of a run of text that is not just white space.
 * @property {boolean} [isSpaced] True if white space has followed `end`.
 * @property {boolean} [open] True while more text may join this run.
 * @property {DOMRect} [box] A control's bounding box, cached because it is slow to measure.
 * @property {Element} [drawn] What the page draws in place of a control, or around it.
 * @property {Item} [merged] The item of a part of this control, which has no line of its own.
 * @property {boolean} [onHover] True if the control shows only while the pointer is over its row.
 * @property {RowLabel} [row] What distinguishes this control from others of the same role and name.
 * @property {string} [hint] A clue to the purpose of a nameless control.
 * @property {string} [destination] Where a link leads, if other links have its name.
 */

/**
 * Appends text to the open run at the end of the list, or starts a run.
 * @param {Item[]} items
 * @param {string} text
 * @param {Element} el
 * @param {Text} [start]
 */
export function addText(items, text, el, start) {
  const last = items.at(-1);
  if (!last?.open) {
    if (text.trim()) items.push({ role: "text", name: text, el, start, end: start, open: true });
    return;
  }
  if (start && last.end && !last.isSpaced) last.name += separatorBetween(last.end, start);
  last.name += text;
  if (text) last.isSpaced = !text.trim();
  if (text.trim()) last.end = start;
}

/**
 * Closes the run of text at the end of the list, if there is one.
 * @param {Item[]} items
 */
export function endText(items) {
  const last = items.at(-1);
  if (!last?.open) return;
  last.open = false;
  last.name = normalizeSpace(last.name);
  // Drop a run that is only punctuation, such as the separator between two links.
  if (/^[\s.,;:|\u00b7\u2022()[\]/\-\u2013\u2014\ue000-\uf8ff]*$/.test(last.name)) items.pop();
}

/**
 * @param {Item[]} items
 * @param {Item} item
 */
export function addItem(items, item) {
  endText(items);
  items.push(item);
}

/**
 * Returns the text of the items, joined by spaces.
 * @param {Item[]} items
 * @returns {string}
 */
export function wordsOf(items) {
  return items
    .map(
      (item) =>
        `${item.name} ${item.role === "row" || !item.name ? wordsOf(item.children ?? []) : ""}`,
    )
    .join(" ");
}

/**
 * Returns true if the item is a control or a frame, or contains one.
 * @param {Item} item
 * @returns {boolean}
 */
export function holdsControl(item) {
  return (
    item.control === true || item.role === "iframe" || (item.children?.some(holdsControl) ?? false)
  );
}

/**
 * Drops the items that only repeat part of a name. Controls, alerts and containers are always kept.
 * @param {Item[]} items
 * @param {string} name
 */
export function withoutRepeatsOf(items, name) {
  /** @param {string} text */
  const squeeze = (text) => text.replace(/[\s|^\ue000-\uf8ff]/g, "").toLowerCase();
  const squeezedName = squeeze(name);
  return items.filter(
    (item) =>
      holdsControl(item) ||
      item.role === "alert" ||
      item.children?.length ||
      !squeezedName.includes(squeeze(item.name)),
  );
}

/**
 * Drops each run of text that is the label of the item next to it.
 * @param {Item[]} items
 */
export function withoutLabels(items) {
  /**
   * @param {Item | undefined} other
   * @param {Item} text
   */
  const labels = (other, text) =>
    other &&
    other.role !== "text" &&
    other.name === text.name &&
    (other.el.hasAttribute("aria-labelledby") || LABELLED_ROLES.has(other.role));
  return items.filter(
    (item, index) =>
      item.role !== "text" || !(labels(items[index + 1], item) || labels(items[index - 1], item)),
  );
}
