// The functions that find a target, read it, and describe it for a recording.

export { find, recall } from "../target/find.js";
export { framePath, locatorOf, selectorOf, soleControl } from "../target/locator.js";
export { read } from "../target/read.js";
