// Describes the limits that a field declares for its value.

/**
 * Returns a field's lowest or highest value as it is written, or null if it declares none.
 * @param {Element} el
 * @param {"min" | "max"} end
 */
function boundOf(el, end) {
  const bound = el.getAttribute(end) || el.getAttribute(`aria-value${end}`);
  // Libraries write the largest safe integer where there is no limit.
  return !bound || Math.abs(Number(bound)) >= Number.MAX_SAFE_INTEGER ? null : bound;
}

/**
 * Returns what a field takes, such as "at most 3 characters", or null if it does not say.
 * @param {Element} el
 */
export function limitsOf(el) {
  const [min, max] = [boundOf(el, "min"), boundOf(el, "max")];
  if (min !== null && max !== null) return `values from ${min} to ${max}`;
  if (min !== null) return `values from ${min}`;
  if (max !== null) return `values up to ${max}`;
  const length = el.getAttribute("maxlength");
  return length ? `at most ${length} characters` : null;
}

/**
 * Says which limit a field's value is beyond, such as "above its maximum of 10", or returns null.
 * @param {Element} el
 * @param {string} value
 */
export function brokenLimit(el, value) {
  const [min, max] = [boundOf(el, "min"), boundOf(el, "max")];
  const validity = el instanceof HTMLInputElement ? el.validity : null;
  const number = numberIn(value) ?? Number.NaN;
  if (validity?.rangeOverflow || (max !== null && number > Number(max))) {
    return `above its maximum of ${max}`;
  }
  if (validity?.rangeUnderflow || (min !== null && number < Number(min))) {
    return `below its minimum of ${min}`;
  }
  return validity?.stepMismatch
    ? `not on one of its steps of ${el.getAttribute("step") ?? 1}`
    : null;
}

/**
 * Returns the number in a text such as "$1,200.50" or "0,5 kg", or null unless there is exactly one.
 * @param {string} text
 */
export function numberIn(text) {
  const plain = text
    .replaceAll("−", "-")
    .replace(/(?<=\d)[,\s](?=\d{3}(?!\d))/g, "")
    .replace(/(?<=\d),(?=\d)/g, ".");
  const numbers = plain.match(/-?(?:\d+(?:\.\d+)?|\.\d+)/g);
  return numbers?.length === 1 ? Number(numbers[0]) : null;
}
