// Works out the Web Vitals of the document from the browser's performance entries, by the
// definitions at https://web.dev/articles/vitals.

import { idOf } from "../dom/handles.js";
import { nextFrame } from "../dom/wait.js";
import { interactions } from "./interactions.js";

/**
 * @typedef {PerformanceEntry & {value: number, hadRecentInput: boolean, sources: {node: Node | null}[]}} LayoutShift
 */

/** Shifts belong to one burst while they are less than this many milliseconds apart. */
const MAX_SHIFT_GAP = 1000;

/** A burst of shifts lasts less than this many milliseconds. */
const MAX_BURST_LENGTH = 5000;

/** The browser keeps this many layout shifts for an observer that starts late. */
const BUFFERED_SHIFTS = 150;

/** One slow interaction is ignored for every this many. */
const INTERACTIONS_PER_OUTLIER = 50;

/** How many milliseconds to wait for the first paint and the first interaction to be reported. */
const REPORT_TIMEOUT = 1000;

/**
 * Returns the entries of a type that the browser has kept.
 * @param {string} type
 * @returns {any[]}
 */
function entriesOf(type) {
  const observer = new PerformanceObserver(() => {});
  observer.observe({ type, buffered: true });
  const entries = observer.takeRecords();
  observer.disconnect();
  return entries;
}

/** @returns {number} */
function interactionCount() {
  return Reflect.get(performance, "interactionCount") ?? interactions().length;
}

/** Waits for the entries, which come only once their frame is on the screen. */
async function awaitEntries() {
  const end = performance.now() + REPORT_TIMEOUT;
  for (let frame = 0; frame < 3; frame++) await nextFrame();
  while (performance.now() < end) {
    const hasPainted = entriesOf("largest-contentful-paint").length > 0;
    if (hasPainted && (interactionCount() === 0 || interactions().length > 0)) return;
    await nextFrame();
  }
}

/**
 * Returns the burst of unexpected shifts that has the highest score.
 * @param {LayoutShift[]} shifts
 */
function worstBurst(shifts) {
  let worst = { score: 0, shifts: /** @type {LayoutShift[]} */ ([]) };
  let burst = worst;
  for (const shift of shifts) {
    if (shift.hadRecentInput) continue;
    const last = burst.shifts.at(-1);
    const continues =
      last &&
      shift.startTime - last.startTime < MAX_SHIFT_GAP &&
      shift.startTime - burst.shifts[0].startTime < MAX_BURST_LENGTH;
    if (!continues) burst = { score: 0, shifts: [] };
    burst.score += shift.value;
    burst.shifts.push(shift);
    if (burst.score > worst.score) worst = burst;
  }
  return worst;
}

/**
 * Returns the node that moved most in the largest of the shifts. An element is preferred to text.
 * @param {LayoutShift[]} shifts
 */
function shiftedNode(shifts) {
  const [largest] = shifts.toSorted((a, b) => b.value - a.value);
  const nodes = largest?.sources.map((source) => source.node) ?? [];
  return nodes.find((node) => node instanceof Element) ?? nodes[0];
}

/** Returns the slowest event of the interaction that counts, which is the 98th percentile. */
function slowInteraction() {
  const events = interactions().sort((a, b) => b.duration - a.duration);
  const outliers = Math.floor(interactionCount() / INTERACTIONS_PER_OUTLIER);
  return events.at(Math.min(outliers, events.length - 1));
}

/**
 * Returns the id of the element that a node is or is in, unless it has left the page.
 * @param {Node | null | undefined} node
 */
function elementId(node) {
  const el = node instanceof Element ? node : node?.parentElement;
  return el?.isConnected ? idOf(el) : null;
}

/** Returns each metric, or null for one that has not happened, and the elements behind them. */
export async function vitals() {
  await awaitEntries();
  const [load] = entriesOf("navigation");
  /** @param {number | undefined} time */
  const sinceStart = (time) =>
    time === undefined ? null : Math.round(Math.max(time - (load?.activationStart ?? 0), 0));
  const firstPaint = entriesOf("paint").find((entry) => entry.name === "first-contentful-paint");
  const largestPaint = entriesOf("largest-contentful-paint").at(-1);
  const shifts = entriesOf("layout-shift");
  const burst = worstBurst(shifts);
  const interaction = slowInteraction();
  return {
    metrics: {
      lcp: sinceStart(largestPaint?.startTime),
      cls: Number(burst.score.toFixed(4)),
      fcp: sinceStart(firstPaint?.startTime),
      ttfb: sinceStart(load?.responseStart),
      inp: interaction?.duration ?? null,
    },
    elements: [
      ["lcp", elementId(largestPaint?.element)],
      ["cls", elementId(shiftedNode(burst.shifts))],
      ["inp", elementId(interaction?.target)],
    ],
    lacksShifts: shifts.length >= BUFFERED_SHIFTS,
  };
}
