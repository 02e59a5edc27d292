// Separates a page's main content from its boilerplate: navigation, sidebars, footers, banners and
// the like.

import { frameSlots } from "../dom/frames.js";
import { closestWhere, isWithin, matchesSelector, parentOf } from "../dom/tree.js";
import { forEachRenderedChild } from "../dom/walk.js";
import { lineOfText } from "../text/line-of-text.js";

/** @import { Skip } from "../text/rendered.js" */

const BOILERPLATE_SELECTOR =
  "nav, aside, search, dialog, [role=navigation], [role=complementary], [role=banner], " +
  "[role=contentinfo], [role=search], [role=dialog], [role=alertdialog]";

/** Matches the ids and class names that usually mark boilerplate. */
const BOILERPLATE_NAME = new RegExp(
  "(?:^|\\s)(?:(?:site|page|main|top|left|right)[-_]?)?" +
    "(?:nav|navbar|navigation|menu|sidebar|footer|masthead|breadcrumbs?|cookies?|consent|" +
    "ads?|advert|advertisement|promo|share|social|related|comments|newsletter)" +
    "(?:[-_](?:bar|banner|notice|links|buttons|posts|articles|box))?(?:\\s|$)",
  "i",
);

/** Matches the roles, ids and class names that mark an `<aside>` as part of the text. */
const NOTE_NAME =
  /\b(?:(?:foot|end|side)?notes?|warning|caution|danger|important|tip|callout|admonition|alert)\b/i;

/** @param {Element} el */
function looksLikeBoilerplate(el) {
  if (matchesSelector(el, BOILERPLATE_SELECTOR)) return true;
  const name = `${el.getAttribute("id") ?? ""} ${el.getAttribute("class") ?? ""}`;
  const isHeaderOrFooter =
    el.localName === "header" ||
    el.localName === "footer" ||
    /(?:^|\s)(?:site-)?header(?:\s|$)/.test(name);
  if (isHeaderOrFooter) {
    return !closestWhere(parentOf(el), (outer) =>
      matchesSelector(outer, "article, main, section, table, blockquote, figure, [role=main]"),
    );
  }
  return (
    BOILERPLATE_NAME.test(name) && !el.querySelector("h1") && !el.closest("table:has(th), pre, p")
  );
}

/**
 * Returns true if the element is an `<aside>` that belongs to the text around it, such as a warning
 * or a footnote.
 * @param {Element} el
 * @param {number} prose The length of its text outside links.
 */
function isNote(el, prose) {
  const parent = parentOf(el);
  if (
    !parent ||
    !matchesSelector(el, "aside:is(:not([role]), [role=note], [role=alert], [role^=doc-])")
  ) {
    return false;
  }
  const name = ["role", "id", "class"]
    .map((key) => el.getAttribute(key) ?? "")
    .join(" ")
    .replace(/[-_]/g, " ");
  // Footnotes are exempt from the test for links below, since a citation may be little more than a
  // link.
  if (/\b(?:foot|end)notes?\b/i.test(name)) return true;
  if (BOILERPLATE_NAME.test(name) || prose * 2 < lineOfText(el).length) return false;
  if (NOTE_NAME.test(name)) return true;
  const isColumn =
    /flex|grid/.test(getComputedStyle(parent).display) &&
    el.getBoundingClientRect().width * 2 < parent.getBoundingClientRect().width;
  if (isColumn || BOILERPLATE_NAME.test(el.ariaLabel ?? "")) return false;
  /** @param {string} selector */
  const isIn = (selector) =>
    closestWhere(parent, (outer) => matchesSelector(outer, selector)) !== null;
  return (
    isIn("article, [role=article]") ||
    (matchesSelector(el, "p ~ *") &&
      (isIn("main, [role=main]") || matchesSelector(el, ":has(~ p)")))
  );
}

/**
 * Returns the element that holds the main content, and a test for the boilerplate inside it.
 * @param {Element} scope
 * @returns {{root: Element, skip: Skip}}
 */
export function mainContent(scope) {
  /**
   * The length of each element's visible text outside links.
   * @type {Map<Element, number>}
   */
  const prose = new Map();
  /** @type {Set<Element>} */
  const boilerplate = new Set();
  /**
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @param {Element | null} collapsed
   * @returns {number}
   */
  const measure = (el, style, collapsed) => {
    let size = frameSlots(el).length;
    forEachRenderedChild(
      el,
      style,
      collapsed,
      (text) => (size += text.data.trim().length),
      (...child) => (size += measure(...child)),
    );
    prose.set(el, el.localName === "a" ? Math.min(size, 1) : size);
    if (el !== scope && looksLikeBoilerplate(el) && !isNote(el, size)) boilerplate.add(el);
    return prose.get(el) ?? 0;
  };
  const total = measure(scope, getComputedStyle(scope), null);
  /** @param {Element} el */
  const sizeOf = (el) => prose.get(el) ?? 0;
  // An element that holds most of the text is content, whatever its name. A restaurant's `menu` is
  // one.
  for (const el of boilerplate) {
    const isSemantic = matchesSelector(el, `${BOILERPLATE_SELECTOR}, header, footer`);
    if (sizeOf(el) > total * (isSemantic ? 0.99 : 0.6)) boilerplate.delete(el);
  }
  /** @param {string} selector */
  const contentMatching = (selector) =>
    [...prose.keys()].filter(
      (el) =>
        sizeOf(el) &&
        matchesSelector(el, selector) &&
        !closestWhere(el, (outer) => boilerplate.has(outer)),
    );
  const mains = [...prose.keys()].filter(
    (el) => sizeOf(el) && matchesSelector(el, "main, [role=main]"),
  );
  let root = mains.at(-1);
  if (!root) {
    const kept =
      total -
      [...boilerplate]
        .filter((el) => !closestWhere(parentOf(el), (outer) => boilerplate.has(outer)))
        .reduce((sum, el) => sum + sizeOf(el), 0);
    // Children come before their parents in `prose`, so the first element that holds nearly all the
    // text is the innermost.
    const articles = contentMatching("article");
    root =
      (articles.length === 1 && sizeOf(articles[0]) > kept / 2
        ? articles[0]
        : contentMatching("div, section, td").find((el) => sizeOf(el) > kept * 0.85)) ?? scope;
    const title = contentMatching("h1")[0];
    if (title) root = closestWhere(root, (outer) => isWithin(title, outer)) ?? scope;
  }
  return { root, skip: (el) => el !== root && boilerplate.has(el) };
}
