// Finds the label that a person reads for a field that has no accessible name.
//
// The search starts at the field and climbs one ancestor at a time. At each it looks for a name on
// that ancestor, and then at the text beside it. The nearest label wins. The search ends where it
// would pass another field, because whatever lies beyond belongs to that one.

import { cachedForCall } from "../cache.js";
import { boxesOf } from "../dom/boxes.js";
import { clickSurfaceOf, nativeLabels } from "../dom/labels.js";
import { closestWhere, isWithin, matchesSelector, parentOf } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { wordSet } from "../strings.js";
import { plainText } from "../text/rendered.js";
import { areLevel, FIELD_SELECTOR, isInUse, labelLine, neighboursOf, union } from "./neighbours.js";
import { roleOf } from "./roles.js";
import { newContext, textAlternative } from "./text-alternative.js";

/** @import { Neighbour } from "./neighbours.js" */

/** The roles whose label stands beside them, and not inside. */
export const LABELLED_ROLES = wordSet(
  "textbox searchbox combobox listbox spinbutton slider checkbox radio switch radiogroup group",
);

/** The roles whose label may also follow them. */
const TOGGLE_ROLES = wordSet("checkbox radio switch");

/** The roles of ancestors whose own name is meant for the field inside. */
const WRAPPER_ROLES = wordSet("generic none group combobox textbox slider application");

/** No label outside one of these is meant for a field inside. */
const BOUNDARY_SELECTOR =
  "body, main, nav, header, footer, aside, dialog, tr, li + li, li:has(+ li), [role=row], " +
  "[role=dialog], [role=menu], [role=listbox], [role=option], [role=treeitem], [role=toolbar]";

const CELL_SELECTOR = "td, th, [role=cell], [role=gridcell]";

const MAX_LEVELS = 12;
const MAX_LENGTH = 120;

/** How far above a field its label may end, in pixels. */
const MAX_GAP = 48;

/**
 * Returns the label of a field, or an empty string.
 * @param {Element} field
 * @param {string} role One of `LABELLED_ROLES`.
 */
export function nearbyLabel(field, role) {
  if (role === "group" && !field.querySelector("input, [tabindex]")) return "";
  const isToggle = TOGGLE_ROLES.has(role);
  const frame = isToggle ? null : frameAround(field);
  /** Plain text does not count any more, but a label element still does. */
  let labelsOnly = role === "group";
  /** Text that is more likely a unit or the end of a scale, and is used if there is no other. */
  let lastResort = "";
  /** @type {Element | null} */
  let scope = field;
  for (let level = 0; scope && level < MAX_LEVELS; level++, scope = parentOf(scope)) {
    if (scope !== field && matchesSelector(scope, BOUNDARY_SELECTOR)) break;
    const declared = labelsOnly && level > 0 ? "" : nameOnWrapper(scope, field);
    if (declared.trim()) return declared;
    const isCell = matchesSelector(scope, CELL_SELECTOR);
    const header = isCell ? columnHeaderOf(scope) : null;
    if (header !== null) return lastResort || header;

    const box = union([...boxesOf(scope), ...boxesOf(clickSurfaceOf(field))]);
    const before = neighboursOf(scope, "previousSibling", isToggle);
    const after = neighboursOf(scope, "nextSibling", isToggle);
    const standIn = isToggle ? "" : labelOfHiddenField([before[0], after[0]]);
    if (standIn) return standIn;
    const leading = labelBefore(before, box, { field, scope, leftmost: isToggle || isCell });
    const trailing = isToggle ? labelAfterToggle(after, box, role, leading) : labelOver(after, box);
    const found = trailing ?? leading;
    if (found?.label) return found.text;
    if (found && !labelsOnly) {
      const isInFrame = frame !== null && scope !== frame && isWithin(scope, frame);
      const isScaleEnd =
        role === "slider" && [found, after[0]].every((end) => end?.text && areLevel(end.box, box));
      if (!isInFrame && !isScaleEnd) return found.text;
      // Inside a drop-down's frame, text is its value or its placeholder.
      if (!matchesSelector(field, "[role=combobox], [readonly], [aria-autocomplete]")) {
        lastResort ||= found.text;
      }
    } else if (before.some((other) => other.large || (other.field && !isPartner(other, box)))) {
      break;
    } else if (!found && before.some((other) => other.text && isPlainBlock(other))) {
      // The text before the field was not meant for it, so no earlier text is.
      labelsOnly ||= frame === null || !isWithin(scope, frame) || scope === frame;
    }
    labelsOnly ||= after.some((other) => other.field && !isPartner(other, box));
  }
  return lastResort;
}

