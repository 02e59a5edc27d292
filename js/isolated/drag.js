// What happened in the page during a drag.

/** @type {{observer: MutationObserver, stop: AbortController, changed: boolean, input: boolean, moved: Set<Node>, start?: Event} | null} */
let dragWatch = null;

function watchDrag() {
  dragWatch?.observer.disconnect();
  dragWatch?.stop.abort();
  /** @type {NonNullable<typeof dragWatch>} */
  const watch = {
    changed: false,
    input: false,
    moved: new Set(),
    stop: new AbortController(),
    observer: new MutationObserver((records) => {
      watch.changed = true;
      for (const record of records) for (const node of record.removedNodes) watch.moved.add(node);
    }),
  };
  const options = { capture: true, signal: watch.stop.signal };
  watch.observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
  addEventListener("input", () => (watch.input = true), options);
  addEventListener("dragstart", (event) => (watch.start = event), options);
  dragWatch = watch;
}

/** Whether the browser's own drag and drop has begun. */
function dragBegan() {
  return dragWatch?.start?.defaultPrevented === false;
}

/** @param {boolean} followed Unless the page listens to the pointer, only a native control can have answered it. */
async function dragChanged(followed) {
  await nextFrame();
  dragWatch?.observer.disconnect();
  return dragWatch !== null && (dragWatch.input || (followed && dragWatch.changed));
}

/** Whether the page took the dragged element from where it was. @param {number} id */
function dragMoved(id) {
  return closestWhere(element(id), (el) => dragWatch?.moved.has(el)) !== null;
}

/** @param {number} id */
function isInView(id) {
  return boxesOf(element(id)).some((box) => isOnScreen(box, element(id)));
}
