// Decides whether an option is chosen: before a click, which might undo the choice, and after one.
//
// What the box displays is the best evidence. `aria-selected` is not enough by itself, because many
// drop-downs put it on the highlighted row, and the pointer highlights the row that it clicks.

import { choiceOf } from "../aria/choice.js";
import { roleOf } from "../aria/roles.js";
import { labelledBy } from "../dom/labels.js";
import { closestWhere, descendantsOf, isWithin, matchesSelector } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { isTextField } from "../forms/fields.js";
import { isStaticList } from "./control.js";
import { isCommand, isUnavailable, markOf, optionsIn, readOption } from "./options.js";
import { isActiveRow, panelOf, popupsOf } from "./popup.js";
import { comparable, isShown, textParts } from "./shown.js";

/** @import { Mark, Option } from "./options.js" */
/** @import { Dropdown } from "./popup.js" */

/**
 * What the box of a drop-down displays, made comparable.
 * @typedef {object} Display
 * @property {string[]} parts Its runs of text, such as one for each chip.
 * @property {string} value The value of its input.
 * @property {string} text All of that, without the text of buttons.
 */

/**
 * An option that is about to be clicked, and the state of the page before that.
 * @typedef {object} Choice
 * @property {Option} option
 * @property {boolean} isCommand
 * @property {Set<string>} otherNames The names of the other options that the list has shown.
 * @property {string[]} displayedBefore The box's text before the list was opened, and just now.
 * @property {Mark} markBefore
 * @property {Mark} mark The row's mark when it was last seen.
 * @property {number} copiesBefore
 * @property {string} urlBefore
 * @property {boolean} [wasDisplayed] True once the box has displayed the option.
 */

/**
 * "undone" means that the option was chosen already and the click took it out. "unseen" means that
 * the list has closed, and only opening it again can tell. "unknown" means that it has no way to
 * show a choice.
 * @typedef {"chosen" | "refused" | "undone" | "unseen" | "unknown"} Outcome
 */

/**
 * @param {Dropdown} dropdown
 * @returns {Display}
 */
export function displayOf(dropdown, popups = popupsOf(dropdown)) {
  const { control, box } = dropdown;
  if (popups.includes(control) && isStaticList(control)) return { parts: [], value: "", text: "" };
  const panels = [...popups, ...dropdown.lastPopups].map((popup) => panelOf(dropdown, popup));
  // A control may be labelled by its own value, but then by something inside itself.
  const labels = labelledBy(control).filter((el) => !isWithin(el, control));
  /** @param {Element} el */
  const isNotValue = (el) =>
    !isWithin(control, el) &&
    (panels.includes(el) || labels.includes(el) || matchesSelector(el, "label, legend, select"));
  const parts = textParts(box, isNotValue);
  const input = [control, ...descendantsOf(box)].find(
    (el) => el instanceof HTMLInputElement && isTextField(el) && isShown(el),
  );
  const isInPanel = input && panels.some((panel) => isWithin(input, panel));
  const value = input instanceof HTMLInputElement && !isInPanel ? comparable(input.value) : "";
  const plain = parts.filter(({ el }) => {
    const button = el.closest("button");
    return !button || isWithin(control, button);
  });
  return {
    parts: parts.map((part) => comparable(part.text)),
    value,
    text: comparable([...plain.map((part) => part.text), value].join(" ")),
  };
}

/**
 * Returns true if the box displays an option: alone, as a chip, or in a list with commas.
 * @param {Display} display
 * @param {Option} option
 * @param {Set<string>} otherNames
 * @param {{withValue: boolean}} how `withValue` counts the input's value, which may be only what
 *   was typed.
 */
function displays(display, option, otherNames, { withValue }) {
  const texts = withValue ? [...display.parts, display.value] : display.parts;
  const whole = withValue || !display.value ? display.text : "";
  if (option.names.includes(whole)) return true;
  if (otherNames.has(whole)) return false;
  const items = texts.flatMap((text) =>
    otherNames.has(text) ? [] : [text, ...text.split(/[,;](?: |$)/)],
  );
  return items.some((item) => option.names.includes(item));
}

