// Caches what is slow to work out and cannot change while one of our functions runs.

/**
 * Returns a function that computes its result once for each argument, until the running call ends
 * or waits.
 * @template K, V
 * @param {(key: K) => V} compute
 * @returns {(key: K) => V}
 */
export function cachedForCall(compute) {
  /** @type {Map<K, V>} */
  const cache = new Map();
  return (key) => {
    if (cache.has(key)) return /** @type {V} */ (cache.get(key));
    const value = compute(key);
    if (!cache.size) queueMicrotask(() => cache.clear());
    cache.set(key, value);
    return value;
  };
}
