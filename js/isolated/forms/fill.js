// Prepares text fields and editors for `fill` and `type`. Rust then sends the text as real input,
// and reads the field back.

import { isEditingHost, roleOf } from "../aria/roles.js";
import { describeElement } from "../dom/describe.js";
import { element, idOf } from "../dom/handles.js";
import {
  requireEnabled,
  requireNotBlocked,
  requireVisible,
  wrongKindError,
} from "../input/actionable.js";
import { focusOn, takeFocus } from "../input/focus.js";
import { Refusal } from "../refusal.js";
import { truncate } from "../strings.js";
import { CODE_EDITOR_SELECTOR, controlFor, dispatchChange, isTextField } from "./fields.js";
import { readField } from "./read-field.js";
import { splitOverSegments } from "./segments.js";

/** @import { FieldContent } from "./read-field.js" */

/**
 * The input types whose value has to be set by script, each with an example for error messages.
 * @type {Map<string, string>}
 */
const EXAMPLE_VALUES = new Map(
  Object.entries({
    color: "#336699",
    date: "2031-04-09",
    "datetime-local": "2031-04-09T17:45",
    month: "2031-04",
    range: "70",
    time: "17:45",
    week: "2031-W15",
  }),
);

/** A text with this many lines is too slow to insert as input. */
const MAX_INSERTED_LINES = 50;

/**
 * @typedef {object} PreparedField
 * @property {number} id
 * @property {"script" | "text" | "editor"} by How the value goes in: "script" if it has been set
 *   already, "text" for a plain field, "editor" for an editor that keeps its own model of the text.
 * @property {FieldContent} before
 * @property {string} [set] The value that the script set.
 * @property {string} [rest] The end of the text, which remains to be inserted.
 */

/**
 * Returns the text field that a target stands for. Refuses unless it can take input.
 * @param {number} id
 */
function editableField(id) {
  const target = element(id);
  const field = controlFor(target, isTextField);
  if (!field) {
    if (target.getAttribute("contenteditable") === "false") {
      throw new Refusal("NOT_ACTIONABLE", `${describeElement(target)} is read-only`);
    }
    throw wrongKindError(target, "a text field or an editor");
  }
  requireVisible(field.closest(CODE_EDITOR_SELECTOR) ?? field);
  requireEnabled(field);
  if (field.hasAttribute("readonly") || field.getAttribute("aria-readonly") === "true") {
    throw new Refusal("NOT_ACTIONABLE", `${describeElement(field)} is read-only`, {
      hint: "A click may open a picker that sets it.",
    });
  }
  requireNotBlocked(field);
  return /** @type {HTMLElement} */ (field);
}

/**
 * Starts a `fill`. Returns the segments of a field that has some, or else no segments and the
 * prepared field.
 * @param {number} id
 * @param {string} text
 */
export function beginFill(id, text) {
  const segments = splitOverSegments(id, text);
  return [segments, segments.length ? null : prepareFill(id, text)];
}

/**
 * Focuses a field and selects its content. If the field cannot take the text as input, sets its
 * value instead.
 * @param {number} id
 * @param {string} text
 * @returns {PreparedField}
 */
export function prepareFill(id, text) {
  const field = editableField(id);
  const before = readField(idOf(field));
  const example =
    field instanceof HTMLInputElement &&
    (EXAMPLE_VALUES.get(field.type) ?? (field.type === "number" && "-12.5"));
  if (example) requireFormat(field, text.trim(), example);
  takeFocus(field);
  if (field instanceof HTMLInputElement && EXAMPLE_VALUES.has(field.type)) {
    field.value = text.trim();
    const set = field.value;
    dispatchChange(field);
    return { id: idOf(field), by: "script", before, set };
  }
  if (
    field instanceof HTMLTextAreaElement &&
    before.native &&
    field.maxLength < 0 &&
    text.split("\n", MAX_INSERTED_LINES).length === MAX_INSERTED_LINES
  ) {
    // The browser lays out the field again for each line that it inserts. So set all but the last
    // character by script, and leave only that to go in as input.
    const rest = /\r\n$|[^]$/u.exec(text.slice(-2))?.[0] ?? "";
    field.value = text.slice(0, -rest.length);
    field.setSelectionRange(field.textLength, field.textLength);
    return { id: idOf(field), by: "text", before, rest };
  }
  if (before.native) /** @type {HTMLInputElement} */ (field).select();
  else if (field.isContentEditable) getSelection()?.selectAllChildren(field);
  const ownModel =
    !before.native &&
    (!field.isContentEditable || (isEditingHost(field) && roleOf(field) === "textbox"));
  return { id: idOf(field), by: ownModel ? "editor" : "text", before };
}

/**
 * Refuses a value that the input would not keep. It is tried on a copy, so that a bad value does
 * not clear the field.
 * @param {HTMLInputElement} input
 * @param {string} text
 * @param {string} example
 */
function requireFormat(input, text, example) {
  const copy = /** @type {HTMLInputElement} */ (input.cloneNode());
  copy.value = text;
  if (keptValue(copy, text)) return;
  const limits =
    input.type === "range"
      ? ` from ${input.min || 0} to ${input.max || 100} in steps of ${input.step || 1}`
      : "";
  const message = `a ${input.type} input does not take ${JSON.stringify(truncate(text, 60))}`;
  const hint = `It takes a value such as ${example}${limits}.`;
  throw new Refusal("ACTION_FAILED", message, { permanent: true, hint });
}

/**
 * Returns true if an input accepted the text that was assigned to its value.
 * @param {HTMLInputElement} input
 * @param {string} text
 */
function keptValue(input, text) {
  if (input.type === "range") return text !== "" && Number(input.value) === Number(text);
  if (input.type === "color") return input.value === text.toLowerCase();
  return input.value !== "" || text === "";
}

/**
 * Focuses the target for keystrokes, with the caret at the end unless it had the focus already.
 * Returns null if the result cannot be read back as text.
 * @param {number} id
 */
export function prepareTyping(id) {
  if (!controlFor(element(id), isTextField)) {
    focusOn(id);
    return null;
  }
  const field = editableField(id);
  const before = readField(idOf(field));
  takeFocus(field);
  const segmented = field instanceof HTMLInputElement && EXAMPLE_VALUES.has(field.type);
  if (!before.focused && !segmented) getSelection()?.modify("move", "forward", "documentboundary");
  return segmented ? null : { id: idOf(field), by: "text", before };
}
