// Works out which controls a click, a key or a choice would activate, so that `--confirm` can ask
// first.
//
// In each function, `guarded` holds the ids of the elements that need approval.

import { tooltipsOf } from "../aria/icon-name.js";
import { NAMED_BY_CONTENT, nameOf, tidyName } from "../aria/names.js";
import { isControl, roleOf } from "../aria/roles.js";
import { frameIdOf } from "../dom/frames.js";
import { element, elementIfAlive } from "../dom/handles.js";
import {
  closestWhere,
  descendantsOf,
  elementAt,
  focusedElement,
  isWithin,
  matchesSelector,
  parentOf,
  referencedBy,
} from "../dom/tree.js";
import { nextFrame } from "../dom/wait.js";
import { hasClickListener } from "../early-state.js";
import { isTextField } from "../forms/fields.js";
import { pickNativeOption } from "../forms/select.js";
import { isTabStop } from "../snapshot/clickables.js";
import { iconHint } from "../snapshot/icon-hint.js";
import { hasRef } from "../snapshot/refs.js";
import { normalizeSpace } from "../strings.js";
import { plainText } from "../text/rendered.js";
import { framePlace } from "./aim.js";
import { chosenByKey } from "./key-choices.js";

/** @import { Point } from "../dom/boxes.js" */
/** @import { FrameSlot } from "../dom/frames.js" */

/**
 * @typedef {object} Activated
 * @property {string[]} names What a person might call the control: its accessible name, its
 *   text, its tooltips, and the hint that a snapshot gives a nameless icon.
 * @property {number[]} within The guarded elements that are the control or contain it.
 */

/**
 * Returns the guarded elements that are this element or contain it.
 * @param {Element} el
 * @param {number[]} guarded
 */
function guardedAround(el, guarded) {
  return guarded.filter((id) => isWithin(el, elementIfAlive(id) ?? document.head));
}

/**
 * Returns the controls that a click on the element would activate.
 * @param {Element} el
 * @param {number[]} guarded
 * @returns {Activated[]}
 */
function activatedBy(el, guarded) {
  const controls = [];
  for (let at = /** @type {Element | null} */ (el); at; at = parentOf(at)) {
    if (isControl(at) && !isTextField(at)) controls.push(at);
    if (at instanceof HTMLLabelElement && at.control && !isTextField(at.control)) {
      controls.push(at.control);
    }
  }
  const named = controls.map((control) => {
    const role = roleOf(control);
    const name = nameOf(control, role);
    const text = NAMED_BY_CONTENT.has(role) ? tidyName(plainText(control)) : "";
    const hint = iconHint({ el: control, role, name }) ?? "";
    return {
      names: [name, text, ...tooltipsOf(control).map(tidyName), hint],
      within: guardedAround(control, guarded),
    };
  });
  if (named.length || isTextField(el)) {
    return [...named, { names: [], within: guardedAround(el, guarded) }];
  }
  // No control is involved, but the element or an ancestor may still have a click listener.
  const owner = closestWhere(
    el,
    (ancestor) => hasRef(ancestor) || hasClickListener(ancestor) || isTabStop(ancestor),
  );
  const texts = [el, owner ?? el].flatMap((part) => [
    nameOf(part, "generic"),
    nameOf(part, "button"),
    ...(part === owner ? tooltipsOf(part).map(tidyName) : []),
  ]);
  return [{ names: texts.filter((text) => text.length <= 80), within: guardedAround(el, guarded) }];
}

/**
 * Returns what a click at a point would activate. If a child frame is there, returns that frame and
 * the point within it.
 * @param {Point} point
 * @param {number[]} guarded
 * @returns {Promise<Activated[] | FrameSlot & {point: Point}>}
 */
export async function pressActivates(point, guarded) {
  // The pointer has just moved here, which may reveal a control.
  await nextFrame();
  const hit = elementAt(point.x, point.y);
  const frame = hit && frameIdOf(hit);
  if (!frame) return hit ? activatedBy(hit, guarded) : [];
  const place = framePlace(frame);
  return {
    frame,
    point: { x: (point.x - place.x) / place.scale, y: (point.y - place.y) / place.scale },
  };
}

/**
 * Returns what a key would activate, or the child frame that has the focus.
 * @param {string} key
 * @param {number[]} guarded
 * @returns {Activated[] | FrameSlot}
 */
export function keyActivates(key, guarded) {
  const focused = focusedElement();
  const frame = focused && frameIdOf(focused);
  if (frame) return { frame };
  if (!focused || focused === document.body) return [];
  const chosen = chosenByKey(focused, key).flatMap((el) =>
    el instanceof HTMLOptionElement ? [describeOption(el, guarded)] : activatedBy(el, guarded),
  );
  if (key !== "Enter" && key !== " ") return chosen;
  return [...chosen, ...pressedBy(focused, key, guarded)];
}

/**
 * Returns what a key would activate if Alt is down, or the child frame that has the focus.
 * @param {string} key
 * @param {number[]} guarded
 * @returns {Activated[] | FrameSlot}
 */
export function accessKeyActivates(key, guarded) {
  const focused = focusedElement();
  const frame = focused && frameIdOf(focused);
  if (frame) return { frame };
  return descendantsOf(document)
    .filter((el) => el.getAttribute("accesskey")?.toLowerCase() === key.toLowerCase())
    .flatMap((el) => activatedBy(el, guarded));
}

/** Takes the focus from whichever element has it. */
export function dropFocus() {
  /** @type {HTMLElement | null} */ (focusedElement())?.blur();
}

/**
 * Returns what Enter or Space would press.
 * @param {Element} focused
 * @param {string} key
 * @param {number[]} guarded
 * @returns {Activated[]}
 */
function pressedBy(focused, key, guarded) {
  const pressed = [
    ...(isTextField(focused) ? [] : [focused]),
    ...(key === "Enter" || !isTextField(focused)
      ? referencedBy(focused, "aria-activedescendant")
      : []),
  ];
  // Enter in a field clicks the form's first submit button, or submits a form that has none.
  const form =
    key === "Enter" &&
    (focused instanceof HTMLInputElement || focused instanceof HTMLSelectElement) &&
    !matchesSelector(focused, "[type=submit], [type=image], [type=button], [type=reset]") &&
    focused.form;
  if (form) {
    const buttons = /** @type {HTMLButtonElement[]} */ ([
      .../** @type {Document} */ (form.getRootNode()).querySelectorAll("button, input"),
    ]);
    const submit = buttons.find(
      (button) => button.form === form && ["submit", "image"].includes(button.type),
    );
    if (!submit) {
      return [
        ...pressed.flatMap((el) => activatedBy(el, guarded)),
        { names: [], within: guarded.filter((id) => elementIfAlive(id) === form) },
      ];
    }
    pressed.push(submit);
  }
  return pressed.flatMap((el) => activatedBy(el, guarded));
}

/**
 * Returns the options that a `select` step would choose. Choosing one may act at once, as in a menu
 * of bulk actions.
 * @param {[number, string[]]} choice The id of a select, and the wanted values or labels.
 * @param {number[]} guarded
 * @returns {Activated[]}
 */
export function choiceActivates([id, wanted], guarded) {
  const options = [.../** @type {HTMLSelectElement} */ (element(id)).options];
  return wanted.map((one) => describeOption(pickNativeOption(options, one), guarded));
}

/**
 * @param {HTMLOptionElement} option
 * @param {number[]} guarded
 * @returns {Activated}
 */
function describeOption(option, guarded) {
  return {
    names: [normalizeSpace(option.label), normalizeSpace(option.title)],
    within: guardedAround(option, guarded),
  };
}
