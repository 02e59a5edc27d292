// Exchanges text with the browser's clipboard, and watches what a copy or a paste does in the page.
//
// Reading the clipboard by script takes a permission that the page would share. So Rust sends the
// browser's own Copy or Paste command, on a key that does not exist. Our listener runs before the
// page's, gives or takes the text, and stops both events, so the page sees neither.

import { isPassword } from "../aria/states.js";
import { focusedElement } from "../dom/tree.js";
import { setKeyboardHandler } from "../early-state.js";
import { Refusal } from "../refusal.js";

/** The name of the key that carries the command. */
const COMMAND_KEY = "Unidentified";

/**
 * The text that the last exchange gave or took, or null if its event has not come.
 * @type {string | null}
 */
let exchanged = null;

/** Undoes what the exchange changed in the page. */
let restore = () => {};

/**
 * The key and clipboard events since `watchClipboard`.
 * @type {Event[]}
 */
let events = [];

let hasPageChanged = false;

const changes = new MutationObserver(() => {
  hasPageChanged = true;
  changes.disconnect();
});

/**
 * Gets ready for the Copy command, which is to write the text, or with null for the Paste command.
 * @param {string | null} text
 */
export function startExchange(text) {
  if (matchMedia("(scripting: none)").matches) {
    throw new Refusal("NOT_ACTIONABLE", "the focus is in a document that may not run scripts", {
      permanent: true,
      hint: "Move the focus out of that frame first.",
    });
  }
  exchanged = null;
  setKeyboardHandler((event) => {
    if (!event.isTrusted) return;
    if (event instanceof KeyboardEvent && event.key === COMMAND_KEY) {
      event.stopImmediatePropagation();
    }
    if (!(event instanceof ClipboardEvent) || !event.clipboardData) return;
    event.stopImmediatePropagation();
    event.preventDefault();
    if (text !== null) event.clipboardData.setData("text/plain", text);
    exchanged = text ?? event.clipboardData.getData("text/plain");
  });
  // The browser copies nothing while the caret is in a password field.
  const focused = focusedElement();
  if (text !== null && focused instanceof HTMLInputElement && isPassword(focused)) {
    const { selectionStart, selectionEnd } = focused;
    getSelection()?.removeAllRanges();
    restore = () => focused.setSelectionRange(selectionStart, selectionEnd);
  }
}

/** Returns the text that was given or taken, or null if the command had no effect. */
export function endExchange() {
  setKeyboardHandler(() => {});
  restore();
  restore = () => {};
  const text = exchanged;
  exchanged = null;
  return text;
}

/** Starts to watch a copy or a paste that the page is to see. Returns true if text is selected. */
export function watchClipboard() {
  events = [];
  hasPageChanged = false;
  changes.observe(document, { subtree: true, childList: true, characterData: true });
  setKeyboardHandler((event) => events.push(event));
  const focused = focusedElement();
  return Boolean(getSelection()?.toString()) && !(focused && isPassword(focused));
}

/** Returns which of the events the page's own handlers took over, and if the page changed. */
export function clipboardOutcome() {
  setKeyboardHandler(() => {});
  changes.disconnect();
  const taken = events.filter((event) => event.defaultPrevented);
  events = [];
  return {
    changed_page: hasPageChanged,
    took_key: taken.some((event) => event.type === "keydown"),
    took_event: taken.some((event) => event instanceof ClipboardEvent),
  };
}
