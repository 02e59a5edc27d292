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
 * Describes a control. A drop-down also lists its options, because the browser draws its popup
 * outside the page and the dashboard has to show its own.
 * @param {number} id
 */
export function controlOf(id) {
  const el = element(id);
  const opensList =
    el instanceof HTMLSelectElement && !el.multiple && el.size <= 1 && !isDisabled(el);
  const options = opensList
    ? [...el.options].map((option) => ({
        label: option.label,
        value: option.value,
        selected: option.selected,
        disabled: option.matches(":disabled") || option.hidden,
      }))
    : null;
  return {
    id,
    setting: stepForState(el),
    takes_text: isTextField(el),
    password: isPassword(el),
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
  if (!wholeControl) return controlOf(idOf(hit));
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
 * Chooses the option of a select that the person picked in the dashboard.
 * @param {number} id
 * @param {number} index
 */
export function selectByIndex(id, index) {
  const el = element(id);
  if (!(el instanceof HTMLSelectElement) || !el.options[index]) {
    throw new Refusal("ACTION_FAILED", "that option has gone", { permanent: true });
  }
  el.focus();
  if (el.selectedIndex === index) return;
  el.selectedIndex = index;
  dispatchChange(el);
}
