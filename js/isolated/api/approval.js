// The functions that say what an input would reach, for approvals and for a person in control.

export {
  accessKeyActivates,
  choiceActivates,
  dropFocus,
  keyActivates,
  pressActivates,
} from "../input/approval.js";
export { fieldDestination, focusDestination, loginOrigin } from "../input/destination.js";
export { controlOf, inputTargetAt, openSelect, selectByIndex } from "../input/manual.js";
