// Finds the popup of a drop-down, and the search field, scrolling pane and buttons that go with it.
//
// The popup is the element that the control names. Many controls name none, so the elements that
// the page shows are noted before the list is opened, and the popup is what has appeared since.

import { nameOf } from "../aria/names.js";
import { roleOf } from "../aria/roles.js";
import { isDisabled } from "../aria/states.js";
import {
  closestWhere,
  descendantsOf,
  focusedElement,
  isWithin,
  matchesSelector,
  parentOf,
  referencedBy,
} from "../dom/tree.js";
import { isRendered } from "../dom/visibility.js";
import { hasScrollRange } from "../dom/virtual-scroll.js";
import { boxesMeet, isStaticList, takesText } from "./control.js";
import { hasOptionRole, optionsIn } from "./options.js";
import { findShown, isPositioned, isShown, textParts, walkShown } from "./shown.js";

/** How far from its box a popup without roles may be drawn, in pixels. */
const MAX_POPUP_DISTANCE = 40;

/**
 * @typedef {object} Dropdown
 * @property {Element} control
 * @property {Element} box
 * @property {WeakSet<Element> | null} shownBefore What the page showed before we opened the list.
 * @property {boolean} reportsExpanded True once `aria-expanded` has been seen to be true, after
 *   which it is believed when it says false.
 * @property {Element[]} lastPopups The popups in which an option was last clicked.
 */

/** @param {Element} el */
function hasBox(el) {
  const { width, height } = el.getBoundingClientRect();
  return width > 0 && height > 0;
}

/**
 * Notes what the page shows, before an attempt to open the list.
 * @param {Dropdown} dropdown
 */
export function noteShownElements(dropdown) {
  const shown = new WeakSet();
  walkShown(document.documentElement, (el) => {
    if (hasBox(el)) shown.add(el);
    return true;
  });
  dropdown.shownBefore = shown;
  dropdown.lastPopups = [];
}

/**
 * Returns the elements that may carry a drop-down's ARIA attributes, the likeliest first.
 * @param {Dropdown} dropdown
 */
function ariaHolders({ control, box }) {
  const inner = descendantsOf(box).filter((el) =>
    matchesSelector(el, "[role=combobox], [aria-haspopup], [aria-autocomplete]"),
  );
  return [control, box, ...inner];
}

/**
 * Returns what the drop-down says about being open, or null if it says nothing.
 * @param {Dropdown} dropdown
 */
export function saysExpanded(dropdown) {
  const [control, ...others] = ariaHolders(dropdown).map((el) => el.getAttribute("aria-expanded"));
  const state = control ?? others.find((one) => one !== null);
  return state ? state === "true" : null;
}

/**
 * Returns true if the row is the one that the arrow keys have reached.
 * @param {Dropdown} dropdown
 * @param {Element} row
 */
export function isActiveRow({ control }, row) {
  return [control, focusedElement()].some(
    (el) => row.id && el?.getAttribute("aria-activedescendant") === row.id,
  );
}

/**
 * Returns the outermost positioned element around a popup that leaves the control out.
 * @param {Dropdown} dropdown
 * @param {Element} popup
 */
function floatingLayerOf({ control }, popup) {
  let layer = null;
  /** @type {Element | null} */
  let el = popup;
  for (; el && !isWithin(control, el); el = parentOf(el)) {
    if (isPositioned(getComputedStyle(el))) layer = el;
  }
  return layer;
}

/**
 * Returns the whole panel that a popup is in, with its search field and buttons.
 * @param {Dropdown} dropdown
 * @param {Element} popup
 */
export function panelOf(dropdown, popup) {
  if (popup === dropdown.control) return popup;
  let panel = popup;
  const { shownBefore } = dropdown;
  for (let el = parentOf(popup); el && shownBefore && !shownBefore.has(el); el = parentOf(el)) {
    if (isWithin(dropdown.control, el)) break;
    if (hasBox(el)) panel = el;
  }
  const layer = floatingLayerOf(dropdown, popup);
  return layer && isWithin(panel, layer) ? layer : panel;
}

