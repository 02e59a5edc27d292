// Resolves a ref or one part of a target for Rust, which chooses among the matches and searches the
// child frames.

import { isBlocked } from "../dom/covered.js";
import { frameIdOf } from "../dom/frames.js";
import { element, idOf } from "../dom/handles.js";
import { clickSurfaceOf } from "../dom/labels.js";
import { openModal } from "../dom/modals.js";
import { isVisible } from "../dom/visibility.js";
import { destinationOf } from "../snapshot/duplicates.js";
import { iconHint } from "../snapshot/icon-hint.js";
import { resolveRef } from "../snapshot/refs.js";
import { soleControl } from "./locator.js";
import { EXACT_MATCH, NO_MATCH } from "./query.js";
import { search } from "./search.js";

/** @import { FrameSlot } from "../dom/frames.js" */
/** @import { Query } from "./query.js" */

/**
 * @typedef {object} Match
 * @property {number} id
 * @property {boolean} visible
 * @property {boolean} exact True if the whole text matched, and not only a part of it.
 * @property {boolean} behind True if the element is inert, or an open modal covers it.
 * @property {string} [destination] Where it leads, if it is one of several links that a line matched.
 * @property {string} [holds] The id of the frame that the element holds.
 * @property {ReturnType<typeof soleControl>} [sole] The element's locator, if it was asked for and
 *   is quick to compute.
 */

/**
 * A child frame that Rust has still to search.
 * @typedef {FrameSlot & {behind: boolean}} UnsearchedFrame
 */

/**
 * Returns the matches of a query below an element, or in the whole document if `scope` is null.
 * @param {Query} query
 * @param {number | null} scope
 * @param {boolean} withLocator Set `sole` if there is exactly one match.
 * @returns {(Match | UnsearchedFrame)[]}
 */
export function find(query, scope, withLocator) {
  const found = search(query, scope === null ? document : element(scope));
  const modal = found.length > 1 ? openModal() : null;
  const results = [];
  for (const [el, score] of found) {
    const frame = frameIdOf(el);
    if (score !== NO_MATCH) {
      const match = describeMatch(el, {
        exact: score === EXACT_MATCH,
        modal,
        withLocator: withLocator && found.length === 1,
      });
      if (query.kind === "line" && query.role === "link") match.destination = destinationOf(el);
      results.push(match);
    } else if (frame && isVisible(el)) {
      results.push({ frame, behind: describeMatch(el, { modal }).behind });
    }
  }
  return results;
}

/**
 * Returns the line and the match for a ref. Refuses if the ref has gone stale.
 * @param {number} id
 * @param {boolean} withLocator
 */
export function recall(id, withLocator) {
  const { el, ...line } = resolveRef(id);
  return {
    ...line,
    hint: iconHint({ el, ...line }),
    found: describeMatch(el, { exact: true, withLocator }),
  };
}

/**
 * @param {Element} el
 * @param {{exact?: boolean, modal?: Element | null, withLocator?: boolean}} options
 * @returns {Match}
 */
function describeMatch(el, { exact = false, modal = null, withLocator = false }) {
  const visible = isVisible(clickSurfaceOf(el));
  const behind = visible && isBlocked(el, modal);
  const id = idOf(el);
  const sole = withLocator ? soleControl(id) : undefined;
  return { id, visible, exact, behind, holds: frameIdOf(el), sole };
}
