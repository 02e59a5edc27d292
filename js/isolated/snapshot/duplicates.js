// Chooses the row labels that tell apart controls with the same role and name.

import { parentOf } from "../dom/tree.js";
import { labelCandidates, MAX_RUNS, rowLabelCandidates } from "./row-text.js";

/** @import { Item } from "./items.js" */
/** @import { RowLabel } from "./row-text.js" */

/**
 * Sets `row` on each control that shares its role and name with another.
 * @param {Item[]} controls
 */
export function labelDuplicates(controls) {
  for (const duplicates of Map.groupBy(controls, (item) => `${item.role} ${item.name}`).values()) {
    if (duplicates.length < 2 || linkToSamePlace(duplicates)) continue;
    const labels = distinctLabels(duplicates.map((item) => item.el));
    for (const [index, item] of duplicates.entries()) item.row = labels[index];
  }
}

/**
 * Returns true if the items are links to one address, so that it does not matter which is used.
 * @param {Item[]} items
 */
function linkToSamePlace(items) {
  const href = items[0].role === "link" && items[0].el.getAttribute("href");
  if (!href || /^(#$|javascript:)/.test(href)) return false;
  return items.every((item) => item.el.getAttribute("href") === href);
}

/**
 * Returns for each control the shortest label that no other has. A control with no unique label
 * gets the first label that was found for it.
 * @param {Element[]} controls
 * @returns {(RowLabel | undefined)[]}
 */
function distinctLabels(controls) {
  /**
   * How many of the controls each ancestor contains, counted up to two.
   * @type {Map<Element, number>}
   */
  const counts = new Map();
  for (const control of controls) {
    for (
      let ancestor = parentOf(control);
      ancestor && counts.get(ancestor) !== 2;
      ancestor = parentOf(ancestor)
    ) {
      counts.set(ancestor, (counts.get(ancestor) ?? 0) + 1);
    }
  }

  /**
   * Returns how many levels up the largest ancestor is that contains none of the other controls.
   * @param {Element} control
   */
  const ownLevels = (control) => {
    let up = 0;
    for (
      let ancestor = parentOf(control);
      ancestor && counts.get(ancestor) === 1;
      ancestor = parentOf(ancestor)
    ) {
      up++;
    }
    return up;
  };

  /**
   * Where to look for a label, best first.
   * @type {((control: Element) => RowLabel[])[]}
   */
  const sources = [
    rowLabelCandidates,
    (control) => labelCandidates(control, { up: ownLevels(control), before: false }),
    (control) => labelCandidates(control, { up: ownLevels(control), before: true }),
  ];
  /** @type {(RowLabel | undefined)[]} */
  const chosen = controls.map(() => undefined);
  const taken = new Set();
  let undecided = controls.map((_, index) => index);
  for (const source of sources) {
    const candidates = new Map(undecided.map((index) => [index, source(controls[index])]));
    for (let length = 1; length <= MAX_RUNS && undecided.length; length++) {
      /** @param {number} index */
      const candidateFor = (index) => candidates.get(index)?.slice(0, length).at(-1);
      const byText = Map.groupBy(undecided, (index) => candidateFor(index)?.text);
      undecided = undecided.filter((index) => {
        const label = candidateFor(index);
        const unique = label && byText.get(label.text)?.length === 1 && !taken.has(label.text);
        if (unique) taken.add(label.text);
        if (unique || !chosen[index]) chosen[index] = label;
        return !unique;
      });
    }
  }
  return chosen;
}
