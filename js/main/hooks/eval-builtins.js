// The built-ins that `finish-eval.js` needs. That script runs after the page's own, so the hooks
// save these for it.

export function saveEvalBuiltins() {
  return {
    Date,
    Error,
    Map,
    Node,
    RegExp,
    String,
    Window,
    arrayFrom: Array.from.bind(Array),
    fromEntries: Object.fromEntries,
    isArray: Array.isArray,
    iterator: Symbol.iterator,
    stringify: JSON.stringify,
  };
}
