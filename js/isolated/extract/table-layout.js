// Works out which cell is at each row and column of a table or an ARIA grid.

import { hasArea } from "../dom/boxes.js";
import { closestWhere, matchesSelector } from "../dom/tree.js";
import { isCollapsed, isRendered } from "../dom/visibility.js";
import { walkRendered } from "../dom/walk.js";

export const TABLE_SELECTOR = "table, [role=table], [role=grid], [role=treegrid]";

const CELL_SELECTOR = "td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]";

/** The browser's own limit on `colspan`. */
const MAX_COLUMN_SPAN = 1000;

/** How far apart the edges of two boxes may be and still line up, in pixels. */
const ALIGNMENT_TOLERANCE = 3;

/**
 * @typedef {object} TableRow
 * @property {Element} el
 * @property {Element | null} group
 * @property {Element[]} cells
 * @property {number} index Its `aria-rowindex`, or 0.
 */

/**
 * A rectangular grid that has each cell in every place that it spans.
 * @typedef {object} Placement
 * @property {(Element | undefined)[][]} grid
 * @property {number[]} columns The position of each column among all that the table has.
 */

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
 * Returns the cells below an element. The header of a group of columns may hold their headers, and
 * is then replaced by them.
 * @param {Element} root
 * @returns {Element[]}
 */
function cellsIn(root) {
  return tableParts(root, CELL_SELECTOR).flatMap((cell) => {
    if (cell.getAttribute("role") !== "columnheader") return cell;
    const inner = cell.querySelector("[role=columnheader]") ? cellsIn(cell) : [];
    return inner.length ? inner : cell;
  });
}

/** @param {Element} cell */
function columnIndexOf(cell) {
  return Number.parseInt(cell.getAttribute("aria-colindex") ?? "");
}

/** @param {TableRow} row */
function hasOnlyColumnHeaders({ cells }) {
  return cells.length > 0 && cells.every((cell) => cell.getAttribute("role") === "columnheader");
}

/**
 * Adds the cells of another part of a row. A grid may draw its pinned cells a second time, over the
 * first.
 * @param {TableRow} row
 * @param {Element[]} cells
 */
function addCells(row, cells) {
  const taken = new Set(row.cells.map(columnIndexOf).filter(Boolean));
  row.cells.push(...cells.filter((cell) => !taken.has(columnIndexOf(cell))));
}

/**
 * Joins the rows of a grid that are drawn side by side, and orders them from the top. A grid that
 * positions its rows itself keeps them in any order, and its pinned columns in rows of their own.
 * @param {TableRow[]} rows
 */
function arrangeByPosition(rows) {
  const placed = rows.map((row) => ({
    row,
    top: row.el.getBoundingClientRect().top,
    rank: hasOnlyColumnHeaders(row) ? 0 : 1,
  }));
  placed.sort((a, b) => a.rank - b.rank || Math.round(a.top - b.top));
  /** @type {typeof placed} */
  const joined = [];
  for (const next of placed) {
    const last = joined.at(-1);
    const isBeside =
      last?.rank === next.rank &&
      Math.abs(last.top - next.top) < ALIGNMENT_TOLERANCE &&
      last.row.el.parentNode !== next.row.el.parentNode;
    if (isBeside) addCells(last.row, next.row.cells);
    else joined.push(next);
  }
  return joined.map(({ row }) => row);
}

/**
 * Returns the visible rows in the order in which they are displayed.
 * @param {Element} table
 * @returns {TableRow[]}
 */
