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
