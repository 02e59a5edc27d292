// The rendered page with its structure: as a tree for Markdown, and as HTML.

/** @typedef {{link?: string, strong?: boolean, emphasis?: boolean, struck?: boolean, code?: boolean}} Marks */

/** `Node` in `extract/markdown.rs`. @typedef {{kind: string, text?: string, detail?: string, marks?: Marks, ticked?: boolean, children?: Markup[]}} Markup */

/** Deeper structure is flattened, since the reader of the JSON has a limit. */
const DEEPEST_MARKUP = 40;

/** @type {Record<string, keyof Marks>} */
const MARK_OF_TAG = { b: "strong", strong: "strong", i: "emphasis", em: "emphasis", s: "struck", del: "struck", code: "code", kbd: "code", samp: "code" };

/** @type {Record<string, string>} */
const KIND_OF_TAG = { ul: "list", ol: "list", menu: "list", li: "item", blockquote: "quote", hr: "rule" };

/** @param {Element} el @param {string} url */
function absoluteUrl(el, url) {
  return URL.parse(mend(url), el.baseURI)?.href ?? url;
}

/** Where a link leads. A script is no place. @param {Element} el */
function destinationOf(el) {
  const href = el.localName === "a" || el.localName === "area" ? (el.getAttribute("href") ?? el.getAttribute("xlink:href")) : null;
  const url = href === null ? null : absoluteUrl(el, href);
  return url?.startsWith("javascript:") ? null : url;
}

/** @param {Element} el @param {Skip} [skip] */
function lineOfText(el, skip) {
  return fold(renderedText(el, skip, numberSeam).map((part) => (typeof part === "string" ? mend(part) : " ")).join(""));
}

/** @param {Element} el */
function linkLabel(el) {
  return lineOfText(el) || fold(mend(nameOf(el, "link")));
}

/** Visits what is drawn, from the root down, for as long as `visit` says true. @param {Element} root @param {(el: Element, shown: boolean) => boolean} visit */
function walkDrawn(root, visit) {
  /** @param {Element} el @param {CSSStyleDeclaration} style @param {Element | null} collapsed */
  const step = (el, style, collapsed) => {
    if (visit(el, !collapsed && style.visibility === "visible")) eachDrawn(el, style, collapsed, () => {}, step);
  };
  step(root, getComputedStyle(root), null);
}

/** @param {Element} el @returns {FrameSlot[]} */
function frameSlots(el) {
  const frame = frameIds.get(el);
  return frame && hasArea(el) ? [{ frame }] : [];
}

/** @param {Element} root @param {Skip} [skip] */
function markupOf(root, skip) {
  /** The latest text, and what was written for it. @type {{node: Text, markup: Markup} | undefined} */
  let last;
  /** List items by their children. @type {Map<Markup[], Markup>} */
  const items = new Map();
  /** @param {Text} node @param {string} text @param {Marks} marks @param {Markup[]} into */
  const addText = (node, text, marks, into) => {
    if (!text) return;
    const seam = last && into.at(-1) === last.markup && numberSeam(last.node, node);
    if (seam) into.push({ kind: "text", text: seam, marks: sharedMarks(last?.markup.marks ?? {}, marks) });
    last = { node, markup: { kind: "text", text, marks } };
    into.push(last.markup);
  };
  /** @param {Element} el @param {CSSStyleDeclaration} style @param {Element | null} collapsed @param {Marks} marks @param {number} depth @param {Markup[]} into */
  const visit = (el, style, collapsed, marks, depth, into) => {
    if (skip?.(el)) return;
    const [tag, shown, link] = [el.localName, !collapsed && style.visibility === "visible", destinationOf(el)];
    if (Object.hasOwn(MARK_OF_TAG, tag)) marks = { ...marks, [MARK_OF_TAG[tag]]: true };
    if (link) marks = { ...marks, link };
    const item = shown && el instanceof HTMLInputElement && el.type === "checkbox" && items.get(into);
    if (item && into.every(isBlankMarkup)) item.ticked ??= el.checked;
    const leaves = shown && leafMarkup(el, marks);
    if (leaves) return void into.push(...leaves);
    if (shown && depth < DEEPEST_MARKUP && isDataTable(el)) {
      /** @param {Element | undefined} part @returns {Markup} */
      const contentOf = (part) => {
        /** @type {Markup[]} */
        const children = [];
        if (part) visit(part, getComputedStyle(part), null, marks, DEEPEST_MARKUP, children);
        return { kind: "block", children };
      };
      const { heads, rows } = gridOf(el);
      const head = heads.map((text) => ({ kind: "block", children: [{ kind: "text", text }] }));
      const children = [head, ...rows.map((row) => row.map(contentOf))].map((cells) => ({ kind: "block", children: cells }));
      if (el instanceof HTMLTableElement && el.caption && isDrawn(el.caption)) into.push(contentOf(el.caption));
      if (heads.length) return void into.push({ kind: "table", children });
    }
    const box = boxMarkup(el, style);
    const nests = box && box.kind !== "block" && depth < DEEPEST_MARKUP;
    /** @type {Markup[]} */
    const children = nests ? [] : into;
    if (nests && box.kind === "item") items.set(children, box);
    const edge = () => {
      if (box && !nests && into.at(-1)?.kind !== "block") into.push({ kind: "block" });
      // Buttons stand apart with no space between them.
      if (!box && tag === "button") into.push({ kind: "text", text: " ", marks });
    };
    edge();
    const before = children.length;
    eachDrawn(el, style, collapsed, (node) => {
      const lines = style.whiteSpaceCollapse === "collapse" ? [node.data] : node.data.split("\n");
      lines.forEach((line, index) => {
        if (index) children.push({ kind: "break" });
        addText(node, mend(line), marks, children);
      });
    }, (child, inner, hidden) => visit(child, inner, hidden, marks, depth + (nests ? 1 : 0), children));
    if (link && shown && children.slice(before).every(isBlankMarkup)) {
      children.push({ kind: "text", text: linkLabel(el), marks });
    }
    if (nests && el instanceof HTMLOListElement) numberItems(el, children.filter((node) => node.kind === "item"));
    if (nests && (shown || children.length)) into.push({ ...box, children });
    edge();
  };
  /** @type {Markup[]} */
  const nodes = [];
  visit(root, getComputedStyle(root), null, {}, 0, nodes);
  return nodes;
}

