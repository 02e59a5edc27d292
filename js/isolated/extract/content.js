// The functions behind the steps that read the page's content as text, Markdown, HTML or links.
//
// In each, `id` is the element to read, or null for the whole document. `mainOnly` leaves out what
// surrounds the main content.

import { describeElement } from "../dom/describe.js";
import { frameSlots } from "../dom/frames.js";
import { scopeOf } from "../dom/handles.js";
import { isRendered, isVisible } from "../dom/visibility.js";
import { walkRendered } from "../dom/walk.js";
import { Refusal } from "../refusal.js";
import { contentPieces } from "../text/content.js";
import { sourceText } from "../text/document.js";
import { doctypeHtml, textOf } from "../text/read.js";
import { renderedHtml } from "./html.js";
import { mainContent } from "./main-content.js";
import { markupOf } from "./markup.js";
import { findTable } from "./table-search.js";
import { linkLabel, linkUrl } from "./urls.js";

/** @import { FrameSlot } from "../dom/frames.js" */
/** @import { Skip } from "../text/rendered.js" */
/** @import { Markup } from "./markup.js" */

/**
 * Like `scopeOf`, but refuses a hidden element.
 * @param {number | null} id
 */
function renderedScope(id) {
  const root = scopeOf(id);
  if (id === null || isRendered(root)) return root;
  throw new Refusal("NOT_ACTIONABLE", `${describeElement(root)} is hidden`, {
    hint: "Show it first, or read its source with `get html`.",
  });
}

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
 * Returns the likeliest table, preceded by the frames that may hold an earlier one.
 * @param {number | null} id
 * @param {number | null} maxRows
 */
export function table(id, maxRows) {
  return findTable(renderedScope(id), maxRows);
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

/**
 * @param {number | null} id
 * @param {boolean} mainOnly
 */
export function contentText(id, mainOnly) {
  if (!mainOnly) return textOf(scopeOf(id), true);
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

/**
 * Loads the frames that would load only when scrolled to. Returns true if all of them loaded in
 * time.
 * @param {number} timeout In milliseconds.
 */
export async function loadLazyFrames(timeout) {
  const waiting = [...document.getElementsByTagName("iframe")].filter(
    (el) =>
      el.loading === "lazy" &&
      el.src.startsWith("http") &&
      el.contentDocument?.URL === "about:blank" &&
      isVisible(el),
  );
  const loads = waiting.map(
    (el) =>
      new Promise((resolve) => {
        el.addEventListener("load", () => resolve(true), { once: true });
        setTimeout(resolve, timeout, false);
        el.loading = "eager";
      }),
  );
  return (await Promise.all(loads)).every(Boolean);
}

/** Starts a download of the document itself, such as an image or a PDF. */
export function saveDocument() {
  Object.assign(document.createElement("a"), { href: location.href, download: "" }).click();
}
