// The functions that opening or reading any page needs.

export { adoptFrame } from "../dom/frames.js";
export { loadLazyFrames } from "../dom/lazy-frames.js";
export { nextChange, nextFrame } from "../dom/wait.js";
export { documentType, identity, saveDocument } from "../text/document.js";
