// Translates presentation MathML to TeX, for a formula whose source is not in the page. Symbols
// stay Unicode characters, which KaTeX and MathJax accept.

import { normalizeSpace } from "../strings.js";

/** @type {Record<string, string>} */
const ACCENTS = {
  "^": "hat",
  ˆ: "hat",
  "~": "tilde",
  "˜": "tilde",
  "¯": "overline",
  "‾": "overline",
  "―": "overline",
  "˙": "dot",
  "¨": "ddot",
  "→": "vec",
  "\u20d7": "vec",
  "⏞": "overbrace",
};

const FUNCTION_NAME = /^(?:(?:arc)?(?:sin|cos|tan)|(?:sin|cos|tan)h|log|ln|exp|lim|min|max|det)$/;

/** Matches the operators whose limits are written as a subscript and a superscript. */
const TAKES_LIMITS =
  /^(?:[\u2211\u220f\u2210\u222b\u222e\u22c0\u22c1\u22c2\u22c3]|\\(?:lim|min|max) )$/;

/** @param {string} text */
function escapeTex(text) {
  return text.replace(/[\\{}#$%&_]/g, (c) => (c === "\\" ? "\\backslash " : `\\${c}`));
}

/**
 * Puts braces around anything longer than one character.
 * @param {string} tex
 */
function group(tex) {
  return [...tex].length === 1 || /^\\[a-z]+ $/.test(tex) ? tex : `{${tex}}`;
}

/** @param {Element} token An identifier, an operator or a number. */
function tokenToTex(token) {
  // The invisible operators, such as function application, have no spelling.
  const text = normalizeSpace(token.textContent.replace(/[\u2061-\u2064]/g, ""));
  if (FUNCTION_NAME.test(text)) return `\\${text} `;
  if (/^[a-z]{2,}$/i.test(text)) return `\\mathrm{${text}}`;
  const tex = escapeTex(text).replaceAll("\u2212", "-");
  const variant = token.getAttribute("mathvariant");
  if (variant === "double-struck") return `\\mathbb{${tex}}`;
  if (variant === "script") return `\\mathcal{${tex}}`;
  return variant === "bold" ? `\\mathbf{${tex}}` : tex;
}

/**
 * @param {Element} el
 * @returns {string}
 */
export function mathmlToTex(el) {
  const parts = [...el.children].map(mathmlToTex);
  const [first = "", second = "", third = ""] = parts;
  switch (el.localName) {
    case "mi":
    case "mn":
    case "mo":
      return tokenToTex(el);
    case "mtext":
    case "ms":
      return el.textContent.trim() ? `\\text{${escapeTex(el.textContent)}}` : "\\,";
    case "mspace":
      return "\\,";
    case "mphantom":
      return "";
    case "semantics":
    case "maction":
      return first;
    case "mfrac":
      return parseFloat(el.getAttribute("linethickness") ?? "") === 0
        ? `{${first} \\atop ${second}}`
        : `\\frac{${first}}{${second}}`;
    case "msqrt":
      return `\\sqrt{${parts.join("")}}`;
    case "mroot":
      return `\\sqrt[${second}]{${first}}`;
    case "msub":
      return `${group(first)}_${group(second)}`;
    case "msup":
      return `${group(first)}^${group(second)}`;
    case "msubsup":
    case "munderover":
      return `${group(first)}_${group(second)}^${group(third)}`;
    case "munder":
      return TAKES_LIMITS.test(first)
        ? `${first}_${group(second)}`
        : `\\underset{${second}}{${first}}`;
    case "mover":
      return Object.hasOwn(ACCENTS, second)
        ? `\\${ACCENTS[second]}{${first}}`
        : `\\overset{${second}}{${first}}`;
    case "mfenced": {
      const [open, close] = [el.getAttribute("open") ?? "(", el.getAttribute("close") ?? ")"];
      return escapeTex(open) + parts.join(",") + escapeTex(close);
    }
    case "mtable":
      return `\\begin{matrix}${parts.join(" \\\\ ")}\\end{matrix}`;
    case "mtr":
    case "mlabeledtr":
      return parts.join(" & ");
    default:
      return parts.length ? parts.join("") : escapeTex(el.textContent.trim());
  }
}
