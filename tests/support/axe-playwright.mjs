// Usage: BROWSER URL. Prints what @axe-core/playwright finds, with the project's axe-core: for each rule that is broken,
// the `data-name` of each element.

import { AxeBuilder } from "@axe-core/playwright";
import axe from "axe-core";
import { chromium } from "playwright-core";

const [executablePath, url] = process.argv.slice(2);
const args = ["--disable-background-networking", process.env.BROWSE_BROWSER_ARG];
const browser = await chromium.launch({ executablePath, args });
try {
  const context = await browser.newContext();
  const page = await context.newPage();
  await page.goto(url);
  const { violations } = await new AxeBuilder({ page, axeSource: axe.source }).analyze();
  const nameOf = (node) => node.html.match(/^<[^>]* data-name="([^"]*)"/)?.[1] ?? node.html;
  const rules = violations.map((rule) => [rule.id, rule.nodes.map(nameOf).toSorted()]);
  console.log(JSON.stringify(Object.fromEntries(rules)));
} finally {
  await browser.close();
}
