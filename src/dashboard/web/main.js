// Shows the overview, which has a card for each session.

import { byId, renderSteps, createElement, poll, setText } from "./parts.js";
import {
  hasTakenOver,
  isTakenOver,
  onSessionLost,
  takeOver,
  update,
  watchRequest,
} from "./stage.js";

/** The pause between a card's pictures, in milliseconds. */
const VISIBLE_INTERVAL = 120;

/** The same while the overview is hidden, because another session has been taken over. */
const HIDDEN_INTERVAL = 1000;

/**
 * The cards, by session name and process id.
 * @type {Map<string, {card: HTMLElement, socket: WebSocket}>}
 */
const sessions = new Map();

/**
 * Returns the state and the text of a card's badge.
 * @param {import("./parts.js").View} view
 */
function statusOf({ exited, held, steps, tabs }) {
  if (exited) return ["exited", "The browser has exited"];
  if (held) return ["held", "A person has control"];
  if (steps.at(-1)?.state === "running") return ["running", "Working"];
  return ["idle", tabs.some(({ current }) => current) ? "Idle" : "No page"];
}

/**
 * Creates a session's card, and the connection that keeps it up to date.
 * @param {string} name
 */
function createCard(name) {
  const picture = createElement("img", "");
  const badge = createElement("p", "badge", "Connecting");
  const steps = createElement("ol", "steps");
  const title = createElement("p", "cut title");
  const url = createElement("p", "cut url");
  const button = createElement("button", "", createElement("span", "", "Take over"));
  const card = createElement(
    "article",
    "card",
    picture,
    createElement("header", "", createElement("h2", "cut", name), badge),
    title,
    url,
    steps,
    button,
  );
  picture.alt = "";
  button.ariaLabel = `Take over ${name}`;
  /**
   * The latest view, with the latest picture. A view has no picture if it has not changed.
   * @type {import("./parts.js").View}
   */
  let last = { tabs: [], steps: [], held: false, picture: null };
  button.addEventListener("click", () => takeOver(name, last));

  /** @param {import("./parts.js").View} view */
  const onView = (view) => {
    last = { ...view, picture: view.picture ?? last.picture };
    if (isTakenOver(name)) update(view);
    if (view.picture) picture.src = `data:image/jpeg;base64,${view.picture.jpeg}`;
    button.disabled = view.exited === true;
    const tab = view.tabs.find(({ current }) => current);
    const [state, text] = statusOf(view);
    badge.dataset.state = state;
    setText(badge, text);
    setText(title, tab?.title || "Untitled");
    setText(url, tab?.url ?? "about:blank");
    renderSteps(steps, view.steps.slice(-4));
  };
  const socket = poll(
    `watch/${name}`,
    onView,
    () => (isTakenOver(name) ? 0 : hasTakenOver() ? HIDDEN_INTERVAL : VISIBLE_INTERVAL),
    () => watchRequest(name),
  );
  socket.addEventListener("close", () => {
    setText(badge, "Not answering");
    onSessionLost(name);
  });
  return { card, socket };
}

/**
 * Adds and removes cards to match the running sessions.
 * @param {[name: string, process: number][]} running
 */
function showSessions(running) {
  const keys = running.map(String);
  for (const [key, { card, socket }] of sessions) {
    if (keys.includes(key)) continue;
    card.remove();
    socket.close();
    sessions.delete(key);
  }
  for (const [index, [name]] of running.entries()) {
    if (sessions.has(keys[index])) continue;
    const session = createCard(name);
    sessions.set(keys[index], session);
    byId("cards").insertBefore(session.card, byId("cards").children[index] ?? null);
  }
  byId("empty").hidden = running.length > 0;
  setText(byId("count"), `${running.length} session${running.length === 1 ? "" : "s"}`);
}

poll("sessions", showSessions, () => 500).addEventListener("close", () => {
  showSessions([]);
  byId("empty").hidden = byId("count").hidden = true;
  byId("stopped").hidden = false;
});
