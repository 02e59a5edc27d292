// Reads an element's text as one line.

import { normalizeSpace } from "../strings.js";
import { renderedText } from "./rendered.js";
import { separatorBetween } from "./separator.js";

/** @import { Skip } from "./rendered.js" */

/**
 * Returns an element's visible text as one line, with words that are drawn apart kept apart.
 * @param {Element} el
 * @param {Skip} [skip]
 */
export function lineOfText(el, skip) {
  return asOneLine(renderedText(el, skip, separatorBetween));
}

/**
 * Joins pieces of text as one line. A frame among them becomes a space.
 * @param {ReturnType<typeof renderedText>} pieces
 */
export function asOneLine(pieces) {
  return normalizeSpace(pieces.map((part) => (typeof part === "string" ? part : " ")).join(""));
}
