// The takeover view shows the session that a person controls: its picture, tabs, toolbar, dialogs
// and recording.

import { Control } from "./control.js";
import { forwardInput, ignoreStrayClicks } from "./input.js";
import { OptionsMenu } from "./options.js";
import { byId, render, renderSteps, inputById, createElement, notify, setText } from "./parts.js";
import { focusQuestion, hasQuestion, showQuestion, takeAnswer } from "./question.js";

/**
 * @typedef {object} Takeover
 * @property {string} name The session's name.
 * @property {Control} control
 * @property {import("./parts.js").Picture | null} latest The last picture that has come.
 * @property {import("./parts.js").Picture | null} shown The picture on the screen.
 * @property {Element | null} opener The button of the session's card.
 * @property {string[] | null} recording The steps recorded so far, or null if not recording.
 * @property {string} question The JSON of the dialog that is being shown.
 */

/** @type {Takeover | null} */
let takeover = null;
let lastPress = { x: 0, y: 0 };

/**
 * The last connection to each session. It may still be delivering input after the person has left.
 * @type {Map<string, Control>}
 */
const controls = new Map();

const saved = /** @type {HTMLDialogElement} */ (byId("saved"));

export const hasTakenOver = () => takeover !== null;

/** @param {string} name */
export const isTakenOver = (name) => takeover?.name === name;

/** @param {import("./control.js").Input} input */
const send = (input) => takeover?.control.send(input);

/**
 * Sends an input for the page, and says which picture it was aimed at.
 * @param {import("./control.js").Input} input
 */
function sendToPage(input) {
  if (takeover?.shown) send({ ...input, seen: input.seen ?? takeover.shown.seen });
}

/**
 * Returns what the next request for a session's view says.
 * @param {string} name
 */
export const watchRequest = (name) => ({ interrupt: controls.get(name)?.takeStalled() });

/**
 * Sends the input for one of the dashboard's own controls, and returns the keyboard focus to the
 * session's page.
 * @param {import("./control.js").Input} input
 */
function sendAndRefocus(input) {
  send(input);
  byId("keys").focus();
}

/**
 * @param {string} state
 * @param {string} text
 */
function showStatus(state, text) {
  byId("standing").dataset.state = state;
  setText(byId("standing"), text);
  const waiting = state !== "held";
  byId("window").inert = waiting;
  inputById("record").disabled = waiting;
  inputById("send-escape").disabled = waiting;
  byId("keys").focus();
}

/**
 * @param {string} name
 * @param {import("./parts.js").View} view
 */
export function takeOver(name, view) {
  const control = new Control(name, {
    begin: () => showStatus("held", "You have control"),
    reply,
    end: () => takeover?.control === control && onSessionLost(name),
  });
  controls.set(name, control);
  const opener = document.activeElement;
  takeover = { name, control, latest: null, shown: null, opener, recording: null, question: "" };
  byId("overview").hidden = true;
  byId("stage").hidden = false;
  byId("picture").removeAttribute("src");
  setText(byId("name"), name);
  showStatus(
    "running",
    view.held ? "Waiting: another person has control" : "Waiting for the agent's call to end",
  );
  update(view);
  byId("list").scrollTop = byId("list").scrollHeight;
}

function showOverview() {
  const opener = takeover?.opener;
  takeover = null;
  menu.close();
  byId("stage").hidden = true;
  byId("overview").hidden = false;
  if (opener instanceof HTMLElement) opener.focus();
}

/**
 * Handles the loss of the connection to a session.
 * @param {string} name
 */
export function onSessionLost(name) {
  if (!isTakenOver(name)) return;
  notify(`The session ${name} has ended, or cannot be reached.`);
  takeover?.control.leave();
  showOverview();
}

function leave() {
  if (takeover?.recording) send({ do: "stop-recording" });
  takeover?.control.leave();
  showOverview();
}

/** @param {import("./parts.js").View} view */
export function update({ picture, tabs, steps, dialog, exited }) {
  if (!takeover) return;
  if (exited) {
    notify(`The browser of the session ${takeover.name} has exited.`);
    leave();
    return;
  }
  if (picture) {
    byId("picture").setAttribute("src", `data:image/jpeg;base64,${picture.jpeg}`);
    takeover.latest = picture;
  }
  const tab = tabs.find(({ current }) => current);
  if (document.activeElement !== byId("address")) inputById("address").value = tab?.url ?? "";
  byId("address").classList.toggle("loading", tab?.loading === true);
  const failure = tab?.crashed
    ? "The page has crashed."
    : tab?.failure
      ? `The page did not load: ${tab.failure}`
      : "";
  byId("failure").hidden = !failure;
  setText(byId("failure"), failure);
  renderTabs(tabs);
  setText(byId("record"), takeover.recording ? "Stop and save" : "Record");
  byId("record").classList.toggle("on", takeover.recording !== null);
  setText(byId("list-title"), takeover.recording ? "Recording" : "Last steps");
  renderSteps(
    byId("list"),
    takeover.recording?.map((text) => ({ text, state: "recorded" })) ?? steps,
  );
  const question = JSON.stringify(dialog ?? null);
  if (question !== takeover.question) {
    if (dialog) menu.close();
    showQuestion(dialog);
  }
  takeover.question = question;
}

