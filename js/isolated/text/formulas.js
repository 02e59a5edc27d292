// Recognises formulas. A typesetter draws one as many small boxes, and keeps its source or a MathML
// twin beside them, so reading it as text would give it twice and in pieces.

import { normalizeSpace } from "../strings.js";
import { mathmlToTex } from "./mathml.js";

/**
 * @typedef {object} Formula
 * @property {string} text It is empty for a preview of a formula that is drawn next to it.
 * @property {boolean} isTex False if the page has only the characters that it draws.
 * @property {boolean} isDisplay It has a line of its own.
 */

/** The classes of KaTeX, MathJax 2, MediaWiki, Sphinx, Pandoc and WordPress. */
const FORMULA_CLASS =
  /(?:^|\s)(katex|MathJax(?:_CHTML|_SVG|_MathML|_Preview)?|mwe-math-element|math|latex)(?:\s|$)/;

const DISPLAY_SELECTOR = ".katex-display, .MathJax_Display, .MJXc-display, [display=true]";

/** Matches TeX in its delimiters, as a page has it before a typesetter runs. */
const DELIMITED_TEX = /^\s*(?:\\\((.*)\\\)|\\\[(.*)\\\]|\$\$(.*)\$\$)\s*$/s;

/**
 * Returns TeX as one line, without comments and without the style that MediaWiki puts around it.
 * @param {string} tex
 * @param {boolean} isDisplay
 * @returns {Formula}
 */
function texFormula(tex, isDisplay) {
  const line = normalizeSpace(tex.replace(/(?<!\\)%.*\n/g, "\n"));
  const text = line.replace(/^\{\\(?:display|text)style (.*)\}$/, "$1").trim();
  return { text, isTex: true, isDisplay };
}

/**
 * Returns the TeX that a `<math>` element was made from, or else a translation of it.
 * @param {Element} math
 */
function texOfMath(math) {
  const annotation = math.querySelector('annotation[encoding*="tex" i]:not([encoding^=text])');
  const stated = math.getAttribute("data-latex") ?? math.getAttribute("alttext");
  return annotation?.textContent || stated || mathmlToTex(math);
}

/**
 * Returns the characters that a formula draws. MathJax 3 draws them from a class or an attribute.
 * @param {Element} el
 */
function drawnCharacters(el) {
  let text = "";
  for (const glyph of el.querySelectorAll("mjx-c, [data-c]")) {
    const code = glyph.getAttribute("data-c") ?? /mjx-c([\dA-F]+)/.exec(glyph.className)?.[1];
    const point = parseInt(code ?? "", 16);
    if (point <= 0x10ffff) text += String.fromCodePoint(point).normalize("NFKC");
  }
  return normalizeSpace(text || el.textContent);
}

/**
 * Reads the element in which a typesetter has drawn a formula.
 * @param {Element} el
 * @returns {Formula}
 */
function typesetFormula(el) {
  const math = el.localName === "math" ? el : el.querySelector("math");
  const isDisplay =
    math?.getAttribute("display") === "block" || el.closest(DISPLAY_SELECTOR) !== null;
  // MathJax 2 keeps the source in a script, whose id it gives to the drawing with a suffix.
  const script = el.id.endsWith("-Frame") && document.getElementById(el.id.slice(0, -6));
  const type = (script && script.getAttribute("type")) || "";
  if (script && type.startsWith("math/tex")) {
    return texFormula(script.textContent, type.includes("display"));
  }
  const tex =
    el
      .querySelector(":is(mjx-math, [data-mml-node=math])[data-latex]")
      ?.getAttribute("data-latex") ||
    (math && texOfMath(math)) ||
    el.querySelector("img")?.alt;
  if (tex) return texFormula(tex, isDisplay);
  return { text: el.ariaLabel ?? drawnCharacters(el), isTex: false, isDisplay };
}

/**
 * Reads an element that is marked as a formula, and holds its source or a picture of it. Returns
 * null if it holds anything else, such as a typesetter's drawing.
 * @param {Element} el
 */
function sourceFormula(el) {
  if (el instanceof HTMLImageElement) return el.alt ? texFormula(el.alt, false) : null;
  const image = el.textContent.trim() ? null : el.querySelector(":scope > p > img:only-child");
  if (image instanceof HTMLImageElement && image.alt) return texFormula(image.alt, true);
  const match = el.childElementCount ? null : DELIMITED_TEX.exec(el.textContent);
  return match && texFormula(match[1] ?? match[2] ?? match[3], match[1] === undefined);
}

/**
 * Returns the formula that an element is, or null.
 * @param {Element} el
 * @returns {Formula | null}
 */
export function formulaOf(el) {
  if (el.localName === "math" || el.localName === "mjx-container") return typesetFormula(el);
  const name = FORMULA_CLASS.exec(el.getAttribute("class") ?? "")?.[1];
  // A class such as `katex` may also mark a whole text as one that has formulas.
  if (!name || el.querySelector(":scope > :is(h1, h2, h3, p + p, .katex)")) return null;
  if (name === "math" || name === "latex") return sourceFormula(el);
  if (name !== "MathJax_Preview") return typesetFormula(el);
  const next = el.nextElementSibling;
  if (next?.matches('script[type^="math/tex"]')) {
    return texFormula(next.textContent, next.matches("[type*=display]"));
  }
  return next?.matches("[class*=MathJax], .MJXc-display")
    ? { text: "", isTex: false, isDisplay: false }
    : null;
}
