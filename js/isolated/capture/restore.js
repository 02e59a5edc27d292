// Records the changes that are made to the page for a screenshot, and undoes them afterwards.

import { parentOf } from "../dom/tree.js";

/** @type {(() => void)[]} */
let undoSteps = [];

/**
 * The animations that existed before the page was scrolled for the screenshot. Null if it has not
 * been scrolled.
 * @type {Set<Animation> | null}
 */
let earlierAnimations = null;

/**
 * Registers a function for `restorePage` to run.
 * @param {() => void} step
 */
export function onRestore(step) {
  undoSteps.push(step);
}

/**
 * Saves the scroll positions of an element and its ancestors. Call it before scrolling.
 * @param {Element | null} innermost
 */
export function rememberScroll(innermost) {
  earlierAnimations ??= new Set(document.getAnimations());
  for (let pane = innermost; pane; pane = parentOf(pane)) {
    const scroller = pane;
    const left = pane.scrollLeft;
    const top = pane.scrollTop;
    onRestore(() => {
      if (scroller.scrollLeft === left && scroller.scrollTop === top) return;
      scroller.scrollTo({ left, top, behavior: "instant" });
    });
  }
}

/**
 * Overrides a CSS property until the page is restored. It uses an animation, so that the element's
 * attributes do not change.
 * @param {Element} el
 * @param {string} property
 * @param {string} value
 */
export function overrideStyle(el, property, value) {
  const override = el.animate({ [property]: [value, value] }, { fill: "forwards" });
  onRestore(() => override.cancel());
}

/**
 * Skips to the end of the animations that our scrolling started, so that content which fades in on
 * sight is fully shown.
 */
export function finishScrollAnimations() {
  if (!earlierAnimations) return;
  for (const animation of document.getAnimations()) {
    if (earlierAnimations.has(animation) || animation.timeline !== document.timeline) continue;
    const isRunning = animation.playState === "running" && animation.playbackRate > 0;
    if (isRunning && animation.effect?.getComputedTiming().endTime !== Infinity) animation.finish();
  }
}

/** Undoes every change that was made for the screenshot. */
export function restorePage() {
  for (const step of undoSteps.toReversed()) step();
  undoSteps = [];
  earlierAnimations = null;
}
