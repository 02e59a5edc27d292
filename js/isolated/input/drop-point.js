// Chooses where to drop, and keeps that point up to date while the page moves under the drag.
//
// A sortable list makes way for the dragged item, so the destination leaves the place that the item
// should take. The point therefore follows the destination's list, and the destination itself only
// if nothing is being sorted around it.

import { element } from "../dom/handles.js";
import { closestWhere, isWithin, parentOf } from "../dom/tree.js";
import { centreOf } from "./aim-scroll.js";
import { dragRecord, layoutOf } from "./drag-record.js";

/** @import { Point } from "../dom/boxes.js" */
/** @import { DragRecord, Layout } from "./drag-record.js" */

/** How far past an item's middle the pointer goes. Many lists swap two items only then. */
const OVERSHOOT = 3;

/**
 * @typedef {object} DropPlan
 * @property {Point} point
 * @property {number} time When the point was chosen.
 * @property {Map<Element, Layout>} layouts The destination and its ancestors at that time.
 */

/** @type {WeakMap<DragRecord, DropPlan>} */
const plans = new WeakMap();

/**
 * Chooses the point to drop at, once the drag has begun.
 * @param {number} id The destination.
 * @param {Point} aimed The point that aiming at it gave.
 * @param {boolean} isExact True if the caller chose that point.
 * @returns {Point}
 */
export function planDrop(id, aimed, isExact) {
  const record = dragRecord();
  if (!record) return aimed;
  record.destination = element(id);
  const point = isExact ? aimed : pointInList(record, record.destination, aimed);
  const layouts = new Map();
  for (let el = /** @type {Element | null} */ (record.destination); el; el = parentOf(el)) {
    layouts.set(el, layoutOf(el));
  }
  plans.set(record, { point, time: performance.now(), layouts });
  return point;
}

/**
 * Adjusts the point if the source and the destination are in two items of one list.
 * @param {DragRecord} record
 * @param {Element} destination
 * @param {Point} aimed
 * @returns {Point}
 */
function pointInList({ source, grip, layouts }, destination, aimed) {
  const list = source && closestWhere(source, (el) => isWithin(destination, el));
  if (!list) return aimed;
  const [held, other] = [source, destination].map((part) =>
    closestWhere(part, (el) => parentOf(el) === list),
  );
  const from = held && layouts.get(held)?.box;
  const to = other && layouts.get(other)?.box;
  if (!from || !to || held.localName !== other.localName) return aimed;
  const isColumn = Math.abs(from.left - to.left) < 2 && Math.abs(from.width - to.width) < 2;
  if (!isColumn && Math.abs(from.height - to.height) >= 2) return aimed;

  // The destination may be a title near the top of its item, and a list goes by the item's middle.
  // Something much taller than the source is no item, but a list of its own.
  const isItem =
    isColumn &&
    Math.max(from.height, to.height) <= (layouts.get(source)?.box.height ?? 0) * 1.5 + 32;
  const box = (isItem ? other : destination).getBoundingClientRect();
  const centre = centreOf(box);
  if (centre.x < 0 || centre.y < 0 || centre.x >= innerWidth || centre.y >= innerHeight) {
    return aimed;
  }
  /** @param {number} distance */
  const past = (distance) => (Math.abs(distance) < 2 ? 0 : Math.sign(distance) * OVERSHOOT);
  // An item that is held by a handle at its side stays in its column.
  const keepsColumn = isColumn && grip.x > box.left && grip.x < box.right;
  return {
    x: keepsColumn ? grip.x : centre.x + past(to.left - from.left),
    y: centre.y + past(to.top - from.top),
  };
}

/**
 * Returns where the planned point is now, or null if no drop is planned.
 * @returns {Point | null}
 */
export function dropPoint() {
  const record = dragRecord();
  const plan = record && plans.get(record);
  if (!plan) return null;
  /** @param {{time: number} | undefined} change */
  const isRecent = (change) => change !== undefined && change.time > plan.time;
  const chain = [...plan.layouts.keys()];
  const sortedIndex = chain.findLastIndex(
    (el) =>
      !el.isConnected ||
      isRecent(record.attributes.get(el)?.get("style")) ||
      isRecent(record.contents.get(el.parentNode ?? el)),
  );
  const anchor = chain[Math.min(sortedIndex + 1, chain.length - 1)];
  const before = /** @type {Layout} */ (plan.layouts.get(anchor));
  const now = layoutOf(anchor);
  if (!now.box.width && !now.box.height) return plan.point;
  const scrolls = anchor === chain[0] ? 0 : 1;
  const x = now.box.x - before.box.x - (now.scrollLeft - before.scrollLeft) * scrolls;
  const y = now.box.y - before.box.y - (now.scrollTop - before.scrollTop) * scrolls;
  return { x: plan.point.x + x, y: plan.point.y + y };
}
