// The rendered page with its structure: as a tree for Markdown, as HTML, and which part of it is the main content.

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

/** @param {Text} node @param {number} at */
function characterBox(node, at) {
  const range = document.createRange();
  range.setStart(node, at);
  range.setEnd(node, at + 1);
  return range.getBoundingClientRect();
}

/** Keeps two numbers from reading as one: `^` before a raised one, a space where they are drawn apart. @type {Seam} */
function numberSeam(first, second) {
  if (!/\d/.test(first.data.slice(-1)) || !/^[-+−]?\d/.test(second.data)) return "";
  const [left, right] = [parentOf(first), parentOf(second)];
  if (!left || !right) return "";
  const [a, b] = [characterBox(first, first.length - 1), characterBox(second, 0)];
  if (!a.height || !b.height) return "";
  /** @param {(el: Element) => boolean} test */
  const differIn = (test) => closestWhere(left, test) !== closestWhere(right, test);
  // A long number may wrap.
  if (b.top >= a.bottom - a.height / 4 && b.left < a.left) return differIn((el) => !isInline(getComputedStyle(el).display)) ? " " : "";
  const [size, nextSize] = [left, right].map((el) => parseFloat(getComputedStyle(el).fontSize));
  const gap = Math.max(b.left - a.right, a.left - b.right) / size;
  const isRaised = a.bottom - b.bottom > a.height / 5 && nextSize <= size && !left.closest("sub");
  if (isRaised && gap < 0.5) return "^";
  // A thin gap before three digits groups thousands.
  const isApart = gap > (/^\d{3}(?!\d)/.test(second.data) ? 0.3 : 0.2);
  return isApart || isRaised || size !== nextSize || differIn((el) => isA(el, "s, del, sub, sup")) ? " " : "";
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

const FURNITURE = "nav, aside, search, dialog, [role=navigation], [role=complementary], [role=banner], [role=contentinfo], [role=search], [role=dialog], [role=alertdialog]";
const FURNITURE_NAME = /(?:^|\s)(?:(?:site|page|main|top|left|right)[-_]?)?(?:nav|navbar|navigation|menu|sidebar|footer|masthead|breadcrumbs?|cookies?|consent|ads?|advert|advertisement|promo|share|social|related|comments|newsletter)(?:[-_](?:bar|banner|notice|links|buttons|posts|articles|box))?(?:\s|$)/i;

/** @param {Element} el */
function isFurniture(el) {
  if (isA(el, FURNITURE)) return true;
  const name = `${el.getAttribute("id") ?? ""} ${el.getAttribute("class") ?? ""}`;
  const isEdge = el.localName === "header" || el.localName === "footer" || /(?:^|\s)(?:site-)?header(?:\s|$)/.test(name);
  if (isEdge) return !closestWhere(parentOf(el), (outer) => isA(outer, "article, main, section, table, blockquote, figure, [role=main]"));
  return FURNITURE_NAME.test(name) && !el.querySelector("h1") && !el.closest("table:has(th), pre, p");
}

const NOTE_NAME = /\b(?:(?:foot|end|side)?notes?|warning|caution|danger|important|tip|callout|admonition|alert)\b/i;

/** Whether an `aside` belongs to the text around it, as a warning or a footnote does. @param {Element} el @param {number} prose How much of its text is not links. */
function isNote(el, prose) {
  const parent = parentOf(el);
  if (!parent || !isA(el, "aside:is(:not([role]), [role=note], [role=alert], [role^=doc-])")) return false;
  const name = ["role", "id", "class"].map((key) => el.getAttribute(key) ?? "").join(" ").replace(/[-_]/g, " ");
  // A citation may be little but a link.
  if (/\b(?:foot|end)notes?\b/i.test(name)) return true;
  if (FURNITURE_NAME.test(name) || prose * 2 < lineOfText(el).length) return false;
  if (NOTE_NAME.test(name)) return true;
  const isColumn = /flex|grid/.test(getComputedStyle(parent).display) && el.getBoundingClientRect().width * 2 < parent.getBoundingClientRect().width;
  if (isColumn || FURNITURE_NAME.test(el.ariaLabel ?? "")) return false;
  /** @param {string} selector */
  const isIn = (selector) => closestWhere(parent, (outer) => isA(outer, selector)) !== null;
  return isIn("article, [role=article]") || (isA(el, "p ~ *") && (isIn("main, [role=main]") || isA(el, ":has(~ p)")));
}

/** The element that holds the content, and what to leave out of it. @param {Element} scope @returns {{root: Element, skip: Skip}} */
function mainContent(scope) {
  /** How much text that is not a link each element shows. @type {Map<Element, number>} */
  const prose = new Map();
  /** @type {Set<Element>} */
  const furniture = new Set();
  /** @param {Element} el @param {CSSStyleDeclaration} style @param {Element | null} collapsed @returns {number} */
  const measure = (el, style, collapsed) => {
    let size = frameSlots(el).length;
    eachDrawn(el, style, collapsed, (text) => (size += text.data.trim().length), (...child) => (size += measure(...child)));
    prose.set(el, el.localName === "a" ? Math.min(size, 1) : size);
    if (el !== scope && isFurniture(el) && !isNote(el, size)) furniture.add(el);
    return prose.get(el) ?? 0;
  };
  const total = measure(scope, getComputedStyle(scope), null);
  /** @param {Element} el */
  const sizeOf = (el) => prose.get(el) ?? 0;
  // A name can mislead, as `menu` does on a restaurant's page.
  for (const el of furniture) if (sizeOf(el) > total * (isA(el, `${FURNITURE}, header, footer`) ? 0.99 : 0.6)) furniture.delete(el);
  /** @param {string} selector */
  const marked = (selector) => [...prose.keys()].filter((el) => sizeOf(el) && isA(el, selector) && !closestWhere(el, (outer) => furniture.has(outer)));
  const mains = [...prose.keys()].filter((el) => sizeOf(el) && isA(el, "main, [role=main]"));
  let root = mains.at(-1);
  if (!root) {
    const kept = total - [...furniture].filter((el) => !closestWhere(parentOf(el), (outer) => furniture.has(outer))).reduce((sum, el) => sum + sizeOf(el), 0);
    // Children were measured first, so the first that holds nearly all the text is the innermost.
    const articles = marked("article");
    root = (articles.length === 1 && sizeOf(articles[0]) > kept / 2 ? articles[0] : marked("div, section, td").find((el) => sizeOf(el) > kept * 0.85)) ?? scope;
    const title = marked("h1")[0];
    if (title) root = closestWhere(root, (outer) => isWithin(title, outer)) ?? scope;
  }
  return { root, skip: (el) => el !== root && furniture.has(el) };
}
