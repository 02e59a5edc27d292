// Tracks what each ref meant when a snapshot showed it.
//
// Pages reuse elements: a list may redraw a row with another record's data. So a ref stands for an
// element together with its role, name and row, and goes stale when any of them changes. The
// exception is the control that the last action was on, which may rename itself, as "Play" becomes
// "Pause".

import { nameOf } from "../aria/names.js";
import { isControl, roleOf } from "../aria/roles.js";
import { elementIfAlive, newId } from "../dom/handles.js";
import { closestWhere } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { Refusal } from "../refusal.js";
import { Outline } from "./outline.js";
import { rowLabelCandidates, rowText } from "./row-text.js";

/** @import { Item } from "./items.js" */
/** @import { RowLabel } from "./row-text.js" */

/**
 * @typedef {object} RefRecord
 * @property {number} id
 * @property {string} role
 * @property {string} name
 * @property {RowLabel} [row] The label shown as `in=`. Without one, the row that the control is in,
 *   because even a list's only row can be reused.
 * @property {boolean} rowShown True if a snapshot showed `row`.
 */

/** @type {WeakMap<Element, RefRecord>} */
const refRecords = new WeakMap();

/**
 * The control that the last action was on.
 * @type {Element | null}
 */
let lastActionTarget = null;

/**
 * Returns true if a snapshot has given the element a ref.
 * @param {Element} el
 */
export function hasRef(el) {
  return refRecords.has(el);
}

/**
 * Returns the id for a control that a snapshot lists. The control keeps its id for as long as it
 * means the same.
 * @param {Item} item
 */
export function assignRef(item) {
  const { el, role, name, row } = item;
  let record = refRecords.get(el);
  if (!record || describeChange(el, record, role, name)) {
    record = { id: newId(el), role, name, rowShown: false };
  }
  if (row || !record.row) {
    Object.assign(record, { row: row ?? enclosingRow(el), rowShown: Boolean(row) });
  }
  record.name = name;
  refRecords.set(el, record);
  return record.id;
}

/**
 * Returns the label of the row that a control is in. A link needs none, since its address already
 * identifies its record.
 * @param {Element} el
 */
function enclosingRow(el) {
  return el.localName === "a" || !el.closest("tr, li, [role=row]")
    ? undefined
    : rowLabelCandidates(el)[0];
}

/**
 * Describes how a control differs from what the snapshot showed. Returns an empty string if it does
 * not.
 * @param {Element} el
 * @param {RefRecord} was
 * @param {string} role
 * @param {string} name
 */
function describeChange(el, was, role, name) {
  const wasActedOn = el === lastActionTarget;
  if (role !== was.role || (name !== was.name && !wasActedOn)) return `it is now [${role}] ${name}`;
  const row = was.row && (was.rowShown || !wasActedOn) ? rowText(el, was.row.path) : undefined;
  return row === undefined || row === was.row?.text
    ? ""
    : `its row was ${JSON.stringify(was.row?.text)} and is now ${JSON.stringify(row)}`;
}

/**
 * Returns the role and name that a snapshot would show for the control at this moment.
 * @param {Element} el
 * @param {RefRecord} was
 */
function currentLine(el, was) {
  const role = roleOf(el);
  if (isControl(el, role)) return { role, name: nameOf(el, role) };
  if (!isVisible(el)) return was;
  return new Outline(el).items.find((item) => item.el === el && item.control) ?? was;
}

/**
 * Returns the element behind a ref, with its line. Refuses if the ref has gone stale.
 * @param {number} id
 */
export function resolveRef(id) {
  const el = elementIfAlive(id);
  const was = el && refRecords.get(el);
  /** @param {string} why */
  const stale = (why) => new Refusal("STALE_REF", why, { permanent: true });
  if (!el?.isConnected || !was) throw stale("its element has left the page");
  if (was.id !== id) throw stale(`its element is now [${was.role}] ${was.name}, under another ref`);
  const now = currentLine(el, was);
  const change = describeChange(el, was, now.role, now.name);
  if (change) throw stale(change);
  return { el, role: now.role, name: now.name, row: was.rowShown ? was.row?.text : undefined };
}

/**
 * Notes the element that the next action is on. First records whatever the last action changed in
 * its own control, so that this ref stays valid.
 * @param {Element | null} next
 */
export function setActionTarget(next) {
  const was = lastActionTarget?.isConnected && refRecords.get(lastActionTarget);
  if (lastActionTarget && was) {
    was.name = currentLine(lastActionTarget, was).name;
    if (!was.rowShown) was.row = enclosingRow(lastActionTarget);
  }
  lastActionTarget = next && closestWhere(next, (el) => hasRef(el));
}
