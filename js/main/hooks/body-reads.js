// Tracks the reading of response bodies and streams as pending work. The browser never reports the
// end of a fetch whose body nobody reads, so we wait for the read instead of the request.

import { apply, now, SafeWeakMap, then } from "./builtins.js";
import { patch } from "./patch.js";
import { addWork, finishWork, MAX_DELAY } from "./pending-work.js";

/**
 * Tracks a promise, and returns a derived one for the page to use. That way a rejection that the
 * page ignores is still reported as unhandled.
 * @param {Promise<unknown>} promise
 * @param {number} expiry
 */
function trackPromise(promise, expiry) {
  addWork(promise, expiry);
  const onValue = (/** @type {unknown} */ value) => {
    finishWork(promise);
    return value;
  };
  const onError = (/** @type {unknown} */ error) => {
    finishWork(promise);
    throw error;
  };
  return then(promise, onValue, onError);
}

export function trackBodyReads() {
  for (const name of ["arrayBuffer", "blob", "bytes", "formData", "json", "text"]) {
    patch(Response.prototype, name, (original, self, args) =>
      trackPromise(apply(original, self, args), now() + 10000),
    );
  }

  /**
   * When each stream was first read. A stream may never end, so only its beginning is waited for.
   * @type {WeakMap<object, number>}
   */
  const firstReads = new SafeWeakMap();
  patch(ReadableStreamDefaultReader.prototype, "read", (original, self, args) => {
    const promise = apply(original, self, args);
    if (typeof self !== "object" || self === null) return promise;
    if (!firstReads.has(self)) firstReads.set(self, now());
    const expiry = (firstReads.get(self) ?? 0) + MAX_DELAY;
    return expiry > now() ? trackPromise(promise, expiry) : promise;
  });
}
