// The rendered elements as a tree that says how much text each holds, and of what kind.

import { isInline } from "../dom/boxes.js";
import { frameSlots } from "../dom/frames.js";
import { forEachRenderedChild } from "../dom/walk.js";

/**
 * The lengths of an element's visible text, in characters.
 * @typedef {object} Sizes
 * @property {Element} el
 * @property {Sizes | null} parent
 * @property {Sizes[]} children
 * @property {number} start How much text comes before the element.
 * @property {number} text All of its text.
 * @property {number} linked The part of `text` that is in links.
 * @property {number} own The part of `text` that is in no block below the element.
 * @property {number} ownLinked The part of `own` that is in links.
 * @property {number} prose The part of `text` that is in paragraphs of sentences.
 * @property {number} ownProse `own`, if the element is such a paragraph, and otherwise 0.
 * @property {boolean} isBlock
 */

/** The least text that counts as a paragraph, rather than as a label or a heading. */
const MIN_PARAGRAPH = 70;

/** Matches the characters that say as much as two or three Latin letters. */
const DENSE_SCRIPT = /[\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]/g;

/** @param {string} text */
function lengthOf(text) {
  const words = text.trim().replace(/\s{2,}/g, " ");
  return words.length + (words.match(DENSE_SCRIPT)?.length ?? 0);
}

/** @param {Sizes} sizes */
function isParagraph({ el, own, ownLinked, isBlock }) {
  return isBlock && own >= MIN_PARAGRAPH && ownLinked < own * 0.7 && !/^h\d$/.test(el.localName);
}

/**
 * Returns the sizes of the scope and of each rendered element in it. Parents come before their
 * children, so the scope is first.
 * @param {Element} scope
 */
export function measureText(scope) {
  /** @type {Sizes[]} */
  const all = [];
  let position = 0;
  /**
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @param {Element | null} collapsed
   * @param {Sizes | null} parent
   * @param {boolean} inLink
   */
  const measure = (el, style, collapsed, parent, inLink) => {
    const isLinked = inLink || (el.localName === "a" && el.hasAttribute("href"));
    /** @type {Sizes} */
    const sizes = {
      el,
      parent,
      children: [],
      start: position,
      text: 0,
      linked: 0,
      own: 0,
      ownLinked: 0,
      prose: 0,
      ownProse: 0,
      isBlock: !parent || !isInline(style.display),
    };
    all.push(sizes);
    /** @param {number} length */
    const addText = (length) => {
      position += length;
      sizes.own += length;
      if (!isLinked) return;
      sizes.linked += length;
      sizes.ownLinked += length;
    };
    // A frame counts as one character, so that an element that holds only a frame is not empty.
    addText(frameSlots(el).length);
    forEachRenderedChild(
      el,
      style,
      collapsed,
      (text) => addText(lengthOf(text.data)),
      (...next) => {
        const child = measure(...next, sizes, isLinked);
        sizes.children.push(child);
        sizes.linked += child.linked;
        sizes.prose += child.prose;
        if (child.isBlock) return;
        sizes.own += child.own;
        sizes.ownLinked += child.ownLinked;
      },
    );
    sizes.text = position - sizes.start;
    if (isParagraph(sizes)) sizes.ownProse = sizes.own;
    sizes.prose += sizes.ownProse;
    return sizes;
  };
  measure(scope, getComputedStyle(scope), null, null, false);
  return all;
}

/**
 * Returns the element itself and its ancestors up to the scope, from the inside out.
 * @param {Sizes} sizes
 */
export function ancestry(sizes) {
  const chain = [sizes];
  for (let outer = sizes.parent; outer; outer = outer.parent) chain.push(outer);
  return chain;
}

/**
 * Returns the element and its descendants in order, without those for which `isLeftOut` is true and
 * without their descendants.
 * @param {Sizes} sizes
 * @param {(sizes: Sizes) => boolean} isLeftOut
 * @param {Sizes[]} found The array to append to.
 */
export function subtree(sizes, isLeftOut = () => false, found = []) {
  if (isLeftOut(sizes)) return found;
  found.push(sizes);
  for (const child of sizes.children) subtree(child, isLeftOut, found);
  return found;
}

/**
 * @param {Sizes[]} list
 * @param {(sizes: Sizes) => number} amount
 */
export function sum(list, amount) {
  return list.reduce((total, sizes) => total + amount(sizes), 0);
}

/**
 * Returns the first of the elements with the highest score, if that is above 0.
 * @param {Iterable<Sizes>} list
 * @param {(sizes: Sizes) => number} scoreOf
 */
export function best(list, scoreOf) {
  let winner;
  let most = 0;
  for (const sizes of list) {
    const score = scoreOf(sizes);
    if (score > most) [winner, most] = [sizes, score];
  }
  return winner;
}

/**
 * The children of each element that have text, by tag and first class.
 * @type {WeakMap<Sizes, Map<string, Sizes[]>>}
 */
const childrenByKind = new WeakMap();

/**
 * Returns an element's tag and first class, without the digits that number a post or a row.
 * @param {Sizes} sizes
 */
export function kindOf({ el }) {
  return `${el.localName} ${el.getAttribute("class")?.trim().split(/\s/)[0].replace(/\d+/g, "") ?? ""}`;
}

/**
 * Returns a few of the element's siblings that have its tag and first class, as the posts of a
 * thread or the cards of a listing do.
 * @param {Sizes} sizes
 */
export function similarSiblings(sizes) {
  const { parent } = sizes;
  if (!parent) return [];
  const kinds =
    childrenByKind.get(parent) ??
    Map.groupBy(
      parent.children.filter(({ text }) => text),
      kindOf,
    );
  childrenByKind.set(parent, kinds);
  return (kinds.get(kindOf(sizes)) ?? []).slice(0, 10).filter((other) => other !== sizes);
}
