// Reads the page's style rules, to learn how an element would look in a state that it is not in.
// The sheets of other origins cannot be read.

import { cachedForCall } from "../cache.js";
import { matchesSelector } from "./tree.js";

/** @typedef {{selector: string, style: CSSStyleDeclaration}} StateRule */

/** Matches the states that a rule is collected for. */
const STATE = /:hover|:checked|\[aria-checked/;

/**
 * Returns the rules of a document or a shadow root that depend on hovering or on being checked, one
 * for each selector of a list.
 */
export const stateRulesOf = cachedForCall((/** @type {Node} */ node) => {
  const root = /** @type {Document | ShadowRoot} */ (node);
  /** @type {StateRule[]} */
  const found = [];
  for (const sheet of [...root.styleSheets, ...root.adoptedStyleSheets]) collect(sheet, "", found);
  return found;
});

/**
 * @param {CSSStyleSheet | CSSRule} holder
 * @param {string} selectors Those of the rule around this one, which `&` stands for.
 * @param {StateRule[]} found
 */
function collect(holder, selectors, found) {
  if (holder instanceof CSSMediaRule && !matchMedia(holder.conditionText).matches) return;
  if (holder instanceof CSSStyleRule) {
    selectors = selectors ? holder.selectorText.replaceAll("&", selectors) : holder.selectorText;
  }
  if (STATE.test(selectors) && "style" in holder) {
    const style = /** @type {CSSStyleDeclaration} */ (holder.style);
    for (const selector of selectors.split(/,\s*(?![^(]*\))/)) found.push({ selector, style });
  }
  try {
    const sheet = holder instanceof CSSImportRule ? holder.styleSheet : holder;
    for (const rule of /** @type {CSSStyleSheet} */ (sheet).cssRules ?? []) {
      collect(rule, selectors, found);
    }
  } catch {
    // The sheet is another origin's, or has not loaded.
  }
}

/**
 * Like `matchesSelector`, for a selector that was cut from another and so may not be valid.
 * @param {Element} el
 * @param {string} selector
 */
export function matchesIfValid(el, selector) {
  try {
    return matchesSelector(el, selector);
  } catch {
    return false;
  }
}
