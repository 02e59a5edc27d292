// Reads the text or the HTML source of an element or of the page.

import { scopeOf } from "../dom/handles.js";
import { isRendered } from "../dom/visibility.js";
import { normalizeSpace } from "../strings.js";
import { contentPieces } from "./content.js";
import { sourceText } from "./document.js";
import { renderedText } from "./rendered.js";

/**
 * Returns the text that `get text` prints. An element that is not rendered was asked for
 * explicitly, so its source text is returned.
 * @param {Element} el
 * @param {boolean} asDrawn Read it as `contentPieces` does, and not just as the DOM spells it.
 */
export function textOf(el, asDrawn) {
  const source = el === scopeOf(null) ? sourceText() : null;
  if (source !== null) return [source];
  if (!isRendered(el)) return [normalizeSpace(el.textContent ?? "")];
  return asDrawn ? contentPieces(el) : renderedText(el);
}

/**
 * Returns the text of an element, or of the whole document for null.
 * @param {number | null} id
 * @param {boolean} asDrawn Keep apart the words that only the layout separates.
 */
export function text(id, asDrawn) {
  return textOf(scopeOf(id), asDrawn);
}

/** Returns the document's doctype declaration, or an empty string if it has none. */
export function doctypeHtml() {
  return document.doctype ? `<!DOCTYPE ${document.doctype.name}>` : "";
}

export function pageHtml() {
  return doctypeHtml() + (document.documentElement?.outerHTML ?? "");
}
