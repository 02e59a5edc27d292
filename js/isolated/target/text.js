// Finds elements by their text.

import { scopeOf } from "../dom/handles.js";
import { childrenOf } from "../dom/tree.js";
import { NO_MATCH, PARTIAL_MATCH, scoreText } from "./query.js";

/** @import { Pattern } from "./query.js" */

/**
 * Returns the innermost elements whose text matches, each with its score.
 * @param {Element | Document} root
 * @param {Pattern} pattern
 */
export function matchText(root, pattern) {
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
      if (child.length >= pattern.text.length) own = Math.max(own, scoreText(child.data, pattern));
    }
    const whole = scores.size === before ? scoreText(text, pattern) : NO_MATCH;
    // `Hello <b>Ann</b>` matches "Hello" through its own text node, but scores lower than an
    // element whose whole text is "Hello".
    if (whole || own) scores.set(el, whole || (pattern.exact ? own : PARTIAL_MATCH));
    return text;
  };
  visit(root instanceof Element ? root : scopeOf(null));
  return scores;
}
