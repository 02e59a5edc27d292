// Reads what stands beside an element: the pieces of text and the fields among its siblings.

import { cachedForCall } from "../cache.js";
import { boxesOf } from "../dom/boxes.js";
import { clickSurfaceOf } from "../dom/labels.js";
import { childrenOf, matchesSelector, nodeProperty } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { OPAQUE_TAGS } from "../dom/walk.js";
import { normalizeSpace } from "../strings.js";
import { plainText, renderedText } from "../text/rendered.js";
import { separatorBetween } from "../text/separator.js";
import { isIconFontText } from "./text-alternative.js";

export const FIELD_SELECTOR =
  "input:not([type=hidden], [type=submit], [type=button], [type=reset], [type=image]), select, " +
  "textarea, [role=textbox], [role=searchbox], [role=combobox], [role=spinbutton], [role=slider], " +
  "[role=checkbox], [role=radio], [role=switch]";

/** Elements whose text labels nothing. */
const NO_LABEL_SELECTOR =
  `${FIELD_SELECTOR}, h1, button, output, svg, nav, [role=button], [role=toolbar], [role=tablist], ` +
  "[role=listbox], [role=menu], [role=tooltip], [role=alert], [role=status], [aria-live]";

/** Controls other than fields that may head a block, and have their choice listed below them. */
const TRIGGER_SELECTOR = "button, [role=button], [role=menu]";

const MAX_SIBLINGS = 16;
const MAX_ELEMENTS = 60;

/**
 * One block beside an element, or one stretch of inline content.
 * @typedef {object} Neighbour
 * @property {string} text Its first line.
 * @property {DOMRect} box
 * @property {Element} [el] The element, unless it is a stretch of inline content.
 * @property {Element} [label] The label element that the text comes from.
 * @property {Element} [field] A visible field in it.
 * @property {Element} [hiddenField] A field in it that nobody sees.
 * @property {boolean} [large] It is no label but a part of the page of its own, because it holds
 *   too much or begins with a control.
 */

/**
 * Returns the first line of an element's text, without the parts that cannot be a label.
 * @param {Element} el
 * @param {boolean} withLinks
 */
export function labelLine(el, withLinks) {
  /** @param {Element} part */
  const skip = (part) =>
    matchesSelector(part, NO_LABEL_SELECTOR) ||
    (!withLinks && matchesSelector(part, "a[href]")) ||
    isIconFontText(part);
  const parts = renderedText(el, skip, separatorBetween);
  const text = parts.filter((part) => typeof part === "string").join("");
  const lines = text.split(/[\n\t]/).filter((line) => line.trim());
  return lines.find((line) => /\p{L}/u.test(line)) ?? lines[0] ?? "";
}

/**
 * Returns the neighbours on one side of an element, nearest first.
 * @param {Element} el
 * @param {"previousSibling" | "nextSibling"} side
 * @param {boolean} ofToggle True beside a checkbox or radio button, whose label may also be a link
 *   or a bare number.
 */
export function neighboursOf(el, side, ofToggle) {
  /** @type {Neighbour[]} */
  const found = [];
  /** @type {Neighbour | null} */
  let stretch = null;
  let node = nodeProperty(/** @type {Node} */ (el), side);
  for (let count = 0; node && count < MAX_SIBLINGS; count++, node = nodeProperty(node, side)) {
    if (!(node instanceof Element || node instanceof Text)) continue;
    if (nodeProperty(node, "assignedSlot") !== nodeProperty(el, "assignedSlot")) continue;
    const next = { ...(ofToggle ? describeWithLinks(node) : describeWithoutLinks(node)) };
    if (next.el) {
      stretch = null;
      found.push(next);
      if (next.large) break;
    } else if (stretch) {
      stretch.text = side === "nextSibling" ? stretch.text + next.text : next.text + stretch.text;
      stretch.box = union([stretch.box, next.box]);
    } else {
      found.push((stretch = next));
    }
  }
  for (const each of found) {
    const isLabel = (ofToggle || each.label ? /[\p{L}\p{N}]/u : /\p{L}/u).test(each.text);
    each.text = isLabel ? normalizeSpace(each.text).replace(/ ([.,:;!?])(?= |$)/g, "$1") : "";
  }
  return found.filter((each) => each.text || each.field || each.hiddenField || each.large);
}

