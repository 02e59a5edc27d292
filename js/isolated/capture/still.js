// Shows a document's animations at rest, so that two pictures of it are the same.
//
// An animation is neither finished nor cancelled, because the page would hear of that and act on
// it. It runs on, under another that holds the values which it has at rest.

import { descendantsOf, focusedElement, shadowOf } from "../dom/tree.js";
import { onRestore, overrideStyle } from "./restore.js";

/** An animation that will hide its element is left running if it has more milliseconds to go. */
const MAX_FADE_OUT = 1000;

/** How many milliseconds a child frame may take to be drawn. One that is off screen never is. */
const FRAME_TIMEOUT = 1000;

/** The keys of a keyframe that are not CSS properties. */
const KEYFRAME_OPTIONS = new Set(["offset", "computedOffset", "easing", "composite"]);

/** Stills the animations of the document and its shadow roots, and hides the caret. */
export async function stillPage() {
  const elements = descendantsOf(document);
  const roots = [document, ...elements.flatMap((el) => shadowOf(el) ?? [])];
  const running = roots
    .flatMap((root) => root.getAnimations())
    .filter((it) => it.playState === "running" && it.timeline === document.timeline);
  stillAnimations(running);
  const drawings = elements.filter(isAnimatedDrawing);
  for (const drawing of drawings) stillDrawing(drawing);
  const focused = document.hasFocus() ? focusedElement() : null;
  const mayHaveCaret = focused?.matches(":read-write") ?? false;
  if (focused && mayHaveCaret) overrideStyle(focused, "caretColor", "transparent");
  // A frame of another site is drawn by another process, which a screenshot does not wait for.
  if (window !== window.top && (running.length || drawings.length || mayHaveCaret)) {
    await new Promise((resolve) => {
      requestAnimationFrame(() => requestAnimationFrame(resolve));
      setTimeout(resolve, FRAME_TIMEOUT);
    });
  }
}

/**
 * Shows each element as it will be when its animation has ended, or for an endless one, as it was
 * before that began. The animations are wound there and back within one task, so no event fires.
 * @param {Animation[]} animations
 */
function stillAnimations(animations) {
  const states = animations.flatMap((animation) => {
    const { effect, startTime, currentTime, playbackRate } = animation;
    if (!(effect instanceof KeyframeEffect) || !effect.target || !playbackRate) return [];
    const { endTime, delay = 0 } = effect.getComputedTiming();
    const ends = playbackRate > 0 && Number.isFinite(endTime);
    const restTime = ends ? Number(endTime) : delay - 1;
    return [{ animation, effect, target: effect.target, startTime, currentTime, restTime }];
  });
  // The browser drops a transition for good once it has been seen at its end.
  const wound = states.filter(({ animation }) => !(animation instanceof CSSTransition));
  for (const { animation, restTime } of wound) animation.currentTime = restTime;
  const atRest = states.map(({ animation, effect, target }) =>
    valuesAtRest(animation, effect, getComputedStyle(target, effect.pseudoElement)),
  );
  for (const { animation, startTime, currentTime } of wound) {
    if (startTime === null) animation.currentTime = currentTime;
    else animation.startTime = startTime;
  }
  for (const [index, { effect, target, currentTime, restTime }] of states.entries()) {
    const values = atRest[index];
    // A message that fades out slowly is still there to be seen.
    const hides = values.opacity === "0" || values.visibility === "hidden";
    if (hides && restTime - Number(currentTime) > MAX_FADE_OUT) continue;
    // It is paused and not finished, because a finished animation replaces the page's own.
    const cover = target.animate([values, values], {
      duration: Infinity,
      pseudoElement: effect.pseudoElement,
    });
    cover.pause();
    onRestore(() => cover.cancel());
  }
}

/**
 * Returns the value at rest of each property that an animation changes.
 * @param {Animation} animation
 * @param {KeyframeEffect} effect
 * @param {CSSStyleDeclaration} style Its element's style, with every animation but transitions at rest.
 */
function valuesAtRest(animation, effect, style) {
  /** @type {Record<string, string>} */
  const values = {};
  for (const keyframe of effect.getKeyframes()) {
    for (const [name, value] of Object.entries(keyframe)) {
      if (KEYFRAME_OPTIONS.has(name)) continue;
      values[name] =
        animation instanceof CSSTransition
          ? String(value)
          : (Reflect.get(style, name) ?? style.getPropertyValue(name));
    }
  }
  return values;
}

/**
 * Returns true if the element is an `<svg>` that is playing animation elements of its own.
 * @param {Element} el
 * @returns {el is SVGSVGElement}
 */
function isAnimatedDrawing(el) {
  return (
    el instanceof SVGSVGElement &&
    !el.animationsPaused() &&
    el.querySelector(
      "animate[repeatCount=indefinite], animateTransform[repeatCount=indefinite], animateMotion[repeatCount=indefinite]",
    ) !== null
  );
}

/** @param {SVGSVGElement} drawing */
function stillDrawing(drawing) {
  const time = drawing.getCurrentTime();
  drawing.pauseAnimations();
  drawing.setCurrentTime(0);
  onRestore(() => {
    drawing.setCurrentTime(time);
    drawing.unpauseAnimations();
  });
}
