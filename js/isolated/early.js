// The entry point of the only script that runs in this world before the page's own. It adds the
// listeners that have to come before the page's, and keeps what they collect in the `browseEarly`
// global for `early-state.js`.

import { report } from "./report.js";

/** The events that the click guard inspects. */
const POINTER_EVENTS = [
  "pointerdown",
  "mousedown",
  "pointerup",
  "mouseup",
  "click",
  "auxclick",
  "dblclick",
  "contextmenu",
  "mousemove",
];

/** The events that typing and the clipboard steps inspect. */
const KEYBOARD_EVENTS = ["keydown", "keyup", "copy", "paste"];

/**
 * Records an element that has a click listener. `main/hooks/listeners.js` fires this event on each
 * one, after a "reset" event that clears the list.
 * @param {Event} event
 */
function onListenerFound(event) {
  event.stopImmediatePropagation();
  if (event instanceof CustomEvent && event.detail === "reset") {
    browseEarly.listening = new WeakSet();
  } else browseEarly.listening.add(event.composedPath()[0]);
}

/**
 * Receives a closed shadow root from `main/hooks/shadow-roots.js`. The event carries a marker
 * element, which gets a second event once it is inside the root.
 * @param {Event} event
 */
function onMarker(event) {
  const marker = /** @type {FocusEvent} */ (event).relatedTarget;
  if (!(marker instanceof Element)) return;
  marker.addEventListener("browse:inside", () => {
    const root = marker.getRootNode();
    if (!(root instanceof ShadowRoot)) return;
    browseEarly.closedRoots.set(root.host, root);
    // A listener on the window cannot see which element in a closed root an event came from.
    root.addEventListener(
      "browse:listener",
      (inner) => browseEarly.listening.add(inner.composedPath()[0]),
      true,
    );
  });
}

/** @param {Event} event */
function onPointerEvent(event) {
  browseEarly.onPointerEvent(event);
}

/** @param {Event} event */
function onKeyboardEvent(event) {
  browseEarly.onKeyboardEvent(event);
}

function addListeners() {
  for (const type of KEYBOARD_EVENTS) addEventListener(type, onKeyboardEvent, true);
  for (const type of POINTER_EVENTS) addEventListener(type, onPointerEvent, true);
  addEventListener("browse:listener", onListenerFound, true);
  addEventListener("browse:marker", onMarker, true);
}

// A popup's first page may reuse the window of its initial empty document, where this script has
// run already.
if (!Object.hasOwn(globalThis, "browseEarly")) {
  globalThis.browseEarly = {
    closedRoots: new WeakMap(),
    listening: new WeakSet(),
    onPointerEvent() {},
    onKeyboardEvent() {},
  };
  addListeners();
  // `document.open()` removes the window's listeners, so add them again when the document is
  // replaced.
  new MutationObserver(addListeners).observe(document, { childList: true });
  // The protocol reports no request for a link with `download`, so tell Rust to expect a file.
  navigation.addEventListener("navigate", (event) => {
    if (event.downloadRequest !== null) report({ kind: "download" });
  });
}
