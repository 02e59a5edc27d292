// Finds elements by CSS selector.
//
// Two things go beyond `querySelectorAll`: selectors match across shadow roots, and Playwright's
// `:visible`, `:has-text()`, `:text()` and `:text-is()` work. If either is needed, the selector is
// split into compounds and combinators, and matched here from right to left.

import { descendantsOf, matchesSelector, shadowOf } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { invalidSelector } from "./query.js";
import { matchText } from "./text.js";

/** Matches the text after the colon of a pseudo-class that only Playwright has. */
const PLAYWRIGHT_PSEUDO_CLASS =
  /^(?:visible(?![\w-])|(has-text|text-is|text)\(\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')\s*\))/;

/**
 * A compound selector or a combinator: the CSS that the browser can match, and tests for the rest.
 * @typedef {{css: string, tests: ((el: Element) => boolean)[]}} Compound
 */

/**
 * Returns the elements below a root that match a selector, in document order.
 * @param {string} source
 * @param {Element | Document} root
 */
export function selectCss(source, root) {
  const selector = /^\s*[>+~]/.test(source) ? `:scope ${source}` : source;

  const extended = splitOutside(selector, /:/)
    .slice(1)
    .some((piece) => PLAYWRIGHT_PSEUDO_CLASS.test(piece));
  let nativeMatches;
  try {
    nativeMatches = [
      ...root.querySelectorAll(
        extended
          ? parseSelectorList(selector)
              .map((chain) => chain.map((part) => part.css).join(""))
              .join(",")
          : selector,
      ),
    ];
  } catch {
    throw invalidSelector("CSS", source);
  }
  const all = descendantsOf(root);
  if (!extended && !all.some(shadowOf) && !(root instanceof Element && shadowOf(root)))
    return nativeMatches;
  const direct = new Set(extended ? [] : nativeMatches);
  const alternatives = parseSelectorList(selector);
  return all.filter(
    (el) =>
      direct.has(el) ||
      alternatives.some((chain) => matchesAcross(el, chain, chain.length - 1, root)),
  );
}

/**
 * Parses each selector of a comma-separated list into alternating compounds and combinators.
 * @param {string} selector
 */
function parseSelectorList(selector) {
  const alternatives = splitOutside(selector, /,/).filter((_, index) => index % 2 === 0);
  return alternatives.map((chain) =>
    splitOutside(chain.trim(), /\s*[>+~]\s*|\s+/).map(parseCompound),
  );
}

/**
 * Replaces Playwright's pseudo-classes in a compound selector with `:is(*)`, and adds a test for
 * each.
 * @param {string} source
 * @returns {Compound}
 */
function parseCompound(source) {
  /** @type {Compound["tests"]} */
  const tests = [];
  const pieces = splitOutside(source, /:/).map((piece, index) => {
    const [whole, kind, double, single] = (index > 0 && PLAYWRIGHT_PSEUDO_CLASS.exec(piece)) || [];
    if (!whole) return piece;
    const pattern = {
      text: (double ?? single ?? "").replace(/\\(.)/g, "$1"),
      exact: kind === "text-is",
    };
    if (!kind) tests.push(isVisible);
    else
      tests.push((el) =>
        kind === "has-text" ? matchText(el, pattern).size > 0 : matchText(el, pattern).has(el),
      );
    return `is(*)${piece.slice(whole.length)}`;
  });
  return { css: pieces.join(""), tests };
}

/**
 * Splits a selector at the separators that are outside brackets and quotes. The separators are
 * kept, at the odd indexes.
 * @param {string} selector
 * @param {RegExp} separator
 */
function splitOutside(selector, separator) {
  let depth = 0;
  const masked = selector.replace(
    /\\[\da-f]{1,6} ?|\\.|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^]/gi,
    (token) => {
      if (token === "(" || token === "[") depth++;
      if (token === ")" || token === "]") depth--;
      return depth > 0 || token.length > 1 ? "_".repeat(token.length) : token;
    },
  );
  let at = 0;
  return masked
    .split(new RegExp(`(${separator.source})`))
    .map((part) => selector.slice(at, (at += part.length)));
}

/**
 * Returns true if the element matches the chain up to index `at`. A shadow root's host counts as
 * the parent of the root's children.
 * @param {Element} el
 * @param {Compound[]} chain
 * @param {number} at
 * @param {Element | Document} scope
 * @returns {boolean}
 */
function matchesAcross(el, chain, at, scope) {
  const { css, tests } = chain[at];
  if (
    css === ":scope" ? el !== scope : !matchesSelector(el, css) || !tests.every((test) => test(el))
  )
    return false;
  if (at === 0) return true;
  const combinator = chain[at - 1].css.trim();
  /** @param {Element} from */
  const step = (from) => {
    if (combinator === "+" || combinator === "~") return from.previousElementSibling;
    return from.parentNode instanceof ShadowRoot ? from.parentNode.host : from.parentElement;
  };
  for (let next = step(el); next; next = step(next)) {
    if (matchesAcross(next, chain, at - 2, scope)) return true;
    if (combinator === ">" || combinator === "+") break;
  }
  return false;
}
