// Prepares text fields and editors for `fill`. Rust then sends the text, and reads the field back.

import { roleOf } from "../aria/roles.js";
import { element, idOf } from "../dom/handles.js";
import { Refusal } from "../refusal.js";
import { truncate } from "../strings.js";
import { selectAllIn } from "./editor-commands.js";
import { dispatchChange } from "./fields.js";
import { clickNeededFor, editableField, focusField } from "./reach-field.js";
import { readField } from "./read-field.js";
import { splitOverSegments } from "./segments.js";
import { planSlider, sliderFor } from "./slider.js";

/** @import { FieldContent } from "./read-field.js" */

/**
 * The input types whose value has to be set by script, each with an example for error messages.
 * @type {Map<string, string>}
 */
export const EXAMPLE_VALUES = new Map(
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
 * @property {"script" | "range" | "text"} by How the value goes in: "script" if it has been set
 *   already, "range" for a native slider, "text" for anything that takes text over a selection.
 * @property {FieldContent} before
 * @property {string} [set] The value as the browser spells it, for a field that takes no text.
 * @property {string} [rest] The end of the text, which remains to be inserted.
 */

/**
 * Starts a `fill`. Returns what kind of control the target stands for, or the click that has to come
 * first.
 * @param {number} id
 * @param {string} text
 * @param {boolean} clicked True if that click has been made.
 */
export async function beginFill(id, text, clicked) {
  const segments = splitOverSegments(id, text);
  if (segments.length) return { ready: { segments } };
  const slider = sliderFor(element(id), text);
  if (slider) return { ready: { slider: planSlider(slider, text) } };
  const click = clicked ? null : clickNeededFor(element(id));
  return click ?? { ready: { field: await prepareFill(id, text) } };
}

/**
 * Focuses a field and selects its content. If the field cannot take the text as input, sets its
 * value instead.
 * @param {number} id
 * @param {string} text
 * @returns {Promise<PreparedField>}
 */
export async function prepareFill(id, text) {
  const field = editableField(id);
  const before = readField(idOf(field));
  if (before.kind === "terminal") {
    throw new Refusal("NOT_ACTIONABLE", "a terminal has no content that `fill` could replace", {
      permanent: true,
      hint: "Use `type`, and then `press Enter`.",
    });
  }
  const example =
    field instanceof HTMLInputElement &&
    (EXAMPLE_VALUES.get(field.type) ?? (field.type === "number" && "-12.5"));
  const set = example ? requireFormat(field, text.trim(), example) : undefined;
  focusField(field);
  if (field instanceof HTMLInputElement && EXAMPLE_VALUES.has(field.type)) {
    if (field.type === "range") return { id: idOf(field), by: "range", before, set };
    field.value = text.trim();
    dispatchChange(field);
    return { id: idOf(field), by: "script", before, set };
  }
  if (
    field instanceof HTMLTextAreaElement &&
    before.kind === "textarea" &&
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
  if (before.kind === "input" || before.kind === "textarea") {
    /** @type {HTMLInputElement} */ (field).select();
  } else if (roleOf(field) === "spinbutton") getSelection()?.selectAllChildren(field);
  else await selectAllIn(field);
  return { id: idOf(field), by: "text", before };
}

/**
 * Returns a value as the input spells it, and refuses one that the input would not keep. It is tried
 * on a copy, so that a bad value does not clear the field.
 * @param {HTMLInputElement} input
 * @param {string} text
 * @param {string} example
 */
function requireFormat(input, text, example) {
  const copy = /** @type {HTMLInputElement} */ (input.cloneNode());
  copy.value = text;
  if (keptValue(copy, text)) return copy.value;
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
