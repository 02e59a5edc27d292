// Converts the rendered page to a tree of headings, lists, tables and text, from which Rust writes
// Markdown.

import { headingLevel, roleOf } from "../aria/roles.js";
import { isInline } from "../dom/boxes.js";
import { frameSlots, holdsFrame } from "../dom/frames.js";
import { isRendered } from "../dom/visibility.js";
import { forEachRenderedChild } from "../dom/walk.js";
import { normalizeSpace } from "../strings.js";
import { codeOf } from "../text/code.js";
import { contentSeparator, isAnnotation } from "../text/content.js";
import { formulaOf } from "../text/formulas.js";
import { fieldText } from "../text/rendered.js";
import { codeLanguage } from "./code-language.js";
import { deferredImageUrl, imageUrl } from "./images.js";
import { gridOf, isDataTable } from "./table.js";
import { absoluteUrl, linkLabel, linkUrl } from "./urls.js";

/** @import { Formula } from "../text/formulas.js" */
/** @import { Skip } from "../text/rendered.js" */

/**
 * The inline formatting of a piece of text.
 * @typedef {object} Marks
 * @property {string} [link]
 * @property {boolean} [strong]
 * @property {boolean} [emphasis]
 * @property {boolean} [struck]
 * @property {boolean} [code]
 */

/**
 * A node of the tree. Rust reads it as `markdown::Node`.
 * @typedef {object} Markup
 * @property {string} kind
 * @property {string} [text]
 * @property {string} [detail] Depends on the kind: a heading's level, an item's number, a code
 *   block's language, an image's address, a frame's id, or `display` for a formula on its own line.
 * @property {Marks} [marks]
 * @property {boolean} [ticked] The state of the checkbox that starts a list item.
 * @property {Markup[]} [children]
 */

/** Deeper structure is flattened, because Rust's JSON parser limits nesting. */
const MAX_MARKUP_DEPTH = 40;

/** @type {Record<string, keyof Marks>} */
const MARK_OF_TAG = {
  b: "strong",
  strong: "strong",
  i: "emphasis",
  em: "emphasis",
  s: "struck",
  del: "struck",
  code: "code",
  kbd: "code",
  samp: "code",
};

/** @type {Record<string, string>} */
const KIND_OF_TAG = {
  ul: "list",
  ol: "list",
  menu: "list",
  li: "item",
  blockquote: "quote",
  hr: "rule",
};

/**
 * Returns the nodes for an element and its content.
 * @param {Element} root
 * @param {Skip} [skip]
 */
export function markupOf(root, skip) {
  /**
   * The last text node, and its markup.
   * @type {{node: Text, markup: Markup} | undefined}
   */
  let last;
  /**
   * Maps an array of children to the list item that it belongs to.
   * @type {Map<Markup[], Markup>}
   */
  const items = new Map();

  /**
   * @param {Text} node
   * @param {string} text
   * @param {Marks} marks
   * @param {Markup[]} into
   */
  const addTextNode = (node, text, marks, into) => {
    if (!text) return;
    const separator = last && into.at(-1) === last.markup && contentSeparator(last.node, node);
    if (separator) {
      into.push({
        kind: "text",
        text: separator,
        marks: sharedMarks(last?.markup.marks ?? {}, marks),
      });
    }
    last = { node, markup: { kind: "text", text, marks } };
    into.push(last.markup);
  };

  /**
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @param {Element | null} collapsed
   * @param {Marks} marks
   * @param {number} depth
   * @param {Markup[]} into
   */
  const visit = (el, style, collapsed, marks, depth, into) => {
    if (skip?.(el) || (el !== root && isAnnotation(el))) return;
    const tag = el.localName;
    const shown = !collapsed && style.visibility === "visible";
    const link = linkUrl(el);
    if (Object.hasOwn(MARK_OF_TAG, tag)) marks = { ...marks, [MARK_OF_TAG[tag]]: true };
    if (link) marks = { ...marks, link };
    const item =
      shown && el instanceof HTMLInputElement && el.type === "checkbox" && items.get(into);
    if (item && into.every(isBlankMarkup)) item.ticked ??= el.checked;
    const leaves = shown && leafMarkup(el, style, marks);
    if (leaves) {
      into.push(...leaves);
      return;
    }
    if (shown && depth < MAX_MARKUP_DEPTH && isDataTable(el) && !laysOutCode(el)) {
      /**
       * @param {Element | undefined} part
       * @returns {Markup}
       */
      const contentOf = (part) => {
        /** @type {Markup[]} */
        const children = [];
        if (part) visit(part, getComputedStyle(part), null, marks, MAX_MARKUP_DEPTH, children);
        return { kind: "block", children };
      };
      const { heads, rows } = gridOf(el);
      const head = heads.map((text) => ({ kind: "block", children: [{ kind: "text", text }] }));
      const children = [head, ...rows.map((row) => row.map(contentOf))].map((cells) => ({
        kind: "block",
        children: cells,
      }));
      if (el instanceof HTMLTableElement && el.caption && isRendered(el.caption)) {
        into.push(contentOf(el.caption));
      }
      if (heads.length) {
        into.push({ kind: "table", children });
        return;
      }
    }

    const box = blockMarkup(el, style);
    const nests = box && box.kind !== "block" && depth < MAX_MARKUP_DEPTH;
    /** @type {Markup[]} */
    const children = nests ? [] : into;
    if (nests && box.kind === "item") items.set(children, box);
    const addBoundary = () => {
      if (box && !nests && into.at(-1)?.kind !== "block") into.push({ kind: "block" });
      // Adjacent buttons look separate even with no white space between them.
      if (!box && tag === "button") into.push({ kind: "text", text: " ", marks });
    };
    addBoundary();
    const before = children.length;
    forEachRenderedChild(
      el,
      style,
      collapsed,
      (node) => {
        const lines = style.whiteSpaceCollapse === "collapse" ? [node.data] : node.data.split("\n");
        for (const [index, line] of lines.entries()) {
          if (index) children.push({ kind: "break" });
          addTextNode(node, line, marks, children);
        }
      },
      (child, inner, hidden) =>
        visit(child, inner, hidden, marks, depth + (nests ? 1 : 0), children),
    );
    if (link && shown && children.slice(before).every(isBlankMarkup)) {
      children.push({ kind: "text", text: linkLabel(el), marks });
    }
    if (nests && el instanceof HTMLOListElement) {
      numberItems(
        el,
        children.filter((node) => node.kind === "item"),
      );
    }
    if (nests && (shown || children.length)) into.push({ ...box, children });
    addBoundary();
  };

  /** @type {Markup[]} */
  const nodes = [];
  visit(root, getComputedStyle(root), null, {}, 0, nodes);
  return nodes;
}

