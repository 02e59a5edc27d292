// Reads tables and ARIA grids as column headers and rows.

import { shownValue } from "../aria/value.js";
import { matchesSelector } from "../dom/tree.js";
import { walkRendered } from "../dom/walk.js";
import { normalizeSpace } from "../strings.js";
import { contentLine } from "../text/content.js";
import { lineOfText } from "../text/line-of-text.js";
import { placeRows, TABLE_SELECTOR, tableRows } from "./table-layout.js";

/** @import { Skip } from "../text/rendered.js" */
/** @import { TableRow } from "./table-layout.js" */

/**
 * The cells of a table, as far as it has drawn them.
 * @typedef {object} Grid
 * @property {string[]} heads The header of each column, which may be empty.
 * @property {number[]} columns The position of each column among all that the table has.
 * @property {(Element | undefined)[][]} rows The cells of the data rows.
 * @property {TableRow[]} dataRows The rows that those cells are from.
 * @property {TableRow[]} headerRows
 */

/** The controls that filter a column from within its header. */
const FILTER_SELECTOR = "select, textarea, [role=combobox]";

/**
 * Returns true if the element is a table or a grid that holds data, and does not only arrange the
 * page.
 * @param {Element} el
 */
export function isDataTable(el) {
  if (
    !matchesSelector(el, TABLE_SELECTOR) ||
    matchesSelector(el, "[role=presentation], [role=none]")
  ) {
    return false;
  }
  if (
    !(el instanceof HTMLTableElement) ||
    el.tHead ||
    el.caption ||
    el.querySelector(":scope > * > tr > th")
  ) {
    return true;
  }
  return !el.querySelector("table, h1, h2, h3, iframe");
}

/**
 * Returns a cell's text. If it has none, returns the values of its inputs and the alt text of its
 * images.
 * @param {Element} cell
 */
export function cellText(cell) {
  const text = contentLine(cell);
  if (text) return text;
  /** @type {string[]} */
  const values = [];
  walkRendered(cell, (el, shown) => {
    if (!shown) return true;
    if (el instanceof HTMLInputElement) {
      values.push(
        ["checkbox", "radio"].includes(el.type) ? String(el.checked) : (shownValue(el, "") ?? ""),
      );
    } else if (matchesSelector(el, "img, [role=img]")) {
      values.push(el.getAttribute("alt") ?? el.getAttribute("aria-label") ?? "");
    }
    return true;
  });
  return normalizeSpace(values.join(" "));
}

/** @param {TableRow} row */
function isHeaderRow({ cells }) {
  const heads = cells.filter((cell) =>
    matchesSelector(cell, "[role=columnheader], th:not([scope^=row], [role=rowheader])"),
  );
  const others = cells.filter((cell) => !heads.includes(cell));
  // A single header cell followed by empty cells is the header of its row, not of a column.
  return (
    heads.length > 0 &&
    (!others.length || heads.length > 1 || heads[0] !== cells[0]) &&
    others.every((cell) => !lineOfText(cell))
  );
}

/**
 * Divides a table into headers and data. Header rows that are repeated further down are left out.
 * @param {Element} table
 * @returns {Grid}
 */
export function gridOf(table) {
  const rows = tableRows(table);
  const { grid, columns } = placeRows(table, rows);
  let headerCount = rows.filter((row) => row.group?.localName === "thead").length;
  if (!headerCount) {
    // A cell that spans the table below the headers is the title of a group of rows, and ends the
    // headers.
    while (
      headerCount < rows.length &&
      isHeaderRow(rows[headerCount]) &&
      !(headerCount && new Set(grid[headerCount]).size === 1)
    ) {
      headerCount++;
    }
    if (
      headerCount === rows.length &&
      headerCount > 1 &&
      new Set(grid[0]).size === grid[0].length
    ) {
      headerCount = 1;
    }
    // An ARIA grid's group of header rows may end with a row of filters.
    const group = rows[0]?.group;
    if (headerCount && group?.getAttribute("role") === "rowgroup" && rows.at(-1)?.group !== group) {
      while (rows[headerCount].group === group && rows[headerCount].el.querySelector("input")) {
        headerCount++;
      }
    }
  }
  // A cell that spans the table above the headers is its title, and is left out.
  const headerRows = grid
    .slice(0, headerCount)
    .filter((row, y) => y === headerCount - 1 || row.length < 2 || new Set(row).size > 1);
  const heads = (grid[0] ?? []).map((_, x) =>
    headerText([...new Set(headerRows.flatMap((row) => row[x] ?? []))]),
  );
  /** @param {TableRow} row */
  const textOfRow = (row) => row.cells.map((cell) => lineOfText(cell)).join("\t");
  const repeated = new Set(rows.slice(0, headerCount).map(textOfRow));
  const dataLines = [...rows.keys()].filter(
    (y) =>
      y >= headerCount &&
      rows[y].cells.length &&
      !(isHeaderRow(rows[y]) && repeated.has(textOfRow(rows[y]))),
  );
  return {
    heads,
    columns,
    rows: dataLines.map((y) => grid[y]),
    dataRows: dataLines.map((y) => rows[y]),
    headerRows: rows.slice(0, headerCount),
  };
}

/**
 * Joins the text of a column's header cells. Filters and "select all" boxes are left out, but a
 * drop-down names a column that has no other name.
 * @param {Element[]} cells
 */
function headerText(cells) {
  /** @param {Skip} [skip] */
  const read = (skip) =>
    cells
      .map((cell) =>
        cell.querySelector(`input, ${FILTER_SELECTOR}`) ? lineOfText(cell, skip) : cellText(cell),
      )
      .filter(Boolean)
      .join(" ");
  return read((el) => matchesSelector(el, FILTER_SELECTOR)) || read();
}
