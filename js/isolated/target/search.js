// Finds the elements for each kind of query.

import { labelText, nameOf, tidyName } from "../aria/names.js";
import { headingLevel, roleOf } from "../aria/roles.js";
import { statesOf } from "../aria/states.js";
import { holdsFrame } from "../dom/frames.js";
import { scopeOf } from "../dom/handles.js";
import { clickSurfaceOf, labelledBy, nativeLabels } from "../dom/labels.js";
import { descendantsOf } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { Outline } from "../snapshot/outline.js";
import { isInRow } from "../snapshot/row-text.js";
import { normalizeSpace } from "../strings.js";
import { selectCss } from "./css.js";
import { EXACT_MATCH, invalidSelector, NO_MATCH, scoreText } from "./query.js";
import { matchText } from "./text.js";

/** @import { LineQuery, Pattern, Query, RoleQuery } from "./query.js" */

/**
 * Returns the matching elements with their scores, in reading order. For most kinds of query it
 * also lists the frames that remain to be searched, with the score `NO_MATCH`.
 * @param {Query} query
 * @param {Element | Document} root
 * @returns {[Element, number][]}
 */
export function search(query, root) {
  /**
   * @param {(el: Element) => number} score
   * @returns {[Element, number][]}
   */
  const scan = (score) =>
    descendantsOf(root).flatMap((el) => {
      const value = score(el);
      return value || holdsFrame(el) ? [/** @type {[Element, number]} */ ([el, value])] : [];
    });
  switch (query.kind) {
    case "css":
      return selectCss(query.source, root).map((el) => [el, EXACT_MATCH]);
    case "xpath":
      return selectXpath(query.source, root).map((el) => [el, EXACT_MATCH]);
    case "testid":
      return scan((el) =>
        el.getAttribute("data-testid") === query.source ? EXACT_MATCH : NO_MATCH,
      );
    case "placeholder":
      return scan((el) =>
        scoreText(
          el.getAttribute("placeholder") ?? el.getAttribute("aria-placeholder"),
          query.pattern,
        ),
      );
    case "label":
      return scan((el) => scoreLabel(el, query.pattern));
    case "role":
      return scan((el) => scoreRole(el, query));
    case "text": {
      const scores = matchText(root, query.pattern);
      const own = root instanceof Element && scores.get(root);
      return own ? [[root, own]] : scan((el) => scores.get(el) ?? NO_MATCH);
    }
    case "line":
      return matchLine(query, root instanceof Element ? root : scopeOf(null));
  }
}

/**
 * Returns the elements that an XPath selects. A text node selects its parent. Below an element, a
 * leading `/` means that element.
 * @param {string} source
 * @param {Element | Document} root
 */
function selectXpath(source, root) {
  const relative = root === document ? source : source.replace(/^(\(*)\//, "$1./");
  let result;
  try {
    result = document.evaluate(relative, root, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  } catch {
    throw invalidSelector("XPath for elements", source);
  }
  const nodes = Array.from({ length: result.snapshotLength }, (_, index) =>
    result.snapshotItem(index),
  );
  return [
    ...new Set(
      nodes.flatMap((node) => (node instanceof Element ? node : (node?.parentElement ?? []))),
    ),
  ];
}

/**
 * @param {Element} el
 * @param {Pattern} pattern
 */
function scoreLabel(el, pattern) {
  const labels = [...labelledBy(el), ...nativeLabels(el)];
  const newContext = () => ({ root: el, seen: new Set([el]), referenced: true, hiddenToo: false });
  return Math.max(
    scoreText(el.getAttribute("aria-label"), pattern),
    ...labels.map((label) => scoreText(labelText(label, newContext()), pattern)),
  );
}

/**
 * @param {Element} el
 * @param {RoleQuery} query
 */
function scoreRole(el, query) {
  if (
    roleOf(el) !== query.role ||
    !isVisible(clickSurfaceOf(el)) ||
    el.closest("[aria-hidden=true]")
  )
    return NO_MATCH;
  const states = statesOf(el, query.role);
  for (const [name, wanted] of Object.entries(query.states)) {
    if (String(name === "level" ? headingLevel(el) : states.includes(name)) !== wanted)
      return NO_MATCH;
  }
  return query.name ? scoreText(nameOf(el, query.role), query.name) : EXACT_MATCH;
}

/**
 * Finds the elements that a snapshot would show with this role, name and row.
 * @param {LineQuery} query
 * @param {Element} root
 * @returns {[Element, number][]}
 */
function matchLine(query, root) {
  const name = normalizeSpace(query.name).toLowerCase();
  const items = new Outline(root).items;
  let found = items.filter(
    (item) => item.role === query.role && [name, tidyName(name)].includes(item.name.toLowerCase()),
  );
  // A role without a name, as in `[dialog] >> [button] Save`, matches every element of that role
  // unless one of them is nameless.
  if (!name && !found.length) found = items.filter((item) => item.role === query.role);
  if (query.row !== null) {
    const row = normalizeSpace(query.row).toLowerCase();
    const shown = found.filter((item) => item.row?.text.toLowerCase() === row);
    found = shown.length ? shown : found.filter((item) => isInRow(item.el, row));
  }
  const chosen = new Set(found);
  return items
    .filter((item) => chosen.has(item) || item.role === "iframe")
    .map((item) => [item.el, chosen.has(item) ? EXACT_MATCH : NO_MATCH]);
}
