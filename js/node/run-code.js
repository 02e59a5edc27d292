// Runs a caller's Playwright code in Node.js, for `run-code`.
//
// Rust relays protocol messages between Playwright and the browser. File descriptor 3 delivers the
// job and then the browser's messages. File descriptor 4 takes Playwright's messages and finally
// the outcome, which starts with `=`. Every message ends in a NUL.

import { createRequire } from "node:module";
import { Socket } from "node:net";
import path from "node:path";
import { format, stripVTControlCharacters } from "node:util";

import { countNonJson, noNonJson } from "../non-json.js";

/**
 * @typedef {object} Job
 * @property {string} code
 * @property {string} tab The target id of the current tab.
 * @property {string} session The protocol session that Rust has opened for Playwright.
 * @property {number} firstId The offset for Playwright's message ids, which keeps them apart from
 *   Rust's.
 */

/** @typedef {{id?: number, sessionId?: string}} Message */

const input = new Socket({ fd: 3, readable: true, writable: false }).setEncoding("utf8");
const output = new Socket({ fd: 4, readable: false, writable: true });

/**
 * The first lines that the code logs. They are returned with the outcome.
 * @type {string[]}
 */
const printed = [];
console.log =
  console.info =
  console.warn =
  console.error =
    (...items) => {
      if (printed.length < 20) printed.push(format(...items));
    };

/** @param {object} outcome */
function finish(outcome) {
  output.write(`=${JSON.stringify({ ...outcome, printed })}\0`);
}

/** @param {unknown} error */
function fail(error) {
  finish({ error: stripVTControlCharacters(String(error)) });
}

/**
 * Loads the Playwright of the working folder, or else one that is installed globally.
 * @returns {typeof import("playwright-core") | undefined}
 */
function findPlaywright() {
  for (const folder of [process.cwd(), path.join(process.execPath, "../../lib")]) {
    const load = createRequire(path.join(folder, "run-code.js"));
    for (const name of ["playwright-core", "playwright", "@playwright/test"]) {
      try {
        return load(name);
      } catch (error) {
        if (/** @type {{code?: string}} */ (error).code !== "MODULE_NOT_FOUND") throw error;
      }
    }
  }
}

/**
 * Compiles the code as an expression if it parses as one, and otherwise as statements.
 * @param {string} code
 * @returns {(...scope: unknown[]) => Promise<unknown>}
 */
function compile(code) {
  const AsyncFunction = Object.getPrototypeOf(async () => {}).constructor;
  const scope = ["page", "context", "browser"];
  try {
    return new AsyncFunction(...scope, `return (${code.replace(/;\s*$/, "")}\n)`);
  } catch {
    return new AsyncFunction(...scope, code);
  }
}

/**
 * @param {import("playwright-core").Browser} browser
 * @param {string} id
 */
async function findPage(browser, id) {
  for (const page of browser.contexts().flatMap((context) => context.pages())) {
    const session = await page.context().newCDPSession(page);
    const { targetInfo } = await session.send("Target.getTargetInfo");
    if (targetInfo.targetId === id) return page;
  }
  throw new Error("Playwright does not see the current tab");
}

/** @type {import("playwright-core").ConnectOverCDPTransport} */
const transport = { send() {}, close() {} };

/**
 * Connects Playwright and runs the code. Playwright sees the job's session as the connection's root
 * session, so its id is added to outgoing messages and removed from incoming ones.
 * @param {Job} job
 */
async function run({ code, tab, session, firstId }) {
  const script = compile(code);
  const playwright = findPlaywright();
  if (!playwright) {
    return finish({ missing: `playwright-core is not installed in ${process.cwd()} or globally` });
  }
  let usedTransport = false;
  transport.send = (/** @type {Message} */ message) => {
    usedTransport = true;
    const id = firstId + (message.id ?? 0);
    const sessionId = message.sessionId || session;
    output.write(`${JSON.stringify({ ...message, id, sessionId })}\0`);
  };
  const browser = await playwright.chromium
    .connectOverCDP(transport, { noDefaults: true })
    .catch((error) => {
      if (usedTransport) throw error;
    });
  if (!browser) {
    return finish({ missing: "the installed Playwright is too old to be given a connection" });
  }
  const page = await findPage(browser, tab);
  const result = await script(page, page.context(), browser);
  const value = (typeof result === "function" ? await result(page) : result) ?? null;
  finish({ value, nonJson: findNonJson(value) });
}

/**
 * Tells of the values in a result that JSON writes as null, if there are any.
 * @param {unknown} value
 */
function findNonJson(value) {
  const found = noNonJson();
  JSON.stringify(value, function (key, converted) {
    countNonJson(found, key, converted, this[key] instanceof Date);
    return converted;
  });
  return found.count ? found : null;
}

/** @type {Job | undefined} */
let job;

/**
 * Handles one message from Rust. The first is the job.
 * @param {string} text
 */
function receive(text) {
  if (!job) return void run((job = JSON.parse(text))).catch(fail);
  /** @type {Message} */
  const message = JSON.parse(text);
  if (message.id) message.id -= job.firstId;
  if (message.sessionId === job.session) delete message.sessionId;
  transport.onmessage?.(message);
}

let partial = "";
input.on("data", (/** @type {string} */ chunk) => {
  const pieces = chunk.split("\0");
  pieces[0] = partial + pieces[0];
  partial = pieces.pop() ?? "";
  // Playwright expects each message in a task of its own.
  for (const piece of pieces) setImmediate(receive, piece);
});
input.on("close", () => process.exit(1));
process.on("uncaughtException", fail);
