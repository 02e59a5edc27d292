// Waits for an element to stop moving.

import { isWithin, nodeProperty, parentOf } from "../dom/tree.js";
import { nextFrame } from "../dom/wait.js";

/** Matches the CSS properties that change an element's position or size. */
const GEOMETRY_PROPERTY =
  /^(trans|scale|rotate|top|left|right|bottom|inset|margin|padding|grid)|idth$|eight$/;

/**
 * Returns the animations of the document, and of each shadow root that the elements are drawn in. A
 * slotted element is drawn in roots that it does not belong to, and each root lists only its own.
 * @param {(Element | null)[]} elements
 */
export function animationsAround(...elements) {
  /** @type {Set<Document | ShadowRoot>} */
  const roots = new Set([document]);
  for (const el of elements) {
    for (let part = el; part; part = parentOf(part)) {
      const parent = nodeProperty(part, "parentNode");
      if (parent instanceof ShadowRoot) roots.add(parent);
    }
  }
  return [...roots].flatMap((root) => root.getAnimations());
}

/**
 * Returns true if a finite animation is moving or resizing the element or one of its ancestors.
 * @param {Element} el
 */
export function isAnimating(el) {
  return animationsAround(el).some((animation) => {
    const target = animation.effect instanceof KeyframeEffect && animation.effect.target;
    return target && isWithin(el, target) && movesItsTarget(animation);
  });
}

/**
 * Returns true if an animation is running, will end, and moves or resizes its element.
 * @param {Animation} animation
 */
export function movesItsTarget({ playState, effect }) {
  if (playState !== "running" || !(effect instanceof KeyframeEffect)) return false;
  const moves = effect
    .getKeyframes()
    .flatMap(Object.keys)
    .some((name) => GEOMETRY_PROPERTY.test(name));
  return moves && effect.getComputedTiming().endTime !== Infinity;
}

/**
 * Waits until the element has stayed in place for one frame, but for at most a second. An element
 * that never stops is clicked anyway, and the click guard catches a miss.
 * @param {Element} el
 */
export async function waitUntilStable(el) {
  const place = () => JSON.stringify(el.getBoundingClientRect());
  const giveUp = performance.now() + 1000;
  await nextFrame();
  for (let before = ""; (before !== place() || isAnimating(el)) && performance.now() < giveUp;) {
    before = place();
    await nextFrame();
  }
}
