// The work that the page has scheduled and not yet done.
//
// Each piece of work has a key and an expiry time. After that time it is not waited for, so work
// that never finishes cannot keep the page busy.

import { nativeSetTimeout, now, Promise, SafeMap, SafeSet } from "./builtins.js";

/** The longest delay that is waited for, in milliseconds. */
export const MAX_DELAY = 500;

/**
 * The expiry times by key.
 * @type {Map<unknown, number>}
 */
const pending = new SafeMap();

/** @type {Set<() => void>} */
const waiters = new SafeSet();

/**
 * @param {unknown} key
 * @param {number} expiry
 */
export function addWork(key, expiry) {
  pending.set(key, expiry);
}

/** @param {unknown} key */
export function finishWork(key) {
  if (!pending.delete(key) || pending.size) return;
  waiters.forEach((wake) => wake());
}

/**
 * Adds work that lasts until the returned function is called, or the timeout has passed.
 * @param {number} timeout
 */
export function expectWork(timeout) {
  const key = {};
  addWork(key, now() + timeout);
  return () => finishWork(key);
}

/** @param {unknown} key */
export function isPending(key) {
  return pending.has(key);
}

/**
 * Drops the work that has expired. Returns the time at which the rest expires, or 0 if there is
 * none.
 */
export function busyUntil() {
  const time = now();
  let latest = 0;
  pending.forEach((expiry, key) => {
    if (expiry <= time) pending.delete(key);
    else if (expiry > latest) latest = expiry;
  });
  return latest;
}

/** Returns the keys of the work that has not expired. */
export function pendingKeys() {
  const keys = new SafeSet();
  if (busyUntil()) pending.forEach((_, key) => keys.add(key));
  return keys;
}

/**
 * Waits until all work has finished or expired, or the timeout has passed.
 * @param {number} timeout
 */
export function waitForWork(timeout) {
  return new Promise((resolve) => {
    const wake = () => resolve(waiters.delete(wake));
    waiters.add(wake);
    const timeLeft = busyUntil() - now();
    nativeSetTimeout(wake, timeLeft < timeout ? timeLeft : timeout);
  });
}
