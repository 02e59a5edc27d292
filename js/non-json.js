// Counts the values that `JSON.stringify` writes as null, so that a result can warn of them. Both
// `eval` and `run-code` use it.

/** @typedef {{count: number, name: string, key: string}} NonJson */

/** @returns {NonJson} */
export function noNonJson() {
  return { count: 0, name: "", key: "" };
}

/**
 * Counts a value if it is a number that is not finite or a date that is not valid.
 * @param {NonJson} found
 * @param {string} key
 * @param {unknown} converted The value after its `toJSON` method, if it has one.
 * @param {boolean} isDate Whether it was a date before that.
 */
export function countNonJson(found, key, converted, isDate) {
  // The page may have replaced `isFinite`. NaN fails both comparisons.
  const isNonFinite =
    typeof converted === "number" && !(converted > -Infinity && converted < Infinity);
  if (!isNonFinite && !(isDate && converted === null)) return;
  if (found.count === 0) {
    found.name = isNonFinite ? `${converted}` : "Invalid Date";
    found.key = key;
  }
  found.count++;
}
