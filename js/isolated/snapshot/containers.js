// Decides how an element that is not a control appears in the outline. A group gets a line above
// its content, the cells of a table row share a line, and a heading or an image becomes one line.

import { nameOf } from "../aria/names.js";
import { roleOf } from "../aria/roles.js";
import { hasArea } from "../dom/boxes.js";
import { normalizeSpace, wordSet } from "../strings.js";
import { withoutRepeatsOf } from "./items.js";

/** @import { Item } from "./items.js" */

/** Containers that get a line whenever they have content. */
const GROUP_ROLES = wordSet(
  "alert alertdialog banner complementary contentinfo dialog grid main menu menubar " +
    "navigation radiogroup search status table tablist tree treegrid tooltip",
);

/** Containers that get a line only if they have a name. */
const NAMED_GROUP_ROLES = wordSet(
  "application article feed figure form group list log region tabpanel toolbar",
);

const CELL_ROLES = wordSet("cell gridcell columnheader rowheader");

/**
 * Turns the items inside an element into the items that represent the element.
 * @typedef {(content: Item[]) => Item[]} Wrapper
 */

/**
 * Returns the wrapper for an element, or null if its content goes into the outline as it is.
 * @param {Element} el
 * @param {string} role
 * @returns {Wrapper | null}
 */
export function wrapperFor(el, role) {
  if (role === "generic" || role === "paragraph" || role === "listitem") return null;
  if (role === "row") return (content) => (isInLayoutTable(el) ? content : rowItems(el, content));
  if (CELL_ROLES.has(role)) return (content) => cellItems(el, content);
  if (role === "iframe") return () => (hasArea(el) ? [{ role, name: nameOf(el, role), el }] : []);
  if (role === "progressbar" || role === "meter") {
    return (content) => [{ role, name: nameOf(el, role), el, children: content }];
  }

  const isLeaf = role === "heading" || role === "img";
  if (!isLeaf && !GROUP_ROLES.has(role) && !NAMED_GROUP_ROLES.has(role)) return null;
  const name = nameOf(el, role) || (role.endsWith("dialog") ? headingOf(el) : "");
  if (!name && (!GROUP_ROLES.has(role) || (role === "table" && isInLayoutTable(el)))) return null;
  if (isLeaf) return (content) => [{ role, name, el, children: withoutRepeatsOf(content, name) }];
  return (content) => groupItems({ role, name, el }, content);
}

/**
 * Returns the text of the first heading in a dialog, which is what a person calls it.
 * @param {Element} dialog
 */
function headingOf(dialog) {
  const heading = dialog.querySelector("h1, h2, h3, h4, h5, h6, [role=heading]");
  return heading?.checkVisibility() ? nameOf(heading) : "";
}

/**
 * Puts a group above its content. A nameless group with one run of text takes that text as its
 * name.
 * @param {Item} group
 * @param {Item[]} content
 * @returns {Item[]}
 */
function groupItems(group, content) {
  const children = content.filter((item) => item.role !== "text" || item.name !== group.name);
  if (!group.name && children.length === 1 && children[0].role === "text") {
    return [{ ...group, name: children[0].name }];
  }
  return content.length ? [{ ...group, children }] : [];
}

/**
 * Joins the content of a cell into one run of text, if it is all text.
 * @param {Element} el
 * @param {Item[]} content
 * @returns {Item[]}
 */
function cellItems(el, content) {
  if (isInLayoutTable(el) || content.some((item) => item.role !== "text")) return content;
  return [{ role: "text", name: content.map((item) => item.name).join(" "), el }];
}

/**
 * Joins a row's adjacent text cells with ` | `. The leading text becomes the row's name, so a row
 * without controls is one line.
 * @param {Element} el
 * @param {Item[]} content
 * @returns {Item[]}
 */
function rowItems(el, content) {
  /** @type {Item[]} */
  const joined = [];
  for (const item of content) {
    const last = joined.at(-1);
    if (item.role === "text" && last?.role === "text") last.name += ` | ${item.name}`;
    else joined.push(item);
  }
  const children = joined.filter((item) => item.role !== "text" || /[^ |]/.test(item.name));
  for (const item of children) if (item.role === "text") item.name = normalizeSpace(item.name);
  const name = children[0]?.role === "text" ? (children.shift()?.name ?? "") : "";
  return name || children.length > 1 ? [{ role: "row", name, el, children }] : children;
}

/**
 * Returns the content of a row item, with its name as a run of text again.
 * @param {Item} row
 * @returns {Item[]}
 */
export function unwrapRow(row) {
  return [{ role: "text", name: row.name, el: row.el }, ...(row.children ?? [])];
}

/**
 * The cached answers of `isInLayoutTable`, by table.
 * @type {WeakMap<Element, boolean>}
 */
const layoutTables = new WeakMap();

/**
 * Returns true if the element belongs to a table that only arranges the page, as on old sites and
 * in email.
 * @param {Element} part A table, or a row or cell of one.
 */
function isInLayoutTable(part) {
  const table = !part.hasAttribute("role") && part.closest("table");
  if (!table) return false;
  let layout = layoutTables.get(table);
  if (layout === undefined) {
    const headed = table.querySelector(":scope > caption, :scope > * > tr > th");
    layout =
      roleOf(table) === "none" || (!headed && table.querySelector("table, h1, h2, h3") !== null);
    layoutTables.set(table, layout);
  }
  return layout;
}
