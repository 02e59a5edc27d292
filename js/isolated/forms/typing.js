// Prepares a target for keystrokes, and finds out what became of them.

import { roleOf } from "../aria/roles.js";
import { drawnEditorOf } from "../dom/editors.js";
import { element, idOf } from "../dom/handles.js";
import { focusedElement, isWithin } from "../dom/tree.js";
import { nextFrame } from "../dom/wait.js";
import { setKeyboardHandler } from "../early-state.js";
import { wrongKindError } from "../input/actionable.js";
import { focusOn } from "../input/focus.js";
import { collapseToEnd, selectAllIn } from "./editor-commands.js";
import { fieldFor, kindOf } from "./fields.js";
import { EXAMPLE_VALUES } from "./fill.js";
import { clickNeededFor, editableField, focusField, showsTextCursor } from "./reach-field.js";
import { readField } from "./read-field.js";

/**
 * The presses of keys that type something, since typing was last prepared.
 * @type {KeyboardEvent[]}
 */
const presses = [];

/** How many presses are kept. That is enough to tell what a page does with them. */
const MAX_PRESSES = 200;

/**
 * Focuses the target for keystrokes, with the caret at the end unless it had the focus already.
 * Returns the field, which is null for any other target, or the click that has to come first.
 * @param {number} id
 * @param {boolean} clicked True if that click has been made.
 */
export async function prepareTyping(id, clicked) {
  const target = element(id);
  const click = clicked ? null : clickNeededFor(target);
  if (click) return click;
  if (!fieldFor(target)) {
    // Keys that are meant for a text would run the page's shortcuts.
    const takesKeys = roleOf(target) === "textbox" || target.matches("canvas, [tabindex='0']");
    if (showsTextCursor(target) && !takesKeys) throw wrongKindError(target, "a text field");
    focusOn(id);
    return { ready: null };
  }
  const field = editableField(id);
  // A frame keeps its active element while the focus is elsewhere.
  const hadFocus = isWithin(focusedElement(), field) && (window === top || document.hasFocus());
  focusField(field);
  if (!hadFocus) await moveCaretToEnd(field);
  return { ready: watchTyping(idOf(field)) };
}

/** @param {HTMLElement} field */
async function moveCaretToEnd(field) {
  const kind = kindOf(field);
  if (kind === "terminal" || hasSections(field)) return;
  if (kind === "code" && (drawnEditorOf(field) || readField(idOf(field)).partial)) {
    await selectAllIn(field);
    collapseToEnd(field);
  } else getSelection()?.modify("move", "forward", "documentboundary");
  if (kind === "code" || kind === "rich") await nextFrame();
}

/**
 * Returns true for an input, such as a date, whose value is not the keys that were typed.
 * @param {Element} field
 */
function hasSections(field) {
  return field instanceof HTMLInputElement && EXAMPLE_VALUES.has(field.type);
}

/**
 * Starts to watch the keys for a focused field. Returns what it holds, and whether the keys will show
 * in that.
 * @param {number} id
 */
export function watchTyping(id) {
  presses.length = 0;
  setKeyboardHandler((event) => {
    const isPress = event instanceof KeyboardEvent && event.type === "keydown";
    if (isPress && /^\S$/u.test(event.key) && presses.length < MAX_PRESSES) presses.push(event);
  });
  const before = readField(id);
  return { id, before, readable: before.kind !== "terminal" && !hasSections(element(id)) };
}

/** Returns true if the page's own handlers took every key, as those of a terminal do. */
export function pageTookKeys() {
  // A terminal leaves capitals to `keypress`, for the sake of input methods.
  const others = presses.filter((event) => !/[A-Z]/.test(event.key));
  return others.length > 0 && others.every((event) => event.defaultPrevented);
}
