// Patches the page's built-in functions and adds listeners, in a way that can be undone.

/**
 * Runs in place of a patched function.
 * @typedef {(original: Function, self: any, args: any[]) => unknown} Interceptor
 */

/** @type {(() => void)[]} */
const undoSteps = [];

/**
 * Intercepts the calls of a method, if it exists. The replacement is a Proxy, so it keeps the
 * original's name and properties.
 * @param {object | undefined} owner
 * @param {string} name
 * @param {Interceptor} interceptor
 */
export function patch(owner, name, interceptor) {
  const methods = /** @type {Record<string, Function> | undefined} */ (owner);
  const original = methods?.[name];
  if (!methods || typeof original !== "function") return;
  const patched = new Proxy(original, { apply: interceptor });
  methods[name] = patched;
  undoSteps.push(() => {
    if (methods[name] === patched) methods[name] = original;
  });
}

/**
 * Adds a listener to the window that runs before those of the page.
 * @param {string} type
 * @param {(event: Event) => unknown} listener
 */
export function listen(type, listener) {
  addEventListener(type, listener, true);
  undoSteps.push(() => removeEventListener(type, listener, true));
}

/** Undoes every `patch` and `listen`. A method that the page has since replaced is left alone. */
export function removePatches() {
  for (const undo of undoSteps) undo();
}
