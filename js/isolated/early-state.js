// Access to what `early.js` has collected. That script is a bundle of its own, so it shares its
// state through the `browseEarly` global.

/**
 * Returns the element's closed shadow root, if the main-world hooks saw it being attached.
 * @param {Element} el
 */
export function closedRootOf(el) {
  return browseEarly.closedRoots.get(el) ?? null;
}

/**
 * Returns true if the element itself listens for clicks or presses.
 * @param {Element} el
 */
export function hasClickListener(el) {
  return browseEarly.listening.has(el) || el.hasAttribute("onclick");
}

/**
 * Sets the function that sees each pointer event before the page's own listeners do.
 * @param {(event: Event) => void} handler
 */
export function setPointerHandler(handler) {
  browseEarly.onPointerEvent = handler;
}

/**
 * Sets the function that sees each key and clipboard event before the page's own listeners do.
 * @param {(event: Event) => void} handler
 */
export function setKeyboardHandler(handler) {
  browseEarly.onKeyboardEvent = handler;
}
