// Checks that a person could act on an element. Each `require` function throws a `Refusal` that
// says why not.

import { isControl, roleOf } from "../aria/roles.js";
import { checkedState, isDisabled } from "../aria/states.js";
import { isBlocked } from "../dom/covered.js";
import { describeElement } from "../dom/describe.js";
import { clickSurfaceOf } from "../dom/labels.js";
import { isInert, openModal } from "../dom/modals.js";
import { closestWhere, isWithin, matchesSelector } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { faceOf } from "../dom/widget.js";
import { isTextField } from "../forms/fields.js";
import { Refusal } from "../refusal.js";

/** @param {Element} el */
export function requireVisible(el) {
  if (el instanceof HTMLOptionElement && !isVisible(el)) {
    const hint = `Use the select command on its list: select TARGET ${JSON.stringify(el.label)}`;
    throw new Refusal("NOT_ACTIONABLE", "it is an option of a closed <select>", {
      hint,
      permanent: true,
    });
  }
  if (!isVisible(clickSurfaceOf(el))) {
    throw new Refusal("NOT_ACTIONABLE", `${describeElement(el)} is hidden`, {
      hint: "Open the menu, tab or dialog that holds it first.",
    });
  }
}

/**
 * Returns the control that a click on the element would work: that of a label or of a component, or
 * the one around it. Returns the element itself if there is none.
 * @param {Element} el
 */
function controlAt(el) {
  const face = faceOf(el);
  return (
    (el instanceof HTMLLabelElement && el.control) ||
    (face instanceof Element && face) ||
    closestWhere(el, (ancestor) => isControl(ancestor)) ||
    el
  );
}

/**
 * Refuses if the control that the element belongs to is disabled.
 * @param {Element} el
 */
export function requireEnabled(el) {
  const control = controlAt(el);
  if (isDisabled(control)) {
    throw new Refusal("NOT_ACTIONABLE", `${describeElement(control)} is disabled`, {
      hint: "The page may enable it once its form is complete.",
    });
  }
}

/**
 * Refuses if the element is inert or behind a modal.
 * @param {Element} el
 */
export function requireNotBlocked(el) {
  const modal = openModal();
  if (!isBlocked(el, modal)) return;
  const cover =
    modal && !isWithin(el, modal) ? describeElement(modal) : "a layer that makes it inert";
  throw new Refusal("NOT_ACTIONABLE", `${describeElement(el)} is covered by ${cover}`, {
    hint: closingHint(modal),
  });
}

/**
 * Returns the advice for a target that a modal, if there is one, keeps from being used.
 * @param {Element | null} modal
 */
function closingHint(modal) {
  if (!modal) return "The page has turned that part off. Open the panel that holds it first.";
  return /^(menu|listbox)$/.test(roleOf(modal))
    ? "A menu is open. Choose from it, or close it with `press Escape`."
    : "A dialog is open. Answer it or close it first.";
}

/**
 * Returns the refusal for an element that the pointer cannot reach. It names the fixed layer that
 * is in the way, if there is one, instead of the word that was hit. Its cause tells Rust that
 * scrolling another way may help.
 * @param {Element | null | undefined} cover What the pointer would hit instead.
 * @param {Element} el
 */
export function obstructedError(cover, el) {
  const cause = "obstructed";
  /** @param {string} why */
  const refuse = (why, hint = "Close or dismiss what covers it first.") =>
    new Refusal("NOT_ACTIONABLE", `${describeElement(el)} ${why}`, { hint, cause });
  const surface = clickSurfaceOf(el);
  if (surface !== el && surface instanceof HTMLCanvasElement) {
    return new Refusal(
      "NOT_ACTIONABLE",
      `${describeElement(el)} is drawn on a canvas, and the page does not say where`,
      {
        hint: "Use the keyboard, as in `press Enter TARGET`, or click the canvas with --position.",
        permanent: true,
      },
    );
  }
  const modal = openModal();
  if (modal && !isWithin(el, modal)) {
    return refuse(`is covered by ${describeElement(modal)}`, closingHint(modal));
  }
  if (isInert(el)) return refuse("is inert", closingHint(null));
  if (!cover) {
    return refuse(
      "is outside the viewport, and cannot be scrolled into view",
      "Open the menu or panel that holds it first.",
    );
  }
  if (getComputedStyle(el).pointerEvents === "none") {
    return refuse("takes no pointer events", "The page may be showing it as disabled.");
  }
  const layer = closestWhere(
    cover,
    (ancestor) =>
      !isWithin(el, ancestor) && /fixed|sticky/.test(getComputedStyle(ancestor).position),
  );
  return refuse(`is covered by ${describeElement(layer ?? cover)}`);
}

/**
 * Returns the refusal for a command that does not apply to this kind of element.
 * @param {Element} el
 * @param {string} wanted
 */
export function wrongKindError(el, wanted) {
  const command = commandFor(el);
  return new Refusal("NOT_ACTIONABLE", `${describeElement(el)} is not ${wanted}`, {
    permanent: true,
    hint: `Try ${command}, or pick another target from the snapshot.`,
  });
}

/**
 * Returns the command that suits an element.
 * @param {Element} el
 */
function commandFor(el) {
  if (el instanceof HTMLSelectElement || roleOf(el) === "combobox") return "select";
  if (checkedState(el) !== null) return "check";
  if (matchesSelector(el, "input[type=file]")) return "upload";
  return isTextField(el) ? "fill" : "click";
}
