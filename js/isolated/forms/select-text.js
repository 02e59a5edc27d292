// Selects the text of an element, or some words in it.

import { isEditingHost } from "../aria/roles.js";
import { isInline } from "../dom/boxes.js";
import { describeElement } from "../dom/describe.js";
import { drawnEditorOf } from "../dom/editors.js";
import { idOf, scopeOf } from "../dom/handles.js";
import { closestWhere, focusedElement } from "../dom/tree.js";
import { nextFrame } from "../dom/wait.js";
import { forEachRenderedChild } from "../dom/walk.js";
import { requireEnabled, requireNotBlocked, requireVisible } from "../input/actionable.js";
import { takeFocus } from "../input/focus.js";
import { Refusal } from "../refusal.js";
import { truncate } from "../strings.js";
import { copySelection, selectAllIn, sendKey } from "./editor-commands.js";
import { fieldFor, isTextField, kindOf } from "./fields.js";
import { readField, readWholeField } from "./read-field.js";

/** How many characters the caret of an editor is moved at most to reach the words. */
const MAX_CARET_MOVES = 20000;

/**
 * Where words are in a text.
 * @typedef {{start: number, end: number, count: number}} Place
 */

/**
 * Selects the words, or all the text for null. Returns how often the words occur.
 * @param {number | null} id Null for the whole document.
 * @param {string | null} words
 */
export async function selectText(id, words) {
  const target = scopeOf(id);
  const field = fieldFor(target);
  const editor = field && drawnEditorOf(field);
  // A wrapper with text of its own stands for that text, and not for a field that it also holds.
  const isField = field && (isTextField(target) || editor || !target.textContent.trim());
  const el = isField && kindOf(field) !== "terminal" ? field : (editor?.lines ?? target);
  requireVisible(editor?.box ?? el);
  requireNotBlocked(editor?.box ?? el);
  if (el !== field) return selectInPage(el, words);
  requireEnabled(el);
  const { kind, partial } = readField(idOf(el));
  if (kind === "input" || kind === "textarea") {
    return selectInInput(/** @type {HTMLInputElement} */ (el), words);
  }
  return partial ? selectInEditor(el, words) : selectInPage(el, words);
}

/**
 * Finds words in a text, however they are spaced. Whole words win over parts of words, and the same
 * case over another.
 * @param {string} text
 * @param {string} words
 * @param {Element} el
 * @returns {Place}
 */
function findWords(text, words, el) {
  const pattern = words.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s+");
  const whole = `(?<![\\p{L}\\p{N}])${pattern}(?![\\p{L}\\p{N}])`;
  for (const flags of ["gu", "giu"]) {
    for (const source of [whole, pattern]) {
      const matches = [...text.matchAll(new RegExp(source, flags))];
      if (!matches.length) continue;
      const start = matches[0].index;
      return { start, end: start + matches[0][0].length, count: matches.length };
    }
  }
  const message = `${describeElement(el)} does not hold ${JSON.stringify(truncate(words, 60))}`;
  throw new Refusal("TARGET_NOT_FOUND", message, {
    hint: "`get text` or `get value` shows what it holds.",
  });
}

/** @param {Element} el */
function notKeptError(el) {
  return new Refusal("ACTION_FAILED", `the text of ${describeElement(el)} did not stay selected`, {
    permanent: true,
    hint: "The page may forbid selecting it.",
  });
}

/**
 * @param {HTMLInputElement} input
 * @param {string | null} words
 */
function selectInInput(input, words) {
  const place = words === null ? null : findWords(input.value, words, input);
  takeFocus(input);
  input.select();
  if (!place) return 1;
  if (input.selectionStart !== null) {
    input.setSelectionRange(place.start, place.end);
    return place.count;
  }
  // An email or number input lets no script set its selection, but its caret can be moved.
  const selection = /** @type {Selection} */ (getSelection());
  selection.modify("move", "backward", "documentboundary");
  for (let at = 0; at < place.end; at++) {
    selection.modify(at < place.start ? "move" : "extend", "forward", "character");
  }
  if (selection.toString() !== input.value.slice(place.start, place.end)) throw notKeptError(input);
  return place.count;
}

