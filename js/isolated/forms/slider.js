// Reads sliders and spin buttons that a page draws itself. They have no value that a script could
// set, so Rust moves them with keys and the pointer until they report the one that is wanted.

import { roleOf } from "../aria/roles.js";
import { describeElement } from "../dom/describe.js";
import { element, idOf } from "../dom/handles.js";
import { closestWhere, focusedElement, isWithin } from "../dom/tree.js";
import { nextFrame } from "../dom/wait.js";
import { requireEnabled, requireNotBlocked, requireVisible } from "../input/actionable.js";
import { Refusal } from "../refusal.js";
import { normalizeSpace, truncate } from "../strings.js";
import { controlFor, fieldFor, isTextField } from "./fields.js";
import { numberIn } from "./limits.js";

/** The shortest box that counts as a track, in pixels. */
const MIN_TRACK_LENGTH = 60;

/**
 * What is wanted of a slider.
 * @typedef {object} Goal
 * @property {string} label
 * @property {number | null} value Null if the label has to be searched for.
 * @property {boolean} shown True if `value` is the number that the slider shows. That may differ from
 *   its position, as 70% does from 0.7.
 */

/**
 * Returns the slider that a target stands for, if it has to be moved step by step. A native one has
 * to only if it shows something other than its value.
 * @param {Element} target
 * @param {string} text
 */
export function sliderFor(target, text) {
  const field = fieldFor(target);
  if (field instanceof HTMLInputElement && field.type === "range") {
    const isLabelled = field.ariaValueText && (!isNumber(text) || showsOtherNumber(field));
    return isLabelled ? field : null;
  }
  if (field && (field === target || roleOf(target) !== "slider")) return null;
  return controlFor(
    target,
    (el) => ["slider", "spinbutton"].includes(roleOf(el)) && !isTextField(el),
  );
}

/** @param {string} text */
function isNumber(text) {
  return text.trim() !== "" && Number.isFinite(Number(text));
}

/** @param {Element} slider */
function positionOf(slider) {
  const position = slider instanceof HTMLInputElement ? slider.value : slider.ariaValueNow;
  return position ? Number(position) : numberIn(labelOf(slider));
}

/** @param {Element} slider */
function labelOf(slider) {
  const own = slider instanceof HTMLInputElement ? slider.value : slider.textContent;
  return normalizeSpace(slider.ariaValueText ?? slider.ariaValueNow ?? own);
}

/**
 * Returns the number that a slider shows. If that has the digits of its position, it is the position,
 * whatever the language writes between them.
 * @param {Element} slider
 */
function shownNumber(slider) {
  const [label, position] = [labelOf(slider), positionOf(slider)];
  const isPosition = label.replace(/\D/g, "") === String(position).replace(/\D/g, "");
  return isPosition ? position : (numberIn(label) ?? position);
}

/**
 * Returns true if a slider shows a bare number that is not its position.
 * @param {Element} slider
 */
function showsOtherNumber(slider) {
  return isNumber(labelOf(slider)) && shownNumber(slider) !== positionOf(slider);
}

/**
 * @param {Element} slider
 * @returns {[number, number]}
 */
function rangeOf(slider) {
  const min = slider.getAttribute("aria-valuemin") ?? slider.getAttribute("min");
  const max = slider.getAttribute("aria-valuemax") ?? slider.getAttribute("max");
  return [min ? Number(min) : -Infinity, max ? Number(max) : Infinity];
}

/**
 * Works out what a text asks of a slider. Refuses a text that it cannot take.
 * @param {Element} slider
 * @param {string} text
 * @returns {Goal}
 */
