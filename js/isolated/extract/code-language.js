// Finds the language that a highlighter has noted for a block of code.

import { parentOf } from "../dom/tree.js";

/** How many ancestors of a block may be the highlighter's wrappers. */
const MAX_WRAPPERS = 3;

/** The ways in which a class attribute names a language. */
const LANGUAGE_CLASSES = [
  /\blang(?:uage)?-([\w+#-]+)/,
  /\bhighlight-(?:source-)?(?!default|none|wrap|container|line)([\w+#-]+)/,
  /^(?:sourceCode|highlight|brush:) (?!highlight|notranslate)([\w+#-]+)/,
];

/**
 * Returns the language of a block of code, if it, its `<code>` or a wrapper names one.
 * @param {Element} block
 */
export function codeLanguage(block) {
  const holders = [block, ...[...block.querySelectorAll("code")].slice(0, 2)];
  let wrapper = parentOf(block);
  for (let depth = 0; wrapper && depth < MAX_WRAPPERS; depth++, wrapper = parentOf(wrapper)) {
    // Further out, `lang-en` is the language of the page.
    if (wrapper === document.body || wrapper.querySelector("p, h1, h2, h3")) break;
    holders.push(wrapper);
  }
  for (const el of holders) {
    const stated = el.getAttribute("data-language") ?? el.getAttribute("data-lang") ?? "";
    if (/^[\w+#-]+$/.test(stated)) return stated;
    for (const pattern of LANGUAGE_CLASSES) {
      const match = pattern.exec(el.getAttribute("class") ?? "");
      if (match) return match[1];
    }
  }
  return undefined;
}
