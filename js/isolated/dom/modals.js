// Finds the modal dialog that blocks the page.

import { isInViewport } from "./boxes.js";
import { elementAt, isWithin } from "./tree.js";
import { isVisible } from "./visibility.js";

export const MODAL_SELECTOR = "dialog:modal, [aria-modal=true]";

/**
 * Returns the candidate that is open and on top of the others, or null if none is open.
 * @param {Element[]} modals
 */
export function topModal(modals) {
  const open = modals.filter((el) => isVisible(el) && isInViewport(el.getBoundingClientRect()));
  const onTop = open.findLast((el) => {
    const box = el.getBoundingClientRect();
    return isWithin(
      elementAt(box.x + box.width / 2, Math.min(box.y + box.height / 2, innerHeight - 1)),
      el,
    );
  });
  return onTop ?? open.at(-1) ?? null;
}
