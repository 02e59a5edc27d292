// Turns the outline into the lines of a snapshot. Rust numbers the refs and formats the text.

import { headingLevel, isControl } from "../aria/roles.js";
import { statesOf } from "../aria/states.js";
import { shownValue } from "../aria/value.js";
import { boxesOf, isOnScreen } from "../dom/boxes.js";
import { isCovered } from "../dom/covered.js";
import { frameIdOf } from "../dom/frames.js";
import { element, idOf, scopeOf } from "../dom/handles.js";
import { clickSurfaceOf } from "../dom/labels.js";
import { closestWhere } from "../dom/tree.js";
import { normalizeSpace, truncate } from "../strings.js";
import { isDraggable } from "./clickables.js";
import { Outline } from "./outline.js";
import { assignRef, hasRef } from "./refs.js";

/** @import { Item } from "./items.js" */

/**
 * @typedef {object} Line
 * @property {number} depth
 * @property {string} role
 * @property {string} name
 * @property {number} [id] The element's id. Only controls have one.
 * @property {string[]} [states]
 * @property {number} [level] A heading's level.
 * @property {string} [value]
 * @property {string[]} [options]
 * @property {string} [row] The text to show as `in=`.
 * @property {string} [hint] A clue to the purpose of a nameless control.
 * @property {string} [destination] Where a link leads, if other links have its name.
 * @property {string} [url]
 * @property {string} [frame] The id of the frame whose lines go below this one.
 * @property {boolean} [offscreen]
 * @property {number} [marked] The id from `SnapshotOptions.mark` that this line represents.
 */

/**
 * @typedef {object} SnapshotOptions
 * @property {boolean} urls Include the addresses of links.
 * @property {boolean} viewport Set `offscreen` on each line.
 * @property {number[]} mark The ids of elements whose lines are to be marked.
 * @property {boolean} once No later step can use the refs, so they need not be tracked.
 */

const MAX_OPTIONS = 20;

/**
 * Returns the lines for an element, or for the whole document if `scope` is null.
 * @param {number | null} scope
 * @param {SnapshotOptions} options
 */
export function snapshot(scope, options) {
  const outline = new Outline(scopeOf(scope));
  const marked = new Map(options.mark.map((id) => [lineElement(element(id)), id]));
  return outline.lines.map(([item, depth]) => {
    const { el, role, name } = item;
    /** @type {Line} */
    const line = { depth, role, name };
    if (item.control) {
      line.id = options.once ? idOf(el) : assignRef(item);
      describeControl(item, line, outline.modal);
    }
    if (role === "heading") line.level = headingLevel(el);
    if (role === "progressbar" || role === "meter") line.value = shownValue(el, role) ?? undefined;
    if (role === "iframe") {
      line.frame = frameIdOf(el);
      line.states = isCovered(el, outline.modal) ? ["covered"] : [];
    }
    if (options.urls && role === "link" && "href" in el && typeof el.href === "string") {
      line.url = truncate(el.href, 500);
    }
    if (options.viewport) {
      line.offscreen = !boxesOf(item.start ?? clickSurfaceOf(el)).some((box) =>
        isOnScreen(box, el),
      );
    }
    if (item.control && marked.size) line.marked = marked.get(el);
    return line;
  });
}

/**
 * Returns the element whose line represents this one, such as the button around a piece of text.
 * @param {Element} el
 */
function lineElement(el) {
  return closestWhere(el, (ancestor) => isControl(ancestor) || hasRef(ancestor)) ?? el;
}

/**
 * Adds a control's states, value, options and row to its line.
 * @param {Item} item
 * @param {Line} line
 * @param {Element | null} modal
 */
function describeControl(item, line, modal) {
  const { el, role, name } = item;
  const states = statesOf(el, role);
  if (item.merged) {
    const isShared = (/** @type {string} */ state) =>
      !/checked|mixed/.test(state) && !states.includes(state);
    states.push(...statesOf(item.merged.el, item.merged.role).filter(isShared));
  }
  if (role === "clickable" && isDraggable(el)) states.push("draggable");
  if (item.onHover) states.push("on-hover");
  if (isCovered(el, modal, item.box)) states.push("covered");
  if (states.length) line.states = states;
  const value = role === "link" || role === "clickable" ? null : shownValue(el, role);
  if (value && value !== name && normalizeSpace(value)) line.value = truncate(value, 1000);
  const options = optionsOf(el);
  if (options?.length) {
    line.options = [...options]
      .slice(0, MAX_OPTIONS)
      .map((option) => truncate(normalizeSpace(option.label || option.value), 80));
    if (options.length > MAX_OPTIONS) line.options.push(`… ${options.length - MAX_OPTIONS} more`);
  }
  if (item.row) line.row = item.row.text;
  line.hint = item.hint;
  line.destination = item.destination;
}

/**
 * Returns the options of a select, or of an input's datalist.
 * @param {Element} el
 */
function optionsOf(el) {
  if (el instanceof HTMLSelectElement) return el.options;
  return el instanceof HTMLInputElement ? el.list?.options : undefined;
}
