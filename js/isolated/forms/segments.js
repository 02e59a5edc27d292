// Splits a text over a field that consists of several inputs: the boxes of a one-time code or a
// card number, or the sections of a date.

import { nameOf } from "../aria/names.js";
import { isEditingHost, roleOf } from "../aria/roles.js";
import { element, idOf } from "../dom/handles.js";
import { Refusal } from "../refusal.js";
import { codeBoxesFrom, isTextField, textFieldsIn } from "./fields.js";

/** The fewest boxes that count as a code if only their shape says so. */
const MIN_UNMARKED_BOXES = 4;

/** The most characters that one box of a longer number holds. */
const MAX_BOX_LENGTH = 8;

/**
 * Returns the id and the text for each segment, or an empty array if the field has no segments.
 * @param {number} id
 * @param {string} text
 * @returns {[number, string][]}
 */
export function splitOverSegments(id, text) {
  const target = element(id);
  const characters = [...text.replace(/[\s-]/g, "")];
  const fields = isTextField(target) ? codeFrom(target, characters.length) : textFieldsIn(target);
  if (fields.length < 2) return [];
  const boxes = isCode(fields);
  if (!boxes && fields.every(isShortInput)) return splitByLength(text, fields);
  if (!boxes && !fields.every((el) => isEditingHost(el) && roleOf(el) === "spinbutton")) return [];
  const parts = boxes ? characters : splitDate(text, fields);
  if (
    parts.length > fields.length ||
    (!boxes && parts.length > 0 && parts.length < fields.length)
  ) {
    const hint = boxes
      ? "Give one character for each box."
      : `Give ${fields.map((el) => nameOf(el)).join(", ")}, in that order.`;
    throw new Refusal(
      "ACTION_FAILED",
      `the field has ${fields.length} parts and the text has ${parts.length}`,
      { permanent: true, hint },
    );
  }
  return fields.map((el, index) => [idOf(el), parts[index] ?? ""]);
}

/** @param {Element} el */
function takesOneCharacter(el) {
  return el.getAttribute("maxlength") === "1" || el.getAttribute("size") === "1";
}

/** @param {Element} el */
function isSquareInput(el) {
  return el instanceof HTMLInputElement && el.offsetWidth <= 1.6 * el.offsetHeight;
}

/** @param {Element} el */
function isShortInput(el) {
  return el instanceof HTMLInputElement && el.maxLength > 0 && el.maxLength <= MAX_BOX_LENGTH;
}

/**
 * Returns true if the fields are the boxes of a code. One of them may take more than a character, so
 * that the browser can offer it the whole code.
 * @param {Element[]} fields
 */
function isCode(fields) {
  if (fields.every(takesOneCharacter)) return true;
  if (fields.length < MIN_UNMARKED_BOXES) return false;
  if (fields.filter(takesOneCharacter).length === fields.length - 1) return true;
  const isLonger = (/** @type {Element} */ el) => isShortInput(el) && !takesOneCharacter(el);
  return fields.every(isSquareInput) && !fields.every(isLonger);
}

/**
 * Returns the boxes of the code that starts at a field, or nothing if a text of this length is meant
 * for that field alone.
 * @param {Element} field
 * @param {number} length
 */
function codeFrom(field, length) {
  if (length < 2 || !(field instanceof HTMLInputElement)) return [];
  if (field.maxLength === 1) return codeBoxesFrom(field);
  if (length < MIN_UNMARKED_BOXES || length > 2 * MAX_BOX_LENGTH) return [];
  const mayBeBox = takesOneCharacter(field) || isSquareInput(field) || field.maxLength === length;
  const boxes = mayBeBox ? codeBoxesFrom(field) : [];
  return boxes.length === length && isCode(boxes) ? boxes : [];
}

/**
 * Splits a number over boxes of several characters each: at its separators if it has one between
 * each two boxes, and otherwise by the boxes' lengths.
 * @param {string} text
 * @param {Element[]} boxes
 * @returns {[number, string][]}
 */
function splitByLength(text, boxes) {
  const lengths = boxes.map((box) => Number(box.getAttribute("maxlength")));
  const groups = text.match(/[\p{L}\p{N}]+/gu) ?? [];
  const joined = [...groups.join("")];
  const parts =
    groups.length === boxes.length
      ? groups
      : lengths.map((length) => joined.splice(0, length).join(""));
  const fits = parts.every((part, index) => part.length <= lengths[index]);
  if (!fits || parts.join("") !== groups.join("")) {
    const message = `the text does not fit boxes of ${lengths.join(", ")} characters`;
    throw new Refusal("ACTION_FAILED", message, { permanent: true, hint: "Fill each box." });
  }
  return boxes.map((box, index) => [idOf(box), parts[index]]);
}

/**
 * Splits a date or time into its parts. An ISO date is reordered to match the sections, whose
 * maximum values show which is the year, the month and the day.
 * @param {string} text
 * @param {Element[]} sections
 */
function splitDate(text, sections) {
  const parts = text.match(/\d+|(?<!\d\d-\d\d)\p{L}+/gu) ?? [];
  const order = sections
    .slice(0, 3)
    .map((el) => Number(el.getAttribute("aria-valuemax")))
    .map((most) => (most > 31 ? 0 : most === 12 ? 1 : 2));
  return /^\d{4}-\d\d-\d\d/.test(text) && new Set(order).size === 3
    ? [...order.map((index) => parts[index]), ...parts.slice(3)]
    : [...parts];
}
