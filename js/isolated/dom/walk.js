// Walks the nodes that are rendered.
//
// A walk passes down `collapsed`: the ancestor that clips the current element to nothing, or null.
// It goes on below such an ancestor, because a positioned descendant can escape the clipping.

import { wordSet } from "../strings.js";
import { holdsFrame } from "./frames.js";
import { childrenOf } from "./tree.js";
import { clipsToNothing, escapesClipping } from "./visibility.js";

/** Elements whose children are never rendered as content. */
export const OPAQUE_TAGS = wordSet(
  "script style template noscript head iframe frame textarea select video audio canvas " +
    "progress meter title desc defs",
);

/**
 * Calls `onText` for each visible text child, and `onElement` for each child element that is not
 * `display: none`.
 * @param {Element} el
 * @param {CSSStyleDeclaration} style
 * @param {Element | null} collapsed
 * @param {(text: Text) => void} onText
 * @param {(child: Element, style: CSSStyleDeclaration, collapsed: Element | null) => void}
 *   onElement
 * @param {(child: Element) => void} [onUndisplayed] Called for the other child elements.
 */
export function forEachRenderedChild(el, style, collapsed, onText, onElement, onUndisplayed) {
  if (OPAQUE_TAGS.has(el.localName) || style.contentVisibility === "hidden") return;
  // The children of an `<object>` are a fallback for the page that it shows.
  if (el.localName === "object" && holdsFrame(el)) return;
  if (!collapsed && clipsToNothing(el, style)) collapsed = el;
  let showsText;
  for (const child of childrenOf(el)) {
    if (child instanceof Text) {
      if ((showsText ??= !collapsed && style.visibility === "visible")) onText(child);
    } else if (child instanceof Element) {
      const inner = getComputedStyle(child);
      if (inner.display !== "none") {
        onElement(child, inner, collapsed && escapesClipping(inner, collapsed) ? null : collapsed);
      } else onUndisplayed?.(child);
    }
  }
}

/**
 * Visits the rendered elements from the root down. Skips the children of an element for which
 * `visit` returns false.
 * @param {Element} root
 * @param {(el: Element, shown: boolean) => boolean} visit
 */
export function walkRendered(root, visit) {
  /**
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @param {Element | null} collapsed
   */
  const step = (el, style, collapsed) => {
    if (visit(el, !collapsed && style.visibility === "visible")) {
      forEachRenderedChild(el, style, collapsed, () => {}, step);
    }
  };
  step(root, getComputedStyle(root), null);
}
