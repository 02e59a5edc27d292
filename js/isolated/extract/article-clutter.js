// Recognises what publishers put in and around an article's text: bylines, sharing buttons, teasers
// for other articles, galleries and comments. These rules are too eager for other kinds of page.

import { closestMatching, matchesSelector } from "../dom/tree.js";
import { wordSet } from "../strings.js";
import { lineOfText } from "../text/line-of-text.js";
import { HEADINGS, isInDataTable, namesOf } from "./boilerplate.js";
import { similarSiblings, subtree, sum } from "./text-sizes.js";

/** @import { Sizes } from "./text-sizes.js" */

/** The words in ids and class names that mark clutter. */
const CLUTTER_WORDS = wordSet(
  "ad ads adsense advert advertisement advertising sponsor sponsored promo promotion banner cta " +
    "share shares sharing sharedaddy social follow likes rating ratings print toolbar " +
    "related relatedposts recommended recommendations recirc recirculation teaser teasers trending " +
    "popular readmore outbrain taboola newsletter subscribe subscription signup login donate " +
    "author authors byline bio dateline date timestamp meta metadata postinfo tags categories " +
    "nav navigation menu breadcrumb breadcrumbs pagination pager prev next sidebar footer " +
    "gallery slideshow slider slide carousel modal popup cookie consent copyright nocontent",
);
const COMMENT_WORDS = wordSet("comment comments commentlist disqus respond replies");
const CAPTION_WORDS = wordSet("caption credit credits");

const CLUTTER_ELEMENTS =
  "button, select, label, footer, [itemprop~=author], [itemprop~=datePublished], " +
  "[itemprop~=dateModified], [itemprop~=keywords], .sr-only, .screen-reader-text, .visually-hidden";

/** Matches the English sentences in which a publisher asks readers to follow it. */
const APPEAL =
  /(?:^|[.!?] )(?:follow .{2,50} on (?:twitter|x|facebook|instagram)\b|(?:subscribe|sign up) (?:to|for|here|now|today)\b)/i;

/**
 * Returns true inside code, a quote or a table, where all is text whatever its class names say.
 * @param {Element} el
 */
function isVerbatim(el) {
  return closestMatching(el, "pre, code, blockquote, math") !== null || isInDataTable(el);
}

/**
 * Returns the words of an element's names. A name such as `tag-social` or `has-sidebar` describes
 * the post or the layout rather than the element, so it is left out.
 * @param {Element} el
 */
export function nameWords(el) {
  return namesOf(el)
    .replace(/(?:^|\s)(?:tag|category|has|with|no|is)[-_]\S+/g, "")
    .replace(/([a-z])([A-Z])/g, "$1 $2")
    .toLowerCase()
    .split(/[^a-z]+/);
}

/** @param {Sizes} sizes */
export function isComments({ el }) {
  return nameWords(el).some((word) => COMMENT_WORDS.has(word)) && !closestMatching(el, "pre, code");
}

/**
 * Returns true for the caption or the credit of a picture or a video.
 * @param {Sizes} sizes
 */
export function isCaption({ el, text }) {
  if (!text || text > 800) return false;
  if (el.localName === "figure") {
    return !!el.querySelector("img, picture, video") && !el.querySelector("table, pre, blockquote");
  }
  if (el.localName === "figcaption") {
    return !el.parentElement?.querySelector("table, pre, blockquote");
  }
  return nameWords(el).some((word) => CAPTION_WORDS.has(word));
}

/**
 * Returns true if the element's tag or names mark it as clutter, and its content does not say
 * otherwise.
 * @param {Sizes} sizes
 */
export function isNamedClutter(sizes) {
  const { el, parent, text } = sizes;
  const isMarked =
    matchesSelector(el, CLUTTER_ELEMENTS) ||
    nameWords(el).some((word) => CLUTTER_WORDS.has(word) || COMMENT_WORDS.has(word));
  if (!isMarked || isVerbatim(el)) return false;
  if (el.localName === "td" && text < 100) return false;
  // A date or a name in the middle of a sentence is part of the sentence.
  const isInSentence = !sizes.isBlock && parent && matchesSelector(parent.el, "p, li, td, dd, dt");
  if (isInSentence && parent.own > text * 2) return false;
  if (isComments(sizes)) return true;
  const inside = subtree(sizes);
  // A long run of paragraphs is the article's own, as in a `subscription-content`.
  const pictures = inside.filter((inner) => inner.el.localName === "img").length;
  const paragraphs = sum(inside, (inner) => (inner.el.localName === "p" ? inner.ownProse : 0));
  if (paragraphs > 1200 + pictures * 400 && paragraphs > text * 0.8) return false;
  // A quoted post from a social network is often wrapped in an element named after the network.
  return sum(inside, (inner) => (inner.el.localName === "blockquote" ? inner.text : 0)) * 2 <= text;
}

