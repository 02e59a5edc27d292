// Reads where a page leads: its links for `--follow`, and its pager for `--next`.

import { element } from "../dom/handles.js";
import { closestMatching, descendantsOf, matchesSelector, parentOf } from "../dom/tree.js";
import { normalizeSpace } from "../strings.js";
import { linkUrl } from "./urls.js";

/** Matches a class such as `disabled`, `is-disabled` or `page-link--disabled`. */
const DISABLED_CLASS = /^([\w-]*[-_])?(?<!not[-_])disabled$/i;

/** How far above its control a pager may put that class, as in `li.disabled > a > span`. */
const DISABLED_CLASS_LEVELS = 3;

/** A narrower picture is an icon or a tracking pixel, whose address may change at every load. */
const MIN_PICTURE_WIDTH = 50;

/** Returns the address of each link. Hidden ones count, because menus are often folded away. */
export function linkAddresses() {
  const addresses = descendantsOf(document).flatMap((el) => linkUrl(el) ?? []);
  return [...new Set(addresses.map(withoutSection))];
}

/** Returns the address of the page as a whole, without the section of it that is shown. */
export function pageAddress() {
  return withoutSection(location.href);
}

/**
 * Removes the part of an address that names a section of a single-page app's view. The fragment is
 * taken by the route, so apps write `#/view#section` or `#/view?id=section`. The second may as well
 * be another page, so it is removed only if it names a heading of the view that is open.
 * @param {string} address
 */
function withoutSection(address) {
  const [, view, query] = /^([^#]*#[/!][^#?]*)(\?[^#]*)?/.exec(address) ?? [];
  if (!view) return address;
  const values = [...new URLSearchParams(query).values()];
  const isOpen = location.href === view || location.href.startsWith(`${view}?`);
  const section = isOpen && values.length === 1 && document.getElementById(values[0]);
  return section && matchesSelector(section, "h1, h2, h3, h4, h5, h6")
    ? view
    : view + (query ?? "");
}

export function pictureAddresses() {
  const addresses = [];
  for (const el of descendantsOf(document)) {
    if (el instanceof HTMLImageElement && el.width >= MIN_PICTURE_WIDTH) addresses.push(el.src);
  }
  return addresses;
}

/**
 * Describes a pager's control. `url` is null unless it is a link to another document.
 * @param {number} id
 */
export function pagerControl(id) {
  const el = element(id);
  const link = closestMatching(el, "a[href]:not([href=''], [href^='#'])");
  return {
    label: normalizeSpace(el.textContent ?? ""),
    disabled: looksDisabled(el),
    url: link && linkUrl(link),
  };
}

/**
 * A link cannot be disabled in HTML, so pagers also say it by a class or a style.
 * @param {Element} el
 */
function looksDisabled(el) {
  if (closestMatching(el, ":disabled, a[disabled], [aria-disabled=true]")) return true;
  const control = closestMatching(el, "a, button") ?? el;
  if (getComputedStyle(control).pointerEvents === "none") return true;
  /** @type {Element | null} */
  let at = el;
  for (let level = 0; at && level < DISABLED_CLASS_LEVELS; level++) {
    if ([...at.classList].some((name) => DISABLED_CLASS.test(name))) return true;
    at = parentOf(at);
  }
  return false;
}
