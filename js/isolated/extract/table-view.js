// Reads the text that a table shows now. One table on the screen may be several elements: a table
// of headers above a table of rows, or a canvas with a table as its fallback content.

import { closestWhere, isWithin, matchesSelector, parentOf } from "../dom/tree.js";
import { isRendered, isVisible } from "../dom/visibility.js";
import { forEachRenderedChild, walkRendered } from "../dom/walk.js";
import { normalizeSpace } from "../strings.js";
import { cellText, gridOf } from "./table.js";
import { linesUp, TABLE_SELECTOR } from "./table-layout.js";

/** @import { Grid } from "./table.js" */

/** How many ancestors up the header and the body of a widget may have their common one. */
const MAX_WIDGET_DEPTH = 4;

/**
 * @typedef {object} ViewRow
 * @property {Element} el
 * @property {number} index Its `aria-rowindex`, or 0.
 * @property {(Element | undefined)[]} cells
 * @property {string[]} texts
 */

/**
 * @typedef {object} TableView
 * @property {string[]} heads
 * @property {number[]} columns The position of each column among all that the table has.
 * @property {Element[]} headerRows
 * @property {ViewRow[]} rows
 */

/**
 * Returns the next rendered table, if no text comes between the two.
 * @param {Element} table
 */
function tableAfter(table) {
  let passed = false;
  /** @type {(Element | Text)[]} */
  const after = [];
  /**
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @param {Element | null} collapsed
   */
  const step = (el, style, collapsed) => {
    if (after.length) return;
    if (el === table) passed = true;
    else if (passed && !collapsed && matchesSelector(el, TABLE_SELECTOR) && isRendered(el)) {
      after.push(el);
    } else if (passed || isWithin(table, el)) {
      forEachRenderedChild(
        el,
        style,
        collapsed,
        (text) => passed && text.data.trim() && after.push(text),
        step,
      );
    }
  };
  step(document.documentElement, getComputedStyle(document.documentElement), null);
  return after[0] instanceof Element ? after[0] : null;
}

/**
 * Returns the table of headers alone that comes just before a table, if there is one.
 * @param {Element} table
 */
function headerTableBefore(table) {
  let around = parentOf(table);
  for (let depth = 0; around && depth < MAX_WIDGET_DEPTH; depth++, around = parentOf(around)) {
    const tables = [...around.querySelectorAll("table")];
    const previous = tables[tables.findIndex((other) => other === table) - 1];
    if (!previous) continue;
    const hasNoData = previous.querySelector("th") && !previous.querySelector("tbody td");
    return hasNoData && tableAfter(previous) === table ? previous : null;
  }
  return null;
}

/**
 * Returns the plain elements after a table of headers whose children line up with its columns. Some
 * virtual tables draw their rows so.
 * @param {Element} table
 * @param {Grid} header
 */
function plainRowsAfter(table, header) {
  const heads = (header.headerRows.at(-1)?.cells ?? []).map((cell) => cell.getBoundingClientRect());
  const body = table.nextElementSibling ?? parentOf(table)?.nextElementSibling;
  if (!body || heads.length < 2 || heads.length !== header.heads.length) return [];
  /** @type {Element[]} */
  const rows = [];
  walkRendered(body, (el) => {
    const isRow =
      el.children.length === heads.length &&
      heads.every((head, x) => linesUp(head, el.children[x].getBoundingClientRect()));
    if (isRow) rows.push(el);
    return !isRow && !matchesSelector(el, TABLE_SELECTOR);
  });
  return rows;
}

/**
 * Gives a table of headers alone the rows of the table after it, if they fit.
 * @param {Grid} header
 * @param {Element} next
 * @returns {Grid | null}
 */
function joinGrids(header, next, body = gridOf(next)) {
  if (next instanceof HTMLTableElement && next.caption && isVisible(next.caption)) return null;
  const { heads, headerRows } = header;
  const width = body.heads.length;
  // The header may have an extra, empty cell above the scroll bar.
  const fits = width === heads.length || (width === heads.length - 1 && !heads[width]);
  if (!width || !fits || body.heads.some(Boolean)) return null;
  return { ...body, heads: heads.slice(0, width), headerRows };
}

/**
 * Like `gridOf`, but joins a table that has only headers to the rows after it. Pages use such pairs
 * to keep the headers in place while the rows scroll.
 * @param {Element} table Either of the two.
 * @returns {Grid}
 */
export function joinedGridOf(table) {
  const grid = gridOf(table);
  if (grid.rows.length) {
    const header = !grid.heads.some(Boolean) && headerTableBefore(table);
    return (header && joinGrids(gridOf(header), table, grid)) || grid;
  }
  if (!grid.heads.length) return grid;
  const next = tableAfter(table);
  if (next) return joinGrids(grid, next) ?? grid;
  const dataRows = plainRowsAfter(table, grid).map((el) => ({
    el,
    group: null,
    index: 0,
    cells: [...el.children],
  }));
  return { ...grid, dataRows, rows: dataRows.map((row) => row.cells) };
}

/**
 * Returns the canvas that draws a table, if the table is its fallback content.
 * @param {Element} table
 */
export function canvasOf(table) {
  return closestWhere(table, (el) => el instanceof HTMLCanvasElement);
}

/**
 * Reads the fallback table of a canvas. It has no layout, so only its markup counts.
 * @param {Element} table
 * @returns {TableView}
 */
function fallbackView(table) {
  const lines = [...table.querySelectorAll("tr, [role=row]")].map((el) => ({
    el,
    cells: new Map(
      [...el.children].map((cell, x) => [Number(cell.ariaColIndex ?? x + 1) - 1, cell]),
    ),
  }));
  const columns = [...new Set(lines.flatMap(({ cells }) => [...cells.keys()]))];
  columns.sort((a, b) => a - b);
  const rows = lines.map(({ el, cells }) => ({
    el,
    index: Number(el.getAttribute("aria-rowindex")),
    cells: columns.map((x) => cells.get(x)),
    texts: columns.map((x) => normalizeSpace(cells.get(x)?.textContent ?? "")),
  }));
  const header = rows[0]?.el.querySelector("td, [role=gridcell]") ? undefined : rows.shift();
  const heads = header?.texts ?? columns.map(() => "");
  return { heads, columns, headerRows: header ? [header.el] : [], rows };
}

/**
 * Returns the text of a grid's cells.
 * @param {Grid} grid
 * @returns {TableView}
 */
export function viewOfGrid({ heads, columns, headerRows, rows, dataRows }, maxRows = Infinity) {
  return {
    heads,
    columns,
    headerRows: headerRows.map((row) => row.el),
    rows: rows.slice(0, maxRows).map((cells, y) => ({
      el: dataRows[y].el,
      index: dataRows[y].index,
      cells,
      texts: cells.map((cell) => (cell ? cellText(cell) : "")),
    })),
  };
}

/** @param {Element} table */
export function viewOf(table) {
  return canvasOf(table) ? fallbackView(table) : viewOfGrid(joinedGridOf(table));
}
