// Recognises timers that repeat forever, such as polls and animations, so that they are not waited
// for.
//
// A timer is identified by the stack that set it. Its firings are counted twice: by stack and
// delay, and by stack alone, which catches a poll whose delay varies.

import { now } from "./builtins.js";

/** A timer that has fired this often with the same stack and delay is a poll. */
const REPEATS = 3;

/**
 * The same for any delay. It is higher, because a framework sets all its timers from a few places.
 */
const REPEATS_AT_ANY_DELAY = 10;

/**
 * A poll repeats for at least this many milliseconds. A shorter burst of timers is one job that was
 * split into slices.
 */
const MIN_POLL_SPAN = 400;

/**
 * How often a timer has fired, and the times at which the series began and last fired.
 * @typedef {{fired: number, first: number, last: number}} Streak
 */

/**
 * The key is a delay followed by a stack, or a stack alone.
 * @type {Map<string, Streak>}
 */
const streaks = new Map();

let actionHasBegun = false;

/** Returns true once any action has begun in this document. */
export function hasActed() {
  return actionHasBegun;
}

/**
 * @param {Streak | undefined} streak
 * @param {number} repeats
 * @param {number} span
 */
function hasRepeated(streak, repeats, span) {
  return streak !== undefined && streak.fired >= repeats && streak.last - streak.first >= span;
}

/**
 * Returns true if a callback that is being scheduled continues a poll or an animation.
 * @param {"timer" | "frame" | "idle"} kind
 * @param {string} stack
 * @param {number} delay
 */
export function isPoll(kind, stack, delay) {
  const span = kind === "timer" ? MIN_POLL_SPAN : 0;
  return (
    hasRepeated(streaks.get(`${delay} ${stack}`), REPEATS, span) ||
    hasRepeated(streaks.get(stack), REPEATS_AT_ANY_DELAY, 1000)
  );
}

/**
 * @param {string} stack
 * @param {number} delay
 */
export function countFiring(stack, delay) {
  extendStreak(`${delay} ${stack}`, delay);
  extendStreak(stack, delay);
}

/**
 * @param {string} key
 * @param {number} delay
 */
function extendStreak(key, delay) {
  if (streaks.size > 500) streaks.clear();
  const streak = streaks.get(key) ?? { fired: 0, first: now() - delay, last: 0 };
  streaks.set(key, { fired: streak.fired + 1, first: streak.first, last: now() });
}

/** Resets the counts for a new action, except those of the polls that are still running. */
export function beginAction() {
  actionHasBegun = true;
  for (const [key, streak] of streaks) {
    const repeats = /^\d/.test(key) ? REPEATS : REPEATS_AT_ANY_DELAY;
    if (!hasRepeated(streak, repeats, MIN_POLL_SPAN) || now() - streak.last > 1000) {
      streaks.delete(key);
    }
  }
}
