// Reads the text of the row or card that a control belongs to. A snapshot shows it as `in="..."`,
// to tell apart controls that have the same role and name.

import { isInline } from "../dom/boxes.js";
import { childrenOf, isWithin, matchesSelector, parentOf } from "../dom/tree.js";
import { OPAQUE_TAGS } from "../dom/walk.js";
import { normalizeSpace, truncate } from "../strings.js";

/**
 * Where a control's row text comes from, so that it can be read again later.
 * @typedef {object} RowPath
 * @property {number} up How many ancestors to climb from the control.
 * @property {boolean} before True to read what precedes that ancestor, instead of what is inside
 *   it.
 * @property {number} take How many runs of text to use.
 */

/** @typedef {{path: RowPath, text: string}} RowLabel */

const ROW_SELECTOR =
  "tr, li, article, fieldset, [role=row], [role=listitem], [role=article], [role=treeitem]";

const TITLE_SELECTOR = "h1, h2, h3, h4, h5, h6, legend, [role=heading]";

/** The most runs of text that a row label can have. */
export const MAX_RUNS = 4;

/**
 * A row of a table or a list, or one of several cards. A control is never labelled with the text of
 * a record that it is not in.
 */
const RECORD_SELECTOR =
  "tr, li, [role=row], [role=listitem], [role=treeitem], article + article, article:has(+ article)";

/**
 * Returns true if a table row and one of its neighbours both have a button. Such rows are records,
 * while other tables inside a card may only lay it out.
 * @param {Element} row
 */
function isRecordRow(row) {
  return (
    row.querySelector("button") !== null &&
    [row.previousElementSibling, row.nextElementSibling].some((other) =>
      other?.querySelector("button"),
    )
  );
}

/**
 * Returns the first few runs of text in some nodes, starting with a title if there is one. Buttons,
 * the control and its label are left out, since they do not identify the row.
 * @param {Node[]} nodes
 * @param {Element} control
 * @param {{before?: boolean}} options `before` is true if the nodes precede the control instead of
 *   containing it.
 */
function textRunsIn(nodes, control, { before = false } = {}) {
  /** @type {string[]} */
  const runs = [];
  let run = "";
  let nodesLeft = 200;
  const endRun = () => {
    if (!run) return;
    const text = truncate(normalizeSpace(run), 60);
    if (/[\p{L}\p{N}]/u.test(text) && !runs.includes(text)) runs.push(text);
    run = "";
  };
  /** @param {Node} node */
  const visit = (node) => {
    if (runs.length >= MAX_RUNS || nodesLeft-- < 0) return;
    if (node instanceof Text) run += node.data;
    if (!(node instanceof Element)) return;
    const isOwnLabel = node instanceof HTMLLabelElement && node.control === control;
    if (
      node === control ||
      isOwnLabel ||
      OPAQUE_TAGS.has(node.localName) ||
      matchesSelector(node, "button, [role=button], [aria-hidden=true]")
    ) {
      return endRun();
    }
    const { display, visibility } = getComputedStyle(node);
    if (display === "none" || visibility !== "visible") return;
    const isRecord = before
      ? matchesSelector(node, RECORD_SELECTOR)
      : display === "table-row" && node !== first && isRecordRow(node) && !isWithin(control, node);
    if (isRecord && node !== first) return endRun();
    const apart = !isInline(display) || node.localName === "a" || node.localName === "br";
    if (apart) endRun();
    childrenOf(node).forEach(visit);
    if (apart) endRun();
  };
  const [first] = nodes;
  const title =
    nodes.length === 1 &&
    first instanceof Element &&
    first.localName !== "tr" &&
    first.querySelector(TITLE_SELECTOR);
  const record = before && title && title.closest(RECORD_SELECTOR);
  if (title && !title.contains(control) && (!record || record.contains(first))) visit(title);
  nodes.forEach(visit);
  endRun();
  return runs;
}

/**
 * Returns the runs of text inside one of a control's ancestors, or before it.
 * @param {Element} control
 * @param {Omit<RowPath, "take">} place
 */
