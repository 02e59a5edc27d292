// Converts the result of a caller's script to JSON, in the world in which the script ran.

import { countNonJson, noNonJson } from "../non-json.js";
import { saveEvalBuiltins } from "./hooks/eval-builtins.js";
import { HOOKS_KEY } from "./hooks/key.js";

/**
 * A document in which the page's scripts cannot run has no hooks, and its built-ins are intact.
 * @type {ReturnType<typeof saveEvalBuiltins>}
 */
const builtins = /** @type {any} */ (window)[HOOKS_KEY]?.builtins ?? saveEvalBuiltins();

/**
 * Returns the JSON text of an object whose `value` is what a script evaluated to, and whose
 * `nonJson` tells of any values that became null. A function is called first, and a promise is
 * awaited.
 * @param {unknown} evaluated
 * @param {Element | undefined} element The argument for a function.
 * @param {boolean} asCondition Return only whether the result is truthy.
 */
export default async function finishEval(evaluated, element, asCondition) {
  const result = await (typeof evaluated === "function" ? evaluated(element) : evaluated);
  if (asCondition) return `{"value":${result ? "true" : "false"}}`;

  /**
   * The objects that contain the value being written, for detecting cycles.
   * @type {unknown[]}
   */
  const ancestors = [];
  const nonJson = noNonJson();

  /**
   * Replaces the values that JSON cannot express.
   * @this {Record<string, unknown>}
   * @param {string} key
   * @param {unknown} converted The value after its `toJSON` method, if it has one.
   */
  function replacer(key, converted) {
    const original = this[key];
    countNonJson(nonJson, key, converted, original instanceof builtins.Date);
    // Some old libraries give arrays a `toJSON` method that turns them into strings. Bypass it.
    const value = builtins.isArray(original) ? original : converted;
    if (typeof value === "bigint") return builtins.String(value);
    if (typeof value !== "object" || value === null) return value;
    // Indexes are used because the page may have replaced the methods of arrays.
    while (ancestors.length && ancestors[ancestors.length - 1] !== this) ancestors.length--;
    for (let index = 0; index < ancestors.length; index++) {
      if (ancestors[index] === value) return "[circular]";
    }
    if (value instanceof builtins.Node) return `<${value.nodeName.toLowerCase()}>`;
    if (value instanceof builtins.Window) return "[window]";
    if (value instanceof builtins.Error || value instanceof builtins.RegExp) {
      return builtins.String(value);
    }
    const plain = toPlainCollection(value);
    ancestors[ancestors.length] = value;
    ancestors[ancestors.length] = plain;
    return plain;
  }

  const value = builtins.stringify(result, replacer) ?? "null";
  return `{"value":${value},"nonJson":${nonJson.count ? builtins.stringify(nonJson) : "null"}}`;
}

/**
 * Converts a Map to an object and any other iterable to an array. Returns other objects as they
 * are.
 * @param {object} value
 */
function toPlainCollection(value) {
  if (value instanceof builtins.Map) return builtins.fromEntries(value);
  if (builtins.isArray(value) || !(builtins.iterator in value)) return value;
  return builtins.arrayFrom(/** @type {Iterable<unknown>} */ (value));
}
