// Holds a press for as long as the page's own timers ask.
//
// A page that wants a button held before a drag starts a timer at the press, and gives up if the
// pointer moves first. A timer for a long press looks the same, but should not fire in a drag. So a
// drag first waits only for short timers, and for all of them if the page then ignores it.

import { nativeSetTimeout, now, Promise } from "./builtins.js";

/** The longest timer that a first attempt waits for. A long press takes about 500 ms. */
const MAX_SHORT_DELAY = 400;

/** The longest timer that is waited for at all. */
const MAX_LONG_DELAY = 3000;

/** The least time that a long hold takes, for a page that compares times instead. */
const MIN_LONG_HOLD = 1000;

let isWatching = false;

/** When the last short timer, and the last of all timers, will have fired. */
let shortEnd = 0;
let longEnd = 0;

/** Starts to note timers, just before the press. */
export function watchPress() {
  isWatching = true;
  shortEnd = longEnd = 0;
}

/** @param {number} delay The delay of a timer that the page has just set. */
export function notePressTimer(delay) {
  if (!isWatching) return;
  const end = now() + delay;
  if (delay <= MAX_SHORT_DELAY && end > shortEnd) shortEnd = end;
  if (delay <= MAX_LONG_DELAY && end > longEnd) longEnd = end;
}

/**
 * @param {() => number} end Returns the time to wait for.
 * @returns {Promise<unknown>}
 */
function holdUntil(end) {
  return new Promise((resolve) => {
    // A framework may set its timer in a task after the event.
    nativeSetTimeout(() => {
      isWatching = false;
      nativeSetTimeout(resolve, end() - now() + 5);
    }, 0);
  });
}

export function holdShort() {
  return holdUntil(() => shortEnd || now());
}

export function holdLong() {
  const least = now() + MIN_LONG_HOLD;
  return holdUntil(() => (longEnd > least ? longEnd : least));
}
