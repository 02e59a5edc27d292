// Work that the browser hands to the page later: with the next drawn frame, or after a move through the history.

/** A tab or frame that is not drawn, as one off screen, is waited for this long. */
const FRAME_PATIENCE = window === top ? 250 : 35;

/** The page has observers of size or visibility, which hear of a change only when a frame is drawn. */
let observesFrames = false;

/** Counts something as work until the returned function is called, or `patience` is over. @param {number} patience */
function expectWork(patience) {
  const key = {};
  pending.set(key, now() + patience);
  return () => finish(key);
}

/** A dialog's `close` event comes with the next frame. */
function expectFrame() {
  drawFrame(expectWork(FRAME_PATIENCE));
}

/** `quiet`, and then again after a frame if the page's observers may have news. */
async function settled() {
  const first = await quiet();
  if (first.busy || !observesFrames) return first;
  await new Promise((resolve) => {
    drawFrame(resolve);
    later(resolve, FRAME_PATIENCE);
  });
  const second = await quiet();
  return { busy: second.busy, moved: first.moved || second.moved };
}

function trackFrames() {
  for (const observer of [IntersectionObserver, ResizeObserver]) {
    hook(observer.prototype, "observe", (original, self, args) => {
      observesFrames = true;
      return apply(original, self, args);
    });
  }
  // The event does not leave a shadow root, and the method is not called by a form or by Escape.
  listen("beforetoggle", (event) => event.target instanceof HTMLDialogElement && expectFrame());
  hook(HTMLDialogElement.prototype, "close", (original, self, args) => {
    expectFrame();
    return apply(original, self, args);
  });
  hook(Document.prototype, "startViewTransition", (original, self, args) => {
    const [transition, done] = [apply(original, self, args), expectWork(1000)];
    transition.updateCallbackDone.then(done, done);
    return transition;
  });
  for (const name of ["back", "forward", "go"]) {
    hook(History.prototype, name, (original, self, args) => {
      if (history.length > 1) addEventListener("popstate", expectWork(LONGEST_TIMER), { capture: true, once: true });
      return apply(original, self, args);
    });
  }
}
