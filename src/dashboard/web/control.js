// The connection through which a person controls a session. Inputs are sent one at a time, in
// order, and the person has control until the connection closes.

import { connect, notify } from "./parts.js";

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {{do: string, by?: Point, [more: string]: unknown}} Input
 * @typedef {{file: string, text: string}} Written
 * @typedef {{commands: Written, test: Written, warnings: string[]}} Saved
 * @typedef {{index: number, value: string, label: string, group: string | null, selected: boolean,
 *   disabled: boolean}} Choice
 * @typedef {{error?: string, options?: Choice[], copied?: string, recording?: string[], saved?:
 *   Saved | null}} Reply
 */

/** The inputs that do not have to wait for a page that has stopped answering. */
const TOOLBAR_INPUTS = new Set(
  "stop open back forward reload new-tab select-tab close-tab stop-recording".split(" "),
);

/** How long the page may take over one input while the toolbar waits, in milliseconds. */
const TOOLBAR_TIMEOUT = 2000;

/** The same while the person is leaving. */
const LEAVING_TIMEOUT = 5000;

/**
 * Replaces lone surrogates in strings, which the server's JSON parser rejects.
 * @param {string} _key
 * @param {unknown} value
 */
const wellFormed = (_key, value) => (typeof value === "string" ? value.toWellFormed() : value);

export class Control {
  /** @type {Input[]} */
  #queue = [];
  #busy = true;
  #leaving = false;
  #socket;
  /** The input that was sent last, with its number and the time. */
  #sent = { input: { do: "" }, serial: 0, at: 0 };
  begun = false;

  /**
   * @param {string} name
   * @param {{begin(): void, reply(reply: Reply, to: Input): void, end(): void}} on
   */
  constructor(name, on) {
    this.#socket = connect(`control/${name}`);
    this.#socket.addEventListener("close", on.end);
    this.#socket.addEventListener("message", ({ data }) => {
      if (this.begun) on.reply(JSON.parse(data), this.#sent.input);
      else on.begin();
      this.begun = true;
      this.#busy = false;
      this.#flush();
    });
  }

  /**
   * Queues an input. Input that comes before control has begun is dropped, because the agent may
   * still be changing the page that it was aimed at.
   * @param {Input} input
   */
  send(input) {
    if (!this.begun || this.#leaving) return;
    const last = this.#queue.at(-1);
    // Merge the repeats that arrive faster than a busy page handles them.
    if (last?.do === input.do && ["move", "wheel", "list"].includes(input.do)) {
      this.#queue.pop();
      if (input.by && last.by) input.by = { x: input.by.x + last.by.x, y: input.by.y + last.by.y };
    }
    this.#queue.push(input);
    this.#flush();
  }

  /** Gives up control once all queued input has been delivered. */
  leave() {
    this.#leaving = true;
    if (this.begun) this.#flush();
    else this.#socket.close();
  }

  /**
   * Returns the number of the input that the session should stop waiting for, if the page has not
   * taken it and the person has turned to the toolbar. The input queued for that page is dropped.
   */
  takeStalled() {
    const next = this.#queue.findIndex((input) => TOOLBAR_INPUTS.has(input.do));
    if (!this.begun || !this.#busy || (next < 0 && !this.#leaving)) return undefined;
    const timeout = this.#leaving ? LEAVING_TIMEOUT : TOOLBAR_TIMEOUT;
    if (performance.now() - this.#sent.at < timeout) return undefined;
    // A toolbar's own input may spend a moment on ending a script.
    const isToolbar = TOOLBAR_INPUTS.has(this.#sent.input.do);
    if (isToolbar && performance.now() - this.#sent.at < LEAVING_TIMEOUT) return undefined;
    const dropped = this.#queue.splice(0, next < 0 ? this.#queue.length : next);
    if (dropped.some((input) => input.down || input.text)) {
      notify("The page was not responding, so some input was dropped.");
    }
    return this.#sent.serial;
  }

  #flush() {
    if (this.#busy) return;
    const input = this.#queue.shift();
    this.#busy = input !== undefined;
    if (input) {
      const serial = this.#sent.serial + 1;
      this.#sent = { input, serial, at: performance.now() };
      this.#socket.send(JSON.stringify({ ...input, serial }, wellFormed));
    } else if (this.#leaving) this.#socket.close();
  }
}
