// The page's side of `select` on a list that the page draws itself.
//
// Rust opens the list, types and clicks with real input (`src/page/input/dropdown.rs`). These
// functions tell it where, scroll the list, and say what came of it. `beginChoosing` starts a step,
// and the others work on the list that it was given.

import { nameOf } from "../aria/names.js";
import { roleOf } from "../aria/roles.js";
import { element, idOf } from "../dom/handles.js";
import { closestWhere, descendantsOf, focusedElement, isWithin, parentOf } from "../dom/tree.js";
import { paneBox, rowsFillPane, safeScrollStep, scrollPaneTo } from "../dom/virtual-scroll.js";
import { nextFrame } from "../dom/wait.js";
import { isTextField } from "../forms/fields.js";
import { missingOptionError } from "../forms/select.js";
import { Refusal } from "../refusal.js";
import { normalizeSpace } from "../strings.js";
import { backingSelect, boxOf, isStaticList, openerOf, takesText, toggleOf } from "./control.js";
import {
  clickTargetOf,
  isCommand,
  isUnavailable,
  markOf,
  matchOption,
  optionsIn,
} from "./options.js";
import {
  countCopies,
  displayOf,
  isChosen,
  isInMultiSelect,
  isLost,
  isPrompt,
  outcomeOf,
} from "./outcome.js";
import {
  noteShownElements,
  paneOfRow,
  panelButtons,
  panelOf,
  popupsOf,
  saysExpanded,
  searchFieldOf,
} from "./popup.js";
import { comparable, textParts } from "./shown.js";

/** @import { Option } from "./options.js" */
/** @import { Choice } from "./outcome.js" */
/** @import { Dropdown } from "./popup.js" */

/** How long a popup may take to slide or fade, in milliseconds. */
const ANIMATION_TIMEOUT = 800;

/** How long a list may take to draw the rows that were scrolled to, in milliseconds. */
const REDRAW_TIMEOUT = 300;

/** How long one call scrolls before it lets Rust check the time, in milliseconds. */
const SCROLL_SLICE = 400;

/** The names of the button with which a popup hands its choices to the page. */
const CONFIRM_NAME = /^(ok|okay|done|apply)$/i;

/**
 * @typedef {object} Step
 * @property {Dropdown} dropdown
 * @property {() => Element | undefined} findCopy Finds the control if the page has drawn it anew.
 * @property {HTMLSelectElement | null} select The hidden select that holds the widget's value.
 * @property {Map<string, Option>} seen The options that the list has shown, by label.
 * @property {Choice[]} choices
 * @property {string} displayedAtStart The box's text before the first choice.
 * @property {string} displayed The box's text before the current choice.
 * @property {boolean} valueIsTyped True if the input may hold a search and not a choice.
 */

/** @type {Step | null} */
let currentStep = null;

function activeStep() {
  if (!currentStep) throw new Refusal("ACTION_FAILED", "the list has gone", { permanent: true });
  const { dropdown } = currentStep;
  const copy = !dropdown.control.isConnected && currentStep.findCopy();
  if (copy) Object.assign(dropdown, { control: copy, box: boxOf(copy) });
  return currentStep;
}

/**
 * Returns a function that finds the element that has taken a control's place.
 * @param {Element} control
 */
function copyFinder(control) {
  /** @type {Element[]} */
  const ancestors = [];
  for (let el = parentOf(control); el; el = parentOf(el)) ancestors.push(el);
  const name = nameOf(control);
  /** @param {Element} el */
  const isCopy = (el) =>
    el.localName === control.localName &&
    el.getAttribute("role") === control.getAttribute("role") &&
    (control.id ? el.id === control.id : name && nameOf(el) === name);
  return () => {
    const root = ancestors.find((el) => el.isConnected);
    const copies = root ? descendantsOf(root).filter(isCopy) : [];
    return copies.length === 1 ? copies[0] : undefined;
  };
}

