// Describes an element so that a recording can find it again in another browser, through `browse`
// or Playwright.

import { nameOf, rawNameOf, tidyName } from "../aria/names.js";
import { isEditingHost, roleOf, WIDGET_ROLES } from "../aria/roles.js";
import { frameOwner } from "../dom/frames.js";
import { element, scopeOf } from "../dom/handles.js";
import { clickSurfaceOf } from "../dom/labels.js";
import { closestWhere, descendantsOf, matchesSelector } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { controlFor } from "../forms/fields.js";
import { GENERATED_ID } from "../snapshot/icon-hint.js";
import { Outline } from "../snapshot/outline.js";
import { normalizeSpace } from "../strings.js";
import { selectCss } from "./css.js";

/** @import { Item } from "../snapshot/items.js" */

/**
 * Returns a selector that matches only this element. It may cross shadow roots.
 * @param {Element} el
 * @returns {string}
 */
function cssPath(el) {
  const id = el.getAttribute("id");
  // Avoid ids that look generated, because frameworks number them afresh on each load.
  const isStable =
    id && !GENERATED_ID.test(id) && selectCss(`#${CSS.escape(id)}`, document).length === 1;
  if (isStable) return `#${CSS.escape(id)}`;
  if (el === document.body || el === document.documentElement) return el.localName;
  const parent = /** @type {Element | ShadowRoot} */ (el.parentNode);
  const sameTag = [...parent.childNodes].filter((node) => node.nodeName === el.nodeName);
  const own =
    CSS.escape(el.localName) +
    (sameTag.length > 1 ? `:nth-of-type(${sameTag.indexOf(el) + 1})` : "");
  return `${cssPath(parent instanceof ShadowRoot ? parent.host : parent)} > ${own}`;
}

/** @param {{el: Element, role: string}} control */
function standardNameOf({ el, role }) {
  return normalizeSpace(rawNameOf(el, role));
}

/**
 * Returns true if Playwright finds the element by its role and its standard name.
 * @param {Item} item
 */
function hasStandardRole({ el, role, name }) {
  if (
    !(WIDGET_ROLES.has(role) || role === "heading") ||
    name.endsWith("…") ||
    el.closest("[aria-hidden=true]") ||
    clickSurfaceOf(el) !== el
  )
    return false;
  // Playwright keeps an icon font's glyph in a name, and does not look into closed shadow roots.
  const standardName = standardNameOf({ el, role });
  if (
    standardName !== tidyName(standardName) ||
    (name && (!standardName || (role === "combobox" && standardName !== name))) ||
    /** @type {ShadowRoot} */ (el.getRootNode()).mode === "closed"
  )
    return false;
  return (
    el.hasAttribute("role") ||
    !(el.localName === "summary" || isEditingHost(el) || matchesSelector(el, "input[type=color]"))
  );
}

/**
 * Returns the type of the input that the target stands for, or else the tag name.
 * @param {Element} target
 */
function fieldKind(target) {
  const field = controlFor(target, (el) => matchesSelector(el, "input, select")) ?? target;
  return field instanceof HTMLInputElement ? field.type : field.localName;
}

/**
 * A quick form of `locatorOf` that builds no outline. Returns null unless the element is a standard
 * control with a unique role and name.
 * @param {number} id
 */
export function soleControl(id) {
  const el = element(id);
  const role = roleOf(el);
  if (!WIDGET_ROLES.has(role) || !isVisible(el)) return null;
  const name = nameOf(el, role);
  const standardName = standardNameOf({ el, role });
  const isDuplicate = (/** @type {Element} */ other) =>
    other !== el && roleOf(other) === role && standardNameOf({ el: other, role }) === standardName;
  if (!hasStandardRole({ el, role, name }) || descendantsOf(document).some(isDuplicate))
    return null;
  return { role, name, standardName, standard: true, css: cssPath(el), field: fieldKind(el) };
}

/**
 * Returns the facts from which Rust writes a locator. If several elements have the same role and
 * name, `rowRole` or `nth` says how to pick this one.
 * @param {number} id
 */
export function locatorOf(id) {
  const target = element(id);
  const items = new Outline(scopeOf(null)).items;
  const item = items.find(
    ({ el, control, role }) => el === target && (control || role === "heading"),
  );
  const standardName = item && standardNameOf(item);
  const duplicates = items.filter(
    (other) => other.role === item?.role && standardNameOf(other) === standardName,
  );
  const row = target.closest("tr, li");
  const text = item?.row?.text.toLowerCase();
  /** @param {Item} other */
  const inRowWithText = (other) =>
    text &&
    closestWhere(
      other.el,
      (el) =>
        el.localName === row?.localName &&
        normalizeSpace(el.textContent ?? "")
          .toLowerCase()
          .includes(text),
    );
  const byRow =
    row &&
    !row.hasAttribute("role") &&
    item &&
    inRowWithText(item) === row &&
    duplicates.filter(inRowWithText).length === 1;
  return {
    role: item?.role,
    name: item?.name,
    standardName,
    row: item?.row?.text,
    standard: item !== undefined && hasStandardRole(item),
    rowRole: byRow ? roleOf(row) : undefined,
    nth: item && duplicates.length > 1 && !byRow ? duplicates.indexOf(item) : undefined,
    css: cssPath(clickSurfaceOf(target)),
    field: fieldKind(target),
  };
}

/**
 * Returns a selector for the element that holds a frame.
 * @param {string} frame
 */
export function framePath(frame) {
  return cssPath(frameOwner(frame));
}

/**
 * Returns a selector for the element itself, even if a click would go to its label.
 * @param {number} id
 */
export function selectorOf(id) {
  return cssPath(element(id));
}
