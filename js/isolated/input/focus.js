// Moves the keyboard focus.

import { isControl, isEditingHost } from "../aria/roles.js";
import { describeElement } from "../dom/describe.js";
import { drawnEditorOf } from "../dom/editors.js";
import { frameIdOf, holdsFrame } from "../dom/frames.js";
import { element, idOf } from "../dom/handles.js";
import { closestWhere, focusedElement, isWithin } from "../dom/tree.js";
import { controlFor, hiddenFieldAround, isTextField } from "../forms/fields.js";
import { Refusal } from "../refusal.js";
import { requireEnabled, requireNotBlocked, requireVisible, wrongKindError } from "./actionable.js";

/**
 * Focuses the element. Refuses if it cannot take the focus or does not keep it.
 * @param {Element} el
 */
export function takeFocus(el) {
  if (!(el instanceof HTMLElement || el instanceof SVGElement)) {
    throw wrongKindError(el, "something that takes the focus");
  }
  el.focus();
  const focused = focusedElement();
  // A widget may pass the focus to one of its parts, and a part of an editor passes it to the
  // editor. An iframe counts as focused while its content is.
  if (focused && (isWithin(focused, el) || (isWithin(el, focused) && isEditingHost(focused)))) {
    return;
  }
  if (el.tabIndex < 0 && !el.hasAttribute("tabindex") && !isTextField(el)) {
    throw wrongKindError(el, "something that takes the focus");
  }
  const where = focused ? `, which went to ${describeElement(focused)}` : "";
  throw new Refusal("NOT_ACTIONABLE", `${describeElement(el)} does not keep the focus${where}`);
}

/**
 * Focuses the control that a target stands for. Focusing the body removes the focus from whatever
 * has it.
 * @param {number} id
 */
export function focusOn(id) {
  const target = element(id);
  const el =
    editorShowing(target) ??
    controlFor(
      target,
      (inner) =>
        isControl(inner) ||
        inner.hasAttribute("tabindex") ||
        inner === document.body ||
        holdsFrame(inner),
    ) ??
    closestWhere(target, (ancestor) => isControl(ancestor)) ??
    target;
  if (el === document.body) return /** @type {HTMLElement | null} */ (focusedElement())?.blur();
  requireVisible(drawnEditorOf(el)?.box ?? el);
  requireEnabled(el);
  requireNotBlocked(el);
  takeFocus(el);
}

/**
 * Returns the hidden field of the editor whose box or text the element is.
 * @param {Element} el
 */
function editorShowing(el) {
  const field = isControl(el) ? null : hiddenFieldAround(el);
  const editor = field && drawnEditorOf(field);
  return editor && isWithin(el, editor.box) ? field : null;
}

/**
 * Returns the child frame that has the focus, or else the id of the text field that has it. That id
 * is null if keys would go to anything else.
 */
export function focusedField() {
  const focused = focusedElement();
  const frame = focused && frameIdOf(focused);
  if (frame) return { frame };
  return { field: focused && isTextField(focused) ? idOf(focused) : null };
}