/**
 * The labels in a root whose `for` names something that HTML cannot label, by that id.
 * @type {(root: Node) => Map<string, HTMLLabelElement>}
 */
const unattachedLabels = cachedForCall((root) => {
  const labels = /** @type {ParentNode} */ (root).querySelectorAll("label");
  const unattached = [...labels].filter((label) => label.htmlFor && !label.control);
  return new Map(unattached.map((label) => [label.htmlFor, label]));
});

/**
 * Returns the name that the page gave to an element around the field, or to the field in a way
 * that has no effect.
 * @param {Element} wrapper
 * @param {Element} field
 */
function nameOnWrapper(wrapper, field) {
  const id = wrapper.getAttribute("id");
  const label = id && unattachedLabels(wrapper.getRootNode()).get(id);
  if (label) return labelLine(label, true);
  if (wrapper === field || field.role === "group" || !WRAPPER_ROLES.has(roleOf(wrapper))) return "";
  // A wrapper of much more than the field is named for something else.
  const height = clickSurfaceOf(field).getBoundingClientRect().height;
  if (wrapper.getBoundingClientRect().height > height + 2 * MAX_GAP) return "";
  if (
    TOGGLE_ROLES.has(roleOf(field)) &&
    wrapper.querySelectorAll("input, [aria-checked]").length > 1
  ) {
    return "";
  }
  const name = textAlternative(wrapper, newContext(wrapper, { icons: [], omitted: [field] }));
  return name.trim() || (wrapper.localName.includes("-") && wrapper.getAttribute("label")) || "";
}

/**
 * Returns the label of the hidden native field that a widget next to it replaces.
 * @param {(Neighbour | undefined)[]} nearest
 */
function labelOfHiddenField(nearest) {
  for (const neighbour of nearest) {
    const hidden = neighbour?.hiddenField;
    if (!hidden || neighbour.text || matchesSelector(hidden, "[type=file], [type=checkbox]")) {
      continue;
    }
    const label = nativeLabels(hidden).find(isVisible);
    const text = label ? labelLine(label, true) : hidden === neighbour.el && hidden.ariaLabel;
    if (text) return text;
  }
  return "";
}

/**
 * Returns true if a neighbour is another part of the same entry, such as a slider's second thumb
 * or the country before a telephone number. The parts share one label.
 * @param {Neighbour} neighbour
 * @param {DOMRect} box
 */
function isPartner(neighbour, box) {
  return !neighbour.text && areLevel(neighbour.box, box);
}

/**
 * Returns true if a neighbour's text is in the flow of the page. Text that is placed by hand is a
 * part of the widget, such as a mark on a slider.
 * @param {Neighbour} neighbour
 */
function isPlainBlock({ el }) {
  return !el || !/absolute|fixed/.test(getComputedStyle(el).position);
}

/**
 * Returns the neighbour before a field that labels it.
 * @param {Neighbour[]} before
 * @param {DOMRect} box The box of `scope`.
 * @param {{field: Element, scope: Element, leftmost: boolean}} options `leftmost` prefers the first
 *   text of the line to the nearest, as in a row of a list.
 */
function labelBefore(before, box, { field, scope, leftmost }) {
  /** @type {Neighbour[]} */
  const usable = [];
  /** @type {(Element | undefined)[]} */
  const partners = [];
  let top = box.top;
  for (const neighbour of before) {
    if (neighbour.large || (neighbour.field && (usable.length || !isPartner(neighbour, box)))) {
      break;
    }
    partners.push(neighbour.field);
    if (!neighbour.text) continue;
    const other = neighbour.label instanceof HTMLLabelElement && neighbour.label.control;
    if (other && other !== field && isInUse(other)) {
      if (!isWithin(other, scope) && !partners.includes(other)) break;
    }
    const isAbove =
      neighbour.box.bottom <= box.bottom &&
      top - neighbour.box.bottom <= MAX_GAP &&
      neighbour.box.left < box.right &&
      neighbour.box.right > box.left - MAX_GAP;
    if (!(isAbove || areLevel(neighbour.box, box))) continue;
    if (neighbour.label) return neighbour;
    if (!isPlainBlock(neighbour)) continue;
    if (neighbour.el && roleOf(neighbour.el) === "heading" && holdsOtherUsedField(scope, field)) {
      break;
    }
    usable.push(neighbour);
    top = Math.min(top, neighbour.box.top);
    if (usable.length > (leftmost ? 5 : 2)) break;
  }
  let [best] = usable;
  const level = usable.filter((neighbour) => areLevel(neighbour.box, box));
  if (leftmost && level.length) best = level[level.length - 1];
  else if (usable[1] && isDescriptionOf(usable[1], best)) best = usable[1];
  return best?.text.length <= MAX_LENGTH && !best.text.endsWith("://") ? best : undefined;
}

