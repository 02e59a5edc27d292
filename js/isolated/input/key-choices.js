// Predicts which option or radio button a key would choose. Where the browser keeps state that a
// script cannot read, the prediction has every candidate.

import { roleOf } from "../aria/roles.js";
import { closestWhere, descendantsOf, matchesSelector, referencedBy } from "../dom/tree.js";
import { isHiddenOption } from "../forms/select.js";
import { normalizeSpace } from "../strings.js";

/** The direction in which each key moves through a list. */
const DIRECTIONS = new Map([
  ["ArrowDown", 1],
  ["ArrowRight", 1],
  ["PageDown", 1],
  ["End", 1],
  ["ArrowUp", -1],
  ["ArrowLeft", -1],
  ["PageUp", -1],
  ["Home", -1],
]);

/** The role of the group in which arrow keys move the choice, by the role of its members. */
const GROUP_ROLES = new Map([
  ["radio", "radiogroup"],
  ["tab", "tablist"],
]);

/** The pause after which the browser takes a letter for the start of a new search in a select. */
const SEARCH_TIMEOUT_MS = 1000;

/**
 * The letters that have been typed in each select since its last pause, and when the last was.
 * @type {WeakMap<HTMLSelectElement, {text: string, time: number}>}
 */
const searches = new WeakMap();

/**
 * Returns the elements that the key may choose while `focused` has the focus.
 * @param {Element} focused
 * @param {string} key
 * @returns {Element[]}
 */
export function chosenByKey(focused, key) {
  if (focused instanceof HTMLSelectElement) {
    return optionsReached(focused, key).filter((option) => !option.selected);
  }
  // Many comboboxes take the highlighted option when the focus leaves them.
  if (key === "Tab") {
    const isOpen = roleOf(focused) === "combobox" && focused.ariaExpanded === "true";
    return isOpen ? referencedBy(focused, "aria-activedescendant") : [];
  }
  const direction = DIRECTIONS.get(key);
  if (!direction) return [];
  const current = referencedBy(focused, "aria-activedescendant").at(0) ?? focused;
  const group = groupOf(current);
  if (group.length < 2) return [];
  if (!key.startsWith("Arrow")) {
    const isEnd = (key === "Home" || key === "End") && !(current instanceof HTMLInputElement);
    return isEnd ? [group[direction > 0 ? group.length - 1 : 0]] : [];
  }
  const isMirrored = /Left|Right/.test(key) && getComputedStyle(current).direction === "rtl";
  const next = group.indexOf(current) + (isMirrored ? -direction : direction);
  return [group[(next + group.length) % group.length]];
}

/**
 * Returns the usable radio buttons or tabs of the element's group, the element among them.
 * @param {Element} el
 */
function groupOf(el) {
  const isUsable = (/** @type {Element} */ other) =>
    other === el ||
    (other.checkVisibility({ visibilityProperty: true }) &&
      !matchesSelector(other, ":disabled, [inert], [inert] *"));
  if (el instanceof HTMLInputElement && el.type === "radio") {
    const inputs = /** @type {Document} */ (el.getRootNode()).querySelectorAll("input");
    return /** @type {Element[]} */ (
      [...inputs].filter(
        (other) =>
          other.type === "radio" &&
          other.name === el.name &&
          other.form === el.form &&
          isUsable(other),
      )
    );
  }
  const role = roleOf(el);
  const groupRole = GROUP_ROLES.get(role);
  if (!groupRole) return [];
  const group = closestWhere(el, (at) => roleOf(at) === groupRole) ?? document;
  return descendantsOf(group).filter(
    (other) =>
      roleOf(other) === role && isUsable(other) && (other === el || other.ariaDisabled !== "true"),
  );
}

/**
 * Returns the options of a select that the key may move to.
 * @param {HTMLSelectElement} select
 * @param {string} key
 */
function optionsReached(select, key) {
  const direction = DIRECTIONS.get(key);
  const isCharacter = [...key].length === 1;
  if (!direction && !isCharacter) return [];
  const options = [...select.options].filter(
    (option) => !matchesSelector(option, ":disabled") && !isHiddenOption(option),
  );
  // No script can see which option is highlighted in an open list, or in one that takes several.
  if (select.multiple || (CSS.supports("selector(:open)") && matchesSelector(select, ":open"))) {
    return options;
  }
  if (!direction) return optionsFound(select, options, key);
  const ahead = options.filter((option) => (option.index - select.selectedIndex) * direction > 0);
  if (direction < 0) ahead.reverse();
  // With nothing selected, a key that moves back may start from either end.
  if (select.selectedIndex < 0 && direction < 0) {
    return [...options.slice(0, 1), ...options.slice(-1)];
  }
  if (key.startsWith("Arrow")) return ahead.slice(0, 1);
  return key.startsWith("Page") ? ahead : ahead.slice(-1);
}

/**
 * Returns the options that typing a character may find. It starts a search, or continues one if it
 * comes soon enough, which is not known until it has been sent.
 * @param {HTMLSelectElement} select
 * @param {HTMLOptionElement[]} options
 * @param {string} character
 */
function optionsFound(select, options, character) {
  const last = lastSearch(select);
  const pause = performance.now() - last.time;
  const texts = [];
  if (pause <= SEARCH_TIMEOUT_MS) texts.push(last.text + character);
  if (pause > SEARCH_TIMEOUT_MS / 4) texts.push(character);
  return texts.flatMap((text) => {
    // One letter, however often it is typed, goes on to the next option that starts with it.
    const isCycling = [...text].every((other) => other === character);
    const prefix = foldLetters(isCycling ? character : text);
    const start = Math.max(select.selectedIndex, 0) + (isCycling ? 1 : 0);
    const matches = options.filter((option) =>
      foldLetters(normalizeSpace(option.label)).startsWith(prefix),
    );
    const found = matches.find((option) => option.index >= start) ?? matches.at(0);
    // With nothing selected, the search may also start at the first option.
    return [...(found ? [found] : []), ...(select.selectedIndex < 0 ? matches.slice(0, 1) : [])];
  });
}

/**
 * Returns the select's latest search, and begins to follow its searches if this is the first call.
 * @param {HTMLSelectElement} select
 */
function lastSearch(select) {
  const known = searches.get(select);
  if (known) return known;
  const search = { text: "", time: -Infinity };
  searches.set(select, search);
  select.addEventListener("keypress", (event) => {
    if (!event.isTrusted || [...event.key].length !== 1) return;
    if (event.timeStamp - search.time > SEARCH_TIMEOUT_MS) search.text = "";
    // A space that continues no search opens the list.
    if (!search.text && event.key === " ") return;
    search.text += event.key;
    search.time = event.timeStamp;
  });
  select.addEventListener("blur", () => Object.assign(search, { text: "", time: -Infinity }));
  return search;
}

/**
 * Removes case and accents, as the browser's search does.
 * @param {string} text
 */
function foldLetters(text) {
  return text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();
}
