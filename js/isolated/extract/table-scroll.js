// Reads all of a virtual table by scrolling through it, and then puts the scroll position back.

import { element } from "../dom/handles.js";
import { paneBox, rowsFillPane, safeScrollStep, scrollPaneTo } from "../dom/virtual-scroll.js";
import { nextFrame } from "../dom/wait.js";
import { TableCollector } from "./table-collector.js";
import { declaredRowCount, missingPartWarnings, scrollPanesOf } from "./table-panes.js";
import { canvasOf, viewOf } from "./table-view.js";
import { awaitQuietView, isPlaceholder, QUIET_TIMES } from "./virtual-rows.js";

/** @import { TableView } from "./table-view.js" */

/** How long the end of a table is given to load further rows, in milliseconds. */
const GROWTH_TIMEOUT = 600;

/** The share of a pane's width by which it is scrolled. Pinned columns cover some of the rest. */
const SIDEWAYS_STEP = 0.6;

/** @param {TableView} view */
function signatureOf({ columns, rows }) {
  return JSON.stringify([columns, rows.map((row) => [row.index, row.texts])]);
}

class TableScroller {
  /**
   * @param {Element} table
   * @param {number} timeout In milliseconds.
   */
  constructor(table, timeout) {
    this.table = table;
    this.endTime = performance.now() + timeout;
    this.view = viewOf(table);
    this.panes = scrollPanesOf(
      table,
      this.view,
      this.view.rows.map((row) => row.el),
    );
    this.collector = new TableCollector(this.panes.y);
    this.hasLayout = !canvasOf(table);
    /** True once empty rows have been waited for in vain. They are then taken to be just empty. */
    this.hasEmptyRows = false;
  }

  hasTime() {
    return performance.now() < this.endTime && this.table.isConnected;
  }

  /** Returns the rows that have content, or are meant to. */
  drawnRows() {
    return this.view.rows.filter((row) => new Set(row.cells).size > 1 || row.texts.some(Boolean));
  }

  /** Returns true if the drawn cells leave no gap in the panes. */
  fillsPanes() {
    const { x, y } = this.panes;
    const rows = this.drawnRows();
    if (x) {
      const { left, right } = paneBox(x);
      let covered = 0;
      for (const cell of new Set(rows.at(rows.length >> 1)?.cells)) {
        const box = cell?.getBoundingClientRect();
        if (box) covered += Math.max(Math.min(box.right, right) - Math.max(box.left, left), 0);
      }
      if (covered < right - left - 20) return false;
    }
    const all = [...this.view.headerRows, ...rows.map((row) => row.el)];
    const boxes = all.map((el) => el.getBoundingClientRect());
    return !y || rowsFillPane(y, boxes);
  }

  /**
   * Returns how long the current view has to stay the same.
   * @param {boolean} isNew
   */
  quietTime(isNew) {
    const isLoading =
      this.table.getAttribute("aria-busy") === "true" ||
      this.drawnRows().some((row) => isPlaceholder(row.texts));
    if (isLoading && !this.hasEmptyRows) return QUIET_TIMES.loading;
    if (!this.hasLayout) return isNew ? 0 : QUIET_TIMES.undrawn;
    if (this.fillsPanes()) return isNew ? 0 : QUIET_TIMES.unchanged;
    return isNew ? QUIET_TIMES.partial : QUIET_TIMES.undrawn;
  }

  /** Waits until the table has drawn the cells for its new position. */
  async awaitRedraw() {
    const before = signatureOf(this.view);
    const look = () => {
      this.view = viewOf(this.table);
      const signature = signatureOf(this.view);
      return { signature, quietTime: this.quietTime(signature !== before) };
    };
    const quietTime = await awaitQuietView(look, () => this.hasTime());
    this.hasEmptyRows ||= quietTime === QUIET_TIMES.loading;
  }

  /**
   * Scrolls the panes, and waits for the redraw. Returns false if neither moved.
   * @param {{top?: number, left?: number}} position
   */
  async scrollTo({ top, left }) {
    const { x, y } = this.panes;
    const movedDown = y && top !== undefined && scrollPaneTo(y, { top });
    const movedAcross = x && left !== undefined && scrollPaneTo(x, { left });
    if (!movedDown && !movedAcross) return false;
    await this.awaitRedraw();
    return true;
  }

  /**
   * Collects the rows at the current height, from one side of the table to the other.
   * @param {number} direction 1 for rightwards, or -1.
   */
  async collectAcross(direction) {
    const { x } = this.panes;
    do this.collector.add(this.view);
    while (
      x &&
      this.hasTime() &&
      (await this.scrollTo({ left: x.scrollLeft + direction * x.clientWidth * SIDEWAYS_STEP }))
    );
  }

