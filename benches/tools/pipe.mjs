// A minimal DevTools client for the floor, over `--remote-debugging-pipe`.

import { setImmediate as nextTurn } from "node:timers/promises";

/**
 * @typedef {{id?: number, method?: string, params?: any, result?: any, error?: {message: string}}}
 *   Message
 * @typedef {{matches: (message: Message) => boolean, resolve: (message: Message) => void}} Waiter
 *
 * @typedef {object} Connection
 * @property {(method: string, params: object, sessionId?: string) => Promise<any>} call
 * @property {(method: string, matches?: (params: any) => boolean) => Promise<any>} event Waits for
 *   the next such event.
 */

/**
 * @param {import("node:child_process").ChildProcess} browser
 * @returns {Connection}
 */
export function connect(browser) {
  const [input, output] = /** @type {import("node:stream").Duplex[]} */ (browser.stdio.slice(3));
  /** @type {Set<Waiter>} */
  const waiters = new Set();
  let lastId = 0;

  /** @type {Promise<never>} */
  const closed = new Promise((_, reject) => {
    for (const source of [browser, input]) source.on("error", reject);
    dispatch(output, waiters).then(
      () => reject(new Error("the browser closed the connection")),
      reject,
    );
  });

  /**
   * @param {Waiter["matches"]} matches
   * @returns {Promise<Message>}
   */
  const next = (matches) =>
    Promise.race([new Promise((resolve) => waiters.add({ matches, resolve })), closed]);

  return {
    async call(method, params, sessionId) {
      const id = ++lastId;
      input.write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
      const { result, error } = await next((message) => message.id === id);
      if (error) throw new Error(`${method}: ${error.message}`);
      return result;
    },
    async event(method, matches = () => true) {
      return (await next((message) => message.method === method && matches(message.params))).params;
    },
  };
}

/**
 * Hands each message to whoever waits for it, until the pipe closes.
 * @param {import("node:stream").Readable} output
 * @param {Set<Waiter>} waiters
 * @returns {Promise<void>}
 */
async function dispatch(output, waiters) {
  let unfinished = "";
  for await (const chunk of output.setEncoding("utf8")) {
    const texts = (unfinished + chunk).split("\0");
    unfinished = texts.pop() ?? "";
    for (const text of texts) {
      const message = JSON.parse(text);
      const waiter = [...waiters].find(({ matches }) => matches(message));
      if (!waiter) continue;
      waiters.delete(waiter);
      waiter.resolve(message);
      // Lets the caller wait for its next message before that one, perhaps in the same chunk, is
      // handed out.
      await nextTurn();
    }
  }
}
