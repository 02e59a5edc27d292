// Waits for the browser to render, and measures what it rendered.

import { nextFrame } from "../dom/wait.js";
import { onRestore } from "./restore.js";

/**
 * A rectangle in CSS pixels.
 * @typedef {{x: number, y: number, width: number, height: number}} Area
 */

/**
 * True once a frame has failed to come in time, so that a document that renders none delays a
 * screenshot only once.
 */
let renderingStalled = false;

/**
 * Like `nextFrame`, but waits up to two seconds. On a busy machine, going on without a frame would
 * leave a hole in the screenshot.
 * @returns {Promise<unknown>}
 */
export function renderedFrame() {
  if (renderingStalled) return nextFrame();
  return new Promise((resolve) => {
    const timer = setTimeout(() => {
      renderingStalled = true;
      onRestore(() => (renderingStalled = false));
      resolve(null);
    }, 2000);
    requestAnimationFrame(() => resolve(clearTimeout(timer)));
  });
}

/** Returns the size of a full-page screenshot. */
export function pageSize() {
  // The body is not measured: if it scrolls by itself, its content is not drawn beyond its box.
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
  // When a phone zooms out to fit the page, `scrollWidth` is rounded up by a pixel that does not
  // exist.
  const viewWidth = Math.round(visualViewport?.width ?? innerWidth);
  return {
    width: scrollWidth <= viewWidth + 1 ? viewWidth : scrollWidth,
    height: Math.max(innerHeight, scrollHeight),
  };
}

/**
 * Returns the top left corner of the whole page in the document's coordinates. A page that is
 * written from the right, or from the bottom, overflows into negative ones.
 */
export function pageOrigin() {
  const root = document.scrollingElement ?? document.documentElement;
  const { direction, writingMode } = getComputedStyle(document.body ?? document.documentElement);
  const isVertical = writingMode !== "horizontal-tb";
  const startsRight = isVertical ? writingMode.endsWith("rl") : direction === "rtl";
  const startsBelow = isVertical && (direction === "rtl") !== (writingMode === "sideways-lr");
  return {
    x: startsRight ? Math.min(0, root.clientWidth - root.scrollWidth) : 0,
    y: startsBelow ? Math.min(0, root.clientHeight - root.scrollHeight) : 0,
  };
}

/**
 * Returns for each element how much of it the panes around it leave visible. The map is empty if
 * the document is not being rendered.
 * @param {Element[]} elements
 * @param {IntersectionObserverInit} bounds What clips them besides. By default, not even the
 *   viewport does. A `root` of null stands for the tab's viewport.
 */
export async function measureClipping(elements, bounds = {}) {
  /** @type {IntersectionObserverEntry[]} */
  const entries = [];
  const observer = new IntersectionObserver((more) => entries.push(...more), {
    root: document,
    rootMargin: bounds.root === null ? "0px" : "1000000px",
    ...bounds,
  });
  for (const el of elements) observer.observe(el);
  await (window === window.top ? renderedFrame().then(renderedFrame) : nextFrame().then(nextFrame));
  entries.push(...observer.takeRecords());
  observer.disconnect();
  return new Map(entries.map((entry) => [entry.target, entry]));
}
