// Puts the views of a virtual table together into one table.
//
// A row is known by its `aria-rowindex`. Without one it is known by its distance from the top of
// the pane's content, never by its text, because two rows may be the same.

import { closestWhere, isWithin } from "../dom/tree.js";
import { contentTop, paneBox } from "../dom/virtual-scroll.js";
import { isPlaceholder, RowDrift } from "./virtual-rows.js";

/** @import { TableView, ViewRow } from "./table-view.js" */

/** @typedef {{position: number, texts: Map<number, string>}} CollectedRow */

export class TableCollector {
  /** @param {Element | null} pane The pane that scrolls the rows. */
  constructor(pane) {
    this.pane = pane;
    /** @type {Map<number, string>} */
    this.heads = new Map();
    /** @type {Map<number | string, CollectedRow>} */
    this.rows = new Map();
    this.drift = new RowDrift();
  }

  /**
   * Returns true if a row stays in place while the others scroll, as a row of totals does.
   * @param {ViewRow} row
   */
  isPinned({ el, cells }) {
    const { pane } = this;
    if (!pane) return false;
    if (![el, cells.findLast(Boolean) ?? el].some((part) => isWithin(part, pane))) return true;
    const isSticky = getComputedStyle(el).position === "sticky";
    return isSticky || closestWhere(el, (around) => around.localName === "tfoot") !== null;
  }

  /**
   * Returns the key and the position of each row of a view that has no indexes.
   * @param {ViewRow[]} rows
   */
  placeRows(rows) {
    const view = this.pane && paneBox(this.pane);
    const origin = this.pane ? contentTop(this.pane) : 0;
    const pinned = rows.filter((row) => this.isPinned(row));
    const placed = rows.map((row) => {
      const { top, height } = row.el.getBoundingClientRect();
      const isPinned = pinned.length < rows.length && pinned.includes(row);
      return { text: row.texts.join("\t"), position: top - origin, top, height, isPinned };
    });
    const moving = placed.filter((row) => !row.isPinned);
    this.drift.correct(moving, (view?.height ?? 0) / 2);

    const recent = [...this.rows.values()].slice(-4 * rows.length);
    return placed.map(({ text, position, top, height, isPinned }) => {
      if (isPinned) {
        const isAbove =
          view && top < view.top + view.height / 2 && position < (moving.at(-1)?.position ?? 0);
        return { key: text, position: top + (isAbove ? -1e12 : 1e12) };
      }
      const known = recent.find((row) => Math.abs(row.position - position) < height / 2);
      return { key: known?.position ?? position, position };
    });
  }

  /** @param {TableView} view */
  add({ heads, columns, rows }) {
    for (const [x, column] of columns.entries()) {
      if (!this.heads.get(column)) this.heads.set(column, heads[x]);
    }
    // An empty row without an index is the spacer that stands for the rows out of view.
    const kept = rows.filter(
      (row) => row.index || row.texts.some(Boolean) || new Set(row.cells.filter(Boolean)).size > 1,
    );
    const places = kept.every((row) => row.index)
      ? kept.map(({ index }) => ({ key: index, position: index }))
      : this.placeRows(kept);
    for (const [y, { key, position }] of places.entries()) {
      const row = this.rows.get(key) ?? { position, texts: new Map() };
      this.rows.set(key, row);
      if (isPlaceholder(kept[y].texts) && row.texts.size) continue;
      if (isPlaceholder([...row.texts.values()])) row.texts.clear();
      for (const [x, text] of kept[y].texts.entries()) if (text) row.texts.set(columns[x], text);
    }
  }

  /** Returns all that has been added, in the table's order. */
  result() {
    const columns = [...this.heads.keys()].sort((a, b) => a - b);
    const rows = [...this.rows.values()].sort((a, b) => a.position - b.position);
    return {
      columns,
      heads: columns.map((column) => this.heads.get(column) ?? ""),
      rows: rows.map(({ texts }) => columns.map((column) => texts.get(column) ?? "")),
    };
  }
}