/**
 * Returns true if the box displays the first line of an option, and no other starts with that line.
 * @param {Display} display
 * @param {Option} option
 * @param {Set<string>} otherNames
 */
function displaysFirstLine(display, { parts }, otherNames) {
  const line = parts.length > 1 && comparable(parts[0].text);
  if (!line || !(display.parts.includes(line) || display.value === line)) return false;
  return ![...otherNames].some((name) => name === line || name.startsWith(`${line} `));
}

/** @param {Element} row */
export function isInMultiSelect(row) {
  return closestWhere(row, (el) => el.getAttribute("aria-multiselectable") === "true") !== null;
}

/**
 * Returns true if the box shows a text only to ask for a choice. It may be an option's label too.
 * @param {Dropdown} dropdown
 * @param {string} text
 */
export function isPrompt({ control }, text) {
  const placeholders = choiceOf(control)?.placeholders ?? [];
  return placeholders.some((one) => comparable(one) === comparable(text));
}

/**
 * Returns true if an option is chosen already.
 * @param {Dropdown} dropdown
 * @param {Option} option
 * @param {{options: Option[], otherNames: Set<string>, valueIsTyped: boolean}} list `valueIsTyped`
 *   is true if the input may hold a search and not a choice.
 */
export function isChosen(dropdown, option, { options, otherNames, valueIsTyped }) {
  const { control } = dropdown;
  const row = option.el;
  const mark = markOf(row);
  if (mark === "checked") return true;
  if (isStaticList(control)) return mark !== null;
  if ((isCommand(row) && !mark) || isPrompt(dropdown, option.label)) return false;
  const display = displayOf(dropdown);
  const withValue = !valueIsTyped && (mark !== null || control.hasAttribute("readonly"));
  if (displays(display, option, otherNames, { withValue })) {
    // One item of a text with commas may also be a part of another option's label.
    if (mark || [display.text, ...display.parts].some((text) => option.names.includes(text))) {
      return true;
    }
  }
  if (!mark) return false;
  if (!valueIsTyped && displaysFirstLine(display, option, otherNames)) return true;
  // Only one row can be highlighted.
  if (options.filter((other) => markOf(other.el) === mark).length > 1) return true;
  const mayBeHighlighted =
    isActiveRow(dropdown, row) ||
    matchesSelector(row, ":hover") ||
    option === options.find((other) => !isUnavailable(other));
  const listsEveryChoice = isTextField(control) && !/\d/.test(display.text);
  return isInMultiSelect(row) && !mayBeHighlighted && !listsEveryChoice;
}

/**
 * Counts the places outside the popups where the page shows an option's label by itself. A widget
 * may show its choice anywhere, as in a row of chips below it.
 * @param {Dropdown} dropdown
 * @param {Option} option
 * @param {Element[]} popups
 */
export function countCopies(dropdown, option, popups) {
  const texts = [...option.names, comparable(option.parts[0]?.text ?? option.label)];
  const longest = Math.max(...texts.map((text) => text.length));
  const panels = [...popups, ...dropdown.lastPopups].map((popup) => panelOf(dropdown, popup));
  let count = 0;
  for (const el of descendantsOf(document)) {
    for (let node = el.firstChild; node instanceof Node; node = node.nextSibling) {
      if (!(node instanceof Text) || node.data.trim().length > 2 * longest) continue;
      if (!texts.includes(comparable(node.data)) || !isShown(el)) continue;
      if (!panels.some((panel) => isWithin(el, panel))) count++;
    }
  }
  return count;
}

/**
 * Returns the row of a choice as the list has it now, and notes its mark.
 * @param {Choice} choice
 * @param {Option[]} options
 */
