// Finds what blocks the page: a modal dialog, an open menu that keeps the pointer from everything
// else, or `inert`.

import { cachedForCall } from "../cache.js";
import { isInViewport } from "./boxes.js";
import {
  closestWhere,
  descendantsOf,
  elementAt,
  isWithin,
  matchesSelector,
  parentOf,
} from "./tree.js";
import { isFadedOut, isVisible } from "./visibility.js";

const DECLARED_SELECTOR = "dialog:modal, [aria-modal=true]";
const MENU_SELECTOR = "[role=menu], [role=listbox]";

/** Matches the elements that may be modal. `topModal` decides whether they are. */
export const MODAL_SELECTOR = `dialog[open], [aria-modal=true], [role=dialog], [role=alertdialog], ${MENU_SELECTOR}`;

/** Returns the modal that blocks the page, in whichever shadow root it is, or null. */
export function openModal() {
  return topModal(descendantsOf(document).filter((el) => matchesSelector(el, MODAL_SELECTOR)));
}

/**
 * Returns the candidate that is modal, open and on top of the others, or null if there is none.
 * @param {Element[]} candidates
 */
export function topModal(candidates) {
  const open = candidates.filter(
    (el) => isVisible(el) && isInViewport(el.getBoundingClientRect()) && !isFadedOut(el),
  );
  const declared = open.filter((el) => matchesSelector(el, DECLARED_SELECTOR));
  const dialogs = open.filter((el) => !matchesSelector(el, MENU_SELECTOR));
  /** @param {Element} el */
  const blocks = (el) => (declared.includes(el) || hasBackdrop(el)) && isOnTop(el);
  // A menu that a dialog opened leaves that dialog the modal.
  return dialogs.findLast(blocks) ?? declared.at(-1) ?? open.findLast(blocks) ?? null;
}

/** @param {Element} el */
function isOnTop(el) {
  const box = el.getBoundingClientRect();
  const y = Math.min(box.y + box.height / 2, innerHeight - 1);
  return isWithin(elementAt(box.x + box.width / 2, y), el);
}

/**
 * Returns true if a popup keeps the pointer from the rest of the page, either with an empty layer
 * that fills the viewport or by turning off the body's pointer events.
 * @param {Element} popup
 */
function hasBackdrop(popup) {
  if (document.body && getComputedStyle(document.body).pointerEvents === "none") return true;
  const layer = elementAt(1, innerHeight / 2);
  if (!layer || isWithin(layer, popup)) return false;
  const box = layer.getBoundingClientRect();
  if (box.width < innerWidth - 20 || box.height < innerHeight - 20) return false;
  const ownText = layer.contains(popup) ? popup.textContent : "";
  return (
    layer.textContent?.trim() === ownText?.trim() &&
    closestWhere(layer, (el) => getComputedStyle(el).position === "fixed") !== null
  );
}

/**
 * Returns true if the element is in an inert part of the page. A modal dialog there is not inert.
 * @type {(el: Element) => boolean}
 */
export const isInert = cachedForCall((el) => {
  if (el.hasAttribute("inert")) return true;
  const parent = parentOf(el);
  if (!parent || (el.localName === "dialog" && matchesSelector(el, ":modal"))) return false;
  return isInert(parent);
});
