// Separates a page's main content from what surrounds it.
//
// An article is cut down to its title and its body. Any other page, such as a thread, a listing, a
// manual or an app, loses only its boilerplate: navigation, sidebars, footers and banners.

import { matchesSelector } from "../dom/tree.js";
import { lineOfText } from "../text/line-of-text.js";
import { isCaption } from "./article-clutter.js";
import { findBoilerplate, MAIN } from "./boilerplate.js";
import { articleOfPage } from "./page-kind.js";
import { ancestry, best, measureText, similarSiblings, subtree } from "./text-sizes.js";

/** @import { Skip } from "../text/rendered.js" */
/** @import { Article } from "./article.js" */
/** @import { Sizes } from "./text-sizes.js" */

/** @typedef {{root: Sizes, leftOut: Set<Sizes>}} Selection */

const SMALL_PRINT = /\u00a9|\(c\) |\bcopyright\b|\ball rights reserved\b|\bpowered by\b/i;

/**
 * Returns true if a sibling of the largest block is the site's header or footer, though nothing
 * marks it as one: links above the content, or small print below it.
 * @param {Sizes} sizes
 * @param {Sizes} largest
 * @param {Sizes | undefined} title
 */
function isUnmarkedBoilerplate({ el, parent, start, text, linked }, largest, title) {
  if (start > largest.start) {
    const isLast = parent !== null && start + text === parent.start + parent.text;
    return isLast && text < Math.min(largest.text / 4, 300) && SMALL_PRINT.test(lineOfText(el));
  }
  return title !== undefined && start + text <= title.start && linked * 2 > text;
}

/**
 * Selects the content of a page of any kind: its `main`, or else all that is not boilerplate.
 * @param {Sizes[]} all
 * @param {Set<Sizes>} boilerplate
 * @returns {Selection}
 */
function selectContent(all, boilerplate) {
  const mains = all.filter(({ el }) => matchesSelector(el, MAIN));
  const main = best(mains, ({ text, prose }) => text + prose);
  if (main) return { root: main, leftOut: boilerplate };

  const leftOut = new Set(boilerplate);
  const content = subtree(all[0], (sizes) => leftOut.has(sizes));
  const title = content.find(({ el, text }) => text && el.localName === "h1");
  let root = all[0];
  while (!root.own) {
    const children = root.children.filter(
      (child) => !leftOut.has(child) && (child.text || matchesSelector(child.el, "img, :has(img)")),
    );
    // Links count for little, so that a site's long menu is not taken for the content.
    const largest = best(children, ({ text, linked }) => text - linked * 0.9);
    if (!largest || !matchesSelector(largest.el, "div, section, article")) break;
    const others = children.filter((child) => child !== largest);
    // Siblings of one class are the items of a list.
    if (largest.el.hasAttribute("class") && similarSiblings(largest).length) break;
    const unmarked = others.filter((other) => isUnmarkedBoilerplate(other, largest, title));
    for (const other of unmarked) leftOut.add(other);
    if (unmarked.length < others.length) break;
    root = largest;
  }
  return { root, leftOut };
}

/**
 * Selects an article's title, summary and body.
 * @param {Article} article
 * @returns {Selection}
 */
function selectArticle({ title, lead, body, clutter }) {
  const parts = [title ?? body, ...lead, body];
  const paths = parts.map(ancestry);
  const root = paths[0].find((outer) => paths.every((path) => path.includes(outer))) ?? body;
  const onPath = new Set(paths.flat());
  const between = subtree(root, (sizes) => parts.includes(sizes) || !onPath.has(sizes));
  const beside = between.flatMap(({ children }) => children.filter((child) => !onPath.has(child)));
  return { root, leftOut: new Set([...clutter, ...beside].filter((sizes) => !onPath.has(sizes))) };
}

/** @param {Article} article */
function captionsOf({ lead, body }) {
  return [...lead, ...subtree(body).slice(1)].filter(isCaption);
}

/**
 * Returns the element that holds the main content, and a test for what to leave out inside it.
 * @param {Element} scope
 * @param {{hasPictures: boolean}} format Where an article's pictures cannot be shown, their captions
 *   are left out too, since they would read as stray sentences.
 * @returns {{root: Element, skip: Skip}}
 */
export function mainContent(scope, { hasPictures } = { hasPictures: true }) {
  const all = measureText(scope);
  const boilerplate = findBoilerplate(all);
  const content = selectContent(all, boilerplate);
  const article = articleOfPage(all, boilerplate, content.root);
  const { root, leftOut } = article ? selectArticle(article) : content;
  const captions = article && !hasPictures ? captionsOf(article) : [];
  const skipped = new Set([...leftOut, ...captions].map(({ el }) => el));
  return { root: root.el, skip: (el) => el !== root.el && skipped.has(el) };
}
