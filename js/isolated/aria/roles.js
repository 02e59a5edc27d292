// Computes ARIA roles, following the W3C's "ARIA in HTML" and "HTML Accessibility API Mappings".

import { ariaOf } from "../dom/attributes.js";
import { editContextOf } from "../dom/editors.js";
import { holdsFrame } from "../dom/frames.js";
import { nodeProperty } from "../dom/tree.js";
import { wordSet } from "../strings.js";

/** The roles of things that a person operates. */
export const WIDGET_ROLES = wordSet(
  "button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option " +
    "radio searchbox slider spinbutton switch tab textbox treeitem",
);

/** The other valid values of the `role` attribute. */
const OTHER_ROLES = wordSet(
  "alert alertdialog application article banner blockquote caption cell code columnheader " +
    "complementary contentinfo definition deletion dialog document emphasis feed figure form " +
    "generic grid gridcell group heading img insertion list listitem log main mark marquee " +
    "math menu menubar meter navigation none note paragraph progressbar radiogroup region row " +
    "rowgroup rowheader scrollbar search separator status strong subscript superscript table " +
    "tablist tabpanel term time timer toolbar tooltip tree treegrid",
);

/** @type {Map<string, string>} */
const ROLE_OF_TAG = new Map(
  Object.entries({
    article: "article",
    aside: "complementary",
    blockquote: "blockquote",
    button: "button",
    caption: "caption",
    details: "group",
    dialog: "dialog",
    fieldset: "group",
    figure: "figure",
    form: "form",
    frame: "iframe",
    h1: "heading",
    h2: "heading",
    h3: "heading",
    h4: "heading",
    h5: "heading",
    h6: "heading",
    hr: "separator",
    iframe: "iframe",
    li: "listitem",
    main: "main",
    menu: "list",
    meter: "meter",
    nav: "navigation",
    ol: "list",
    optgroup: "group",
    option: "option",
    output: "status",
    p: "paragraph",
    progress: "progressbar",
    search: "search",
    section: "region",
    table: "table",
    td: "cell",
    textarea: "textbox",
    tr: "row",
    ul: "list",
  }),
);

/**
 * The role of an `<input>` by its type. Any other type is a textbox.
 * @type {Map<string, string>}
 */
export const ROLE_OF_INPUT = new Map(
  Object.entries({
    button: "button",
    checkbox: "checkbox",
    file: "button",
    hidden: "generic",
    image: "button",
    number: "spinbutton",
    radio: "radio",
    range: "slider",
    reset: "button",
    search: "searchbox",
    submit: "button",
  }),
);

/**
 * Returns the role that the element has without a `role` attribute.
 * @param {Element} el
 * @returns {string}
 */
export function nativeRole(el) {
  const tag = nodeProperty(el, "localName");
  switch (tag) {
    case "a":
    case "area":
      return el.hasAttribute("href") || el.hasAttribute("xlink:href") ? "link" : "generic";
    case "input": {
      const input = /** @type {HTMLInputElement} */ (el);
      const suggests = ["text", "search", "email", "url", "tel"].includes(input.type) && input.list;
      return suggests ? "combobox" : (ROLE_OF_INPUT.get(input.type) ?? "textbox");
    }
    case "select": {
      const select = /** @type {HTMLSelectElement} */ (el);
      return select.multiple || select.size > 1 ? "listbox" : "combobox";
    }
    case "summary":
      return el.parentElement?.localName === "details" ? "button" : "generic";
    case "img":
      return el.getAttribute("alt") === "" ? "none" : "img";
    case "svg":
    case "canvas":
      return el.hasAttribute("aria-label") || el.querySelector(":scope > title")
        ? "img"
        : "generic";
    case "video":
    case "audio":
      return el.hasAttribute("controls") ? tag : "generic";
    case "object":
    case "embed":
      return holdsFrame(el) ? "iframe" : "generic";
    case "th":
      return el.getAttribute("scope") === "row" ? "rowheader" : "columnheader";
    case "header":
    case "footer":
      if (el.parentElement?.closest("article, aside, main, nav, section, dialog")) return "generic";
      return tag === "header" ? "banner" : "contentinfo";
    default:
      return isEditingHost(el) || editContextOf(el)
        ? "textbox"
        : (ROLE_OF_TAG.get(tag) ?? "generic");
  }
}

/**
 * Returns true if the element is the outermost one of an editable region.
 * @param {Element} el
 */
export function isEditingHost(el) {
  const declared =
    el.hasAttribute("contenteditable") || (el.localName === "body" && document.designMode === "on");
  if (!declared || !(el instanceof HTMLElement) || !el.isContentEditable) return false;
  return el.localName === "body" || !el.parentElement?.isContentEditable;
}

/**
 * Returns the element's role. A `role` attribute cannot change an iframe's role, or take a
 * control's away.
 * @param {Element} el
 * @returns {string}
 */
export function roleOf(el) {
  const declared = ariaOf(el, "role");
  if (!declared) return nativeRole(el);
  const words = declared
    .toLowerCase()
    .split(/\s+/)
    .map((word) => (word === "presentation" ? "none" : word === "image" ? "img" : word));
  const role = words.find((word) => WIDGET_ROLES.has(word) || OTHER_ROLES.has(word));
  const native = nativeRole(el);
  return !role || native === "iframe" || (role === "none" && WIDGET_ROLES.has(native))
    ? native
    : role;
}

/**
 * Returns true if the element's tag or role makes it a control. `snapshot/clickables.js` covers
 * elements that only have a listener.
 * @param {Element} el
 * @param {string} role
 */
export function isControl(el, role = roleOf(el)) {
  if (WIDGET_ROLES.has(role) || role === "video" || role === "audio") return true;
  return (
    el.hasAttribute("role") &&
    (WIDGET_ROLES.has(nativeRole(el)) || (role === "separator" && el.hasAttribute("tabindex")))
  );
}

/**
 * Returns true if the element is a text input that belongs to a drop-down.
 * @param {Element} el
 */
export function isPopupField(el) {
  if (!(el instanceof HTMLInputElement) || !/^(text|search)$/.test(el.type)) return false;
  return el.matches("[role=combobox], [aria-haspopup], [aria-autocomplete], [role=combobox] *");
}

/** @param {Element} el */
export function headingLevel(el) {
  return Number(ariaOf(el, "aria-level") ?? /^h([1-6])$/.exec(el.localName)?.[1]) || 2;
}
