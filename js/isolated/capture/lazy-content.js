// Makes the page load the content that it would load only when scrolled to.

import { descendantsOf, matchesSelector } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { pageSize, renderedFrame } from "./rendering.js";
import { onRestore, overrideStyle, rememberScroll } from "./restore.js";

/** Matches an open popover, and the control of an open menu or list. */
const OPEN_POPUP =
  ":popover-open:not([popover=manual]), " +
  "[aria-expanded=true]:is([role=combobox], [aria-haspopup]:not([aria-haspopup=false]))";

/**
 * Scrolls over a stretch of the page, so that whatever loads on sight starts to load, and then
 * returns to the top.
 * @param {number} from
 * @param {number} to
 */
export async function scrollThrough(from, to) {
  const stride = Math.max(innerHeight, (to - from) / 100);
  for (let top = from; top < to; top += stride) {
    scrollTo({ top, behavior: "instant" });
    await renderedFrame();
  }
  // Intersection observers are notified only after a frame has been rendered.
  await renderedFrame();
  // Fixed and sticky bars are drawn wherever the viewport is. End at the top, so that they do not
  // lie across the middle of the screenshot.
  scrollTo({ top: 0, behavior: "instant" });
  await renderedFrame();
}

/**
 * Loads the lazy content below the height `from`. Returns the height that was reached, or null if
 * the page has nothing below `from`.
 * @param {number} from
 */
export async function showLazyContent(from) {
  if (pageSize().height <= from) return null;
  rememberScroll(document.scrollingElement);
  loadEagerly();
  const { height } = pageSize();
  if (height > innerHeight) await scrollThrough(from, height);
  return height;
}

/** Starts to load and render what the browser itself puts off until it is scrolled to. */
function loadEagerly() {
  for (const el of descendantsOf(document)) {
    if (getComputedStyle(el).contentVisibility === "auto") {
      overrideStyle(el, "contentVisibility", "visible");
    }
    if (!matchesSelector(el, "img[loading=lazy i], iframe[loading=lazy i]")) continue;
    const was = el.getAttribute("loading") ?? "lazy";
    el.setAttribute("loading", "eager");
    onRestore(() => el.setAttribute("loading", was));
  }
}

/**
 * If a popup is open, loads what needs no scrolling and returns true. Many popups close when the
 * page scrolls, and the picture is probably meant to show this one.
 */
export function loadWithoutScrolling() {
  if (pageSize().height <= innerHeight) return false;
  const isOpen = (/** @type {Element} */ el) => matchesSelector(el, OPEN_POPUP) && isVisible(el);
  if (!descendantsOf(document).some(isOpen)) return false;
  rememberScroll(document.scrollingElement);
  loadEagerly();
  return true;
}