/** @param {Markup} node */
function isBlankMarkup(node) {
  return node.kind === "block" || (node.kind === "text" && !node.text?.trim());
}

/** Gives each item the number that is drawn before it. One with a `value` has its own already. @param {HTMLOListElement} list @param {Markup[]} items */
function numberItems(list, items) {
  let next = list.reversed && !list.hasAttribute("start") ? items.length : list.start;
  for (const item of items) {
    item.detail ??= String(next);
    next = Number(item.detail) + (list.reversed ? -1 : 1);
  }
}

/** @param {Marks} a @param {Marks} b @returns {Marks} */
function sharedMarks(a, b) {
  return Object.fromEntries(Object.entries(a).filter(([name, value]) => Reflect.get(b, name) === value));
}

/** What stands for an element whose children are not walked. @param {Element} el @param {Marks} marks @returns {Markup[] | null} */
function leafMarkup(el, marks) {
  if (frameIds.has(el)) return frameSlots(el).map(({ frame }) => ({ kind: "frame", detail: frame }));
  if (el.localName === "br") return [{ kind: "break" }];
  if (el.localName === "pre") {
    const language = /\blang(?:uage)?-([\w+#-]+)/.exec(`${el.className} ${el.querySelector("code")?.className}`)?.[1];
    return [{ kind: "code", text: mendParts(renderedText(el)).filter((part) => typeof part === "string").join(""), detail: language }];
  }
  if (el instanceof HTMLImageElement) {
    const [text, source] = [fold(mend(el.alt)), el.getAttribute("src") ?? el.currentSrc];
    if (!source || /^(data|blob):/.test(source)) return [{ kind: "text", text, marks }];
    return text || (el.width > 2 && !el.hasAttribute("alt")) ? [{ kind: "image", text, detail: absoluteUrl(el, source), marks }] : [];
  }
  const isField = el instanceof HTMLSelectElement || el instanceof HTMLTextAreaElement;
  return isField ? [{ kind: "text", text: ` ${mend(shownValue(el, "") ?? "")} `, marks }] : null;
}

/** @param {Element} el @param {CSSStyleDeclaration} style @returns {Markup | null} */
function boxMarkup(el, style) {
  const role = el.hasAttribute("role") ? roleOf(el) : "";
  if (role === "heading" || /^h[1-6]$/.test(el.localName)) return { kind: "heading", detail: String(headingLevel(el)) };
  const value = el.localName === "li" ? parseInt(el.getAttribute("value") ?? "") : NaN;
  if (!Number.isNaN(value) && el.closest("ol, ul, menu")?.localName === "ol") return { kind: "item", detail: String(value) };
  if (Object.hasOwn(KIND_OF_TAG, el.localName)) return { kind: KIND_OF_TAG[el.localName] };
  if (role === "list" || role === "listitem") return { kind: role === "list" ? "list" : "item" };
  return isInline(style.display) || style.display.startsWith("inline") ? null : { kind: "block" };
}

const VOID_TAGS = new Set("area base br col embed hr img input link meta source track wbr".split(" "));
const URL_ATTRIBUTES = new Set(["href", "src", "action", "poster"]);

/** The drawn elements as HTML, with shadow roots and frames in place. @param {Element} root @param {Skip} [skip] */
function renderedHtml(root, skip) {
  /** @type {(string | FrameSlot)[]} */
  const parts = [];
  /** @param {string} text */
  const escaped = (text) => mend(text).replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  /** @param {Element} el @param {CSSStyleDeclaration} style @param {Element | null} collapsed */
  const visit = (el, style, collapsed) => {
    if (skip?.(el)) return;
    const tag = el.localName;
    const attributes = [...el.attributes].filter(({ name }) => name !== "srcdoc" && !(name === "value" && isPassword(el))).map(({ name, value }) => {
      return ` ${name}="${escaped(URL_ATTRIBUTES.has(name) ? absoluteUrl(el, value) : value).replaceAll('"', "&quot;")}"`;
    });
    parts.push(`<${tag}${attributes.join("")}>`);
    if (VOID_TAGS.has(tag)) return;
    if (el === document.documentElement) {
      const about = [...document.querySelectorAll('head > :is(title, meta, link), script[type="application/ld+json"]')];
      parts.push(`<head>${about.map((part) => mend(part.outerHTML)).join("")}</head>`);
    }
    if (tag === "select" || tag === "textarea") parts.push(mend(el.innerHTML));
    eachDrawn(el, style, collapsed, (text) => parts.push(escaped(text.data)), visit);
    // A parser takes what is inside an iframe element for text, so the frame's content follows it.
    parts.push(`</${tag}>`, ...(collapsed || style.visibility !== "visible" ? [] : frameSlots(el)));
  };
  visit(root, getComputedStyle(root), null);
  return parts;
}
