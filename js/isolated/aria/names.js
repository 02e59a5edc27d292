// Gives an element the name that a snapshot shows. That is its accessible name, except where a
// person would read something else: an icon does not repeat the text, a drop-down's value is no
// part of its name, and a control without a name takes the label that is drawn for it.

import { foldText, normalizeSpace, truncate } from "../strings.js";
import { iconName } from "./icon-name.js";
import { LABELLED_ROLES, nearbyLabel } from "./nearby-label.js";
import { isControl, roleOf } from "./roles.js";
import { NAME_LIMIT, NAMED_BY_CONTENT, newContext, textAlternative } from "./text-alternative.js";

/** @import { Reading } from "./text-alternative.js" */

export { NAME_LIMIT, NAMED_BY_CONTENT };

/**
 * Returns the element's name as a snapshot shows it.
 * @param {Element} el
 * @param {string} role
 */
export function nameOf(el, role = roleOf(el)) {
  const name = declaredName(el, role);
  // Some drop-downs are given their value, or their placeholder, as a label.
  const isOnlyValue = role === "combobox" && name === normalizeSpace(el.textContent ?? "");
  if (name && !isOnlyValue) return name;
  if (LABELLED_ROLES.has(role)) {
    return tidyName(nearbyLabel(el, role) || (role === "combobox" ? rawNameOf(el, role) : ""));
  }
  if (!isControl(el, role)) return "";
  // A button or a link may have a role, such as `menu`, that takes no name from its content.
  return (NAMED_BY_CONTENT.has(role) ? "" : declaredName(el, "button")) || tidyName(iconName(el));
}

/**
 * Returns the element's name as the standard defines it, before `tidyName`.
 * @param {Element} el
 * @param {string} role
 */
export function rawNameOf(el, role) {
  return textAlternative(el, newContext(el), role);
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
 * Returns the name that the markup gives, without the icons that repeat its text.
 * @param {Element} el
 * @param {string} role
 */
function declaredName(el, role) {
  /** @param {Reading} reading */
  const read = (reading) => tidyName(textAlternative(el, newContext(el, reading), role));
  /** @type {[Element, string][]} */
  const icons = [];
  const name = read({ icons, omitted: [] });
  if (icons.every(([, text]) => tidyName(text) === name)) return name;
  const words = wordsOf(read({ icons: [], omitted: icons.map(([icon]) => icon) }));
  const repeating = icons.filter(([, text]) =>
    words.includes(wordsOf(text.replace(/\s(icon|logo|image)\s*$/i, ""))),
  );
  return repeating.length ? read({ icons: [], omitted: repeating.map(([icon]) => icon) }) : name;
}

/**
 * Returns the words of a text, each between two spaces, so that a search finds only whole words.
 * @param {string} text
 */
function wordsOf(text) {
  return ` ${normalizeSpace(foldText(text).replace(/[-_.,:;!?()]/g, " "))} `;
}
