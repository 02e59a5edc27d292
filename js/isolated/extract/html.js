// Serialises the rendered page as HTML.

import { isPassword } from "../aria/states.js";
import { frameSlots } from "../dom/frames.js";
import { forEachRenderedChild } from "../dom/walk.js";
import { wordSet } from "../strings.js";
import { absoluteUrl, URL_ATTRIBUTES } from "./urls.js";

/** @import { FrameSlot } from "../dom/frames.js" */
/** @import { Skip } from "../text/rendered.js" */

const VOID_TAGS = wordSet("area base br col embed hr img input link meta source track wbr");

/**
 * Returns the HTML of the rendered elements in pieces, with shadow roots and frames in place.
 * Addresses are made absolute, and passwords are left out.
 * @param {Element} root
 * @param {Skip} [skip]
 */
export function renderedHtml(root, skip) {
  /** @type {(string | FrameSlot)[]} */
  const parts = [];
  /** @param {string} text */
  const escaped = (text) =>
    text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
  /**
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @param {Element | null} collapsed
   */
  const visit = (el, style, collapsed) => {
    if (skip?.(el)) return;
    const tag = el.localName;
    const attributes = [...el.attributes]
      .filter(({ name }) => name !== "srcdoc" && !(name === "value" && isPassword(el)))
      .map(({ name, value }) => {
        const written = URL_ATTRIBUTES.has(name) ? absoluteUrl(el, value) : value;
        return ` ${name}="${escaped(written).replaceAll('"', "&quot;")}"`;
      });
    parts.push(`<${tag}${attributes.join("")}>`);
    if (VOID_TAGS.has(tag)) return;
    if (el === document.documentElement) {
      const metadata = [
        ...document.querySelectorAll(
          'head > :is(title, meta, link), script[type="application/ld+json"]',
        ),
      ];
      parts.push(`<head>${metadata.map((part) => part.outerHTML).join("")}</head>`);
    }
    if (tag === "select" || tag === "textarea") parts.push(el.innerHTML);
    forEachRenderedChild(el, style, collapsed, (text) => parts.push(escaped(text.data)), visit);
    // An HTML parser treats whatever is inside an `<iframe>` as text, so the frame's content goes
    // after it.
    parts.push(`</${tag}>`, ...(collapsed || style.visibility !== "visible" ? [] : frameSlots(el)));
  };
  visit(root, getComputedStyle(root), null);
  return parts;
}
