// Keeps apart words and numbers that only the layout separates, such as a name and the badge after
// it, or a price and its raised cents.

import { isInline } from "../dom/boxes.js";
import { closestWhere, matchesSelector, parentOf } from "../dom/tree.js";

const WORD_END = /[\p{L}\p{N}\p{Sc}%]$/u;
const PUNCTUATION_END = /[.,:;!?)\]]$/;
const WORD_START = /^[-+\u2212#@(]?[\p{L}\p{N}\p{Sc}]/u;

/** Elements that pad a part of a word without making it a word of its own. */
const HIGHLIGHT_SELECTOR = "mark, code, kbd, samp";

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
 * Returns what to write between two consecutive text nodes: `^` before a raised number, a space if
 * the two are drawn apart, and otherwise nothing. Measuring is slow, so it is done only where two
 * words would run together.
 * @param {Text} first
 * @param {Text} second
 */
export function separatorBetween(first, second) {
  const end = first.data.slice(-2);
  const endsWord = WORD_END.test(end);
  if (!(endsWord || PUNCTUATION_END.test(end)) || !WORD_START.test(second.data)) return "";
  const left = parentOf(first);
  const right = parentOf(second);
  if (!left || !right || first.nextSibling === second) return "";
  // Highlighted code has an element for each token, and no gaps.
  if (!endsWord && Element.prototype.closest.call(left, "pre, code")) return "";
  const a = characterBox(first, first.length - 1);
  const b = characterBox(second, 0);
  if (!a.height || !b.height) return "";
  /** @param {(el: Element) => boolean} test */
  const differIn = (test) => closestWhere(left, test) !== closestWhere(right, test);
  // The second is on the next line. Within one block, that is a long word that has wrapped.
  if (b.top >= a.bottom - a.height / 4) {
    return differIn((el) => !isInline(getComputedStyle(el).display)) ? " " : "";
  }
  const [size, nextSize] = [left, right].map((el) => parseFloat(getComputedStyle(el).fontSize));
  const gap = Math.max(b.left - a.right, a.left - b.right) / size;
  // A thin gap before three digits groups thousands.
  const isThousands = /\d,?$/.test(end) && /^\d{3}(?!\d)/.test(second.data);
  const isApart = gap > (isThousands ? 0.3 : 0.2);
  if (!/\d$/.test(end) || !/^[-+\u2212]?\d/.test(second.data)) {
    const isPadding =
      isApart && gap < 0.5 && differIn((el) => matchesSelector(el, HIGHLIGHT_SELECTOR));
    return isApart && !isPadding ? " " : "";
  }
  const isRaised = a.bottom - b.bottom > a.height / 5 && nextSize <= size && !left.closest("sub");
  if (isRaised && gap < 0.5) return "^";
  return isApart ||
    isRaised ||
    size !== nextSize ||
    differIn((el) => matchesSelector(el, "s, del, sub, sup"))
    ? " "
    : "";
}
