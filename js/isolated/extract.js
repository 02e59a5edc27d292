// Data out of the page: what a schema asks for, links, and the entry points for content.

/** `Rule` in `extract/schema.rs`. @typedef {{place: string, path: (Query | number)[], attribute: string | null, many: boolean, fields: [string, Rule][] | null}} Rule */

/** A value, an object's fields, or a frame in which the path goes on from its part `from`. @typedef {{text: (string | FrameSlot)[]} | {fields: Hit[][]} | {search: {frame: string, from: number}}} Hit */

/** Elements that hold data and are never drawn, so that a schema which names one means it. */
const UNDRAWN_DATA = "head *, meta, link, script, option, source, area, input[type=hidden]";

/** @param {Element} el */
function isReadable(el) {
  return isA(el, UNDRAWN_DATA) || viewedXml() !== null || (isDrawn(el) && !(isCollapsed(el) && el.textContent?.trim()));
}

/** @param {Element} el @param {string | null} attribute @returns {Hit[]} */
function fieldValue(el, attribute) {
  const isField = el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement || el instanceof HTMLSelectElement;
  if (isField && (attribute === "value" || (attribute === null && el instanceof HTMLInputElement))) {
    return [{ text: [el.value && isPassword(el) ? "***" : mend(el.value)] }];
  }
  if (attribute === null) return [{ text: frameIds.has(el) ? frameSlots(el) : textOf(el, numberSeam) }];
  const value = el.getAttribute(attribute);
  return value === null ? [] : [{ text: [URL_ATTRIBUTES.has(attribute.toLowerCase()) ? absoluteUrl(el, value) : mend(value)] }];
}

/** @param {Rule} rule @param {Element | Document} scope @param {number} from @returns {Hit[]} */
function applyRule(rule, scope, from) {
  /** @type {(Element | Document | Hit)[]} */
  let found = [scope];
  rule.path.forEach((part, index) => {
    if (index < from) return;
    if (typeof part === "number") found = found.filter((item) => item instanceof Node).slice(part, part + 1 || undefined);
    else found = [...new Set(found.flatMap((item) => (item instanceof Node ? matchesIn(item, part, index) : item)))];
  });
  const nodes = found.map((item) => (item instanceof Document ? scopeOf(null) : item));
  /** @param {Element | Hit} item */
  const readable = (item) => !(item instanceof Element) || isReadable(item);
  /** @param {Element | Hit} item @returns {Hit[]} */
  const hitsOf = (item) => {
    if (!(item instanceof Element)) return [item];
    const inner = rule.path.length ? item : scope;
    return rule.fields ? [{ fields: rule.fields.map(([, field]) => applyRule(field, inner, 0)) }] : fieldValue(item, rule.attribute);
  };
  if (rule.many) return nodes.filter(readable).flatMap(hitsOf);
  // An attribute is no hidden text, so a hidden element may give it when no other does.
  const first = nodes.find((item) => item instanceof Element && readable(item)) ?? (rule.attribute && nodes.find((item) => item instanceof Element));
  return first ? hitsOf(first) : nodes.filter((item) => !(item instanceof Element)).flatMap(hitsOf);
}

/** The matches below a node and the frames there, in reading order. @param {Element | Document} root @param {Query} query @param {number} from @returns {(Element | Hit)[]} */
function matchesIn(root, query, from) {
  /** @param {Element} el */
  const searches = (el) => (isDrawn(el) ? frameSlots(el) : []).map(({ frame }) => ({ search: { frame, from } }));
  if (root instanceof Element && frameIds.has(root)) return searches(root);
  if (root instanceof Element && query.kind === "css" && query.source === ":scope") return [root];
  const matches = new Set(search(query, root).flatMap(([el, score]) => (score ? el : [])));
  const all = descendantsOf(root);
  if (!all.some((el) => frameIds.has(el))) return [...matches];
  // XPath can lead out of the root.
  const inside = new Set(all);
  return [...[...matches].filter((el) => !inside.has(el)), ...all.flatMap(/** @returns {(Element | Hit)[]} */ (el) => (matches.has(el) ? [el] : searches(el)))];
}

/** A wrong selector is an error even where no item would have used it. @param {Rule} rule */
function checkRule(rule) {
  try {
    for (const part of rule.path) if (typeof part !== "number") search(part, document.createElement("div"));
  } catch (error) {
    if (error instanceof Refusal) error.refusal.message = `${rule.place}: ${error.refusal.message}`;
    throw error;
  }
  for (const [, field] of rule.fields ?? []) checkRule(field);
}

/** @param {number | null} id */
function shownScope(id) {
  const root = scopeOf(id);
  if (id === null || isDrawn(root)) return root;
  throw new Refusal("NOT_ACTIONABLE", `${describe(root)} is hidden`, { hint: "Show it first, or read its source with `get html`." });
}

/** @param {number | null} id @param {boolean} main @returns {{root: Element, skip?: Skip}} */
function contentScope(id, main) {
  return main ? mainContent(shownScope(id)) : { root: shownScope(id) };
}

const extraction = {
  /** @param {Rule} rule @param {number | null} id @param {number} from */
  applySchema(rule, id, from) {
    checkRule(rule);
    return applyRule(rule, id === null ? (viewedXml() ?? document) : element(id), from);
  },
  /** @param {number | null} id */
  links(id) {
    /** @type {({text: string, url: string} | FrameSlot)[]} */
    const found = [];
    walkDrawn(shownScope(id), (el, shown) => {
      const url = shown && destinationOf(el);
      if (url) found.push({ text: linkLabel(el), url });
      if (shown) found.push(...frameSlots(el));
      return true;
    });
    return found;
  },
  /** @param {number | null} id @param {number | null} most */
  table: (id, most) => shownScope(id) && firstTable(id, most),
  /** @param {number | null} id @param {boolean} main */
  markup(id, main) {
    const source = id === null ? sourceText() : null;
    if (source !== null) return [{ kind: "code", text: source }];
    const { root, skip } = contentScope(id, main);
    return markupOf(root, skip);
  },
  /** @param {number | null} id @param {boolean} main */
  contentText(id, main) {
    if (!main) return textOf(scopeOf(id), numberSeam);
    const { root, skip } = contentScope(id, true);
    return mendParts(renderedText(root, skip, numberSeam));
  },
  /** @param {number | null} id @param {boolean} main @param {boolean} whole With the doctype and the head. */
  shownHtml(id, main, whole) {
    if (whole) return [document.doctype ? `<!DOCTYPE ${document.doctype.name}>` : "", ...renderedHtml(document.documentElement)];
    const { root, skip } = contentScope(id, main);
    const parts = renderedHtml(root, skip);
    return id === null && root === document.body ? parts.slice(1, -1) : parts;
  },
  /** Loads the frames that wait to be scrolled to. Tells whether all of them came in time. @param {number} patience */
  loadLazyFrames(patience) {
    const frames = [...document.getElementsByTagName("iframe")];
    const waiting = frames.filter((el) => el.loading === "lazy" && el.src.startsWith("http") && el.contentDocument?.URL === "about:blank" && isVisible(el));
    const loads = waiting.map((el) => new Promise((resolve) => {
      el.addEventListener("load", () => resolve(true), { once: true });
      setTimeout(resolve, patience, false);
      el.loading = "eager";
    }));
    return Promise.all(loads).then((loaded) => loaded.every(Boolean));
  },
  saveDocument() {
    Object.assign(document.createElement("a"), { href: location.href, download: "" }).click();
  },
};
