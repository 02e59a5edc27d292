// Reads checkboxes, radio buttons, switches and toggle buttons for `check` and `uncheck`.

import { CHECKABLE_ROLES, noteClick, readChecked, sourcesOf } from "../aria/checked.js";
import { nameOf } from "../aria/names.js";
import { isControl, roleOf } from "../aria/roles.js";
import { ariaOf } from "../dom/attributes.js";
import { isDecoy } from "../dom/decoys.js";
import { element, idOf } from "../dom/handles.js";
import { clickSurfaceOf, labelledBy } from "../dom/labels.js";
import { closestWhere, descendantsOf, isWithin, parentOf } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { drawnBoxOf } from "../dom/widget.js";
import { wrongKindError } from "../input/actionable.js";
import { rowLabelCandidates } from "../snapshot/row-text.js";
import { controlFor } from "./fields.js";

/** @import { Sources } from "../aria/checked.js" */

/**
 * The control that is about to be clicked, and what it said until then.
 * @type {{el: Element, before: Sources} | null}
 */
let watched = null;

/**
 * Returns the checkbox, radio button or switch that a target stands for, with its state. `about` is
 * its name and row, by which Rust notices if the page reuses the element for another record.
 * @param {number} id
 */
export function checkable(id) {
  const target = element(id);
  const el = toggleFor(target) ?? closestWhere(target, (ancestor) => isControl(ancestor)) ?? target;
  if (watched?.el === el) {
    noteClick(el, watched.before);
    watched = null;
  }
  const state = readChecked(el) ?? pressedState(el);
  if (!state) throw wrongKindError(target, "a checkbox, radio or switch");
  const about = `${nameOf(el)} ${rowLabelCandidates(el)[0]?.text ?? ""}`;
  return {
    id: idOf(el),
    about,
    ...state,
    radio: /radio$/.test(roleOf(el)),
    visible: isVisible(clickSurfaceOf(el)),
  };
}

/**
 * Notes what a control says before a click, so that the next `checkable` learns what that changed.
 * @param {number} id
 */
export function watchChecked(id) {
  const el = element(id);
  watched = { el, before: sourcesOf(el) };
}

/**
 * Returns true if the element is a checkbox, radio button or switch, and not a part of one.
 * @param {Element} el
 */
function isToggle(el) {
  if (readChecked(el) === null) return false;
  const around = closestWhere(parentOf(el), (ancestor) => isControl(ancestor));
  return !(around && CHECKABLE_ROLES.has(roleOf(around))) && !isDecoy(el);
}

/**
 * Returns the toggle that is the target, is in it, or is labelled or drawn by it.
 * @param {Element} target
 */
function toggleFor(target) {
  const role = roleOf(target);
  if (role === "treeitem" || role === "row") {
    // A click on the item itself selects or opens it. The items below it have their own boxes.
    const own = descendantsOf(target).filter(
      (el) =>
        CHECKABLE_ROLES.has(roleOf(el)) &&
        isToggle(el) &&
        isVisible(clickSurfaceOf(el)) &&
        closestWhere(el, (ancestor) => roleOf(ancestor) === role) === target,
    );
    if (own.length) return own.length === 1 ? own[0] : null;
    if (role === "treeitem") return target;
  }
  if (readChecked(target)) return target;
  const found =
    controlFor(target, isToggle) ?? controlFor(target, (el) => readChecked(el) !== null);
  if (found || isControl(target, role)) return found;
  const near = descendantsOf(parentOf(parentOf(target) ?? target) ?? target).filter((el) => {
    const parts = CHECKABLE_ROLES.has(roleOf(el)) ? [drawnBoxOf(el), ...labelledBy(el)] : [];
    return parts.some((part) => part && isWithin(target, part));
  });
  return near.length === 1 ? near[0] : null;
}

/**
 * Returns the state of a toggle button, or of an option that can be selected.
 * @param {Element} el
 */
function pressedState(el) {
  const state =
    ariaOf(el, "aria-pressed") ?? (roleOf(el) === "option" ? ariaOf(el, "aria-selected") : null);
  return state ? { checked: state === "mixed" ? state : state === "true", certain: true } : null;
}
