// Prepares one element for a screenshot.

import { isInViewport } from "../dom/boxes.js";
import { describeElement } from "../dom/describe.js";
import { frameOwner } from "../dom/frames.js";
import { element } from "../dom/handles.js";
import { closestWhere, elementAt, isWithin } from "../dom/tree.js";
import { requireVisible } from "../input/actionable.js";
import { isAnimating, waitUntilStable } from "../input/motion.js";
import { Refusal } from "../refusal.js";
import { scrollThrough } from "./lazy-content.js";
import { measureClipping, renderedFrame } from "./rendering.js";
import { overrideStyle, rememberScroll } from "./restore.js";

/** @import { Area } from "./rendering.js" */

/**
 * Returns true if all of an element is in the tab's viewport, and no pane or frame clips it.
 * @param {number} id
 */
export async function isWhollyInView(id) {
  const el = element(id);
  const seen = (await measureClipping([el], { root: null })).get(el);
  if (!seen?.isIntersecting) return false;
  const { boundingClientRect: whole, intersectionRect: part } = seen;
  return whole.width - part.width < 1 && whole.height - part.height < 1;
}

/**
 * Scrolls an area of the page to the middle of the viewport.
 * @param {Area} strip
 */
export async function showStrip(strip) {
  scrollTo({ top: strip.y + (strip.height - innerHeight) / 2, behavior: "instant" });
  await renderedFrame().then(renderedFrame);
}

/**
 * Readies an element for its picture. If its pane or frame shows only a part of it, returns that part,
 * and otherwise null.
 * @param {number | string} which An element's id, or the id of the frame that the element holds.
 * @param {boolean} mustScroll
 * @returns {Promise<Area | null>} Relative to the element's top left corner.
 */
export async function showElement(which, mustScroll) {
  const el = typeof which === "string" ? frameOwner(which) : element(which);
  requireVisible(el);
  if (!el.getClientRects().length) {
    throw new Refusal("NOT_ACTIONABLE", `${describeElement(el)} has no box of its own`, {
      permanent: true,
      hint: "Name an element inside it or around it.",
    });
  }
  if (!mustScroll) {
    if (isAnimating(el)) await waitUntilStable(el);
    hideCoveringBars(el);
    return null;
  }
  rememberScroll(el);
  const tall = el.getBoundingClientRect().height > innerHeight;
  el.scrollIntoView({ block: tall ? "start" : "center", inline: "nearest", behavior: "instant" });
  await waitUntilStable(el);
  const isTop = window === window.top;
  if (tall && isTop && typeof which === "number") {
    await scrollThrough(scrollY, scrollY + el.getBoundingClientRect().height);
  }
  hideCoveringBars(el);
  const seen = (await measureClipping([el], isTop ? {} : { rootMargin: "0px" })).get(el);
  if (!seen?.intersectionRatio || seen.intersectionRatio > 0.98) return null;
  const whole = seen.boundingClientRect;
  const part = seen.intersectionRect;
  return { x: part.x - whole.x, y: part.y - whole.y, width: part.width, height: part.height };
}

/**
 * Hides the fixed and sticky bars that lie over an element's top or bottom edge.
 * @param {Element} el
 */
function hideCoveringBars(el) {
  const box = el.getBoundingClientRect();
  if (!isInViewport(box)) return;
  const x = (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2;
  for (const y of [Math.max(box.top, 0) + 1, Math.min(box.bottom, innerHeight) - 1]) {
    const bar = closestWhere(elementAt(x, y), (over) =>
      ["fixed", "sticky"].includes(getComputedStyle(over).position),
    );
    if (
      bar &&
      !isWithin(el, bar) &&
      !isWithin(bar, el) &&
      bar.getBoundingClientRect().height < innerHeight / 2
    ) {
      overrideStyle(bar, "opacity", "0");
    }
  }
}
