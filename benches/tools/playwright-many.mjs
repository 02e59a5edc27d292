// Snapshots each URL of a list in a context of its own. Arguments: the library's folder, the
// browser, the list, how many at once.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const [library, executablePath, list, jobs] = process.argv.slice(2);
const { chromium } = createRequire(import.meta.url)(library);
const browser = await chromium.launch({ executablePath });
const urls = readFileSync(list, "utf8").split("\n");

/** @returns {Promise<void>} */
async function work() {
  for (let url; (url = urls.shift());) {
    const context = await browser.newContext();
    const page = await context.newPage();
    await page.goto(url);
    console.log(JSON.stringify({ url, snapshot: await page.ariaSnapshot({ mode: "ai" }) }));
    await context.close();
  }
}

await Promise.all(Array.from({ length: Number(jobs) }, work));
await browser.close();