/**
 * Returns true if a table has no headers and holds several lines of code. A cell of a Markdown
 * table has only one line, so such a table is written as its blocks.
 * @param {Element} table
 */
function laysOutCode(table) {
  const blocks = [...table.querySelectorAll("pre")];
  return !table.querySelector("th") && blocks.some((pre) => pre.innerText.trim().includes("\n"));
}

/** @param {Markup} node */
function isBlankMarkup(node) {
  return node.kind === "block" || (node.kind === "text" && !node.text?.trim());
}

/**
 * Sets the number of each item of an ordered list. An item with a `value` attribute has its number
 * already.
 * @param {HTMLOListElement} list
 * @param {Markup[]} items
 */
function numberItems(list, items) {
  let next = list.reversed && !list.hasAttribute("start") ? items.length : list.start;
  for (const item of items) {
    item.detail ??= String(next);
    next = Number(item.detail) + (list.reversed ? -1 : 1);
  }
}

/**
 * Returns the formatting that two pieces of text have in common.
 * @param {Marks} a
 * @param {Marks} b
 * @returns {Marks}
 */
function sharedMarks(a, b) {
  return Object.fromEntries(
    Object.entries(a).filter(([name, value]) => Reflect.get(b, name) === value),
  );
}

/**
 * Returns the nodes for an element whose children are not walked, such as an image. Returns null
 * for any other element.
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 * @param {Marks} marks
 * @returns {Markup[] | null}
 */
function leafMarkup(el, style, marks) {
  if (holdsFrame(el)) return frameSlots(el).map(({ frame }) => ({ kind: "frame", detail: frame }));
  if (el.localName === "br") return [{ kind: "break" }];
  const formula = formulaOf(el);
  if (formula) return formulaMarkup(formula, marks);
  const code = codeOf(el, style);
  if (code !== null) return [{ kind: "code", text: code, detail: codeLanguage(el) }];
  if (el instanceof HTMLImageElement) return imageMarkup(el, marks);
  const isField = el instanceof HTMLSelectElement || el instanceof HTMLTextAreaElement;
  return isField ? [{ kind: "text", text: ` ${fieldText(el)} `, marks }] : null;
}

/**
 * @param {Formula} formula
 * @param {Marks} marks
 * @returns {Markup[]}
 */
function formulaMarkup({ text, isTex, isDisplay }, marks) {
  if (!text) return [];
  const kind = isTex ? "formula" : "text";
  if (!isDisplay) return [{ kind, text, marks }];
  return [{ kind: "block", children: [{ kind, text, marks, detail: "display" }] }];
}

/**
 * Returns the node for an image, or none for a decoration or a tracking pixel.
 * @param {HTMLImageElement} image
 * @param {Marks} marks
 * @returns {Markup[]}
 */
function imageMarkup(image, marks) {
  const text = normalizeSpace(image.alt);
  const source = imageUrl(image);
  if (!source) return [{ kind: "text", text, marks }];
  const awaitsSize = deferredImageUrl(image) || (image.loading === "lazy" && !image.complete);
  const isPixel = image.width <= 2 && (image.hasAttribute("width") || !awaitsSize);
  if (!text && (image.hasAttribute("alt") || isPixel)) return [];
  return [{ kind: "image", text, detail: absoluteUrl(image, source), marks }];
}

/**
 * Returns the node, without children, for a heading, list, item, quote or other block. Returns null
 * for an inline element.
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 * @returns {Markup | null}
 */
function blockMarkup(el, style) {
  const role = el.hasAttribute("role") ? roleOf(el) : "";
  if (role === "heading" || /^h[1-6]$/.test(el.localName)) {
    return { kind: "heading", detail: String(headingLevel(el)) };
  }
  const value = el.localName === "li" ? parseInt(el.getAttribute("value") ?? "") : NaN;
  if (!Number.isNaN(value) && el.closest("ol, ul, menu")?.localName === "ol") {
    return { kind: "item", detail: String(value) };
  }
  if (Object.hasOwn(KIND_OF_TAG, el.localName)) return { kind: KIND_OF_TAG[el.localName] };
  if (role === "list" || role === "listitem") return { kind: role === "list" ? "list" : "item" };
  return isInline(style.display) || style.display.startsWith("inline") ? null : { kind: "block" };
}
