// Supports a person who controls the page through the dashboard. It finds the element that their
// input goes to, and reads the state that they leave it in, so that their input can be recorded as
// steps.

import { checkedState, isDisabled, isPassword } from "../aria/states.js";
import { frameIdOf } from "../dom/frames.js";
import { element, idOf, scopeOf } from "../dom/handles.js";
import { closestWhere, elementAt, focusedElement, matchesSelector } from "../dom/tree.js";
import { dispatchChange, isTextField } from "../forms/fields.js";
import { readField } from "../forms/read-field.js";
import { Refusal } from "../refusal.js";
import { Outline } from "../snapshot/outline.js";

/**
 * Returns the words of the step that would put a control in its current state, without the target.
 * @param {Element} el
 * @returns {string[]}
 */
function stepForState(el) {
  if (el instanceof HTMLSelectElement) {
    return el.selectedOptions.length
      ? ["select", ...[...el.selectedOptions].map((option) => option.value)]
      : [];
  }
  if (el instanceof HTMLInputElement && ["checkbox", "radio"].includes(el.type)) {
    return [el.checked ? "check" : "uncheck"];
  }
  return isTextField(el) && !matchesSelector(el, "input[type=file]")
    ? ["fill", readField(idOf(el)).text]
    : [];
}

/**
 * Returns true if the browser's own list would show the option.
 * @param {HTMLOptionElement} option
 */
function isListed(option) {
  const parts = [option, option.closest("optgroup")];
  return parts.every((part) => !part || getComputedStyle(part).display !== "none");
}

/**
 * Describes a control. A drop-down also lists its options, because the browser draws its popup
 * outside the page and the dashboard has to show its own.
 * @param {number} id
 */
export function controlOf(id) {
  const el = element(id);
  const opensList =
    el instanceof HTMLSelectElement && !el.multiple && el.size <= 1 && !isDisabled(el);
  const options = opensList
    ? [...el.options].filter(isListed).map((option) => ({
        index: option.index,
        label: option.label,
        group: option.closest("optgroup")?.label ?? null,
        value: option.value,
        selected: option.selected,
        disabled: option.matches(":disabled"),
      }))
    : null;
  return {
    id,
    setting: stepForState(el),
    takes_text: isTextField(el),
    password: isPassword(el),
    has_selection: Boolean(getSelection()?.toString()) && !isPassword(el),
    options,
  };
}

/**
 * Describes the element at a point, or the focused element. If that is a child frame, returns the
 * frame and the point within it.
 * @param {{x: number, y: number} | null} point Null for the focused element.
 * @param {boolean} wholeControl True to describe the control around the element, as a snapshot
 *   lists it.
 */
export function inputTargetAt(point, wholeControl) {
  const hit = (point ? elementAt(point.x, point.y) : focusedElement()) ?? document.documentElement;
  const frame = frameIdOf(hit);
  if (frame) {
    const box = hit.getBoundingClientRect();
    const style = getComputedStyle(hit);
    const x = (point?.x ?? 0) - box.left - hit.clientLeft - parseFloat(style.paddingLeft);
    const y = (point?.y ?? 0) - box.top - hit.clientTop - parseFloat(style.paddingTop);
    return { inner: [frame, { x, y }] };
  }
  return wholeControl ? controlAround(hit) : controlOf(idOf(hit));
}

/**
 * Describes the control that an element is a part of, as a snapshot lists it.
 * @param {Element} hit
 */
export function controlAround(hit) {
  const controls = new Set(
    new Outline(scopeOf(null)).items.filter((item) => item.control).map((item) => item.el),
  );
  const control =
    closestWhere(hit, (el) => controls.has(el) || el instanceof HTMLLabelElement) ?? hit;
  const labelled = control instanceof HTMLLabelElement ? control.control : null;
  return controlOf(
    idOf(
      labelled &&
        (isTextField(labelled) || checkedState(labelled) !== null) &&
        !matchesSelector(labelled, "[type=file]")
        ? labelled
        : control,
    ),
  );
}

/**
 * Focuses a select, and fires the events of the click that opens it. A real click would open the
 * browser's own list, which nobody can see. Returns false if the page keeps the list from opening.
 * @param {number} id
 * @param {boolean} byMouse
 */
export function openSelect(id, byMouse) {
  const el = /** @type {HTMLSelectElement} */ (element(id));
  if (!byMouse) return true;
  const init = { bubbles: true, cancelable: true, composed: true, view: window, detail: 1 };
  el.dispatchEvent(new PointerEvent("pointerdown", { ...init, pointerType: "mouse" }));
  const opens = el.dispatchEvent(new MouseEvent("mousedown", init));
  if (opens) el.focus({ preventScroll: true });
  el.dispatchEvent(new PointerEvent("pointerup", { ...init, pointerType: "mouse" }));
  el.dispatchEvent(new MouseEvent("mouseup", init));
  el.dispatchEvent(new MouseEvent("click", init));
  return opens;
}

/**
 * Chooses the option of a select that the person picked in the dashboard.
 * @param {number} id
 * @param {number} index
 * @param {string} value The value that the option had when the person saw it.
 */
export function selectByIndex(id, index, value) {
  const el = element(id);
  if (!(el instanceof HTMLSelectElement) || el.options[index]?.value !== value) {
    throw new Refusal("ACTION_FAILED", "that option is no longer in the list", { permanent: true });
  }
  el.focus();
  if (el.selectedIndex === index) return;
  el.selectedIndex = index;
  dispatchChange(el);
}
