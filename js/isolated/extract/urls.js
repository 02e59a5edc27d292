// Reads links and other addresses.

import { nameOf } from "../aria/names.js";
import { normalizeSpace } from "../strings.js";
import { contentLine } from "../text/content.js";

/** The attributes whose values are made absolute. */
export const URL_ATTRIBUTES = new Set(["href", "src", "action", "poster"]);

/**
 * @param {Element} el
 * @param {string} url
 */
export function absoluteUrl(el, url) {
  return URL.parse(url, el.baseURI)?.href ?? url;
}

/**
 * Returns the absolute address of a link. Returns null for a `javascript:` link and for other
 * elements.
 * @param {Element} el
 */
export function linkUrl(el) {
  const href =
    el.localName === "a" || el.localName === "area"
      ? (el.getAttribute("href") ?? el.getAttribute("xlink:href"))
      : null;
  const url = href === null ? null : absoluteUrl(el, href);
  return url?.startsWith("javascript:") ? null : url;
}

/**
 * Returns a link's text, or its accessible name if it shows none.
 * @param {Element} el
 */
export function linkLabel(el) {
  return contentLine(el) || normalizeSpace(nameOf(el, "link"));
}
