// Finds the panes of a page: the elements that scroll their content.

import { frameIdOf } from "../dom/frames.js";
import { element, idOf } from "../dom/handles.js";
import { SAMPLE_POINTS } from "../dom/hit-test.js";
import { openModal } from "../dom/modals.js";
import { closestWhere, descendantsOf, elementAt, matchesSelector } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";

/** @import { Point } from "../dom/boxes.js" */

/** @typedef {"x" | "y"} Axis */

/** Returns the element that scrolls the page as a whole. */
function pagePane() {
  return document.scrollingElement ?? document.documentElement;
}

/**
 * Returns true if the element has content to scroll to, and lets a person scroll.
 * @param {Element} el
 * @param {Axis} axis
 */
function canScroll(el, axis) {
  const room = axis === "y" ? el.scrollHeight - el.clientHeight : el.scrollWidth - el.clientWidth;
  if (room < 2) return false;
  /** @param {Element} of */
  const overflow = (of) => getComputedStyle(of)[axis === "y" ? "overflowY" : "overflowX"];
  // The viewport takes its `overflow` from the root element, or from the body if the root's is
  // `visible`.
  const root = overflow(document.documentElement);
  if (el === pagePane()) {
    return !/hidden|clip/.test(
      root === "visible" && document.body ? overflow(document.body) : root,
    );
  }
  return (
    /auto|scroll/.test(overflow(el)) &&
    el !== document.documentElement &&
    (el !== document.body || root !== "visible")
  );
}

/**
 * Returns the area of the part of the element that is in the viewport.
 * @param {Element} el
 */
function shownArea(el) {
  const box = el.getBoundingClientRect();
  return (
    Math.max(0, Math.min(box.right, innerWidth) - Math.max(box.left, 0)) *
    Math.max(0, Math.min(box.bottom, innerHeight) - Math.max(box.top, 0))
  );
}

/**
 * Returns the pane below a root that takes up the most of the viewport.
 * @param {Element | Document} root
 * @param {Axis} axis
 */
function largestPane(root, axis) {
  const panes = descendantsOf(root).filter(
    (el) => el !== pagePane() && canScroll(el, axis) && isVisible(el) && shownArea(el) > 0,
  );
  return panes.sort((a, b) => shownArea(b) - shownArea(a)).at(0) ?? null;
}

/**
 * Returns the nearest pane that contains the element, not counting the page itself.
 * @param {Element | null} el
 * @param {Axis} axis
 */
export function paneAround(el, axis) {
  return closestWhere(el, (ancestor) => ancestor !== pagePane() && canScroll(ancestor, axis));
}

/**
 * Chooses the pane that a `scroll` step moves: the target's, the one under the pointer, a modal's,
 * or the page's main one.
 * @param {number | null} id
 * @param {Axis} axis
 * @param {Point | null} pointer The pointer's position, if a step has placed it.
 * @returns {{frame?: string, id: number | null, wheel: Point | null}} `wheel` is a point at which
 *   the mouse wheel scrolls this pane and no other. `frame` is a child frame to try first.
 */
export function choosePane(id, axis, pointer) {
  const target = id === null ? null : element(id);
  const centre = elementAt(pointer?.x ?? innerWidth / 2, pointer?.y ?? innerHeight / 2);
  const page = canScroll(pagePane(), axis) ? pagePane() : null;
  let pane;
  if (target) {
    pane = canScroll(target, axis)
      ? target
      : (largestPane(target, axis) ??
        paneAround(target, axis) ??
        (target === document.body ? page : null));
  } else {
    const modal = openModal();
    const under = paneAround(centre, axis);
    pane =
      under && (pointer || shownArea(under) > (innerWidth * innerHeight) / 4)
        ? under
        : ((modal && largestPane(modal, axis)) ?? page ?? largestPane(document, axis));
  }
  const holder = target ?? (pane && !pointer ? null : centre);
  const frame = holder && frameIdOf(holder);
  if (frame) return { frame, id: pane && idOf(pane), wheel: null };
  if (!pane) return { id: null, wheel: target ? null : { x: innerWidth / 2, y: innerHeight / 2 } };
  const box =
    pane === page ? new DOMRect(0, 0, innerWidth, innerHeight) : pane.getBoundingClientRect();
  const wheel = SAMPLE_POINTS.map(([across, down]) => ({
    x: box.x + box.width * across,
    y: box.y + box.height * down,
  })).find(({ x, y }) => {
    const hit = elementAt(x, y);
    return (
      hit &&
      !matchesSelector(hit, "iframe, frame, canvas, input") &&
      (paneAround(hit, axis) ?? page) === pane
    );
  });
  return { id: idOf(pane), wheel: wheel ?? null };
}
