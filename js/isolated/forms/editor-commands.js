// Selects, copies and pastes in editors that keep their own model of the text.
//
// Such an editor may draw only some of its lines, and may indent or close brackets in text that is
// typed. But all of them select everything on Control+A, hand over the selection on `copy`, and take
// a `paste` as it is. The events are made here and carry their own data, so the real clipboard, which
// may be the user's, is neither read nor changed.

import { editContextOf } from "../dom/editors.js";
import { element } from "../dom/handles.js";
import { nextFrame } from "../dom/wait.js";

/** The `code` and `keyCode` of each key that is sent. */
const KEYS = {
  a: { code: "KeyA", keyCode: 65 },
  ArrowLeft: { code: "ArrowLeft", keyCode: 37 },
  ArrowRight: { code: "ArrowRight", keyCode: 39 },
};

const BUBBLING = { bubbles: true, cancelable: true, composed: true };

/**
 * Sends a key to an editor's handlers. Returns true if one of them acted on it.
 * @param {Element} field
 * @param {keyof typeof KEYS} key
 * @param {EventModifierInit} [modifiers]
 */
export function sendKey(field, key, modifiers) {
  const init = { ...BUBBLING, ...KEYS[key], ...modifiers, key, view: window };
  const isHandled = !field.dispatchEvent(new KeyboardEvent("keydown", init));
  field.dispatchEvent(new KeyboardEvent("keyup", init));
  return isHandled;
}

/**
 * Selects the whole content of a focused editor, or of a part of one.
 * @param {Element} field
 */
export async function selectAllIn(field) {
  // Editors choose their shortcuts by this property, which a device emulation changes.
  const isApple = /Mac|iPhone|iPad/.test(navigator.platform);
  const isHandled =
    takesSelectAll(field) && sendKey(field, "a", isApple ? { metaKey: true } : { ctrlKey: true });
  if (!isHandled) {
    const context = editContextOf(field);
    context?.updateSelection(0, context.text.length);
    if (field instanceof HTMLTextAreaElement) field.select();
    else getSelection()?.selectAllChildren(field);
  }
  // An editor hears of a new selection in a later task, and may pass it on with the next frame.
  await nextFrame();
}

/**
 * Returns true if Control+A would select this field's content and no more. In an editor made of
 * blocks, it selects all of them once there is nothing left to select in one.
 * @param {Element} field
 */
function takesSelectAll(field) {
  if (!(field instanceof HTMLElement) || !field.isContentEditable) return true;
  const isEmpty = !/[^\s\u200b]/.test(field.textContent);
  if (isEmpty || field.parentElement?.isContentEditable) return false;
  const selection = getSelection();
  if (selection && !selection.isCollapsed) selection.collapseToStart();
  return true;
}

/**
 * Puts the caret at the end of an editor whose whole content is selected.
 * @param {Element} field
 */
export function collapseToEnd(field) {
  if (sendKey(field, "ArrowRight")) return;
  const context = editContextOf(field);
  context?.updateSelection(context.text.length, context.text.length);
  if (field instanceof HTMLTextAreaElement) {
    field.setSelectionRange(field.textLength, field.textLength);
  } else if (getSelection()?.rangeCount) getSelection()?.collapseToEnd();
}

/**
 * Returns the text that an editor would copy, or null if it leaves that to the browser and the
 * browser has only what is drawn.
 * @param {Element} field
 */
export function copySelection(field) {
  const clipboardData = new DataTransfer();
  field.dispatchEvent(new ClipboardEvent("copy", { ...BUBBLING, clipboardData }));
  if (clipboardData.types.includes("text/plain")) return clipboardData.getData("text/plain");
  if (field instanceof HTMLTextAreaElement) {
    return field.value.slice(field.selectionStart, field.selectionEnd);
  }
  return editContextOf(field)?.text ?? null;
}

/**
 * Offers text to a focused field as a paste. Returns false if the page leaves pasting to the
 * browser, in which case nothing has gone in.
 * @param {number} id
 * @param {string} text
 */
export function pasteText(id, text) {
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  return !element(id).dispatchEvent(new ClipboardEvent("paste", { ...BUBBLING, clipboardData }));
}
