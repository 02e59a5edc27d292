// Does one job with Playwright's defaults. Arguments: the library's folder, the browser, the URL,
// the steps as JSON.

import { createRequire } from "node:module";

const [library, executablePath, url, steps] = process.argv.slice(2);
const { chromium } = createRequire(import.meta.url)(library);
const browser = await chromium.launch({ executablePath });
const page = await browser.newPage();

/** @type {Record<string, (...args: string[]) => Promise<unknown>>} */
const COMMANDS = {
  // Playwright has no snapshot of the controls alone. This is the one with refs, which it gives to
  // agents.
  snapshot: async () => console.log(await page.ariaSnapshot({ mode: "ai" })),
  fill: (target, text) => page.locator(target).fill(text),
  check: (target) => page.locator(target).check(),
  click: (target) => page.locator(target).click(),
  wait: (target) => page.locator(target).waitFor(),
  screenshot: (path) => page.screenshot({ path }),
};

await page.goto(url);
for (const [command, ...args] of JSON.parse(steps)) await COMMANDS[command](...args);
await browser.close();