/**
 * Returns true if all the links in and around an element lead to other pages of the same site.
 * @param {Element} el
 */
function linksWithinSite(el) {
  const canonical = document.head?.querySelector("link[rel=canonical]")?.getAttribute("href");
  const hosts = [location.hostname, URL.parse(canonical ?? "")?.hostname];
  return [...el.querySelectorAll("a[href]"), closestMatching(el, "a[href]")].every(
    (link) =>
      !(link instanceof HTMLAnchorElement) ||
      (hosts.includes(link.hostname) && !link.getAttribute("href")?.startsWith("#")),
  );
}

/**
 * Returns true for a card that leads to another article: one of several, each with a link for its
 * heading and at most a short summary.
 * @param {Sizes} sizes
 */
export function isTeaser(sizes) {
  /** @param {Sizes} inner */
  const isLinkedHeading = ({ el, text, linked }) =>
    text > 15 && linked > text * 0.9 && matchesSelector(el, HEADINGS) && linksWithinSite(el);
  /** @param {Sizes} card */
  const isCard = (card) =>
    card.text < 700 && card.linked > 15 && subtree(card).slice(1).some(isLinkedHeading);
  return isCard(sizes) && similarSiblings(sizes).some(isCard);
}

/**
 * Returns true for a block that is little more than links to other pages of the same site, such as
 * "Read more: ..." between two paragraphs.
 * @param {Sizes} sizes
 */
function isCrossLink({ el, text, linked, isBlock, prose }) {
  if (!isBlock || prose || !text || linked < text * 0.7) return false;
  if (el.localName === "p" && text > 250) return false;
  if (isVerbatim(el) || closestMatching(el, `td, li, ${HEADINGS}`)) return false;
  return !el.querySelector("table") && linksWithinSite(el);
}

/**
 * Returns true for a short paragraph that links to the publisher's newsletter or social accounts.
 * @param {Sizes} sizes
 */
function isAppeal({ el, text, linked }) {
  return el.localName === "p" && linked > 0 && text < 250 && APPEAL.test(lineOfText(el));
}

/**
 * Returns the short headings and labels that introduce nothing but clutter, such as "Related".
 * @param {Sizes} parent
 * @param {Set<Sizes>} clutter
 */
function labelsOfClutter(parent, clutter) {
  const blocks = parent.children.filter(({ text }) => text);
  return blocks.filter((block, index) => {
    const next = blocks[index + 1];
    if (!block.isBlock || block.text > 60 || !clutter.has(next) || next.linked * 2 < next.text) {
      return false;
    }
    return matchesSelector(block.el, HEADINGS)
      ? blocks.slice(index + 1).every((rest) => clutter.has(rest))
      : lineOfText(block.el).endsWith(":");
  });
}

/**
 * Returns true for a text with code or with links to its own parts, such as a manual or an
 * encyclopedia's entry. Its lists of links are references rather than advertisements.
 * @param {Sizes} body
 */
function isReference({ el }) {
  const anchors = el.querySelectorAll('a[href^="#"]:not([href="#"])');
  return el.querySelector("pre, code") !== null || anchors.length > 5;
}

/**
 * Returns the clutter inside an article's body.
 * @param {Sizes} body
 * @param {Set<Sizes>} marked The elements that are clutter wherever they are.
 */
export function clutterIn(body, marked) {
  const kept = subtree(body, (sizes) => marked.has(sizes));
  const clutter = new Set(
    kept.flatMap(({ children }) => children.filter((child) => marked.has(child))),
  );
  if (isReference(body)) return clutter;
  const crossLinks = kept.filter((sizes) => sizes !== body && isCrossLink(sizes));
  // When links are much of the text, as in a reading list, they are what the article is for.
  const outermost = crossLinks.filter(({ parent }) => !parent || !isCrossLink(parent));
  if (sum(outermost, ({ text }) => text) < body.prose / 2) {
    for (const sizes of crossLinks) clutter.add(sizes);
  }
  const ending = kept.filter(({ start }) => start > body.start + body.text * 0.7);
  for (const appeal of ending.filter(isAppeal)) clutter.add(appeal);
  for (const label of kept.flatMap((sizes) => labelsOfClutter(sizes, clutter))) clutter.add(label);
  return clutter;
}
