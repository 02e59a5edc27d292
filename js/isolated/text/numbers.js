// Keeps apart numbers that only the layout separates, such as a price and its raised cents.

import { isInline } from "../dom/boxes.js";
import { closestWhere, matchesSelector, parentOf } from "../dom/tree.js";
import { normalizeSpace } from "../strings.js";
import { renderedText } from "./rendered.js";

/** @import { Separator, Skip } from "./rendered.js" */

/**
 * @param {Text} node
 * @param {number} at
 */
function characterBox(node, at) {
  const range = document.createRange();
  range.setStart(node, at);
  range.setEnd(node, at + 1);
  return range.getBoundingClientRect();
}

/**
 * Stops two adjacent numbers from reading as one. Returns `^` before a raised number, a space if
 * the two are drawn apart, and otherwise an empty string.
 * @type {Separator}
 */
export function numberSeparator(first, second) {
  if (!/\d/.test(first.data.slice(-1)) || !/^[-+\u2212]?\d/.test(second.data)) return "";
  const left = parentOf(first);
  const right = parentOf(second);
  if (!left || !right) return "";
  const a = characterBox(first, first.length - 1);
  const b = characterBox(second, 0);
  if (!a.height || !b.height) return "";
  /** @param {(el: Element) => boolean} test */
  const differIn = (test) => closestWhere(left, test) !== closestWhere(right, test);
  // The second is on the next line. Within one block, that is a long number that has wrapped.
  if (b.top >= a.bottom - a.height / 4 && b.left < a.left) {
    return differIn((el) => !isInline(getComputedStyle(el).display)) ? " " : "";
  }
  const [size, nextSize] = [left, right].map((el) => parseFloat(getComputedStyle(el).fontSize));
  const gap = Math.max(b.left - a.right, a.left - b.right) / size;
  const isRaised = a.bottom - b.bottom > a.height / 5 && nextSize <= size && !left.closest("sub");
  if (isRaised && gap < 0.5) return "^";
  // A thin gap before three digits groups thousands.
  const isApart = gap > (/^\d{3}(?!\d)/.test(second.data) ? 0.3 : 0.2);
  return isApart ||
    isRaised ||
    size !== nextSize ||
    differIn((el) => matchesSelector(el, "s, del, sub, sup"))
    ? " "
    : "";
}

/**
 * Returns an element's visible text as one line, with adjacent numbers kept apart.
 * @param {Element} el
 * @param {Skip} [skip]
 */
export function lineOfText(el, skip) {
  return normalizeSpace(
    renderedText(el, skip, numberSeparator)
      .map((part) => (typeof part === "string" ? part : " "))
      .join(""),
  );
}
