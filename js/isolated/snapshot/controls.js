// Builds the outline's items for controls and for other clickable elements.

import { iconName } from "../aria/icon-name.js";
import { NAME_LIMIT, nameOf, tidyName } from "../aria/names.js";
import { isControl, isEditingHost, roleOf } from "../aria/roles.js";
import { TEXT_VALUE_ROLES } from "../aria/value.js";
import { hasArea } from "../dom/boxes.js";
import { isDecoy } from "../dom/decoys.js";
import { imageOf, mapOf } from "../dom/drawn-boxes.js";
import { clickSurfaceOf } from "../dom/labels.js";
import { referencedBy, shadowOf } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { drawnBoxOf } from "../dom/widget.js";
import { hasClickListener } from "../early-state.js";
import { normalizeSpace, truncate } from "../strings.js";
import { unwrapRow } from "./containers.js";
import { addItem, holdsControl, withoutRepeatsOf, wordsOf } from "./items.js";
import { drawnPartOf, mergeNested } from "./parts.js";
import { addRowActions } from "./row-actions.js";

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
  const isUnseen = !(shown && hasArea(el, box)) && !hasVisibleSurface(el);
  if (isUnseen || isDecoy(el)) {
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
  /** @type {Item} */
  const item = { role, name, el, control: true, children, box };
  if (role !== "link" && role !== "button") item.drawn = drawnPartOf(el);
  addItem(items, children.length ? mergeNested(item) : item);
}

/**
 * Appends the items for an element with `display: none`. It has some if it is a checkbox that another
 * element draws, or if it holds actions that show on hover.
 * @param {Item[]} items
 * @param {Element} el
 */
export function addUndisplayed(items, el) {
  const box = drawnBoxOf(el);
  if (box && box === clickSurfaceOf(el)) addControl(items, el, { role: roleOf(el), shown: false });
  else addRowActions(items, el);
}

/**
 * Appends an image and the areas of its map, wherever in the page that map is written.
 * @param {Item[]} items
 * @param {HTMLImageElement} image
 */
export function addImageMap(items, image) {
  const name = nameOf(image);
  if (name) addItem(items, { role: "img", name, el: image });
  for (const area of mapOf(image)?.areas ?? []) {
    if (imageOf(/** @type {HTMLAreaElement} */ (area)) !== image) continue;
    if (isControl(area)) addControl(items, area, { role: roleOf(area), shown: true });
    else if (hasClickListener(area)) addItem(items, clickableItem(area, "generic", []));
  }
}

/**
 * Returns true if a person sees something in place of the control, such as its label.
 * @param {Element} el
 */
function hasVisibleSurface(el) {
  const surface = clickSurfaceOf(el);
  return surface !== el && isVisible(surface);
}

/**
 * Returns the item for an element that passed `isClickable`.
 * @param {Element} el
 * @param {string} role
 * @param {Item[]} content
 * @returns {Item}
 */
export function clickableItem(el, role, content) {
  // The content of a canvas describes what is drawn on it, and is no name for it.
  if (el instanceof HTMLCanvasElement) {
    return { role: "clickable", name: nameOf(el, "generic"), el, control: true, children: content };
  }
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
  // A component passes its label on to the input in its shadow root.
  const inner = control && !isControl(control) && shadowOf(control)?.querySelector("input");
  if (inner) return nameOf(inner) === tidyName(el.textContent ?? "") && isVisible(inner);
  if (!control || control.getAttribute("aria-hidden") === "true") return false;
  const ownName = control.getAttribute("aria-label");
  if (ownName !== null && normalizeSpace(ownName) !== normalizeSpace(el.textContent ?? "")) {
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
    !isDecoy(control) &&
    isVisible(clickSurfaceOf(control))
  );
}
