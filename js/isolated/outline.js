// One walk of the page that finds what a snapshot shows. Line targets search the same outline.

/**
 * @typedef {object} Item
 * @property {string} role
 * @property {string} name
 * @property {Element} el
 * @property {Item[]} [children]
 * @property {boolean} [control] It gets a ref.
 * @property {Text} [start] Where a run of text begins.
 * @property {boolean} [open] More text may still join this run.
 * @property {DOMRect} [box] A control's, which is slow to ask for again.
 * @property {Row} [row]
 */

/**
 * What an element inherits during the walk.
 * @typedef {object} Setting
 * @property {boolean} pointer Its parent has a pointer cursor.
 * @property {boolean} inControl
 * @property {boolean} quiet Its text is already a control's name.
 * @property {boolean} flowing Its parent lays its children side by side.
 */

/** Containers that get a line whenever they hold something. */
const GROUPS = setOf(
  "alert alertdialog banner complementary contentinfo dialog grid main menu menubar navigation radiogroup search status table tablist tree treegrid tooltip",
);

/** Containers that get a line only when they have a name. */
const NAMED_GROUPS = setOf("application article feed figure form group list log region tabpanel toolbar");

const CELLS = setOf("cell gridcell columnheader rowheader");

/** @param {Item[]} items @param {string} text @param {Element} el @param {Text} [start] */
function addText(items, text, el, start) {
  const last = items.at(-1);
  if (last?.open) last.name += text;
  else if (text.trim()) items.push({ role: "text", name: text, el, start, open: true });
}

/** @param {Item[]} items */
function endText(items) {
  const last = items.at(-1);
  if (!last?.open) return;
  last.open = false;
  last.name = fold(last.name);
  // A lone separator between two links says nothing.
  if (/^[\s.,;:|·•()[\]/\-–—\ue000-\uf8ff]*$/.test(last.name)) items.pop();
}

/** @param {Item[]} items @param {Item} item */
function addItem(items, item) {
  endText(items);
  items.push(item);
}

/** @param {Item[]} items @returns {string} */
function wordsOf(items) {
  return items.map((item) => `${item.name} ${item.role === "row" || !item.name ? wordsOf(item.children ?? []) : ""}`).join(" ");
}

/** Drops what only repeats a name, and keeps the controls, the alerts and the rest. @param {Item[]} items @param {string} name */
function without(items, name) {
  /** @param {string} text */
  const squeeze = (text) => text.replace(/[\s|\ue000-\uf8ff]/g, "").toLowerCase();
  const said = squeeze(name);
  return items.filter((item) => holdsControl(item) || item.role === "alert" || item.children?.length || !said.includes(squeeze(item.name)));
}

/** Text beside a control that only says the control's name is its label. @param {Item[]} items */
function withoutLabels(items) {
  /** @param {Item | undefined} other @param {Item} text */
  const labels = (other, text) => other && other.role !== "text" && other.name === text.name && other.el.hasAttribute("aria-labelledby");
  return items.filter((item, index) => item.role !== "text" || !(labels(items[index + 1], item) || labels(items[index - 1], item)));
}

/** A row's cells share lines: all of them where the row has no controls. @param {Element} el @param {Item[]} content @returns {Item[]} */
function rowItems(el, content) {
  /** @type {Item[]} */
  const joined = [];
  for (const item of content) {
    const last = joined.at(-1);
    if (item.role === "text" && last?.role === "text") last.name += ` | ${item.name}`;
    else joined.push(item);
  }
  const children = joined.filter((item) => item.role !== "text" || /[^ |]/.test(item.name));
  for (const item of children) if (item.role === "text") item.name = fold(item.name);
  const name = children[0]?.role === "text" ? (children.shift()?.name ?? "") : "";
  return name || children.length > 1 ? [{ role: "row", name, el, children }] : children;
}

