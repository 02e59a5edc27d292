// Finds out from the style sheets whether hovering over an ancestor would show a hidden element.

import { cachedForCall } from "../cache.js";
import { matchesIfValid, stateRulesOf } from "./style-rules.js";
import { closestWhere, parentOf } from "./tree.js";

/**
 * Returns each rule such as `tr:hover .actions` as selectors for the hovered and the shown element.
 */
const hoverRulesOf = cachedForCall((/** @type {Node} */ root) =>
  stateRulesOf(root).flatMap(({ selector, style }) => {
    const [, before] = /^(.*?)(?<!\\|:not\():hover[^ ]* /.exec(selector) ?? [];
    if (before === undefined || !canShow(style)) return [];
    // Utility classes write the ancestor inside a function: `.x:is(:where(.group):hover *)`.
    const trigger = `${before.replace(/^.*:is\((?=:where)/, "")}:is(*)`;
    return { trigger, shown: selector.replace(/(?<!\\):hover/g, ":is(*)") };
  }),
);

/**
 * Returns true if the declarations could bring an element into view.
 * @param {CSSStyleDeclaration} style
 */
function canShow({ display, visibility, opacity, pointerEvents, position, left }) {
  const isSetOn = (/** @type {string} */ value) => value !== "" && value !== "none";
  return (
    visibility === "visible" ||
    Number.parseFloat(opacity) > 0 ||
    [display, pointerEvents, position, left].some(isSetOn)
  );
}

/**
 * Returns the ancestor whose `:hover` style applies to this very element, or null.
 * @param {Element} el
 */
export function hoverTriggerOf(el) {
  for (const { trigger, shown } of hoverRulesOf(el.getRootNode())) {
    const found =
      matchesIfValid(el, shown) &&
      closestWhere(parentOf(el), (ancestor) => matchesIfValid(ancestor, trigger));
    if (found) return found;
  }
  return null;
}