/**
 * Starts a step on a control, and returns true if its list is open.
 * @param {number} id
 */
export function beginChoosing(id) {
  const control = element(id);
  const box = boxOf(control);
  const dropdown = { control, box, shownBefore: null, reportsExpanded: false, lastPopups: [] };
  const popups = popupsOf(dropdown);
  const displayed = displayOf(dropdown, popups).text;
  currentStep = {
    dropdown,
    findCopy: copyFinder(control),
    select: backingSelect(box),
    seen: new Map(),
    choices: [],
    displayedAtStart: displayed,
    displayed,
    valueIsTyped: popups.length > 0 && takesText(control),
  };
  return popups.length > 0;
}

/**
 * Starts the choice of one option. Returns the text to look for, and whether the box displays
 * exactly that already.
 * @param {string} wanted
 */
export function beginOption(wanted) {
  const step = activeStep();
  const { dropdown, select } = step;
  const { control } = dropdown;
  const display = displayOf(dropdown);
  step.displayed = display.text;
  const natives = [...(select?.options ?? [])];
  const isLabel = natives.some((option) => normalizeSpace(option.label) === wanted);
  const byValue = !isLabel && natives.find((option) => option.value === wanted);
  // A select that only carries the value for a form may have no labels.
  const label = (byValue && normalizeSpace(byValue.label)) || wanted;
  const showsValue =
    roleOf(control) === "combobox" || control.getAttribute("aria-haspopup") === "listbox";
  const isDisplayed =
    showsValue &&
    !display.value &&
    !isPrompt(dropdown, label) &&
    display.text === comparable(label) &&
    textParts(dropdown.box).some((part) => part.text === label);
  return { label, isDisplayed };
}

/**
 * Waits for the popups to stop sliding or fading, since one that fades out is not open.
 * @param {Dropdown} dropdown
 */
async function restingPopups(dropdown) {
  const giveUp = performance.now() + ANIMATION_TIMEOUT;
  for (;;) {
    const popups = popupsOf(dropdown);
    const isMoving = popups.some((popup) =>
      closestWhere(popup, (el) => {
        if (isWithin(dropdown.control, el)) return false;
        return el
          .getAnimations()
          .some((one) => one.playState === "running" && one.effect?.getTiming().iterations === 1);
      }),
    );
    if (!isMoving || performance.now() > giveUp) return popups;
    await nextFrame();
  }
}

/**
 * Waits for the list to be open or closed, and returns true if it is open in the end.
 * @param {boolean} open The state to wait for.
 * @param {number} timeout In milliseconds.
 */
export async function awaitList(open, timeout) {
  const giveUp = performance.now() + timeout;
  for (;;) {
    const { dropdown } = activeStep();
    const popups = dropdown.control.isConnected ? await restingPopups(dropdown) : [];
    // A list that says it is open may still be fetching what it will show.
    const isOpen = popups.length > 0 || (open && saysExpanded(dropdown) === true);
    if (isOpen === open || performance.now() >= giveUp) return isOpen;
    await nextFrame();
  }
}

/** Notes what the page shows before the list is opened, and describes the ways to open it. */
export function prepareOpening() {
  const { dropdown } = activeStep();
  const { control, box } = dropdown;
  if (!control.isConnected) {
    throw new Refusal("ACTION_FAILED", "the list has gone", { permanent: true });
  }
  noteShownElements(dropdown);
  const toggle = toggleOf(control, box);
  return {
    toggle: toggle && idOf(toggle),
    takesText: takesText(control),
    isInput: isTextField(control),
    isButton: control instanceof HTMLButtonElement,
  };
}

/** Returns the element to click to open the list, or to close it again. */
export function listOpener() {
  const { control, box } = activeStep().dropdown;
  return idOf(openerOf(control, box));
}

