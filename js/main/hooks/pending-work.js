// The work that the page has scheduled and not yet done.
//
// Each piece of work has a key and an expiry time. After that time it is not waited for, so work
// that never finishes cannot keep the page busy.

import { nativeSetTimeout, now } from "./builtins.js";

/** The longest delay that is waited for, in milliseconds. */
export const MAX_DELAY = 500;

/**
 * The expiry times by key.
 * @type {Map<unknown, number>}
 */
const pending = new Map();

/** @type {(() => void)[]} */
let waiters = [];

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
  for (const wake of waiters.splice(0)) wake();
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
  for (const [key, expiry] of pending) {
    if (expiry <= now()) pending.delete(key);
  }
  return Math.max(0, ...[...pending.values()].slice(-1000));
}

/** Returns the keys of the work that has not expired. */
export function pendingKeys() {
  return busyUntil() ? [...pending.keys()] : [];
}

/**
 * Waits until all work has finished or expired, or the timeout has passed.
 * @param {number} timeout
 */
export async function waitForWork(timeout) {
  await new Promise((resolve) => {
    waiters.push(() => resolve(null));
    nativeSetTimeout(resolve, Math.min(timeout, busyUntil() - now()));
  });
  waiters = [];
}
