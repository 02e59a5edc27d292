// Walks the rendered page once and builds its outline: the tree of controls, containers and text
// that a snapshot shows. Targets that are written as snapshot lines search the same outline, so the
// two always agree.

import { isControl, roleOf } from "../aria/roles.js";
import { ariaOf } from "../dom/attributes.js";
import { isInline } from "../dom/boxes.js";
import { clickSurfaceOf } from "../dom/labels.js";
import { MODAL_SELECTOR, topModal } from "../dom/modals.js";
import { childrenOf } from "../dom/tree.js";
import { isFadedOut } from "../dom/visibility.js";
import { forEachRenderedChild } from "../dom/walk.js";
import { hasClickListener } from "../early-state.js";
import { wordSet } from "../strings.js";
import { showsDespiteAriaHidden } from "./aria-hidden.js";
import {
  isClickable,
  isIconAction,
  likeItemsIn,
  mayBeClickable,
  POINTER_CURSORS,
} from "./clickables.js";
import { wrapperFor } from "./containers.js";
import {
  addControl,
  addImageMap,
  addUndisplayed,
  clickableItem,
  namesItsControl,
} from "./controls.js";
import { labelDuplicates } from "./duplicates.js";
import { addItem, addText, endText, withoutLabels } from "./items.js";
import { withoutDrawnParts } from "./parts.js";
import { addRowActions } from "./row-actions.js";

/** @import { Item } from "./items.js" */

/**
 * What an element inherits from its ancestors during the walk.
 * @typedef {object} Inherited
 * @property {boolean} pointer Its parent's cursor invites a click or a drag.
 * @property {boolean} visible Its parent is not hidden by `visibility`.
 * @property {Element | null} control The nearest control around it, other than a listbox.
 * @property {boolean} inLabel It is inside a label whose text is already a control's name.
 * @property {boolean} inFlexRow Its parent lays out its children side by side.
 */

const POPUP_ROLES = wordSet("dialog alertdialog menu listbox tooltip");

export class Outline {
  /**
   * The dialogs and menus, including those that the walk finds in shadow roots.
   * @type {Element[]}
   */
  #modals = [...document.querySelectorAll(MODAL_SELECTOR)];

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
      const inherited = {
        pointer: false,
        visible: true,
        control: null,
        inLabel: false,
        inFlexRow: false,
      };
      this.#visit(root, style, null, items, inherited);
    }
    endText(items);
    /** The open modal that blocks the rest of the page, or null. */
    this.modal = topModal([...new Set(this.#modals)]);
    this.#addLines(withoutLabels(withoutDrawnParts(items)), 0);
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
   * Appends the items for an element and its content.
   * @param {Element} el
   * @param {CSSStyleDeclaration} style
   * @param {Element | null} collapsed
   * @param {Item[]} items
   * @param {Inherited} inherited
   */
  #visit(el, style, collapsed, items, inherited) {
    const isAriaHidden = ariaOf(el, "aria-hidden") === "true";
    if (isAriaHidden && !showsDespiteAriaHidden(el, style, inherited.control !== null)) return;
    const role = roleOf(el);
    if (POPUP_ROLES.has(role)) {
      if (isFadedOut(el)) return;
      if (role !== "tooltip") this.#modals.push(el);
    }
    const visible = style.visibility === "visible";
    if (!visible && inherited.visible && !collapsed) addRowActions(items, el);
    const shown = !collapsed && visible;
    const display = style.display;
    const pointer = POINTER_CURSORS.has(style.cursor);
    const ownPointer = pointer && !inherited.pointer;
    const control = isControl(el, role);
    /** @type {Inherited} */
    const forChildren = {
      pointer,
      visible,
      control: control && role !== "listbox" ? el : inherited.control,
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
      return content.length > 1 ? withoutLabels(withoutDrawnParts(content)) : content;
    };
    if (control) return addControl(items, el, { role, shown, collectContent });
    if (shown && el instanceof HTMLImageElement && el.useMap) return addImageMap(items, el);

    // The text and the drawn box in a label work the label's control.
    const maybeClickable =
      shown &&
      (inherited.control
        ? isIconAction(el, inherited.control)
        : mayBeClickable(el, ownPointer) && (!inherited.inLabel || hasClickListener(el)));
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
      const listed = likeItemsIn(el, content)?.map((child, index) =>
        clickableItem(child, "generic", [content[index]]),
      );
      for (const item of listed ?? [clickableItem(el, role, content)]) addItem(items, item);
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
      (child) => !collapsed && inherited.visible && addUndisplayed(items, child),
    );
    if (el instanceof HTMLCanvasElement && !collapsed) this.#visitFallback(el, items, inherited);
    // An input that is not rendered is listed at the label that a person clicks in its place.
    const input = el instanceof HTMLLabelElement && el.control;
    if (input && !input.checkVisibility() && clickSurfaceOf(input) === el) {
      addControl(items, input, { role: roleOf(input), shown: false });
    }
  }

  /**
   * Appends the items for the content of a canvas, which describes what is drawn on it.
   * @param {HTMLCanvasElement} canvas
   * @param {Item[]} items
   * @param {Inherited} inherited
   */
  #visitFallback(canvas, items, inherited) {
    const isNoteForOldBrowsers = /^.{0,80}\bbrowser\b.{0,80}$/is.test(
      canvas.textContent?.trim() ?? "",
    );
    if (!inherited.visible || isNoteForOldBrowsers) return;
    for (const child of childrenOf(canvas)) {
      if (child instanceof Text) addText(items, child.data, canvas, child);
      if (!(child instanceof Element)) continue;
      const style = getComputedStyle(child);
      if (style.display !== "none") this.#visit(child, style, null, items, inherited);
    }
  }
}
