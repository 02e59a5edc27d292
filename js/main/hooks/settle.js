// Tells Rust whether the page still has work to do. Each call waits only briefly, and Rust calls
// again for as long as the page is busy.

import { FRAME_TIMEOUT, hasLayoutObservers } from "./browser-tasks.js";
import { nativeRequestFrame, nativeSetTimeout, postTask, Promise } from "./builtins.js";
import { busyUntil, isPending, pendingKeys, waitForWork } from "./pending-work.js";
import { takeIdleRequest } from "./timers.js";
import { awaitsWorker } from "./workers.js";

/**
 * @typedef {object} Activity
 * @property {boolean} busy True if work is still pending.
 * @property {boolean} moved True if some work finished during the call.
 */

/** False in a sandboxed frame, which answers our calls but never runs a callback. */
const scriptsEnabled = !matchMedia("(scripting: none)").matches;

/** Lets the tasks that are already queued run, such as the slices of a framework's render. */
function runQueuedTasks() {
  return new Promise((resolve) => {
    void postTask(() => resolve(null), { priority: "background" });
    nativeSetTimeout(resolve, 200);
  });
}

/**
 * Waits briefly for the pending work.
 * @returns {Promise<Activity>}
 */
export async function quiet() {
  if (!scriptsEnabled) return { busy: false, moved: false };
  await runQueuedTasks();
  const before = pendingKeys();
  if (!before.size) return { busy: false, moved: false };
  // After input, the browser runs no idle callback until it has rendered a frame, so ask for one.
  if (takeIdleRequest()) nativeRequestFrame(() => {});
  await waitForWork(100);
  await runQueuedTasks();
  let moved = false;
  before.forEach((key) => {
    moved ||= !isPending(key);
  });
  return { busy: busyUntil() > 0, moved };
}

/**
 * Like `quiet`, but if the page has layout observers, also waits for a frame and for the work that
 * they then start. `worker` is true if a worker has yet to answer the page.
 * @returns {Promise<Activity & {worker: boolean}>}
 */
export async function settled() {
  const first = await quiet();
  if (first.busy || !hasLayoutObservers()) return { ...first, worker: awaitsWorker() };
  await new Promise((resolve) => {
    nativeRequestFrame(resolve);
    nativeSetTimeout(resolve, FRAME_TIMEOUT);
  });
  const second = await quiet();
  return { busy: second.busy, moved: first.moved || second.moved, worker: awaitsWorker() };
}
