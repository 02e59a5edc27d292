// Disables `window.close()` in the caller's first tab. The browser lets a page close any tab whose
// history has only one entry, which would take the caller's tab away.

if (window === top) window.close = new Proxy(window.close, { apply() {} });
