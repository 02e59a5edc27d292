// Measures what snapshots of real pages cost in tokens, and how much of each page they hold.

import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import path from "node:path";
import { serveRealPages } from "./sites.mjs";
import { agentBrowserIn } from "./tools/agent-browser.mjs";
import { isolation } from "./tools/browse.mjs";
import { caller } from "./tools/command.mjs";

/**
 * The roles in Chromium's accessibility tree that a person operates. A `<summary>` is a
 * DisclosureTriangle.
 */
const CONTROLS =
  /^(button|checkbox|combobox|link|listbox|menuitem\w*|radio|searchbox|slider|spinbutton|switch|tab|textbox|treeitem|DisclosureTriangle\w*|doc-(noteref|backlink|biblioref|glossref))$/;

/** How much of a name is compared. Every tool truncates long names, but none to less than this. */
const NAME_START = 40;

/**
 * @typedef {{controls: string[], texts: string[]}} Truth The names of the controls, and the visible
 *   text nodes.
 */
/** @typedef {{tokens: number, controls: number, text: number}} Score */

/**
 * Keeps only letters and digits, so that quoting and white space do not count.
 * @param {string} text
 * @returns {string}
 */
function squeeze(text) {
  return text
    .replace(/\\[nt]/g, "")
    .replace(/[^\p{L}\p{N}]/gu, "")
    .toLowerCase();
}

/**
 * Runs in the page.
 * @returns {string[]}
 */
function visibleTexts() {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const range = document.createRange();
  const texts = [];
  while (walker.nextNode()) {
    range.selectNodeContents(walker.currentNode);
    const isDrawn =
      range.getBoundingClientRect().width > 1 &&
      walker.currentNode.parentElement?.checkVisibility({ visibilityProperty: true });
    if (isDrawn) texts.push(walker.currentNode.textContent ?? "");
  }
  return texts;
}

/**
 * @param {import("playwright-core").Page} page
 * @returns {Promise<Truth>}
 */
async function truthOf(page) {
  const { nodes } = await (
    await page.context().newCDPSession(page)
  ).send("Accessibility.getFullAXTree");
  const controls = nodes
    .filter((node) => !node.ignored && CONTROLS.test(node.role?.value))
    .map((node) => squeeze(node.name?.value ?? "").slice(0, NAME_START));
  return { controls, texts: (await page.evaluate(visibleTexts)).map(squeeze) };
}

/**
 * Returns the name on each line that has a ref, in browse's format or the peers'.
 * @param {string} snapshot
 * @returns {string[]}
 */
function listedNames(snapshot) {
  const patterns = [
    /\[@e\d+\] \[\w+\](?: ("(?:[^"\\]|\\.)*"|[^{]*))?/,
    /^\s*- '?[\w-]+(?: ("(?:[^"\\]|\\.)*"))?(?=.*\bref=).*?(?:\]'?: (.*))?$/,
  ];
  const lines = snapshot.split("\n").flatMap((line) =>
    patterns
      .map((pattern) => pattern.exec(line))
      .filter((match) => match !== null)
      .slice(0, 1),
  );
  return lines.map(([, name, text]) => squeeze(name ?? text ?? "").slice(0, NAME_START));
}

/**
 * @param {string} snapshot
 * @param {Truth} truth
 * @param {(text: string) => number} count
 * @returns {Score}
 */
function score(snapshot, { controls, texts }, count) {
  /** @type {Map<string, number>} */
  const left = new Map();
  for (const name of listedNames(snapshot)) left.set(name, (left.get(name) ?? 0) + 1);
  const listed = controls.filter(
    (name) => (left.get(name) ?? 0) > 0 && left.set(name, (left.get(name) ?? 0) - 1),
  );
  const whole = squeeze(snapshot);
  return {
    tokens: count(snapshot),
    controls: listed.length,
    text: texts.filter((text) => whole.includes(text)).join("").length,
  };
}

/**
 * @param {import("./setup.mjs").Setup} setup
 * @returns {Promise<string>} The report, as Markdown. The snapshots stay in the benchmark's folder.
 */
export async function measureTokens(setup) {
  const load = createRequire(path.join(setup.folder, "tokens.js"));
  const { countTokens } = load("gpt-tokenizer/encoding/o200k_base");
  const { chromium } = load("playwright-core");
  const site = await serveRealPages(setup.folder);
  const folder = mkdtempSync(path.join(tmpdir(), "browse-bench-"));
  const ours = caller(
    setup.browse,
    ["--no-save", "--max-chars", "0", "--browser-path", setup.browser],
    folder,
    isolation(folder),
  );
  const peer = agentBrowserIn(setup, folder);
  const theirs = caller(peer.program, [], folder, peer.env);
  const browser = await chromium.launch({ executablePath: setup.browser });
  const columns = ["browse", "agent-browser", "Playwright", "browse -i", "agent-browser -i"];
  /** @type {{name: string, truth: Truth, scores: Score[]}[]} */
  const rows = [];
  for (const { name, url } of site.pages) {
    const page = await browser.newPage();
    await page.goto(url, { waitUntil: "networkidle" });
    await theirs("open", url);
    const own = async (/** @type {string[]} */ ...flags) =>
      JSON.parse((await ours("snapshot", url, ...flags)).stdout).snapshot;
    const snapshots = [
      await own(),
      (await theirs("snapshot")).stdout,
      await page.ariaSnapshot({ mode: "ai" }),
      await own("-i"),
      (await theirs("snapshot", "-i")).stdout,
    ];
    snapshots.forEach((text, index) =>
      writeFileSync(path.join(setup.folder, `snapshot-${rows.length}-${index}.txt`), text),
    );
    const truth = await truthOf(page);
    rows.push({
      name,
      truth,
      scores: snapshots.map((snapshot) => score(snapshot, truth, countTokens)),
    });
    await page.close();
  }
  await Promise.all([theirs("close"), browser.close()]);
  site.close();
  rmSync(folder, { recursive: true });

  const sum = (/** @type {(row: (typeof rows)[0]) => number} */ of) =>
    rows.reduce((total, row) => total + of(row), 0);
  const totals = (/** @type {keyof Score} */ key) =>
    columns.map((_, index) => sum((row) => row.scores[index][key]));
  const share = (/** @type {number} */ whole) => (/** @type {number} */ part) =>
    `${((100 * part) / whole).toFixed(1)}%`;
  const tokens = totals("tokens");
  const controls = sum((row) => row.truth.controls.length);
  const table = [
    ["Tokens", ...columns],
    ["---", ...columns.map(() => "---:")],
    ...rows.map(({ name, scores }) => [
      name,
      ...scores.map((own) => own.tokens.toLocaleString("en")),
    ]),
    ["All", ...tokens.map((total) => total.toLocaleString("en"))],
    [
      "Share of agent-browser's",
      ...tokens.map((total, index) => (total / tokens[index < 3 ? 1 : 4]).toFixed(2)),
    ],
    [
      `Controls listed, of ${controls.toLocaleString("en")}`,
      ...totals("controls").map(share(controls)),
    ],
    [
      "Visible text held",
      ...totals("text")
        .map(share(sum((row) => row.truth.texts.join("").length)))
        .map((part, index) => (index < 3 ? part : "")),
    ],
  ];
  return table.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
