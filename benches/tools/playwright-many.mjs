// Prints the text of each URL of a list. Arguments: the library's folder, the browser, the list,
// how many at once, and `--shared-context` for one context whose tabs are reused.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";

const [library, executablePath, list, jobs, isShared] = process.argv.slice(2);
const { chromium } = createRequire(import.meta.url)(library);
const browser = await chromium.launch({ executablePath });
const urls = readFileSync(list, "utf8").split("\n");

const shared = isShared ? await browser.newContext() : null;

/** @returns {Promise<void>} */
async function work() {
  const reused = await shared?.newPage();
  for (let url; (url = urls.shift());) {
    const page = reused ?? (await browser.newPage());
    await page.goto(url);
    await page.locator("tr").first().waitFor();
    console.log(JSON.stringify({ url, content: await page.innerText("body") }));
    if (!reused) await page.close();
  }
}

await Promise.all(Array.from({ length: Number(jobs) }, work));
await browser.close();
