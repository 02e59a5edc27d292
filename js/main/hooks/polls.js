// Recognises timers that repeat forever, such as polls and animations, so that they are not waited
// for.
//
// A timer is identified by the stack that set it. Its firings are counted twice: by stack and
// delay, and by stack alone, which catches a poll whose delay varies.

import { now, SafeMap } from "./builtins.js";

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
 * How much later than asked a timer may fire, in milliseconds, and still have it count towards the
 * span. Otherwise a busy machine would stretch a short burst into a poll.
 */
const MAX_LATENESS = 10;

/**
 * How often a timer has fired, how long the series has lasted, and when it last fired.
 * `repeats` is the number of firings that makes it a poll.
 * @typedef {{fired: number, span: number, last: number, repeats: number}} Streak
 */

/**
 * The key is a delay followed by a stack, or a stack alone.
 * @type {Map<string, Streak>}
 */
const streaks = new SafeMap();

let actionHasBegun = false;

/** Returns true once any action has begun in this document. */
export function hasActed() {
  return actionHasBegun;
}

/**
 * @param {Streak | undefined} streak
 * @param {number} span
 */
function hasRepeated(streak, span) {
  return streak !== undefined && streak.fired >= streak.repeats && streak.span >= span;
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
    hasRepeated(streaks.get(`${delay} ${stack}`), span) || hasRepeated(streaks.get(stack), 1000)
  );
}

/**
 * @param {string} stack
 * @param {number} delay
 */
export function countFiring(stack, delay) {
  extendStreak(`${delay} ${stack}`, delay, REPEATS);
  extendStreak(stack, delay, REPEATS_AT_ANY_DELAY);
}

/**
 * @param {string} key
 * @param {number} delay
 * @param {number} repeats
 */
function extendStreak(key, delay, repeats) {
  if (streaks.size > 500) streaks.clear();
  const streak = streaks.get(key) ?? { fired: 0, span: 0, last: now() - delay };
  const gap = now() - streak.last;
  const span = streak.span + (gap < delay + MAX_LATENESS ? gap : delay + MAX_LATENESS);
  streaks.set(key, { fired: streak.fired + 1, span, last: now(), repeats });
}

/** Resets the counts for a new action, except those of the polls that are still running. */
export function beginAction() {
  actionHasBegun = true;
  streaks.forEach((streak, key) => {
    if (!hasRepeated(streak, MIN_POLL_SPAN) || now() - streak.last > 1000) streaks.delete(key);
  });
}
