// Accessible names, by the W3C "Accessible Name and Description Computation".

const NAMED_BY_CONTENT = setOf(
  "button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox menuitemradio option radio row rowheader switch tab tooltip treeitem",
);

/** Containers that do not lend their text to the name of the element around them. */
const KEEPS_ITS_TEXT = setOf("menu menubar listbox tree treegrid grid tablist toolbar dialog alertdialog navigation iframe");

/** The longest name that a line shows. Targets compare against the same shortened form. */
const NAME_LIMIT = 200;

/** @type {Map<string, string>} */
const CAPTION_OF = new Map([["fieldset", "legend"], ["table", "caption"], ["figure", "figcaption"], ["svg", "title"]]);

/**
 * @typedef {object} Naming
 * @property {Element} root The element being named.
 * @property {Set<Element>} seen
 * @property {boolean} referenced Inside an aria-labelledby target, where references are not followed again.
 * @property {boolean} hiddenToo Inside a label that is itself hidden.
 */

/** @param {Element} el @param {string} role */
function nameOf(el, role = roleOf(el)) {
  const naming = { root: el, seen: new Set(), referenced: false, hiddenToo: false };
  return tidyName(textAlternative(el, naming, role));
}

/** Icon fonts draw with private-use characters, which say nothing as text. @param {string} text */
function tidyName(text) {
  return shorten(fold(text.replace(/[\ue000-\uf8ff]/g, "")), NAME_LIMIT);
}

/** @param {Element} el @param {Naming} naming @param {string} role @returns {string} */
function textAlternative(el, naming, role = roleOf(el)) {
  const isRoot = el === naming.root;
  if (!naming.referenced && el.hasAttribute("aria-labelledby")) {
    const text = labelledBy(el).map((label) => labelText(label, { ...naming, referenced: true })).join(" ");
    if (text.trim()) return text;
  }
  if (naming.seen.has(el)) return "";
  naming.seen.add(el);
  const embedded = isRoot ? null : WIDGETS.has(role) || role === "progressbar" || role === "meter" ? shownValue(el, role) : null;
  if (embedded !== null) return embedded;
  const label = el.getAttribute("aria-label");
  if (label?.trim()) return label;
  const native = nativeName(el, naming);
  if (native.trim()) return native;
  if (!isRoot || naming.referenced || NAMED_BY_CONTENT.has(role)) {
    const content = contentName(el, naming);
    if (content.trim() || (content && !isRoot)) return content;
  }
  if (role === "none" || (!isRoot && role === "generic" && !naming.referenced)) return "";
  return el.getAttribute("title")?.trim() || el.getAttribute("placeholder") || el.getAttribute("aria-placeholder") || "";
}

/** A script can name the labels without ids, and leaves the attribute empty. @param {Element} el */
function labelledBy(el) {
  return el.getAttribute("aria-labelledby") === "" ? [...(el.ariaLabelledByElements ?? [])] : referencedBy(el, "aria-labelledby");
}

/** A custom element can take part in forms, and so have labels. @param {Element} el */
function nativeLabels(el) {
  return "labels" in el || el.localName.includes("-") ? labelsOf(el) : [];
}

/** @param {Element} label @param {Naming} naming */
function labelText(label, naming) {
  // A page hidden behind a modal hides control and label alike, which must not change the name.
  const shown = label.checkVisibility({ visibilityProperty: true }) && (label.closest("[aria-hidden=true]")?.contains(naming.root) ?? true);
  return textAlternative(label, { ...naming, hiddenToo: !shown });
}

/** The name that HTML itself gives: a label, a caption, alt text or a button's value. @param {Element} el @param {Naming} naming */
function nativeName(el, naming) {
  const labels = nativeLabels(el).map((label) => labelText(label, naming)).join(" ");
  if (labels.trim()) return labels;
  if (el instanceof HTMLInputElement) {
    if (el.type === "image") return el.alt || el.value || el.title || "Submit";
    if (el.type === "file") return el.title || "Choose File";
    if (el.type === "submit" || el.type === "reset") return el.getAttribute("value") ?? (el.type === "reset" ? "Reset" : "Submit");
    return el.type === "button" ? el.value : "";
  }
  if (el.localName === "img" || el.localName === "area") return el.getAttribute("alt") ?? "";
  if (el.localName === "option" || el.localName === "optgroup") return el.getAttribute("label") ?? "";
  const tag = CAPTION_OF.get(el.localName);
  const caption = tag && el.querySelector(`:scope > ${tag}`);
  if (!caption) return "";
  return tag === "title" ? (caption.textContent ?? "") : labelText(caption, naming);
}

