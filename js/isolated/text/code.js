// Recognises blocks of code, and reads them line by line without their line numbers.
//
// Highlighters put the numbers in one of three places: at the start of each line, in a cell of each
// row of a table, or all together in a column beside the code.

import { isInline } from "../dom/boxes.js";
import { forEachRenderedChild } from "../dom/walk.js";

const GUTTER_CLASS = /lines?[-_]?n(?:o|um)|gutter|(?:^|[\s-])(?:lnt?|lnum)(?:$|[\s-])/i;
const CODE_CLASS = /code|highlight|hljs|source|\bcm-content|\bview-lines/i;
const MONOSPACE_FONT = /mono|courier|consol|menlo|monaco/i;

/** What a block of code never has in it, unless it is a `<pre>`. */
const PROSE_SELECTOR = "p, h1, h2, h3, h4, h5, h6, th, img, iframe, blockquote";

/** @param {Element} el */
function classOf(el) {
  return el.getAttribute("class") ?? "";
}

/**
 * Returns true if an element has no text but numbers.
 * @param {Element} el
 */
function hasOnlyNumbers(el) {
  return /^[\d\s.:|]*$/.test(el.textContent);
}

/**
 * Returns true if an element shows two or more numbers that count up, and nothing else.
 * @param {Element} el
 */
function countsLines(el) {
  if (!(el instanceof HTMLElement) || !hasOnlyNumbers(el)) return false;
  const numbers = el.innerText.trim().split(/\s*\n\s*/);
  return numbers.length > 1 && numbers.every((n, index) => +n === +numbers[0] + index);
}

/**
 * Returns true if an element is set as code, or holds nothing but an element that is.
 * @param {Element | null} el
 * @returns {boolean}
 */
function isSetAsCode(el) {
  if (!el) return false;
  const { whiteSpaceCollapse, fontFamily } = getComputedStyle(el);
  const keepsSpaces = whiteSpaceCollapse === "preserve" || whiteSpaceCollapse === "break-spaces";
  const signs = [keepsSpaces, MONOSPACE_FONT.test(fontFamily), CODE_CLASS.test(classOf(el))];
  if (el.localName === "pre" || signs.filter(Boolean).length > 1) return true;
  const inner = el.firstElementChild;
  return inner?.textContent.trim() === el.textContent.trim() && isSetAsCode(inner);
}

/**
 * Returns true if the element holds the line numbers of the code that comes after it.
 * @param {Element} el
 */
export function isGutterBesideCode(el) {
  const isNamed = GUTTER_CLASS.test(classOf(el));
  if (!isNamed && el.localName !== "pre") return false;
  const next = el.nextElementSibling;
  if (!next || !hasOnlyNumbers(el) || !isSetAsCode(next)) return false;
  if (isNamed) return true;
  // Code that prints numbers may be followed by more code, but then not at its side.
  return (
    countsLines(el) && next.getBoundingClientRect().top < el.getBoundingClientRect().bottom - 2
  );
}

/**
 * Returns the cells that hold the code, if a table is code with its line numbers.
 * @param {HTMLTableElement} table
 */
function codeCells(table) {
  const cells = [];
  let hasGutter = false;
  let lastNumber = 0;
  for (const row of table.rows) {
    const gutters = [...row.cells];
    const cell = gutters.pop();
    if (!cell || cell.localName === "th" || !gutters.every(hasOnlyNumbers)) return null;
    cells.push(cell);
    if (!gutters.length) continue;
    const number = Number(gutters[0].textContent);
    hasGutter ||=
      gutters.some((gutter) => GUTTER_CLASS.test(classOf(gutter)) || countsLines(gutter)) ||
      gutters[0].hasAttribute("data-line-number") ||
      (lastNumber > 0 && number === lastNumber + 1);
    lastNumber = number;
  }
  const written = cells.filter((cell) => cell.textContent.trim());
  return hasGutter && written.length && written.every(isSetAsCode) ? cells : null;
}

/**
 * Returns true if an element at the start of a line of code is that line's number.
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 * @param {CSSStyleDeclaration} parentStyle
 */
function isLineNumber(el, style, parentStyle) {
  if (!hasOnlyNumbers(el) || !/\d/.test(el.textContent)) return false;
  if (style.userSelect === "none" && parentStyle.userSelect !== "none") return true;
  if (el.ariaHidden === "true") return true;
  if (el.localName !== "code" && GUTTER_CLASS.test(classOf(el))) return true;
  // With no such sign, it has to be set apart, and count on from the number of a line next to it.
  const spacing = parseFloat(style.marginRight) + parseFloat(style.paddingRight);
  if (isInline(style.display) && !spacing) return false;
  return /** @type {const} */ (["previousElementSibling", "nextElementSibling"]).some((side) => {
    let peer = el[side];
    while (peer && !haveSameStyle(peer, el)) peer = peer[side];
    if (!peer || !hasOnlyNumbers(peer)) peer = el.parentElement?.[side]?.firstElementChild ?? null;
    // Elements that have nothing after them on their lines are the lines themselves.
    if (!peer || !(el.nextSibling || peer.nextSibling)) return false;
    if (peer.parentNode === el.parentNode && style.display === "block") return false;
    return Math.abs(Number(peer.textContent) - Number(el.textContent)) === 1;
  });
}

