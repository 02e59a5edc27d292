// Recognises elements that a person can click although their tag and role do not make them
// controls. The evidence is a pointer cursor, a click listener or a place in the tab order.

import { isControl } from "../aria/roles.js";
import { hasArea } from "../dom/boxes.js";
import { clickSurfaceOf } from "../dom/labels.js";
import { matchesSelector, parentOf } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { hasClickListener } from "../early-state.js";
import { wordSet } from "../strings.js";
import { holdsControl } from "./items.js";

/** @import { Item } from "./items.js" */

/** Containers whose click listener usually handles clicks on their descendants. */
const DELEGATING_TAGS = wordSet(
  "ul ol dl table tbody thead main nav form section aside header footer dialog details " +
    "fieldset",
);

/** Elements that are not clickable when empty, even though UI libraries give them a `tabindex`. */
const DECORATION_SELECTOR = "[role=toolbar], [role=presentation], [role=none], [role=separator]";

/**
 * Returns true if the element labels the control after it. Its listener then only passes the focus
 * on.
 * @param {Element} el
 */
function isCaption(el) {
  const id = el.getAttribute("id");
  const next = el.nextElementSibling;
  if (!id || !next || isTabStop(el)) return false;
  const labelled = `[aria-labelledby~="${CSS.escape(id)}"]`;
  const control = matchesSelector(next, labelled) ? next : next.querySelector(labelled);
  return control !== null && isControl(control);
}

/** @param {Element} el */
export function isTabStop(el) {
  return Number.parseInt(el.getAttribute("tabindex") ?? "") >= 0;
}

/**
 * Returns true if the element shows any sign of being clickable. This is the quick test, made
 * before its content is walked.
 * @param {Element} el
 * @param {boolean} ownPointer True if its cursor is a pointer and its parent's is not.
 */
export function mayBeClickable(el, ownPointer) {
  if (!(ownPointer || hasClickListener(el) || isTabStop(el))) return false;
  if (el === document.body || el === document.documentElement) return false;
  return !(el instanceof HTMLLabelElement && el.control && isVisible(clickSurfaceOf(el.control)));
}

/**
 * Makes the final decision on an element that passed `mayBeClickable`.
 * @param {Element} el
 * @param {boolean} ownPointer
 * @param {Item[]} content
 */
export function isClickable(el, ownPointer, content) {
  if (!hasArea(el)) return false;
  if (content.some(holdsControl)) {
    // A mere wrapper of a control is not listed. A row that has text of its own, opens on a click
    // and contains a button is.
    return (
      ownPointer && hasClickListener(el) && content.some((item) => item.name && !holdsControl(item))
    );
  }
  if (ownPointer) return true;
  if (isCaption(el) || (!content.length && matchesSelector(el, DECORATION_SELECTOR))) return false;
  if (isTabStop(el) || !content.length) return true;
  if (DELEGATING_TAGS.has(el.localName)) return false;
  const box = el.getBoundingClientRect();
  const isAppRoot =
    parentOf(el) === document.body &&
    /^(root|app|__next|__nuxt|main)$/.test(el.getAttribute("id") ?? "");
  return (
    !isAppRoot && content.length <= 6 && box.width * box.height < (innerWidth * innerHeight) / 2
  );
}
