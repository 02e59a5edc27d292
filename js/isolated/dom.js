// The rendered tree (shadow roots and slots flattened), and what in it a person can see.

const { closedRoots } = browseEarly;

/** The protocol's id for the frame that each iframe element holds. @type {WeakMap<Element, string>} */
const frameIds = new WeakMap();

/** A reason why a call cannot be served. Unless it is `permanent`, the caller looks again until its timeout. */
class Refusal {
  /**
   * @param {string} code
   * @param {string} message
   * @param {{hint?: string, permanent?: boolean, cause?: string}} [more]
   */
  constructor(code, message, more = {}) {
    this.refusal = { code, message, ...more };
  }
}

/** `el.matches`, which on a form is its field named "matches" if it has one. @param {Element} el @param {string} selector */
function isA(el, selector) {
  return Element.prototype.matches.call(el, selector);
}

/**
 * A node's property, which a form's field of that name would hide.
 * @template {Node} T @template {keyof T} K @param {T} node @param {K} name @returns {T[K]}
 */
function real(node, name) {
  return node instanceof HTMLFormElement ? Reflect.get(Element.prototype, name, node) : node[name];
}

/** @param {Element} el */
function shadowOf(el) {
  const open = el.shadowRoot;
  return open instanceof ShadowRoot ? open : (closedRoots.get(el) ?? null);
}

/** @param {Node} node @returns {Element | null} */
function parentOf(node) {
  const el = /** @type {Element} */ (node);
  const parent = real(el, "assignedSlot") ?? real(el, "parentNode");
  if (parent instanceof ShadowRoot) return parent.host;
  return parent instanceof Element ? parent : null;
}

/** The nodes drawn inside an element. @param {Element} el @returns {Node[]} */
function childrenOf(el) {
  if (el instanceof HTMLSlotElement) {
    const assigned = el.assignedNodes();
    if (assigned.length) return assigned;
  }
  const nodes = [];
  for (let node = real(shadowOf(el) ?? el, "firstChild"); node; node = real(node, "nextSibling")) nodes.push(node);
  if (el instanceof HTMLDetailsElement && !el.open) return nodes.filter((node) => node.nodeName === "SUMMARY").slice(0, 1);
  return nodes;
}

/** The element itself or its nearest ancestor that passes. @param {Element | null} el @param {(el: Element) => unknown} test */
function closestWhere(el, test) {
  while (el && !test(el)) el = parentOf(el);
  return el;
}

/** @param {Element | null} inner @param {Element} outer */
function isWithin(inner, outer) {
  return closestWhere(inner, (el) => el === outer) !== null;
}

/** Every element below a node, each shadow root's straight after its host. @param {Element | Document | ShadowRoot} root @param {Element[]} found */
function descendantsOf(root, found = []) {
  const own = root instanceof Element && shadowOf(root);
  if (own) descendantsOf(own, found);
  for (const el of root.querySelectorAll("*")) {
    found.push(el);
    const shadow = shadowOf(el);
    if (shadow) descendantsOf(shadow, found);
  }
  return found;
}

/** The elements that an attribute such as aria-labelledby names. @param {Element} el @param {string} attribute */
function referencedBy(el, attribute) {
  const ids = el.getAttribute(attribute);
  if (!ids) return [];
  const root = /** @type {Document | ShadowRoot} */ (el.getRootNode());
  return ids.split(/\s+/).flatMap((id) => root.getElementById?.(id) ?? []);
}

/** One line of text: white space and control characters folded, invisible marks dropped. @param {string} text */
function fold(text) {
  return text.replace(/[\u200b\u00ad\ufeff]/g, "").replace(/[\s\p{Cc}]+/gu, " ").trim();
}

/** @param {string} text @param {number} most */
function shorten(text, most) {
  return text.length <= most ? text : text.slice(0, most).replace(/[\ud800-\udbff]$/, "").trimEnd() + "…";
}

/** @param {string} display */
function isInline(display) {
  return display === "inline" || display === "contents" || display.startsWith("ruby");
}

/** Elements whose children are never drawn as content. */
const OPAQUE = new Set(
  "script style template noscript head iframe frame textarea select video audio canvas progress meter title desc defs".split(" "),
);

/** A box folded to nothing, as a closed accordion is, hides what is in it. @param {Element} el @param {CSSStyleDeclaration} style */
function collapses(el, style) {
  if (style.overflow === "visible" || isInline(style.display)) return false;
  if (el === document.body || el === document.documentElement) return false;
  const box = el.getBoundingClientRect();
  return (box.height === 0 && style.overflowY !== "visible") || (box.width === 0 && style.overflowX !== "visible");
}

/** Whether a positioned box is drawn outside a collapsed ancestor. @param {CSSStyleDeclaration} style @param {Element} ancestor */
function escapes(style, ancestor) {
  return style.position === "fixed" || (style.position === "absolute" && getComputedStyle(ancestor).position === "static");
}

/** @param {Element} el */
function isCollapsed(el) {
  /** @type {CSSStyleDeclaration[]} */
  const below = [];
  return null !== closestWhere(el, (ancestor) => {
    const style = getComputedStyle(ancestor);
    if (collapses(ancestor, style) && !below.some((inner) => escapes(inner, ancestor))) return true;
    below.push(style);
    return false;
  });
}

