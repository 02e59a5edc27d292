// Usage: BROWSER URL. Playwright opens the URL until its title is "ready", and saves the visit in each form of HAR that
// it has: embedded.har, attached/site.har with its bodies beside it, and site.zip.

import { chromium } from "playwright-core";

const [executablePath, url] = process.argv.slice(2);
const args = ["--disable-background-networking", process.env.BROWSE_BROWSER_ARG];
const browser = await chromium.launch({ executablePath, args });
try {
  for (const recordHar of [
    { path: "embedded.har" },
    { path: "attached/site.har", content: "attach", mode: "minimal" },
    { path: "site.zip" },
  ]) {
    const context = await browser.newContext({ recordHar });
    const page = await context.newPage();
    await page.goto(url);
    await page.waitForFunction("document.title === 'ready'");
    await context.close();
  }
} finally {
  await browser.close();
}
