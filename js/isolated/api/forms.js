// The functions that enter values in fields, and read them back.

export { checkable, watchChecked } from "../forms/checkable.js";
export { pasteText } from "../forms/editor-commands.js";
export { beginFill, prepareFill } from "../forms/fill.js";
export { approachRange, finishRange, hasRangeValue } from "../forms/range.js";
export { editableBody } from "../forms/reach-field.js";
export { readField, readWholeField } from "../forms/read-field.js";
export { selectText } from "../forms/select-text.js";
export { chooseNative, listFor, selectedValues } from "../forms/select.js";
export { readSlider, sliderTrack } from "../forms/slider.js";
export { pageTookKeys, prepareTyping, watchTyping } from "../forms/typing.js";
export { attachedFiles, fileInput, watchFiles } from "../forms/upload.js";
export {
  clipboardOutcome,
  endExchange,
  startExchange,
  watchClipboard,
} from "../input/clipboard.js";
