// Loads the frames that wait to be scrolled to.

import { isVisible } from "./visibility.js";

/**
 * Loads the frames that would load only when scrolled to. Returns true if all of them loaded in
 * time.
 * @param {number} timeout In milliseconds.
 */
export async function loadLazyFrames(timeout) {
  const waiting = [...document.getElementsByTagName("iframe")].filter(
    (el) =>
      el.loading === "lazy" &&
      el.src.startsWith("http") &&
      el.contentDocument?.URL === "about:blank" &&
      isVisible(el),
  );
  const loads = waiting.map(
    (el) =>
      new Promise((resolve) => {
        el.addEventListener("load", () => resolve(true), { once: true });
        setTimeout(resolve, timeout, false);
        el.loading = "eager";
      }),
  );
  return (await Promise.all(loads)).every(Boolean);
}
