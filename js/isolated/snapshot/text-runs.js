// Reads the text around a control as a list of short runs, from which `in="..."` is chosen.

import { nameOf } from "../aria/names.js";
import { areLevel, FIELD_SELECTOR, isInUse } from "../aria/neighbours.js";
import { WIDGET_ROLES } from "../aria/roles.js";
import { isIconFontText, newContext, textAlternative } from "../aria/text-alternative.js";
import { isInline } from "../dom/boxes.js";
import { childrenOf, isWithin, matchesSelector, parentOf } from "../dom/tree.js";
import { OPAQUE_TAGS } from "../dom/walk.js";
import { normalizeSpace, truncate } from "../strings.js";
import { separatorBetween } from "../text/separator.js";

/**
 * @typedef {object} Run
 * @property {string} text
 * @property {Text} [start] Its first node.
 * @property {Element} [owner] The link, label or other control whose text it is.
 * @property {boolean} [isTitle] It is in a heading.
 * @property {boolean} [follows] It comes after the control.
 * @property {boolean} [inOtherRecord] It is in a row or list item that the control is not in.
 */

/**
 * Where to read, relative to a control.
 * @typedef {object} Place
 * @property {number} up How many ancestors to climb from the control.
 * @property {"inside" | "before" | "title" | "field"} part What is inside that ancestor, what
 *   precedes it, the nearest title that it has for the control, or the name of the field in it that
 *   the control is attached to.
 */

const TITLE_SELECTOR = "h1, h2, h3, h4, h5, h6, legend, caption, [role=heading]";

/** A row of a table or a list, or one of several articles. */
const RECORD_SELECTOR =
  "tr, li, [role=row], [role=listitem], [role=treeitem], article + article, article:has(+ article)";

/** The most runs that a label can have. As many again are read if they are those of controls. */
export const MAX_RUNS = 4;

const MAX_RUN_LENGTH = 60;
const MAX_SIBLINGS = 24;

/** How many levels above a button the wrapper that it shares with its field may be. */
const MAX_LEVELS_TO_FIELD = 4;

/**
 * Returns the ancestor that is some levels above an element.
 * @param {Element} el
 * @param {number} up
 */
export function ancestorAt(el, up) {
  /** @type {Element | null} */
  let scope = el;
  for (let level = 0; level < up && scope; level++) scope = parentOf(scope);
  return scope;
}

/**
 * Returns the runs of text at a place.
 * @param {Element} control
 * @param {Place} place
 * @returns {Run[]}
 */
export function textRunsAt(control, { up, part }) {
  const scope = ancestorAt(control, up);
  if (!scope) return [];
  if (part === "title") return titleRuns(control, scope);
  if (part === "field") return fieldRuns(control, scope);
  return part === "inside" ? runsIn(scope, control) : runsBefore(scope, control);
}

/**
 * Returns the first few runs of text in a node, starting with a title if there is one. Buttons, the
 * control and its label are left out, since they do not identify the row.
 * @param {Node} root
 * @param {Element} control
 */
