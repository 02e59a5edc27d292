// Waits for the page to render or to change.

/**
 * Resolves at the next animation frame. A hidden tab or frame renders none, so it also resolves
 * after 100 ms.
 * @returns {Promise<unknown>}
 */
export function nextFrame() {
  return new Promise((resolve) => {
    requestAnimationFrame(() => resolve(null));
    setTimeout(resolve, 100);
  });
}

/**
 * Resolves soon after the document changes. The observer misses changes of style, layout and shadow
 * roots, so it also resolves after 50 ms.
 */
export function nextChange() {
  return new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      observer.disconnect();
      setTimeout(resolve, 8);
    });
    observer.observe(document, {
      subtree: true,
      childList: true,
      attributes: true,
      characterData: true,
    });
    setTimeout(() => resolve(observer.disconnect()), 50);
  });
}
