// Finds the elements for one part of a target. Child frames are left as slots for the caller to search.

/** @typedef {{text: string, exact: boolean, flags?: string}} Pattern With `flags`, the text is a regular expression. */

/**
 * @typedef {{kind: "css" | "xpath" | "testid", source: string}
 *   | {kind: "text" | "label" | "placeholder", pattern: Pattern}
 *   | {kind: "role", role: string, name: Pattern | null, states: Record<string, string>}
 *   | {kind: "line", role: string, name: string, row: string | null}} Query
 */

/**
 * @typedef {object} Match
 * @property {number} id
 * @property {boolean} visible
 * @property {boolean} exact The whole text matched, not a part of it.
 * @property {boolean} behind It is outside an open modal.
 * @property {string} [holds] The frame that it holds.
 * @property {ReturnType<typeof soleControl>} [sole]
 */

/** How well a text fits: 2 wholly, 1 in part, 0 not at all. @param {string | null} text @param {Pattern} pattern */
function fit(text, pattern) {
  if (text === null) return 0;
  if (pattern.flags !== undefined) return expressionOf(pattern).test(fold(text)) ? 1 : 0;
  const [have, want] = [fold(text), fold(pattern.text)];
  if (pattern.exact) return have === want ? 2 : 0;
  const [lower, wanted] = [have.toLowerCase(), want.toLowerCase()];
  return lower === wanted ? 2 : lower.includes(wanted) ? 1 : 0;
}

/** @param {Pattern} pattern */
function expressionOf({ text, flags }) {
  try {
    return new RegExp(text, flags);
  } catch {
    throw invalid("as a regular expression", `/${text}/${flags}`);
  }
}

/** @typedef {FrameSlot & {behind: boolean}} Unsearched */

/** @param {Query} query @param {number | null} scope @param {boolean} described A lone match is. @returns {(Match | Unsearched)[]} */
function find(query, scope, described) {
  const root = scope === null ? document : element(scope);
  const found = search(query, root);
  const modal = found.length > 1 ? topModal(descendantsOf(document).filter((el) => isA(el, MODAL))) : null;
  return found.flatMap(/** @returns {(Match | Unsearched)[]} */ ([el, score]) => {
    const frame = frameIds.get(el);
    if (score) return [matchOf(el, score === 2, modal, described && found.length === 1)];
    return frame && isVisible(el) ? [{ frame, behind: matchOf(el, false, modal).behind }] : [];
  });
}

/** @param {Element} el @param {boolean} exact @param {Element | null} modal @returns {Match} */
function matchOf(el, exact, modal, described = false) {
  const visible = isVisible(surfaceOf(el));
  // A menu that a modal opened is often outside it, yet on top.
  const behind = visible && modal !== null && !isWithin(el, modal) && isCovered(el, modal);
  const id = hold(el);
  return { id, visible, exact, behind, holds: frameIds.get(el), sole: described ? soleControl(id) : undefined };
}

/** Elements in reading order with how well each fits. A frame to look into has a fit of 0. @param {Query} query @param {Element | Document} root @returns {[Element, number][]} */
function search(query, root) {
  /** @param {(el: Element) => number} score @returns {[Element, number][]} */
  const scan = (score) => descendantsOf(root).flatMap((el) => {
    const value = score(el);
    return value || frameIds.has(el) ? [/** @type {[Element, number]} */ ([el, value])] : [];
  });
  switch (query.kind) {
    case "css":
      return selectCss(query.source, root).map((el) => [el, 2]);
    case "xpath":
      return selectXpath(query.source, root).map((el) => [el, 2]);
    case "testid":
      return scan((el) => (el.getAttribute("data-testid") === query.source ? 2 : 0));
    case "placeholder":
      return scan((el) => fit(el.getAttribute("placeholder") ?? el.getAttribute("aria-placeholder"), query.pattern));
    case "label":
      return scan((el) => labelFit(el, query.pattern));
    case "role":
      return scan((el) => roleFit(el, query));
    case "text": {
      const fits = textFits(root, query.pattern);
      const own = root instanceof Element && fits.get(root);
      return own ? [[root, own]] : scan((el) => fits.get(el) ?? 0);
    }
    case "line":
      return lineFits(query, root instanceof Element ? root : scopeOf(null));
  }
}

