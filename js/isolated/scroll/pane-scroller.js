// Scrolls one pane, or the page, until it stops growing or a limit is reached.
//
// One scroll goes to the end of what the pane has at that time, a screen at a time, so that all
// that loads on sight is seen. Once the pane turns out to hold a virtual list, it starts again from
// the top, and one scroll goes only as far as the rows are drawn.

import { isOnScreen } from "../dom/boxes.js";
import { descendantsOf, matchesSelector } from "../dom/tree.js";
import { paneBox, scrollPaneTo } from "../dom/virtual-scroll.js";
import { isVisible } from "../dom/visibility.js";
import { nextFrame } from "../dom/wait.js";
import { awaitQuietView, QUIET_TIMES } from "../extract/virtual-rows.js";
import { ListDetector } from "./list-detector.js";

/** @import { VirtualList } from "./virtual-list.js" */

/** How many scrolls are made unless the caller gives a limit. */
const DEFAULT_MAX_SCROLLS = { endless: 100, virtual: 2000 };

/**
 * How long the end of a pane is watched for more content after the page has settled, in
 * milliseconds. Settling does not wait for every timer or message that may bring it.
 */
const GROWTH_TIMEOUTS = { sidePane: 100, mainPane: 1500, loading: 4000 };

/** The most steps in which one scroll passes over a long page. */
const MAX_STEPS = 100;

/** The shares of a step in a virtual list that are tried, until one passes no row. */
const STEP_SHARES = [1, 0.7, 0.4];

/** How many screens from the end a footer may push the place at which more is loaded. */
const FOOTER_SCREENS = 3;

/** Matches the elements with which a page shows that it is loading something. */
const LOADING_SELECTOR =
  "[aria-busy=true], [role=progressbar]:not([aria-valuenow]), [class*=spinner i]";

/**
 * Returns true if the visible part of a pane shows a spinner, or a text such as "Loading more".
 * @param {Element} pane
 */
function saysLoading(pane) {
  return descendantsOf(pane).some((el) => {
    const isNotice = !el.childElementCount && /^loading\b.{0,20}$/i.test(el.textContent.trim());
    if (!isNotice && !matchesSelector(el, LOADING_SELECTOR)) return false;
    return isVisible(el) && isOnScreen(el.getBoundingClientRect(), el);
  });
}

export class PaneScroller {
  /** @type {VirtualList[]} */
  lists = [];
  scrolls = 0;
  hasGrown = false;
  /** @type {"end" | "limit" | "time" | "replaced"} */
  stop = "end";

  /**
   * @param {Element} pane
   * @param {{maxScrolls: number | null, endTime: number, isMain: boolean}} options
   */
  constructor(pane, options) {
    this.pane = pane;
    this.options = options;
    this.start = pane.scrollTop;
    this.detector = new ListDetector(pane);
  }

  hasTime() {
    return performance.now() < this.options.endTime;
  }

  /** Counts a scroll, or notes the limit that forbids it and returns false. */
  beginScroll() {
    const byDefault = DEFAULT_MAX_SCROLLS[this.lists.length ? "virtual" : "endless"];
    if (!this.hasTime()) this.stop = "time";
    else if (this.scrolls >= (this.options.maxScrolls ?? byDefault)) this.stop = "limit";
    else this.scrolls++;
    return this.stop === "end";
  }

  /** Returns how far the pane can still be scrolled down. */
  distanceToEnd() {
    const { scrollTop, scrollHeight, clientHeight } = this.pane;
    // A pane that is filled from the bottom has its end at 0.
    const isReversed = getComputedStyle(this.pane).flexDirection === "column-reverse";
    const isPage = this.pane === document.scrollingElement;
    return (isReversed && !isPage ? 0 : scrollHeight - clientHeight) - scrollTop;
  }

  /** Scrolls to the top, and returns true if the pane moved. */
  rewind() {
    return scrollPaneTo(this.pane, { top: -this.pane.scrollHeight });
  }

  async *run() {
    if (this.pane !== document.scrollingElement) {
      this.pane.scrollIntoView({ block: "nearest", behavior: "instant" });
    }
    yield* this.loadEarlierContent();
    while (this.pane.isConnected && this.beginScroll()) {
      const height = this.pane.scrollHeight;
      if (this.lists.length) yield* this.scrollPastRows();
      else await this.sweep();
      if (yield* this.adoptNewLists()) continue;
      if (this.lists.length && this.distanceToEnd() >= 2) continue;
      const hasMore = yield* this.awaitGrowth(height);
      if (!(yield* this.adoptNewLists()) && !hasMore) break;
    }
    if (!this.hasTime()) this.stop = "time";
    if (!this.pane.isConnected) this.stop = "replaced";
  }

