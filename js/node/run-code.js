// Runs in Node.js for `run-code`. Descriptor 3 brings the job and then the browser's messages; 4 takes ours, and last
// the outcome. Every message ends in a NUL.

const { createRequire } = require("node:module");
const { Socket } = require("node:net");
const path = require("node:path");
const { format, stripVTControlCharacters } = require("node:util");

/** @typedef {{code: string, tab: string, session: string, firstId: number}} Job */
/** @typedef {{id?: number, sessionId?: string}} Message */

const input = new Socket({ fd: 3, readable: true, writable: false }).setEncoding("utf8");
const output = new Socket({ fd: 4, readable: false, writable: true });

/** @type {string[]} */
const printed = [];
console.log = console.info = console.warn = console.error = (...items) => void (printed.length < 20 && printed.push(format(...items)));

/** @param {object} outcome */
function finish(outcome) {
  output.write(`=${JSON.stringify({ ...outcome, printed })}\0`);
}

/** @param {unknown} error */
function fail(error) {
  finish({ error: stripVTControlCharacters(String(error)) });
}

/** The project's own Playwright, or else one that was installed globally. @returns {typeof import("playwright-core") | undefined} */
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

/** An expression if it reads as one, and else statements. @param {string} code @returns {(...scope: unknown[]) => Promise<unknown>} */
function compile(code) {
  const AsyncFunction = Object.getPrototypeOf(async () => {}).constructor;
  const scope = ["page", "context", "browser"];
  try {
    return new AsyncFunction(...scope, `return (${code.replace(/;\s*$/, "")}\n)`);
  } catch {
    return new AsyncFunction(...scope, code);
  }
}

/** @param {import("playwright-core").Browser} browser @param {string} id */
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

/** Playwright takes our session with the browser for the connection itself. @param {Job} job */
async function run({ code, tab, session, firstId }) {
  const [script, playwright] = [compile(code), findPlaywright()];
  if (!playwright) return finish({ missing: `playwright-core is not installed in ${process.cwd()} or globally` });
  let spoke = false;
  transport.send = (/** @type {Message} */ message) => {
    spoke = true;
    output.write(`${JSON.stringify({ ...message, id: firstId + (message.id ?? 0), sessionId: message.sessionId || session })}\0`);
  };
  const browser = await playwright.chromium.connectOverCDP(transport, { noDefaults: true }).catch((error) => {
    if (spoke) throw error;
  });
  if (!browser) return finish({ missing: "the installed Playwright is too old to be given a connection" });
  const page = await findPage(browser, tab);
  const result = await script(page, page.context(), browser);
  finish({ value: (typeof result === "function" ? await result(page) : result) ?? null });
}

/** @type {Job | undefined} */
let job;

/** @param {string} text */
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
