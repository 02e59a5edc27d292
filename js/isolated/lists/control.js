// Finds the parts of a drop-down that show while it is closed: the control that has the role, and
// the box that is drawn around it and displays the choice.

import { isControl, roleOf } from "../aria/roles.js";
import { boxesOf } from "../dom/boxes.js";
import { findClickPoint } from "../dom/hit-test.js";
import {
  childrenOf,
  closestWhere,
  descendantsOf,
  elementAt,
  isWithin,
  matchesSelector,
  parentOf,
} from "../dom/tree.js";
import { isTransparent, isVisible } from "../dom/visibility.js";
import { controlFor, isTextField } from "../forms/fields.js";
import { comparable, findShown, isPositioned, isShown, textParts } from "./shown.js";

/** The roles of lists whose options can be chosen where they stand. */
const LIST_ROLES = ["listbox", "menu", "tree", "radiogroup"];

/** Elements that lay out a page or a form, and so are never a part of one widget. */
const LAYOUT_SELECTOR = "body, main, form, fieldset, dialog, section, td, th, [role=gridcell]";

/** How many ancestors of a control may be its box. */
const MAX_BOX_DEPTH = 6;

/** @param {Element} el */
function hasPopup(el) {
  return (el.getAttribute("aria-haspopup") ?? "false") !== "false";
}

/**
 * Returns true if the element says that it is a list, or that it opens one.
 * @param {Element} el
 */
function isListControl(el) {
  const role = roleOf(el);
  return role === "combobox" || role === "listbox" || hasPopup(el);
}

/**
 * Returns true if the element is a list that is always open.
 * @param {Element} el
 */
export function isStaticList(el) {
  return LIST_ROLES.includes(roleOf(el)) && !hasPopup(el) && !el.hasAttribute("aria-expanded");
}

/** @param {Element} el */
export function takesText(el) {
  return isTextField(el) && !matchesSelector(el, "[readonly], :disabled, [type=password]");
}

/**
 * Returns true if a control that does not call itself a list may open one. A plain button or link
 * must not be pressed on the chance that it does.
 * @param {Element} el
 * @param {string[]} wanted
 */
function mayOpenList(el, wanted) {
  const signs = "[aria-expanded], [aria-autocomplete], [popovertarget], summary";
  if (isStaticList(el) || matchesSelector(el, signs)) return true;
  if (isTextField(el)) {
    if (matchesSelector(el, "input:is([readonly], [autocomplete=off]):not([type=password])")) {
      return true;
    }
  } else if (!closestWhere(el, (around) => isControl(around))) {
    const focusable = closestWhere(el, (around) => around.hasAttribute("tabindex"));
    if (getComputedStyle(el).cursor === "pointer" || focusable) return true;
  }
  // Its closed list may be in the page already.
  const label = comparable(wanted[0]);
  const near = [el, el.nextElementSibling, el.nextElementSibling?.nextElementSibling];
  return near.some(
    (root) =>
      root &&
      descendantsOf(root).some(
        (inner) => comparable(inner.textContent ?? "") === label && !isShown(inner),
      ),
  );
}

/**
 * @param {DOMRect} a
 * @param {DOMRect} b
 * @param {number} margin How far apart they may be.
 */
export function boxesMeet(a, b, margin = 0) {
  return (
    a.left <= b.right + margin &&
    b.left <= a.right + margin &&
    a.top <= b.bottom + margin &&
    b.top <= a.bottom + margin
  );
}

/**
 * Returns the control that a target of `select` stands for, or null if it is no kind of list.
 * @param {Element} target
 * @param {string[]} wanted
 */
export function listControlFor(target, wanted) {
  const declared =
    controlFor(target, isListControl) ??
    controlFor(target, (el) => roleOf(el) === "combobox") ??
    closestWhere(target, isListControl);
  if (declared) return declared;
  // The target may be the text that a box displays beside its input.
  const box = boxAround(target);
  const beside = box !== target && !isControl(target) && controlFor(box, isListControl);
  if (beside) return beside;
  const labelled = target.closest("label")?.control ?? target;
  if (descendantsOf(labelled).filter(isListControl).length > 1 && !isStaticList(labelled)) {
    return null;
  }
  return withWrapped(labelled).find((el) => mayOpenList(el, wanted)) ?? null;
}

