// The functions that opening any page needs.

export { adoptFrame } from "../dom/frames.js";
export { nextChange, nextFrame } from "../dom/wait.js";
export { documentType, identity } from "../text/document.js";
