// Finds the elements for each kind of query.

import { nameOf, rawNameOf, tidyName } from "../aria/names.js";
import { LABELLED_ROLES } from "../aria/nearby-label.js";
import { headingLevel, roleOf } from "../aria/roles.js";
import { statesOf } from "../aria/states.js";
import { labelText, newContext } from "../aria/text-alternative.js";
import { holdsFrame } from "../dom/frames.js";
import { scopeOf } from "../dom/handles.js";
import { clickSurfaceOf, labelledBy, nativeLabels } from "../dom/labels.js";
import { descendantsOf } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { selectCss } from "./css.js";
import { matchLine } from "./line.js";
import { EXACT_MATCH, invalidSelector, NO_MATCH, scoreText } from "./query.js";
import { matchText } from "./text.js";

/** @import { Pattern, Query, RoleQuery } from "./query.js" */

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
    case "label": {
      const labelled = scan((el) => scoreLabel(el, query.pattern));
      const found = labelled.some(([el, score]) => score && isVisible(clickSurfaceOf(el)));
      return found
        ? labelled
        : scan((el) => scoreLabel(el, query.pattern) || scoreNearbyLabel(el, query.pattern));
    }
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
  const context = () => ({ ...newContext(el), seen: new Set([el]), referenced: true });
  return Math.max(
    scoreText(el.getAttribute("aria-label"), pattern),
    ...labels.map((label) => scoreText(labelText(label, context()), pattern)),
  );
}

/**
 * Scores the label that a field without an accessible name is given in a snapshot.
 * @param {Element} el
 * @param {Pattern} pattern
 */
function scoreNearbyLabel(el, pattern) {
  const role = roleOf(el);
  if (!LABELLED_ROLES.has(role) || !isVisible(clickSurfaceOf(el))) return NO_MATCH;
  const name = nameOf(el, role);
  return name === tidyName(rawNameOf(el, role)) ? NO_MATCH : scoreText(name, pattern);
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
  if (!query.name) return EXACT_MATCH;
  const standard = scoreText(tidyName(rawNameOf(el, query.role)), query.name);
  if (standard === EXACT_MATCH) return standard;
  return Math.max(standard, scoreText(nameOf(el, query.role), query.name));
}
