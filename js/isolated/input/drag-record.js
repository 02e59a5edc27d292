// Records what a page does during a drag: how the document was before the press, and what changed
// in each phase. `drag-outcome.js` judges the record, and `drop-point.js` steers by it.

import { element } from "../dom/handles.js";
import { eventReaches } from "../dom/hit-test.js";
import { descendantsOf, nodeProperty, shadowOf } from "../dom/tree.js";
import { nextFrame } from "../dom/wait.js";
import { animationsAround, movesItsTarget } from "./motion.js";

/** @import { Point } from "../dom/boxes.js" */

/** @typedef {"press" | "move" | "release"} Phase */

/**
 * The changes of one attribute, or of one node's children and text.
 * @typedef {object} Change
 * @property {Phase} phase The phase of the last one.
 * @property {number} time The time of the last one.
 * @property {number} moves How many times it changed while the pointer moved.
 * @property {string | null} old An attribute's value before the first one.
 */

/**
 * An element's place before the press.
 * @typedef {{box: DOMRect, scrollLeft: number, scrollTop: number}} Layout
 */

/**
 * @typedef {object} DragRecord
 * @property {Element | null} source Null if it is in another document, like `destination`.
 * @property {Element | null} destination
 * @property {Point} grip Where the source was pressed.
 * @property {Phase} phase
 * @property {Map<Node, Node[]>} children The children of each element and root before the press.
 * @property {Map<Element, Layout>} layouts
 * @property {Map<HTMLCanvasElement, string | null>} pixels What the canvases involved showed.
 * @property {Set<Animation>} earlierAnimations
 * @property {string} selection The text that was selected.
 * @property {Map<Element, Map<string, Change>>} attributes
 * @property {Map<Node, Change>} contents By the parent whose children or text changed.
 * @property {Map<Node, string | null>} oldTexts The text nodes that changed.
 * @property {Map<Node, Phase>} inserted The nodes that were added or moved, and when.
 * @property {number} rearrangedAt When an element was last added, moved or removed.
 * @property {number} restyledAt When an attribute last changed.
 * @property {number} restedAt When the last wait for rest ended.
 * @property {boolean} hasInput True once an `input` event has fired.
 * @property {boolean} isAccepted True once the browser's own drop has reached the destination.
 * @property {AbortController} stop Ends the recording.
 */

/** How long a page must stay the same to be at rest. Libraries poll a drag every 50 ms or so. */
export const REST_TIME = 60;

/** @type {DragRecord | null} */
let activeRecord = null;

export function dragRecord() {
  return activeRecord;
}

/**
 * Starts to record, just before the press.
 * @param {number | null} sourceId
 * @param {number | null} destinationId
 * @param {Point} grip
 */
export function recordDrag(sourceId, destinationId, grip) {
  endDragRecord();
  const source = sourceId === null ? null : element(sourceId);
  const destination = destinationId === null ? null : element(destinationId);
  /** @type {DragRecord} */
  const record = {
    source,
    destination,
    grip,
    phase: "press",
    children: new Map(),
    layouts: new Map(),
    pixels: new Map(),
    earlierAnimations: new Set(animationsAround(source, destination)),
    selection: String(getSelection()),
    attributes: new Map(),
    contents: new Map(),
    oldTexts: new Map(),
    inserted: new Map(),
    rearrangedAt: 0,
    restyledAt: 0,
    restedAt: 0,
    hasInput: false,
    isAccepted: false,
    stop: new AbortController(),
  };
  /** @type {Node[]} */
  const roots = [document];
  for (const el of descendantsOf(document)) {
    record.children.set(el, [...nodeProperty(el, "childNodes")]);
    record.layouts.set(el, layoutOf(el));
    const shadow = shadowOf(el);
    if (!shadow) continue;
    roots.push(shadow);
    record.children.set(shadow, [...shadow.childNodes]);
  }
  for (const canvas of canvasesInvolved(record)) record.pixels.set(canvas, pixelsOf(canvas));
  observe(record, roots);
  activeRecord = record;
}

/** Stops recording, and lets go of the record. */
export function endDragRecord() {
  activeRecord?.stop.abort();
  activeRecord = null;
}

/** @param {Phase} phase */
export function setDragPhase(phase) {
  if (activeRecord) activeRecord.phase = phase;
}

/**
 * @param {Element} el
 * @returns {Layout}
 */
