// Scrolls each pane of a document to its end, for `scrape --scroll`.
//
// The work is a generator that pauses wherever the page may be loading something. Rust then lets the
// page settle, and resumes it. Afterwards, and until `endScrolling`, each of Rust's calls sees the
// rows that were collected from virtual lists in place of the few that are drawn.

import { wrapCalls } from "../call.js";
import { element } from "../dom/handles.js";
import { descendantsOf, isWithin, matchesSelector } from "../dom/tree.js";
import { hasScrollRange, scrollPaneTo } from "../dom/virtual-scroll.js";
import { isVisible } from "../dom/visibility.js";
import { nextFrame } from "../dom/wait.js";
import { PaneScroller } from "./pane-scroller.js";
import { withCollectedRows } from "./row-copies.js";

/** @typedef {{maxScrolls: number | null, timeout: number}} Limits The timeout is in milliseconds. */

/** Panes that scroll one value or one piece of code, and never a list that loads. */
const NOT_A_LIST = "textarea, select, input, pre, code";

/** Matches the classes of widgets that hide a pane's scroll bar to draw their own. */
const OWN_SCROLL_BAR = /scroll|virtual|\bps\b/i;

/** A pane that is lower than this shows no list, in pixels. */
const MIN_PANE_HEIGHT = 40;

/** How many panes are scrolled besides the page. Each card of a long list may have one. */
const MAX_PANES = 10;

/** @type {AsyncGenerator<void, string[]> | null} */
let job = null;

/** @param {Element} el */
function isPane(el) {
  if (el === document.scrollingElement || el === document.documentElement) return false;
  const hasOwnBar = OWN_SCROLL_BAR.test(el.getAttribute("class") ?? "");
  return (
    hasScrollRange(el, "y", hasOwnBar ? undefined : /auto|scroll/) &&
    el.clientHeight >= MIN_PANE_HEIGHT &&
    !matchesSelector(el, NOT_A_LIST) &&
    isVisible(el)
  );
}

/**
 * Returns the panes in and around an element, or those of the document for null. The largest comes first, and
 * the page last, because it may go on without end below them.
 * @param {Element | null} scope
 */
function panesOf(scope) {
  const panes = descendantsOf(document).filter(
    (el) => isPane(el) && (!scope || isWithin(el, scope) || isWithin(scope, el)),
  );
  panes.sort((a, b) => b.clientWidth * b.clientHeight - a.clientWidth * a.clientHeight);
  panes.splice(MAX_PANES);
  const page = document.scrollingElement;
  const scrollsInPane = scope && panes.some((pane) => isWithin(scope, pane));
  if (page && page.scrollHeight > page.clientHeight && !scrollsInPane) panes.push(page);
  return panes;
}

/**
 * Scrolls the panes one after another, and returns the warnings.
 * @param {Element | null} scope
 * @param {Limits} limits
 */
async function* scrollPanes(scope, { maxScrolls, timeout }) {
  const endTime = performance.now() + timeout;
  const page = document.scrollingElement;
  const pageStart = page?.scrollTop;
  /** @type {PaneScroller[]} */
  const scrollers = [];
  // Scrolling may bring in further panes, so they are sought again after each round.
  for (let panes = panesOf(scope); panes.length;) {
    for (const pane of panes) {
      if (!pane.isConnected) continue;
      const isMain = pane === page || !scrollers.length;
      const scroller = new PaneScroller(pane, { maxScrolls, endTime, isMain });
      scrollers.push(scroller);
      yield* scroller.run();
    }
    if (performance.now() >= endTime) break;
    panes = panesOf(scope?.isConnected ? scope : null).filter((pane) =>
      scrollers.every((scroller) => scroller.pane !== pane),
    );
  }
  for (const { pane, start } of scrollers) scrollPaneTo(pane, { top: start });
  if (page) scrollPaneTo(page, { top: pageStart });
  if (scrollers.length) await nextFrame().then(nextFrame);

  const lists = scrollers.flatMap((scroller) => scroller.lists);
  if (lists.length) wrapCalls((run) => withCollectedRows(lists, run));
  return [...new Set(scrollers.flatMap((scroller) => scroller.warnings()))];
}

/**
 * @param {number | null} id The element that is to be read, or null for the whole document.
 * @param {Limits} limits
 */
export function beginScrolling(id, limits) {
  endScrolling();
  job = scrollPanes(id === null ? null : element(id), limits);
}

/** Scrolls until the page has to settle, or the work is done. */
export async function continueScrolling() {
  const step = await job?.next();
  return { done: step?.done ?? true, warnings: step?.value ?? [] };
}

/** Forgets the collected rows. */
export function endScrolling() {
  job = null;
  wrapCalls(null);
}
