// Works out whether a checkbox, radio button or switch is on.
//
// A widget may say so twice, in a native input and in `aria-checked`, and keep only one of them up
// to date. Where they differ, the true one is the one that a click was seen to change, or else the
// input if a person sees it, or else the one that the widget's styling agrees with.

import { ariaOf } from "../dom/attributes.js";
import { matchesIfValid, stateRulesOf } from "../dom/style-rules.js";
import { descendantsOf, matchesSelector, parentOf } from "../dom/tree.js";
import { isSeen } from "../dom/widget.js";
import { wordSet } from "../strings.js";
import { roleOf } from "./roles.js";

export const CHECKABLE_ROLES = wordSet("checkbox radio switch menuitemcheckbox menuitemradio");

/** @typedef {boolean | "mixed"} Checked */

/**
 * What a control says about itself. A source that it lacks is null.
 * @typedef {{native: Checked | null, aria: Checked | null}} Sources
 */

/**
 * For each control, the source that a click changed while the other stayed as it was.
 * @type {WeakMap<Element, keyof Sources>}
 */
const liveSources = new WeakMap();

/**
 * @param {Element} el
 * @returns {el is HTMLInputElement}
 */
export function isNativeToggle(el) {
  return el instanceof HTMLInputElement && (el.type === "checkbox" || el.type === "radio");
}

/**
 * Returns the native input of a control: itself, or the only one inside an ARIA checkbox.
 * @param {Element} el
 * @param {string} role
 */
function nativeInputOf(el, role) {
  if (isNativeToggle(el)) return el;
  const inputs = CHECKABLE_ROLES.has(role) ? descendantsOf(el).filter(isNativeToggle) : [];
  return inputs.length === 1 ? inputs[0] : null;
}

/**
 * Returns the `aria-checked` of the ARIA checkbox that an input is a part of, if any.
 * @param {Element} input
 */
function wrapperState(input) {
  let wrapper = parentOf(input);
  for (let level = 0; wrapper && level < 3; level++, wrapper = parentOf(wrapper)) {
    const role = ariaOf(wrapper, "role") ?? "";
    if (nativeInputOf(wrapper, role) === input) return ariaOf(wrapper, "aria-checked");
  }
  return null;
}

/**
 * @param {Element} el
 * @returns {Sources}
 */
export function sourcesOf(el, role = roleOf(el)) {
  const input = nativeInputOf(el, role);
  const aria = ariaOf(el, "aria-checked") ?? (input === el ? wrapperState(el) : null);
  return {
    native: input && (input.type === "checkbox" && input.indeterminate ? "mixed" : input.checked),
    aria: aria === "mixed" ? aria : aria === "true" || (aria === "false" ? false : null),
  };
}

/**
 * Returns the state that the classes or data attributes of a widget show, or null if they show none.
 * @param {Element} el
 */
function styledState(el) {
  for (const part of [el, parentOf(el) ?? el]) {
    const state = part.getAttribute("data-state") ?? part.getAttribute("data-checked");
    if (state !== null && /^(checked|on|true|)$/.test(state)) return true;
    if (state !== null && /^(unchecked|off|false)$/.test(state)) return false;
    if (/(^|[\s_-])(?<!un-?|not-)checked(\s|$)/.test(part.getAttribute("class") ?? "")) return true;
  }
  return matchesSelector(el, ":state(checked)") || null;
}

/**
 * Returns the source that the style sheets draw a widget from, or null if they use both or neither.
 * @param {Element} el
 * @param {Element} input
 * @returns {keyof Sources | null}
 */
function drawnSource(el, input) {
  const around = el === input ? (parentOf(el) ?? el) : el;
  const parts = [around, ...descendantsOf(around).slice(0, 30)];
  /** @param {RegExp} state */
  const isDrawnFrom = (state) =>
    stateRulesOf(input.getRootNode()).some(({ selector }) => {
      const always = selector.replace(state, ":is(*)");
      const owner = always.replace(/::(before|after)$/, "");
      // A rule for the input itself draws nothing, since nobody sees the input.
      return (
        always !== selector && parts.some((part) => part !== input && matchesIfValid(part, owner))
      );
    });
  const native = isDrawnFrom(/(?<!\\|:not\():checked/g);
  if (native === isDrawnFrom(/\[aria-checked="true"\]/g)) return null;
  return native ? "native" : "aria";
}

/**
 * Returns the state of a control, or null if it cannot be checked. `certain` is false if its
 * sources differ and nothing says which is true.
 * @param {Element} el
 * @returns {{checked: Checked, certain: boolean} | null}
 */
export function readChecked(el, role = roleOf(el)) {
  const sources = sourcesOf(el, role);
  const { native, aria } = sources;
  if (native === null || aria === null || native === aria) {
    const checked = native ?? aria;
    if (checked === null && !CHECKABLE_ROLES.has(role)) return null;
    return { checked: checked ?? styledState(el) ?? false, certain: true };
  }
  // Markup cannot make an input half checked, so libraries say that in ARIA alone.
  if (native === "mixed" || aria === "mixed") return { checked: "mixed", certain: true };
  const input = nativeInputOf(el, role) ?? el;
  const live = liveSources.get(el) ?? (isSeen(input) ? "native" : drawnSource(el, input));
  if (live) return { checked: live === "native" ? native : aria, certain: true };
  const shown = styledState(el);
  if (shown !== null) return { checked: shown, certain: true };
  // Nothing can click an input that is not rendered, so it only carries the form's data.
  const isFormData = input !== el && !input.checkVisibility();
  return { checked: input === el ? native : aria, certain: isFormData };
}

/**
 * Learns from a click which of a control's sources is true.
 * @param {Element} el
 * @param {Sources} before
 */
export function noteClick(el, before) {
  const after = sourcesOf(el);
  // Only a script changes the attribute, while the browser toggles an input by itself. So an input
  // that has just left an attribute behind may be one whose change the page refused.
  if (after.aria !== before.aria) liveSources.set(el, "aria");
  else if (after.native !== before.native && before.native !== before.aria) {
    liveSources.set(el, "native");
  }
}
