// Finds an article's title and body.
//
// The element whose own paragraphs hold the most prose is the core of the article. The body is the
// core, or the ancestor of it that adds more prose than other text, since many sites split an
// article into several blocks.

import { matchesSelector } from "../dom/tree.js";
import { foldText } from "../strings.js";
import { lineOfText } from "../text/line-of-text.js";
import { clutterIn, isCaption, isComments, isNamedClutter, isTeaser } from "./article-clutter.js";
import { HEADINGS, isInDataTable } from "./boilerplate.js";
import { ancestry, best, similarSiblings, subtree, sum } from "./text-sizes.js";

/** @import { Sizes } from "./text-sizes.js" */

/**
 * @typedef {object} Article
 * @property {Sizes | undefined} title
 * @property {Sizes[]} lead The paragraphs and pictures between the title and the body.
 * @property {Sizes} core The part of the body with the most prose.
 * @property {Sizes} body
 * @property {Set<Sizes>} clutter What is to be left out of the body.
 */

/**
 * Returns the heading that the tab's title repeats, or else the first `<h1>`.
 * @param {Sizes[]} all
 */
function findTitle(all) {
  const shared = document.querySelector('meta[property="og:title"]')?.getAttribute("content");
  const titles = foldText(`${document.title} ${shared ?? ""}`);
  const headings = all.filter(({ el, text }) => text && matchesSelector(el, "h1, h2, h3"));
  /** @param {Sizes} heading */
  const rank = ({ el, text, linked }) => {
    const isRepeated = text > 15 && titles.includes(foldText(lineOfText(el)));
    return (isRepeated ? 4 : 0) + (el.localName === "h1" ? 2 : 0) - (linked ? 1 : 0);
  };
  return best(headings, rank);
}

/**
 * Returns the element that holds a paragraph together with its neighbours. A block whose text is
 * divided by line breaks is its own container.
 * @param {Sizes} paragraph
 */
function containerOf(paragraph) {
  const hasLines = paragraph.children.filter(({ el }) => el.localName === "br").length > 3;
  if (paragraph.el.localName !== "p" && (hasLines || paragraph.prose > paragraph.ownProse)) {
    return paragraph;
  }
  let container = paragraph.parent ?? paragraph;
  while (
    container.parent &&
    (container.text === paragraph.text || matchesSelector(container.el, "ul, ol, li, blockquote"))
  ) {
    container = container.parent;
  }
  return container;
}

/**
 * Returns the element whose own paragraphs hold the most prose. Prose counts for less in clutter,
 * before the title, and far after it.
 * @param {Sizes[]} all
 * @param {Sizes | undefined} title
 * @param {Set<Sizes>} clutter
 */
function findCore(all, title, clutter) {
  /** @type {Map<Sizes, number>} */
  const scores = new Map();
  /** @type {Map<Sizes | null, number>} */
  const weights = new Map();
  // The prose between the title and a paragraph. An article starts soon after its title.
  let passed = 0;
  for (const sizes of all) {
    let weight = weights.get(sizes.parent) ?? 1;
    if (clutter.has(sizes)) weight *= isComments(sizes) ? 0.1 : 0.3;
    if (matchesSelector(sizes.el, "[itemprop~=articleBody]")) weight *= 2;
    weights.set(sizes, weight);
    if (!sizes.ownProse) continue;
    const isBeforeTitle = title !== undefined && sizes.start < title.start;
    const container = containerOf(sizes);
    const nearness = isBeforeTitle ? 0.3 : 1 / (1 + passed / 3000);
    scores.set(container, (scores.get(container) ?? 0) + sizes.ownProse * weight * nearness);
    if (!isBeforeTitle) passed += sizes.ownProse * Math.min(weight, 1);
  }
  return best(scores.keys(), (sizes) => scores.get(sizes) ?? 0);
}

/**
 * Returns true if an element is drawn in another column than the core.
 * @param {Sizes} sizes
 * @param {Sizes} core
 */
function isBeside(sizes, core) {
  if (!sizes.isBlock || !sizes.text) return false;
  const [box, column] = [sizes, core].map(({ el }) => el.getBoundingClientRect());
  return (
    box.width > 0 &&
    box.width < column.width * 0.7 &&
    (box.left >= column.right || box.right <= column.left)
  );
}