function refreshRow(choice, options) {
  const { el, label } = choice.option;
  const same = options.filter((option) => option.label === label);
  // A virtual list gives the same element to another option.
  const isKept = el.isConnected && (!isShown(el) || readOption(el).label === label);
  const row = isKept ? el : same.at(0)?.el;
  if (row) choice.mark = markOf(row);
  return row;
}

/**
 * Judges a click on an option of a drop-down.
 * @param {Dropdown} dropdown
 * @param {Choice} choice
 * @param {{reopened: boolean}} how `reopened` is true if the list closed, and we opened it again.
 * @returns {Outcome}
 */
export function outcomeOf(dropdown, choice, { reopened }) {
  const { control, box } = dropdown;
  // An editor in a table's cell goes away once it has its value.
  if (!control.isConnected || !isVisible(box)) return "chosen";
  const popups = popupsOf(dropdown);
  const options = optionsIn(popups);
  const isOpen = options.length > 0;
  const row = refreshRow(choice, options);
  const { option, otherNames, mark, markBefore } = choice;
  const hasShownElsewhere = () =>
    location.href !== choice.urlBefore ||
    countCopies(dropdown, option, popups) > choice.copiesBefore;
  if (isStaticList(control)) {
    if (mark || !row || hasShownElsewhere()) return "chosen";
    return choice.isCommand ? "unknown" : "refused";
  }

  const display = displayOf(dropdown, popups);
  const hasChanged = !choice.displayedBefore.includes(display.text);
  const withValue = !isOpen || hasChanged || control.hasAttribute("readonly");
  if (displays(display, option, otherNames, { withValue })) {
    choice.wasDisplayed = true;
    return "chosen";
  }
  if (isOpen && mark === "checked") return "chosen";
  if (isOpen && row && markBefore && !mark && !reopened) return "undone";
  const showsValue = roleOf(control) === "combobox" || isTextField(control);
  // Some lists of several choices tell their box only when they close.
  const isMarkedAmongSeveral =
    isOpen && row && mark && !markBefore && isInMultiSelect(row) && !isTextField(control);
  if (isMarkedAmongSeveral) return "chosen";
  if (otherNames.has(display.text) && (showsValue || !choice.isCommand)) return "refused";
  // The box may display a count, a code or a short form of the label.
  if ((hasChanged && display.text) || mark === "checked" || hasShownElsewhere()) return "chosen";
  if (choice.isCommand) return isOpen ? "unknown" : "chosen";
  if (!isOpen && !reopened) return "unseen";
  if (!reopened) return mark && !markBefore && !showsValue ? "chosen" : "refused";

  if (!mark) return showsValue || options.some(({ el }) => markOf(el)) ? "refused" : "unknown";
  const isShortForm = display.text && option.names.some((name) => name.includes(display.text));
  const isNewMark = !markBefore && !(row && isTextField(control) && isActiveRow(dropdown, row));
  return isNewMark || isShortForm || !showsValue ? "chosen" : "refused";
}

/**
 * Returns true if a choice that took has been lost since, to a later one or as the list closed.
 * @param {Dropdown} dropdown
 * @param {Choice} choice
 */
export function isLost(dropdown, choice) {
  const { control, box } = dropdown;
  if (!control.isConnected || !isVisible(box) || choice.isCommand) return false;
  const popups = popupsOf(dropdown);
  const markWas = choice.mark;
  const row = refreshRow(choice, optionsIn(popups));
  if (isStaticList(control)) return Boolean(row && markWas && !choice.mark);
  const display = displayOf(dropdown, popups);
  if (displays(display, choice.option, choice.otherNames, { withValue: true })) return false;
  if (popups.length && choice.mark === "checked") return false;
  if (choice.otherNames.has(display.text)) return true;
  const isAsBefore = display.text === choice.displayedBefore[0];
  if (!isAsBefore || countCopies(dropdown, choice.option, popups) > choice.copiesBefore) {
    return false;
  }
  return choice.wasDisplayed === true || (markWas === "checked" && choice.mark !== "checked");
}
