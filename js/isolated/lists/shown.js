// Decides which parts of a drop-down a person can see, and reads their text.
//
// This is stricter than `isVisible`. Drop-downs hide a closed popup, and text for screen readers,
// by making it transparent, clipping it or moving it off the page.

import { isInline } from "../dom/boxes.js";
import { closestWhere } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { forEachRenderedChild, walkRendered } from "../dom/walk.js";
import { normalizeSpace } from "../strings.js";

/** How far to the left of the page an element has to be to count as moved away, in pixels. */
const OFF_PAGE = 900;

/**
 * A run of text that is drawn apart from its neighbours, such as a chip or an option's second line.
 * @typedef {{text: string, el: Element}} TextPart
 */

/** @param {CSSStyleDeclaration} style */
export function isPositioned(style) {
  return style.position === "absolute" || style.position === "fixed";
}

/**
 * Returns true if the element's own style hides it and all its content.
 * @param {Element} el
 */
function hidesContent(el, style = getComputedStyle(el)) {
  if (style.opacity === "0") return true;
  if (!isPositioned(style) || style.display === "contents") return false;
  if (/^rect\(([01]px,? ?){4}\)/.test(style.clip)) return true;
  if (/^inset\((50|100)%/.test(style.clipPath)) return true;
  const box = el.getBoundingClientRect();
  if (box.width <= 1 && box.height <= 1 && style.overflow !== "visible") return true;
  return box.right + scrollX < -OFF_PAGE;
}

/** @param {Element} el */
export function isShown(el) {
  return el.isConnected && isVisible(el) && !closestWhere(el, (around) => hidesContent(around));
}

/**
 * Visits the shown elements from the root down. Skips the children of an element for which `visit`
 * returns false.
 * @param {Element} root
 * @param {(el: Element) => boolean} visit
 */
export function walkShown(root, visit) {
  walkRendered(root, (el, shown) => !hidesContent(el) && (!shown || visit(el)));
}

/**
 * Returns the outermost shown elements that pass a test, of the root and those below it.
 * @param {Element} root
 * @param {(el: Element) => unknown} test
 */
export function findShown(root, test) {
  /** @type {Element[]} */
  const found = [];
  walkShown(root, (el) => {
    if (!test(el)) return true;
    found.push(el);
    return false;
  });
  return found;
}

/**
 * Returns true if an element's text is drawn apart from the text around it. The marked letters of
 * a search result are not.
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 * @param {CSSStyleDeclaration} outer The style of its parent.
 */
function standsApart(el, style, outer) {
  if (!isInline(style.display) || el.localName === "br") return true;
  const margins = Number.parseFloat(style.marginLeft) + Number.parseFloat(style.marginRight);
  return style.fontSize !== outer.fontSize || margins > 0;
}

/**
 * Returns the parts of an element's text. Those with no letter or digit, such as the cross on a
 * chip, are left out unless there is no other.
 * @param {Element} root
 * @param {(el: Element) => unknown} [skip] Leaves out an element with all its content.
 * @returns {TextPart[]}
 */
export function textParts(root, skip) {
  /** @type {TextPart[]} */
  const parts = [];
  let isNewPart = true;
  /**
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @param {Element | null} collapsed
   */
  const visit = (el, style, collapsed) => {
    /** @param {Text} node */
    const addText = ({ data }) => {
      if (!isNewPart) parts[parts.length - 1].text += data;
      else if (data.trim()) parts.push({ text: data, el });
      else return;
      isNewPart = false;
    };
    forEachRenderedChild(el, style, collapsed, addText, (child, inner, childCollapsed) => {
      if (hidesContent(child, inner) || skip?.(child)) return;
      const apart = standsApart(child, inner, style);
      isNewPart ||= apart;
      visit(child, inner, childCollapsed);
      isNewPart ||= apart;
    });
  };
  visit(root, getComputedStyle(root), null);
  for (const part of parts) part.text = normalizeSpace(part.text);
  const worded = parts.filter(({ text }) => /[\p{L}\p{N}]/u.test(text));
  return worded.length ? worded : parts.filter(({ text }) => text);
}

/**
 * Returns the form in which labels are compared: without regard to case or to the style of quotes
 * and ellipses.
 * @param {string} text
 */
export function comparable(text) {
  return normalizeSpace(text.normalize("NFKC"))
    .replace(/[\u2018\u2019]/g, "'")
    .replace(/[\u201c\u201d]/g, '"')
    .toLowerCase();
}