  /** Scrolls down to the next rows. Returns false at the end of the table. */
  async scrollDown() {
    const { y } = this.panes;
    if (!y) return false;
    const pane = paneBox(y);
    const boxes = this.drawnRows().map((row) => row.el.getBoundingClientRect());
    const headerEnds = this.view.headerRows.map((el) => el.getBoundingClientRect().bottom);
    const covered = Math.min(Math.max(pane.top, ...headerEnds) - pane.top, pane.height / 2);
    const step = this.hasLayout ? safeScrollStep(y, boxes, covered) : pane.height * 0.75;
    // A page goes on below its table.
    const isPastTable = this.hasLayout && boxes.every((box) => box.bottom < pane.top);
    if (isPastTable) return false;
    if (await this.scrollTo({ top: y.scrollTop + step })) return true;

    const declared = declaredRowCount(this.table, this.view);
    const patience = declared === Infinity ? QUIET_TIMES.loading : GROWTH_TIMEOUT;
    const giveUp = performance.now() + patience;
    const { scrollHeight } = y;
    while (this.hasTime() && performance.now() < giveUp) {
      await nextFrame();
      if (y.scrollHeight <= scrollHeight) continue;
      await this.awaitRedraw();
      return true;
    }
    return false;
  }

  /**
   * Collects rows from the top, and returns what stopped that.
   * @param {number} maxRows
   * @returns {Promise<"end" | "limit" | "time">}
   */
  async collect(maxRows) {
    const { x } = this.panes;
    if (!(await this.scrollTo({ top: 0, left: 0 })) && this.quietTime(true)) {
      await this.awaitRedraw();
    }
    let direction = x && getComputedStyle(x).direction === "rtl" ? -1 : 1;
    for (;;) {
      const completeRows = this.collector.rows.size;
      await this.collectAcross(direction);
      direction = -direction;
      if (!this.hasTime()) {
        // The last rows may lack their data or some of their columns.
        for (const key of [...this.collector.rows.keys()].slice(completeRows || Infinity)) {
          this.collector.rows.delete(key);
        }
        return "time";
      }
      const { size } = this.collector.rows;
      // The rows beyond the limit make up for any that are pinned to the bottom.
      if (size > maxRows + 5) return "limit";
      if (this.hasLastRow() || !(await this.scrollDown())) {
        if (!this.hasTime()) return "time";
        return size > maxRows ? "limit" : "end";
      }
    }
  }

  /** Returns true if every row that the table numbers has been collected, and none can follow. */
  hasLastRow() {
    const { rows } = this.collector;
    const count = Number(this.table.getAttribute("aria-rowcount"));
    const isAtEnd = count > 0 && this.view.rows.some((row) => row.index === count);
    return isAtEnd && rows.size >= declaredRowCount(this.table, this.view);
  }
}

/**
 * Returns the cells of a virtual table, and warnings that say what they lack.
 * @param {number} id
 * @param {{maxRows: number, isAskedFor: boolean, timeout: number}} limits `isAskedFor` is true if
 *   the user chose `maxRows`, and so needs no warning of it.
 */
export async function readVirtualTable(id, { maxRows, isAskedFor, timeout }) {
  const table = element(id);
  const scroller = new TableScroller(table, timeout);
  const { x, y } = scroller.panes;
  const start = { top: y?.scrollTop, left: x?.scrollLeft };
  let stop;
  try {
    stop = await scroller.collect(maxRows);
  } finally {
    scroller.endTime = performance.now() + Math.min(QUIET_TIMES.undrawn, timeout / 8);
    await scroller.scrollTo(start);
    // A table that measures its rows as it draws them may have corrected the position.
    await scroller.scrollTo(start);
  }
  // The page has replaced the table, so the step has to start again.
  element(id);

  const { heads, columns, rows: all } = scroller.collector.result();
  const rows = all.slice(0, maxRows);
  const { headerRows } = scroller.view;
  const isCutShort = stop !== "end" || rows.length === maxRows;
  const warnings = missingPartWarnings(table, { headerRows, columns, rows }, isCutShort);
  const declared = declaredRowCount(table, scroller.view);
  const total = declared > rows.length && declared < Infinity ? ` of ${declared}` : "";
  const cut = `Only the table's first ${rows.length} rows${total} were read`;
  if (stop === "limit" && !isAskedFor) warnings.push(`${cut}: raise --max-rows for more`);
  if (stop === "time" && rows.length < maxRows) warnings.push(`${cut}: raise --timeout for more`);
  const empty = rows.filter(isPlaceholder).length;
  if (empty) warnings.push(`${empty} of the table's rows are empty, and may not have loaded`);
  return { table: { heads, rows }, warnings };
}