/** Gives the focus to the control, and returns true if it took it. */
export function focusList() {
  const { control, box } = activeStep().dropdown;
  for (const el of [control, box, ...descendantsOf(box).filter(isTextField)]) {
    if (el instanceof HTMLElement) el.focus();
    if (isWithin(focusedElement(), box)) return true;
  }
  return false;
}

/** Takes the focus away from the list, which closes most. */
export function blurList() {
  const focused = focusedElement();
  if (focused instanceof HTMLElement) focused.blur();
}

/**
 * Focuses the list's search field and selects its text. Returns that text, or null if the list has
 * no such field.
 */
export function focusSearch() {
  const step = activeStep();
  const field = searchFieldOf(step.dropdown);
  if (!(field instanceof HTMLElement)) return null;
  field.focus({ preventScroll: true });
  if (focusedElement() !== field) return null;
  step.valueIsTyped = true;
  if (field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement) {
    field.select();
    return field.value;
  }
  getSelection()?.selectAllChildren(field);
  return field.textContent;
}

/**
 * Returns the options that the list shows now, and the pane that scrolls them.
 * @param {Step} step
 */
function readList({ dropdown, seen }) {
  const popups = popupsOf(dropdown);
  const options = optionsIn(popups);
  for (const option of options) seen.set(option.label, option);
  const middle = options.at(options.length >> 1);
  return { popups, options, pane: middle ? paneOfRow(dropdown, middle.el) : null };
}

/** @param {Option[]} options */
function boxesOfRows(options) {
  return options.map(({ el }) => el.getBoundingClientRect());
}

/**
 * Scrolls the list, and waits until it has drawn the rows there. Returns false if it did not move.
 * @param {Step} step
 * @param {Element} pane
 * @param {number} top
 */
async function scrollListTo(step, pane, top) {
  if (!scrollPaneTo(pane, { top })) return false;
  const giveUp = performance.now() + REDRAW_TIMEOUT;
  do await nextFrame();
  while (!rowsFillPane(pane, boxesOfRows(readList(step).options)) && performance.now() < giveUp);
  return true;
}

/** Scrolls the list to its top. Returns true if it scrolls at all, and so may have more options. */
export async function rewindList() {
  const step = activeStep();
  const { pane } = readList(step);
  if (pane) await scrollListTo(step, pane, 0);
  return pane !== null;
}

/**
 * Scrolls the list down until it shows an option, for a short time. Returns true if it moved.
 * @param {string} wanted
 */
export async function scrollList(wanted) {
  const step = activeStep();
  const end = performance.now() + SCROLL_SLICE;
  let hasMoved = false;
  while (performance.now() < end) {
    const { options, pane } = readList(step);
    if (!pane || matchOption(options, wanted, { anyLine: false })) break;
    const top = pane.scrollTop + safeScrollStep(pane, boxesOfRows(options));
    if (!(await scrollListTo(step, pane, top))) break;
    hasMoved = true;
  }
  return hasMoved;
}

/**
 * Returns the list with the wanted option, if it has one, scrolled into view. The click must not do
 * the scrolling, because a virtual list would give the row's element to another option.
 * @param {Step} step
 * @param {string} wanted
 */
async function revealOption(step, wanted) {
  for (let tries = 0; ; tries++) {
    const list = readList(step);
    const { options, pane } = list;
    const option = matchOption(options, wanted, { anyLine: !pane });
    if (!option || !pane || tries === 3) return { ...list, option };
    const row = option.el.getBoundingClientRect();
    const view = paneBox(pane);
    const offset = row.top + row.height / 2 - (view.top + view.height / 2);
    const isInView = row.top >= view.top - 1 && row.bottom <= view.bottom + 1;
    if (isInView || !(await scrollListTo(step, pane, pane.scrollTop + offset))) {
      return { ...list, option };
    }
    await nextFrame();
  }
}

/**
 * @param {Step} step
 * @param {Option} option
 */
function otherNamesOf({ seen }, option) {
  const names = [...seen.values()].flatMap((other) => other.names);
  return new Set(names.filter((name) => !option.names.includes(name)));
}

