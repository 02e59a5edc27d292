// Builds the outline's items for controls and for other clickable elements.

import { iconName } from "../aria/icon-name.js";
import { NAME_LIMIT, nameOf, tidyName } from "../aria/names.js";
import { isControl, isEditingHost } from "../aria/roles.js";
import { TEXT_VALUE_ROLES } from "../aria/value.js";
import { hasArea } from "../dom/boxes.js";
import { clickSurfaceOf } from "../dom/labels.js";
import { referencedBy, shadowOf } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { normalizeSpace, truncate } from "../strings.js";
import { unwrapRow } from "./containers.js";
import { addItem, holdsControl, withoutRepeatsOf, wordsOf } from "./items.js";

/** @import { Item } from "./items.js" */

/**
 * Appends the item for a control. If the control cannot be seen, appends only whatever is visible
 * inside it.
 * @param {Item[]} items
 * @param {Element} el
 * @param {{role: string, shown: boolean, collectContent?: () => Item[]}} details `collectContent`
 *   walks the control's children. It is called only if they are needed.
 */
export function addControl(items, el, { role, shown, collectContent = () => [] }) {
  const box = el.getBoundingClientRect();
  if (!(shown && hasArea(el, box)) && clickSurfaceOf(el) === el) {
    for (const item of collectContent()) addItem(items, item);
    return;
  }
  const name = nameOf(el, role);
  const holdsOnlyItsName =
    !el.firstElementChild && !shadowOf(el) && name === normalizeSpace(el.textContent ?? "");
  /** @type {Item[]} */
  let children = [];
  if (!holdsOnlyItsName && !isEditingHost(el)) {
    const content = collectContent();
    children = TEXT_VALUE_ROLES.has(role)
      ? content.filter(holdsControl)
      : withoutRepeatsOf(content, name);
  }
  addItem(items, { role, name, el, control: true, children, box });
}

/**
 * Returns the item for an element that passed `isClickable`.
 * @param {Element} el
 * @param {string} role
 * @param {Item[]} content
 * @returns {Item}
 */
export function clickableItem(el, role, content) {
  const name = truncate(
    nameOf(el, "generic") || normalizeSpace(wordsOf(content)) || tidyName(iconName(el)),
    80,
  );
  const isRow = content.length === 1 && content[0].role === "row";
  const children = withoutRepeatsOf(isRow ? unwrapRow(content[0]) : content, name);
  return { role: role === "gridcell" ? role : "clickable", name, el, control: true, children };
}

/**
 * Returns true if the element is a label whose text is already the name of a listed control.
 * @param {Element} el
 */
export function namesItsControl(el) {
  const control = el instanceof HTMLLabelElement && el.control;
  if (
    !control ||
    control.hasAttribute("aria-label") ||
    control.getAttribute("aria-hidden") === "true"
  ) {
    return false;
  }
  if (
    control.hasAttribute("aria-labelledby") &&
    !referencedBy(control, "aria-labelledby").includes(el)
  ) {
    return false;
  }
  return (
    (el.textContent ?? "").length <= NAME_LIMIT &&
    isControl(control) &&
    isVisible(clickSurfaceOf(control))
  );
}
