// Decides whether a page is an article. Only then is it cut down to a title and a body, so a doubt
// is settled in favour of keeping more.

import { closestMatching, matchesSelector } from "../dom/tree.js";
import { isComments, nameWords } from "./article-clutter.js";
import { findArticle } from "./article.js";
import { typesOfPage } from "./json-ld.js";
import { ancestry, kindOf, similarSiblings, subtree, sum } from "./text-sizes.js";

/** @import { Article } from "./article.js" */
/** @import { Sizes } from "./text-sizes.js" */

const THREAD_TYPE = /\b(?:DiscussionForumPosting|QAPage)\b/;
const LISTING_TYPE = /\b(?:CollectionPage|SearchResultsPage|ProfilePage|FAQPage|Product)\b/;
const ARTICLE_TYPE = /(?:Article|BlogPosting)\b/;

/** The marks that only a dated article has, unlike `og:type`, which many sites put on every page. */
const ARTICLE_MARKS =
  'meta:is([property$="published_time"], [name$="published_time"]), [itemprop~=articleBody], ' +
  ":is(.hentry, .h-entry) h1, body.single-post";

const POSTER_WORD = /^(?:author|user|username|poster|avatar|byline)$/;

/** The least prose of a page that is declared an article, and of one that only looks like one. */
const MIN_PROSE = { declared: 200, likely: 400 };

/** Returns how firmly the page's markup says that it is an article, or null if it does not. */
function claimOfPage() {
  const types = typesOfPage();
  if (THREAD_TYPE.test(types)) return null;
  if (ARTICLE_TYPE.test(types)) return /\bCollectionPage\b/.test(types) ? null : "declared";
  if (LISTING_TYPE.test(types)) return null;
  if (document.querySelector(ARTICLE_MARKS)) return "declared";
  return document.querySelector('meta[property="og:type"][content=article i], article h1')
    ? "likely"
    : null;
}

/**
 * Returns the tags and classes that lead from a post to its author or its time. They are the same in
 * all the posts that one template made. Returns null for an element that is no post.
 * @param {Sizes} post
 */
function bylinePath(post) {
  const byline = subtree(post).find(
    ({ el, text, isBlock, parent }) =>
      text < post.text &&
      (isBlock || parent === post || !parent?.ownProse) &&
      (el.localName === "time" || nameWords(el).some((word) => POSTER_WORD.test(word))) &&
      !closestMatching(el, "blockquote, figure"),
  );
  return byline
    ? [
        nameWords(byline.el).filter((word) => word.length > 3),
        ...ancestry(byline).map(kindOf),
      ].join()
    : null;
}

/**
 * Returns true if what looks like the article is one post among several, or is made of posts.
 * @param {Article} article
 */
function isThread({ title, core, clutter }) {
  const aroundTitle = new Set(title ? ancestry(title) : []);
  const outer = ancestry(core).filter((sizes) => !aroundTitle.has(sizes));
  const inner = core.children.filter((sizes) => sizes.prose && !clutter.has(sizes));
  if (outer.some((sizes) => isComments(sizes) && similarSiblings(sizes).length)) return true;
  return [...outer, ...inner].some((sizes) => {
    const path = sizes.el.localName !== "p" && bylinePath(sizes);
    return path && similarSiblings(sizes).some((other) => bylinePath(other) === path);
  });
}

/**
 * Returns the page's article, or null if the page is of another kind.
 * @param {Sizes[]} all
 * @param {Set<Sizes>} boilerplate
 * @param {Sizes} content The element that would be read if the page were no article.
 */
export function articleOfPage(all, boilerplate, content) {
  const claim = claimOfPage();
  const article = claim && findArticle(all, boilerplate);
  if (!article) return null;
  // An element that the caller chose is the article only if it has the title too.
  if (all[0].el !== document.body && article.title?.el.localName !== "h1") return null;
  const kept = subtree(article.body, (sizes) => article.clutter.has(sizes));
  const prose = sum(kept, (sizes) => sizes.ownProse);
  if (prose < MIN_PROSE[claim] || isThread(article)) return null;
  if (claim === "declared") return article;
  const whole = subtree(content, (sizes) => boilerplate.has(sizes) || isComments(sizes));
  const isManual = whole.some(({ el }) => matchesSelector(el, "pre, code, dt, th"));
  const text = sum(whole, (sizes) => (sizes.isBlock ? sizes.own : 0));
  return !isManual && prose > text / 2 ? article : null;
}
