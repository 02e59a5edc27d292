// All that runs in this world before the page's own scripts: the listeners that have to be ahead of theirs.

(() => {
  // A popup's first page may take over the window of its empty document, script state and all.
  if (Object.hasOwn(globalThis, "browseEarly")) return;
  /** @type {typeof browseEarly} */
  const early = (globalThis.browseEarly = { closedRoots: new WeakMap(), listening: new WeakSet(), onPointerEvent() {} });
  const GUARDED = ["pointerdown", "mousedown", "pointerup", "mouseup", "click", "auxclick", "dblclick", "contextmenu", "mousemove", "drop"];

  /** The main world names an element with a listener by firing this on it. @param {Event} event */
  function onListenerFound(event) {
    event.stopImmediatePropagation();
    if (event instanceof CustomEvent && event.detail === "reset") early.listening = new WeakSet();
    else early.listening.add(event.composedPath()[0]);
  }

  /** The main world passes a courier element, and fires on it again once it is inside a closed root. @param {Event} event */
  function onCourier(event) {
    const courier = /** @type {FocusEvent} */ (event).relatedTarget;
    if (!(courier instanceof Element)) return;
    courier.addEventListener("browse:inside", () => {
      const root = courier.getRootNode();
      if (!(root instanceof ShadowRoot)) return;
      early.closedRoots.set(root.host, root);
      root.addEventListener("browse:listener", (inner) => early.listening.add(inner.composedPath()[0]), true);
    });
  }

  /** @param {Event} event */
  const onPointer = (event) => early.onPointerEvent(event);

  function listen() {
    for (const type of GUARDED) addEventListener(type, onPointer, true);
    addEventListener("browse:listener", onListenerFound, true);
    addEventListener("browse:courier", onCourier, true);
  }

  listen();
  // A link with `download` makes no request that the protocol reports, so its file would come unannounced.
  navigation.addEventListener("navigate", (event) => event.downloadRequest !== null && globalThis.browseReport?.('{"kind":"download"}'));
  // document.open() erases the window's listeners.
  new MutationObserver(listen).observe(document, { childList: true });
})();
