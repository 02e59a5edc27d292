// Recognises editors that draw their text themselves and take input through a field that nobody
// sees: a hidden textarea, as in CodeMirror 5, Ace and terminals, or an element with an
// EditContext, as in Monaco.

import { parentOf } from "./tree.js";

/** How many levels lie between the field and the editor's box, and between that and its text. */
const MAX_LEVELS = 3;

/** How many children of an element are searched for the text. */
const MAX_CHILDREN = 12;

/**
 * @typedef {object} DrawnEditor
 * @property {Element} box What a person sees as the editor.
 * @property {Element} lines The part of the box that holds the text.
 */

/**
 * Returns the element's EditContext, if it has one.
 * @param {Element} el
 * @returns {EditContext | null}
 */
export function editContextOf(el) {
  return (el instanceof HTMLElement && el.editContext) || null;
}

/**
 * Returns true if the element is the input of a terminal, going by its label or its class.
 * @param {Element} el
 */
export function isTerminal(el) {
  return (
    el instanceof HTMLTextAreaElement &&
    (/^terminal(?: input| \d.*)?$/is.test(el.ariaLabel ?? "") ||
      /\b(?:xterm|terminal)\b/i.test(el.className))
  );
}

/**
 * Returns the editor that takes its input through this element, or null for any other element.
 * @param {Element} el
 * @returns {DrawnEditor | null}
 */
export function drawnEditorOf(el) {
  const hasContext = editContextOf(el) !== null;
  if (!hasContext && !(el instanceof HTMLTextAreaElement)) return null;
  if (!isOutOfSight(el)) return hasContext ? { box: el, lines: el } : null;
  if (el.ariaHidden === "true" || !el.checkVisibility({ visibilityProperty: true })) return null;
  let nearest = null;
  let box = parentOf(el);
  for (let level = 0; box && level < MAX_LEVELS; level++, box = parentOf(box)) {
    if (box === document.body || box instanceof HTMLFormElement) break;
    if (box.clientWidth < 10 || box.clientHeight < 10) continue;
    const lines = textAreaIn(box, el, 0);
    if (lines) return { box, lines };
    nearest ??= box;
  }
  // Without a text cursor, a hidden textarea is more likely a trap for robots or a helper for
  // copying.
  const isDeclared = hasContext || el.hasAttribute("aria-roledescription") || isTerminal(el);
  return nearest && isDeclared ? { box: nearest, lines: nearest } : null;
}

/**
 * Returns true if a field is positioned so that it cannot be seen, yet can take the focus.
 * @param {Element} el
 */
function isOutOfSight(el) {
  const style = getComputedStyle(el);
  const wrapper = parentOf(el) ?? el;
  const isClipped = wrapper.clientHeight <= 2 && getComputedStyle(wrapper).overflow === "hidden";
  if (isClipped) return true;
  if (style.position !== "absolute" && style.position !== "fixed") return false;
  const box = el.getBoundingClientRect();
  return (
    style.opacity === "0" ||
    Number(style.zIndex) < 0 ||
    Math.min(box.width, box.height) <= 2 ||
    box.right + scrollX < 0
  );
}

/**
 * Returns the element, or a near descendant, that shows the text cursor on behalf of the field.
 * @param {Element} el
 * @param {Element} field
 * @param {number} level
 * @returns {Element | null}
 */
function textAreaIn(el, field, level) {
  const others = "input, textarea, label, [contenteditable]";
  if (el.matches(others)) return null;
  if (getComputedStyle(el).cursor === "text" && el.clientWidth > 0) {
    const inner = el.querySelector(others);
    if (!inner || inner === field) return el;
  }
  if (level > MAX_LEVELS) return null;
  for (const child of [...el.children].slice(0, MAX_CHILDREN)) {
    const found = textAreaIn(child, field, level + 1);
    if (found) return found;
  }
  return null;
}

/**
 * Returns the lines that an editor has drawn, from the top down. Editors reuse their rows, so the
 * order in the DOM means nothing. Empty lines are missing, and a wrapped line counts as several.
 * @param {DrawnEditor} editor
 */
export function drawnText({ lines }) {
  /** @type {{top: number, bottom: number, text: string}[]} */
  const rows = [];
  const range = document.createRange();
  const walker = document.createTreeWalker(lines, NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = /** @type {Text} */ (walker.currentNode);
    const style = getComputedStyle(node.parentElement ?? lines);
    // Line numbers have the arrow cursor.
    const isGutter = style.cursor === "default" && getComputedStyle(lines).cursor === "text";
    range.selectNode(node);
    const box = range.getClientRects()[0];
    if (!box || isGutter || style.visibility !== "visible") continue;
    const middle = box.top + box.height / 2;
    const row = rows.findLast(({ top, bottom }) => top <= middle && middle <= bottom);
    if (row) row.text += node.data;
    else rows.push({ top: box.top, bottom: box.bottom, text: node.data });
  }
  return rows
    .sort((a, b) => a.top - b.top)
    .map((row) => row.text.replace(/\u00a0/g, " ").replace(/[\u200b\u200c]/g, ""))
    .join("\n")
    .trimEnd();
}
