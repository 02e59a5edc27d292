// Reads the choice that a custom drop-down shows. That is the text in its box, without the label,
// the placeholder, the icons and the list, all of which may lie in that box too.

import { cachedForCall } from "../cache.js";
import { isInline } from "../dom/boxes.js";
import { labelledBy } from "../dom/labels.js";
import { matchesSelector, referencedBy } from "../dom/tree.js";
import { forEachRenderedChild } from "../dom/walk.js";
import { drawnBoxOf, isConcealed } from "../dom/widget.js";
import { normalizeSpace } from "../strings.js";
import { roleOf } from "./roles.js";
import { isPassword } from "./states.js";

/** Matches what is never part of the choice. */
const SKIPPED_SELECTOR =
  "label, legend, svg, select, [aria-live], [role=alert], [role=status], [role=tooltip], " +
  "[role=menu], [role=dialog], [role=tree], [role=img]";

/**
 * @typedef {object} Choice
 * @property {Element} box
 * @property {string[]} parts The runs of text that show the choice, such as one for each chip.
 * @property {string} text The parts as one text.
 * @property {string[]} placeholders The runs of text that only ask for a choice.
 */

/**
 * Returns what a combobox shows, or null for an input that has no box drawn around it.
 * @type {(el: Element) => Choice | null}
 */
export const choiceOf = cachedForCall((el) => {
  const box = el instanceof HTMLInputElement ? drawnBoxOf(el) : el;
  if (!box) return null;
  // The label of a combobox that is not an input may be its own value.
  const labels = el === box ? [] : labelledBy(el);
  const popups = [...referencedBy(el, "aria-controls"), ...referencedBy(el, "aria-owns")];
  /** @type {{text: string, el: Element}[]} */
  const runs = [];
  let isRunOpen = false;

  /**
   * @param {Element} part
   * @param {CSSStyleDeclaration} style
   * @param {Element | null} collapsed
   */
  const visit = (part, style, collapsed) => {
    if (part !== box) {
      if (part === el || labels.includes(part) || popups.includes(part)) return;
      if (isDecoration(part, style) || isPopup(part, style, box)) return;
    }
    const isApart = !isInline(style.display) || part.localName === "br";
    if (isApart) isRunOpen = false;
    if (
      part instanceof HTMLInputElement &&
      /^(text|search)$/.test(part.type) &&
      !isPassword(part)
    ) {
      if (!collapsed && style.visibility === "visible") runs.push({ text: part.value, el: part });
    }
    /** @param {Text} node */
    const addText = ({ data }) => {
      if (isRunOpen) runs[runs.length - 1].text += data;
      else if (data.trim()) isRunOpen = runs.push({ text: data, el: part }) > 0;
    };
    forEachRenderedChild(part, style, collapsed, addText, visit);
    if (isApart) isRunOpen = false;
  };
  visit(box, getComputedStyle(box), null);

  for (const run of runs) {
    run.text = normalizeSpace(run.text.replace(/^\s*\u00d7|\u00d7\s*$|[\ue000-\uf8ff]/g, ""));
  }
  const worded = runs.filter(
    ({ text }) => !/^[\s,*\u2190-\u21ff\u2303\u2304\u25a0-\u25ff\u2715\u2716]*$/.test(text),
  );
  // The only text in a box is its choice even if it is its name too, unless it floats as labels do.
  const isNamedByChoice =
    el === box && worded.length === 1 && getComputedStyle(worded[0].el).position !== "absolute";
  const label = isNamedByChoice ? null : el.getAttribute("aria-label");
  const isChosen = (/** @type {(typeof runs)[0]} */ run) =>
    !isPlaceholder(run.el, el, box) && run.text !== label;
  const chosen = worded.filter(isChosen);
  const parts = [...new Set(chosen.map((run) => run.text))];
  const areChips = chosen.every(
    (run) => run.el !== box && run.el.className === chosen[0].el.className,
  );
  return {
    box,
    parts,
    text: parts.join(areChips ? ", " : " "),
    placeholders: worded.filter((run) => !chosen.includes(run)).map((run) => run.text),
  };
});

/**
 * Returns true if a part of the box is a label, an icon, a button beside the choice, or unseen.
 * @param {Element} part
 * @param {CSSStyleDeclaration} style
 */
function isDecoration(part, style) {
  if (matchesSelector(part, SKIPPED_SELECTOR)) return true;
  // A part that is transparent while it is animated is about to fade in.
  if (style.opacity === "0" && !part.getAnimations().length) return true;
  if (/^"?material (icons|symbols)/i.test(style.fontFamily)) return true;
  if (part instanceof HTMLInputElement) return part.ariaHidden === "true";
  if (part.localName === "button" && part.hasAttribute("aria-label")) return true;
  return style.position === "absolute" && isConcealed(part) && style.overflow !== "visible";
}

/**
 * Returns true if a part of the box is the list, or floats outside the box as the list does.
 * @param {Element} part
 * @param {CSSStyleDeclaration} style
 * @param {Element} box
 */
function isPopup(part, style, box) {
  if (style.position !== "absolute" && style.position !== "fixed") {
    // Some libraries mark the chips of the choice as a list of selected options.
    return (
      roleOf(part) === "listbox" &&
      part.querySelector("[role=option]:not([aria-selected=true])") !== null
    );
  }
  const inner = part.getBoundingClientRect();
  const outer = box.getBoundingClientRect();
  const middle = inner.top + inner.height / 2;
  return middle > outer.bottom || middle < outer.top;
}

/**
 * Returns true if a run of text is the placeholder. Some libraries use one element for both the
 * placeholder and the choice, so a class of that name counts only if the text is faint.
 * @param {Element} holder The element around the text.
 * @param {Element} field
 * @param {Element} box
 */
function isPlaceholder(holder, field, box) {
  if (holder instanceof HTMLInputElement) return false;
  if (holder !== box && referencedBy(field, "aria-describedby").includes(holder)) return true;
  const parts = holder === box ? [box] : [holder, holder.parentElement ?? holder];
  if (parts.some((part) => part.getAttribute("data-placeholder")?.match(/^(true)?$/))) return true;
  const isNamedSo = parts.some((part) =>
    /placeholder|(^|\s)default(\s|$)/i.test(part.getAttribute("class") ?? ""),
  );
  return isNamedSo && isFaint(holder, field);
}

/**
 * Returns true if the text of an element is neither dark nor light. All text in a disabled field is
 * faint, so there it says nothing.
 * @param {Element} el
 * @param {Element} field
 */
function isFaint(el, field) {
  const { color, opacity } = getComputedStyle(el);
  if (!color.startsWith("rgb")) return true;
  if (matchesSelector(field, ":disabled") && color === getComputedStyle(field).color) return false;
  const [red, green, blue, alpha = 1] = (color.match(/[\d.]+/g) ?? []).map(Number);
  const lightness = (red + green + blue) / 3 / 255;
  return alpha * Number(opacity) < 0.65 || (lightness > 0.42 && lightness < 0.78);
}
