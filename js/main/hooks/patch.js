// Patches the page's built-in functions and adds listeners, in a way that can be undone.

import { addListener, removeListener, SafeSet } from "./builtins.js";

/**
 * Runs in place of a patched function.
 * @typedef {(original: Function, self: any, args: any[]) => unknown} Interceptor
 */

/** @type {Set<() => void>} */
const undoSteps = new SafeSet();

/**
 * Intercepts the calls of a method, if it exists. The replacement is a Proxy, so it keeps the
 * original's name and properties.
 * @param {object | undefined} owner
 * @param {string} name
 * @param {Interceptor} interceptor
 */
export function patch(owner, name, interceptor) {
  replace(owner, name, { apply: interceptor });
}

/**
 * Like `patch`, for the calls of a class with `new`.
 * @param {object} owner
 * @param {string} name
 * @param {(original: Function, args: any[], newTarget: Function) => object} interceptor
 */
export function patchConstructor(owner, name, interceptor) {
  replace(owner, name, { construct: interceptor });
}

/**
 * @param {object | undefined} owner
 * @param {string} name
 * @param {ProxyHandler<Function>} traps
 */
function replace(owner, name, traps) {
  const methods = /** @type {Record<string, Function> | undefined} */ (owner);
  const original = methods?.[name];
  if (!methods || typeof original !== "function") return;
  // Without a prototype, nothing that the page adds to `Object.prototype` becomes a trap.
  const handler = { __proto__: null, ...traps };
  const patched = new Proxy(original, handler);
  methods[name] = patched;
  undoSteps.add(() => {
    if (methods[name] === patched) methods[name] = original;
  });
}

/**
 * Adds a listener to the window that runs before those of the page.
 * @param {string} type
 * @param {(event: Event) => unknown} listener
 */
export function listen(type, listener) {
  addListener(window, type, listener, true);
  undoSteps.add(() => removeListener(window, type, listener, true));
}

/** Undoes every `patch` and `listen`. A method that the page has since replaced is left alone. */
export function removePatches() {
  undoSteps.forEach((undo) => undo());
}
