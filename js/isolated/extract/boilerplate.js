// Recognises what surrounds the content of any kind of page: navigation, sidebars, footers and
// banners. It is cautious, because on a thread, a listing or an app nearly anything may be content.

import { closestMatching, matchesSelector, parentOf } from "../dom/tree.js";
import { foldText } from "../strings.js";
import { ancestry, kindOf, similarSiblings } from "./text-sizes.js";

/** @import { Sizes } from "./text-sizes.js" */

const LANDMARKS =
  "nav, aside, search, dialog, [role=navigation], [role=complementary], [role=banner], " +
  "[role=contentinfo], [role=search], [role=dialog], [role=alertdialog]";

/** Matches the ids and class names that usually mark boilerplate. */
const BOILERPLATE_NAME = new RegExp(
  "(?:^|\\s)(?:(?:site|page|main|top|left|right)[-_]?)?" +
    "(?:nav|navbar|navheader|navfooter|navigation|menu|sidebar|footer|masthead|breadcrumbs?|cookies?|consent|" +
    "ads?|advert|advertisement|promo|share|social|related|newsletter)" +
    "(?:[-_](?:bar|banner|notice|links|buttons|posts|articles|box))?(?:\\s|$)",
  "i",
);

/** Matches the roles, ids and class names that mark an `<aside>` as part of the text. */
const NOTE_NAME =
  /\b(?:(?:foot|end|side)?notes?|warning|caution|danger|important|tip|callout|admonition|alert)\b/i;

export const HEADINGS = "h1, h2, h3, h4, h5, h6";

export const MAIN = "main, [role=main]";

/**
 * Returns an element's class names and id. The id of a heading or of a section of the text is left
 * out, because it is made from the heading's words, as in a manual's chapter on "cookies".
 * @param {Element} el
 */
export function namesOf(el) {
  const isSection = matchesSelector(
    el,
    `${HEADINGS}, dt, :is(section:not([class]), .section):has(> :is(${HEADINGS}))`,
  );
  return `${isSection ? "" : (el.getAttribute("id") ?? "")} ${el.getAttribute("class") ?? ""}`;
}

/**
 * Returns true inside a table with headers, unlike one that only lays out the page.
 * @param {Element} el
 */
export function isInDataTable(el) {
  const table = closestMatching(el, "table");
  return table instanceof HTMLTableElement && Boolean(table.rows[0]?.querySelector("th"));
}

/** @param {Element} el */
function looksLikeBoilerplate(el) {
  if (matchesSelector(el, LANDMARKS)) return true;
  const name = namesOf(el);
  const isHeaderOrFooter =
    el.localName === "header" ||
    el.localName === "footer" ||
    /(?:^|\s)(?:site-)?header(?:\s|$)/.test(name);
  if (isHeaderOrFooter) {
    return !closestMatching(
      parentOf(el),
      "article, main, section, table, blockquote, figure, li, [role=main]",
    );
  }
  return (
    BOILERPLATE_NAME.test(name) &&
    !el.querySelector("h1") &&
    !el.closest("pre, p") &&
    !isInDataTable(el)
  );
}

/**
 * Returns true if the element is an `<aside>` that belongs to the text around it, such as a warning
 * or a footnote.
 * @param {Sizes} sizes
 */
function isNote({ el, text, linked }) {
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
  if (BOILERPLATE_NAME.test(name) || linked * 2 > text) return false;
  if (NOTE_NAME.test(name)) return true;
  const isColumn =
    /flex|grid/.test(getComputedStyle(parent).display) &&
    el.getBoundingClientRect().width * 2 < parent.getBoundingClientRect().width;
  if (isColumn || BOILERPLATE_NAME.test(el.ariaLabel ?? "")) return false;
  /** @param {string} selector */
  const isIn = (selector) => closestMatching(parent, selector) !== null;
  return (
    isIn("article, [role=article]") ||
    (matchesSelector(el, "p ~ *") && (isIn(MAIN) || matchesSelector(el, ":has(~ p)")))
  );
}

/**
 * Returns true for the header, footer or side of a post or a card, which its siblings have too.
 * @param {Sizes} sizes
 */
function isPartOfItem(sizes) {
  if (!/header|footer|aside|sidebar/.test(kindOf(sizes))) return false;
  const kind = kindOf(sizes);
  /** @param {Sizes} item */
  const hasSamePart = (item) =>
    [...item.children, ...item.children.flatMap(({ children }) => children)].some(
      (part) => kindOf(part) === kind,
    );
  return [sizes.parent, sizes.parent?.parent].some(
    (item) => item && similarSiblings(item).some(hasSamePart),
  );
}

/**
 * Returns true for a table of data that is marked as an aside, although it is a large part of the
 * content. Some grid libraries mark every table so.
 * @param {Sizes} sizes
 */
function isMainTable(sizes) {
  const { el, text, linked } = sizes;
  if (!matchesSelector(el, ":is(aside, [role=complementary]):has([role=grid], th)")) return false;
  const chain = ancestry(sizes);
  const main = chain.find((outer) => matchesSelector(outer.el, MAIN));
  const around = main ?? chain[chain.length - 1];
  return (text - linked) * 4 > around.text - around.linked;
}

/**
 * Returns true for a `menu` that lists things rather than links, as a restaurant's does.
 * @param {Sizes} sizes
 */
function isMenuOfThings({ el, text, linked }) {
  return (
    /\bmenu\b/i.test(namesOf(el)) &&
    !matchesSelector(el, LANDMARKS) &&
    text > 100 &&
    linked * 4 < text
  );
}

/**
 * Returns true for a header that holds the page's own title and no links, unlike a site's header.
 * @param {Sizes} sizes
 */
function isTitleBlock({ el, linked }) {
  const title = el.querySelector("h1");
  if (!title || linked || !document.title || document.querySelectorAll("h1").length > 1) {
    return false;
  }
  return foldText(title.textContent).includes(foldText(document.title));
}

/**
 * Returns the elements that are boilerplate.
 * @param {Sizes[]} all
 */
export function findBoilerplate(all) {
  const total = all[0].text - all[0].linked;
  // An element that holds most of the text is content, whatever its name.
  /** @param {Sizes} sizes */
  const holdsMostText = ({ el, text, linked }) =>
    text - linked > total * (matchesSelector(el, `${LANDMARKS}, header, footer`) ? 0.99 : 0.6);
  const exceptions = [
    isNote,
    holdsMostText,
    isPartOfItem,
    isMainTable,
    isMenuOfThings,
    isTitleBlock,
  ];
  return new Set(
    all
      .slice(1)
      .filter((sizes) => looksLikeBoilerplate(sizes.el) && !exceptions.some((test) => test(sizes))),
  );
}
