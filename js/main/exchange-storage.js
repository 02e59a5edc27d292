// Loads and saves one origin's `localStorage`. Rust runs this in a blank page of that origin.

/**
 * Adds items to `localStorage`, and returns all that it then holds.
 * @param {string} expectedOrigin
 * @param {[string, string][]} defaults Items that are added only where their name is free.
 * @param {[string, string][]} items
 */
export default function exchangeStorage(expectedOrigin, defaults, items) {
  if (origin !== expectedOrigin) throw new Error(`the browser opened ${origin} in its place`);
  for (const [name, value] of defaults) {
    if (localStorage.getItem(name) === null) localStorage.setItem(name, value);
  }
  for (const [name, value] of items) localStorage.setItem(name, value);
  return Array.from({ length: localStorage.length }, (_, index) => {
    const name = localStorage.key(index) ?? "";
    return [name, localStorage.getItem(name)];
  });
}
