// Shows a menu in place of a `<select>`'s list, which is a window of its own and so is missing from
// the picture. It has the keyboard while it is open.

import { byId, createElement, render } from "./parts.js";

/** How often an open list is read again, in milliseconds. A page may load its options late. */
const REFRESH_INTERVAL = 300;

/** How long a pause ends the word that is typed to find an option, in milliseconds. */
const TYPING_TIMEOUT = 1000;

/** How many options each key moves by. */
const STEPS = new Map([
  ["ArrowDown", 1],
  ["ArrowUp", -1],
  ["PageDown", 7],
  ["PageUp", -7],
  ["End", Infinity],
  ["Home", -Infinity],
]);

const menu = byId("options");

export class OptionsMenu {
  #send;
  #timer = 0;
  #place = { x: 0, y: 0 };
  #typed = { text: "", at: 0 };

  /** @param {(input: import("./control.js").Input) => void} send */
  constructor(send) {
    this.#send = send;
    menu.addEventListener("keydown", (event) => this.#onKey(event));
    menu.addEventListener("mousedown", (event) => event.preventDefault());
    // As with the browser's own list, a click elsewhere closes it and does not reach the page.
    addEventListener(
      "mousedown",
      (event) => {
        if (menu.hidden || menu.contains(/** @type {Node} */ (event.target))) return;
        this.close();
        if (event.target !== byId("picture")) return;
        event.preventDefault();
        event.stopPropagation();
      },
      true,
    );
  }

  get isOpen() {
    return !menu.hidden;
  }

  /**
   * @param {import("./control.js").Choice[]} options
   * @param {import("./control.js").Point} place
   */
  open(options, place) {
    this.close();
    this.#place = place;
    menu.hidden = false;
    render(menu, null, () => []);
    this.update(options);
    this.#timer = setInterval(() => this.#send({ do: "list" }), REFRESH_INTERVAL);
  }

  close() {
    clearInterval(this.#timer);
    if (menu.hidden) return;
    menu.hidden = true;
    byId("keys").focus();
  }

  /** @param {import("./control.js").Choice[]} options */
  update(options) {
    const focused = this.#items().find((item) => item === document.activeElement)?.textContent;
    if (menu.hidden || !render(menu, options, () => this.#build(options))) return;
    const { x, y } = this.#place;
    menu.style.left = `${Math.max(0, Math.min(x, innerWidth - menu.offsetWidth))}px`;
    menu.style.top = `${Math.max(0, Math.min(y + 10, innerHeight - menu.offsetHeight))}px`;
    const items = this.#items();
    const next =
      items.find((item) => item.textContent === focused) ??
      items.find((item) => item.className === "chosen");
    (next ?? menu).focus();
  }

  /** Returns the options that can be chosen. */
  #items() {
    return [...menu.querySelectorAll("button")].filter((item) => !item.disabled);
  }

  /** @param {import("./control.js").Choice[]} options */
  #build(options) {
    if (!options.length) return [createElement("p", "", "No options")];
    /** @type {HTMLElement[]} */
    const parts = [];
    for (const { index, value, label, group, selected, disabled } of options) {
      const item = createElement("button", selected ? "chosen" : "", label || "\u00a0");
      Object.assign(item, { role: "menuitem", disabled });
      item.addEventListener("click", () => {
        this.close();
        this.#send({ do: "pick", index, value });
      });
      if (group === null) {
        parts.push(item);
        continue;
      }
      if (parts.at(-1)?.ariaLabel !== group) {
        const holder = createElement("div", "", createElement("p", "", group));
        parts.push(Object.assign(holder, { role: "group", ariaLabel: group }));
      }
      parts.at(-1)?.append(item);
    }
    return parts;
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const { key } = event;
    if (event.ctrlKey || event.metaKey || key === "Escape" || key === "F6") return;
    event.preventDefault();
    const items = this.#items();
    const current = items.findIndex((item) => item === document.activeElement);
    const step = STEPS.get(key);
    const isTyping = event.timeStamp - this.#typed.at < TYPING_TIMEOUT;
    if (step !== undefined) {
      items[Math.max(0, Math.min(current + step, items.length - 1))]?.focus();
    } else if (key === "Enter" || key === "Tab" || (key === " " && !isTyping)) {
      if (event.repeat) return;
      items[current]?.click();
      this.close();
    } else if (key.length === 1) {
      const text = (isTyping ? this.#typed.text : "") + key.toLowerCase();
      this.#typed = { text, at: event.timeStamp };
      // One letter, however often it is pressed, moves on to the next option that begins with it.
      const isOneLetter = new Set(text).size === 1;
      const from = Math.max(0, isOneLetter ? current + 1 : current);
      const start = isOneLetter ? text[0] : text;
      [...items.slice(from), ...items.slice(0, from)]
        .find((item) => item.textContent?.toLowerCase().startsWith(start))
        ?.focus();
    }
  }
}
