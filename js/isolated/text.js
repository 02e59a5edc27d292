// The text that an element shows: hidden parts left out, shadow roots included.

/** Where a child frame's content belongs. The caller fetches it from that frame. @typedef {{frame: string}} FrameSlot */

/**
 * Visits the drawn children of an element, with the text nodes that are visible.
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 * @param {Element | null} collapsed The ancestor that hides this element, if any.
 * @param {(text: Text) => void} onText
 * @param {(child: Element, style: CSSStyleDeclaration, collapsed: Element | null) => void} onElement
 */
function eachDrawn(el, style, collapsed, onText, onElement) {
  if (OPAQUE.has(el.localName) || style.contentVisibility === "hidden") return;
  if (!collapsed && collapses(el, style)) collapsed = el;
  let showsText;
  for (const child of childrenOf(el)) {
    if (child instanceof Text) {
      if ((showsText ??= !collapsed && style.visibility === "visible")) onText(child);
    } else if (child instanceof Element) {
      const inner = getComputedStyle(child);
      if (inner.display !== "none") onElement(child, inner, collapsed && escapes(inner, collapsed) ? null : collapsed);
    }
  }
}

/** @typedef {(el: Element) => boolean} Skip */

/** What to write between two texts that have no white space between them. @typedef {(first: Text, second: Text) => string} Seam */

/** Blocks start lines, paragraphs leave a blank one, and tabs separate cells. @param {Element} root @param {Skip} [skip] @param {Seam} [seam] */
function renderedText(root, skip, seam) {
  /** @type {(string | FrameSlot)[]} */
  const parts = [];
  let gap = "";
  /** The node that the last part came from. @type {Text | undefined} */
  let last;
  /** @param {string} wanted */
  const separate = (wanted) => {
    const strength = ["", " ", "\t", "\n", "\n\n"];
    if (strength.indexOf(wanted) > strength.indexOf(gap)) gap = wanted;
  };
  /** @param {string | FrameSlot} part @param {Text} [node] */
  const add = (part, node) => {
    if (seam && !gap && last && node) gap = seam(last, node);
    parts.push(parts.length ? gap : "", part);
    gap = "";
    if (part) last = node;
  };
  /** @param {Element} el @param {CSSStyleDeclaration} style @param {Element | null} collapsed */
  const visit = (el, style, collapsed) => {
    if (skip?.(el)) return;
    const display = style.display;
    const edge = isInline(display) || display.startsWith("inline") ? "" : display === "table-cell" ? "\t" : el.localName === "p" ? "\n\n" : "\n";
    const frame = frameIds.get(el);
    separate(frame ? "\n" : edge);
    if (el.localName === "br") add("\n");
    if (!collapsed && style.visibility === "visible") {
      if (frame && hasArea(el)) add({ frame });
      if (el instanceof HTMLSelectElement || el instanceof HTMLTextAreaElement) add(shownValue(el, "") ?? "");
    }
    eachDrawn(el, style, collapsed, (text) => {
      if (style.whiteSpaceCollapse !== "collapse") return add(text.data, text);
      const words = text.data.replace(/[ \t\r\n\f]+/g, " ");
      if (words.startsWith(" ") && parts.at(-1) !== "\n") separate(" ");
      if (words === " " || !words) return;
      add(words.replace(/^ | $/g, ""), text);
      if (words.endsWith(" ")) separate(" ");
    }, visit);
    separate(frame ? "\n" : edge);
  };
  visit(root, getComputedStyle(root), null);
  return parts;
}

/** Whether the element takes part in the layout, be it empty. @param {Element} el @returns {boolean} */
function isDrawn(el) {
  const style = getComputedStyle(el);
  if (style.display !== "contents") return el.checkVisibility({ visibilityProperty: true });
  const parent = parentOf(el);
  return style.visibility === "visible" && (!parent || isDrawn(parent));
}

