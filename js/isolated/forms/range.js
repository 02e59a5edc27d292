// Sets a native slider. Many pages take its value only when a key or the pointer is let go. So a
// script puts it one step short of the value, and Rust presses a real arrow key for the last step.

import { element } from "../dom/handles.js";
import { nextFrame } from "../dom/wait.js";
import { dispatchChange } from "./fields.js";

/** @param {number} id */
function rangeInput(id) {
  return /** @type {HTMLInputElement} */ (element(id));
}

/**
 * Puts the slider one step from a value, and returns the key that makes that step. Returns null if no
 * key is needed or would do.
 * @param {number} id
 * @param {string} value
 * @param {boolean} tellPage Fire events for the step before, as a page needs that handles the key
 *   itself. A page that draws its own slider over the input always gets them.
 */
export async function approachRange(id, value, tellPage) {
  const input = rangeInput(id);
  if (input.step === "any" || input.value === value) return null;
  const copy = /** @type {HTMLInputElement} */ (input.cloneNode());
  copy.value = value;
  let isRising = Number(value) > input.valueAsNumber;
  copy.stepUp(isRising ? -1 : 1);
  if (copy.value === value) return null;
  if (input.value !== copy.value) {
    input.value = copy.value;
    if (tellPage || isDrawnByPage(input)) {
      dispatchChange(input);
      await nextFrame();
    }
  }
  const style = getComputedStyle(input);
  // A vertical slider has its lowest value at the top, unless its direction is reversed.
  if (style.writingMode !== "horizontal-tb" && style.direction === "ltr") isRising = !isRising;
  return isRising ? "ArrowUp" : "ArrowDown";
}

/**
 * Returns true if the input is clipped away, and kept only for the keyboard and screen readers.
 * @param {HTMLInputElement} input
 */
function isDrawnByPage(input) {
  return [input, input.parentElement ?? input].some((el) => {
    const style = getComputedStyle(el);
    return style.clipPath !== "none" || style.getPropertyValue("clip") !== "auto";
  });
}

/**
 * Returns true if the slider has the value once the page has drawn it.
 * @param {number} id
 * @param {string} value
 */
export async function hasRangeValue(id, value) {
  if (rangeInput(id).value !== value) await nextFrame();
  return rangeInput(id).value === value;
}

/**
 * Sets the value if no key did, and tells the page that the pointer has let go.
 * @param {number} id
 * @param {string} value
 * @param {boolean} isSet
 */
export function finishRange(id, value, isSet) {
  const input = rangeInput(id);
  if (!isSet) {
    input.value = value;
    dispatchChange(input);
  }
  const init = { bubbles: true, composed: true };
  input.dispatchEvent(new PointerEvent("pointerup", { ...init, pointerType: "mouse" }));
  input.dispatchEvent(new MouseEvent("mouseup", init));
}
