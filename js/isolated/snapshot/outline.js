// Walks the rendered page once and builds its outline: the tree of controls, containers and text
// that a snapshot shows. Targets that are written as snapshot lines search the same outline, so the
// two always agree.

import { isControl, roleOf } from "../aria/roles.js";
import { isInline } from "../dom/boxes.js";
import { clickSurfaceOf } from "../dom/labels.js";
import { MODAL_SELECTOR, topModal } from "../dom/modals.js";
import { isWithin, matchesSelector } from "../dom/tree.js";
import { forEachRenderedChild } from "../dom/walk.js";
import { hasClickListener } from "../early-state.js";
import { isClickable, mayBeClickable } from "./clickables.js";
import { wrapperFor } from "./containers.js";
import { addControl, clickableItem, namesItsControl } from "./controls.js";
import { labelDuplicates } from "./duplicates.js";
import { addItem, addText, endText, withoutLabels } from "./items.js";

/** @import { Item } from "./items.js" */

/**
 * What an element inherits from its ancestors during the walk.
 * @typedef {object} Inherited
 * @property {boolean} pointer Its parent has a pointer cursor.
 * @property {boolean} inControl It is inside a control.
 * @property {boolean} inLabel It is inside a label whose text is already a control's name.
 * @property {boolean} inFlexRow Its parent lays out its children side by side.
 */

export class Outline {
  /**
   * The modal dialogs, including those that the walk finds in shadow roots.
   * @type {Element[]}
   */
  #modals = [...document.querySelectorAll(MODAL_SELECTOR)];

  /** The open modal, as far as it is known before the walk. */
  #initialModal = topModal(this.#modals);

  /**
   * Every item with its depth, in reading order.
   * @type {[Item, number][]}
   */
  lines = [];

  /** @param {Element} root */
  constructor(root) {
    /** @type {Item[]} */
    const items = [];
    const style = getComputedStyle(root);
    if (style.display === "contents" || clickSurfaceOf(root).checkVisibility()) {
      const inherited = { pointer: false, inControl: false, inLabel: false, inFlexRow: false };
      this.#visit(root, style, null, items, inherited);
    }
    endText(items);
    /** The open modal that blocks the rest of the page, or null. */
    this.modal = topModal([...new Set(this.#modals)]);
    this.#addLines(withoutLabels(items), 0);
    labelDuplicates(this.items.filter((item) => item.control));
  }

  /** Every item, in reading order. */
  get items() {
    return this.lines.map(([item]) => item);
  }

  /**
   * @param {Item[]} items
   * @param {number} depth
   */
  #addLines(items, depth) {
    for (const item of items) {
      this.lines.push([item, depth]);
      if (item.children) this.#addLines(item.children, depth + 1);
    }
  }

  /**
   * Returns true if `aria-hidden` keeps the element out of the outline. Two kinds stay in: an
   * element with a click listener, and the page behind a modal, which frameworks hide from screen
   * readers although a person still sees it.
   * @param {Element} el
   */
  #isHidden(el) {
    if (el.getAttribute("aria-hidden") !== "true") return false;
    const modal = this.#initialModal;
    const isPageBehindModal =
      modal && !isWithin(el, modal) && el.getBoundingClientRect().width > innerWidth / 2;
    return !isPageBehindModal && !hasClickListener(el);
  }

  /**
   * Appends the items for an element and its content.
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @param {Element | null} collapsed
   * @param {Item[]} items
   * @param {Inherited} inherited
   */
  #visit(el, style, collapsed, items, inherited) {
    if (this.#isHidden(el)) return;
    const role = roleOf(el);
    if ((role === "dialog" || role === "alertdialog") && matchesSelector(el, MODAL_SELECTOR)) {
      this.#modals.push(el);
    }
    const shown = !collapsed && style.visibility === "visible";
    const display = style.display;
    const pointer = style.cursor === "pointer";
    const ownPointer = pointer && !inherited.pointer;
    const control = isControl(el, role);
    /** @type {Inherited} */
    const forChildren = {
      pointer,
      inControl: inherited.inControl || (control && role !== "listbox"),
      inLabel: inherited.inLabel || namesItsControl(el),
      inFlexRow:
        display === "contents"
          ? inherited.inFlexRow
          : display.endsWith("flex") && style.flexDirection.startsWith("row"),
    };
    /** @param {Item[]} into */
    const visitChildren = (into) => this.#visitChildren(el, style, collapsed, into, forChildren);
    const collectContent = () => {
      /** @type {Item[]} */
      const content = [];
      visitChildren(content);
      endText(content);
      return content.length > 1 ? withoutLabels(content) : content;
    };
    if (control) return addControl(items, el, { role, shown, collectContent });

    const maybeClickable = shown && !inherited.inControl && mayBeClickable(el, ownPointer);
    const wrap = shown && wrapperFor(el, role);
    const inline = isInline(display) && el.localName !== "br";
    const sameLine =
      el.localName === "br" ||
      display.startsWith("inline") ||
      (inherited.inFlexRow && role === "generic");
    const addBoundary = () => {
      if (inline) return;
      if (sameLine) addText(items, " ", el);
      else endText(items);
    };

    addBoundary();
    if (!maybeClickable && !wrap) {
      visitChildren(items);
      return addBoundary();
    }
    const content = wrap ? wrap(collectContent()) : collectContent();
    if (maybeClickable && isClickable(el, ownPointer, content)) {
      addItem(items, clickableItem(el, role, content));
    } else if (inline && content.length === 1 && content[0].role === "text") {
      // It is plain text after all, so walk it again to let it join the run around it.
      visitChildren(items);
    } else {
      for (const item of content) addItem(items, item);
    }
    addBoundary();
  }

  /**
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @param {Element | null} collapsed
   * @param {Item[]} items
   * @param {Inherited} inherited
   */
  #visitChildren(el, style, collapsed, items, inherited) {
    forEachRenderedChild(
      el,
      style,
      collapsed,
      (node) => inherited.inLabel || addText(items, node.data, el, node),
      (child, childStyle, childCollapsed) =>
        this.#visit(child, childStyle, childCollapsed, items, inherited),
    );
    if (el instanceof HTMLMapElement) {
      for (const area of el.areas) {
        if (isControl(area)) addControl(items, area, { role: roleOf(area), shown: true });
      }
    }
    // An input that is not rendered is listed at the label that a person clicks in its place.
    const input = el instanceof HTMLLabelElement && el.control;
    if (input && !input.checkVisibility() && clickSurfaceOf(input) === el) {
      addControl(items, input, { role: roleOf(input), shown: false });
    }
  }
}
