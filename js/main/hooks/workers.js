// Notes whether the page is waiting for a worker's answer.
//
// That alone is not waited for, because many messages never get an answer. But it makes a busy mark
// worth a look, even on a page that has only just loaded.

import { addListener, apply, SafeWeakMap } from "./builtins.js";
import { patch } from "./patch.js";

/**
 * Whether each worker has yet to answer since it was last sent a message.
 * @type {WeakMap<Worker, boolean>}
 */
const isAwaited = new SafeWeakMap();

let awaitedCount = 0;

export function awaitsWorker() {
  return awaitedCount > 0;
}

export function trackWorkers() {
  patch(Worker.prototype, "postMessage", (original, worker, args) => {
    const result = apply(original, worker, args);
    if (isAwaited.get(worker)) return result;
    isAwaited.set(worker, true);
    awaitedCount++;
    const onAnswer = () => {
      isAwaited.set(worker, false);
      awaitedCount--;
    };
    addListener(worker, "message", onAnswer, { __proto__: null, once: true });
    return result;
  });
}
