// What reading a virtual table and reading a virtual list have in common: waiting for the rows of
// one view, and telling where they are among those of the others.

import { nextFrame } from "../dom/wait.js";

/**
 * How long a view has to stay the same before it is taken as final, in milliseconds. A view that is
 * new and fills its pane is taken after one frame.
 */
export const QUIET_TIMES = {
  /** It fills its pane as before, so the page had drawn these rows already, or has yet to. */
  unchanged: 100,
  /** It is new, but leaves a gap. */
  partial: 120,
  /** Nothing has been drawn for the new position. */
  undrawn: 700,
  /** It has rows that wait for their data. */
  loading: 3000,
};

/** How long a view whose rows keep changing is watched at one position, in milliseconds. */
const LIVE_DATA_TIMEOUT = 400;

/**
 * Returns true if a row has no content yet, as while its data is being fetched.
 * @param {string[]} texts
 */
export function isPlaceholder(texts) {
  return texts.every((text) => /^(loading\W*)?$/i.test(text));
}

/**
 * Looks at a view in each frame, until it has stayed the same for as long as `look` asks. Returns
 * that time, or null if there was no time left.
 * @param {() => {signature: string, quietTime: number}} look
 * @param {() => boolean} hasTime
 */
export async function awaitQuietView(look, hasTime) {
  const start = performance.now();
  let last = "";
  let lastChange = start;
  while (hasTime()) {
    await nextFrame();
    const { signature, quietTime } = look();
    const now = performance.now();
    const isQuiet = signature === last && now - lastChange >= quietTime;
    if (isQuiet || now - start > quietTime + LIVE_DATA_TIMEOUT) return quietTime;
    if (signature !== last) [last, lastChange] = [signature, now];
  }
  return null;
}

/**
 * Returns the rows by their text, leaving out the texts that several have.
 * @template {{text: string}} T
 * @param {T[]} rows
 */
function byUniqueText(rows) {
  const groups = [...Map.groupBy(rows, (row) => row.text).values()];
  return new Map(groups.filter((group) => group.length === 1).map(([row]) => [row.text, row]));
}

/** Follows how far a widget has moved its rows since the first view, as it corrects its estimates. */
export class RowDrift {
  /** @type {{text: string, position: number}[]} */
  lastView = [];
  distance = 0;

  /**
   * Changes the positions of a view's rows to those that they had in the earlier views.
   * @param {{text: string, position: number}[]} rows
   * @param {number} maxMove A text that comes again further on than this belongs to another row.
   */
  correct(rows, maxMove) {
    const before = byUniqueText(this.lastView);
    const distances = [];
    for (const row of byUniqueText(rows).values()) {
      const known = before.get(row.text);
      if (known) distances.push(known.position - row.position);
    }
    distances.sort((a, b) => Math.abs(a - this.distance) - Math.abs(b - this.distance));
    if (Math.abs(distances[0] - this.distance) < maxMove) this.distance = distances[0];
    for (const row of rows) row.position += this.distance;
    this.lastView = rows;
  }
}
