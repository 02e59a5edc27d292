// The functions for pictures that are compared: stilling, masks, and where things lie in a picture.

export { drawMasks } from "../capture/overlay.js";
export { shownPartOfFrame, scrollOffset, shownBoxes } from "../capture/shown-boxes.js";
export { stillPage } from "../capture/still.js";
