// Tables and ARIA grids as rectangles of cells.

const TABLES = "table, [role=table], [role=grid], [role=treegrid]";
const TABLE_CELLS = "td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]";
const FILTERS = "select, textarea, [role=combobox]";

/** The browser's own limit on a cell's span. */
const WIDEST_SPAN = 1000;

/** The outermost drawn elements of a kind, other than those of a nested table. @param {Element} root @param {string} selector */
function tableParts(root, selector) {
  /** @type {Element[]} */
  const found = [];
  walkDrawn(root, (el) => {
    if (el === root) return true;
    if (isA(el, selector)) return !found.push(el);
    // Grid widgets wrap one table for the header and another for the body.
    return !isA(el, TABLES) || (root.localName !== "table" && el.localName === "table");
  });
  return found;
}

/** A table that only arranges a page is not one. @param {Element} el */
function isDataTable(el) {
  if (!isA(el, TABLES) || isA(el, "[role=presentation], [role=none]")) return false;
  if (!(el instanceof HTMLTableElement) || el.tHead || el.caption || el.querySelector(":scope > * > tr > th")) return true;
  return !el.querySelector("table, h1, h2, h3, iframe");
}

/** @param {Element} cell */
function cellText(cell) {
  const text = lineOfText(cell);
  if (text) return text;
  /** @type {string[]} */
  const signs = [];
  walkDrawn(cell, (el, shown) => {
    if (!shown) return true;
    if (el instanceof HTMLInputElement) signs.push(["checkbox", "radio"].includes(el.type) ? String(el.checked) : (shownValue(el, "") ?? ""));
    else if (isA(el, "img, [role=img]")) signs.push(el.getAttribute("alt") ?? el.getAttribute("aria-label") ?? "");
    return true;
  });
  return fold(mend(signs.join(" ")));
}

/** @typedef {{el: Element, group: Element | null, cells: Element[]}} TableRow */

/** The rows in the order in which they are drawn. @param {Element} table */
function tableRows(table) {
  /** A grid with pinned columns draws one row in several pieces. @type {Map<unknown, TableRow & {index: number}>} */
  const rows = new Map();
  for (const row of tableParts(table, "tr, [role=row]")) {
    if (!isDrawn(row) || isCollapsed(row) && hasArea(row)) continue;
    // Widgets measure their columns with a row of no height.
    if (row.ariaHidden === "true" && !hasArea(row)) continue;
    const index = Number(row.getAttribute("aria-rowindex"));
    const cells = tableParts(row, TABLE_CELLS);
    const key = index && cells.every((cell) => cell.hasAttribute("aria-colindex")) ? index : row;
    const group = closestWhere(row, (el) => el === table || isA(el, "thead, tbody, tfoot, [role=rowgroup]"));
    rows.set(key, { el: row, group, index, cells: [...(rows.get(key)?.cells ?? []), ...cells] });
  }
  const all = [...rows.values()];
  /** @param {TableRow} row */
  const rank = ({ group }) => (group?.localName === "thead" ? 0 : group?.localName === "tfoot" ? 2 : 1);
  const numbered = all.every((row) => row.index);
  return all.sort((a, b) => rank(a) - rank(b) || (numbered ? a.index - b.index : 0));
}

/** Puts each cell in every place that it spans. @param {TableRow[]} rows @param {TableRow[]} [wanted] The rows to give. */
function placeCells(rows, wanted = rows) {
  /** @type {(Element | undefined)[][]} */
  const grid = rows.map(() => []);
  /** @param {Element} cell @param {string} name */
  const span = (cell, name) => {
    const given = parseInt(cell.getAttribute(name) ?? cell.getAttribute(`aria-${name}`) ?? "");
    return given === 0 && name === "rowspan" ? Infinity : given > 0 ? given : 1;
  };
  rows.forEach(({ group, cells }, y) => {
    let x = 0;
    for (const cell of cells) {
      const index = parseInt(cell.getAttribute("aria-colindex") ?? "");
      if (index > 0 && index <= WIDEST_SPAN) x = index - 1;
      while (grid[y][x]) x++;
      const [end, bottom] = [x + Math.min(span(cell, "colspan"), WIDEST_SPAN), y + span(cell, "rowspan")];
      for (let row = y; row < bottom && rows[row]?.group === group; row++) {
        for (let column = x; column < end; column++) grid[row][column] ??= cell;
      }
      x = end;
    }
  });
  const lines = new Map(rows.map((row, y) => [row, grid[y]]));
  const kept = wanted.map((row) => lines.get(row) ?? []);
  // A column in which no cell starts has no width, as with colspan=99 for "all the rest".
  const columns = [...new Set(kept.flatMap((row) => row.flatMap((cell, x) => (cell === row[x - 1] ? [] : x))))].sort((a, b) => a - b);
  return kept.map((row) => columns.map((x) => row[x]));
}