/** @param {string} language @param {string} source */
function invalid(language, source) {
  const hint = "A target is a ref (@e3), a snapshot line ([button] Save), CSS, XPath, or text=, label=, placeholder=, testid= or role=.";
  return new Refusal("INVALID_SELECTOR", `${source} is not valid ${language}`, { permanent: true, hint });
}

/** @param {string} source @param {Element | Document} root */
function selectCss(source, root) {
  const selector = /^\s*[>+~]/.test(source) ? `:scope ${source}` : source;
  const chains = () => splitOutside(selector, /,/).filter((_, index) => index % 2 === 0).map((chain) => splitOutside(chain.trim(), /\s*[>+~]\s*|\s+/).map(compoundOf));
  const extended = splitOutside(selector, /:/).slice(1).some((piece) => EXTENSION.test(piece));
  let light;
  try {
    light = [...root.querySelectorAll(extended ? chains().map((chain) => chain.map((part) => part.css).join("")).join(",") : selector)];
  } catch {
    throw invalid("CSS", source);
  }
  const all = descendantsOf(root);
  if (!extended && !all.some(shadowOf) && !(root instanceof Element && shadowOf(root))) return light;
  const [direct, alternatives] = [new Set(extended ? [] : light), chains()];
  return all.filter((el) => direct.has(el) || alternatives.some((chain) => matchesAcross(el, chain, chain.length - 1, root)));
}

/** Playwright's pseudo-classes, which the browser does not know. */
const EXTENSION = /^(?:visible(?![\w-])|(has-text|text-is|text)\(\s*(?:"((?:[^"\\]|\\.)*)"|'((?:[^'\\]|\\.)*)')\s*\))/;

/** @typedef {{css: string, tests: ((el: Element) => boolean)[]}} Compound */

/** Parts a compound selector into what the browser can match, and tests for the rest. @param {string} source @returns {Compound} */
function compoundOf(source) {
  /** @type {Compound["tests"]} */
  const tests = [];
  const pieces = splitOutside(source, /:/).map((piece, index) => {
    const [whole, kind, double, single] = (index > 0 && EXTENSION.exec(piece)) || [];
    if (!whole) return piece;
    const pattern = { text: (double ?? single ?? "").replace(/\\(.)/g, "$1"), exact: kind === "text-is" };
    if (!kind) tests.push(isVisible);
    else tests.push((el) => (kind === "has-text" ? textFits(el, pattern).size > 0 : textFits(el, pattern).has(el)));
    return `is(*)${piece.slice(whole.length)}`;
  });
  return { css: pieces.join(""), tests };
}

/** Splits a selector at separators outside brackets and quotes. The separators are the odd items. @param {string} selector @param {RegExp} separator */
function splitOutside(selector, separator) {
  let depth = 0;
  const masked = selector.replace(/\\[\da-f]{1,6} ?|\\.|"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^]/gi, (token) => {
    if (token === "(" || token === "[") depth++;
    if (token === ")" || token === "]") depth--;
    return depth > 0 || token.length > 1 ? "_".repeat(token.length) : token;
  });
  let at = 0;
  return masked.split(new RegExp(`(${separator.source})`)).map((part) => selector.slice(at, (at += part.length)));
}

/** Matches compounds right to left, with a shadow root's host counting as a parent. @param {Element} el @param {Compound[]} chain @param {number} at @param {Element | Document} scope @returns {boolean} */
function matchesAcross(el, chain, at, scope) {
  const { css, tests } = chain[at];
  if (css === ":scope" ? el !== scope : !isA(el, css) || !tests.every((test) => test(el))) return false;
  if (at === 0) return true;
  const combinator = chain[at - 1].css.trim();
  /** @param {Element} from */
  const step = (from) => {
    if (combinator === "+" || combinator === "~") return from.previousElementSibling;
    return from.parentNode instanceof ShadowRoot ? from.parentNode.host : from.parentElement;
  };
  for (let next = step(el); next; next = step(next)) {
    if (matchesAcross(next, chain, at - 2, scope)) return true;
    if (combinator === ">" || combinator === "+") break;
  }
  return false;
}