export function tableRows(table) {
  /**
   * The rows by index or by element. A grid with pinned columns renders one row as several elements
   * with the same index.
   * @type {Map<unknown, TableRow>}
   */
  const rows = new Map();
  /** @type {Element[]} */
  const looseHeaders = [];
  for (const el of tableParts(table, "tr, [role=row], [role=columnheader]")) {
    if (!isRendered(el) || (isCollapsed(el) && hasArea(el))) continue;
    if (el.getAttribute("role") === "columnheader") {
      looseHeaders.push(el);
      continue;
    }
    // Skip the hidden row of no height that some widgets use to measure their columns.
    if (el.ariaHidden === "true" && !hasArea(el)) continue;
    const index = Number(el.getAttribute("aria-rowindex"));
    const cells = cellsIn(el);
    const key = index && cells.every(columnIndexOf) ? index : el;
    const group = closestWhere(
      el,
      (around) =>
        around === table || matchesSelector(around, "thead, tbody, tfoot, [role=rowgroup]"),
    );
    const known = rows.get(key);
    if (known) addCells(known, cells);
    else rows.set(key, { el, group, index, cells });
  }
  let all = [...rows.values()];
  const isNumbered = all.every((row) => row.index || !row.cells.length);
  const isPositioned = all.some(
    ({ el }) => el.localName !== "tr" && getComputedStyle(el).position === "absolute",
  );
  if (isPositioned && !isNumbered) all = arrangeByPosition(all);
  /** @param {TableRow} row */
  const rank = ({ group }) =>
    group?.localName === "thead" ? 0 : group?.localName === "tfoot" ? 2 : 1;
  all.sort((a, b) => rank(a) - rank(b) || (isNumbered ? a.index - b.index : 0));
  if (looseHeaders.length && !all.some(hasOnlyColumnHeaders)) {
    const el = looseHeaders[0].parentElement ?? table;
    all.unshift({ el, group: el, index: 0, cells: looseHeaders });
  }
  return all;
}

/**
 * Returns true if two cells have the same left and right edges.
 * @param {DOMRect} a
 * @param {DOMRect} b
 */
export function linesUp(a, b) {
  return Math.max(Math.abs(a.left - b.left), Math.abs(a.right - b.right)) < ALIGNMENT_TOLERANCE;
}

/**
 * Returns the column of each cell in the short rows of an ARIA grid, by the header above it. A grid
 * that draws only the columns in view does not always number them.
 * @param {TableRow[]} rows
 */
function columnsByPosition(rows) {
  /** @type {Map<Element, number>} */
  const columns = new Map();
  const header = rows.findLast(hasOnlyColumnHeaders);
  if (!header || header.cells.some(columnIndexOf)) return columns;
  const short = rows.filter((row) => row.cells.length < header.cells.length);
  const heads = short.length ? header.cells.map((cell) => cell.getBoundingClientRect()) : [];
  for (const row of short) {
    for (const cell of row.cells) {
      const box = cell.getBoundingClientRect();
      const taken = row.cells.map((other) => columns.get(other));
      const x = heads.findIndex((head, at) => linesUp(head, box) && !taken.includes(at));
      if (x >= 0) columns.set(cell, x);
    }
  }
  return columns;
}

/**
 * @param {TableRow[]} rows
 * @param {TableRow[]} [wanted] The rows to return.
 * @returns {Placement}
 */
function placeCells(rows, wanted = rows) {
  const positions = columnsByPosition(rows);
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
      const index = columnIndexOf(cell) || (positions.get(cell) ?? -1) + 1;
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
  return { grid: kept.map((row) => columns.map((x) => row[x])), columns };
}

/**
 * Like `placeCells`, but allows for hidden rows. A `rowspan` counts hidden rows too, unless the
 * page has adjusted it, so both readings are tried and the one with fewer holes wins.
 * @param {Element} table
 * @param {TableRow[]} rows
 * @returns {Placement}
 */
export function placeRows(table, rows) {
  const withoutHidden = placeCells(rows);
  /** @param {Placement} placement */
  const holes = ({ grid }) => grid.flat().filter((cell) => !cell).length;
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
        index: 0,
        cells: [...el.cells].filter((cell) => getComputedStyle(cell).display !== "none"),
      },
  );
  const withHidden = placeCells(all, rows);
  if (!withHidden.columns.length || holes(withHidden) >= holes(withoutHidden)) return withoutHidden;
  const grid = withHidden.grid.map((row) =>
    row.map((cell) => (cell && isRendered(cell) ? cell : undefined)),
  );
  return { grid, columns: withHidden.columns };
}
