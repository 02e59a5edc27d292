// Splits a text over a field that consists of several inputs: the boxes of a one-time code, or the
// sections of a date.

import { nameOf } from "../aria/names.js";
import { isEditingHost, roleOf } from "../aria/roles.js";
import { element, idOf } from "../dom/handles.js";
import { Refusal } from "../refusal.js";
import { codeBoxesFrom, isTextField, textFieldsIn } from "./fields.js";

/**
 * Returns the id and the text for each segment, or an empty array if the field has no segments.
 * @param {number} id
 * @param {string} text
 * @returns {[number, string][]}
 */
export function splitOverSegments(id, text) {
  const target = element(id);
  /** @param {Element} el */
  const isBox = (el) => el.getAttribute("maxlength") === "1";
  const fields = !isTextField(target)
    ? textFieldsIn(target)
    : isBox(target) && text.length > 1
      ? codeBoxesFrom(target)
      : [];
  if (fields.length < 2) return [];
  const boxes = fields.every(isBox);
  if (!boxes && !fields.every((el) => isEditingHost(el) && roleOf(el) === "spinbutton")) return [];
  const parts = boxes ? [...text.replace(/[\s-]/g, "")] : splitDate(text, fields);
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