/** @param {Element} el @param {Naming} naming @param {boolean} invisible Its own text is, though a child may be visible again. */
function contentName(el, naming, invisible = false) {
  if (OPAQUE.has(el.localName)) return "";
  let text = generatedText(el, "::before");
  for (const child of childrenOf(el)) {
    if (text.length > 4 * NAME_LIMIT && fold(text).length > NAME_LIMIT) break;
    if (child instanceof Text && !invisible) text += child.data;
    if (!(child instanceof Element)) continue;
    const style = getComputedStyle(child);
    const hidden = style.display === "none" || child.getAttribute("aria-hidden") === "true";
    const role = roleOf(child);
    if ((hidden && !naming.hiddenToo) || KEEPS_ITS_TEXT.has(role) && child.localName !== "select") continue;
    if (role === "group" && roleOf(naming.root) === "treeitem") continue;
    const part = style.visibility === "visible" || naming.hiddenToo ? textAlternative(child, naming, role) : contentName(child, naming, true);
    const apart = !isInline(style.display) || child.localName === "br" || role === "img" || child.hasAttribute("aria-label");
    text += apart ? ` ${part} ` : part;
  }
  return text + generatedText(el, "::after");
}

/** Whether the document's styles may generate content, known for one call. @type {boolean | null} */
let generatesContent = null;

/** Asking for a pseudo-element's style is slow, so it is skipped where no rule could give it content. @param {Element} el @param {string} pseudo */
function generatedText(el, pseudo) {
  if (generatesContent === null) {
    generatesContent = [...document.styleSheets, ...document.adoptedStyleSheets].some(mayGenerate);
    queueMicrotask(() => (generatesContent = null));
  }
  if (!generatesContent && el.getRootNode() === document && !shadowOf(el)) return "";
  const style = getComputedStyle(el, pseudo);
  const content = style.content;
  if (!content.includes('"') || style.display === "none" || style.visibility !== "visible") return "";
  const tokens = content.match(/url\("(?:[^"\\]|\\.)*"\)|"(?:[^"\\]|\\.)*"|\//g) ?? [];
  const strings = tokens.slice(tokens.findIndex((token) => token === "/") + 1).filter((token) => token.startsWith('"'));
  const text = strings.map((token) => token.slice(1, -1).replace(/\\[\da-f]{1,6} ?/g, " ").replace(/\\(.)/g, "$1")).join("");
  return isInline(style.display) ? text : ` ${text} `;
}

/** @param {CSSStyleSheet | CSSRule} holder @returns {boolean} */
function mayGenerate(holder) {
  if (holder instanceof CSSImportRule) return true;
  if (holder instanceof CSSStyleRule && /:(before|after)/.test(holder.selectorText)) return true;
  try {
    return "cssRules" in holder && [.../** @type {CSSRuleList} */ (holder.cssRules)].some(mayGenerate);
  } catch {
    return true; // Another origin's sheet cannot be read.
  }
}

/** A clue to what a nameless icon does, from the words that its developer gave it. @param {Element} el */
function hintOf(el) {
  for (const part of [el, ...[...el.querySelectorAll("svg, use, i, img, span")].slice(0, 4)]) {
    const icon = /(?:^|\s)(?:fa|bi|mdi|icon|lucide|glyphicon)-(?!(?:solid|regular|light|fw|lg|sm|button)\b)([\w-]+)/.exec(part.getAttribute("class") ?? "");
    const words = icon?.[1] ?? ["data-testid", "data-icon", "name", "id", "href"].map((name) => part.getAttribute(name)).find(Boolean);
    if (words && /[a-z]{3}/i.test(words)) return shorten(fold(words), 40);
  }
  return undefined;
}
