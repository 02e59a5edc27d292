/**
 * Adds items to the localStorage of a blank page, and gives all that it then holds.
 * @param {string} expected The origin that the page must have. @param {{name: string, value: string}[]} items
 */
function exchangeStorage(expected, items) {
  if (origin !== expected) throw new Error(`the browser opened ${origin} in its place`);
  for (const { name, value } of items) localStorage.setItem(name, value);
  const names = Array.from({ length: localStorage.length }, (_, index) => localStorage.key(index) ?? "");
  return names.toSorted().map((name) => ({ name, value: localStorage.getItem(name) }));
}
