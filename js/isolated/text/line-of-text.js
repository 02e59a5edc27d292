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
  return normalizeSpace(
    renderedText(el, skip, separatorBetween)
      .map((part) => (typeof part === "string" ? part : " "))
      .join(""),
  );
}
