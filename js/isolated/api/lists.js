// The functions that choose from a drop-down that the page draws.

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
