// Reads the content of a text field or an editor.

import { isPassword } from "../aria/states.js";
import { isInline } from "../dom/boxes.js";
import { drawnEditorOf, drawnText, editContextOf } from "../dom/editors.js";
import { element, idOf } from "../dom/handles.js";
import { focusedElement, isWithin } from "../dom/tree.js";
import { renderedText } from "../text/rendered.js";
import { collapseToEnd, copySelection, selectAllIn } from "./editor-commands.js";
import { codeBoxesFrom, fieldFor, kindOf } from "./fields.js";
import { brokenLimit, limitsOf } from "./limits.js";

/** @import { FieldKind } from "./fields.js" */

/**
 * @typedef {object} FieldContent
 * @property {string} text
 * @property {FieldKind} kind
 * @property {boolean} partial True if the text is what an editor has drawn, which may not be all.
 * @property {boolean} focused
 * @property {boolean} password
 * @property {string | null} code For a field that holds one character, the joined values of this
 *   box and those after it. A page may spread a code over its boxes by itself.
 * @property {string | null} limits What the field takes, if it declares that.
 * @property {string | null} broken The limit that the value is beyond, if any.
 */

/**
 * Reads a field without touching it.
 * @param {number} id
 * @returns {FieldContent}
 */
export function readField(id) {
  const el = element(id);
  const kind = kindOf(el);
  const text = shownText(el, kind);
  const code =
    kind === "input" && text.length === 1
      ? codeBoxesFrom(el)
          .map((box) => box.value)
          .join("")
      : null;
  return {
    text,
    kind,
    partial: kind === "terminal" || (kind === "code" && mayHideText(el)),
    focused: isWithin(focusedElement(), el),
    password: isPassword(el),
    code,
    limits: limitsOf(el),
    broken: brokenLimit(el, text),
  };
}

/**
 * Like `readField`, but asks an editor that may draw only a part of its text for all of it. That
 * leaves the editor's caret at the end.
 * @param {number} id
 * @returns {Promise<FieldContent>}
 */
export async function readWholeField(id) {
  const content = readField(id);
  if (!content.partial || content.kind === "terminal") return content;
  const text = await copyAll(/** @type {HTMLElement} */ (element(id)));
  // An editor with other key bindings has copied one line, or nothing. What is drawn may include
  // hints that are no part of the text, so the two need not be equal.
  const size = (/** @type {string} */ some) => some.replace(/\s/g, "").length;
  const isPlausible =
    text !== null &&
    (size(text) >= size(content.text) / 2 || (!size(text) && !content.text.includes("\n")));
  return isPlausible ? { ...content, text, partial: false } : content;
}

/**
 * Returns the value of the code editor or terminal that a target stands for, or null for any other
 * target. A text that may not be whole comes as `{partial}`.
 * @param {Element} target
 */
export function editorValue(target) {
  const field = fieldFor(target);
  if (!field || !["code", "terminal"].includes(kindOf(field))) return null;
  return readWholeField(idOf(field)).then(({ text, partial }) =>
    partial ? { partial: text } : text,
  );
}

/**
 * Returns all that an editor would copy, or null. The focus is put back where it was.
 * @param {HTMLElement} field
 */
async function copyAll(field) {
  const before = focusedElement();
  field.focus({ preventScroll: true });
  if (focusedElement() !== field) return null;
  await selectAllIn(field);
  const text = copySelection(field)?.replaceAll("\r\n", "\n") ?? null;
  collapseToEnd(field);
  if (before !== field) {
    field.blur();
    if (before instanceof HTMLElement) before.focus({ preventScroll: true });
  }
  // With nothing to select, an editor copies the empty line that the caret is on.
  return text === "\n" ? "" : text;
}

/**
 * Returns true if a code editor may hold text that is not in the page. An editable region puts a
 * spacer or a marker, which cannot be edited, in the place of such text.
 * @param {Element} el
 */
function mayHideText(el) {
  if (drawnEditorOf(el)) return true;
  return [...el.querySelectorAll("[contenteditable=false], div:empty")].some(
    (part) => !isDecoration(part),
  );
}

/**
 * Returns true for something in an editor that is no part of its text, such as a placeholder.
 * @param {Element} el
 */
function isDecoration(el) {
  return (
    el.getAttribute("contenteditable") === "false" &&
    getComputedStyle(el).pointerEvents === "none" &&
    el.textContent !== ""
  );
}

/**
 * @param {Element} el
 * @param {FieldKind} kind
 */
function shownText(el, kind) {
  const editor = drawnEditorOf(el);
  // An editor that draws on a canvas has its text only in its EditContext.
  if (editor) return drawnText(editor) || (editContextOf(el)?.text ?? "");
  if (el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement) return el.value;
  if (kind === "code") return codeLines(el).join("\n");
  return renderedText(el, (part) => part !== el && isDecoration(part))
    .filter((part) => typeof part === "string")
    .join("")
    .replaceAll("\ufeff", "")
    .trim();
}

/**
 * Returns the lines of a block of editable code, with all their white space.
 * @param {Element} block
 */
function codeLines(block) {
  /** @type {string[]} */
  const lines = [];
  /** @type {string | null} */
  let open = null;
  /** @param {Node} node */
  const visit = (node) => {
    if (node instanceof Text && node.data) open = (open ?? "") + node.data;
    if (!(node instanceof Element) || isDecoration(node)) return;
    const { display } = getComputedStyle(node);
    if (display === "none") return;
    if (node.localName === "br") {
      lines.push(open ?? "");
      open = null;
    } else if (isInline(display) || display.startsWith("inline")) node.childNodes.forEach(visit);
    else {
      if (open !== null) lines.push(open);
      open = null;
      for (const line of codeLines(node)) lines.push(line);
    }
  };
  block.childNodes.forEach(visit);
  if (open !== null) lines.push(open);
  return lines;
}
