// The way in for the Rust side, and what it may call once the scripts that only look are loaded. `api.js` adds the rest.

/** @type {Record<string, (...args: any[]) => unknown>} */
const api = {
  adoptFrame, documentType, nextChange, snapshot,
  identity: () => ({ url: location.href, title: mend(document.title) }),
};

/**
 * Answers as JSON text, which crosses the protocol far faster than a tree of objects.
 * @param {string} name @param {unknown[]} args
 */
async function call(name, args) {
  if (!api[name]) throw new Error(`api.js does not list ${name}`);
  try {
    const value = await api[name](...args);
    return JSON.stringify({ value: value ?? null });
  } catch (error) {
    if (error instanceof Refusal) return JSON.stringify(error);
    if (error instanceof RangeError && error.message.includes("stack")) {
      const hint = "Read a part of it with --selector, or use get html.";
      return JSON.stringify(new Refusal("ACTION_FAILED", "the page is nested too deeply to be read", { permanent: true, hint }));
    }
    throw error;
  }
}