function runsIn(root, control) {
  /** @type {Run[]} */
  const runs = [];
  /** @type {Run | null} */
  let run = null;
  /** @type {Text | null} */
  let last = null;
  let follows = false;
  let nodesLeft = 200;
  let roomLeft = 2 * MAX_RUNS;
  const endRun = () => {
    const text = run && truncate(normalizeSpace(run.text), MAX_RUN_LENGTH);
    if (run && text && /[\p{L}\p{N}]/u.test(text) && !runs.some((other) => other.text === text)) {
      runs.push({ ...run, text });
      roomLeft -= run.owner ? 1 : 2;
    }
    run = last = null;
  };
  /**
   * @param {Node} node
   * @param {Omit<Run, "text">} inherited
   */
  const visit = (node, inherited) => {
    if (roomLeft <= 0 || nodesLeft-- < 0) return;
    if (node instanceof Text && (run || node.data.trim())) {
      run ??= { ...inherited, text: "", start: node, follows };
      run.text += (last ? separatorBetween(last, node) : "") + node.data;
      last = node;
    }
    if (!(node instanceof Element)) return;
    const isLabel = node instanceof HTMLLabelElement && node.control !== null;
    if (node === control || (isLabel && node.control === control)) {
      endRun();
      follows ||= node === control || node.contains(control);
      return;
    }
    if (
      OPAQUE_TAGS.has(node.localName) ||
      matchesSelector(node, "button, [role=button], [aria-hidden=true]")
    ) {
      return endRun();
    }
    const { display, visibility } = getComputedStyle(node);
    if (display === "none" || visibility !== "visible" || isIconFontText(node)) return;
    const isOwner = isLabel || node.localName === "a" || WIDGET_ROLES.has(node.role ?? "");
    const apart = !isInline(display) || isOwner || node.localName === "br";
    let forChildren = inherited;
    if (
      apart &&
      node !== root &&
      matchesSelector(node, RECORD_SELECTOR) &&
      !isWithin(control, node)
    ) {
      if (display === "table-row" && isRecordRow(node)) return endRun();
      forChildren = { ...forChildren, inOtherRecord: true };
    }
    if (isOwner && !isWithin(control, node)) forChildren = { ...forChildren, owner: node };
    if (apart) endRun();
    for (const child of childrenOf(node)) visit(child, forChildren);
    if (apart) endRun();
  };
  const title = root instanceof Element && titleIn(root, control);
  if (title) visit(title, { isTitle: true });
  endRun();
  visit(root, {});
  endRun();
  return runs;
}

/**
 * Returns true if a table row and one of its neighbours both have a button. Such rows are records,
 * while other tables inside a card may only lay it out.
 * @param {Element} row
 */
function isRecordRow(row) {
  const neighbours = [row.previousElementSibling, row.nextElementSibling];
  return (
    row.querySelector("button") !== null &&
    neighbours.some((other) => other?.querySelector("button"))
  );
}

/**
 * Returns the title of a card. Of several titles of one rank, that is the last before the control.
 * @param {Element} card
 * @param {Element} control
 */
function titleIn(card, control) {
  if (matchesSelector(card, TITLE_SELECTOR)) return card.contains(control) ? null : card;
  const first = card.localName !== "tr" && card.querySelector(TITLE_SELECTOR);
  if (!first) return null;
  const precedes = (/** @type {Element} */ el) =>
    el.compareDocumentPosition(control) === Node.DOCUMENT_POSITION_FOLLOWING;
  const peers = first.hasAttribute("role") ? [] : [...card.querySelectorAll(first.localName)];
  // The rank of a title says little, so a second one must also look like the first.
  const title = peers.findLast((el) => el.className === first.className && precedes(el)) ?? first;
  const record = title.closest(RECORD_SELECTOR);
  const isOfOtherRecord = record && !record.contains(card) && !isWithin(control, record);
  return title.contains(control) || isOfOtherRecord ? null : title;
}

/**
 * Returns the runs that precede an element among its siblings. Among siblings such as heading,
 * text, button, heading, text, button, the nearest title is preferred to the nearest text. The
 * search stops at the previous control of the same kind, and at the previous row.
 * @param {Element} scope
 * @param {Element} control
 */
function runsBefore(scope, control) {
  /** @type {Run[]} */
  let nearest = [];
  let passedContent = false;
  let node = scope.previousSibling;
  for (let steps = 0; node && steps < MAX_SIBLINGS / 2; node = node.previousSibling, steps++) {
    const el = node instanceof Element ? node : null;
    if (el && matchesSelector(el, TITLE_SELECTOR)) return runsIn(el, control);
    if (el && matchesSelector(el, RECORD_SELECTOR) && !isFirstLineOf(el, scope)) break;
    if (el && passedContent && el.localName === control.localName) break;
    if (el && isOtherFormItem(el, scope)) break;
    const runs = runsIn(node, control).filter((run) => !run.inOtherRecord);
    const holdsPeer = el?.querySelector(control.localName);
    if (holdsPeer && (passedContent || runs.length)) break;
    // The link just before a button may name its record, as in a list without rows.
    const usable = runs.filter(
      ({ owner }) =>
        !owner || (owner === el && control.localName !== "a" && owner.localName === "a"),
    );
    if (!nearest.length) nearest = usable;
    passedContent ||= runs.length > 0 || Boolean(el?.querySelector(RECORD_SELECTOR));
  }
  return nearest;
}