/** Rendered text without the frames inside it. @param {Element} el */
function plainText(el) {
  return renderedText(el).filter((part) => typeof part === "string").join("").trim();
}

/** What `get text` reads. An element that is not drawn at all was asked for by name, so it gives its source text. @param {Element} el @param {Seam} [seam] */
function textOf(el, seam) {
  const source = el === scopeOf(null) ? sourceText() : null;
  if (source !== null) return [source];
  return mendParts(isDrawn(el) ? renderedText(el, undefined, seam) : [fold(mend(el.textContent ?? ""))]);
}

/** Where the browser's XML viewer keeps the document that it shows. */
function viewedXml() {
  return document.contentType.endsWith("xml") ? document.getElementById("webkit-xml-viewer-source-xml") : null;
}

/** The content of a JSON, text or XML document, without the viewer that the browser puts around it. Null for a page. */
function sourceText() {
  const type = document.contentType;
  if (type === "text/html" || type === "application/xhtml+xml" || type === "multipart/related") return null;
  if (!type.endsWith("xml")) {
    const text = document.querySelector("body > pre")?.textContent ?? (type.startsWith("text/") ? "" : null);
    return text && mend(text);
  }
  const viewed = viewedXml();
  if (!viewed && document.documentElement instanceof HTMLHtmlElement) return null;
  /** @param {Node | null} node */
  const written = (node) => (node ? new XMLSerializer().serializeToString(node) : "");
  return [...(viewed ?? document).childNodes].map(written).join("\n").replace(written(document.querySelector("parsererror")), "");
}

const NON_ASCII = /[\u0080-\uffff]+/g;

/** The characters of windows-1252, each at the index of its byte. */
let windows1252 = "";

/** What characters spell if they are UTF-8 that was read as windows-1252, or else null. @param {string} run */
function asUtf8(run) {
  windows1252 ||= new TextDecoder("windows-1252").decode(Uint8Array.from({ length: 256 }, (_, byte) => byte));
  try {
    // A character that is not in the table becomes 0xff, which UTF-8 never has.
    return new TextDecoder("utf-8", { fatal: true }).decode(Uint8Array.from(run, (char) => windows1252.indexOf(char)));
  } catch {
    return null;
  }
}

/** The verdict of `isMisread`, for one call. @type {boolean | null} */
let misread = null;

/** The browser never guesses UTF-8 for a document from the network that declares no charset. */
function isMisread() {
  if (document.characterSet !== "windows-1252") return false;
  if (misread !== null) return misread;
  queueMicrotask(() => (misread = null));
  if (document.querySelector("meta[charset], meta[http-equiv=content-type i][content*=charset i]")) return (misread = false);
  // Real windows-1252 spells UTF-8 only by chance, as in `Fuß“`. Entities and scripts add sound characters to either.
  const runs = (document.documentElement?.outerHTML.replaceAll("&nbsp;", "\u00a0").match(NON_ASCII) ?? []).slice(0, 2000);
  const spelt = runs.filter(asUtf8);
  return (misread = spelt.some((run) => /[ÂÃ]/.test(run) || run.length > 2) || spelt.length * 2 > runs.length);
}

/** Text as its author wrote it. @param {string} text */
function mend(text) {
  if (!isMisread()) return text;
  const sequence = /[Â-ß][^\p{ASCII}]|[à-ï][^\p{ASCII}]{2}|[ð-ô][^\p{ASCII}]{3}/gu;
  return text.replace(sequence, (run) => asUtf8(run) ?? run);
}

/** @param {(string | FrameSlot)[]} parts */
function mendParts(parts) {
  return parts.map((part) => (typeof part === "string" ? mend(part) : part));
}

/** What kind of thing the document is. */
function documentType() {
  const [type, source] = [document.contentType, sourceText()];
  const isFile = source === null && /^(image|audio|video)\/|^application\/pdf$/.test(type);
  return { type, source, isFile, malformed: type.endsWith("xml") && document.querySelector("parsererror") !== null };
}
