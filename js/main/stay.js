// A page may close a tab whose history has no other entry. The caller's first tab is not the page's to close.

if (window === top) window.close = new Proxy(window.close, { apply() {} });
