// Reads the text that CSS adds with `::before` and `::after`.

import { isInline } from "../dom/boxes.js";
import { shadowOf } from "../dom/tree.js";

/**
 * Whether the document's style sheets may generate content. Cached until the running call ends.
 * @type {boolean | null}
 */
let generatesContent = null;

/**
 * Returns the text of a pseudo-element. Reading its style is slow, so that is skipped where no rule
 * could give it content.
 * @param {Element} el
 * @param {string} pseudo
 */
export function generatedText(el, pseudo) {
  if (generatesContent === null) {
    generatesContent = [...document.styleSheets, ...document.adoptedStyleSheets].some(mayGenerate);
    queueMicrotask(() => (generatesContent = null));
  }
  if (!generatesContent && el.getRootNode() === document && !shadowOf(el)) return "";
  const style = getComputedStyle(el, pseudo);
  const content = style.content;
  if (!content.includes('"') || style.display === "none" || style.visibility !== "visible") {
    return "";
  }
  const tokens = content.match(/url\("(?:[^"\\]|\\.)*"\)|"(?:[^"\\]|\\.)*"|\//g) ?? [];
  // The strings after a slash are alternative text, which replaces what comes before it.
  const strings = tokens
    .slice(tokens.findIndex((token) => token === "/") + 1)
    .filter((token) => token.startsWith('"'));
  const text = strings
    .map((token) =>
      token
        .slice(1, -1)
        .replace(/\\[\da-f]{1,6} ?/g, " ")
        .replace(/\\(.)/g, "$1"),
    )
    .join("");
  return isInline(style.display) ? text : ` ${text} `;
}

/**
 * Returns true unless the sheet or rule is known to have no `::before` or `::after` selector.
 * @param {CSSStyleSheet | CSSRule} holder
 * @returns {boolean}
 */
function mayGenerate(holder) {
  if (holder instanceof CSSImportRule) return true;
  if (holder instanceof CSSStyleRule && /:(before|after)/.test(holder.selectorText)) return true;
  try {
    return (
      "cssRules" in holder && [.../** @type {CSSRuleList} */ (holder.cssRules)].some(mayGenerate)
    );
  } catch {
    return true; // Another origin's sheet cannot be read.
  }
}