/** @param {Element} el */
function holdsOptions(el) {
  return findShown(el, hasOptionRole).length > 0;
}

/**
 * Returns the shown popups that the drop-down names.
 * @param {Dropdown} dropdown
 */
function namedPopups(dropdown) {
  const named = ariaHolders(dropdown).flatMap((el) => [
    ...referencedBy(el, "aria-controls"),
    ...referencedBy(el, "aria-owns"),
    ...referencedBy(el, "popovertarget"),
    ...(el.ariaControlsElements ?? []),
  ]);
  /** @type {Element[]} */
  const popups = [];
  for (const el of new Set(named)) {
    if (isWithin(dropdown.control, el)) continue;
    const parent = parentOf(el);
    if (isShown(el)) {
      // A control may also name its own text, or the table that it filters.
      const isList = ["listbox", "menu", "tree", "dialog"].includes(roleOf(el));
      if (isList || floatingLayerOf(dropdown, el) || holdsOptions(el)) popups.push(el);
    } else if (isRendered(el) && parent && isShown(parent) && floatingLayerOf(dropdown, parent)) {
      // The named list is only for screen readers, and the rows are drawn beside it.
      popups.push(parent);
    }
  }
  return popups.filter((el) => !popups.some((other) => other !== el && isWithin(el, other)));
}

/**
 * Returns true if an element reaches out of the box, as a popup does and a floating label does not.
 * @param {Element} el
 * @param {Element} box
 */
function reachesOutOf(el, box) {
  const inner = el.getBoundingClientRect();
  const outer = box.getBoundingClientRect();
  return inner.bottom > outer.bottom + 12 || inner.top < outer.top - 20;
}

/**
 * Returns true if something that has appeared, and has no option roles, looks like the popup.
 * @param {Dropdown} dropdown
 * @param {Element} el
 */
function looksLikePopup(dropdown, el) {
  const { box } = dropdown;
  if (findShown(el, (inner) => /dialog$/.test(roleOf(inner))).length) return true;
  if (!boxesMeet(el.getBoundingClientRect(), box.getBoundingClientRect(), MAX_POPUP_DISTANCE)) {
    return false;
  }
  const isNote = ["tooltip", "alert", "status"].includes(roleOf(el));
  if (!floatingLayerOf(dropdown, el) || isNote) return optionsIn([el]).length > 1;
  return reachesOutOf(el, box) && (textParts(el).length > 0 || findShown(el, takesText).length > 0);
}

/**
 * Returns the popups that have appeared since the list was opened.
 * @param {Dropdown} dropdown
 */
function appearedPopups(dropdown) {
  const { shownBefore, control } = dropdown;
  if (!shownBefore) return [];
  const appeared = findShown(
    document.documentElement,
    (el) => !shownBefore.has(el) && hasBox(el) && !isWithin(control, el),
  );
  const withRoles = appeared.filter(holdsOptions);
  return withRoles.length ? withRoles : appeared.filter((el) => looksLikePopup(dropdown, el));
}

/**
 * Returns the popup of a list that was open already, and that does not name it.
 * @param {Dropdown} dropdown
 * @param {boolean} expanded True if the control says that it is open.
 */
