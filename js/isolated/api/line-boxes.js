// The function that says where each line of a snapshot is drawn.

export { snapshotWithBoxes } from "../capture/line-boxes.js";
