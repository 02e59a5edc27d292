// The takeover view shows the session that a person controls: its picture, tabs, toolbar, dialogs
// and recording.

import { Control } from "./control.js";
import { forwardInput } from "./input.js";
import { byId, render, renderSteps, inputById, createElement, notify, setText } from "./parts.js";

const DIALOG_TITLES = new Map([
  ["alert", "The page says"],
  ["beforeunload", "Leave this page? Changes may be lost."],
]);

/**
 * @typedef {object} Takeover
 * @property {string} name The session's name.
 * @property {Control} control
 * @property {number} width The page's width in CSS pixels, or 0 before the first picture.
 * @property {string[] | null} recording The steps recorded so far, or null if not recording.
 * @property {string} question The JSON of the dialog that is being shown.
 */

/** @type {Takeover | null} */
let takeover = null;
let lastPress = { x: 0, y: 0 };

const saved = /** @type {HTMLDialogElement} */ (byId("saved"));

export const hasTakenOver = () => takeover !== null;

/** @param {string} name */
export const isTakenOver = (name) => takeover?.name === name;

/** @param {import("./control.js").Input} input */
const send = (input) => takeover?.control.send(input);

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
  takeover = { name, control, width: 0, recording: null, question: "" };
  byId("overview").hidden = byId("options").hidden = true;
  byId("stage").hidden = false;
  byId("picture").removeAttribute("src");
  setText(byId("name"), name);
  showStatus(
    "running",
    view.held ? "Waiting: another person has control" : "Waiting for the agent's call to end",
  );
  update(view);
}

function showOverview() {
  takeover = null;
  byId("stage").hidden = true;
  byId("overview").hidden = false;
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
export function update({ picture, tabs, steps, dialog }) {
  if (!takeover) return;
  if (picture) {
    byId("picture").setAttribute("src", `data:image/jpeg;base64,${picture.jpeg}`);
    takeover.width = picture.width;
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
  render(
    byId("tabs"),
    tabs.map(({ id, title, current }) => [id, title, current]),
    () => tabs.map(renderTab),
  );
  setText(byId("record"), takeover.recording ? "Stop and save" : "Record");
  byId("record").classList.toggle("on", takeover.recording !== null);
  setText(byId("list-title"), takeover.recording ? "Recording" : "Last steps");
  renderSteps(
    byId("list"),
    takeover.recording?.map((text) => ({ text, state: "recorded" })) ?? steps,
  );
  const question = JSON.stringify(dialog ?? null);
  if (question !== takeover.question) showDialog(dialog);
  takeover.question = question;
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

/** @param {import("./parts.js").Question | null | undefined} dialog */
function showDialog(dialog) {
  byId("question").hidden = !dialog;
  if (!dialog) return;
  setText(byId("asker"), DIALOG_TITLES.get(dialog.type) ?? "The page asks");
  setText(byId("message"), dialog.message);
  Object.assign(byId("reply"), { hidden: dialog.type !== "prompt", value: dialog.text ?? "" });
  byId("dismiss").hidden = dialog.type === "alert";
  byId(dialog.type === "prompt" ? "reply" : "accept").focus();
}

/** @param {boolean} accept */
function answerDialog(accept) {
  byId("question").hidden = true;
  sendAndRefocus({
    do: "answer",
    accept,
    text: byId("reply").hidden ? null : inputById("reply").value,
  });
}

/**
 * Shows the server's reply to an input.
 * @param {import("./control.js").Reply} reply
 */
function reply({ error, options, recording, saved: files }) {
  if (error) notify(error);
  if (options) showOptions(options);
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
 * Shows a menu in place of a `<select>`'s list, which is a window of its own and so is missing from
 * the picture.
 * @param {import("./control.js").Choice[]} options
 */
function showOptions(options) {
  const menu = byId("options");
  menu.replaceChildren(
    ...options.map(({ label, selected, disabled }, index) => {
      const item = Object.assign(
        createElement("button", selected ? "chosen" : "", label || "\u00a0"),
        { role: "menuitem", disabled },
      );
      item.addEventListener("click", () => {
        menu.hidden = true;
        sendAndRefocus({ do: "pick", index });
      });
      return item;
    }),
  );
  menu.hidden = false;
  menu.style.left = `${Math.min(lastPress.x, innerWidth - menu.offsetWidth)}px`;
  menu.style.top = `${Math.min(lastPress.y + 10, innerHeight - menu.offsetHeight)}px`;
}

forwardInput(
  (input) => takeover?.width && send(input),
  () => takeover?.width ?? 0,
);
byId("picture").addEventListener("mousedown", ({ clientX: x, clientY: y }) => {
  lastPress = { x, y };
  byId("options").hidden = true;
});
for (const id of ["back", "forward", "reload", "new-tab"])
  byId(id).addEventListener("click", () => sendAndRefocus({ do: id }));
byId("address").addEventListener("focus", () => inputById("address").select());
byId("toolbar").addEventListener("submit", (event) => {
  event.preventDefault();
  if (inputById("address").value.trim())
    sendAndRefocus({ do: "open", url: inputById("address").value });
});
byId("question").addEventListener("submit", (event) => {
  event.preventDefault();
  answerDialog(true);
});
byId("dismiss").addEventListener("click", () => answerDialog(false));
byId("record").addEventListener("click", () =>
  sendAndRefocus({ do: takeover?.recording ? "stop-recording" : "record" }),
);
byId("send-escape").addEventListener("click", () => {
  for (const down of [true, false])
    sendAndRefocus({ do: "key", down, key: "Escape", code: "Escape", number: 27, modifiers: 0 });
});
byId("leave").addEventListener("click", leave);
byId("done").addEventListener("click", () => saved.close());
addEventListener(
  "keydown",
  (event) => event.key === "Escape" && !event.isComposing && !saved.open && leave(),
);
