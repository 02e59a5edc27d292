// The text of the row or card that a control belongs to. A snapshot shows it as `in="..."`, to tell
// apart controls that have the same role and name.

import { matchesSelector, parentOf } from "../dom/tree.js";
import { MAX_RUNS, textRunsAt } from "./text-runs.js";

/** @import { Place, Run } from "./text-runs.js" */

/**
 * Where a control's row text comes from, so that it can be read again later: a place, and the
 * indexes of the runs there that are used.
 * @typedef {Place & {picks: number[]}} RowPath
 */

/** @typedef {{path: RowPath, text: string}} RowLabel */

export const ROW_SELECTOR =
  "tr, li, article, fieldset, [role=row], [role=listitem], [role=article], [role=treeitem]";

/**
 * Reads a control's row text again.
 * @param {Element} control
 * @param {RowPath} path
 */
export function rowText(control, path) {
  const runs = textRunsAt(control, path);
  return path.picks.flatMap((index) => runs[index]?.text ?? []).join(" ");
}

/**
 * Returns the labels that the usable runs of a place give, from the shortest to the longest. A bare
 * number may be only a position in a list, so the shortest label includes a word.
 * @param {Run[]} runs
 * @param {Place} place
 * @param {(run: Run) => boolean} isUsable
 * @returns {RowLabel[]}
 */
export function labelsFrom(runs, place, isUsable = () => true) {
  const usable = runs.filter(isUsable).slice(0, MAX_RUNS);
  const labels = usable.map((_, index) => {
    const used = usable.slice(0, index + 1);
    return {
      path: { ...place, picks: used.map((run) => runs.indexOf(run)) },
      text: used.map((run) => run.text).join(" "),
    };
  });
  return labels.slice(indexOfFirstWord(usable));
}

/**
 * Returns the index of the first run that has a letter, or 0 if none has.
 * @param {Run[]} runs
 */
export function indexOfFirstWord(runs) {
  return Math.max(
    0,
    runs.findIndex((run) => /\p{L}/u.test(run.text)),
  );
}

/**
 * Returns how many levels above a control its table row, list item or article is, or 0 if it is in
 * none.
 * @param {Element} control
 */
export function levelsToRow(control) {
  let up = 1;
  for (let at = parentOf(control); at && at !== document.body; at = parentOf(at), up++) {
    if (matchesSelector(at, ROW_SELECTOR)) return up;
  }
  return 0;
}

/**
 * Returns the possible labels from the table row, list item or card that contains the control.
 * @param {Element} control
 */
export function rowLabelCandidates(control) {
  /** @type {Place} */
  const place = { up: levelsToRow(control), part: "inside" };
  return place.up ? labelsFrom(textRunsAt(control, place), place) : [];
}
