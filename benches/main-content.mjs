// Measures how much of a manual's own text `--main` keeps, on Debian's documentation pages.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { serveRealPages } from "./sites.mjs";
import { isolation } from "./tools/browse.mjs";
import { caller } from "./tools/command.mjs";

/** The least share of its own text that each page has to keep. */
const TARGET_SHARE = 0.98;

/**
 * The element that holds a page's own text, followed by the parts of it that are the site's, by
 * package or by page. These are model-labelled.
 * @type {Record<string, string[]>}
 */
const OWN_TEXT = {
  "python3.11-doc": ["div.body"],
  "postgresql-doc-15": ["body > div:is(.refentry, .sect1)"],
  "git-doc": ["html > body", "div#footer"],
  "sqlite3-doc": ["div.fancy"],
  "sqlite3-doc: index": ["html > body", "div.nosearch", "div.rightsidebar"],
  "apache2-doc": ["div#page-content"],
  "nodejs-doc": ["div#apicontent"],
  "python-flask-doc": ["div.body"],
  "debian-reference-en": ["div.chapter"],
};

/** @param {string} text */
function wordsOf(text) {
  return text.match(/[\p{L}\p{N}]+/gu) ?? [];
}

/**
 * Returns the words that are left when each of the others is taken away once.
 * @param {string[]} words
 * @param {string[]} others
 */
function without(words, others) {
  const counts = new Map();
  for (const word of others) counts.set(word, (counts.get(word) ?? 0) + 1);
  const left = [];
  for (const word of words) {
    if (counts.get(word)) counts.set(word, counts.get(word) - 1);
    else left.push(word);
  }
  return left;
}

/**
 * Sets the exit status to 1 if a page keeps too little.
 * @param {import("./setup.mjs").Setup} setup
 * @returns {Promise<string>} The report, as Markdown.
 */
export async function measureMainContent(setup) {
  const site = await serveRealPages(setup.folder);
  const folder = mkdtempSync(path.join(tmpdir(), "browse-bench-"));
  const flags = ["--no-save", "--max-chars", "0", "--browser-path", setup.browser];
  const browse = caller(setup.browse, flags, folder, isolation(folder));
  const table = [
    ["Page", "Own words", "Kept", "Other words", "Kept"],
    ["---", "---:", "---:", "---:", "---:"],
  ];
  try {
    for (const { name, url } of site.pages) {
      const [selector, ...sitesParts] = OWN_TEXT[name] ?? OWN_TEXT[name.split(":")[0]] ?? [];
      if (!selector) continue;
      const read = async (/** @type {string[]} */ ...scope) =>
        wordsOf(
          JSON.parse((await browse("scrape", url, "--format", "text", ...scope)).stdout).content,
        );
      const whole = await read();
      let own = await read("--selector", selector);
      for (const part of sitesParts) own = without(own, await read("--selector", part));
      const main = await read("--main");
      const kept = own.length - without(own, main).length;
      if (kept < own.length * TARGET_SHARE) process.exitCode = 1;
      const share = `${((100 * kept) / own.length).toFixed(1)}%`;
      table.push(
        [name, own.length, share, whole.length - own.length, main.length - kept].map(String),
      );
    }
  } finally {
    site.close();
    rmSync(folder, { recursive: true });
  }
  return table.map((cells) => `| ${cells.join(" | ")} |`).join("\n");
}