function textRunsAt(control, { up, before }) {
  /** @type {Element | null} */
  let scope = control;
  for (let level = 0; level < up && scope; level++) scope = parentOf(scope);
  if (!scope) return [];
  if (!before) return textRunsIn([scope], control);
  // Among siblings such as heading, text, button, heading, text, button, prefer the nearest title
  // to the nearest text. Stop at the previous control of the same kind.
  /** @type {string[]} */
  let nearest = [];
  let passedContent = false;
  for (
    let node = scope.previousSibling, steps = 0;
    node && steps < 12;
    node = node.previousSibling, steps++
  ) {
    if (node instanceof Element && matchesSelector(node, TITLE_SELECTOR)) {
      return textRunsIn([node], control);
    }
    if (
      node instanceof Element &&
      passedContent &&
      (node.localName === control.localName || node.querySelector(control.localName))
    ) {
      break;
    }
    if (!nearest.length) nearest = textRunsIn([node], control, { before });
    passedContent ||=
      nearest.length > 0 ||
      (node instanceof Element && node.querySelector(RECORD_SELECTOR) !== null);
  }
  return nearest;
}

/**
 * Reads a control's row text again.
 * @param {Element} control
 * @param {RowPath} path
 */
export function rowText(control, path) {
  return textRunsAt(control, path).slice(0, path.take).join(" ");
}

/**
 * Returns the possible labels from one place, from the shortest to the longest. A bare number may
 * be only a position in a list, so the shortest label includes a word.
 * @param {Element} control
 * @param {Omit<RowPath, "take">} place
 * @returns {RowLabel[]}
 */
export function labelCandidates(control, place) {
  const runs = textRunsAt(control, place);
  const labels = runs.map((_, index) => ({
    path: { ...place, take: index + 1 },
    text: runs.slice(0, index + 1).join(" "),
  }));
  return labels.slice(indexOfFirstWord(runs));
}

/**
 * Returns the index of the first run that has a letter, or 0 if none has.
 * @param {string[]} runs
 */
function indexOfFirstWord(runs) {
  return Math.max(
    0,
    runs.findIndex((run) => /\p{L}/u.test(run)),
  );
}

/**
 * Returns how many levels up the nearest ancestor that passes the test is, or 0 if none below the
 * body does.
 * @param {Element} el
 * @param {(ancestor: Element) => unknown} test
 */
function levelsTo(el, test) {
  let up = 1;
  for (
    let ancestor = parentOf(el);
    ancestor && ancestor !== document.body;
    ancestor = parentOf(ancestor), up++
  ) {
    if (test(ancestor)) return up;
  }
  return 0;
}

/**
 * Returns the possible labels from the table row, list item or card that contains the control.
 * @param {Element} control
 */
export function rowLabelCandidates(control) {
  const up = levelsTo(control, (ancestor) => matchesSelector(ancestor, ROW_SELECTOR));
  return up ? labelCandidates(control, { up, before: false }) : [];
}

/**
 * Returns true if a control is in the row that a target names. This also works when the control has
 * no row label any more, because its duplicates have gone. Only a row's leading text counts: a name
 * in a later cell, such as a manager's, must not select the row.
 * @param {Element} control
 * @param {string} wanted In lower case.
 */
export function isInRow(control, wanted) {
  const top =
    levelsTo(control, (ancestor) => matchesSelector(ancestor, ROW_SELECTOR)) ||
    Math.min(
      8,
      levelsTo(control, (ancestor) => parentOf(ancestor) === document.body),
    );
  for (let up = 0; up <= top; up++) {
    for (const before of up === top && up > 0 ? [false] : [false, true]) {
      const runs = textRunsAt(control, { up, before }).map((run) => run.toLowerCase());
      for (const start of [0, indexOfFirstWord(runs)]) {
        if (runs.some((_, end) => runs.slice(start, end + 1).join(" ") === wanted)) return true;
      }
    }
  }
  return false;
}
