// Finds the parts of a widget that a person sees.
//
// A widget often keeps its state and its focus in an input that is hidden, transparent or a few
// pixels wide, and draws a box in its place. The input gets the line in a snapshot, while the
// pointer goes to the box.

import { isControl, isPopupField, roleOf } from "../aria/roles.js";
import { cachedForCall } from "../cache.js";
import { hasClickListener } from "../early-state.js";
import { boxesOf } from "./boxes.js";
import { childrenOf, matchesSelector, parentOf, shadowOf } from "./tree.js";
import { isTransparent, isVisible } from "./visibility.js";

/** The most levels that lie between an input and the box that is drawn for it. */
const MAX_LEVELS = 5;

/** The height of the tallest box of a checkbox, and of a field that holds rows of chips. */
const MAX_TOGGLE_HEIGHT = 80;
const MAX_FIELD_HEIGHT = 200;

const FIELD_SELECTOR = "input:not([type=hidden]), textarea, select";

/**
 * Returns true if the element is hidden in one of the ways that keep it available to screen readers
 * and the keyboard: shrunk to a pixel, clipped away or parked off the page.
 * @param {Element} el
 */
export function isConcealed(el) {
  let box = el.getBoundingClientRect();
  if (!box.width || !box.height) box = boxesOf(el)[0] ?? box;
  if (box.width <= 2 || box.height <= 2) return true;
  /** @type {Element | null} */
  let part = el;
  for (let level = 0; part && level < 3; level++, part = parentOf(part)) {
    const style = getComputedStyle(part);
    if (style.position === "static") continue;
    const start = style.direction === "rtl" ? style.right : style.left;
    const isParked = Math.min(Number.parseFloat(start), Number.parseFloat(style.top)) <= -999;
    const isClipped =
      /^rect\(([01]px,? ?){4}\)$/.test(style.clip) || /^inset\((50|100)%\)$/.test(style.clipPath);
    const isPinhole = part !== el && style.overflow === "hidden" && part.clientWidth <= 2;
    // A pane that scrolls by script also has a large negative offset, but it reaches the viewport.
    if (isClipped || isPinhole || (isParked && isBeyondViewport(part))) return true;
  }
  return false;
}

/** @param {Element} el */
function isBeyondViewport(el) {
  const box = el.getBoundingClientRect();
  return box.right < 0 || box.left > innerWidth || box.bottom + scrollY < 0;
}

/**
 * Returns the box that a page draws for an input, or null if the input draws itself.
 * @type {(el: Element) => Element | null}
 */
export const drawnBoxOf = cachedForCall((el) => {
  if (!(el instanceof HTMLInputElement)) return null;
  if (el.type === "checkbox" || el.type === "radio") return isSeen(el) ? null : toggleBoxOf(el);
  if (!el.checkVisibility({ visibilityProperty: true })) return null;
  if (el.type === "range") return isConcealed(el) ? wrapperOf(el) : null;
  return isPopupField(el) ? fieldBoxOf(el) : null;
});

/**
 * Returns true if a person sees the element itself.
 * @param {Element} el
 */
export function isSeen(el) {
  const style = getComputedStyle(el);
  return Number(style.opacity) > 0.05 && isVisible(el) && !isConcealed(el);
}

/**
 * Returns the nearest ancestor that has a size, if it is small and holds no other field.
 * @param {Element} input
 */
function wrapperOf(input) {
  let wrapper = parentOf(input);
  for (let level = 0; wrapper && level < 3; level++, wrapper = parentOf(wrapper)) {
    if (wrapper === document.body || holdsOtherReachableField(wrapper, input)) return null;
    if (isConcealed(wrapper)) continue;
    return wrapper.clientHeight <= MAX_TOGGLE_HEIGHT && isVisible(wrapper) ? wrapper : null;
  }
  return null;
}

/**
 * Returns the box of a checkbox or radio button. That is its wrapper or the element after it,
 * whichever shows a sign of taking clicks.
 * @param {Element} input
 */
function toggleBoxOf(input) {
  const wrapper = wrapperOf(input);
  if (wrapper && (looksClickable(wrapper) || roleOf(wrapper) === roleOf(input))) {
    // A hidden input in a button or a link is that control's own business.
    if (input.checkVisibility() || !isControl(wrapper)) return wrapper;
  }
  const next = input.nextElementSibling;
  const isTwin =
    next &&
    looksClickable(next) &&
    !isControl(next) &&
    !matchesSelector(next, "label[for]") &&
    !next.querySelector(`${FIELD_SELECTOR}, a[href], button`) &&
    next.clientHeight <= MAX_TOGGLE_HEIGHT &&
    isVisible(next);
  return isTwin ? next : null;
}