/**
 * Returns true if an element is a sibling of the same kind as `scope`, and has a field of its own.
 * @param {Element} el
 * @param {Element} scope
 */
function isOtherFormItem(el, scope) {
  const kind = scope.classList[0];
  return Boolean(kind && el.classList[0] === kind && el.querySelector(FIELD_SELECTOR));
}

/**
 * Returns the name of the one field that a button is attached to, as a stepper or a Clear button is.
 * @param {Element} control
 * @param {Element} scope The search does not leave it.
 * @returns {Run[]}
 */
function fieldRuns(control, scope) {
  if (!matchesSelector(control, "button, [role=button]")) return [];
  let at = control;
  for (let up = 0; at !== scope && up < MAX_LEVELS_TO_FIELD; up++) {
    at = parentOf(at) ?? scope;
    const fields = [...at.querySelectorAll(FIELD_SELECTOR)].filter(isInUse);
    if (!fields.length) continue;
    const [field] = fields;
    const isAttached =
      fields.length === 1 &&
      field !== control &&
      areLevel(field.getBoundingClientRect(), control.getBoundingClientRect());
    const text = isAttached && truncate(nameOf(field), MAX_RUN_LENGTH);
    return text ? [{ text }] : [];
  }
  return [];
}

/**
 * Returns true if two table rows are of different kinds, and so two lines of one record.
 * @param {Element} row
 * @param {Element} next
 */
function isFirstLineOf(row, next) {
  return (
    row.localName === "tr" &&
    row.nextElementSibling === next &&
    !row.querySelector("th") &&
    row.childElementCount !== next.childElementCount
  );
}

/**
 * Returns the title of the nearest section, up to `scope`, that the control is in. That is a
 * heading before it, or the name of a container around it.
 * @param {Element} control
 * @param {Element} scope
 * @returns {Run[]}
 */
function titleRuns(control, scope) {
  for (let at = control; at !== scope;) {
    let sibling = at.previousElementSibling;
    for (let steps = 0; sibling && steps < MAX_SIBLINGS; steps++) {
      const title = isHeader(sibling) && titleIn(sibling, control);
      const runs = title ? runsIn(title, control) : [];
      if (runs.length) return runs.slice(0, 1);
      sibling = sibling.previousElementSibling;
    }
    at = parentOf(at) ?? scope;
    if (at.hasAttribute("aria-label") || at.hasAttribute("aria-labelledby")) {
      const text = truncate(
        normalizeSpace(textAlternative(at, newContext(at), "generic")),
        MAX_RUN_LENGTH,
      );
      if (text) return [{ text, isTitle: true }];
    }
  }
  return [];
}

/**
 * Returns true if an element is a title or holds little else, so that it heads what follows it.
 * @param {Element} el
 */
function isHeader(el) {
  if (matchesSelector(el, TITLE_SELECTOR)) return true;
  const titles = el.querySelectorAll(TITLE_SELECTOR);
  if (
    titles.length !== 1 ||
    matchesSelector(el, `section, article, aside, nav, table, ${RECORD_SELECTOR}`)
  ) {
    return false;
  }
  const otherText =
    normalizeSpace(el.textContent ?? "").length -
    normalizeSpace(titles[0].textContent ?? "").length;
  return !hasLikeSibling(el) && (el.localName === "header" || otherText <= MAX_RUN_LENGTH);
}

/**
 * Returns true if the element before or after this one has the same tag and the same classes.
 * @param {Element} el
 */
export function hasLikeSibling(el) {
  const classes = el.getAttribute("class");
  return [el.previousElementSibling, el.nextElementSibling].some(
    (other) =>
      classes && other?.localName === el.localName && other.getAttribute("class") === classes,
  );
}