/**
 * Returns true if a sibling with the very same classes holds prose too.
 * @param {Sizes} part
 * @param {(sizes: Sizes) => boolean} isClutter
 */
function hasOtherParts(part, isClutter) {
  const classes = part.el.getAttribute("class");
  if (!classes && part.el.localName !== "section") return false;
  return similarSiblings(part).some(
    (other) => other.prose && !isClutter(other) && other.el.getAttribute("class") === classes,
  );
}

/**
 * Returns the core, or the ancestor of it that holds the rest of the article.
 * @param {Sizes} core
 * @param {Sizes | undefined} title
 * @param {(sizes: Sizes) => boolean} isClutter
 */
function findBody(core, title, isClutter) {
  /**
   * Prose, code and tables speak for an ancestor. Labels and links speak against it.
   * @param {Sizes} sizes
   */
  const worth = (sizes) => {
    if (sizes.ownProse) return title && sizes.start < title.start ? 0 : sizes.ownProse;
    if (!sizes.isBlock) return 0;
    if (matchesSelector(sizes.el, "pre, pre *, dl *") || isInDataTable(sizes.el)) return sizes.own;
    return matchesSelector(sizes.el, `p, li, ${HEADINGS}`) ? -sizes.ownLinked : -sizes.own;
  };
  const aroundTitle = new Set(title ? ancestry(title) : []);
  let body = core;
  let size = sum(subtree(core, isClutter), (sizes) => sizes.ownProse);
  let gain = 0;
  for (let inner = core; inner.parent; inner = inner.parent) {
    if (aroundTitle.has(inner) && matchesSelector(inner.el, "article, main, [role=main]")) break;
    const added = subtree(
      inner.parent,
      (sizes) => sizes === inner || isClutter(sizes) || isCaption(sizes) || isBeside(sizes, core),
    );
    gain += sum(added, worth);
    const isSplit =
      inner.text === body.text && !aroundTitle.has(inner) && hasOtherParts(inner, isClutter);
    const addsData = added.some(({ el }) => matchesSelector(el, "pre, th"));
    if (gain > (isSplit || addsData ? 0 : Math.max(250, size * 0.25))) {
      body = inner.parent;
      size += gain;
      gain = 0;
    }
  }
  return body;
}

/**
 * Returns the paragraphs and pictures between the title and the body, where the summary is.
 * @param {Sizes[]} all
 * @param {Sizes} title
 * @param {Sizes} body
 * @param {(sizes: Sizes) => boolean} isClutter
 */
function findLead(all, title, body, isClutter) {
  /** @param {Sizes} sizes */
  const isSummary = (sizes) =>
    sizes.el.localName === "p" &&
    sizes.ownProse > 0 &&
    sizes.linked * 4 < sizes.text &&
    !ancestry(sizes).some(isCaption);
  /** @param {Sizes} sizes */
  const isPicture = (sizes) =>
    matchesSelector(sizes.el, "figure:has(img)") && !ancestry(body).includes(sizes);
  return all
    .slice(all.indexOf(title), all.indexOf(body))
    .filter((sizes) => isSummary(sizes) || isPicture(sizes))
    .filter((sizes) => !ancestry(sizes).some(isClutter) && !isBeside(sizes, body));
}

/**
 * Returns the likeliest article, or null if there is no prose.
 * @param {Sizes[]} all
 * @param {Set<Sizes>} boilerplate
 * @returns {Article | null}
 */
export function findArticle(all, boilerplate) {
  const title = findTitle(all);
  const clutter = new Set(
    all.filter((sizes) => boilerplate.has(sizes) || isNamedClutter(sizes) || isTeaser(sizes)),
  );
  for (const outer of title ? ancestry(title) : []) clutter.delete(outer);
  const core = findCore(all, title, clutter);
  if (!core) return null;
  for (const outer of ancestry(core)) clutter.delete(outer);
  /** @param {Sizes} sizes */
  const isClutter = (sizes) => clutter.has(sizes);
  const body = findBody(core, title, isClutter);
  return {
    title,
    core,
    body,
    lead: title ? findLead(all, title, body, isClutter) : [],
    clutter: clutterIn(body, clutter),
  };
}
