// Finds virtual lists by what they do: a row that was in view is gone once it has been scrolled
// past. No markup tells them from ordinary lists.

import { childrenOf, isWithin, parentOf } from "../dom/tree.js";
import { contentTop, paneBox } from "../dom/virtual-scroll.js";
import { OPAQUE_TAGS } from "../dom/walk.js";
import { isPlaceholder } from "../extract/virtual-rows.js";
import { rowsIn, VirtualList } from "./virtual-list.js";

/**
 * An element as it was when it was in view. `position` is its distance from the top of the pane's
 * content.
 * @typedef {{el: Element, box: DOMRect, position: number, parent: Sighting | null}} Sighting
 */

/**
 * A text or an image that was in view.
 * @typedef {{node: Text | HTMLImageElement, value: string, place: Sighting}} Sample
 */

/** A list that closes the gap behind its rows must lose this many, since any page may lose one. */
const MIN_DROPPED_ROWS = 3;

/** @param {Text | HTMLImageElement} node */
function valueOf(node) {
  return node instanceof Text ? node.data : node.src;
}

/**
 * Returns true if two elements are of one kind, as the rows of a list are.
 * @param {Element} a
 * @param {Element} b
 */
function areAlike(a, b) {
  const sharesClass = [...a.classList].some((name) => b.classList.contains(name));
  return a.localName === b.localName && (sharesClass || !a.classList.length || !b.classList.length);
}

export class ListDetector {
  /** @type {Map<Node, Sample>} */
  samples = new Map();

  /** @param {Element} pane */
  constructor(pane) {
    this.pane = pane;
  }

  /** Notes the texts and images that are in view. */
  sample() {
    const view = paneBox(this.pane);
    const origin = contentTop(this.pane);
    /** @param {Sighting} place */
    const visit = (place) => {
      for (const node of childrenOf(place.el)) {
        if (node instanceof Text || node instanceof HTMLImageElement) {
          const value = valueOf(node);
          if (!isPlaceholder([value.trim()])) this.samples.set(node, { node, value, place });
        } else if (node instanceof Element && !OPAQUE_TAGS.has(node.localName)) {
          const box = node.getBoundingClientRect();
          const bottom = box.top + Math.max(box.height, node.scrollHeight);
          if (box.height && (box.top > view.bottom || bottom < view.top)) continue;
          const { display, position, visibility } = getComputedStyle(node);
          if (display === "none" || position === "fixed" || visibility !== "visible") continue;
          // A heading that sticks to the top changes with the rows, but is not one of them.
          if (position === "sticky" && box.height < view.height / 2) continue;
          visit({ el: node, box, position: box.top - origin, parent: place });
        }
      }
    };
    visit({ el: this.pane, box: view, position: 0, parent: null });
  }

  /**
   * Returns the row that a lost sample was in: the outermost element that has been moved to show
   * another row, or else the outermost that has nothing left in view.
   * @param {Sample} sample
   */
  rowOf({ place }) {
    let reused = null;
    for (let at = place; at.parent; at = at.parent) {
      if (this.isReusedRow(at)) reused = at;
    }
    if (reused) return reused;
    const { top } = paneBox(this.pane);
    const reachesView = (/** @type {Element} */ el) => el.getBoundingClientRect().bottom > top;
    let row = place;
    while (row.parent?.parent && !rowsIn(row.parent.el).findLast(reachesView)) row = row.parent;
    return row;
  }

  /**
   * Returns true if an element has moved, and is one of several like it. A wrapper that moves with
   * the rows has only spacers beside it.
   * @param {Sighting} sighting
   */
  isReusedRow({ el, position, box }) {
    const parent = parentOf(el);
    if (!parent || !el.isConnected || box.height > 2 * paneBox(this.pane).height) return false;
    const distance = el.getBoundingClientRect().top - contentTop(this.pane) - position;
    if (Math.abs(distance) <= box.height) return false;
    return rowsIn(parent).filter((other) => areAlike(el, other)).length > 2;
  }

  /**
   * Returns the lists that have lost rows, other than those that are known.
   * @param {VirtualList[]} known
   */
  findLists(known) {
    const view = paneBox(this.pane);
    const origin = contentTop(this.pane);
    /** @type {Map<Element, Set<Sighting>>} */
    const lostRows = new Map();
    for (const sample of this.samples.values()) {
      const { node, value, place } = sample;
      const isShown = place.el.checkVisibility({ visibilityProperty: true });
      if (node.isConnected && valueOf(node) === value && (isShown || !place.box.height)) continue;
      if (known.some((list) => wasWithin(place, list.container))) {
        this.samples.delete(node);
        continue;
      }
      const row = this.rowOf(sample);
      if (!row.parent) continue;
      lostRows.set(row.parent.el, (lostRows.get(row.parent.el) ?? new Set()).add(row));
    }

    /** @type {VirtualList[]} */
    const found = [];
    for (const [container, lost] of lostRows) {
      const overlaps = (/** @type {VirtualList} */ list) =>
        isWithin(list.container, container) || isWithin(container, list.container);
      if (known.some(overlaps) || found.some(overlaps)) continue;
      const rows = rowsIn(container);
      const boxes = rows.map((row) => row.getBoundingClientRect());
      const alike = [...lost].filter(({ el }) => rows.some((row) => areAlike(el, row)));
      const hasLeftGap = alike.some(({ position, box }) => {
        const middle = origin + position + box.height / 2;
        return (
          middle < view.top && boxes.every((other) => other.top > middle || other.bottom < middle)
        );
      });
      if (hasLeftGap) found.push(new VirtualList(container, this.pane));
      else if (hasDroppedRows(alike, rows)) {
        found.push(new VirtualList(container, this.pane, this.earlierRows(container)));
      }
    }
    return found;
  }

  /**
   * Returns the children of an element that have been in view, each as it was last seen.
   * @param {Element} container
   */
  earlierRows(container) {
    /** @type {Map<Element, Sighting>} */
    const rows = new Map();
    for (const { place } of this.samples.values()) {
      let row = place;
      while (row.parent && row.parent.el !== container) row = row.parent;
      if (row.parent) rows.set(row.el, row);
    }
    return [...rows.values()];
  }
}

/**
 * @param {Sighting} place
 * @param {Element} container
 * @returns {boolean}
 */
function wasWithin({ el, parent }, container) {
  return el === container || (parent !== null && wasWithin(parent, container));
}

/**
 * Returns true if a list has removed several rows, and has not just drawn them again.
 * @param {Sighting[]} lost
 * @param {Element[]} rows The rows that it has now.
 */
function hasDroppedRows(lost, rows) {
  const texts = new Set(rows.map((row) => row.textContent));
  const dropped = lost.filter(({ el }) => !el.isConnected && !texts.has(el.textContent));
  return new Set(dropped.map(({ el }) => el.textContent)).size >= MIN_DROPPED_ROWS;
}
