// Which part of a page is its main content.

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
