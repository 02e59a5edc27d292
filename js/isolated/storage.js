// The page's localStorage and sessionStorage.

/** @template T @param {"local" | "session"} area @param {(storage: Storage) => T} use */
function withStorage(area, use) {
  try {
    return use(area === "local" ? localStorage : sessionStorage);
  } catch (error) {
    const hint = location.protocol === "about:" ? "Open the site first." : "The page may have no origin, or its storage may be full.";
    throw new Refusal("ACTION_FAILED", String(error), { permanent: true, hint });
  }
}

/** @param {"local" | "session"} area */
function readStorage(area) {
  return withStorage(area, (storage) => {
    const keys = Array.from({ length: storage.length }, (_, index) => storage.key(index) ?? "");
    return Object.fromEntries(keys.toSorted().map((key) => [key, storage.getItem(key)]));
  });
}

/** @param {"local" | "session"} area @param {string | null} key @param {string | null} value */
function writeStorage(area, key, value) {
  withStorage(area, (storage) => (key === null ? storage.clear() : value === null ? storage.removeItem(key) : storage.setItem(key, value)));
}
