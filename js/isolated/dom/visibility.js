// Decides whether a person can see an element.

import { hasArea, isInline } from "./boxes.js";
import { imageOf } from "./drawn-boxes.js";
import { closestWhere, nodeProperty, parentOf } from "./tree.js";

/**
 * Returns true if the element has no width or no height and clips its content, as a closed
 * accordion does.
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 */
export function clipsToNothing(el, style) {
  if (style.overflow === "visible" || isInline(style.display)) return false;
  if (el === document.body || el === document.documentElement) return false;
  const box = el.getBoundingClientRect();
  return (
    (box.height === 0 && style.overflowY !== "visible" && !awaitsLayout(el)) ||
    (box.width === 0 && style.overflowX !== "visible")
  );
}

/**
 * Returns true if the element lacks a height only because `content-visibility: auto` has put off
 * the layout of its content.
 * @param {Element} el
 * @returns {boolean}
 */
function awaitsLayout(el) {
  const { contentVisibility, maxHeight, display } = getComputedStyle(el);
  if (display === "none" || maxHeight === "0px") return false;
  if (String(el.computedStyleMap().get("height")) !== "auto") return false;
  if (el.getBoundingClientRect().height) return false;
  return contentVisibility === "auto" || [...nodeProperty(el, "children")].some(awaitsLayout);
}

/**
 * Returns true if a box with this style is positioned so that the ancestor does not clip it.
 * @param {CSSStyleDeclaration} style
 * @param {Element} ancestor
 */
export function escapesClipping(style, ancestor) {
  return (
    style.position === "fixed" ||
    (style.position === "absolute" && getComputedStyle(ancestor).position === "static")
  );
}

/**
 * Returns true if the element or one of its ancestors clips it to nothing.
 * @param {Element} el
 */
export function isCollapsed(el) {
  /** @type {CSSStyleDeclaration[]} */
  const below = [];
  return (
    null !==
    closestWhere(el, (ancestor) => {
      const style = getComputedStyle(ancestor);
      if (
        clipsToNothing(ancestor, style) &&
        !below.some((inner) => escapesClipping(inner, ancestor))
      ) {
        return true;
      }
      below.push(style);
      return false;
    })
  );
}

/**
 * Returns true if the element is rendered and takes up space. Opacity is ignored, because a
 * transparent input over a styled box can still be used.
 * @param {Element} el
 * @returns {boolean}
 */
export function isVisible(el) {
  if (el instanceof HTMLAreaElement) {
    const image = imageOf(el);
    return image !== undefined && isVisible(image);
  }
  const style = getComputedStyle(el);
  const boxless = style.display === "contents";
  if (style.visibility !== "visible" || !(boxless || el.checkVisibility())) return false;
  return hasArea(el) && !isCollapsed(el);
}

/**
 * Returns true if the element is transparent and lets clicks through, as a closed popup may be.
 * @param {Element} el
 */
export function isFadedOut(el) {
  const { pointerEvents, display } = getComputedStyle(el);
  if (pointerEvents !== "none" || display === "contents") return false;
  if (el.checkVisibility({ opacityProperty: true })) return false;
  return !closestWhere(el, (ancestor) => ancestor.getAnimations().length);
}

/**
 * Returns true if the element takes part in the layout, even if its size is zero.
 * @param {Element} el
 * @returns {boolean}
 */
export function isRendered(el) {
  const style = getComputedStyle(el);
  if (style.display !== "contents") return el.checkVisibility({ visibilityProperty: true });
  const parent = parentOf(el);
  return style.visibility === "visible" && (!parent || isRendered(parent));
}

/** @param {string} color A computed colour, which is `rgba()` or has its alpha after a slash. */
export function isTransparent(color) {
  return /^rgba\(.*, 0\)$|\/ 0\)$/.test(color);
}
