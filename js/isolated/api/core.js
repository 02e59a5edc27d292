// The functions that Rust can call once the core bundle is loaded. Every call pays for sending and
// parsing this bundle, so it has only what opening a page and taking a snapshot need.

export { adoptFrame } from "../dom/frames.js";
export { nextChange } from "../dom/wait.js";
export { snapshot } from "../snapshot/snapshot.js";
export { documentType, identity } from "../text/document.js";