/**
 * Shows the tabs. The keyboard stays at its place among them when a title changes.
 * @param {import("./parts.js").Tab[]} tabs
 */
function renderTabs(tabs) {
  const buttons = () => [...byId("tabs").querySelectorAll("button")];
  const focused = buttons().findIndex((button) => button === document.activeElement);
  const data = tabs.map(({ id, title, current }) => [id, title, current]);
  if (render(byId("tabs"), data, () => tabs.map(renderTab))) buttons()[focused]?.focus();
}

/** @param {import("./parts.js").Tab} tab */
function renderTab({ id, title, current }) {
  const select = createElement("button", "cut", title || "Untitled");
  const closeButton = createElement("button", "icon", "×");
  closeButton.ariaLabel = `Close ${title}`;
  select.addEventListener("click", () => sendAndRefocus({ do: "select-tab", id }));
  closeButton.addEventListener("click", () => sendAndRefocus({ do: "close-tab", id }));
  return createElement("div", current ? "tab current" : "tab", select, closeButton);
}

/**
 * Shows the server's reply to an input.
 * @param {import("./control.js").Reply} reply
 * @param {import("./control.js").Input} input
 */
function reply({ error, options, copied, recording, saved: files }, input) {
  if (error) notify(error);
  if (copied) shareCopied(copied);
  if (input.do === "list") {
    if (options) menu.update(options);
    else menu.close();
  } else if (options && takeover) {
    const { x, y, width } = byId("picture").getBoundingClientRect();
    menu.open(options, input.do === "key" ? { x: x + width / 3, y: y + 40 } : lastPress);
  }
  if (takeover && (recording || files)) takeover.recording = recording ?? null;
  if (!files) return;
  for (const kind of /** @type {const} */ (["commands", "test"])) {
    setText(byId(`${kind}-file`), files[kind].file);
    setText(byId(`${kind}-text`), files[kind].text);
  }
  setText(byId("saved-warnings"), files.warnings.join("\n"));
  saved.showModal();
}

/**
 * Puts what the person copied in the page on their own clipboard. If their browser forbids that,
 * the text can still be pasted in the page.
 * @param {string} text
 */
function shareCopied(text) {
  navigator.clipboard?.writeText(text).then(preferOwnClipboard, () => {});
}

function preferOwnClipboard() {
  send({ do: "own-clipboard" });
}

/** Gives the keyboard to the session's page, or to its dialog if it has one. */
function focusPage() {
  if (hasQuestion()) focusQuestion();
  else byId("keys").focus();
}

/** Closes whatever is open, and only if nothing is, gives control back. */
function onEscape() {
  if (menu.isOpen) menu.close();
  else if (document.activeElement === byId("address")) focusPage();
  else if (hasQuestion()) sendAndRefocus(takeAnswer(false));
  else leave();
}

/** Moves the keyboard from the page to the address bar, or from the toolbar to the page. */
function switchFocus() {
  const isInPage = byId("screen").contains(document.activeElement);
  menu.close();
  if (isInPage) byId("address").focus();
  else focusPage();
}

ignoreStrayClicks();
const menu = new OptionsMenu(sendToPage);
forwardInput(sendToPage, () => takeover?.shown ?? null);
byId("picture").addEventListener("mousedown", ({ clientX: x, clientY: y }) => {
  lastPress = { x, y };
});
byId("picture").addEventListener("load", () => {
  if (takeover) takeover.shown = takeover.latest;
});
for (const type of ["focus", "copy", "cut"]) addEventListener(type, preferOwnClipboard);
for (const id of ["back", "forward", "reload", "stop", "new-tab"])
  byId(id).addEventListener("click", () => sendAndRefocus({ do: id }));
byId("address").addEventListener("focus", () => inputById("address").select());
byId("toolbar").addEventListener("submit", (event) => {
  event.preventDefault();
  if (inputById("address").value.trim())
    sendAndRefocus({ do: "open", url: inputById("address").value });
});
byId("question").addEventListener("submit", (event) => {
  event.preventDefault();
  sendAndRefocus(takeAnswer(true));
});
byId("dismiss").addEventListener("click", () => sendAndRefocus(takeAnswer(false)));
byId("record").addEventListener("click", () =>
  sendAndRefocus({ do: takeover?.recording ? "stop-recording" : "record" }),
);
byId("send-escape").addEventListener("click", () => {
  for (const down of [true, false])
    sendAndRefocus({ do: "key", down, key: "Escape", code: "Escape", number: 27, modifiers: 0 });
});
byId("leave").addEventListener("click", leave);
byId("done").addEventListener("click", () => saved.close());
addEventListener("keydown", (event) => {
  if (!takeover || event.isComposing || saved.open) return;
  if (event.key !== "Escape" && event.key !== "F6") return;
  event.preventDefault();
  if (event.repeat) return;
  if (event.key === "Escape") onEscape();
  else switchFocus();
});