/**
 * Selects in an editor that draws its own selection, by moving its caret from the nearer end.
 * @param {Element} field
 * @param {string | null} words
 */
async function selectInEditor(field, words) {
  takeFocus(field);
  if (words === null) {
    await selectAllIn(field);
    return 1;
  }
  const { text } = await readWholeField(idOf(field));
  const { start, end, count } = findWords(text, words, field);
  const isNearStart = end < text.length - start;
  const [toEdge, onward] = /** @type {["ArrowLeft" | "ArrowRight", "ArrowLeft" | "ArrowRight"]} */ (
    isNearStart ? ["ArrowLeft", "ArrowRight"] : ["ArrowRight", "ArrowLeft"]
  );
  const passed = isNearStart ? text.slice(0, start) : text.slice(end);
  const wanted = text.slice(start, end);
  if (passed.length + wanted.length > MAX_CARET_MOVES) {
    throw new Refusal(
      "ACTION_FAILED",
      "the words are too far from the editor's start and end to be selected by keyboard",
      {
        permanent: true,
        hint: "Use the editor's own search.",
      },
    );
  }
  await selectAllIn(field);
  sendKey(field, toEdge);
  const segmenter = new Intl.Segmenter();
  [...segmenter.segment(passed)].forEach(() => sendKey(field, onward));
  [...segmenter.segment(wanted)].forEach(() => sendKey(field, onward, { shiftKey: true }));
  await nextFrame();
  if (copySelection(field)?.replaceAll("\r\n", "\n") !== wanted) throw notKeptError(field);
  return count;
}

/**
 * Returns the text below an element, with the offset at which each text node starts in it.
 * @param {Element} root
 */
function textWithNodes(root) {
  let text = "";
  /** @type {{node: Text, start: number}[]} */
  const nodes = [];
  /** @param {Text} node */
  const addText = (node) => {
    nodes.push({ node, start: text.length });
    text += node.data;
  };
  /**
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @param {Element | null} collapsed
   */
  const visit = (el, style, collapsed) => {
    const isInLine = isInline(style.display) || style.display.startsWith("inline");
    const gap = isInLine && el.localName !== "br" ? "" : "\n";
    text += gap;
    forEachRenderedChild(el, style, collapsed, addText, visit);
    text += gap;
  };
  visit(root, getComputedStyle(root), null);
  return { text, nodes };
}

/**
 * Selects text of the page or of an editable region.
 * @param {Element} el
 * @param {string | null} words
 */
async function selectInPage(el, words) {
  const { text, nodes } = textWithNodes(el);
  if (!text.trim()) throw new Refusal("NOT_ACTIONABLE", `${describeElement(el)} has no text`);
  const { start, end, count } =
    words === null
      ? { start: text.search(/\S/), end: text.trimEnd().length, count: 1 }
      : findWords(text, words.trim() || words, el);
  const first = nodes.findLast((entry) => entry.start <= start) ?? nodes[0];
  const last = nodes.findLast((entry) => entry.start < end) ?? first;

  const host = closestWhere(el, isEditingHost);
  if (host) takeFocus(host);
  else {
    // The next keys are meant for this selection, and not for a field or another frame.
    const focused = /** @type {HTMLElement | null} */ (focusedElement());
    if (focused && (isTextField(focused) || focused.localName === "iframe")) focused.blur();
    window.focus();
  }
  // An editor puts its own selection back when it gets the focus.
  await nextFrame();
  const selection = /** @type {Selection} */ (getSelection());
  /** @type {(entry: {node: Text, start: number}, at: number) => number} */
  const offsetIn = (entry, at) => Math.max(0, Math.min(at - entry.start, entry.node.length));
  selection.setBaseAndExtent(first.node, offsetIn(first, start), last.node, offsetIn(last, end));
  first.node.parentElement?.scrollIntoView({ block: "nearest", behavior: "instant" });
  const selected = selection.toString();
  await nextFrame();
  if (!selected || selection.toString().trim() !== selected.trim()) throw notKeptError(el);
  return count;
}
