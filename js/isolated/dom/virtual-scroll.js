// Measures lists and grids that draw only the rows near the visible part of their pane.

/**
 * Returns true if the element has more content than it shows, and a script can scroll it.
 * @param {Element} el
 * @param {"x" | "y"} axis
 * @param {RegExp} overflow The values of `overflow` that count. A widget that draws its own scroll
 *   bar uses `hidden`.
 */
export function hasScrollRange(el, axis, overflow = /auto|scroll|hidden/) {
  const range = axis === "y" ? el.scrollHeight - el.clientHeight : el.scrollWidth - el.clientWidth;
  if (range < 8 || !el.clientHeight) return false;
  return overflow.test(getComputedStyle(el)[axis === "y" ? "overflowY" : "overflowX"]);
}

/**
 * Returns the part of the viewport in which a pane shows its content.
 * @param {Element} pane
 */
export function paneBox(pane) {
  if (pane === document.scrollingElement) return new DOMRect(0, 0, innerWidth, innerHeight);
  const { x, y } = pane.getBoundingClientRect();
  return new DOMRect(x + pane.clientLeft, y + pane.clientTop, pane.clientWidth, pane.clientHeight);
}

/**
 * Returns where the top of a pane's content is in the viewport.
 * @param {Element} pane
 */
export function contentTop(pane) {
  return paneBox(pane).top - pane.scrollTop;
}

/**
 * Scrolls a pane at once, and returns true if it moved.
 * @param {Element} pane
 * @param {{top?: number, left?: number}} position
 */
export function scrollPaneTo(pane, position) {
  const { scrollTop, scrollLeft } = pane;
  pane.scrollTo({ ...position, behavior: "instant" });
  return Math.abs(pane.scrollTop - scrollTop) + Math.abs(pane.scrollLeft - scrollLeft) >= 1;
}

/**
 * Returns the last of the rows that follow one another from the top of a pane. A widget may also
 * keep a row that is far away, such as the one with the focus, and that one does not count.
 * @param {Element} pane
 * @param {DOMRect[]} rows
 */
function lastAdjoiningRow(pane, rows) {
  const { top, bottom } = paneBox(pane);
  let last;
  for (const row of rows.filter((box) => box.bottom > top).sort((a, b) => a.top - b.top)) {
    if (row.top > bottom && (!last || row.top - last.bottom > 2 * row.height)) break;
    last = row;
  }
  return last;
}

/**
 * Returns how far a pane can scroll down without passing a row that it has not drawn.
 * @param {Element} pane
 * @param {DOMRect[]} rows The boxes of the drawn rows.
 * @param {number} covered The height of what stays over the top of the pane, such as a header.
 */
export function safeScrollStep(pane, rows, covered = 0) {
  const { top, height } = paneBox(pane);
  const last = lastAdjoiningRow(pane, rows);
  const step = last ? last.top - top - covered : height * 0.7;
  return Math.max(step, height / 4);
}

/**
 * Returns true if rows fill the pane, so that none is left to be drawn at this position.
 * @param {Element} pane
 * @param {DOMRect[]} rows
 */
export function rowsFillPane(pane, rows) {
  const { top, bottom } = paneBox(pane);
  let reached = top;
  let slack = 0;
  for (const row of rows.toSorted((a, b) => a.top - b.top)) {
    slack = row.height * 0.9;
    if (row.top > reached + slack) break;
    reached = Math.max(reached, row.bottom);
  }
  return reached >= bottom - slack;
}