/**
 * Returns an element and, if it only wraps another, that one too, and so on inwards.
 * @param {Element} el
 * @returns {Element[]}
 */
function withWrapped(el) {
  // A border or a placeholder may be laid over the inner element.
  const shown = childrenOf(el).filter(
    (child) =>
      boxesOf(child).length && !(child instanceof Element && isPositioned(getComputedStyle(child))),
  );
  const [inner] = shown;
  if (isControl(el) || shown.length !== 1 || !(inner instanceof Element)) return [el];
  const fillsIt = 2 * inner.getBoundingClientRect().height > el.getBoundingClientRect().height;
  return fillsIt ? [el, ...withWrapped(inner)] : [el];
}

/**
 * Returns true if a person works this select itself. A transparent one counts if it lies over the
 * box that is drawn for it.
 * @param {HTMLSelectElement} select
 */
function isOperable(select) {
  const box = select.getBoundingClientRect();
  if (!isVisible(select) || box.width <= 2 || box.height <= 2) return false;
  if (isShown(select)) return true;
  if (getComputedStyle(select).pointerEvents === "none") return false;
  const hit = elementAt(box.x + box.width / 2, box.y + box.height / 2);
  return hit ? hit === select : box.right + scrollX > 0;
}

/**
 * Returns the widget that the page draws in place of a select that it has hidden, if there is one.
 * @param {HTMLSelectElement} select
 */
export function widgetReplacing(select) {
  if (isOperable(select)) return null;
  const labels = new Set([...select.options].map((option) => comparable(option.label)));
  const parent = parentOf(select);
  const near = [
    select.nextElementSibling,
    parent,
    select.previousElementSibling,
    parent && parentOf(parent),
  ];
  for (const el of near) {
    if (!el || matchesSelector(el, `${LAYOUT_SELECTOR}, label, select`) || !isShown(el)) continue;
    const inside = [el, ...descendantsOf(el)].filter((inner) => inner !== select);
    if (inside.some((inner) => inner instanceof HTMLSelectElement)) continue;
    const controls = inside.filter((inner) => isListControl(inner) && isVisible(inner));
    const control = controls[0];
    // A widget that is only near the select has to show that it belongs to it.
    const isRelated =
      select.ariaHidden === "true" ||
      select.tabIndex < 0 ||
      select.hidden ||
      inside.some((inner) => labels.has(comparable(inner.textContent ?? "")));
    if (control && isRelated && controls.every((other) => isWithin(other, boxOf(control)))) {
      return control;
    }
    const isSibling = !isWithin(select, el);
    const hasField = inside.some((inner) => isTextField(inner) && inner !== el);
    const hasRows = inside.some((inner) => matchesSelector(inner, "ul, [data-value]"));
    if (!control && hasRows && (isSibling ? hasField || isRelated : el === parent)) return el;
  }
  return null;
}

/**
 * Returns the hidden select that a widget keeps its value in, if it has one.
 * @param {Element} box
 */
export function backingSelect(box) {
  /** @type {Element | null} */
  let around = box;
  for (let depth = 0; around && depth < 4; depth++, around = parentOf(around)) {
    if (matchesSelector(around, LAYOUT_SELECTOR)) break;
    const near = [around.previousElementSibling, around.nextElementSibling];
    for (const el of depth ? near : [...descendantsOf(box), ...near]) {
      if (!(el instanceof HTMLSelectElement)) continue;
      const widget = widgetReplacing(el);
      if (widget && (isWithin(widget, around) || isWithin(box, widget))) return el;
    }
  }
  return null;
}

/** @param {Element} el */
function hasBorder(el) {
  const style = getComputedStyle(el);
  if (style.opacity === "0") return false;
  const width = Number.parseFloat(style.borderBottomWidth);
  return (width > 0 && !isTransparent(style.borderBottomColor)) || style.boxShadow !== "none";
}

