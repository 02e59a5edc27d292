// The connection through which a person controls a session. Inputs are sent one at a time, in
// order, and the person has control until the connection closes.

import { connect } from "./parts.js";

/**
 * @typedef {{x: number, y: number}} Point
 * @typedef {{do: string, by?: Point, [more: string]: unknown}} Input
 * @typedef {{file: string, text: string}} Written
 * @typedef {{commands: Written, test: Written, warnings: string[]}} Saved
 * @typedef {{label: string, selected: boolean, disabled: boolean}} Choice
 * @typedef {{error?: string, options?: Choice[], recording?: string[], saved?: Saved | null}} Reply
 */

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
  begun = false;

  /**
   * @param {string} name
   * @param {{begin(): void, reply(reply: Reply): void, end(): void}} on
   */
  constructor(name, on) {
    this.#socket = connect(`control/${name}`);
    this.#socket.addEventListener("close", on.end);
    this.#socket.addEventListener("message", ({ data }) => {
      if (this.begun) on.reply(JSON.parse(data));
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
    // Merge consecutive moves and wheel events, which arrive faster than a busy page handles them.
    if (last?.do === input.do && (input.do === "move" || input.do === "wheel")) {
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

  #flush() {
    if (this.#busy) return;
    const input = this.#queue.shift();
    this.#busy = input !== undefined;
    if (input) this.#socket.send(JSON.stringify(input, wellFormed));
    else if (this.#leaving) this.#socket.close();
  }
}
