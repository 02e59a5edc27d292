// Reads the text that an element shows. Unlike `innerText`, it includes shadow roots and marks
// where frames are.

import { hasArea, isInline } from "../dom/boxes.js";
import { frameIdOf } from "../dom/frames.js";
import { forEachRenderedChild } from "../dom/walk.js";
import { normalizeSpace } from "../strings.js";

/** @import { FrameSlot } from "../dom/frames.js" */

/**
 * Returns true for an element that is to be left out, with all its content.
 * @typedef {(el: Element) => boolean} Skip
 */

/**
 * Returns what to write between two text nodes that have no white space between them.
 * @typedef {(first: Text, second: Text) => string} Separator
 */

/**
 * Returns the text that stands for an element and all its content, or null to read it as usual.
 * @typedef {(el: Element, style: CSSStyleDeclaration) => string | null} Substitute
 */

/**
 * The gaps between pieces of text, from the weakest to the strongest. Where two meet, the stronger
 * one is written.
 */
const GAPS = ["", " ", "\t", "\n", "\n\n"];

/**
 * Returns the gap that goes before and after an element's text.
 * @param {Element} el
 * @param {string} display
 */
function gapAround(el, display) {
  if (isInline(display) || display.startsWith("inline") || display === "math") return "";
  if (display === "table-cell") return "\t";
  return el.localName === "p" ? "\n\n" : "\n";
}

/**
 * Returns the text that a select or a textarea shows.
 * @param {HTMLSelectElement | HTMLTextAreaElement} field
 */
export function fieldText(field) {
  if (field instanceof HTMLTextAreaElement) return field.value;
  return [...field.selectedOptions].map((option) => normalizeSpace(option.label)).join(", ");
}

/**
 * Returns the visible text in pieces. A block starts a line, a paragraph leaves a blank line, and
 * tabs separate table cells.
 * @param {Element} root
 * @param {Skip} [skip]
 * @param {Separator} [separator]
 * @param {Substitute} [substitute]
 */
export function renderedText(root, skip, separator, substitute) {
  /** @type {(string | FrameSlot)[]} */
  const parts = [];
  let gap = "";
  /**
   * The node that the last part came from.
   * @type {Text | undefined}
   */
  let lastNode;

  /** @param {string} wanted */
  const widenGap = (wanted) => {
    if (GAPS.indexOf(wanted) > GAPS.indexOf(gap)) gap = wanted;
  };

  /**
   * @param {string | FrameSlot} part
   * @param {Text} [node]
   */
  const add = (part, node) => {
    if (separator && !gap && lastNode && node) gap = separator(lastNode, node);
    parts.push(parts.length ? gap : "", part);
    gap = "";
    if (part) lastNode = node;
  };

  /**
   * @param {Text} node
   * @param {CSSStyleDeclaration} style
   */
  const addTextNode = (node, style) => {
    if (style.whiteSpaceCollapse !== "collapse") return add(node.data, node);
    const words = node.data.replace(/[ \t\r\n\f]+/g, " ");
    if (words.startsWith(" ") && parts.at(-1) !== "\n") widenGap(" ");
    if (words === " " || !words) return;
    add(words.replace(/^ | $/g, ""), node);
    if (words.endsWith(" ")) widenGap(" ");
  };

  /**
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @param {Element | null} collapsed
   */
  const visit = (el, style, collapsed) => {
    if (skip?.(el)) return;
    const isShown = !collapsed && style.visibility === "visible";
    const replacement = isShown ? substitute?.(el, style) : null;
    if (replacement === "") return;
    const frame = frameIdOf(el);
    const edge = frame ? "\n" : gapAround(el, style.display);
    widenGap(edge);
    if (replacement) {
      add(replacement);
      widenGap(edge);
      return;
    }
    if (el.localName === "br") add("\n");
    if (isShown) {
      if (frame && hasArea(el)) add({ frame });
      if (el instanceof HTMLSelectElement || el instanceof HTMLTextAreaElement) add(fieldText(el));
    }
    forEachRenderedChild(el, style, collapsed, (node) => addTextNode(node, style), visit);
    widenGap(edge);
  };

  visit(root, getComputedStyle(root), null);
  return parts;
}

/**
 * Returns the visible text as one string, without the content of frames.
 * @param {Element} el
 */
export function plainText(el) {
  return renderedText(el)
    .filter((part) => typeof part === "string")
    .join("")
    .trim();
}
