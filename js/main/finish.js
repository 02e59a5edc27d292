/**
 * Turns what a caller's script evaluated to into JSON text: a function is called, and a promise awaited.
 * @param {unknown} evaluated @param {Element | undefined} element @param {boolean} asCondition
 */
async function finishScript(evaluated, element, asCondition) {
  const result = await (typeof evaluated === "function" ? evaluated(element) : evaluated);
  if (asCondition) return String(Boolean(result));
  /** The objects that the one being written is inside. @type {unknown[]} */
  const ancestors = [];
  /** @this {Record<string, unknown>} @param {string} key @param {unknown} converted */
  function plain(key, converted) {
    // Old libraries give arrays a toJSON that makes them strings.
    const value = Array.isArray(this[key]) ? this[key] : converted;
    if (typeof value === "bigint") return String(value);
    if (typeof value !== "object" || value === null) return value;
    ancestors.length = ancestors.findLastIndex((ancestor) => ancestor === this) + 1;
    if (ancestors.includes(value)) return "[circular]";
    if (value instanceof Node) return `<${value.nodeName.toLowerCase()}>`;
    if (value instanceof Window) return "[window]";
    if (value instanceof Error || value instanceof RegExp) return String(value);
    const listed = !Array.isArray(value) && Symbol.iterator in value;
    const written = value instanceof Map ? Object.fromEntries(value) : listed ? Array.from(/** @type {Iterable<unknown>} */ (value)) : value;
    ancestors.push(value, written);
    return written;
  }
  return JSON.stringify(result, plain);
}
