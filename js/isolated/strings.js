// String helpers.

/**
 * Returns the set of the space-separated words.
 * @param {string} words
 */
export const wordSet = (words) => new Set(words.split(" "));

/**
 * Returns the text as one trimmed line. Runs of white space and control characters become one
 * space, and zero-width characters are dropped.
 * @param {string} text
 */
export function normalizeSpace(text) {
  return text
    .replace(/[\u200b\u00ad\ufeff]/g, "")
    .replace(/[\s\p{Cc}]+/gu, " ")
    .trim();
}

/**
 * Cuts text that is longer than `most` and adds an ellipsis. Never splits a surrogate pair.
 * @param {string} text
 * @param {number} most
 */
export function truncate(text, most) {
  return text.length <= most
    ? text
    : text
        .slice(0, most)
        .replace(/[\ud800-\udbff]$/, "")
        .trimEnd() + "…";
}

/**
 * Returns the text as one line, with plain characters in place of typographic ones, so that it
 * compares equal to what a caller types. `fold_typography` in Rust does the same.
 * @param {string} text
 */
export function foldTypography(text) {
  if (!/\P{ASCII}/u.test(text)) return normalizeSpace(text);
  return normalizeSpace(
    text
      .toWellFormed()
      .normalize()
      .replace(/[\u2026\u22ef]/g, "...")
      .replace(/[\u2018-\u201b\u02bc\u2032]/g, "'")
      .replace(/[\u201c-\u201f\u2033]/g, '"')
      .replace(/[\u2010-\u2015\u2212]/g, "-")
      .replace(/[\u200e\u200f\u202a-\u202e\u2060-\u2069]|\ufe0e|\ufe0f/g, ""),
  );
}

/**
 * Like `foldTypography`, and in lower case.
 * @param {string} text
 */
export function foldText(text) {
  return foldTypography(text).toLowerCase();
}
