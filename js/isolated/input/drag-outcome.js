// Decides whether the page took a drag, from what `drag-record.js` saw.

import { describeElement } from "../dom/describe.js";
import { closestWhere, focusedElement, isWithin, parentOf } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { nextFrame } from "../dom/wait.js";
import { isTextField } from "../forms/fields.js";
import { distanceToBox, FOLLOWER_MOVES, lastingChanges } from "./drag-changes.js";
import { awaitDragRest, dragRecord, layoutOf, pixelsOf, REST_TIME } from "./drag-record.js";
import { dropPoint } from "./drop-point.js";

/** @import { DragRecord } from "./drag-record.js" */

/** How long a page that shows nothing yet may still take the drag, in milliseconds. */
const LATE_RESULT_TIMEOUT = 600;

/** Something that stays the same for this long is no clock. */
const CLOCK_TICK = 1100;

/** How far outside a list a drop still belongs to it, such as on its heading. */
const LIST_MARGIN = 60;

/**
 * "taken": something lasting came of it. "elsewhere": the same, but not at either end of the drag.
 * "misplaced": the source ended up `place`, away from the destination. "undone": the page followed
 * the drag, and then all was as before. "unknown": the page accepted a drop or may have drawn
 * something, but shows nothing. "ignored": none of these.
 * @typedef {{state: "taken" | "elsewhere" | "undone" | "unknown" | "ignored"}
 *   | {state: "misplaced", place: string}} DragOutcome
 */

/**
 * @typedef {object} DragFacts
 * @property {boolean} maySelectText The caller gave two points in one element.
 * @property {boolean} hasScrolled Reaching the destination took scrolling.
 */

/**
 * Waits for the page to come to rest after the release, and judges the drag.
 * @param {DragFacts} facts
 * @param {boolean} expectsLateResult The page may yet act on the drag.
 * @returns {Promise<DragOutcome>}
 */
export async function dragOutcome(facts, expectsLateResult) {
  const record = dragRecord();
  if (!record) return { state: "taken" };
  await awaitDragRest();
  if (String(getSelection()) !== record.selection && String(getSelection())) {
    if (facts.maySelectText) return { state: "taken" };
    // The next press on this text would drag the text itself.
    const focused = focusedElement();
    if (!focused || !isTextField(focused)) getSelection()?.removeAllRanges();
  }
  const place = wrongPlace(record);
  if (place) return { state: "misplaced", place };
  const pixels = [...record.pixels].map(([canvas, before]) => [before, pixelsOf(canvas)]);
  if (record.hasInput || pixels.some(([before, now]) => before !== now)) return { state: "taken" };

  const wasFollowed = hasFollower(record);
  // A drag near the edge of a pane scrolls it too, so scrolling counts only as the sole reaction.
  if (!wasFollowed && !facts.hasScrolled && hasPanned(record)) return { state: "taken" };
  const state = await awaitLastingChange(record, expectsLateResult);
  if (state) return { state };
  if (pixels.some(([before]) => before === null)) return { state: "unknown" };
  if (record.isAccepted) return { state: isAcceptedAnywhere(record) ? "undone" : "unknown" };
  return { state: wasFollowed ? "undone" : "ignored" };
}

/**
 * Waits for a change that has stopped changing, and returns the state that it proves, if any. One
 * that goes on and on is the page's own, like a clock or a spinner.
 * @param {DragRecord} record
 * @param {boolean} expectsLateResult
 */
async function awaitLastingChange(record, expectsLateResult) {
  const start = performance.now();
  const giveUp = start + (expectsLateResult ? LATE_RESULT_TIMEOUT : 0);
  for (;;) {
    let isWorthWaiting = performance.now() < giveUp;
    let hasChangedElsewhere = false;
    for (const { time, isOfSource, isLocal } of lastingChanges(record)) {
      const age = performance.now() - time;
      if (isOfSource || (isLocal && age > REST_TIME)) return "taken";
      if (age > CLOCK_TICK) hasChangedElsewhere = true;
      else isWorthWaiting ||= time <= giveUp;
    }
    if (!isWorthWaiting) return hasChangedElsewhere ? "elsewhere" : null;
    await nextFrame();
  }
}

/**
 * Returns true if something followed the pointer, and stopped at the release.
 * @param {DragRecord} record
 */
function hasFollower(record) {
  const restingSince = performance.now() - REST_TIME;
  return [...record.attributes.values()].some((changes) =>
    [...changes.values()].some(({ moves, time }) => moves >= FOLLOWER_MOVES && time < restingSince),
  );
}

/**
 * Returns true if the page showed the drag on its source, but not on the destination. Many pages
 * accept a drop everywhere, only to keep the browser from opening what is dropped.
 * @param {DragRecord} record
 */
function isAcceptedAnywhere({ source, destination, attributes }) {
  const marked = closestWhere(destination, (el) => attributes.has(el));
  if (marked && !isWithin(source, marked)) return false;
  return closestWhere(source, (el) => attributes.has(el)) !== null;
}

/**
 * Returns true if a pane around the source, or inside it, has scrolled.
 * @param {DragRecord} record
 */
function hasPanned({ source, layouts }) {
  if (!source) return false;
  return [...layouts].some(([el, before]) => {
    if (el.scrollLeft === before.scrollLeft && el.scrollTop === before.scrollTop) return false;
    const now = layoutOf(el);
    const distance = Math.hypot(
      now.scrollLeft - before.scrollLeft,
      now.scrollTop - before.scrollTop,
    );
    return distance > 2 && (isWithin(source, el) || isWithin(el, source));
  });
}

/**
 * Says where the source is, if a list took it as the pointer passed and the destination then did
 * not take it over.
 * @param {DragRecord} record
 */
function wrongPlace(record) {
  const { source, destination } = record;
  const item = closestWhere(source, (el) => record.inserted.get(el) === "move");
  const list = item?.isConnected && parentOf(item);
  const point = dropPoint();
  if (!list || !point || !destination?.isConnected) return null;
  if (isWithin(item, destination) || isWithin(destination, item)) return null;
  const items = [...list.children].filter(isVisible);
  const original = record.children
    .get(list)
    ?.filter((node) => items.includes(/** @type {Element} */ (node)));
  if (original?.indexOf(item) === items.indexOf(item)) return null;

  /** @param {Element} el */
  const distanceTo = (el) => distanceToBox(point, el.getBoundingClientRect());
  const index = items.indexOf(item);
  const wanted = items.findIndex((other) => isWithin(destination, other));
  const isThere =
    wanted < 0
      ? distanceTo(list) <= LIST_MARGIN
      : Math.abs(wanted - index) <= 1 || distanceTo(item) <= 0;
  if (isThere) return null;
  return index > 0 ? `after ${describeElement(items[index - 1])}` : `in ${describeElement(list)}`;
}