/** Row spans count hidden rows too, unless the page has adjusted them: the placing with fewer holes is the one meant. @param {Element} table @param {TableRow[]} rows */
function placeRows(table, rows) {
  const drawn = placeCells(rows);
  /** @param {typeof drawn} grid */
  const holes = (grid) => grid.flat().filter((cell) => !cell).length;
  if (!(table instanceof HTMLTableElement) || table.rows.length <= rows.length || !holes(drawn)) return drawn;
  const shown = new Map(rows.map((row) => [row.el, row]));
  const all = [...table.rows].map((el) => shown.get(el) ?? { el, group: el.parentElement, cells: [...el.cells].filter((cell) => getComputedStyle(cell).display !== "none") });
  const written = placeCells(all, rows);
  if (!written[0].length || holes(written) >= holes(drawn)) return drawn;
  return written.map((row) => row.map((cell) => (cell && isDrawn(cell) ? cell : undefined)));
}

/** @param {TableRow} row */
function isHeaderRow({ cells }) {
  const heads = cells.filter((cell) => isA(cell, "[role=columnheader], th:not([scope^=row], [role=rowheader])"));
  const others = cells.filter((cell) => !heads.includes(cell));
  // A lone header in front of empty cells heads its row.
  return heads.length > 0 && (!others.length || heads.length > 1 || heads[0] !== cells[0]) && others.every((cell) => !lineOfText(cell));
}

/** Each column's header, which may be empty, and the cells of the other rows. @param {Element} table */
function gridOf(table) {
  const rows = tableRows(table);
  const grid = placeRows(table, rows);
  let count = rows.filter((row) => row.group?.localName === "thead").length;
  if (!count) {
    // One cell across the table, below the headers, is the title of a group of rows.
    while (count < rows.length && isHeaderRow(rows[count]) && !(count && new Set(grid[count]).size === 1)) count++;
    if (count === rows.length && count > 1 && new Set(grid[0]).size === grid[0].length) count = 1;
  }
  // One cell across the table, above the headers, is its title.
  const stack = grid.slice(0, count).filter((row, y) => y === count - 1 || row.length < 2 || new Set(row).size > 1);
  const heads = (grid[0] ?? []).map((_, x) => headText([...new Set(stack.flatMap((row) => row[x] ?? []))]));
  /** @param {TableRow} row */
  const wording = (row) => row.cells.map((cell) => lineOfText(cell)).join("\t");
  const repeated = new Set(rows.slice(0, count).map(wording));
  return { heads, rows: grid.filter((_, y) => y >= count && rows[y].cells.length && !(isHeaderRow(rows[y]) && repeated.has(wording(rows[y])))) };
}

/** A filter or a "select all" box says nothing about its column. A drop-down names one that has no other name. @param {Element[]} cells */
function headText(cells) {
  /** @param {Skip} [skip] */
  const read = (skip) => cells.map((cell) => (cell.querySelector(`input, ${FILTERS}`) ? lineOfText(cell, skip) : cellText(cell))).filter(Boolean).join(" ");
  return read((el) => isA(el, FILTERS)) || read();
}

/** The table that is drawn next after another, with no text between them. @param {Element} table */
function tableAfter(table) {
  let passed = false;
  /** @type {(Element | Text)[]} */
  const after = [];
  /** @param {Element} el @param {CSSStyleDeclaration} style @param {Element | null} collapsed */
  const step = (el, style, collapsed) => {
    if (after.length) return;
    if (el === table) passed = true;
    else if (passed && !collapsed && isA(el, TABLES) && isDrawn(el)) after.push(el);
    else if (passed || isWithin(table, el)) eachDrawn(el, style, collapsed, (text) => passed && text.data.trim() && after.push(text), step);
  };
  step(document.documentElement, getComputedStyle(document.documentElement), null);
  return after[0] instanceof Element ? after[0] : null;
}

/** A header that stays while its rows scroll is often a table of its own, in front of theirs. @param {Element} table */
function joinedGridOf(table) {
  const grid = gridOf(table);
  const next = grid.heads.length && !grid.rows.length && tableAfter(table);
  if (!next || (next instanceof HTMLTableElement && next.caption && isVisible(next.caption))) return grid;
  const body = gridOf(next);
  const width = body.heads.length;
  // The header may have one more cell, an empty one above the scroll bar.
  const fits = width === grid.heads.length || (width === grid.heads.length - 1 && !grid.heads[width]);
  return width && fits && !body.heads.some(Boolean) ? { heads: grid.heads.slice(0, width), rows: body.rows } : grid;
}

/** The first table at or below an element, after the frames that may hold an earlier one. One in a menu or a sidebar comes last. @param {number | null} id @param {number | null} most */
function firstTable(id, most) {
  const root = scopeOf(id);
  /** @type {FrameSlot[]} */
  const frames = [];
  /** @type {ReturnType<typeof gridOf>[]} */
  const found = [];
  /** @type {ReturnType<typeof gridOf> | undefined} */
  let aside;
  walkDrawn(root, (el, shown) => {
    if (shown && !found.length) {
      frames.push(...frameSlots(el));
      const grid = (el === root ? isA(el, TABLES) : isDataTable(el)) && joinedGridOf(el);
      const menu = grid && el.closest("nav, aside, [role=navigation], [role=complementary]");
      if (grid && grid.heads.length && menu && !isWithin(root, menu)) aside ??= grid;
      else if (grid && grid.heads.length) found.push(grid);
    }
    return !found.length;
  });
  if (aside && !found.length) found.push(aside);
  const tables = found.map(({ heads, rows }) => ({ heads, rows: rows.slice(0, most ?? Infinity).map((row) => row.map((cell) => (cell ? cellText(cell) : ""))) }));
  return [...frames, ...tables];
}