/**
 * @param {Element} a
 * @param {Element} b
 */
function haveSameStyle(a, b) {
  return classOf(a) === classOf(b) && a.getAttribute("style") === b.getAttribute("style");
}

/**
 * Returns true if a box with this style sets its children side by side.
 * @param {CSSStyleDeclaration} style
 */
function isRow({ display, flexDirection }) {
  if (display.endsWith("flex")) return flexDirection.startsWith("row");
  return display === "table-row";
}

/**
 * Returns true if an element in a block of code starts a line of its own.
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 * @param {CSSStyleDeclaration} parentStyle
 */
function isLineBox(el, style, parentStyle) {
  const { display } = style;
  if (isInline(display) || display.startsWith("inline")) return false;
  if (style.float !== "none" || isRow(parentStyle)) return false;
  // An empty box that is laid over the code marks a line, and is not one.
  return style.position !== "absolute" || el.textContent !== "";
}

/**
 * Returns the lines of code in an element. A line may be ended by a newline, a `<br>`, the end of a
 * block, or several of those at once.
 * @param {Element} root
 */
function linesIn(root) {
  let code = "";
  let isLineStart = true;
  /** True if the end of a block has just ended a line, so that a newline after it adds nothing. */
  let followsBlock = false;
  /** @param {string} text */
  const write = (text) => {
    if (followsBlock && text.startsWith("\n")) text = text.slice(1);
    followsBlock = false;
    code += text;
    if (text) isLineStart = text.endsWith("\n");
  };
  /**
   * @param {Text} node
   * @param {CSSStyleDeclaration} style
   */
  const writeNode = ({ data }, style) => {
    // Reading a style is slow, and most tokens are the same in any.
    if (!/\s/.test(data)) return write(data);
    const isBlank = !/[^ \t\r\n]/.test(data);
    if (style.whiteSpaceCollapse === "collapse") {
      if (!isBlank || !isLineStart) write(data.replace(/[ \t\r\n]+/g, " "));
    } else if (
      !isBlank ||
      !data.includes("\n") ||
      !/flex|grid|table(?!-cell)/.test(style.display)
    ) {
      write(data);
    }
  };
  /**
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @param {Element | null} collapsed
   * @param {boolean} isLine
   */
  const visit = (el, style, collapsed, isLine) => {
    if (isLine && !isLineStart) write("\n");
    if (isLine || el.localName === "br") followsBlock = false;
    if (el.localName === "br") return write("\n");
    const start = code.length;
    forEachRenderedChild(
      el,
      style,
      collapsed,
      (node) => writeNode(node, style),
      (child, inner, hidden) => {
        if (child.localName === "button" || isGutterBesideCode(child)) return;
        if (isLineStart && isLineNumber(child, inner, style)) return;
        visit(child, inner, hidden, isLineBox(child, inner, style));
      },
    );
    if (!isLine) return;
    const isEmptyLine = code.length === start && el.nextElementSibling?.localName === el.localName;
    if (!isLineStart || (isEmptyLine && !collapsed && style.visibility === "visible")) write("\n");
    followsBlock = true;
  };
  visit(root, getComputedStyle(root), null, false);
  return code
    .replace(/\n$/, "")
    .replace(/^[ \u00a0]$|\u200b/gm, "")
    .replaceAll("\u00a0", " ");
}

/**
 * Returns true if an element other than a `<pre>` is a block of code.
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 */
function isCodeBlock(el, style) {
  const tag = el.localName;
  if (tag !== "code" && tag !== "div" && tag !== "samp" && tag !== "xmp") return false;
  const keepsSpaces = style.whiteSpaceCollapse !== "collapse";
  const isNamed = tag !== "div" || CODE_CLASS.test(classOf(el));
  if (!keepsSpaces && !isNamed) return false;
  if (isInline(style.display) && !(keepsSpaces && /\S\n.*\S/s.test(el.textContent))) return false;
  // Messages and comments often keep their spaces too, but they wrap, and are not set in monospace.
  const isMonospace = MONOSPACE_FONT.test(style.fontFamily);
  const isIndented = style.whiteSpace === "pre" && /\S\n+[ \t]+\S/.test(el.textContent);
  if (!isMonospace && !isIndented) return false;
  if (!isNamed && style.whiteSpace !== "pre" && el.querySelector("a")) return false;
  if (el.querySelector(PROSE_SELECTOR) || el.querySelector("table, pre:only-of-type")) return false;
  return linesIn(el).trim().includes("\n") || (tag === "code" && style.display === "block");
}

/**
 * Returns the code that an element shows, or null if it is not a block of code.
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 * @returns {string | null}
 */
export function codeOf(el, style) {
  if (el instanceof HTMLTableElement) {
    const cells = codeCells(el)?.filter((cell) => cell.checkVisibility());
    return cells ? cells.map(linesIn).join("\n") : null;
  }
  if (el.localName !== "pre") return isCodeBlock(el, style) ? linesIn(el) : null;
  const table = el.querySelector("table");
  return (table && codeOf(table, style)) ?? linesIn(el);
}