/**
 * Finds an option among those that the list shows. Returns its label and the element to click,
 * which is null if it is chosen already.
 * @param {string} wanted
 */
export async function findOption(wanted) {
  const step = activeStep();
  const { dropdown, seen, valueIsTyped } = step;
  const { popups, options, option } = await revealOption(step, wanted);
  if (!option) {
    // Many lists of several choices leave out the options that have become chips.
    const isChip = popups.length && displayOf(dropdown, popups).parts.includes(comparable(wanted));
    const chip = textParts(dropdown.box).find((one) => comparable(one.text) === comparable(wanted));
    if (isChip && chip && !isPrompt(dropdown, wanted)) {
      return { label: chip.text, click: null, extend: false };
    }
    const offered = [...seen.values()].filter((one) => !isUnavailable(one));
    throw missingOptionError(
      wanted,
      offered.map((one) => one.label),
    );
  }
  const { el, label } = option;
  const otherNames = otherNamesOf(step, option);
  if (isChosen(dropdown, option, { options, otherNames, valueIsTyped })) {
    return { label, click: null, extend: false };
  }
  if (isUnavailable(option)) {
    throw new Refusal("NOT_ACTIONABLE", `the option ${JSON.stringify(label)} is disabled`);
  }
  dropdown.lastPopups = popups;
  step.choices = step.choices.filter((choice) => choice.option.label !== label);
  step.choices.push({
    option,
    isCommand: isCommand(el),
    otherNames,
    displayedBefore: [step.displayed, displayOf(dropdown, popups).text],
    markBefore: markOf(el),
    mark: markOf(el),
    copiesBefore: countCopies(dropdown, option, popups),
    urlBefore: location.href,
  });
  // In a list that is always open, a plain click may replace the other choices.
  const extend =
    isStaticList(dropdown.control) &&
    isInMultiSelect(el) &&
    options.some((other) => markOf(other.el) === "aria-selected");
  return { label, click: idOf(clickTargetOf(option)), extend };
}

/**
 * Judges the last click on an option.
 * @param {boolean} reopened True if the list has been opened again since.
 */
export async function choiceOutcome(reopened) {
  const { dropdown, choices } = activeStep();
  if (dropdown.control.isConnected) await restingPopups(dropdown);
  return outcomeOf(dropdown, choices[choices.length - 1], { reopened });
}

/**
 * Describes a list that is still open after the choices, or returns null. If its box does not
 * display them yet, `confirm` is the button that hands them over, and `buttons` are all that might.
 */
export async function remainingPopup() {
  const { dropdown, choices, displayedAtStart } = activeStep();
  const { control } = dropdown;
  if (!control.isConnected || isStaticList(control)) return null;
  const popups = await restingPopups(dropdown);
  if (!popups.length) return null;
  const isPending =
    choices.some((choice) => !choice.isCommand) &&
    displayOf(dropdown, popups).text === displayedAtStart;
  const buttons = isPending ? panelButtons(dropdown, popups) : [];
  const confirm = buttons.find(({ name }) => CONFIRM_NAME.test(name));
  /** @param {Element} el */
  const isDialog = (el) => /dialog$/.test(roleOf(el)) || el.ariaModal === "true";
  const panel = panelOf(dropdown, popups[0]);
  const hasDialog = [panel, ...descendantsOf(panel)].some(isDialog);
  return {
    confirm: confirm ? idOf(confirm.el) : null,
    buttons: hasDialog ? buttons.map(({ name }) => name).slice(0, 5) : [],
    isInDialog: closestWhere(control, isDialog) !== null,
  };
}

/** Returns the label of an option that was chosen in this step and no longer is, or null. */
export function lostChoice() {
  const step = activeStep();
  for (const choice of step.choices) choice.otherNames = otherNamesOf(step, choice.option);
  return step.choices.find((choice) => isLost(step.dropdown, choice))?.option.label ?? null;
}
