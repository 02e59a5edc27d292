// Computes accessible names, following the W3C's "Accessible Name and Description Computation".

import { isInline } from "../dom/boxes.js";
import { labelledBy, nativeLabels } from "../dom/labels.js";
import { childrenOf } from "../dom/tree.js";
import { OPAQUE_TAGS } from "../dom/walk.js";
import { normalizeSpace, truncate, wordSet } from "../strings.js";
import { generatedText } from "./generated-content.js";
import { roleOf, WIDGET_ROLES } from "./roles.js";
import { shownValue } from "./value.js";

/** The roles that take their name from their content. */
export const NAMED_BY_CONTENT = wordSet(
  "button cell checkbox columnheader gridcell heading link menuitem menuitemcheckbox " +
    "menuitemradio option radio row rowheader switch tab tooltip treeitem",
);

/** The roles of containers whose text is left out of the name of an element around them. */
const EXCLUDED_FROM_NAMES = wordSet(
  "menu menubar listbox tree treegrid grid tablist toolbar dialog alertdialog navigation " +
    "iframe",
);

/** The longest name that a snapshot shows. Targets are compared with the same truncated name. */
export const NAME_LIMIT = 200;

/**
 * The tag of the child that names each kind of element.
 * @type {Map<string, string>}
 */
const CAPTION_OF = new Map([
  ["fieldset", "legend"],
  ["table", "caption"],
  ["figure", "figcaption"],
  ["svg", "title"],
]);

/**
 * The state of one name computation.
 * @typedef {object} NameContext
 * @property {Element} root The element being named.
 * @property {Set<Element>} seen The elements that have already contributed.
 * @property {boolean} referenced True inside an `aria-labelledby` target, where further references
 *   are not followed.
 * @property {boolean} hiddenToo True inside a hidden label, where hidden text counts.
 */

/**
 * Returns the element's name as a snapshot shows it.
 * @param {Element} el
 * @param {string} role
 */
export function nameOf(el, role = roleOf(el)) {
  return tidyName(rawNameOf(el, role));
}

/**
 * Returns the element's name as the standard defines it, before `tidyName`.
 * @param {Element} el
 * @param {string} role
 */
export function rawNameOf(el, role) {
  return textAlternative(
    el,
    { root: el, seen: new Set(), referenced: false, hiddenToo: false },
    role,
  );
}

/**
 * Makes a name one line of limited length. Drops private-use characters, which icon fonts use and
 * which mean nothing as text.
 * @param {string} text
 */
export function tidyName(text) {
  return truncate(normalizeSpace(text.replace(/[\ue000-\uf8ff]/g, "")), NAME_LIMIT);
}

/**
 * Returns the text that an element contributes to a name. This is the standard's recursive step.
 * @param {Element} el
 * @param {NameContext} context
 * @param {string} role
 * @returns {string}
 */
function textAlternative(el, context, role = roleOf(el)) {
  const isRoot = el === context.root;
  if (!context.referenced && el.hasAttribute("aria-labelledby")) {
    const text = labelledBy(el)
      .map((label) => labelText(label, { ...context, referenced: true }))
      .join(" ");
    if (text.trim()) return text;
  }
  if (context.seen.has(el)) return "";
  context.seen.add(el);
  const hasValue = WIDGET_ROLES.has(role) || role === "progressbar" || role === "meter";
  const embedded = !isRoot && hasValue ? shownValue(el, role) : null;
  if (embedded !== null) return embedded;
  const label = el.getAttribute("aria-label");
  if (label?.trim()) return label;
  const native = nativeName(el, context);
  if (native.trim()) return native;
  if (!isRoot || context.referenced || NAMED_BY_CONTENT.has(role)) {
    const content = contentName(el, context);
    if (content.trim() || (content && !isRoot)) return content;
  }
  if (role === "none" || (!isRoot && role === "generic" && !context.referenced)) return "";
  return (
    el.getAttribute("title")?.trim() ||
    el.getAttribute("placeholder") ||
    el.getAttribute("aria-placeholder") ||
    ""
  );
}

/**
 * Returns the text that a label contributes to a name.
 * @param {Element} label
 * @param {NameContext} context
 */
export function labelText(label, context) {
  // A modal often puts `aria-hidden` on the whole page behind it. That hides the control together
  // with its label, and must not change the name.
  const shown =
    label.checkVisibility({ visibilityProperty: true }) &&
    (label.closest("[aria-hidden=true]")?.contains(context.root) ?? true);
  return textAlternative(label, { ...context, hiddenToo: !shown });
}

/**
 * Returns the name that HTML provides: a label, a caption, alt text or a button's value.
 * @param {Element} el
 * @param {NameContext} context
 */
function nativeName(el, context) {
  const labels = nativeLabels(el)
    .map((label) => labelText(label, context))
    .join(" ");
  if (labels.trim()) return labels;
  if (el instanceof HTMLInputElement) {
    if (el.type === "image") return el.alt || el.value || el.title || "Submit";
    if (el.type === "file") return el.title || "Choose File";
    if (el.type === "submit" || el.type === "reset") {
      return el.getAttribute("value") ?? (el.type === "reset" ? "Reset" : "Submit");
    }
    return el.type === "button" ? el.value : "";
  }
  if (el.localName === "img" || el.localName === "area") return el.getAttribute("alt") ?? "";
  if (el.localName === "option" || el.localName === "optgroup") {
    return el.getAttribute("label") ?? "";
  }
  const tag = CAPTION_OF.get(el.localName);
  const caption = tag && el.querySelector(`:scope > ${tag}`);
  if (!caption) return "";
  return tag === "title" ? (caption.textContent ?? "") : labelText(caption, context);
}

/**
 * Returns the text that an element's content contributes to a name.
 * @param {Element} el
 * @param {NameContext} context
 * @param {{invisible?: boolean}} options `invisible` leaves out the element's own text. A child may
 *   still be visible.
 */
function contentName(el, context, { invisible = false } = {}) {
  if (OPAQUE_TAGS.has(el.localName)) return "";
  let text = generatedText(el, "::before");
  for (const child of childrenOf(el)) {
    if (text.length > 4 * NAME_LIMIT && normalizeSpace(text).length > NAME_LIMIT) break;
    if (child instanceof Text && !invisible) text += child.data;
    if (!(child instanceof Element)) continue;
    const style = getComputedStyle(child);
    const hidden = style.display === "none" || child.getAttribute("aria-hidden") === "true";
    const role = roleOf(child);
    if (
      (hidden && !context.hiddenToo) ||
      (EXCLUDED_FROM_NAMES.has(role) && child.localName !== "select")
    ) {
      continue;
    }
    if (role === "group" && roleOf(context.root) === "treeitem") continue;
    const part =
      style.visibility === "visible" || context.hiddenToo
        ? textAlternative(child, context, role)
        : contentName(child, context, { invisible: true });
    const apart =
      !isInline(style.display) ||
      child.localName === "br" ||
      role === "img" ||
      child.hasAttribute("aria-label");
    text += apart ? ` ${part} ` : part;
  }
  return text + generatedText(el, "::after");
}
