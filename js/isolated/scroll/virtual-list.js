// Collects the rows of one virtual list from its views.
//
// A row is known by its place in the pane's content, never by its text, because two rows may be the
// same. Whatever a later view draws in that place replaces it.

import { cachedForCall } from "../cache.js";
import { childrenOf } from "../dom/tree.js";
import { contentTop, paneBox, rowsFillPane, safeScrollStep } from "../dom/virtual-scroll.js";
import { isRendered } from "../dom/visibility.js";
import { isPlaceholder, QUIET_TIMES, RowDrift } from "../extract/virtual-rows.js";
import { lineOfText } from "../text/line-of-text.js";
import { copyOf } from "./row-copies.js";

/**
 * @typedef {object} Row
 * @property {Element} el The drawn element, or its copy once the row is collected.
 * @property {string} text What it shows, with the addresses of its links.
 * @property {DOMRect} box
 * @property {number} position Its distance from the top of the pane's content.
 * @property {boolean} isSticky
 */

/** How many rows an element needs in order to be their wrapper, and not itself one large row. */
const MIN_WRAPPED_ROWS = 3;

/** Returns the children of an element that show something. The others are spacers and spare rows. */
export const rowsIn = cachedForCall((/** @type {Element} */ container) => {
  const children = childrenOf(container).flatMap((node) =>
    node instanceof HTMLSlotElement ? childrenOf(node) : node,
  );
  return children
    .filter((node) => node instanceof Element)
    .filter(
      (el) =>
        (el.textContent.trim() || el.shadowRoot || el.matches("img, :has(img)")) && isRendered(el),
    );
});

/**
 * Returns the child that holds all of an element's rows, if the element has such a wrapper.
 * @param {Element} el
 */
function wrapperIn(el) {
  const children = rowsIn(el).filter((child) => !child.matches("thead, tfoot, caption"));
  return children.length === 1 ? children[0] : null;
}

/**
 * Returns how many wrappers lie between an element and its rows.
 * @param {Element} container
 */
function wrapperDepth(container) {
  let depth = 0;
  let inner = container;
  for (let next; (next = wrapperIn(inner)); depth++) inner = next;
  const rows = rowsIn(inner);
  const areRows = new Set(rows.map((row) => row.localName)).size === 1;
  return areRows && rows.length >= MIN_WRAPPED_ROWS ? depth : 0;
}

/**
 * Returns true if two rows are in the same place.
 * @param {Row} a
 * @param {Row} b
 */
function coincide(a, b) {
  const down = Math.abs(a.position + a.box.height / 2 - b.position - b.box.height / 2);
  const across = Math.abs(a.box.left + a.box.width / 2 - b.box.left - b.box.width / 2);
  return (
    down < Math.max(a.box.height, b.box.height, 2) / 2 &&
    across < Math.max(a.box.width, b.box.width, 2) / 2
  );
}

export class VirtualList {
  /** @type {Row[]} */
  collected = [];
  drift = new RowDrift();
  lastSignature = "";
  /** True once rows that say they are loading have been waited for in vain. */
  hasEmptyRows = false;

  /**
   * @param {Element} container The element that stays while its rows are redrawn.
   * @param {Element} pane
   * @param {{el: Element, box: DOMRect, position: number}[]} [droppedRows] The rows seen so far, if
   *   the list removes them for good.
   */
  constructor(container, pane, droppedRows) {
    this.container = container;
    this.pane = pane;
    this.depth = droppedRows ? 0 : wrapperDepth(container);
    this.dropsRows = droppedRows !== undefined;
    if (droppedRows) {
      this.add(droppedRows.map(({ el, box, position }) => this.describe(el, box, position)));
    }
  }

  /** Forgets the collected rows, because the pane is back at its top and will draw them again. */
  restart() {
    if (this.dropsRows) return;
    this.collected = [];
    this.drift = new RowDrift();
  }

  /** Returns the element whose children are the rows. A list may replace it at each redraw. */
  holder() {
    let holder = this.container;
    for (let level = 0; level < this.depth; level++) holder = wrapperIn(holder) ?? holder;
    return holder;
  }

  /** Returns what the collected rows replace: the drawn rows, and the empty ones among them. */
  replacedElements() {
    const holder = this.holder();
    const rows = rowsIn(holder);
    const empty = [...holder.children].filter((el) => el.localName === rows[0]?.localName);
    return [...new Set([...rows, ...empty])];
  }

  /**
   * @param {Element} el
   * @param {DOMRect} box
   * @param {number} position
   * @returns {Row}
   */
  describe(el, box, position) {
    const shown = el.shadowRoot && el.isConnected ? lineOfText(el) : el.textContent.trim();
    const pictures = el instanceof HTMLImageElement ? [el] : el.querySelectorAll("img");
    const text = shown || [...pictures].map((image) => image.src).join(" ");
    return { el, text, box, position, isSticky: getComputedStyle(el).position === "sticky" };
  }

  /** Returns the drawn rows, but not the spare ones that a list parks above its content. */
  drawnRows() {
    const origin = contentTop(this.pane);
    const rows = [];
    for (const el of rowsIn(this.holder())) {
      const box = boxOf(el);
      if (box.bottom > origin || this.pane.scrollTop < 0) {
        rows.push(this.describe(el, box, box.top - origin));
      }
    }
    return rows;
  }

