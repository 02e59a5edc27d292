// Reads and writes the page's `localStorage` and `sessionStorage`.

import { Refusal } from "./refusal.js";

/**
 * Runs a function on a storage area, and turns the browser's errors into refusals.
 * @template T
 * @param {"local" | "session"} area
 * @param {(storage: Storage) => T} use
 */
function withStorage(area, use) {
  try {
    return use(area === "local" ? localStorage : sessionStorage);
  } catch (error) {
    const hint =
      location.protocol === "about:"
        ? "Open the site first."
        : "The page may have no origin, or its storage may be full.";
    throw new Refusal("ACTION_FAILED", String(error), { permanent: true, hint });
  }
}

/**
 * Returns all items, sorted by key.
 * @param {"local" | "session"} area
 */
export function readStorage(area) {
  return withStorage(area, (storage) => {
    const keys = Array.from({ length: storage.length }, (_, index) => storage.key(index) ?? "");
    return Object.fromEntries(keys.toSorted().map((key) => [key, storage.getItem(key)]));
  });
}

/**
 * Sets an item. A null value removes the item, and a null key removes all items.
 * @param {"local" | "session"} area
 * @param {string | null} key
 * @param {string | null} value
 */
export function writeStorage(area, key, value) {
  withStorage(area, (storage) => {
    if (key === null) storage.clear();
    else if (value === null) storage.removeItem(key);
    else storage.setItem(key, value);
  });
}
