// Reads text as content to be kept: code without its line numbers, each formula once, and words
// without their ruby readings.

import { parentOf } from "../dom/tree.js";
import { codeOf, isGutterBesideCode } from "./code.js";
import { formulaOf } from "./formulas.js";
import { asOneLine } from "./line-of-text.js";
import { renderedText } from "./rendered.js";
import { separatorBetween } from "./separator.js";

/** @import { Skip } from "./rendered.js" */

/** Matches the computed `content` of a pseudo-element that stands between items. */
const DRAWN_SEPARATOR = /^"[\s,;/|\u00b7\u2022\u2013\u2014\u203a\u00bb>]+"/;

/** The narrowest margin that separates two items, as a share of the font's size. */
const MIN_ITEM_GAP = 0.3;

/**
 * Returns true for what is drawn beside the content and is no part of it: a ruby reading, or the
 * line numbers of code.
 * @param {Element} el
 */
export function isAnnotation(el) {
  const tag = el.localName;
  return tag === "rt" || tag === "rp" || tag === "rtc" || isGutterBesideCode(el);
}

/**
 * Returns the two adjacent elements of one kind that two text nodes end and begin, if there are any.
 * @param {Text} first
 * @param {Text} second
 */
function adjacentItems(first, second) {
  /** @type {Node | null} */
  let left = first;
  while (left && !left.nextSibling) left = parentOf(left);
  const right = left?.nextSibling;
  if (!(left instanceof Element && right instanceof Element)) return null;
  return left.localName === right.localName && right.contains(second) ? [left, right] : null;
}

/**
 * Like `separatorBetween`, but also separates the items that it cannot judge: those that end or
 * begin with a symbol, as "C++" does, and those between which the line wraps.
 * @param {Text} first
 * @param {Text} second
 */
export function contentSeparator(first, second) {
  if (/\s/.test(first.data.slice(-1)) || /^\s/.test(second.data)) return "";
  const measured = separatorBetween(first, second);
  const items = measured ? null : adjacentItems(first, second);
  if (!items || /^[,;:)\]]|^\.(?!\w)/.test(second.data)) return measured;
  const [left, right] = items.map((el) => getComputedStyle(el));
  const margins = parseFloat(left.marginInlineEnd) + parseFloat(right.marginInlineStart);
  const isApart =
    margins > MIN_ITEM_GAP * parseFloat(left.fontSize) ||
    (left.display.startsWith("inline-") && parseFloat(left.paddingInlineEnd) > 2) ||
    DRAWN_SEPARATOR.test(getComputedStyle(items[0], "::after").content) ||
    DRAWN_SEPARATOR.test(getComputedStyle(items[1], "::before").content);
  return isApart ? " " : "";
}

/**
 * Returns an element's content in pieces, as `renderedText` does.
 * @param {Element} root
 * @param {Skip} [skip]
 */
export function contentPieces(root, skip) {
  return renderedText(root, skip, contentSeparator, (el, style) => {
    if (el !== root && isAnnotation(el)) return "";
    return formulaOf(el)?.text ?? codeOf(el, style);
  });
}

/**
 * Returns an element's content as one line.
 * @param {Element} el
 */
export function contentLine(el) {
  return asOneLine(contentPieces(el));
}