/**
 * Returns true if a field shares an ancestor with another. A heading above that is a section's
 * title, and the label of neither.
 * @param {Element} scope
 * @param {Element} field
 */
function holdsOtherUsedField(scope, field) {
  return [...scope.querySelectorAll(FIELD_SELECTOR)].some(
    (other) => !isWithin(other, field) && !isWithin(field, other) && isInUse(other),
  );
}

/**
 * Returns true if a text only explains the one above it, going by its smaller or lighter type.
 * @param {Neighbour} upper
 * @param {Neighbour} lower
 */
function isDescriptionOf(upper, lower) {
  if (!upper.el || !lower.el || roleOf(upper.el) === "heading") return false;
  const [a, b] = [upper.el, lower.el].map((el) => getComputedStyle(el));
  return parseFloat(b.fontSize) < parseFloat(a.fontSize) || +b.fontWeight < +a.fontWeight;
}

/**
 * Returns the text after a checkbox, radio button or switch, unless the text before it is its label.
 * @param {Neighbour[]} after
 * @param {DOMRect} box
 * @param {string} role
 * @param {Neighbour | undefined} leading
 */
function labelAfterToggle(after, box, role, leading) {
  const line = after.filter((neighbour) => areLevel(neighbour.box, box) && !neighbour.hiddenField);
  const [next] = line;
  if (!next?.text || next.field || next.text.length > 2 * MAX_LENGTH) return undefined;
  if (role === "switch" && /^(on|off|yes|no|enabled|disabled)$/i.test(next.text)) return undefined;
  if (!next.label && !isPlainBlock(next)) return undefined;
  // In "Tea [ ] Milk [ ]" the line ends with a box, so each label comes first.
  const last = line[line.length - 1];
  const labelsComeFirst = last.field && !last.text && TOGGLE_ROLES.has(roleOf(last.field));
  return labelsComeFirst && leading && areLevel(leading.box, box) ? undefined : next;
}

/**
 * Returns the floating label of a field, which follows it in the document but is drawn on it.
 * @param {Neighbour[]} after
 * @param {DOMRect} box
 */
function labelOver([next], box) {
  if (!next?.label || next.field) return undefined;
  const { left, right, top, bottom } = next.box;
  const isOver =
    left < box.right && right > box.left && top < box.bottom - 2 && bottom > box.top - 16;
  return isOver ? next : undefined;
}

/**
 * Returns the ancestor that draws the border of a field that has none of its own, or null.
 * @param {Element} field
 */
function frameAround(field) {
  const surface = clickSurfaceOf(field);
  if (surface !== field && isWithin(field, surface)) return surface;
  const limit = field.getBoundingClientRect().height + 2 * MAX_GAP;
  const frame = closestWhere(field, (el) => {
    if (el.getBoundingClientRect().height > limit) return true;
    const style = getComputedStyle(el);
    return style.borderBottomWidth !== "0px" || style.boxShadow !== "none";
  });
  const fits = frame && frame.getBoundingClientRect().height <= limit;
  return fits && roleOf(field) !== "slider" && !matchesSelector(frame, "tr, li") ? frame : null;
}

/**
 * The column headers of a table or grid, in reading order.
 * @type {(table: Element) => {el: Element, box: DOMRect, text: string}[]}
 */
const headersOf = cachedForCall((table) => {
  const selector =
    table instanceof HTMLTableElement
      ? ":scope > thead > tr > *, :scope > * > tr:first-child:not(:has(> td)) > th:not(:only-child)"
      : "[role=columnheader]";
  return [...table.querySelectorAll(selector)].map((el) => ({
    el,
    box: el.getBoundingClientRect(),
    // The words beside a "Select all" box are not the column's title.
    text: el.querySelector("[type=checkbox]") ? "" : plainText(el).split("\n")[0],
  }));
});

/**
 * Returns the title of a cell's column, which may be empty. Returns null if the table has none.
 * @param {Element} cell
 */
function columnHeaderOf(cell) {
  const table = cell.closest("table, [role=table], [role=grid], [role=treegrid]");
  const headers = table ? headersOf(table) : [];
  if (!headers.length) return null;
  const { left, right } = cell.getBoundingClientRect();
  const header = headers.findLast(
    ({ el, box, text }) => text && el !== cell && box.left < left + 4 && box.right > right - 4,
  );
  return header?.text ?? "";
}
