// Copies the rows of a virtual list, and shows the copies to our own scripts.
//
// The copies are in the page only while one of our functions runs without a pause. So every format
// and selector reads them as it reads any element, and the page never draws them.

import { childrenOf, shadowOf } from "../dom/tree.js";
import { scrollPaneTo } from "../dom/virtual-scroll.js";

/**
 * @typedef {object} CollectedList
 * @property {Element} pane
 * @property {() => Element} holder
 * @property {() => Element[]} replacedElements
 * @property {() => {el: Element}[]} rows
 */

/** In this namespace, an element keeps its name and attributes but has no behaviour. */
const INERT_NAMESPACE = "urn:browse:copy";

/** The elements that would load or run something when they enter the page. */
const ACTIVE_TAGS = /^(?:iframe|frame|object|embed|video|audio|script|link|style)$/;

/**
 * Returns a copy of an element without its children. A custom element's copy is inert, because the
 * page's code would run for it, and draw it anew without its data.
 * @param {Element} el
 */
function shallowCopyOf(el) {
  if (ACTIVE_TAGS.test(el.localName) || el.localName.includes("-")) {
    const copy = document.createElementNS(INERT_NAMESPACE, el.localName);
    for (const attribute of el.attributes) {
      copy.setAttributeNode(/** @type {Attr} */ (attribute.cloneNode()));
    }
    return copy;
  }
  const copy = /** @type {Element} */ (el.cloneNode());
  for (const name of ["onload", "onerror", "ontoggle", "autofocus"]) copy.removeAttribute(name);
  // A checked radio button would uncheck the others of its group.
  if (copy instanceof HTMLInputElement && copy.type === "radio") copy.removeAttribute("name");
  if (el instanceof HTMLOptionElement) copy.toggleAttribute("selected", el.selected);
  return copy;
}

/**
 * Returns a copy of an element, with the content of its shadow roots as ordinary children.
 * @param {Element} el
 * @param {boolean} isInShadow The copy will be out of reach of the styles that the element has.
 */
export function copyOf(el, isInShadow = false) {
  const copy = shallowCopyOf(el);
  if (ACTIVE_TAGS.test(el.localName)) return copy;
  let parent = copy;
  if (isInShadow || shadowOf(el)) {
    if (!(copy instanceof HTMLElement || copy instanceof SVGElement)) {
      parent = copy.appendChild(document.createElement("span"));
    }
    const { display, visibility, whiteSpace, margin } = getComputedStyle(el);
    const { style } = /** @type {HTMLElement} */ (parent);
    Object.assign(style, { display, visibility, whiteSpace, margin });
  }
  const childrenAreInShadow = isInShadow || Boolean(shadowOf(el));
  for (const child of el instanceof HTMLDetailsElement ? el.childNodes : childrenOf(el)) {
    parent.append(
      child instanceof Element ? copyOf(child, childrenAreInShadow) : child.cloneNode(),
    );
  }
  return copy;
}

/**
 * Runs a function while the lists show all their collected rows in place of the drawn ones.
 * @param {CollectedList[]} lists
 * @param {() => unknown} run
 */
export function withCollectedRows(lists, run) {
  const positions = lists.map(({ pane }) => ({ pane, top: pane.scrollTop }));
  const swaps = lists.map((list) => ({
    holder: list.holder(),
    drawn: list.replacedElements(),
    copies: list.rows().map((row) => row.el),
  }));
  /** @type {Animation[]} */
  const hidden = [];
  try {
    for (const { holder, drawn, copies } of swaps) {
      const fragment = document.createDocumentFragment();
      for (const copy of copies) fragment.append(copy);
      if (drawn.length) drawn[0].before(fragment);
      else holder.append(fragment);
      // An animation hides a row without changing its attributes or taking away its focus.
      for (const el of drawn) {
        hidden.push(el.animate({ display: ["none", "none"] }, { fill: "forwards" }));
      }
    }
    return run();
  } finally {
    for (const animation of hidden) animation.cancel();
    for (const copy of swaps.flatMap((swap) => swap.copies)) copy.remove();
    for (const { pane, top } of positions) scrollPaneTo(pane, { top });
  }
}