function goalFor(slider, text) {
  const label = normalizeSpace(text);
  const [min, max] = rangeOf(slider);
  const value = isNumber(label) ? Number(label) : numberIn(label);
  const isInRange = value !== null && value >= min && value <= max;
  const showsPosition = shownNumber(slider) === positionOf(slider);
  /** @param {string} some */
  const unitOf = (some) => some.replace(/[\d\s.,\u2212-]/g, "").toLowerCase();
  if (isNumber(label)) {
    const isShown = isNumber(labelOf(slider)) || !(isInRange || showsPosition);
    if (isInRange || !showsPosition) return { label, value, shown: isShown };
  } else if (slider.ariaValueText && label) {
    const isComparable = value !== null && unitOf(label) === unitOf(labelOf(slider));
    return { label, value: isComparable ? value : null, shown: isComparable };
  }
  const limits = [min > -Infinity ? ` from ${min}` : "", max < Infinity ? ` up to ${max}` : ""];
  const refused = JSON.stringify(truncate(text, 60));
  const message = `${describeElement(slider)} takes a number${limits.join("")}, not ${refused}`;
  throw new Refusal("ACTION_FAILED", message, { permanent: true, hint: "It was not moved." });
}

/**
 * Focuses a slider if it takes the focus, and returns how to move it.
 * @param {Element} slider
 * @param {string} text
 */
export function planSlider(slider, text) {
  requireVisible(slider);
  requireEnabled(slider);
  requireNotBlocked(slider);
  if (slider.ariaReadOnly === "true") {
    throw new Refusal("NOT_ACTIONABLE", `${describeElement(slider)} is read-only`);
  }
  if (positionOf(slider) === null) {
    throw new Refusal("NOT_ACTIONABLE", `${describeElement(slider)} does not report its value`, {
      hint: "Move it with `press ArrowRight` or `drag`.",
    });
  }
  const goal = goalFor(slider, text);
  if (slider instanceof HTMLElement || slider instanceof SVGElement) slider.focus();
  const isUpright = roleOf(slider) === "spinbutton" || slider.ariaOrientation === "vertical";
  return {
    id: idOf(slider),
    goal,
    focused: isWithin(focusedElement(), slider),
    keys: isUpright ? ["ArrowUp", "ArrowDown"] : ["ArrowRight", "ArrowLeft"],
  };
}

/**
 * Returns where a slider is. Waits first, for at most `wait` milliseconds, until it has left the value
 * `from`.
 * @param {number} id
 * @param {Goal} goal
 * @param {number | null} from
 * @param {number} wait
 */
export async function readSlider(id, goal, from, wait) {
  const read = () => (goal.shown ? shownNumber(element(id)) : positionOf(element(id))) ?? 0;
  const end = performance.now() + wait;
  while (read() === from && performance.now() < end) await nextFrame();
  const [value, label] = [read(), labelOf(element(id))];
  const reached =
    goal.value === null
      ? label.toLowerCase() === goal.label.toLowerCase()
      : Math.abs(value - goal.value) <= 1e-9 * Math.max(1, Math.abs(value));
  return { value, label, reached, focused: isWithin(focusedElement(), element(id)) };
}

/**
 * Returns the way from the lowest to the highest value of a slider, in pixels, with the difference
 * between those values. Returns null if it cannot be dragged. The track is a guess: the
 * nearest box that is too long to be a thumb.
 * @param {number} id
 */
export function sliderTrack(id) {
  const slider = element(id);
  const [min, max] = rangeOf(slider);
  if (roleOf(slider) !== "slider" || slider instanceof HTMLInputElement) return null;
  const isVertical = slider.ariaOrientation === "vertical";
  /** @param {Element} el */
  const lengthOf = (el) => el.getBoundingClientRect()[isVertical ? "height" : "width"];
  const track = closestWhere(slider, (el) => lengthOf(el) >= MIN_TRACK_LENGTH);
  if (!track || !(max > min)) return null;
  const length = lengthOf(track);
  const isReversed = getComputedStyle(slider).direction === "rtl";
  return {
    way: isVertical ? { x: 0, y: -length } : { x: isReversed ? -length : length, y: 0 },
    span: Number.isFinite(max - min) ? max - min : 100,
  };
}
