// Finds the buttons and links that a row or a card shows only while the pointer is over it.

import { nameOf } from "../aria/names.js";
import { roleOf } from "../aria/roles.js";
import { hoverTriggerOf } from "../dom/hover.js";
import { closestMatching, matchesSelector, parentOf } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { addItem } from "./items.js";

/** @import { Item } from "./items.js" */

const ACTION_SELECTOR = "a[href], button, [role=button], input[type=checkbox]";
const ROW_SELECTOR = "tr, li, article, [role=row], [role=listitem], [role=treeitem], [role=option]";

/** The menus of a site also open on hover, and would fill every snapshot with their links. */
const MENU_SELECTOR = "nav, header, footer, [role=navigation], [role=menu], [role=menubar]";

const MAX_ACTIONS = 8;

/**
 * Appends an item for each action in a hidden element that hovering over its row would show.
 * @param {Item[]} items
 * @param {Element} hidden
 */
export function addRowActions(items, hidden) {
  for (const el of actionsShownOnHover(hidden)) {
    const role = roleOf(el);
    addItem(items, { role, name: nameOf(el, role), el, control: true, onHover: true });
  }
}

/**
 * Returns the controls in a hidden element, if it holds the actions of a row that hovering shows.
 * @param {Element} hidden
 * @returns {Element[]}
 */
function actionsShownOnHover(hidden) {
  const actions = matchesSelector(hidden, ACTION_SELECTOR)
    ? [hidden]
    : [...hidden.querySelectorAll(ACTION_SELECTOR)];
  if (!actions.length || actions.length > MAX_ACTIONS || hidden.querySelector("li")) return [];
  // A link to a place in the page is the permalink of a heading.
  if (actions.every((action) => matchesSelector(action, "a[href^='#']:not([href='#'])"))) return [];
  if (!isInRow(hidden) || closestMatching(hidden, MENU_SELECTOR)) return [];
  const trigger = hoverTriggerOf(hidden);
  if (!trigger || !isVisible(trigger)) return [];
  /** @param {Element} action */
  const isHiddenFurther = (action) => {
    for (let el = action; el !== hidden; el = el.parentElement ?? hidden) {
      if (getComputedStyle(el).display === "none") return true;
    }
    return false;
  };
  return actions.filter((action) => !isHiddenFurther(action));
}

/**
 * Returns true if a near ancestor is a row, or a card next to one of its kind. Reading the style
 * sheets is slow, so this test comes first.
 * @param {Element} el
 */
function isInRow(el) {
  let ancestor = parentOf(el);
  for (let level = 0; ancestor && level < 4; level++, ancestor = parentOf(ancestor)) {
    const kind = ancestor.classList[0];
    const neighbours = [ancestor.previousElementSibling, ancestor.nextElementSibling];
    const isCard = kind && neighbours.some((other) => other?.classList[0] === kind);
    if (isCard || matchesSelector(ancestor, ROW_SELECTOR)) return true;
  }
  return false;
}
