// Converts the result of a caller's script to JSON, in the world in which the script ran.

/**
 * Returns the JSON text for what a script evaluated to. A function is called first, and a promise
 * is awaited.
 * @param {unknown} evaluated
 * @param {Element | undefined} element The argument for a function.
 * @param {boolean} asCondition Return only whether the result is truthy.
 */
export default async function finishEval(evaluated, element, asCondition) {
  const result = await (typeof evaluated === "function" ? evaluated(element) : evaluated);
  if (asCondition) return String(Boolean(result));

  /**
   * The objects that contain the value being written, for detecting cycles.
   * @type {unknown[]}
   */
  const ancestors = [];

  /**
   * Replaces the values that JSON cannot express.
   * @this {Record<string, unknown>}
   * @param {string} key
   * @param {unknown} converted The value after its `toJSON` method, if it has one.
   */
  function replacer(key, converted) {
    // Some old libraries give arrays a `toJSON` method that turns them into strings. Bypass it.
    const value = Array.isArray(this[key]) ? this[key] : converted;
    if (typeof value === "bigint") return String(value);
    if (typeof value !== "object" || value === null) return value;
    ancestors.length = ancestors.findLastIndex((ancestor) => ancestor === this) + 1;
    if (ancestors.includes(value)) return "[circular]";
    if (value instanceof Node) return `<${value.nodeName.toLowerCase()}>`;
    if (value instanceof Window) return "[window]";
    if (value instanceof Error || value instanceof RegExp) return String(value);
    const plain = toPlainCollection(value);
    ancestors.push(value, plain);
    return plain;
  }

  return JSON.stringify(result, replacer);
}

/**
 * Converts a Map to an object and any other iterable to an array. Returns other objects as they
 * are.
 * @param {object} value
 */
function toPlainCollection(value) {
  if (value instanceof Map) return Object.fromEntries(value);
  if (Array.isArray(value) || !(Symbol.iterator in value)) return value;
  return Array.from(/** @type {Iterable<unknown>} */ (value));
}