function standingPopups(dropdown, expanded) {
  const { control, box } = dropdown;
  const focused = focusedElement();
  const outer = box.getBoundingClientRect();
  /** @param {Element} el */
  const isLayer = (el) =>
    isPositioned(getComputedStyle(el)) && hasBox(el) && !isWithin(control, el);
  /** @param {Element} el */
  const hasRows = (el) => holdsOptions(el) || optionsIn([el]).length > 1;
  /** @param {Element} el */
  const hangsFromBox = (el) => {
    const { left, right, top, bottom } = el.getBoundingClientRect();
    const gap = Math.min(Math.abs(top - outer.bottom), Math.abs(outer.top - bottom));
    return gap <= 16 && (Math.abs(left - outer.left) <= 16 || Math.abs(right - outer.right) <= 16);
  };
  const own = findShown(box, isLayer).filter((el) => reachesOutOf(el, box) && hasRows(el));
  if (own.length) return own;
  const next = box.nextElementSibling;
  if (next && isStaticList(next) && isShown(next) && roleOf(control) === "combobox") return [next];

  const hasFocus = isWithin(focused, box);
  if (!expanded && !hasFocus && !(focused && floatingLayerOf(dropdown, focused))) return [];
  const layers = findShown(document.documentElement, isLayer);
  const hanging = layers.filter(
    (el) => (expanded || hasFocus || isWithin(focused, el)) && hangsFromBox(el) && hasRows(el),
  );
  if (hanging.length || !expanded) return hanging;
  // After we opened the list, these could only be the popups of other widgets.
  const others = dropdown.shownBefore ? [] : layers.filter(holdsOptions);
  if (others.length) return others.slice(-1);
  return [box, next].filter((el) => el !== null).filter(holdsOptions);
}

/**
 * Returns the popups of a drop-down, or none if it is closed.
 * @param {Dropdown} dropdown
 */
export function popupsOf(dropdown) {
  if (isStaticList(dropdown.control) && optionsIn([dropdown.control]).length) {
    return [dropdown.control];
  }
  const expanded = saysExpanded(dropdown);
  dropdown.reportsExpanded ||= expanded === true;
  if (expanded === false && (dropdown.reportsExpanded || !dropdown.shownBefore)) return [];
  const named = namedPopups(dropdown);
  if (named.length) return named;
  // Once an option has been clicked, what else has appeared is the result of that.
  const { lastPopups } = dropdown;
  if (lastPopups.length && (!expanded || lastPopups.some(isShown))) {
    return lastPopups.filter(isShown);
  }
  const appeared = appearedPopups(dropdown);
  return appeared.length ? appeared : standingPopups(dropdown, expanded === true);
}

/**
 * Returns the field in which typing narrows the list, if there is one.
 * @param {Dropdown} dropdown
 */
export function searchFieldOf(dropdown) {
  const { control, box } = dropdown;
  /** @param {Element} el */
  const isSearchField = (el) =>
    takesText(el) && isRendered(el) && !matchesSelector(el, "[type=number], [type=date]");
  const panels = popupsOf(dropdown).map((popup) => panelOf(dropdown, popup));
  const inPanel = panels.flatMap((panel) => findShown(panel, isSearchField));
  const fields = [...inPanel, control, ...descendantsOf(box)].filter(isSearchField);
  if (control.id && isStaticList(control)) {
    const root = /** @type {Document | ShadowRoot} */ (control.getRootNode());
    const naming = root.querySelectorAll(`[aria-controls~="${CSS.escape(control.id)}"]`);
    fields.push(...[...naming].filter(isSearchField));
  }
  return fields.find((el) => el === focusedElement()) ?? fields.at(0) ?? null;
}

/**
 * Returns the pane that scrolls a row of the list, if there is one.
 * @param {Dropdown} dropdown
 * @param {Element} row
 */
export function paneOfRow({ control }, row) {
  const limit = isStaticList(control) ? parentOf(parentOf(control) ?? control) : control;
  const pane = closestWhere(parentOf(row), (el) => isWithin(limit, el) || hasScrollRange(el, "y"));
  return pane && !isWithin(limit, pane) ? pane : null;
}

/**
 * Returns the buttons of a popup's panel that have a text and are not among its options.
 * @param {Dropdown} dropdown
 * @param {Element[]} popups
 */
export function panelButtons(dropdown, popups) {
  const panels = new Set(popups.map((popup) => panelOf(dropdown, popup)));
  return [...panels]
    .flatMap((panel) => findShown(panel, (el) => roleOf(el) === "button" || hasOptionRole(el)))
    .filter((el) => !hasOptionRole(el) && !isDisabled(el) && textParts(el).length)
    .map((el) => ({ el, name: nameOf(el) }));
}
