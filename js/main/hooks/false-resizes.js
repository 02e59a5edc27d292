// Keeps the page from hearing of the resize that a screenshot causes.
//
// To draw beyond the viewport, the browser shrinks the viewport to one pixel and restores it at
// once. A page would close its menus or switch to its phone layout. It can learn of that through
// `resize`, a media query's `change`, and its observers if a frame is rendered in between.

import {
  addListener,
  apply,
  nativeRequestFrame,
  nativeSetTimeout,
  Promise,
  unbind,
} from "./builtins.js";
import { listen, patch, patchConstructor } from "./patch.js";

/** How long to wait for the frames that deliver the events. A hidden frame renders none. */
const FRAMES_TIMEOUT = window === top ? 1000 : 100;

/** Matches the media queries that depend on the viewport's size. */
const SIZE_QUERY = /width|height|aspect-ratio|orientation/;

const { construct } = Reflect;
const widthOf = unbind(window, "innerWidth");
const heightOf = unbind(window, "innerHeight");
const mediaOf = unbind(MediaQueryList.prototype, "media");
const search = unbind(RegExp.prototype, "exec");
const stopEvent = unbind(Event.prototype, "stopImmediatePropagation");

/**
 * The viewport's real size while a screenshot is being taken, and otherwise null.
 * @type {string | null}
 */
let realSize = null;

function viewportSize() {
  return `${widthOf(window)}x${heightOf(window)}`;
}

/** Call this before the screenshot. */
export function hideResizes() {
  realSize = viewportSize();
}

/** Call this after the screenshot. It resolves when the events of the resize have passed. */
export function showResizes() {
  return new Promise((resolve) => {
    let isOver = false;
    const end = () => {
      if (!isOver) realSize = null;
      isOver = true;
      resolve(null);
    };
    // An intersection observer is notified in a task after the frame.
    nativeRequestFrame(() => nativeRequestFrame(() => nativeSetTimeout(end)));
    nativeSetTimeout(end, FRAMES_TIMEOUT);
  });
}

/** @param {Event} event */
function onResize(event) {
  if (realSize !== null && event.isTrusted) stopEvent(event);
}

/**
 * Wraps an observer's callback so that it hears neither of the shrinking nor of the way back.
 * @param {Function} callback
 */
function withoutFalseResizes(callback) {
  let wasShrunk = false;
  /**
   * @this {unknown}
   * @param {unknown[]} given
   */
  return function (...given) {
    const isWayBack = wasShrunk && realSize !== null;
    wasShrunk = realSize !== null && realSize !== viewportSize();
    return wasShrunk || isWayBack ? undefined : apply(callback, this, given);
  };
}

/** Adds the listeners and patches. A listener must come before the page's own to stop an event. */
export function interceptResizes() {
  listen("resize", onResize);
  if (visualViewport) addListener(visualViewport, "resize", onResize, true);
  patch(window, "matchMedia", (original, self, args) => {
    const list = apply(original, self, args);
    if (list && search(SIZE_QUERY, mediaOf(list))) addListener(list, "change", onResize, true);
    return list;
  });
  for (const name of ["ResizeObserver", "IntersectionObserver"]) {
    patchConstructor(window, name, (original, args, newTarget) => {
      if (typeof args[0] === "function") args[0] = withoutFalseResizes(args[0]);
      return construct(original, args, newTarget);
    });
  }
}
