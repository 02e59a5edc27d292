// Recognises a virtual table, which draws only the cells in view, and finds the panes that scroll
// it. An ordinary table is never scrolled.

import { childrenOf, closestWhere, descendantsOf, isWithin, parentOf } from "../dom/tree.js";
import { hasScrollRange, paneBox } from "../dom/virtual-scroll.js";
import { canvasOf } from "./table-view.js";

/** @import { TableView } from "./table-view.js" */

/** The values of `overflow` with which the browser itself scrolls a pane. */
const NATIVE_SCROLLING = /auto|scroll/;

/** How many ancestors of a canvas may also hold the pane that lies over it. */
const MAX_OVERLAY_DEPTH = 4;

/**
 * Returns how many rows of data a table says that it has: 0 if it does not say, and Infinity if it
 * says that it does not know.
 * @param {Element} table
 * @param {Pick<TableView, "headerRows">} view
 */
export function declaredRowCount(table, { headerRows }) {
  const count = Number(table.getAttribute("aria-rowcount")) || 0;
  return count < 0 ? Infinity : Math.max(count - headerRows.length, 0);
}

/**
 * Says which rows or columns are missing from a reading, going by the counts that the table gives.
 * @param {Element} table
 * @param {{headerRows: Element[], columns: number[], rows: unknown[]}} reading
 * @param {boolean} isCutShort True if the rows end at a limit, which needs no second warning.
 */
export function missingPartWarnings(table, reading, isCutShort) {
  const warnings = [];
  const rows = declaredRowCount(table, reading);
  if (!isCutShort && reading.rows.length < rows && rows < Infinity) {
    warnings.push(
      `The table has ${rows} rows, and only ${reading.rows.length} could be read: the rest may ` +
        "be on its other pages",
    );
  }
  const columns = Number(table.getAttribute("aria-colcount"));
  if (reading.columns.length < columns) {
    warnings.push(`The table has ${columns} columns, and shows only ${reading.columns.length}`);
  }
  return warnings;
}

/** @param {Element[]} panes */
function largest(panes) {
  /** @param {Element} el */
  const area = (el) => el.clientWidth * el.clientHeight;
  return panes.sort((a, b) => area(b) - area(a)).at(0) ?? null;
}

/**
 * Returns the pane that lies over a canvas, and tells it what to draw.
 * @param {Element} canvas
 * @param {"x" | "y"} axis
 */
function paneOverCanvas(canvas, axis) {
  const { x, y, width, height } = canvas.getBoundingClientRect();
  let around = parentOf(canvas);
  for (let depth = 0; around && depth < MAX_OVERLAY_DEPTH; depth++, around = parentOf(around)) {
    const pane = [around, ...descendantsOf(around)].find((el) => {
      if (!hasScrollRange(el, axis, NATIVE_SCROLLING)) return false;
      const box = paneBox(el);
      return Math.abs(box.x - x) < width / 4 && Math.abs(box.y - y) < height / 4;
    });
    if (pane) return pane;
  }
  return null;
}

/**
 * Returns the pane that scrolls a table's rows: one of its own parts, or else the nearest around it.
 * @param {Element} table
 * @param {Element} row
 * @param {"x" | "y"} axis
 */
function paneOf(table, row, axis) {
  const canvas = canvasOf(table);
  if (canvas) return paneOverCanvas(canvas, axis);
  /** @param {Element} el */
  const scrolls = (el) => hasScrollRange(el, axis, NATIVE_SCROLLING);
  const isPlain = table instanceof HTMLTableElement;
  // A cell may scroll its own content.
  const parts = (isPlain ? [] : descendantsOf(table)).filter(
    (el) => !el.closest("[role=row], tr") && scrolls(el),
  );
  const page = document.scrollingElement;
  const around = closestWhere(row, (el) => {
    if (el === document.body || el === page) return false;
    const range = axis === "y" ? el.scrollHeight - el.clientHeight : 0;
    return el !== row && (scrolls(el) || (range > 50 && hasScrollRange(el, axis)));
  });
  return largest(parts) ?? around ?? (axis === "y" ? page : null);
}

/**
 * Returns true if a script has given the element a size, as a virtual table does to the space that
 * its other rows would take.
 * @param {Element} el
 */
function hasScriptedHeight(el) {
  if (!(el instanceof HTMLElement)) return false;
  const { height, minHeight, paddingTop, paddingBottom, flexBasis } = el.style;
  return [height, minHeight, paddingTop, paddingBottom, flexBasis].some((size) =>
    /[1-9].*px|^var\(/.test(size),
  );
}

/**
 * Returns true if a pane has room out of view for more rows than are drawn.
 * @param {Element} pane
 * @param {Element[]} rows
 */
function hasRoomForRows(pane, rows) {
  /** @param {Element} el */
  const hasText = (el) => Boolean(el.textContent?.trim());
  const first = rows.find(hasText) ?? rows[0];
  const last = rows.findLast(hasText) ?? first;
  const [top, bottom] = [first, last].map((row) => row.getBoundingClientRect());
  const view = paneBox(pane);
  const margin = 2 * top.height;
  /** @param {Element} el */
  const reachesBeyondRows = (el) => {
    const box = el.getBoundingClientRect();
    return (
      box.top < Math.min(top.top - 2 * margin, view.top) ||
      box.bottom > Math.max(bottom.bottom + margin, view.bottom + margin)
    );
  };
  /** @param {Element} el */
  const isSpacer = (el) =>
    (hasScriptedHeight(el) || (el.localName === "tr" && el.querySelector("[style*=height]"))) &&
    reachesBeyondRows(el);
  // The spacer is close to the rows. Further out, a fixed height is the layout of the page.
  let el = parentOf(first);
  for (let depth = 0; el && depth < 5; depth++, el = parentOf(el)) {
    const children = childrenOf(el).filter((node) => node instanceof Element);
    const ends = [...children.slice(0, 2), ...children.slice(-2)];
    if (ends.some((child) => !hasText(child) && isSpacer(child))) return true;
    if (el === pane || el === document.body) break;
    if (isSpacer(el)) return true;
  }
  return false;
}

/**
 * Returns the panes that have to be scrolled to see all of a table, for each axis.
 * @param {Element} table
 * @param {TableView} view
 * @param {Element[]} rows All the rows of data that it has drawn.
 * @returns {{x: Element | null, y: Element | null}}
 */
export function scrollPanesOf(table, view, rows) {
  const row = rows.at(rows.length >> 1);
  if (!row) return { x: null, y: null };
  if (canvasOf(table)) return { x: paneOf(table, row, "x"), y: paneOf(table, row, "y") };

  let y = paneOf(table, row, "y");
  // A pane around the table also scrolls one that is only a page of its rows.
  const isOwnPane = y && (isWithin(y, table) || y.clientHeight < table.clientHeight);
  const declaresMore = declaredRowCount(table, view) > rows.length;
  if (y && !(declaresMore && isOwnPane) && !hasRoomForRows(y, rows)) y = null;

  const isGrid = y !== null || table.hasAttribute("role");
  const x = isGrid ? paneOf(table, row, "x") : null;
  if (!x) return { x, y };
  const cells = view.rows.at(view.rows.length >> 1)?.cells ?? [];
  const drawnWidth = [...new Set(cells)].reduce(
    (sum, cell) => sum + (cell?.getBoundingClientRect().width ?? 0),
    0,
  );
  const lacksColumns =
    Number(table.getAttribute("aria-colcount")) > view.columns.length ||
    cells.includes(undefined) ||
    (isWithin(x, table) && drawnWidth < x.scrollWidth - 40);
  return { x: lacksColumns ? x : null, y };
}
