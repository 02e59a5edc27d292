// Finds the busy marks that an action has put up, so that settling can wait for them to go.
//
// A busy mark is an element with `aria-busy`, a progress bar, or a status or an icon whose words
// trail off, as in "Saving…". One that was there before the action is not waited for. A bar with a
// value often stays for good, as a wizard's does, so it counts only while it moves.

import { isInViewport } from "../dom/boxes.js";
import { describeElement } from "../dom/describe.js";
import { isVisible } from "../dom/visibility.js";
import { watchedRootList } from "./announcements.js";

const BUSY_SELECTOR = "[aria-busy=true], progress, [role=progressbar]";

/** The elements that are busy marks if their words end with an ellipsis. */
const WORDED_SELECTOR = "[role=status], [role=img][aria-label], svg[aria-label]";

/** How long a bar is given to move after it has appeared or changed once, in milliseconds. */
const FIRST_MOVE_TIMEOUT = 600;

/** How long a bar that has been moving may stand still, in milliseconds. */
const NEXT_MOVE_TIMEOUT = 2000;

/**
 * A mark's state: "busy" if it has no value, "done" if it is full, and otherwise its value.
 * @typedef {"busy" | "done" | number} Progress
 */

/**
 * The marks as they were before the actions that are being waited for.
 * @type {Map<Element, Progress>}
 */
let before = new Map();

/**
 * The last value of each bar that has changed, the time of that change, and the number of changes.
 * @type {Map<Element, {value: number, at: number, changes: number}>}
 */
const moves = new Map();

let isWatching = false;

/**
 * The marks that were still up when settling last ended.
 * @type {Element[]}
 */
let overdue = [];

/** @type {Element[]} */
let awaited = [];

/**
 * @param {Element} el
 * @returns {Progress}
 */
function progressOf(el) {
  if (el.getAttribute("aria-busy") === "true") return "busy";
  if (!el.matches(BUSY_SELECTOR)) return "busy";
  if (el instanceof HTMLProgressElement) {
    if (el.position < 0) return "busy";
    return el.position < 1 ? el.value : "done";
  }
  const value = Number.parseFloat(el.getAttribute("aria-valuenow") ?? "");
  if (Number.isNaN(value)) return "busy";
  return value < Number(el.getAttribute("aria-valuemax") ?? 100) ? value : "done";
}

/** @param {Element} el */
function trailsOff(el) {
  const words = (el.getAttribute("aria-label") ?? el.textContent).trim();
  return words.length < 60 && /\p{L}\s?(\.\.\.|\u2026)$/u.test(words);
}

/** Returns the marks that are shown, with their states. */
function shownMarks() {
  /** @type {Map<Element, Progress>} */
  const marks = new Map();
  for (const root of watchedRootList()) {
    for (const el of root.querySelectorAll(`${BUSY_SELECTOR}, ${WORDED_SELECTOR}`)) {
      if (!el.matches(BUSY_SELECTOR) && !trailsOff(el)) continue;
      // A region that is being filled may have no size yet, while an unused bar often has none.
      const isShown = el.getAttribute("aria-busy") === "true" || isVisible(el);
      if (isShown && el.checkVisibility({ opacityProperty: true, visibilityProperty: true })) {
        marks.set(el, progressOf(el));
      }
    }
  }
  return marks;
}

/**
 * Notes a bar's value, and returns true if the bar may still be moving.
 * @param {Element} bar
 * @param {number} value
 */
function isMoving(bar, value) {
  let move = moves.get(bar);
  if (move?.value !== value) {
    move = { value, at: performance.now(), changes: (move?.changes ?? 0) + 1 };
    moves.set(bar, move);
  }
  const timeout = move.changes > 1 ? NEXT_MOVE_TIMEOUT : FIRST_MOVE_TIMEOUT;
  return performance.now() - move.at < timeout;
}

/**
 * Describes the surest of the marks, or returns null if there is none.
 * @param {Element[]} marks
 */
function describeMark(marks) {
  const declared = marks.find((el) => el.matches(BUSY_SELECTOR));
  if (!marks.length) return null;
  return { element: describeElement(declared ?? marks[0]), declared: declared !== undefined };
}

/** Notes the marks that are up before an action, unless an earlier action is still to settle. */
export function watchBusyMarks() {
  if (isWatching) return;
  isWatching = true;
  before = shownMarks();
}

/** Describes a mark that the actions have put up and that is still there, or returns null. */
export function newBusyMark() {
  awaited = [];
  for (const [el, progress] of shownMarks()) {
    if (progress === "done" || progress === before.get(el)) continue;
    // The loader at the end of an endless list turns until it is scrolled to.
    const box = el.getBoundingClientRect();
    if (box.width && box.height && !isInViewport(box)) continue;
    if (progress === "busy" || isMoving(el, progress)) awaited.push(el);
  }
  return describeMark(awaited);
}

/** Ends the wait, so that the marks that are up now are not waited for again. */
export function stopWatchingBusyMarks() {
  if (awaited.length) overdue = awaited;
  before = shownMarks();
  awaited = [];
  moves.clear();
  isWatching = false;
}

/** Describes a mark that outlasted an earlier wait and is still there, or returns null. */
export function overdueBusyMark() {
  const marks = shownMarks();
  overdue = overdue.filter((el) => (marks.get(el) ?? "done") !== "done");
  return describeMark(overdue);
}
