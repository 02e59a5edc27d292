// Learns which elements a person had to hover over before they could click another, so that a
// recording can hover too. Menus open by style sheets or by scripts, so only the outcome is watched:
// what became visible next to the element that the pointer had moved to.

import { element } from "../dom/handles.js";
import { closestWhere, descendantsOf, matchesSelector, parentOf } from "../dom/tree.js";
import { controlAround } from "./manual.js";

/** How far from the hovered element its menu may open, in pixels. */
const MAX_GAP = 60;

/** The most menus that are open within one another. */
const MAX_DEPTH = 6;

/** The next look waits this many times as long as a slow one took, to keep a large page usable. */
const PAUSE_FACTOR = 3;
const SLOW_LOOK_MS = 30;

/**
 * The elements that were visible at the last look, or null if there was none since the last press.
 * @type {WeakSet<Element> | null}
 */
let visible = null;

/** @type {WeakMap<Element, Element>} */
let triggers = new WeakMap();

/**
 * The element that the pointer has stayed on since the last press. What appears meanwhile is the
 * outcome of that press.
 * @type {Element | undefined}
 */
let resting;

let nextLookAt = 0;

/**
 * Returns true if an element is where a menu of the hovered one would be.
 * @param {Element} el
 * @param {DOMRect} hovered
 */
function isNear(el, hovered) {
  const { left, right, top, bottom, width } = el.getBoundingClientRect();
  const gapX = Math.max(left - hovered.right, hovered.left - right);
  const gapY = Math.max(top - hovered.bottom, hovered.top - bottom);
  return width > 0 && gapX <= MAX_GAP && gapY <= MAX_GAP;
}

/** Notes what has become visible while the pointer was where it is. */
export function noteHover() {
  const start = performance.now();
  if (start < nextLookAt) return;
  const options = { opacityProperty: true, visibilityProperty: true };
  const shown = descendantsOf(document).filter((el) =>
    Element.prototype.checkVisibility.call(el, options),
  );
  const before = visible;
  const hovered = shown.findLast(
    (el) => matchesSelector(el, ":hover") && before?.has(el) !== false,
  );
  if (!before) resting = hovered;
  if (before && hovered && hovered !== resting) {
    resting = undefined;
    const box = hovered.getBoundingClientRect();
    const isBackground = box.width * box.height > (innerWidth * innerHeight) / 2;
    for (const el of isBackground || matchesSelector(hovered, "html, body") ? [] : shown) {
      if (before.has(el)) continue;
      const parent = parentOf(el);
      const isInMenu = parent && !before.has(parent) && triggers.has(parent);
      if (isInMenu || isNear(el, box)) triggers.set(el, hovered);
    }
  }
  visible = new WeakSet(shown);
  const took = performance.now() - start;
  if (took > SLOW_LOOK_MS) nextLookAt = performance.now() + PAUSE_FACTOR * took;
}

/**
 * Describes the elements that were hovered over to show the one that is being pressed, outermost
 * first, and starts afresh.
 * @param {number} id
 */
export function takeHoverPath(id) {
  /** @type {Element[]} */
  const path = [];
  /** @param {Element} el */
  const triggerOf = (el) => triggers.get(closestWhere(el, (part) => triggers.has(part)) ?? el);
  let trigger = triggerOf(element(id));
  while (trigger?.isConnected && !path.includes(trigger) && path.length < MAX_DEPTH) {
    path.unshift(trigger);
    trigger = triggerOf(trigger);
  }
  visible = null;
  triggers = new WeakMap();
  nextLookAt = 0;
  return path.map(controlAround).filter((control) => control.id !== id);
}
