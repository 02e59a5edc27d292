// The functions that aim the pointer, move the focus and scroll, and check that input landed.

export { beginAction, endAction } from "../input/action.js";
export { aim, aimThrough, framePlace, hoverTarget, isUndrawn, roughPoint } from "../input/aim.js";
export { newBusyMark, overdueBusyMark } from "../input/busy.js";
export { focusOn, focusedField } from "../input/focus.js";
export { guardElement, guardFrame, verdict } from "../input/guard.js";
export { noteHover, takeHoverPath } from "../input/hover-path.js";
export { startingState } from "../input/starting-state.js";
export { choosePane } from "../input/panes.js";
export { awaitScroll, awaitWheel, reveal, scrollPane, scrollPosition } from "../input/scroll.js";
export { finishTap, watchTap } from "../input/tap.js";
