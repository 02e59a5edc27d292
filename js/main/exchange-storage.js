// Loads and saves one origin's `localStorage`. Rust runs this in a blank page of that origin.

/**
 * Adds items to `localStorage`, and returns all that it then holds.
 * @param {string} expectedOrigin
 * @param {{name: string, value: string}[]} items
 */
export default function exchangeStorage(expectedOrigin, items) {
  if (origin !== expectedOrigin) throw new Error(`the browser opened ${origin} in its place`);
  for (const { name, value } of items) localStorage.setItem(name, value);
  const names = Array.from(
    { length: localStorage.length },
    (_, index) => localStorage.key(index) ?? "",
  );
  return names.toSorted().map((name) => ({ name, value: localStorage.getItem(name) }));
}
