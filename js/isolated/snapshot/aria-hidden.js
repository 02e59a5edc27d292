// Decides which elements with `aria-hidden` stay in the outline. Pages use it for decoration, which
// is left out, but also for the whole page while a dialog or a list is open, and a person still
// sees that.

import { openModal } from "../dom/modals.js";
import { focusedElement, isWithin, matchesSelector, parentOf } from "../dom/tree.js";
import { cachedForCall } from "../cache.js";
import { isInViewport } from "../dom/boxes.js";
import { hasClickListener } from "../early-state.js";
import { isFadedOut } from "../dom/visibility.js";

/** Returns the open modal, or else the focused control if its list is open. */
const openPopup = cachedForCall((/** @type {Document} */ _) => {
  const focused = focusedElement();
  const isListOpen = focused && matchesSelector(focused, "[role=combobox][aria-expanded=true]");
  return openModal() ?? (isListOpen ? focused : null);
});

/**
 * Returns true if an element with `aria-hidden` belongs in the outline all the same.
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 * @param {boolean} inControl
 */
export function showsDespiteAriaHidden(el, style, inControl) {
  if (hasClickListener(el)) return true;
  if (inControl || el instanceof SVGElement) return false;
  const isContent =
    /[\p{L}\p{N}]/u.test(el.textContent ?? "") || el.querySelector("a[href], button, input");
  if (!isContent) return false;
  const focused = focusedElement();
  if (focused !== el && isWithin(focused, el) && !isFadedOut(el)) {
    return isInViewport(el.getBoundingClientRect());
  }
  if (style.display === "inline") return false;
  const popup = openPopup(document);
  if (!popup) return false;
  // A page may forget to remove the attribute from a dialog that it shows.
  if (isWithin(popup, el)) return true;
  if (isWithin(el, popup)) return false;
  // Libraries hide the siblings of the popup's ancestors, and those of live regions' ancestors.
  const parent = parentOf(el) ?? el;
  return (
    isWithin(popup, parent) ||
    parent.querySelector("[aria-live]") !== null ||
    el.getBoundingClientRect().width > innerWidth / 2
  );
}
