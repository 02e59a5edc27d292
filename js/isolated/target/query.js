// The types of a parsed target, as Rust sends them, and the matching of text patterns.

import { Refusal } from "../refusal.js";
import { foldTypography, normalizeSpace } from "../strings.js";

/**
 * Text to look for. If `flags` is set, `text` is a regular expression.
 * @typedef {{text: string, exact: boolean, flags?: string}} Pattern
 */

/**
 * One part of a target.
 * @typedef {SelectorQuery | TextQuery | RoleQuery | LineQuery} Query
 */

/** @typedef {{kind: "css" | "xpath" | "testid", source: string}} SelectorQuery */
/** @typedef {{kind: "text" | "label" | "placeholder", pattern: Pattern}} TextQuery */

/**
 * @typedef {object} LineQuery
 * @property {"line"} kind
 * @property {string} role
 * @property {string} name
 * @property {string | null} row
 * @property {string | null} hint
 */

/**
 * @typedef {object} RoleQuery
 * @property {"role"} kind
 * @property {string} role
 * @property {Pattern | null} name
 * @property {Record<string, string>} states
 */

// The scores of a match. Higher is better, and only `NO_MATCH` is falsy.
export const NO_MATCH = 0;
export const PARTIAL_MATCH = 1;
export const EXACT_MATCH = 2;

/**
 * Returns the score of a text against a pattern. Case matters only to an exact pattern or a regular
 * expression. Typography, such as the shape of a quote, matters only to a regular expression.
 * @param {string | null} text
 * @param {Pattern} pattern
 * @returns {number}
 */
export function scoreText(text, pattern) {
  if (text === null) return NO_MATCH;
  if (pattern.flags !== undefined) {
    return compilePattern(pattern).test(normalizeSpace(text)) ? PARTIAL_MATCH : NO_MATCH;
  }
  const actual = foldTypography(text);
  const wanted = foldTypography(pattern.text);
  if (pattern.exact) return actual === wanted ? EXACT_MATCH : NO_MATCH;
  const actualLower = actual.toLowerCase();
  const wantedLower = wanted.toLowerCase();
  if (actualLower === wantedLower) return EXACT_MATCH;
  return actualLower.includes(wantedLower) ? PARTIAL_MATCH : NO_MATCH;
}

/** @param {Pattern} pattern */
function compilePattern({ text, flags }) {
  try {
    return new RegExp(text, flags);
  } catch {
    throw invalidSelector("as a regular expression", `/${text}/${flags}`);
  }
}

/**
 * @param {string} language
 * @param {string} source
 */
export function invalidSelector(language, source) {
  const hint =
    "A target is a ref (@e3), a snapshot line ([button] Save), CSS, XPath, " +
    "or text=, label=, placeholder=, testid= or role=.";
  return new Refusal("INVALID_SELECTOR", `${source} is not valid ${language}`, {
    permanent: true,
    hint,
  });
}