/**
 * Returns true if the element draws a box: by a border or a background, or by an outline that it
 * lays over its content.
 * @param {Element} el
 */
function drawsBox(el) {
  if (hasBorder(el) || !isTransparent(getComputedStyle(el).backgroundColor)) return true;
  return [...el.children].some(
    (child) =>
      isPositioned(getComputedStyle(child)) &&
      Math.abs(child.clientWidth - el.clientWidth) < 8 &&
      boxesMeet(child.getBoundingClientRect(), el.getBoundingClientRect(), -4) &&
      hasBorder(child),
  );
}

/**
 * Returns true if an ancestor of a control also holds another field, outside any popup.
 * @param {Element} ancestor
 * @param {Element} control
 */
function holdsFieldOutsidePopup(ancestor, control) {
  /** @param {Element} el */
  const isField = (el) => isTextField(el) || roleOf(el) === "combobox";
  /** @param {Element} el */
  const isPopup = (el) => !isWithin(control, el) && isPositioned(getComputedStyle(el));
  return findShown(ancestor, (el) => !isWithin(control, el) && (isPopup(el) || isField(el))).some(
    (el) => !isPopup(el) && !isWithin(el, control) && (isControl(control) || !isTextField(el)),
  );
}

/**
 * Returns the nearest ancestor that draws a box for this element alone. If none does, returns the
 * nearest that adds text and little height, or else the element.
 * @param {Element} el
 */
function boxAround(el) {
  const own = el.getBoundingClientRect();
  let undrawn;
  let around = parentOf(el);
  for (let depth = 0; around && depth < MAX_BOX_DEPTH; depth++, around = parentOf(around)) {
    if (roleOf(around) === "combobox") return around;
    if (matchesSelector(around, LAYOUT_SELECTOR) || holdsFieldOutsidePopup(around, el)) break;
    const box = around.getBoundingClientRect();
    if (own.height > 2 && box.bottom - own.bottom > 40 && own.top - box.top > 40) break;
    if (box.height > 2 && drawsBox(around)) return around;
    if (box.height <= Math.max(own.height, 24) + 24 && textParts(around).length) undrawn ??= around;
  }
  return undrawn ?? el;
}

/**
 * Returns the element that a person sees as the drop-down. An input is often only a caret in it,
 * and a button only its arrow.
 * @param {Element} control
 */
export function boxOf(control) {
  if (isStaticList(control)) return control;
  const standsAlone = isTextField(control)
    ? hasBorder(control)
    : drawsBox(control) || textParts(control).length > 0;
  return standsAlone && isShown(control) ? control : boxAround(control);
}

/**
 * Returns the element to click to open a drop-down. The middle of its box is avoided if it has a
 * small icon there, which may remove a chip.
 * @param {Element} control
 * @param {Element} box
 */
export function openerOf(control, box) {
  const fields = findShown(box, isTextField);
  for (const el of isTextField(control) ? [control, ...fields] : fields) {
    if (isShown(el) && el.clientWidth > 8 && findClickPoint(el, el).point) return el;
  }
  const { point } = findClickPoint(box, box);
  const hit = point && elementAt(point.x, point.y);
  if (!hit || hit === box || hit.getBoundingClientRect().width > 32) return box;
  const text = textParts(box).find(({ el }) => findClickPoint(el, el).point);
  return text && !/[\p{L}\p{N}]/u.test(hit.textContent ?? "") ? text.el : box;
}

/**
 * Returns the button in or after a box that opens its list, if it has one.
 * @param {Element} control
 * @param {Element} box
 */
export function toggleOf(control, box) {
  const around = box === control ? (parentOf(box) ?? box) : box;
  const [toggle] = findShown(
    around,
    (el) =>
      !isWithin(control, el) &&
      roleOf(el) === "button" &&
      (hasPopup(el) || el.hasAttribute("aria-expanded")) &&
      boxesMeet(el.getBoundingClientRect(), box.getBoundingClientRect(), 2),
  );
  return toggle ?? null;
}