/** @param {string} source @param {Element | Document} root */
function selectXpath(source, root) {
  const relative = root === document ? source : source.replace(/^(\(*)\//, "$1./");
  let result;
  try {
    result = document.evaluate(relative, root, null, XPathResult.ORDERED_NODE_SNAPSHOT_TYPE);
  } catch {
    throw invalid("XPath for elements", source);
  }
  const nodes = Array.from({ length: result.snapshotLength }, (_, index) => result.snapshotItem(index));
  return [...new Set(nodes.flatMap((node) => (node instanceof Element ? node : (node?.parentElement ?? []))))];
}

/** @param {Element} el @param {Pattern} pattern */
function labelFit(el, pattern) {
  const labels = [...labelledBy(el), ...nativeLabels(el)];
  const naming = () => ({ root: el, seen: new Set([el]), referenced: true, hiddenToo: false });
  return Math.max(fit(el.getAttribute("aria-label"), pattern), ...labels.map((label) => fit(labelText(label, naming()), pattern)));
}

/** @param {Element} el @param {Query & {kind: "role"}} query */
function roleFit(el, query) {
  if (roleOf(el) !== query.role || !isVisible(surfaceOf(el)) || el.closest("[aria-hidden=true]")) return 0;
  const states = statesOf(el, query.role);
  for (const [name, wanted] of Object.entries(query.states)) {
    if (String(name === "level" ? headingLevel(el) : states.includes(name)) !== wanted) return 0;
  }
  return query.name ? fit(nameOf(el, query.role), query.name) : 2;
}

/** The smallest elements whose text fits. @param {Element | Document} root @param {Pattern} pattern */
function textFits(root, pattern) {
  /** @type {Map<Element, number>} */
  const fits = new Map();
  /** @param {Element} el @returns {string} */
  const visit = (el) => {
    if (["script", "style", "noscript", "template", "head"].includes(el.localName)) return "";
    const before = fits.size;
    let text = el instanceof HTMLInputElement && ["button", "submit", "reset"].includes(el.type) ? el.value : "";
    let own = 0;
    for (const child of childrenOf(el)) {
      if (child instanceof Element) text += child.localName === "br" ? " " : visit(child);
      if (!(child instanceof Text)) continue;
      text += child.data;
      if (child.length >= pattern.text.length) own = Math.max(own, fit(child.data, pattern));
    }
    const whole = fits.size === before ? fit(text, pattern) : 0;
    // `Hello <b>Ann</b>` answers to "Hello", but an element whose whole text is that fits better.
    if (whole || own) fits.set(el, whole || (pattern.exact ? own : 1));
    return text;
  };
  visit(root instanceof Element ? root : scopeOf(null));
  return fits;
}

/** @param {Query & {kind: "line"}} query @param {Element} root @returns {[Element, number][]} */
function lineFits(query, root) {
  const name = fold(query.name).toLowerCase();
  const items = new Outline(root).lines.map(([item]) => item);
  let found = items.filter((item) => item.role === query.role && [name, tidyName(name)].includes(item.name.toLowerCase()));
  // A bare role, where nothing of that role is nameless, means any: `[dialog] >> [button] Save`.
  if (!name && !found.length) found = items.filter((item) => item.role === query.role);
  if (query.row !== null) {
    const row = fold(query.row).toLowerCase();
    const shown = found.filter((item) => item.row?.text.toLowerCase() === row);
    found = shown.length ? shown : found.filter((item) => isInRow(item.el, row));
  }
  const chosen = new Set(found);
  return items.filter((item) => chosen.has(item) || item.role === "iframe").map((item) => [item.el, chosen.has(item) ? 2 : 0]);
}
