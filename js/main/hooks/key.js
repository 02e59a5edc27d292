/**
 * The property of the window that holds the hooks. It is a string, because Rust could not name a
 * symbol on a page that has its own `Symbol`.
 */
export const HOOKS_KEY = "browse:hooks";
