// Recognises elements that a person can click although their tag and role do not make them
// controls. The evidence is a pointer cursor, a click listener, a place in the tab order, or a sign
// that it can be dragged.

import { isControl, roleOf } from "../aria/roles.js";
import { hasArea } from "../dom/boxes.js";
import { clickSurfaceOf } from "../dom/labels.js";
import { matchesSelector, parentOf, referencedBy } from "../dom/tree.js";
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
 * Returns true if the element labels a control or a group of controls beside it or around it. Its
 * listener then only passes the focus on.
 * @param {Element} el
 */
function isCaption(el) {
  if (isTabStop(el)) return false;
  const named = el instanceof HTMLLabelElement ? referencedBy(el, "for")[0] : null;
  if (named) return isControl(named) && isVisible(named);
  const id = el.getAttribute("id");
  if (!id) return false;
  const selector = `[aria-labelledby~="${CSS.escape(id)}"]`;
  const next = el.nextElementSibling;
  const labelled =
    (next && (matchesSelector(next, selector) ? next : next.querySelector(selector))) ??
    el.parentElement?.closest(selector);
  if (!labelled) return false;
  const role = roleOf(labelled);
  if (role === "group") return labelled.querySelector("[role=spinbutton], [role=slider]") !== null;
  return role === "radiogroup" || isControl(labelled, role);
}

/** @param {Element} el */
export function isTabStop(el) {
  return Number.parseInt(el.getAttribute("tabindex") ?? "") >= 0;
}

/** The cursors that invite a click or a drag. */
export const POINTER_CURSORS = wordSet("pointer grab -webkit-grab move");

/**
 * Returns true if the element says that it can be dragged.
 * @param {Element} el
 */
export function isDraggable(el) {
  return el.getAttribute("draggable") === "true" || /grab|move/.test(getComputedStyle(el).cursor);
}

/**
 * Returns true if the element shows any sign of being clickable. This is the quick test, made
 * before its content is walked.
 * @param {Element} el
 * @param {boolean} ownPointer True if its cursor invites a click or a drag, and its parent's does not.
 */
export function mayBeClickable(el, ownPointer) {
  const hasSign =
    ownPointer || hasClickListener(el) || isTabStop(el) || el.getAttribute("draggable") === "true";
  if (!hasSign) return false;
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
  const isMarkedDraggable = el.getAttribute("draggable") === "true";
  if (content.some(holdsControl)) {
    // A mere wrapper of a control is not listed. A row that has text of its own, opens on a click
    // and contains a button is.
    const actsItself = ownPointer ? hasClickListener(el) || isDraggable(el) : isMarkedDraggable;
    return actsItself && content.some((item) => item.name && !holdsControl(item));
  }
  if (ownPointer || isMarkedDraggable) return true;
  if (isCaption(el) || (!content.length && matchesSelector(el, DECORATION_SELECTOR))) return false;
  if (!content.length) return true;
  const box = el.getBoundingClientRect();
  const isSmall = box.width * box.height < (innerWidth * innerHeight) / 2;
  // A panel is in the tab order so that the keys can reach it and scroll it.
  if (roleOf(el) === "tabpanel") return false;
  if (isTabStop(el)) return isSmall || !/auto|scroll/.test(getComputedStyle(el).overflowY);
  if (DELEGATING_TAGS.has(el.localName)) return false;
  const isAppRoot =
    parentOf(el) === document.body &&
    /^(root|app|__next|__nuxt|main)$/.test(el.getAttribute("id") ?? "");
  return !isAppRoot && content.length <= 6 && isSmall;
}

/**
 * Returns true if an icon inside a control does something of its own, as the arrow of a tree item or
 * the cross of a chip does.
 * @param {Element} el
 * @param {Element} control
 */
export function isIconAction(el, control) {
  if (!hasClickListener(el) || /[\p{L}\p{N}]/u.test(el.textContent ?? "")) return false;
  if (control.localName === "button") return false;
  if (!/^(treeitem|tab|button|combobox)$/.test(roleOf(control))) return false;
  const { width, height } = el.getBoundingClientRect();
  return (
    width > 4 && width <= 48 && height <= 48 && 2 * width < control.getBoundingClientRect().width
  );
}

/**
 * Returns the children of a clickable element if they are a list of like items, each with one run of
 * text. The listener or the cursor is then the list's, and a person clicks or drags one item.
 * @param {Element} el
 * @param {Item[]} content
 */
export function likeItemsIn(el, content) {
  if (content.length < 3 || content.length !== el.childElementCount || isDraggable(el)) return null;
  const children = [...el.children];
  /** @param {Element} child */
  const kindOf = (child) =>
    `${child.localName} ${child.classList[0]} ${child.getAttributeNames()[0]}`;
  const isLike = (/** @type {Element} */ child, /** @type {number} */ index) =>
    content[index].role === "text" &&
    child.contains(content[index].el) &&
    child.hasAttributes() &&
    kindOf(child) === kindOf(children[0]);
  return children.every(isLike) ? children : null;
}
