// Decides whether a control is in the row that a target names, when the snapshot would show no such
// `in=` for it. That is so once its twins have gone, or when a shorter text tells them apart.

import { matchesSelector, parentOf } from "../dom/tree.js";
import { indexOfFirstWord, levelsToRow } from "../snapshot/row-text.js";
import { ancestorAt, textRunsAt } from "../snapshot/text-runs.js";
import { foldText } from "../strings.js";

/** @import { Run } from "../snapshot/text-runs.js" */

/** How many ancestors of a control that is in no row are tried as its card. */
const MAX_LEVELS = 8;

/**
 * Only a row's leading text counts: a name in a later cell, such as a manager's, must not select
 * the row. Nor does the search leave the control's own card.
 * @param {Element} control
 * @param {string} wanted Folded by `foldText`.
 * @param {Map<Element, number>} twinCounts What `countsByAncestor` gives for it and its twins.
 */
export function isInRow(control, wanted, twinCounts) {
  const rowLevels = levelsToRow(control);
  /** @param {Run[]} runs */
  const leadWith = (runs) =>
    startsOf(runs, control).some((start) => spell(runs.slice(start), wanted));
  if (rowLevels && leadWith(textRunsAt(control, { up: rowLevels, part: "inside" }))) return true;
  const row = rowLevels ? ancestorAt(control, rowLevels) : null;
  // The cells of a table that holds whole cards do not make one record.
  if (
    row &&
    matchesSelector(row, "tr, [role=row]") &&
    !row.querySelector("table, form, h2, h3, h4")
  )
    return false;
  /** @type {Element | null} */
  let scope = control;
  for (let up = 0; scope && up < (rowLevels || MAX_LEVELS); up++, scope = parentOf(scope)) {
    if (scope === document.body || twinCounts.get(scope) === 2) break;
    const inside = textRunsAt(control, { up, part: "inside" }).filter((run) => !run.inOtherRecord);
    if (leadWith(inside) || spell(textRunsAt(control, { up, part: "title" }), wanted)) return true;
    if (spell(textRunsAt(control, { up, part: "field" }), wanted)) return true;
    if (isOneOfSeveral(scope) && inside.some((run) => /\p{L}/u.test(run.text))) break;
    if (leadWith(textRunsAt(control, { up, part: "before" }))) return true;
  }
  return false;
}

/**
 * Returns the indexes of the runs with which a label may begin.
 * @param {Run[]} runs
 * @param {Element} control
 */
function startsOf(runs, control) {
  const starts = [0, indexOfFirstWord(runs)];
  // A row may begin with its actions, as in "Edit Copy Delete", and only then say what it is.
  const plain = runs.findIndex((run) => !run.owner);
  if (control.localName === "a" && plain >= 2 && runs[plain].follows) starts.push(plain);
  return starts;
}

/**
 * Returns true if the first few runs together are the wanted text.
 * @param {Run[]} runs
 * @param {string} wanted
 */
function spell(runs, wanted) {
  const texts = runs.map((run) => foldText(run.text));
  return texts.some((_, end) => texts.slice(0, end + 1).join(" ") === wanted);
}

/**
 * Returns true if an element is one of several like it that have text, as a card is.
 * @param {Element} el
 */
function isOneOfSeveral(el) {
  return [el.previousElementSibling, el.nextElementSibling].some(
    (other) =>
      other?.localName === el.localName &&
      other.classList[0] === el.classList[0] &&
      other.textContent?.trim(),
  );
}
