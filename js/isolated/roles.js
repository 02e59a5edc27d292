// ARIA roles and states, after ARIA in HTML and HTML-AAM.

/** @param {string} words */
const setOf = (words) => new Set(words.split(" "));

/** Roles that a person operates. */
const WIDGETS = setOf(
  "button checkbox combobox link listbox menuitem menuitemcheckbox menuitemradio option radio searchbox slider spinbutton switch tab textbox treeitem",
);

const OTHER_ROLES = setOf(
  "alert alertdialog application article banner blockquote caption cell code columnheader complementary contentinfo definition deletion dialog " +
    "document emphasis feed figure form generic grid gridcell group heading img insertion list listitem log main mark marquee math menu menubar meter " +
    "navigation none note paragraph progressbar radiogroup region row rowgroup rowheader scrollbar search separator status strong subscript superscript " +
    "table tablist tabpanel term time timer toolbar tooltip tree treegrid",
);

const CHECKABLE = setOf("checkbox radio switch menuitemcheckbox menuitemradio");

/** @type {Map<string, string>} */
const ROLE_OF_TAG = new Map(Object.entries({
  article: "article", aside: "complementary", blockquote: "blockquote", button: "button", caption: "caption", details: "group",
  dialog: "dialog", fieldset: "group", figure: "figure", form: "form", frame: "iframe", h1: "heading", h2: "heading", h3: "heading",
  h4: "heading", h5: "heading", h6: "heading", hr: "separator", iframe: "iframe", li: "listitem", main: "main", menu: "list",
  meter: "meter", nav: "navigation", ol: "list", optgroup: "group", option: "option", output: "status", p: "paragraph",
  progress: "progressbar", search: "search", section: "region", table: "table", td: "cell", textarea: "textbox", tr: "row", ul: "list",
}));

/** @type {Map<string, string>} */
const ROLE_OF_INPUT = new Map(Object.entries({
  button: "button", checkbox: "checkbox", file: "button", hidden: "generic", image: "button", number: "spinbutton",
  radio: "radio", range: "slider", reset: "button", search: "searchbox", submit: "button",
}));

/** @param {Element} el @returns {string} */
function nativeRole(el) {
  const tag = real(el, "localName");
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
      return el.hasAttribute("aria-label") || el.querySelector(":scope > title") ? "img" : "generic";
    case "video":
    case "audio":
      return el.hasAttribute("controls") ? tag : "generic";
    case "th":
      return el.getAttribute("scope") === "row" ? "rowheader" : "columnheader";
    case "header":
    case "footer":
      if (el.parentElement?.closest("article, aside, main, nav, section, dialog")) return "generic";
      return tag === "header" ? "banner" : "contentinfo";
    default:
      return isEditingHost(el) ? "textbox" : (ROLE_OF_TAG.get(tag) ?? "generic");
  }
}

/** The outermost element of an editable region. @param {Element} el */
function isEditingHost(el) {
  const declared = el.hasAttribute("contenteditable") || (el.localName === "body" && document.designMode === "on");
  if (!declared || !(el instanceof HTMLElement) || !el.isContentEditable) return false;
  return el.localName === "body" || !el.parentElement?.isContentEditable;
}

/** @param {Element} el @returns {string} */
function roleOf(el) {
  const declared = el.getAttribute("role");
  if (!declared) return nativeRole(el);
  const words = declared.toLowerCase().split(/\s+/).map((word) => (word === "presentation" ? "none" : word === "image" ? "img" : word));
  const role = words.find((word) => WIDGETS.has(word) || OTHER_ROLES.has(word));
  const native = nativeRole(el);
  return !role || native === "iframe" || (role === "none" && WIDGETS.has(native)) ? native : role;
}

/** Whether the element is a control by its tag or role, as opposed to by a listener. @param {Element} el @param {string} role */
function isControl(el, role = roleOf(el)) {
  if (WIDGETS.has(role) || role === "video" || role === "audio") return true;
  return el.hasAttribute("role") && (WIDGETS.has(nativeRole(el)) || (role === "separator" && el.hasAttribute("tabindex")));
}

/** @param {Element} el */
function isDisabled(el) {
  if (isA(el, ":disabled")) return true;
  return el.closest("[aria-disabled]")?.getAttribute("aria-disabled") === "true";
}

/** Null where the element cannot be checked. @param {Element} el @returns {boolean | "mixed" | null} */
function checkedState(el, role = roleOf(el)) {
  if (el instanceof HTMLInputElement && (el.type === "checkbox" || el.type === "radio")) {
    return el.type === "checkbox" && el.indeterminate ? "mixed" : el.checked;
  }
  const state = el.getAttribute("aria-checked");
  if (state === null && !CHECKABLE.has(role)) return null;
  return state === "mixed" ? state : state === "true";
}

/** @param {Element} el */
function headingLevel(el) {
  return Number(el.getAttribute("aria-level") ?? /^h([1-6])$/.exec(el.localName)?.[1]) || 2;
}

/** A "Show" button changes a field's type, but not what it holds. @type {WeakSet<Element>} */
const passwordFields = new WeakSet();

/** @param {Element} el */
function isPassword(el) {
  if (el instanceof HTMLInputElement && el.type === "password") passwordFields.add(el);
  return passwordFields.has(el);
}

/** What a control holds, as a person reads it; null where it holds nothing. @param {Element} el @param {string} role */
function shownValue(el, role) {
  if (el instanceof HTMLSelectElement) return [...el.selectedOptions].map((option) => fold(option.label)).join(", ");
  if (el instanceof HTMLInputElement) {
    if (el.type === "file") return [...(el.files ?? [])].map((file) => file.name).join(", ");
    return isPassword(el) || ["button", "checkbox", "radio"].includes(ROLE_OF_INPUT.get(el.type) ?? "") ? null : el.value;
  }
  if (el instanceof HTMLTextAreaElement) return el.value;
  if (el instanceof HTMLProgressElement || el instanceof HTMLMeterElement) return el.hasAttribute("value") ? String(el.value) : null;
  const range = el.getAttribute("aria-valuetext") ?? el.getAttribute("aria-valuenow");
  if (range !== null) return range;
  return ["textbox", "searchbox", "combobox", "spinbutton"].includes(role) ? plainText(el) : null;
}

/** The states of a control that say something. @param {Element} el @param {string} role */
function statesOf(el, role) {
  const states = [];
  const checked = checkedState(el, role);
  if (checked) states.push(checked === true ? "checked" : checked);
  if (isDisabled(el)) states.push("disabled");
  if (el.localName === "summary" && el.parentElement?.hasAttribute("open")) states.push("expanded");
  for (const name of el.getAttributeNames()) {
    if (name === "required" || (name === "readonly" && role !== "checkbox")) states.push(name);
    if (!/^aria-(expanded|pressed|selected|required|readonly|invalid|current)$/.test(name)) continue;
    if (!["false", "", "undefined"].includes(el.getAttribute(name) ?? "")) states.push(name.slice(5));
  }
  if (el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement || el instanceof HTMLSelectElement) {
    if (isA(el, ":user-invalid")) states.push("invalid");
    if (el.type === "file") states.push("file");
    if (isPassword(el) && el.value) states.push("filled");
  }
  return states.length > 1 ? [...new Set(states)] : states;
}
