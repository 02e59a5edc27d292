// Recognises native fields that are left in the page although no person can use them. A widget
// keeps one for the form's data and may never read it again, and a form may set one as a trap for
// robots.

import { isControl, roleOf } from "../aria/roles.js";
import { hasClickListener } from "../early-state.js";
import { isInViewport } from "./boxes.js";
import { drawnEditorOf } from "./editors.js";
import { elementAt, isWithin, matchesSelector, parentOf } from "./tree.js";
import { isVisible } from "./visibility.js";
import { drawnBoxOf, isConcealed, isSeen } from "./widget.js";

const TOGGLE_SELECTOR = "[role=checkbox], [role=radio], [role=switch]";
const DROPDOWN_SELECTOR = "[role=combobox], [aria-haspopup], [aria-expanded]";

/**
 * Returns true if the element is a native field that a person neither sees nor works.
 * @param {Element} el
 */
export function isDecoy(el) {
  if (!(el instanceof HTMLSelectElement || el instanceof HTMLInputElement)) return false;
  if (el.type === "file" || el.type === "range" || isSeen(el)) return false;
  if (takesPointer(el)) return false;
  if (el.type === "checkbox" || el.type === "radio") {
    return neighboursOf(el).some((other) => isWidget(other, TOGGLE_SELECTOR));
  }
  if (el instanceof HTMLInputElement) {
    return el.tabIndex < 0 && !drawnBoxOf(el) && !drawnEditorOf(el) && roleOf(el) !== "combobox";
  }
  /** @param {Element} other */
  const isDropdown = (other) =>
    [other, ...other.querySelectorAll(DROPDOWN_SELECTOR)].some((part) =>
      isWidget(part, DROPDOWN_SELECTOR),
    ) ||
    (!matchesSelector(other, "label") && hasClickListener(other) && !isControl(other));
  return el.tabIndex < 0 || neighboursOf(el).some(isDropdown);
}

/**
 * Returns true if a transparent field lies on top of what is drawn for it, and so gets the clicks.
 * @param {HTMLElement} el
 */
function takesPointer(el) {
  const style = getComputedStyle(el);
  if (isConcealed(el) || style.pointerEvents === "none" || Number(style.zIndex) < 0) return false;
  const box = el.getBoundingClientRect();
  if (!isInViewport(box)) return true;
  const hit = elementAt(box.x + box.width / 2, box.y + box.height / 2);
  // Something far from it in the tree, such as a dialog, only covers it for a while.
  return !neighboursOf(el).some((other) => isWithin(hit, other));
}

/**
 * Returns the elements just before and after a field, or after the wrapper that hides it.
 * @param {Element} el
 */
function neighboursOf(el) {
  const parent = parentOf(el);
  const outer = parent && parent.childElementCount === 1 && isConcealed(parent) ? parent : el;
  return [outer.previousElementSibling, outer.nextElementSibling].filter((other) => other !== null);
}

/**
 * @param {Element} el
 * @param {string} selector
 */
function isWidget(el, selector) {
  return (
    matchesSelector(el, selector) && el.getAttribute("aria-hidden") !== "true" && isVisible(el)
  );
}
