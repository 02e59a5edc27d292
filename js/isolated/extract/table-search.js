// Finds the table that `get table` reads.

import { frameSlots } from "../dom/frames.js";
import { idOf } from "../dom/handles.js";
import { isWithin, matchesSelector } from "../dom/tree.js";
import { walkRendered } from "../dom/walk.js";
import { renderedScope } from "./scope.js";
import { isDataTable } from "./table.js";
import { TABLE_SELECTOR } from "./table-layout.js";
import { missingPartWarnings, scrollPanesOf } from "./table-panes.js";
import { canvasOf, joinedGridOf, viewOf, viewOfGrid } from "./table-view.js";

/** @import { FrameSlot } from "../dom/frames.js" */
/** @import { Grid } from "./table.js" */

/** How likely a table is to be the one that is meant. The lowest rank wins. */
const RANKS = { data: 0, layout: 1, menu: 2 };

const MENU_SELECTOR = "nav, aside, [role=navigation], [role=complementary], [role=toolbar]";

const CONTROL_SELECTOR = "input:not([type=hidden]), select, textarea, button";

/**
 * Returns true if a table has no headers, and is a single row or column or is mostly controls, as a
 * toolbar or a form is.
 * @param {Grid} grid
 */
function looksLikeLayout({ heads, dataRows }) {
  if (heads.some(Boolean)) return false;
  if (dataRows.length < 2 || heads.length < 2) return true;
  const withControls = dataRows.filter(({ el }) => el.querySelector(CONTROL_SELECTOR));
  return heads.length <= 4 && withControls.length * 2 > dataRows.length;
}

/**
 * Returns the table that an element is or draws, if it counts as one.
 * @param {Element} el
 * @param {Element} root
 */
function tableAt(el, root) {
  if (el instanceof HTMLCanvasElement) return el.querySelector(TABLE_SELECTOR);
  return (el === root ? matchesSelector(el, TABLE_SELECTOR) : isDataTable(el)) ? el : null;
}

/**
 * Returns the first table of data at or below an element, preceded by the frames that may hold an
 * earlier one. A toolbar, or a table in a menu or a sidebar, is used only if there is no other.
 * @param {Element} root
 * @param {number | null} maxRows
 */
export function findTable(root, maxRows) {
  /** @type {FrameSlot[]} */
  const frames = [];
  /** @type {{table: Element, grid: Grid | null, rank: number}[]} */
  const found = [];
  const isDone = () => found.at(-1)?.rank === RANKS.data;
  // A target that is a part of a grid, such as its inner table, stands for the grid.
  const start = root.localName === "table" ? (root.closest("[aria-rowcount]") ?? root) : root;
  walkRendered(start, (el, shown) => {
    if (!shown || isDone()) return !isDone();
    frames.push(...frameSlots(el));
    const table = tableAt(el, start);
    if (!table) return true;
    const grid = canvasOf(table) ? null : joinedGridOf(table);
    if (!(grid ?? viewOf(table)).heads.length) return true;
    const menu = table.closest(MENU_SELECTOR);
    let rank = grid && el !== start && looksLikeLayout(grid) ? RANKS.layout : RANKS.data;
    if (menu && !isWithin(start, menu)) rank = RANKS.menu;
    found.push({ table, grid, rank });
    return !isDone();
  });
  const best = found.sort((a, b) => a.rank - b.rank).at(0);
  if (!best) return frames;

  const { table, grid, rank } = best;
  const view = grid ? viewOfGrid(grid, maxRows ?? Infinity) : viewOf(table);
  const rowElements = (grid?.dataRows ?? view.rows).map((row) => row.el);
  const panes = scrollPanesOf(table, view, rowElements);
  const rows = view.rows.slice(0, maxRows ?? Infinity).map((row) => row.texts);
  const warnings = missingPartWarnings(table, view, rows.length === maxRows);
  const virtualTable = panes.x || panes.y ? idOf(table) : null;
  return [
    ...frames,
    { rank, virtualTable, drawn: { table: { heads: view.heads, rows }, warnings } },
  ];
}

/**
 * Returns the likeliest table, preceded by the frames that may hold an earlier one.
 * @param {number | null} id
 * @param {number | null} maxRows
 */
export function likeliestTable(id, maxRows) {
  return findTable(renderedScope(id), maxRows);
}
