// Finds elements by their text.

import { scopeOf } from "../dom/handles.js";
import { childrenOf, closestWhere } from "../dom/tree.js";
import { foldText } from "../strings.js";
import { lineOfText } from "../text/line-of-text.js";
import { NO_MATCH, PARTIAL_MATCH, scoreText } from "./query.js";

/** @import { Pattern } from "./query.js" */

/**
 * Returns the innermost elements whose text matches, each with its score.
 * @param {Element | Document} root
 * @param {Pattern} pattern
 */
export function matchText(root, pattern) {
  const scope = root instanceof Element ? root : scopeOf(null);
  let scores = innermostMatches(scope, pattern, (text) => scoreText(text, pattern));
  if (!scores.size && pattern.flags === undefined && /[\s^]/.test(pattern.text)) {
    // A snapshot has a space between words that only the layout separates. Measuring that is slow,
    // so only the elements that have the right letters are measured.
    const letters = (/** @type {string} */ text) => foldText(text).replace(/[ ^]/g, "");
    const wanted = letters(pattern.text);
    scores = innermostMatches(scope, pattern, (text, el) =>
      el && letters(text).includes(wanted) ? scoreText(lineOfText(el), pattern) : NO_MATCH,
    );
  }
  return new Map([...scores].map(([el, score]) => [boxAround(el), score]));
}

/**
 * Returns the element, or for a slot that has no box, the element that draws its text.
 * @param {Element} el
 */
function boxAround(el) {
  const hasBox = (/** @type {Element} */ at) =>
    at.localName !== "slot" || getComputedStyle(at).display !== "contents";
  return closestWhere(el, hasBox) ?? el;
}

/**
 * @param {Element} root
 * @param {Pattern} pattern
 * @param {(text: string, el?: Element) => number} score Gets the element if the text is all of its.
 */
function innermostMatches(root, pattern, score) {
  /** @type {Map<Element, number>} */
  const scores = new Map();
  /**
   * @param {Element} el
   * @returns {string}
   */
  const visit = (el) => {
    if (["script", "style", "noscript", "template", "head"].includes(el.localName)) return "";
    const before = scores.size;
    let text =
      el instanceof HTMLInputElement && ["button", "submit", "reset"].includes(el.type)
        ? el.value
        : "";
    let own = NO_MATCH;
    for (const child of childrenOf(el)) {
      if (child instanceof Element) text += child.localName === "br" ? " " : visit(child);
      if (!(child instanceof Text)) continue;
      text += child.data;
      // An ellipsis is one character, and may be typed as three.
      if (child.length + 4 >= pattern.text.length) own = Math.max(own, score(child.data));
    }
    const whole = scores.size === before ? score(text, el) : NO_MATCH;
    // `Hello <b>Ann</b>` matches "Hello" through its own text node, but scores lower than an
    // element whose whole text is "Hello".
    if (whole || own) scores.set(el, whole || (pattern.exact ? own : PARTIAL_MATCH));
    return text;
  };
  visit(root);
  return scores;
}