// In a long form, each node is a neighbour of many fields.
const describeWithLinks = cachedForCall((/** @type {Element | Text} */ node) =>
  describe(node, true),
);
const describeWithoutLinks = cachedForCall((/** @type {Element | Text} */ node) =>
  describe(node, false),
);

/**
 * @param {Element | Text} node
 * @param {boolean} withLinks
 * @returns {Neighbour}
 */
function describe(node, withLinks) {
  if (node instanceof Text) return { text: node.data, box: union(boxesOf(node)) };
  const parts = [node];
  for (const part of parts) {
    if (parts.length > MAX_ELEMENTS) {
      return { text: "", box: node.getBoundingClientRect(), el: node, large: isVisible(node) };
    }
    if (OPAQUE_TAGS.has(part.localName) || part instanceof SVGElement) continue;
    for (const child of childrenOf(part)) if (child instanceof Element) parts.push(child);
  }
  const fields = parts.filter((part) => matchesSelector(part, FIELD_SELECTOR));
  const field = fields.find(isInUse);
  const hiddenField = field ? undefined : fields[0];
  if (!isVisible(node) && node.localName !== "br") {
    return { text: "", box: new DOMRect(), el: hiddenField && node, hiddenField };
  }
  const label = parts.find(
    (part) =>
      /(^|-)(label|legend)$/.test(part.localName) && isVisible(part) && labelLine(part, true),
  );
  const text = labelLine(label ?? node, withLinks || label !== undefined);
  const box = union(boxesOf(label ?? node));
  if (text && !label && !field && beginsWithTrigger(node, parts)) {
    return { text: "", box, el: node, large: true };
  }
  const isInlineText =
    !label &&
    !fields.length &&
    node.localName !== "br" &&
    getComputedStyle(node).display === "inline";
  if (isInlineText) return { text: text && ` ${text} `, box };
  return { text, box, el: node, label, field, hiddenField };
}

/**
 * Returns true if an element's first words are those of a control, so that the rest is about that.
 * @param {Element} el
 * @param {Element[]} parts Its descendants.
 */
function beginsWithTrigger(el, parts) {
  const trigger = parts.find((part) => matchesSelector(part, TRIGGER_SELECTOR) && isVisible(part));
  const words = trigger ? normalizeSpace(plainText(trigger)) : "";
  return /\p{L}{2}/u.test(words) && normalizeSpace(plainText(el)).startsWith(words);
}

/**
 * Returns true if a field is one that a person uses, and not the hidden store of a widget.
 * @param {Element} field
 */
export function isInUse(field) {
  const surface = clickSurfaceOf(field);
  const { width, height } = surface.getBoundingClientRect();
  return field.ariaHidden !== "true" && width > 1 && height > 1 && isVisible(surface);
}

/**
 * Returns the smallest box around some boxes.
 * @param {DOMRect[]} boxes
 */
export function union(boxes) {
  const drawn = boxes.filter((box) => box.height > 0);
  if (!drawn.length) return new DOMRect();
  const left = Math.min(...drawn.map((box) => box.left));
  const top = Math.min(...drawn.map((box) => box.top));
  const right = Math.max(...drawn.map((box) => box.right));
  const bottom = Math.max(...drawn.map((box) => box.bottom));
  return new DOMRect(left, top, right - left, bottom - top);
}

/**
 * Returns true if two boxes are side by side, or overlap.
 * @param {DOMRect} a
 * @param {DOMRect} b
 */
export function areLevel(a, b) {
  return Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) >= Math.min(a.height, b.height) / 3;
}
