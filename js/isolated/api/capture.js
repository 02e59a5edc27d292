// The functions that prepare a page for a screenshot, and restore it.

export { isWhollyInView, showElement, showStrip } from "../capture/element.js";
export { loadWithoutScrolling, showLazyContent } from "../capture/lazy-content.js";
export { annotate } from "../capture/overlay.js";
export { prepareCapture } from "../capture/page.js";
export { restorePage } from "../capture/restore.js";
