// Names a button, link or shape that has no accessible name, by what a person sees on it or reads
// in its tooltip.

import { childrenOf, closestWhere, parentOf, referencedBy } from "../dom/tree.js";
import { plainText } from "../text/rendered.js";
import { isControl } from "./roles.js";

/** Matches the attributes in which pages keep the text of a tooltip that they draw themselves. */
const TOOLTIP_ATTRIBUTE =
  /^(?:data-)?(?:[a-z]+-?)?(?:tooltip|tooltip-(?:content|text|title)|original-title)$|^data-(?:tip|tippy-content|(?:bs-)?title)$/;

const MAX_LENGTH = 80;
const MAX_PARTS = 8;

/**
 * Returns the name, or an empty string.
 * @param {Element} el
 */
export function iconName(el) {
  if (el instanceof SVGGeometryElement || el instanceof SVGImageElement) return textOnShape(el);
  const texts = [...partsOf(el), ...tightWrappersOf(el)].map(captionOf);
  texts.push(
    ...referencedBy(el, "aria-describedby").map(
      (tip) => (tip.role === "tooltip" && tip.textContent) || "",
    ),
    plainText(el),
  );
  return texts.find((text) => text.trim() && text.length <= MAX_LENGTH) ?? "";
}

/**
 * Returns every tooltip that a person could take for the element's, whether or not it has a name.
 * @param {Element} el
 */
export function tooltipsOf(el) {
  const isOwn = (/** @type {Element} */ part) =>
    closestWhere(part, (at) => at === el || isControl(at)) === el;
  const texts = [];
  for (const part of [...partsOf(el).filter(isOwn), ...tightWrappersOf(el)]) {
    if (part instanceof SVGTitleElement) texts.push(part.textContent ?? "");
    for (const { name, value } of part.attributes) {
      if (name === "title" || TOOLTIP_ATTRIBUTE.test(name)) texts.push(value);
    }
  }
  for (const tip of referencedBy(el, "aria-describedby")) {
    if (tip.role === "tooltip") texts.push(tip.textContent ?? "");
  }
  return texts;
}

/**
 * Returns the element and its first few descendants in the flat tree.
 * @param {Element} el
 */
export function partsOf(el) {
  const parts = [el];
  for (let at = 0; at < parts.length && parts.length < MAX_PARTS; at++) {
    for (const child of childrenOf(parts[at])) {
      if (child instanceof Element && child.localName !== "style") parts.push(child);
    }
  }
  return parts.slice(0, MAX_PARTS);
}

/**
 * Returns the nearest ancestors that show nothing but the element, such as its component's host.
 * @param {Element} el
 */
function tightWrappersOf(el) {
  const wrappers = [];
  const box = el.getBoundingClientRect();
  for (let at = parentOf(el); at && wrappers.length < 2; at = parentOf(at)) {
    const outer = at.getBoundingClientRect();
    if (outer.width > box.width + 8 || outer.height > box.height + 12) break;
    wrappers.push(at);
  }
  return wrappers;
}

/**
 * Returns the tooltip or the text alternative that an element carries.
 * @param {Element} el
 */
function captionOf(el) {
  if (el instanceof SVGTitleElement) return el.textContent ?? "";
  if (getComputedStyle(el).display === "none") return "";
  const tooltips = el.getAttributeNames().filter((name) => TOOLTIP_ATTRIBUTE.test(name));
  const texts = ["aria-label", "title", "alt", ...tooltips].map((name) => el.getAttribute(name));
  return texts.find((text) => text?.trim() && !/^(true|false|#.*|<.*)$/.test(text)) ?? "";
}

/**
 * Returns the text that is drawn on an SVG shape. A shape cannot contain text, so diagrams put the
 * two in one group.
 * @param {Element} shape
 */
function textOnShape(shape) {
  const box = shape.getBoundingClientRect();
  let group = shape.parentElement;
  if (group?.childElementCount === 1) group = group.parentElement;
  const texts = [...(group?.querySelectorAll("text, foreignObject") ?? [])];
  const inside = texts.slice(0, 200).filter((text) => {
    const { x, y, width, height } = text.getBoundingClientRect();
    const [middleX, middleY] = [x + width / 2, y + height / 2];
    return middleX > box.left && middleX < box.right && middleY > box.top && middleY < box.bottom;
  });
  // A shape under many texts is a background.
  return inside.length > 3 ? "" : inside.map(plainText).join(" ");
}
