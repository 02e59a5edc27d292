// Scrolls panes and waits for them to arrive.

import { boxesOf, isInViewport } from "../dom/boxes.js";
import { element } from "../dom/handles.js";
import { clickSurfaceOf } from "../dom/labels.js";
import { nextFrame } from "../dom/wait.js";
import { obstructedError, requireVisible } from "./actionable.js";
import { scrollToElement } from "./aim-scroll.js";
import { waitUntilStable } from "./motion.js";

/** @import { Axis } from "./panes.js" */

/**
 * Returns a pane's scroll offsets, with its range and the size of one page along an axis.
 * @param {number} id
 * @param {Axis} axis
 */
export function scrollPosition(id, axis) {
  const pane = element(id);
  const length =
    axis === "y" ? pane.scrollHeight - pane.clientHeight : pane.scrollWidth - pane.clientWidth;
  // The offsets of a right-to-left or bottom-up pane are negative.
  const { direction, flexDirection } = getComputedStyle(pane);
  const reversed = axis === "y" ? flexDirection === "column-reverse" : direction === "rtl";
  const page = axis === "y" ? pane.clientHeight : pane.clientWidth;
  return {
    x: Math.round(pane.scrollLeft),
    y: Math.round(pane.scrollTop),
    least: reversed ? -length : 0,
    most: reversed ? 0 : length,
    page,
  };
}

/**
 * Scrolls a pane by script, for when the wheel cannot reach it.
 * @param {number} id
 * @param {Axis} axis
 * @param {number} to
 */
export async function scrollPane(id, axis, to) {
  element(id).scrollTo({ [axis === "y" ? "top" : "left"]: to, behavior: "instant" });
  await nextFrame();
}

/**
 * Waits until a pane that the wheel is scrolling reaches an offset, or stops short of it.
 * @param {number} id
 * @param {Axis} axis
 * @param {number} to
 */
export async function awaitScroll(id, axis, to) {
  const at = () => scrollPosition(id, axis)[axis];
  for (let still = 0, frames = 0; still < 6 && frames < 120 && Math.abs(at() - to) > 1; frames++) {
    const before = at();
    await nextFrame();
    still = at() === before ? still + 1 : 0;
  }
  await nextFrame();
}

/**
 * Waits for the page to see a wheel event. The compositor scrolls first, and tells the page a frame
 * later.
 */
export async function awaitWheel() {
  for (let frames = 0; frames < 3; frames++) await nextFrame();
}

/**
 * Scrolls an element into view. Refuses if it stays outside the viewport.
 * @param {number} id
 */
export async function reveal(id) {
  requireVisible(element(id));
  const surface = clickSurfaceOf(element(id));
  scrollToElement(surface, "center", "nearest");
  await waitUntilStable(surface);
  if (!boxesOf(surface).some(isInViewport)) throw obstructedError(null, surface);
}
