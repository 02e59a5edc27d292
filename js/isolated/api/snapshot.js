// The function that takes a snapshot.

export { snapshot } from "../snapshot/snapshot.js";
