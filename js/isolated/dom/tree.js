// Walks the flat tree: the DOM as it is rendered, with shadow roots and slots in place.

import { closedRootOf } from "../early-state.js";

/**
 * Like `el.matches`, but also works on a form that has a field named "matches".
 * @param {Element} el
 * @param {string} selector
 */
export function matchesSelector(el, selector) {
  return Element.prototype.matches.call(el, selector);
}

/**
 * Reads a DOM property of a node. On a form, `node[name]` would return the field of that name
 * instead.
 * @template {Node} T
 * @template {keyof T} K
 * @param {T} node
 * @param {K} name
 * @returns {T[K]}
 */
export function nodeProperty(node, name) {
  return node instanceof HTMLFormElement ? Reflect.get(Element.prototype, name, node) : node[name];
}

/**
 * Returns a function that does what `nodeProperty` does for one name. It is quicker, so it serves
 * the properties that are read for every node of a page.
 * @template {object} T
 * @template {keyof T} K
 * @param {T} prototype
 * @param {K} name
 * @returns {(node: T) => T[K]}
 */
function getterOf(prototype, name) {
  const getter = /** @type {() => T[K]} */ (Object.getOwnPropertyDescriptor(prototype, name)?.get);
  return (node) => getter.call(node);
}

export const tagOf = getterOf(Element.prototype, "localName");
const firstChildOf = getterOf(Node.prototype, "firstChild");
const nextSiblingOf = getterOf(Node.prototype, "nextSibling");

/**
 * Returns the element's shadow root, open or closed.
 * @param {Element} el
 */
export function shadowOf(el) {
  const open = el.shadowRoot;
  return open && open instanceof ShadowRoot ? open : closedRootOf(el);
}

/**
 * Returns the parent in the flat tree: the slot of a slotted node, or the host of a shadow root's
 * child.
 * @param {Node} node
 * @returns {Element | null}
 */
export function parentOf(node) {
  const el = /** @type {Element} */ (node);
  const parent = nodeProperty(el, "assignedSlot") ?? nodeProperty(el, "parentNode");
  if (parent instanceof ShadowRoot) return parent.host;
  if (!(parent instanceof Element)) return null;
  // `assignedSlot` does not give a slot in a closed root.
  const slots = closedRootOf(parent)?.querySelectorAll("slot");
  return (slots && [...slots].find((slot) => slot.assignedNodes().includes(node))) ?? parent;
}

/**
 * Returns the children in the flat tree. A closed `<details>` has only its summary.
 * @param {Element} el
 * @returns {Node[]}
 */
export function childrenOf(el) {
  const tag = el.localName;
  if (tag === "slot" && el instanceof HTMLSlotElement) {
    const assigned = el.assignedNodes();
    if (assigned.length) return assigned;
  }
  const nodes = [];
  for (let node = firstChildOf(shadowOf(el) ?? el); node; node = nextSiblingOf(node)) {
    nodes.push(node);
  }
  if (tag === "details" && el instanceof HTMLDetailsElement && !el.open) {
    return nodes.filter((node) => node.nodeName === "SUMMARY").slice(0, 1);
  }
  return nodes;
}

/**
 * Returns the element itself or its nearest ancestor that passes the test.
 * @param {Element | null} el
 * @param {(el: Element) => unknown} test
 */
export function closestWhere(el, test) {
  while (el && !test(el)) el = parentOf(el);
  return el;
}

/**
 * Like `el.closest`, but in the flat tree.
 * @param {Element | null} el
 * @param {string} selector
 */
export function closestMatching(el, selector) {
  return closestWhere(el, (ancestor) => matchesSelector(ancestor, selector));
}

/**
 * Returns true if `inner` is `outer` or one of its descendants in the flat tree.
 * @param {Element | null} inner
 * @param {Element} outer
 */
export function isWithin(inner, outer) {
  return closestWhere(inner, (el) => el === outer) !== null;
}

/**
 * Returns every element below a node. The content of a shadow root comes straight after its host.
 * @param {Element | Document | ShadowRoot} root
 * @param {Element[]} found The array to append to.
 */
export function descendantsOf(root, found = []) {
  const own = root instanceof Element && shadowOf(root);
  if (own) descendantsOf(own, found);
  for (const el of root.querySelectorAll("*")) {
    found.push(el);
    const shadow = shadowOf(el);
    if (shadow) descendantsOf(shadow, found);
  }
  return found;
}

/**
 * Returns the elements whose ids an attribute such as `aria-labelledby` lists.
 * @param {Element} el
 * @param {string} attribute
 * @returns {Element[]}
 */
export function referencedBy(el, attribute) {
  const ids = el.getAttribute(attribute);
  if (!ids) return [];
  const root = /** @type {Document | ShadowRoot} */ (el.getRootNode());
  return ids.split(/\s+/).flatMap((id) => root.getElementById?.(id) ?? []);
}

/**
 * Returns the innermost element at a point of the viewport, looking inside shadow roots.
 * @param {number} x
 * @param {number} y
 */
export function elementAt(x, y) {
  let el = document.elementFromPoint(x, y);
  for (let inner; el && (inner = shadowOf(el)?.elementFromPoint(x, y)) && inner !== el;) el = inner;
  return el && (slotAt(el, x, y) ?? el);
}

/**
 * Returns the slot that shows a host's own text at a point. The browser reports a hit on such text
 * as a hit on the host, although its events go to the slot.
 * @param {Element} host
 * @param {number} x
 * @param {number} y
 */
function slotAt(host, x, y) {
  if (!shadowOf(host)) return null;
  const range = document.createRange();
  /** @param {DOMRect} box */
  const holdsPoint = (box) => box.left <= x && x <= box.right && box.top <= y && y <= box.bottom;
  for (const child of host.childNodes) {
    if (!(child instanceof Text)) continue;
    range.selectNode(child);
    if ([...range.getClientRects()].some(holdsPoint)) return parentOf(child);
  }
  return null;
}

/** Returns the innermost element that has the focus, looking inside shadow roots. */
export function focusedElement() {
  let el = document.activeElement;
  for (let inner; el && (inner = shadowOf(el)?.activeElement);) el = inner;
  return el;
}
