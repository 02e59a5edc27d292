// Helpers for the overview and the takeover view. Whatever comes from a session is inserted as
// text, never as markup.

/**
 * @typedef {{id: string, url: string, title: string, current: boolean, loading: boolean, crashed:
 *   boolean, failure: string | null}} Tab
 * @typedef {{text: string, state: string, at?: number, code?: string | null}} Step
 * @typedef {{type: string, message: string, text: string | null}} Question
 * @typedef {{tab: string, commits: number}} Seen The documents that a picture shows.
 * @typedef {{jpeg: string, width: number, seen: Seen}} Picture
 * @typedef {{tabs: Tab[], steps: Step[], held: boolean, exited?: boolean, dialog?: Question | null,
 *   picture: Picture | null}} View
 */

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @param {string} id */
export const inputById = (id) => /** @type {HTMLInputElement} */ (byId(id));

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {string} className
 * @param {(Node | string)[]} children
 */
export function createElement(tag, className, ...children) {
  const el = document.createElement(tag);
  el.className = className;
  el.append(...children);
  return el;
}

/** @type {WeakMap<Element, string>} */
const renderedData = new WeakMap();

/**
 * Replaces an element's children, but only if `data` has changed, so that a click or a text
 * selection in them is not interrupted. Returns true if it has.
 * @param {Element} el
 * @param {unknown} data
 * @param {() => (Node | string)[]} children
 */
export function render(el, data, children) {
  const key = JSON.stringify(data);
  if (renderedData.get(el) === key) return false;
  renderedData.set(el, key);
  el.replaceChildren(...children());
  return true;
}

/**
 * @param {Element} el
 * @param {string} text
 */
export const setText = (el, text) => render(el, text, () => [text]);

/**
 * Shows the steps, and scrolls to the newest when they have changed.
 * @param {Element} list
 * @param {Step[]} steps
 */
export function renderSteps(list, steps) {
  const hasChanged = render(list, steps, () =>
    steps.map(({ text, state, at, code }) => {
      const time = at ? new Date(at).toLocaleTimeString([], { hourCycle: "h23" }) : "";
      const item = createElement(
        "li",
        "",
        createElement("span", "cut", text),
        createElement("small", "", code ?? time),
      );
      item.dataset.state = state;
      return item;
    }),
  );
  if (hasChanged) list.scrollTop = list.scrollHeight;
}

/** @param {string} path */
export function connect(path) {
  return new WebSocket(new URL(path, location.href).href.replace(/^http/, "ws"));
}

/**
 * Opens a connection and requests an update after each answer. Requests wait for an animation
 * frame, so a hidden page makes none.
 * @param {string} path
 * @param {(answer: any) => void} onAnswer
 * @param {() => number} pause Returns the time until the next request, in milliseconds.
 * @param {() => object} message Returns what a request says.
 */
export function poll(path, onAnswer, pause, message = () => ({})) {
  const socket = connect(path);
  const request = () =>
    requestAnimationFrame(
      () => socket.readyState === WebSocket.OPEN && socket.send(JSON.stringify(message())),
    );
  socket.addEventListener("open", request);
  socket.addEventListener("message", ({ data }) => {
    setTimeout(request, pause());
    onAnswer(JSON.parse(data));
  });
  return socket;
}

let noticeTimer = 0;

/**
 * Shows a notice for a few seconds.
 * @param {string} text
 */
export function notify(text) {
  Object.assign(byId("notice"), { textContent: text, hidden: false });
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (byId("notice").hidden = true), 8000);
}
