// Tracks the callbacks that the browser itself delivers later: with the next rendered frame, or
// after a move through the history.

import { addListener, apply, isInstance, nativeRequestFrame, then, unbind } from "./builtins.js";
import { listen, patch } from "./patch.js";
import { expectWork, MAX_DELAY } from "./pending-work.js";

/**
 * How long to wait for a rendered frame, in milliseconds. A hidden tab or an iframe that is off
 * screen renders none.
 */
export const FRAME_TIMEOUT = window === top ? 250 : 35;

const { HTMLDialogElement } = globalThis;
const historyLength = unbind(History.prototype, "length");

let observesLayout = false;

/**
 * Returns true if the page uses resize or intersection observers. They are notified of a change
 * only when a frame is rendered.
 */
export function hasLayoutObservers() {
  return observesLayout;
}

function expectFrame() {
  nativeRequestFrame(expectWork(FRAME_TIMEOUT));
}

export function trackBrowserTasks() {
  for (const observer of [IntersectionObserver, ResizeObserver]) {
    patch(observer.prototype, "observe", (original, self, args) => {
      observesLayout = true;
      return apply(original, self, args);
    });
  }

  // A dialog's `close` event comes with the next frame. Both hooks are needed: `beforetoggle` does
  // not leave a shadow root, and a form or Escape closes a dialog without calling `close`.
  listen("beforetoggle", (event) => {
    if (isInstance(HTMLDialogElement, event.target)) expectFrame();
  });
  patch(HTMLDialogElement.prototype, "close", (original, self, args) => {
    expectFrame();
    return apply(original, self, args);
  });

  patch(Document.prototype, "startViewTransition", (original, self, args) => {
    const transition = apply(original, self, args);
    const done = expectWork(1000);
    then(transition.updateCallbackDone, done, done);
    return transition;
  });

  for (const name of ["back", "forward", "go"]) {
    patch(History.prototype, name, (original, self, args) => {
      const result = apply(original, self, args);
      if (historyLength(self) > 1) {
        const options = { __proto__: null, capture: true, once: true };
        addListener(window, "popstate", expectWork(MAX_DELAY), options);
      }
      return result;
    });
  }
}