/** @param {Element} el */
function looksClickable(el) {
  return hasClickListener(el) || getComputedStyle(el).cursor === "pointer";
}

/**
 * Returns the nearest ancestor of a combobox's input that is drawn as a field.
 * @param {Element} input
 */
function fieldBoxOf(input) {
  if (isSeen(input) && hasOutline(input)) return null;
  let box = parentOf(input);
  for (let level = 0; box && level < MAX_LEVELS; level++, box = parentOf(box)) {
    if (box === document.body || box.clientHeight > MAX_FIELD_HEIGHT) break;
    if (holdsOtherReachableField(box, input) || box.querySelector("h1, h2, h3, h4, p")) break;
    if (box.clientWidth > 10 && (hasOutline(box) || hasOverlay(box, input))) return box;
  }
  return isSeen(input) ? null : wrapperOf(input);
}

/**
 * Returns true if the element has a border, a shadow or a background of its own.
 * @param {Element} el
 */
function hasOutline(el) {
  const style = getComputedStyle(el);
  const hasBorder = style.borderBottomWidth !== "0px" && !isTransparent(style.borderBottomColor);
  // Browsers give an input a white background, which shows nothing inside a white box.
  const hasBackground = !isTransparent(style.backgroundColor) && el.localName !== "input";
  return hasBorder || hasBackground || style.boxShadow !== "none";
}

/**
 * Returns true if a positioned child or pseudo-element draws the outline of the box.
 * @param {Element} box
 * @param {Element} input
 */
function hasOverlay(box, input) {
  /** @param {CSSStyleDeclaration} style */
  const spansBox = (style) =>
    style.position === "absolute" &&
    Math.abs(Number.parseFloat(style.width) - box.clientWidth) <= 20;
  const isOverlay = (/** @type {Element} */ child) =>
    !child.contains(input) &&
    spansBox(getComputedStyle(child)) &&
    [child, ...child.children].some(hasOutline);
  const before = getComputedStyle(box, "::before");
  return [...box.children].some(isOverlay) || (spansBox(before) && before.content !== "none");
}

/**
 * Returns true if the element holds a field, other than the input, that a person can reach.
 * @param {Element} el
 * @param {Element} input
 */
function holdsOtherReachableField(el, input) {
  const isSameKind = (/** @type {Element} */ field) => roleOf(field) === roleOf(input);
  return [...el.querySelectorAll(FIELD_SELECTOR)].some(
    (field) =>
      field !== input &&
      field.getAttribute("aria-hidden") !== "true" &&
      (matchesSelector(field, "[type=checkbox], [type=radio]")
        ? isSameKind(field) || field.checkVisibility()
        : field.checkVisibility() && field.getAttribute("tabindex") !== "-1"),
  );
}

/**
 * Returns the part of an element that a person would click, if the rest of it may do nothing. That
 * is the inner control that holds all of its text, such as the link in a menu item or the button in
 * a component, or else the text of a tree item. Returns null for any other element.
 * @param {Element} el
 * @returns {Node | null}
 */
export function faceOf(el) {
  const role = roleOf(el);
  const isComponent = shadowOf(el) !== null && !isControl(el, role);
  if (!isComponent && (!isControl(el, role) || role === "listbox" || role === "combobox")) {
    return null;
  }
  const { texts, controls } = partsOf(el);
  const [control] = controls;
  if (controls.length === 1 && !texts.length) {
    const isOwnPart = isComponent && control.getRootNode() !== el.getRootNode();
    const height = control.getBoundingClientRect().height;
    const fillsIt = 2 * height >= el.getBoundingClientRect().height;
    if (isComponent ? isOwnPart && fillsIt : partsOf(control).texts.length) return control;
  }
  if (role !== "treeitem") return null;
  return texts[0] ?? controls.find((inner) => roleOf(inner) === "link") ?? null;
}

/**
 * Returns the visible controls in an element, and the visible text outside those. The items that are
 * nested below it in a tree or a menu are left out.
 * @param {Element} el
 */
function partsOf(el) {
  /** @type {{texts: Text[], controls: Element[]}} */
  const parts = { texts: [], controls: [] };
  let nodesLeft = 200;
  /** @param {Node} node */
  const visit = (node) => {
    if (nodesLeft-- < 0) return;
    if (node instanceof Text && /[\p{L}\p{N}]/u.test(node.data) && boxesOf(node).length) {
      parts.texts.push(node);
    }
    if (!(node instanceof Element) || node.getAttribute("aria-hidden") === "true") return;
    const role = roleOf(node);
    if (role === "group" || role === "menu" || role === "treeitem") return;
    if (!isControl(node, role)) childrenOf(node).forEach(visit);
    else if (isVisible(node)) parts.controls.push(node);
  };
  childrenOf(el).forEach(visit);
  return parts;
}
