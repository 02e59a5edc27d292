// Gives a widget one line, by merging the lines of its parts into that of its control.

import { CHECKABLE_ROLES } from "../aria/checked.js";
import { choiceOf } from "../aria/choice.js";
import { isPopupField } from "../aria/roles.js";
import { drawnEditorOf } from "../dom/editors.js";
import { clickSurfaceOf, labelledBy, labelsOf } from "../dom/labels.js";
import { isWithin } from "../dom/tree.js";
import { drawnBoxOf } from "../dom/widget.js";
import { hasClickListener } from "../early-state.js";

/** @import { Item } from "./items.js" */

/**
 * Returns one item for a control and the control inside it, if they are the same thing to a person.
 * Otherwise returns the control as it is. The line that is dropped still works as a target.
 * @param {Item} outer
 * @returns {Item}
 */
export function mergeNested(outer) {
  const children = outer.children ?? [];
  const twins = children.filter((inner) => inner.control && isTwin(outer, inner));
  if (twins.length !== 1) return outer;
  const [inner] = twins;
  // The inner one takes the focus and the text, but the outer one has the state that ARIA gives.
  const keepsInner = CHECKABLE_ROLES.has(outer.role)
    ? !outer.name && inner.name
    : inner.role === outer.role && (inner.name || !outer.name);
  const [kept, dropped] = keepsInner ? [inner, outer] : [outer, inner];
  if (!kept.name && dropped.name) return outer;
  const rest = children.flatMap((item) => (item === inner ? (inner.children ?? []) : item));
  return { ...kept, children: rest, merged: dropped };
}

/**
 * @param {Item} outer
 * @param {Item} inner
 */
function isTwin(outer, inner) {
  if (CHECKABLE_ROLES.has(outer.role)) return CHECKABLE_ROLES.has(inner.role);
  if (outer.role !== "combobox") {
    return outer.role === inner.role && outer.name === inner.name && outer.role !== "treeitem";
  }
  if (!/^(textbox|searchbox|combobox)$/.test(inner.role) || !outer.box || !inner.box) return false;
  // A search field in the popup is a control of its own.
  return inner.box.top < outer.box.bottom && inner.box.bottom > outer.box.top;
}

/**
 * Drops the items that only draw the control next to them: the text of a drop-down's choice, the box
 * of a checkbox, and the lines of an editor.
 * @param {Item[]} items
 */
export function withoutDrawnParts(items) {
  /** @type {Set<Item>} */
  const dropped = new Set();
  for (const [index, control] of items.entries()) {
    for (const other of [items[index - 1], items[index + 1]]) {
      if (other && (isTrackOf(other, control) || wrapsLabelOf(other, control))) dropped.add(other);
    }
    if (!control.drawn) continue;
    for (const step of [-1, 1]) {
      for (let at = index + step; items[at] && isWithin(items[at].el, control.drawn); at += step) {
        if (onlyDraws(items[at], control)) dropped.add(items[at]);
      }
    }
  }
  return dropped.size ? items.filter((item) => !dropped.has(item)) : items;
}

/**
 * Returns true if an item is a nameless shape that lies under or over a slider or a switch.
 * @param {Item} item
 * @param {Item} control
 */
function isTrackOf(item, { role, box }) {
  if (item.role !== "clickable" || item.name || item.children?.length || !box) return false;
  if (role !== "slider" && !CHECKABLE_ROLES.has(role)) return false;
  const { left, right, top, bottom } = item.el.getBoundingClientRect();
  const overlaps = left < box.right && right > box.left && top < box.bottom && bottom > box.top;
  return overlaps && bottom - top <= 2 * box.height;
}

/**
 * Returns true if an item is a clickable wrapper that holds only the label of a control.
 * @param {Item} item
 * @param {Item} control
 */
function wrapsLabelOf(item, { el, name, control }) {
  if (!control || item.role !== "clickable" || item.name !== name || item.children?.length) {
    return false;
  }
  return [...labelsOf(el), ...labelledBy(el)].some((label) => isWithin(label, item.el));
}

/**
 * Returns the element that is drawn in place of a control or around it, if any.
 * @param {Element} el
 */
export function drawnPartOf(el) {
  const surface = clickSurfaceOf(el);
  if (surface instanceof HTMLCanvasElement) return undefined;
  return drawnBoxOf(el) ?? drawnEditorOf(el)?.box ?? (surface === el ? undefined : surface);
}

/**
 * Returns true if an item in the drawn part of a control says nothing that the control's line lacks.
 * @param {Item} item
 * @param {Item} control
 */
function onlyDraws(item, { el, role, name }) {
  if (!/^(text|clickable|img)$/.test(item.role) || item.children?.length) return false;
  if (CHECKABLE_ROLES.has(role) || role === "slider") return !item.name || name.includes(item.name);
  const editor = drawnEditorOf(el);
  // Beside its lines an editor draws their numbers, but it may also have a toolbar.
  if (editor) return isWithin(item.el, editor.lines) || /^[\d\s]*$/.test(item.name);
  if (!isPopupField(el)) return !(el instanceof HTMLInputElement);
  // An icon with a listener of its own removes a chip or clears the field.
  const choice = choiceOf(el);
  if (item.role === "img" || !item.name) return !hasClickListener(item.el);
  // Without a name, the placeholder is the only clue to what the field is for.
  const said = [
    ...(choice && !(/** @type {HTMLInputElement} */ (el).value) ? choice.parts : []),
    ...(choice && name ? choice.placeholders : []),
    name,
  ];
  const rest = said
    .sort((a, b) => b.length - a.length)
    .reduce((text, part) => text.replace(part, ""), item.name);
  return !/[\p{L}\p{N}]/u.test(rest);
}
