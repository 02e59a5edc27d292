// The functions behind the steps that read the page's content as text, Markdown, HTML or links.
//
// In each, `id` is the element to read, or null for the whole document. `mainOnly` leaves out what
// surrounds the main content.

import { frameSlots } from "../dom/frames.js";
import { walkRendered } from "../dom/walk.js";
import { contentPieces } from "../text/content.js";
import { sourceText } from "../text/document.js";
import { doctypeHtml } from "../text/read.js";
import { renderedHtml } from "./html.js";
import { mainContent } from "./main-content.js";
import { markupOf } from "./markup.js";
import { renderedScope } from "./scope.js";
import { linkLabel, linkUrl } from "./urls.js";

/** @import { FrameSlot } from "../dom/frames.js" */
/** @import { Skip } from "../text/rendered.js" */
/** @import { Markup } from "./markup.js" */

/**
 * @param {number | null} id
 * @param {boolean} mainOnly
 * @returns {{root: Element, skip?: Skip}}
 */
function contentScope(id, mainOnly) {
  return mainOnly ? mainContent(renderedScope(id)) : { root: renderedScope(id) };
}

/** @param {number | null} id */
export function links(id) {
  /** @type {({text: string, url: string} | FrameSlot)[]} */
  const found = [];
  walkRendered(renderedScope(id), (el, shown) => {
    if (!shown) return true;
    const url = linkUrl(el);
    if (url) found.push({ text: linkLabel(el), url });
    found.push(...frameSlots(el));
    return true;
  });
  return found;
}

/**
 * Returns the tree from which Rust writes Markdown.
 * @param {number | null} id
 * @param {boolean} mainOnly
 * @returns {Markup[]}
 */
export function markup(id, mainOnly) {
  const source = id === null ? sourceText() : null;
  if (source !== null) return [{ kind: "code", text: source }];
  const { root, skip } = contentScope(id, mainOnly);
  return markupOf(root, skip);
}

/** @param {number | null} id */
export function mainText(id) {
  const { root, skip } = mainContent(renderedScope(id), { hasPictures: false });
  return contentPieces(root, skip);
}

/**
 * @param {number | null} id
 * @param {boolean} mainOnly
 * @param {boolean} wholeDocument Include the doctype and the head.
 */
export function shownHtml(id, mainOnly, wholeDocument) {
  if (wholeDocument) return [doctypeHtml(), ...renderedHtml(document.documentElement)];
  const { root, skip } = contentScope(id, mainOnly);
  const parts = renderedHtml(root, skip);
  return id === null && root === document.body ? parts.slice(1, -1) : parts;
}
