// Works out which cell is at each row and column of a table or an ARIA grid.

import { hasArea } from "../dom/boxes.js";
import { closestWhere, matchesSelector } from "../dom/tree.js";
import { isCollapsed, isRendered } from "../dom/visibility.js";
import { walkRendered } from "../dom/walk.js";

export const TABLE_SELECTOR = "table, [role=table], [role=grid], [role=treegrid]";

const CELL_SELECTOR = "td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]";

/** The browser's own limit on `colspan`. */
const MAX_COLUMN_SPAN = 1000;

/** @typedef {{el: Element, group: Element | null, cells: Element[]}} TableRow */

/**
 * Returns the outermost rendered elements below a root that match a selector, except those of
 * nested tables.
 * @param {Element} root
 * @param {string} selector
 */
function tableParts(root, selector) {
  /** @type {Element[]} */
  const found = [];
  walkRendered(root, (el) => {
    if (el === root) return true;
    if (matchesSelector(el, selector)) {
      found.push(el);
      return false;
    }
    // Do enter a `<table>` inside an ARIA grid: such widgets often use one for the header and
    // another for the body.
    return (
      !matchesSelector(el, TABLE_SELECTOR) ||
      (root.localName !== "table" && el.localName === "table")
    );
  });
  return found;
}

/**
 * Returns the visible rows in the order in which they are displayed.
 * @param {Element} table
 */
export function tableRows(table) {
  /**
   * The rows by index or by element. A grid with pinned columns renders one row as several elements
   * with the same index.
   * @type {Map<unknown, TableRow & {index: number}>}
   */
  const rows = new Map();
  for (const row of tableParts(table, "tr, [role=row]")) {
    if (!isRendered(row) || (isCollapsed(row) && hasArea(row))) continue;
    // Skip the hidden row of no height that some widgets use to measure their columns.
    if (row.ariaHidden === "true" && !hasArea(row)) continue;
    const index = Number(row.getAttribute("aria-rowindex"));
    const cells = tableParts(row, CELL_SELECTOR);
    const key = index && cells.every((cell) => cell.hasAttribute("aria-colindex")) ? index : row;
    const group = closestWhere(
      row,
      (el) => el === table || matchesSelector(el, "thead, tbody, tfoot, [role=rowgroup]"),
    );
    rows.set(key, { el: row, group, index, cells: [...(rows.get(key)?.cells ?? []), ...cells] });
  }
  const all = [...rows.values()];
  /** @param {TableRow} row */
  const rank = ({ group }) =>
    group?.localName === "thead" ? 0 : group?.localName === "tfoot" ? 2 : 1;
  const numbered = all.every((row) => row.index);
  return all.sort((a, b) => rank(a) - rank(b) || (numbered ? a.index - b.index : 0));
}

/**
 * Returns a rectangular grid that has each cell in every place that it spans.
 * @param {TableRow[]} rows
 * @param {TableRow[]} [wanted] The rows to return.
 */
function placeCells(rows, wanted = rows) {
  /** @type {(Element | undefined)[][]} */
  const grid = rows.map(() => []);
  /**
   * @param {Element} cell
   * @param {string} name
   */
  const span = (cell, name) => {
    const given = parseInt(cell.getAttribute(name) ?? cell.getAttribute(`aria-${name}`) ?? "");
    return given === 0 && name === "rowspan" ? Infinity : given > 0 ? given : 1;
  };
  for (const [y, { group, cells }] of rows.entries()) {
    let x = 0;
    for (const cell of cells) {
      const index = parseInt(cell.getAttribute("aria-colindex") ?? "");
      if (index > 0 && index <= MAX_COLUMN_SPAN) x = index - 1;
      while (grid[y][x]) x++;
      const end = x + Math.min(span(cell, "colspan"), MAX_COLUMN_SPAN);
      const bottom = y + span(cell, "rowspan");
      for (let row = y; row < bottom && rows[row]?.group === group; row++) {
        for (let column = x; column < end; column++) grid[row][column] ??= cell;
      }
      x = end;
    }
  }
  const lines = new Map(rows.map((row, y) => [row, grid[y]]));
  const kept = wanted.map((row) => lines.get(row) ?? []);
  // Drop the columns in which no cell starts. They have no width, and come from spans such as
  // `colspan=99` for "all the rest".
  const columns = [
    ...new Set(kept.flatMap((row) => row.flatMap((cell, x) => (cell === row[x - 1] ? [] : x)))),
  ].sort((a, b) => a - b);
  return kept.map((row) => columns.map((x) => row[x]));
}

/**
 * Like `placeCells`, but allows for hidden rows. A `rowspan` counts hidden rows too, unless the
 * page has adjusted it, so both readings are tried and the one with fewer holes wins.
 * @param {Element} table
 * @param {TableRow[]} rows
 */
export function placeRows(table, rows) {
  const withoutHidden = placeCells(rows);
  /** @param {typeof withoutHidden} grid */
  const holes = (grid) => grid.flat().filter((cell) => !cell).length;
  if (
    !(table instanceof HTMLTableElement) ||
    table.rows.length <= rows.length ||
    !holes(withoutHidden)
  ) {
    return withoutHidden;
  }
  const shown = new Map(rows.map((row) => [row.el, row]));
  const all = [...table.rows].map(
    (el) =>
      shown.get(el) ?? {
        el,
        group: el.parentElement,
        cells: [...el.cells].filter((cell) => getComputedStyle(cell).display !== "none"),
      },
  );
  const withHidden = placeCells(all, rows);
  if (!withHidden[0].length || holes(withHidden) >= holes(withoutHidden)) return withoutHidden;
  return withHidden.map((row) => row.map((cell) => (cell && isRendered(cell) ? cell : undefined)));
}
