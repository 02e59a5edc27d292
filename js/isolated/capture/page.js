// Prepares the page for a screenshot.

import { describeElement } from "../dom/describe.js";
import { frameIdOf } from "../dom/frames.js";
import { descendantsOf, elementAt, focusedElement } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { isTextField } from "../forms/fields.js";
import { paneAround } from "../input/panes.js";
import { drawPatches } from "./overlay.js";
import { pageOrigin, pageSize, renderedFrame } from "./rendering.js";
import { finishScrollAnimations, overrideStyle } from "./restore.js";

/** @import { Area } from "./rendering.js" */

/**
 * Finishes animations, waits for fonts and hides the caret. Returns the measurements that Rust
 * needs. `pane` describes an inner pane that scrolls when the page itself does not.
 * @param {[Area, string][]} patches Screenshots of the `strips` that an earlier call returned.
 */
export async function prepareCapture(patches) {
  if (patches.length) await drawPatches(patches);
  if (window !== window.top) await renderedFrame().then(renderedFrame);
  finishScrollAnimations();
  if (document.fonts.status === "loading") {
    await Promise.race([document.fonts.ready, new Promise((resolve) => setTimeout(resolve, 2000))]);
  }
  const focused = focusedElement();
  if (focused && isTextField(focused)) overrideStyle(focused, "caretColor", "transparent");
  const size = pageSize();
  const pane =
    size.height <= innerHeight ? paneAround(elementAt(innerWidth / 2, innerHeight / 2), "y") : null;
  const view = visualViewport;
  return {
    page: { ...pageOrigin(), ...size },
    view: {
      x: view?.pageLeft ?? scrollX,
      y: view?.pageTop ?? scrollY,
      width: view?.width ?? innerWidth,
      height: view?.height ?? innerHeight,
    },
    strips: size.height > innerHeight ? offscreenFrameStrips() : [],
    density: devicePixelRatio,
    zoom: view?.scale ?? 1,
    pane:
      pane &&
      `${describeElement(pane).replace(/ ".*/, "")} scrolls ${pane.scrollHeight} px of content`,
  };
}

/**
 * Returns the cross-origin frames that reach below the viewport, cut into strips. The browser
 * renders such a frame only while it is in the viewport, so Rust captures each strip separately.
 */
function offscreenFrameStrips() {
  // A strip of this height, centred in the viewport, is clear of bars that are fixed to its edges.
  const stripHeight = Math.ceil(innerHeight * 0.6);
  return descendantsOf(document).flatMap((el) => {
    const frame = frameIdOf(el);
    if (!frame || !(el instanceof HTMLIFrameElement) || el.contentDocument || !isVisible(el)) {
      return [];
    }
    const box = el.getBoundingClientRect();
    if (
      box.bottom <= innerHeight ||
      box.width < 8 ||
      box.height < 8 ||
      box.right <= 0 ||
      box.left >= innerWidth
    ) {
      return [];
    }
    const [x, top, width, height] = [
      Math.max(pageOrigin().x, box.x + scrollX),
      box.y + scrollY,
      box.width,
      box.height,
    ].map(Math.round);
    return Array.from({ length: Math.ceil(height / stripHeight) }, (_, index) => ({
      frame,
      area: {
        x,
        y: top + index * stripHeight,
        width,
        height: Math.min(stripHeight, height - index * stripHeight),
      },
    }));
  });
}
