// Computes accessible names, following the W3C's "Accessible Name and Description Computation".

import { ariaOf } from "../dom/attributes.js";
import { isInline } from "../dom/boxes.js";
import { labelledBy, nativeLabels } from "../dom/labels.js";
import { childrenOf, isWithin, referencedBy } from "../dom/tree.js";
import { isRendered } from "../dom/visibility.js";
import { OPAQUE_TAGS } from "../dom/walk.js";
import { normalizeSpace, wordSet } from "../strings.js";
import { separatorBetween } from "../text/separator.js";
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
 * @property {boolean} inLabel True inside a label, where a list stands for its chosen options.
 * @property {Reading} [reading] Without it, the standard is followed to the letter.
 */

/**
 * The state of a computation that reads a name as a person would.
 * @typedef {object} Reading
 * @property {[Element, string][]} icons Collects the icons that are met, with their text.
 * @property {Element[]} omitted The elements that contribute nothing.
 * @property {Text} [last] The text node that the name ends with so far.
 */

/**
 * @param {Element} root
 * @param {Reading} [reading]
 * @returns {NameContext}
 */
export function newContext(root, reading) {
  return { root, seen: new Set(), referenced: false, hiddenToo: false, inLabel: false, reading };
}

/**
 * Returns the text that an element contributes to a name. This is the standard's recursive step.
 * @param {Element} el
 * @param {NameContext} context
 * @param {string} role
 * @returns {string}
 */
export function textAlternative(el, context, role = roleOf(el)) {
  if (el instanceof HTMLSlotElement) return contentName(el, context);
  const isRoot = el === context.root;
  if (!context.referenced && el.hasAttribute("aria-labelledby")) {
    const dropsValue = isRoot && context.reading && role === "combobox";
    const labels = labelledBy(el).filter(
      (label, index, all) => !dropsValue || !isValueOf(el, label, index === 0 && all.length > 1),
    );
    const text = joinLabels(labels, { ...context, referenced: true });
    if (text.trim()) return text;
  }
  if (context.seen.has(el)) return "";
  context.seen.add(el);
  const hasValue = WIDGET_ROLES.has(role) || role === "progressbar" || role === "meter";
  const embedded = !isRoot && hasValue ? embeddedValue(el, role, context) : null;
  if (embedded !== null) return embedded;
  const label = ariaOf(el, "aria-label");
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
 * Returns the text of an element's labels. A reading leaves out a label with which an earlier one
 * begins, as a slider's label after that of its thumb.
 * @param {Element[]} labels
 * @param {NameContext} context
 */
function joinLabels(labels, context) {
  const texts = labels.map((label) => labelText(label, context));
  if (!context.reading || texts.length < 2) return texts.join(" ");
  /** @type {string[]} */
  const kept = [];
  for (const text of texts.map(normalizeSpace)) {
    const isRepeat = kept.some(
      (earlier) => earlier.startsWith(text) && !/^[\p{L}\p{N}]/u.test(earlier.slice(text.length)),
    );
    if (!isRepeat) kept.push(text);
  }
  return kept.join(" ");
}

/**
 * Returns true if an element that labels a drop-down only shows what is chosen in it.
 * @param {Element} combobox
 * @param {Element} label
 * @param {boolean} leadsOthers It is the first of several labels.
 */
function isValueOf(combobox, label, leadsOthers) {
  if (label === combobox) return !combobox.ariaLabel;
  if (isWithin(label, combobox)) return label.localName !== "label" && !leadsOthers;
  return label.closest("[role=option], [role=listbox]")?.contains(combobox) === false;
}

/**
 * Returns what a control contributes to the name of another, or null if it has no value.
 * @param {Element} el
 * @param {string} role
 * @param {NameContext} context
 */
function embeddedValue(el, role, context) {
  const isList = (role === "listbox" || role === "combobox") && el.localName !== "select";
  if (!isList || el instanceof HTMLInputElement) return shownValue(el, role);
  /** @type {Element[]} */
  const chosen = [];
  const parts = new Set([el]);
  for (const part of parts) {
    if (part.role === "option" && part.ariaSelected === "true") chosen.push(part);
    for (const child of [...childrenOf(part), ...referencedBy(part, "aria-owns")]) {
      if (child instanceof Element) parts.add(child);
    }
  }
  if (!chosen.length) return role === "listbox" ? "" : shownValue(el, role);
  return chosen.map((option) => textAlternative(option, context)).join(" ");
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
    isRendered(label) && (label.closest("[aria-hidden=true]")?.contains(context.root) ?? true);
  if (context.reading) context.reading.last = undefined;
  return textAlternative(label, { ...context, hiddenToo: !shown, inLabel: true });
}

/**
 * Returns the name that HTML provides: a label, a caption, alt text or a button's value.
 * @param {Element} el
 * @param {NameContext} context
 */
function nativeName(el, context) {
  const labels = joinLabels(nativeLabels(el), context);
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
  const { reading } = context;
  /**
   * Returns text that comes from no text node, after which the layout need not be measured.
   * @param {string} text
   */
  const inserted = (text) => {
    if (reading && text) reading.last = undefined;
    return text;
  };
  // What a control owns is its popup, which is no part of its name.
  const owned = context.inLabel ? referencedBy(el, "aria-owns") : [];
  let text = inserted(generatedText(el, "::before"));
  for (const child of [...childrenOf(el), ...owned]) {
    if (text.length > 4 * NAME_LIMIT && normalizeSpace(text).length > NAME_LIMIT) break;
    if (child instanceof Text && !invisible && child.length) {
      text += (reading?.last ? separatorBetween(reading.last, child) : "") + child.data;
      if (reading) reading.last = child;
    }
    if (!(child instanceof Element)) continue;
    const style = getComputedStyle(child);
    const hidden = style.display === "none" || child.getAttribute("aria-hidden") === "true";
    const role = roleOf(child);
    if ((hidden && !context.hiddenToo) || isLeftOut(child, role, context)) continue;
    const apart =
      !isInline(style.display) ||
      child.localName === "br" ||
      role === "img" ||
      (child.hasAttribute("aria-label") && child.localName !== "slot");
    const edge = apart ? " " : "";
    text += inserted(edge);
    if (reading?.omitted.includes(child)) continue;
    const part =
      style.visibility === "visible" || context.hiddenToo
        ? textAlternative(child, context, role)
        : contentName(child, context, { invisible: true });
    if (reading && part.trim() && (role === "img" || isIconFontText(child))) {
      reading.icons.push([child, part]);
    }
    text += part + inserted(edge);
  }
  return text + inserted(generatedText(el, "::after"));
}

/**
 * Returns true if a descendant is a widget of its own, whose text is no part of the name.
 * @param {Element} el
 * @param {string} role
 * @param {NameContext} context
 */
function isLeftOut(el, role, { root, inLabel }) {
  if (el.localName === "select" || (role === "listbox" && inLabel)) return false;
  if (role === "group") return roleOf(root) === "treeitem";
  return EXCLUDED_FROM_NAMES.has(role) || (role.startsWith("menuitem") && root.role === "menu");
}

/**
 * Returns true if the element's text is the name of a glyph, which an icon font draws in its place.
 * @param {Element} el
 */
export function isIconFontText(el) {
  const text = el.firstChild;
  return (
    text instanceof Text &&
    !text.nextSibling &&
    /^\s*[a-z_]+\s*$/.test(text.data) &&
    /^[^,]*(icon|symbols)/i.test(getComputedStyle(el).fontFamily)
  );
}
