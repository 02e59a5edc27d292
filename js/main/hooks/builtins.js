// The built-ins that the hooks use, saved before the page runs.
//
// A page may declare its own `Error` or `Set`, or replace a method of a built-in prototype. Code
// that runs after the page has started must neither break on that nor call the page's function. So
// it uses only what this module exports, and no global, no method of an array and no iterator.

export const { CustomEvent, Error, Event, FocusEvent, Promise, WeakRef } = globalThis;
export const { apply, deleteProperty, ownKeys, set: setProperty } = Reflect;

export const nativeSetTimeout = setTimeout.bind(window);
export const nativeRequestFrame = requestAnimationFrame.bind(window);
export const now = performance.now.bind(performance);
export const postTask = scheduler.postTask.bind(scheduler);

/**
 * Returns a method or a getter as a function that takes its receiver first.
 * @param {object} prototype
 * @param {string} name
 * @returns {(self: any, ...args: any[]) => any}
 */
export function unbind(prototype, name) {
  const descriptor = Object.getOwnPropertyDescriptor(prototype, name);
  const method = descriptor?.get ?? descriptor?.value;
  return (self, ...args) => apply(method, self, args);
}

export const addListener = unbind(EventTarget.prototype, "addEventListener");
export const removeListener = unbind(EventTarget.prototype, "removeEventListener");
export const dispatch = unbind(EventTarget.prototype, "dispatchEvent");
export const then = unbind(Promise.prototype, "then");
export const isInstance = unbind(Function.prototype, /** @type {any} */ (Symbol.hasInstance));

/**
 * Returns a subclass of a collection that has its own copy of each method.
 * @template {new (...args: any[]) => object} T
 * @param {T} Collection
 * @returns {T}
 */
function withOwnMethods(Collection) {
  const Safe = class extends Collection {
    // The default constructor would pass its arguments on through the array iterator.
    /** @param {any[]} _args */
    constructor(..._args) {
      super();
    }
  };
  Object.defineProperties(Safe.prototype, Object.getOwnPropertyDescriptors(Collection.prototype));
  return Safe;
}

export const SafeMap = withOwnMethods(Map);
export const SafeSet = withOwnMethods(Set);
export const SafeWeakMap = withOwnMethods(WeakMap);

/**
 * Returns the current call stack as text. A page's own formatter is not called, and its limit on
 * the number of frames does not apply.
 */
export function callStack() {
  const options = /** @type {{prepareStackTrace?: unknown, stackTraceLimit?: number}} */ (Error);
  const { prepareStackTrace, stackTraceLimit } = options;
  if (prepareStackTrace === undefined && stackTraceLimit === 10) return `${new Error().stack}`;
  setProperty(Error, "prepareStackTrace", undefined);
  setProperty(Error, "stackTraceLimit", 10);
  const { stack } = new Error();
  setProperty(Error, "stackTraceLimit", stackTraceLimit);
  if (prepareStackTrace === undefined) deleteProperty(Error, "prepareStackTrace");
  else setProperty(Error, "prepareStackTrace", prepareStackTrace);
  return typeof stack === "string" ? stack : "";
}
