// The functions that plan a drag, and judge its outcome.

export { dragOutcome } from "../input/drag-outcome.js";
export { awaitDragRest, endDragRecord, recordDrag, setDragPhase } from "../input/drag-record.js";
export { dragBegan, gripPoint, watchDragStart } from "../input/drag.js";
export { dropPoint, planDrop } from "../input/drop-point.js";