  /** Returns the boxes of the rows that move with the pane. */
  movingBoxes() {
    return this.drawnRows()
      .filter((row) => !row.isSticky)
      .map((row) => row.box);
  }

  /** Returns the part of the viewport in which the list may have rows, as its top and its bottom. */
  extent() {
    const { top, bottom } = this.container.getBoundingClientRect();
    const outer = this.container.parentElement;
    // The element that has the list's whole height may be the one around the drawn rows.
    const isWrapped = outer && this.container !== this.pane && rowsIn(outer).length === 1;
    const around = isWrapped ? outer.getBoundingClientRect() : { top, bottom };
    const isUnbounded = this.container === this.pane || (isWrapped && outer === this.pane);
    if (isUnbounded) return { top: -Infinity, bottom: Infinity };
    const end = Math.max(bottom, around.bottom, top + this.container.scrollHeight);
    return { top: Math.min(top, around.top), bottom: end };
  }

  /** Returns how far the pane can scroll without passing a row of this list. */
  safeStep() {
    return safeScrollStep(this.pane, this.movingBoxes());
  }

  /** Returns true if no drawn row was in the last view, so that rows may have been passed unseen. */
  hasJumped() {
    const known = new Set(this.drift.lastView.map((row) => row.text));
    const rows = this.drawnRows().filter((row) => !row.isSticky);
    return known.size > 0 && rows.length > 0 && !rows.some((row) => known.has(row.text));
  }

  /** Returns what the list shows now, and how long that has to stay the same to be final. */
  look() {
    const rows = this.drawnRows();
    const signature = JSON.stringify(rows.map((row) => [row.text, Math.round(row.position)]));
    const isNew = signature !== this.lastSignature;
    const view = paneBox(this.pane);
    const { top, bottom } = this.extent();
    if (top >= view.bottom || bottom <= view.top) return { signature, quietTime: 0 };
    const inView = rows.filter(({ box }) => box.bottom > view.top && box.top < view.bottom);
    if (!this.hasEmptyRows && inView.filter((row) => isPlaceholder([row.text])).length > 1) {
      return { signature, quietTime: QUIET_TIMES.loading };
    }
    // What lies above and below the list counts as filled.
    const boxes = rows.map((row) => row.box);
    if (top > view.top) boxes.push(new DOMRect(0, view.top, 0, top - view.top));
    if (bottom < view.bottom) boxes.push(new DOMRect(0, bottom, 0, view.bottom - bottom));
    if (rowsFillPane(this.pane, boxes)) {
      return { signature, quietTime: isNew ? 0 : QUIET_TIMES.unchanged };
    }
    return { signature, quietTime: isNew ? QUIET_TIMES.partial : QUIET_TIMES.undrawn };
  }

  /** Adds the rows that are drawn. */
  collect() {
    const { signature, quietTime } = this.look();
    this.lastSignature = signature;
    this.hasEmptyRows ||= quietTime === QUIET_TIMES.loading;
    this.add(this.drawnRows());
  }

  /** @param {Row[]} rows */
  add(rows) {
    const moving = rows.filter((row) => !row.isSticky);
    this.drift.correct(moving, this.dropsRows ? Infinity : paneBox(this.pane).height / 2);
    const added = [];
    for (const row of rows) {
      if (row.isSticky) {
        // A heading that sticks to the top keeps the place where it was first seen.
        if (this.collected.some((known) => known.isSticky && known.text === row.text)) continue;
        row.position += this.drift.distance;
      } else {
        const isReplaced = (/** @type {Row} */ known) => !known.isSticky && coincide(known, row);
        if (isPlaceholder([row.text]) && this.collected.some(isReplaced)) continue;
        this.collected = this.collected.filter((known) => !isReplaced(known));
      }
      added.push({ ...row, el: copyOf(row.el) });
    }
    this.collected.push(...added);
  }

  /** Returns the collected rows in reading order, without the notice that more are loading. */
  rows() {
    const direction = getComputedStyle(this.container).direction === "rtl" ? -1 : 1;
    const rows = this.collected.toSorted(
      (a, b) => Math.round((a.position - b.position) / 4) || direction * (a.box.left - b.box.left),
    );
    return rows.slice(0, rows.findLastIndex((row) => !isPlaceholder([row.text])) + 1);
  }

  /** Says in what way the rows are incomplete. */
  warnings() {
    if (!this.container.isConnected) {
      return ["The page replaced a list while it was scrolled, so only its drawn rows were read"];
    }
    const rows = this.rows();
    const gaps = [];
    let reached = rows[0]?.position ?? 0;
    for (const { position, box } of rows) {
      if (position >= reached - 1) gaps.push(position - reached);
      reached = Math.max(reached, position + box.height);
    }
    const maxGap = median(gaps) + 0.9 * median(rows.map((row) => row.box.height));
    const hasHole =
      gaps.some((gap) => gap > maxGap) || rows.some((row) => isPlaceholder([row.text]));
    return hasHole ? ["A list left gaps between its rows, so some may be missing"] : [];
  }
}

/** @param {number[]} numbers */
function median(numbers) {
  return numbers.toSorted((a, b) => a - b)[numbers.length >> 1];
}

/**
 * Returns a row's box. A row that only wraps positioned cells has none of its own.
 * @param {Element} el
 */
function boxOf(el) {
  const box = el.getBoundingClientRect();
  if (box.height) return box;
  const range = document.createRange();
  range.selectNodeContents(el);
  return range.getBoundingClientRect();
}
