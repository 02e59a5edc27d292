// Reads the content of a text field or an editor.

import { isPassword } from "../aria/states.js";
import { element } from "../dom/handles.js";
import { focusedElement, isWithin } from "../dom/tree.js";
import { plainText } from "../text/rendered.js";
import { CODE_EDITOR_SELECTOR, codeBoxesFrom } from "./fields.js";

/**
 * @typedef {object} FieldContent
 * @property {string} text
 * @property {boolean} native True for a plain input or textarea.
 * @property {boolean} partial True if the editor may render only some of its lines.
 * @property {boolean} focused
 * @property {boolean} password
 * @property {string | null} code For a field that holds one character, the joined values of this
 *   box and those after it. A page may spread a code over its boxes by itself.
 */

/**
 * @param {number} id
 * @returns {FieldContent}
 */
export function readField(id) {
  const el = element(id);
  const editorLines = el
    .closest(CODE_EDITOR_SELECTOR)
    ?.querySelector(".CodeMirror-code, .view-lines, .ace_text-layer");
  const native =
    !editorLines && (el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement);
  const lines = [...(editorLines ?? el).querySelectorAll(".cm-line, .CodeMirror-line")];
  /** @param {Element} line */
  const lineText = (line) =>
    line.querySelector(".cm-placeholder") ? "" : plainText(line) && line.textContent;
  const text = native
    ? el.value
    : lines.length
      ? lines.map(lineText).join("\n")
      : plainText(editorLines ?? el);
  const code =
    native && text.length === 1
      ? codeBoxesFrom(el)
          .map((box) => box.value)
          .join("")
      : null;
  return {
    text,
    native,
    partial: Boolean(editorLines ?? el.querySelector(".cm-gap")),
    focused: isWithin(focusedElement(), el),
    password: isPassword(el),
    code,
  };
}