export function layoutOf(el) {
  // The root's box moves when the page scrolls, which already accounts for its offsets.
  const isPage = el === document.scrollingElement;
  return {
    box: Element.prototype.getBoundingClientRect.call(el),
    scrollLeft: isPage ? 0 : el.scrollLeft,
    scrollTop: isPage ? 0 : el.scrollTop,
  };
}

/**
 * Returns the canvases under the press, and those that make up the destination.
 * @param {DragRecord} record
 */
function canvasesInvolved({ source, destination, grip }) {
  const root = /** @type {Document | ShadowRoot | undefined} */ (source?.getRootNode());
  const elements = [
    ...(root?.elementsFromPoint(grip.x, grip.y) ?? []),
    ...(destination ? [destination, ...descendantsOf(destination)] : []),
  ];
  return [...new Set(elements.filter((el) => el instanceof HTMLCanvasElement))].slice(0, 4);
}

/**
 * Returns what a canvas shows. Null means blank or unreadable, as most WebGL canvases are.
 * @param {HTMLCanvasElement} canvas
 */
export function pixelsOf(canvas) {
  const { width, height } = canvas;
  const blank = Object.assign(document.createElement("canvas"), { width, height });
  try {
    const pixels = canvas.toDataURL();
    return pixels === blank.toDataURL() ? null : pixels;
  } catch {
    return null;
  }
}

/**
 * @param {DragRecord} record
 * @param {Node[]} roots
 */
function observe(record, roots) {
  const observer = new MutationObserver((mutations) => {
    const time = performance.now();
    for (const mutation of mutations) noteMutation(record, mutation, time);
  });
  for (const root of roots) {
    observer.observe(root, {
      subtree: true,
      childList: true,
      attributeOldValue: true,
      characterDataOldValue: true,
    });
  }
  const { signal } = record.stop;
  signal.addEventListener("abort", () => observer.disconnect());
  addEventListener("input", () => (record.hasInput = true), { capture: true, signal });
  /** @param {DragEvent} event */
  const onDrop = (event) => {
    const hit = /** @type {Element} */ (event.composedPath()[0]);
    record.isAccepted = record.destination !== null && eventReaches(hit, record.destination);
  };
  addEventListener("drop", onDrop, { capture: true, signal });
}

/**
 * @param {DragRecord} record
 * @param {MutationRecord} mutation
 * @param {number} time
 */
function noteMutation(record, mutation, time) {
  const { target, attributeName, oldValue } = mutation;
  /**
   * @template Key
   * @param {Map<Key, Change>} changes
   * @param {Key} key
   */
  const note = (changes, key) => {
    const change = changes.get(key) ?? { phase: record.phase, time: 0, moves: 0, old: oldValue };
    if (record.phase === "move" && change.time !== time) change.moves++;
    changes.set(key, Object.assign(change, { phase: record.phase, time }));
  };
  if (attributeName && target instanceof Element) {
    const changes = record.attributes.get(target) ?? new Map();
    record.attributes.set(target, changes);
    note(changes, attributeName);
    record.restyledAt = time;
  } else if (mutation.type === "characterData") {
    if (!record.oldTexts.has(target)) record.oldTexts.set(target, oldValue);
    if (target.parentNode) note(record.contents, target.parentNode);
  } else {
    note(record.contents, target);
    for (const node of mutation.addedNodes) record.inserted.set(node, record.phase);
    const nodes = [...mutation.addedNodes, ...mutation.removedNodes];
    if (nodes.some((node) => node instanceof Element)) record.rearrangedAt = time;
  }
}

/**
 * Waits, for a limited time, until the page has stopped moving things around. Returns true if it
 * has added, moved or removed an element since the last such wait.
 */
export async function awaitDragRest() {
  const record = activeRecord;
  if (!record) return false;
  const start = performance.now();
  // After the release, a script may still be sliding the item to its place, or back.
  const isReleased = record.phase === "release";
  const giveUp = start + (isReleased ? 1500 : 600);
  const lastChange = () => Math.max(start, record.rearrangedAt, isReleased ? record.restyledAt : 0);
  const isAnimating = () =>
    animationsAround(record.source, record.destination).some(
      (animation) => !record.earlierAnimations.has(animation) && movesItsTarget(animation),
    );
  let wasAnimating = false;
  while (performance.now() < giveUp) {
    await nextFrame();
    // The page learns of an animation's end one frame after it.
    const isOver = !wasAnimating;
    wasAnimating = isAnimating();
    if (isOver && !wasAnimating && performance.now() - lastChange() > REST_TIME) break;
  }
  const hasChanged = record.rearrangedAt > record.restedAt;
  record.restedAt = performance.now();
  return hasChanged;
}