  /** Goes to the top, again and again if that loads more, as the history of a chat does. */
  async *loadEarlierContent() {
    for (let height = this.pane.scrollHeight; this.rewind(); height = this.pane.scrollHeight) {
      await nextFrame().then(nextFrame);
      yield;
      if (this.pane.scrollHeight <= height || !this.beginScroll()) return;
    }
  }

  /** Scrolls to the present end, or until the pane turns out to hold a virtual list. */
  async sweep() {
    const distance = this.distanceToEnd();
    const stride = Math.max(paneBox(this.pane).height * 0.9, distance / MAX_STEPS);
    for (let left = distance; left > 0 && this.hasTime(); left -= stride) {
      this.detector.sample();
      scrollPaneTo(this.pane, { top: this.pane.scrollTop + Math.min(stride, left) });
      // Intersection observers are notified only after a frame has been rendered.
      await nextFrame().then(nextFrame);
      if (this.detector.findLists(this.lists).length) return;
    }
  }

  /** Starts to collect the rows of the lists that have turned out to be virtual, if there are any. */
  async *adoptNewLists() {
    const found = this.detector.findLists(this.lists);
    if (!found.length) return false;
    this.lists.push(...found);
    this.detector = new ListDetector(this.pane);
    // A list that drops its rows for good would not draw them again.
    if (found.some((list) => !list.dropsRows)) {
      this.rewind();
      if (this.lists.length === found.length) this.scrolls = 0;
      for (const list of this.lists) list.restart();
    }
    yield* this.collectView();
    return true;
  }

  /** Scrolls to the last rows that are drawn, and collects the next. */
  async *scrollPastRows() {
    const step = Math.min(...this.lists.map((list) => list.safeStep()));
    this.detector.sample();
    const start = this.pane.scrollTop;
    // The views have to overlap, because a list may shift its rows, or draw none under a heading.
    for (const share of STEP_SHARES) {
      if (!scrollPaneTo(this.pane, { top: start + step * share }) && share === 1) return;
      if (!(yield* this.awaitRows())) return;
      if (!this.lists.some((list) => list.hasJumped())) break;
    }
    for (const list of this.lists) list.collect();
  }

  /** Collects the rows for this position. */
  async *collectView() {
    if (!(yield* this.awaitRows())) return;
    for (const list of this.lists) list.collect();
  }

  /** Waits until the lists have drawn their rows. Returns false if the time ran out. */
  async *awaitRows() {
    const look = () => {
      const views = this.lists.map((list) => list.look());
      return {
        signature: JSON.stringify(views.map((view) => view.signature)),
        quietTime: Math.max(...views.map((view) => view.quietTime)),
      };
    };
    await nextFrame();
    // Rows that are missing may be on their way from the server.
    if (look().quietTime > QUIET_TIMES.unchanged) await nextFrame();
    if (look().quietTime > QUIET_TIMES.unchanged) yield;
    return (await awaitQuietView(look, () => this.hasTime())) !== null;
  }

  /**
   * Gives the page time to add to the pane's end. Returns true if it did.
   * @param {number} height The height of the pane's content before the last scroll.
   */
  async *awaitGrowth(height) {
    const hasMore = () => this.distanceToEnd() >= 2 || this.pane.scrollHeight > height;
    yield;
    if (!hasMore() && this.hasGrown && !this.lists.length) {
      // The place that loads more may have been passed while the last batch was loading.
      const top = this.pane.scrollTop - FOOTER_SCREENS * paneBox(this.pane).height;
      scrollPaneTo(this.pane, { top });
      await nextFrame().then(nextFrame);
      await this.sweep();
      yield;
    }
    let timeout = GROWTH_TIMEOUTS[this.options.isMain || this.hasGrown ? "mainPane" : "sidePane"];
    if (!hasMore() && saysLoading(this.pane)) timeout = GROWTH_TIMEOUTS.loading;
    const giveUp = performance.now() + timeout;
    while (!hasMore() && this.hasTime() && performance.now() < giveUp) await nextFrame();
    // The last batch may fit in the room that its placeholder had.
    if (this.lists.length) yield* this.collectView();
    this.hasGrown ||= hasMore();
    return hasMore();
  }

  /** Says in what way the pane's content is incomplete. */
  warnings() {
    const warnings = this.lists.flatMap((list) => list.warnings());
    const stopped = `Scrolling stopped after ${this.scrolls} scroll${this.scrolls === 1 ? "" : "s"}`;
    const flag = this.stop === "limit" ? "--max-scrolls" : "--timeout";
    if (this.stop === "replaced") {
      warnings.push("The page replaced a pane while it was scrolled, so its rows may be missing");
    } else if (this.stop !== "end") {
      warnings.push(`${stopped}, and there may be more: raise ${flag}`);
    }
    return warnings;
  }
}