class Outline {
  /** @param {Element} root */
  constructor(root) {
    /** @type {Element[]} */
    this.modals = [...document.querySelectorAll(MODAL)];
    /** Frameworks hide the page behind a modal from screen readers; a person still sees it. */
    this.behindModal = topModal(this.modals);
    /** @type {Item[]} */
    const items = [];
    const style = getComputedStyle(root);
    if (style.display === "contents" || surfaceOf(root).checkVisibility()) {
      this.visit(root, style, null, items, { pointer: false, inControl: false, quiet: false, flowing: false });
    }
    endText(items);
    this.items = withoutLabels(items);
    this.modal = topModal([...new Set(this.modals)]);
    /** Every item with its depth, in reading order. @type {[Item, number][]} */
    this.lines = [];
    this.flatten(this.items, 0);
    this.nameTwins();
  }

  /** @param {Item[]} items @param {number} depth */
  flatten(items, depth) {
    for (const item of items) {
      this.lines.push([item, depth]);
      if (item.children) this.flatten(item.children, depth + 1);
    }
  }

  nameTwins() {
    const controls = this.lines.map(([item]) => item).filter((item) => item.control);
    for (const twins of Map.groupBy(controls, (item) => `${item.role} ${item.name}`).values()) {
      if (twins.length < 2) continue;
      // Links to one place need no telling apart.
      const href = twins[0].role === "link" && twins[0].el.getAttribute("href");
      if (href && !/^(#$|javascript:)/.test(href) && twins.every((twin) => twin.el.getAttribute("href") === href)) continue;
      tellApart(twins.map((twin) => twin.el)).forEach((row, index) => (twins[index].row = row));
    }
  }

  /** @param {Element} el */
  isSkipped(el) {
    if (el.getAttribute("aria-hidden") !== "true") return false;
    const backdrop = this.behindModal && !isWithin(el, this.behindModal) && el.getBoundingClientRect().width > innerWidth / 2;
    return !backdrop && !hasListener(el);
  }

  /** @param {Element} el @param {CSSStyleDeclaration} style @param {Element | null} collapsed @param {Item[]} items @param {Setting} setting */
  visit(el, style, collapsed, items, setting) {
    if (this.isSkipped(el)) return;
    const role = roleOf(el);
    if (role === "dialog" || role === "alertdialog") if (isA(el, MODAL)) this.modals.push(el);
    const shown = !collapsed && style.visibility === "visible";
    const display = style.display;
    const pointer = style.cursor === "pointer";
    const ownPointer = pointer && !setting.pointer;
    const control = isControl(el, role);
    /** @type {Setting} */
    const inner = {
      pointer,
      inControl: setting.inControl || (control && role !== "listbox"),
      quiet: setting.quiet || namesItsControl(el),
      flowing: display === "contents" ? setting.flowing : display.endsWith("flex") && style.flexDirection.startsWith("row"),
    };
    /** @param {Item[]} into */
    const walk = (into) => this.walk(el, style, collapsed, into, inner);
    const content = () => {
      /** @type {Item[]} */
      const into = [];
      walk(into);
      endText(into);
      return into.length > 1 ? withoutLabels(into) : into;
    };
    if (control) return this.addControl(el, role, shown, items, content);

    const candidate = shown && !setting.inControl && mayBeClickable(el, ownPointer);
    const shaped = shown && (role !== "generic" && role !== "paragraph" && role !== "listitem") && this.shaper(el, role);
    const inline = isInline(display) && el.localName !== "br";
    const sameLine = inline || el.localName === "br" || display.startsWith("inline") || (setting.flowing && role === "generic");
    const edge = () => (inline ? undefined : sameLine ? addText(items, " ", el) : endText(items));
    edge();
    if (!candidate && !shaped) {
      walk(items);
      return edge();
    }
    const found = shaped ? shaped(content()) : content();
    if (candidate && isClickable(el, ownPointer, found)) {
      const name = shorten(nameOf(el, "generic") || fold(wordsOf(found)), 80);
      const children = without(found.length === 1 && found[0].role === "row" ? rowContent(found[0]) : found, name);
      addItem(items, { role: role === "gridcell" ? role : "clickable", name, el, control: true, children });
    } else if (inline && found.length === 1 && found[0].role === "text") {
      walk(items);
    } else {
      for (const item of found) addItem(items, item);
    }
    edge();
  }

  /** @param {Element} el @param {CSSStyleDeclaration} style @param {Element | null} collapsed @param {Item[]} items @param {Setting} setting */
  walk(el, style, collapsed, items, setting) {
    eachDrawn(
      el,
      style,
      collapsed,
      (text) => setting.quiet || addText(items, text.data, el, text),
      (child, childStyle, hider) => this.visit(child, childStyle, hider, items, setting),
    );
    if (el instanceof HTMLMapElement) {
      for (const area of el.areas) if (isControl(area)) this.addControl(area, roleOf(area), true, items, () => []);
    }
    // An input that is not drawn at all is listed where its label stands in for it.
    const input = el instanceof HTMLLabelElement && el.control;
    if (input && !input.checkVisibility() && surfaceOf(input) === el) this.addControl(input, roleOf(input), false, items, () => []);
  }

  /** @param {Element} el @param {string} role @param {boolean} shown @param {Item[]} items @param {() => Item[]} content */
  addControl(el, role, shown, items, content) {
    const box = el.getBoundingClientRect();
    if (!(shown && hasArea(el, box)) && surfaceOf(el) === el) {
      for (const item of content()) addItem(items, item);
      return;
    }
    const name = nameOf(el, role);
    const holdsValue = ["textbox", "searchbox", "combobox", "spinbutton"].includes(role);
    const plain = !el.firstElementChild && !shadowOf(el) && name === fold(el.textContent ?? "");
    const children = plain || isEditingHost(el) ? [] : holdsValue ? content().filter(holdsControl) : without(content(), name);
    addItem(items, { role, name, el, control: true, children, box });
  }

  /** How an element that is no control wraps its content; null if it does not. @param {Element} el @param {string} role @returns {((content: Item[]) => Item[]) | null} */
  shaper(el, role) {
    if (role === "row") return (content) => (isLayout(el) ? content : rowItems(el, content));
    if (CELLS.has(role)) {
      return (content) => {
        if (isLayout(el) || content.some((item) => item.role !== "text")) return content;
        return [{ role: "text", name: content.map((item) => item.name).join(" "), el }];
      };
    }
    if (role === "iframe") return () => (hasArea(el) ? [{ role, name: nameOf(el, role), el }] : []);
    if (role === "progressbar" || role === "meter") return (content) => [{ role, name: nameOf(el, role), el, children: content }];
    if (role !== "heading" && role !== "img" && !GROUPS.has(role) && !NAMED_GROUPS.has(role)) return null;
    const name = nameOf(el, role);
    if (!name && (!GROUPS.has(role) || (role === "table" && isLayout(el)))) return null;
    return (content) => {
      if (role === "heading" || role === "img") return [{ role, name, el, children: without(content, name) }];
      const children = content.filter((item) => item.role !== "text" || item.name !== name);
      if (!name && children.length === 1 && children[0].role === "text") return [{ role, name: children[0].name, el }];
      return content.length ? [{ role, name, el, children }] : [];
    };
  }
}

/** @param {Item} row @returns {Item[]} */
function rowContent(row) {
  return [{ role: "text", name: row.name, el: row.el }, ...(row.children ?? [])];
}

/** Whether each table only arranges the page, as those of old sites and of mail do. @type {WeakMap<Element, boolean>} */
const layoutTables = new WeakMap();

/** @param {Element} part A table, or a row or cell of one. */
function isLayout(part) {
  const table = !part.hasAttribute("role") && part.closest("table");
  if (!table) return false;
  let layout = layoutTables.get(table);
  if (layout === undefined) {
    const headed = table.querySelector(":scope > caption, :scope > * > tr > th");
    layout = roleOf(table) === "none" || (!headed && table.querySelector("table, h1, h2, h3") !== null);
    layoutTables.set(table, layout);
  }
  return layout;
}

/** Whether the element is a label whose text a listed control already has as its name. @param {Element} el */
function namesItsControl(el) {
  const control = el instanceof HTMLLabelElement && el.control;
  if (!control || control.hasAttribute("aria-label") || control.getAttribute("aria-hidden") === "true") return false;
  if (control.hasAttribute("aria-labelledby") && !referencedBy(control, "aria-labelledby").includes(el)) return false;
  return (el.textContent ?? "").length <= NAME_LIMIT && isControl(control) && isVisible(surfaceOf(control));
}
