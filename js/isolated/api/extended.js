// The other functions that Rust can call. Their bundle is sent when the first of them is needed.

export { isWhollyInView, showElement, showStrip } from "../capture/element.js";
export { loadWithoutScrolling, showLazyContent } from "../capture/lazy-content.js";
export { annotate } from "../capture/overlay.js";
export { prepareCapture } from "../capture/page.js";
export { restorePage } from "../capture/restore.js";
export { nextFrame } from "../dom/wait.js";
export {
  contentText,
  links,
  loadLazyFrames,
  markup,
  saveDocument,
  shownHtml,
  table,
} from "../extract/content.js";
export { applySchema } from "../extract/schema.js";
export { readVirtualTable } from "../extract/table-scroll.js";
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
export { beginAction, endAction } from "../input/action.js";
export { aim, aimThrough, framePlace, hoverTarget, roughPoint } from "../input/aim.js";
export {
  accessKeyActivates,
  choiceActivates,
  dropFocus,
  keyActivates,
  pressActivates,
} from "../input/approval.js";
export { newBusyMark, overdueBusyMark } from "../input/busy.js";
export {
  clipboardOutcome,
  endExchange,
  startExchange,
  watchClipboard,
} from "../input/clipboard.js";
export { fieldDestination, focusDestination, loginOrigin } from "../input/destination.js";
export { dragOutcome } from "../input/drag-outcome.js";
export { awaitDragRest, endDragRecord, recordDrag, setDragPhase } from "../input/drag-record.js";
export { dragBegan, gripPoint, watchDragStart } from "../input/drag.js";
export { dropPoint, planDrop } from "../input/drop-point.js";
export { focusOn, focusedField } from "../input/focus.js";
export { guardElement, guardFrame, verdict } from "../input/guard.js";
export { noteHover, takeHoverPath } from "../input/hover-path.js";
export { controlOf, inputTargetAt, openSelect, selectByIndex } from "../input/manual.js";
export { startingState } from "../input/starting-state.js";
export { choosePane } from "../input/panes.js";
export { awaitScroll, awaitWheel, reveal, scrollPane, scrollPosition } from "../input/scroll.js";
export { finishTap, watchTap } from "../input/tap.js";
export {
  awaitList,
  beginChoosing,
  beginOption,
  blurList,
  choiceOutcome,
  findOption,
  focusList,
  focusSearch,
  listOpener,
  lostChoice,
  prepareOpening,
  remainingPopup,
  rewindList,
  scrollList,
} from "../lists/choose.js";
export { readStorage, writeStorage } from "../storage.js";
export { find, recall } from "../target/find.js";
export { framePath, locatorOf, soleControl } from "../target/locator.js";
export { read } from "../target/read.js";
export { pageHtml, text } from "../text/read.js";
