// Reads tables and ARIA grids as column headers and rows.

import { shownValue } from "../aria/value.js";
import { frameSlots } from "../dom/frames.js";
import { isWithin, matchesSelector } from "../dom/tree.js";
import { isRendered, isVisible } from "../dom/visibility.js";
import { forEachRenderedChild, walkRendered } from "../dom/walk.js";
import { normalizeSpace } from "../strings.js";
import { lineOfText } from "../text/numbers.js";
import { placeRows, TABLE_SELECTOR, tableRows } from "./table-layout.js";

/** @import { FrameSlot } from "../dom/frames.js" */
/** @import { Skip } from "../text/rendered.js" */
/** @import { TableRow } from "./table-layout.js" */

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
function cellText(cell) {
  const text = lineOfText(cell);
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
 * Returns the header of each column, which may be empty, and the cells of the data rows. Header
 * rows that are repeated further down are left out.
 * @param {Element} table
 */
export function gridOf(table) {
  const rows = tableRows(table);
  const grid = placeRows(table, rows);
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
  return {
    heads,
    rows: grid.filter(
      (_, y) =>
        y >= headerCount &&
        rows[y].cells.length &&
        !(isHeaderRow(rows[y]) && repeated.has(textOfRow(rows[y]))),
    ),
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
 * Like `gridOf`, but joins a table that has only headers to the table of rows after it. Pages use
 * such pairs to keep the headers in place while the rows scroll.
 * @param {Element} table
 */
function joinedGridOf(table) {
  const grid = gridOf(table);
  const next = grid.heads.length && !grid.rows.length && tableAfter(table);
  if (!next || (next instanceof HTMLTableElement && next.caption && isVisible(next.caption))) {
    return grid;
  }
  const body = gridOf(next);
  const width = body.heads.length;
  // The header may have an extra, empty cell above the scroll bar.
  const fits =
    width === grid.heads.length || (width === grid.heads.length - 1 && !grid.heads[width]);
  return width && fits && !body.heads.some(Boolean)
    ? { heads: grid.heads.slice(0, width), rows: body.rows }
    : grid;
}

/**
 * Returns the first table at or below an element, preceded by the frames that may hold an earlier
 * one. A table in a menu or a sidebar is used only if there is no other.
 * @param {Element} root
 * @param {number | null} maxRows
 */
export function firstTable(root, maxRows) {
  /** @type {FrameSlot[]} */
  const frames = [];
  /** @type {ReturnType<typeof gridOf>[]} */
  const found = [];
  /** @type {ReturnType<typeof gridOf> | undefined} */
  let aside;
  walkRendered(root, (el, shown) => {
    if (shown && !found.length) {
      frames.push(...frameSlots(el));
      const grid =
        (el === root ? matchesSelector(el, TABLE_SELECTOR) : isDataTable(el)) && joinedGridOf(el);
      const menu = grid && el.closest("nav, aside, [role=navigation], [role=complementary]");
      if (grid && grid.heads.length && menu && !isWithin(root, menu)) aside ??= grid;
      else if (grid && grid.heads.length) found.push(grid);
    }
    return !found.length;
  });
  if (aside && !found.length) found.push(aside);
  const tables = found.map(({ heads, rows }) => ({
    heads,
    rows: rows
      .slice(0, maxRows ?? Infinity)
      .map((row) => row.map((cell) => (cell ? cellText(cell) : ""))),
  }));
  return [...frames, ...tables];
}