/** The boxes in which a node is drawn: one for each line of a wrapped link. @param {Node} node @returns {DOMRect[]} */
function boxesOf(node) {
  if (node instanceof HTMLAreaElement) return areaBoxes(node);
  /** @param {DOMRectList} list */
  const solid = (list) => [...list].filter((box) => box.width > 0 && box.height > 0);
  if (!(node instanceof Element)) {
    const range = document.createRange();
    range.selectNodeContents(node);
    return solid(range.getClientRects());
  }
  const own = solid(node.getClientRects());
  return own.length || getComputedStyle(node).overflow !== "visible" ? own : childrenOf(node).flatMap(boxesOf);
}

/** @param {HTMLAreaElement} area */
function areaBoxes(area) {
  const map = `#${area.closest("map")?.name}`;
  const image = [...document.images].find((img) => img.useMap === map)?.getBoundingClientRect();
  if (!image?.width) return [];
  const numbers = area.coords.split(/[\s,]+/).map(Number);
  const [x, y, radius] = numbers;
  if (numbers.length < 3) return [image];
  if (numbers.length === 3) return [new DOMRect(image.x + x - radius, image.y + y - radius, 2 * radius, 2 * radius)];
  const [xs, ys] = [0, 1].map((axis) => numbers.filter((_, index) => index % 2 === axis));
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return [new DOMRect(image.x + left, image.y + top, Math.max(...xs) - left, Math.max(...ys) - top)];
}

/** @param {Element} el */
function hasArea(el, box = el.getBoundingClientRect()) {
  return (box.width > 0 && box.height > 0) || boxesOf(el).length > 0;
}

/** Opacity does not count: a transparent input over its styled twin can be used. @param {Element} el */
function isVisible(el) {
  const style = getComputedStyle(el);
  const boxless = style.display === "contents" || el instanceof HTMLAreaElement;
  if (style.visibility !== "visible" || !(boxless || el.checkVisibility())) return false;
  return hasArea(el) && !isCollapsed(el);
}

/** What a person presses to work a control: itself, or the label that stands in for a hidden input. @param {Element} el */
function surfaceOf(el) {
  if (!(el instanceof HTMLInputElement) || !["checkbox", "radio", "file"].includes(el.type)) return el;
  const box = el.getBoundingClientRect();
  const usable = box.width > 2 && box.height > 2 && box.right + scrollX > 0 && box.bottom + scrollY > 0 && isVisible(el);
  return usable ? el : (labelsOf(el).find(isVisible) ?? el);
}

/** Each root's labels by control, for one call: `element.labels` searches the whole document every time. @type {Map<Node, Map<Element, HTMLLabelElement[]>>} */
const labelIndex = new Map();

/** @param {Element} el @returns {HTMLLabelElement[]} */
function labelsOf(el) {
  const root = /** @type {Document | ShadowRoot} */ (el.getRootNode());
  let index = labelIndex.get(root);
  if (!index) {
    index = new Map();
    if (!labelIndex.size) queueMicrotask(() => labelIndex.clear());
    labelIndex.set(root, index);
    for (const label of root.querySelectorAll("label")) {
      if (label.control) index.set(label.control, [...(index.get(label.control) ?? []), label]);
    }
  }
  return index.get(el) ?? [];
}

/** @param {DOMRect} box */
function isInViewport(box) {
  return box.bottom > 0 && box.right > 0 && box.top < innerHeight && box.left < innerWidth;
}

/** The innermost element at a point. @param {number} x @param {number} y */
function elementAt(x, y) {
  let el = document.elementFromPoint(x, y);
  for (let inner; el && (inner = shadowOf(el)?.elementFromPoint(x, y)) && inner !== el; ) el = inner;
  return el;
}

function focusedElement() {
  let el = document.activeElement;
  for (let inner; el && (inner = shadowOf(el)?.activeElement); ) el = inner;
  return el;
}

const MODAL = "dialog:modal, [aria-modal=true]";

/** The open modal that a person has to deal with first, out of some candidates. @param {Element[]} modals */
function topModal(modals) {
  const open = modals.filter((el) => isVisible(el) && isInViewport(el.getBoundingClientRect()));
  const onTop = open.findLast((el) => {
    const box = el.getBoundingClientRect();
    return isWithin(elementAt(box.x + box.width / 2, Math.min(box.y + box.height / 2, innerHeight - 1)), el);
  });
  return onTop ?? open.at(-1) ?? null;
}

/** Names an element for an error message, as `<div#consent.bar> "We use cookies"`. @param {Element} el */
function describe(el) {
  const id = el.getAttribute("id");
  const classes = [...el.classList].slice(0, 2).map((name) => `.${name}`);
  const text = shorten(fold(el.getAttribute("aria-label") ?? (el instanceof HTMLElement ? el.innerText : "")), 50);
  return `<${shorten(fold(el.localName + (id ? `#${id}` : "") + classes.join("")), 70)}>${text && ` ${JSON.stringify(text)}`}`;
}

/** The next drawn frame. A hidden tab or frame draws none, hence the timer. @returns {Promise<unknown>} */
function nextFrame() {
  return new Promise((resolve) => {
    requestAnimationFrame(() => resolve(null));
    setTimeout(resolve, 100);
  });
}

/** Resolves soon after the document changes. Style, layout and shadow roots change unobserved, hence the timer. */
function nextChange() {
  return new Promise((resolve) => {
    const observer = new MutationObserver(() => {
      observer.disconnect();
      setTimeout(resolve, 8);
    });
    observer.observe(document, { subtree: true, childList: true, attributes: true, characterData: true });
    setTimeout(() => resolve(observer.disconnect()), 50);
  });
}
