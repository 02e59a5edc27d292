// Measures many pages in one browser: the rate compared with Playwright's, and whether memory grows
// with the length of the list.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { tmpdir } from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { allGone, started } from "./processes.mjs";
import { median } from "./report.mjs";
import { environment } from "./setup.mjs";
import { isolation } from "./tools/browse.mjs";

const JOBS = "4";
const PAGES = 200;
const MANY_PAGES = 2000;
const SAMPLE_MS = 500;
const SCRIPT = fileURLToPath(new URL("tools/playwright-many.mjs", import.meta.url));

/** @typedef {(list: string) => string[]} CommandLine Builds the command for a file of URLs. */

/**
 * @param {import("./setup.mjs").Setup} setup
 * @param {number} runs
 * @returns {Promise<string>} The report, as Markdown.
 */
export async function measureThroughput(setup, runs) {
  const server = createServer((request, response) => {
    response.writeHead(200, { "content-type": "text/html" });
    response.end(
      `<!doctype html><title>Item</title><h1>Item ${request.url}.</h1>${"<p>Some words, and <a href=/>a link</a>.".repeat(20)}`,
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
  /** @type {Record<string, CommandLine>} */
  const tools = {
    browse: (list) => [
      setup.browse,
      "snapshot",
      "--urls",
      list,
      "--jobs",
      JOBS,
      "--no-save",
      "--browser-path",
      setup.browser,
    ],
    playwright: (list) => [
      process.execPath,
      SCRIPT,
      path.join(setup.folder, "node_modules/playwright-core"),
      setup.browser,
      list,
      JOBS,
    ],
  };
  /** @type {Record<string, number[]>} */
  const rates = { browse: [], playwright: [] };
  for (let round = 1; round <= runs; round++) {
    for (const [name, commandLine] of Object.entries(tools)) {
      rates[name].push(PAGES / (await visit(commandLine, origin, PAGES, false)).seconds);
      console.error(
        `round ${round}/${runs}, ${name}: ${rates[name].at(-1)?.toFixed(1)} pages a second`,
      );
    }
  }
  const few = (await visit(tools.browse, origin, PAGES, true)).mib;
  const many = (await visit(tools.browse, origin, MANY_PAGES, true)).mib;
  server.close();
  const ours = median(rates.browse);
  const theirs = median(rates.playwright);
  return [
    "| Measure | Result |",
    "| --- | --- |",
    `| Pages a second, ${PAGES} pages, ${JOBS} at once (median of ${runs}) | browse ${ours.toFixed(1)}, Playwright ${theirs.toFixed(1)}: ${(ours / theirs).toFixed(2)} times |`,
    `| Peak memory of browse and its browser | ${few.toFixed(0)} MiB at ${PAGES} pages, ${many.toFixed(0)} MiB at ${MANY_PAGES}: ${(many / few).toFixed(2)} times |`,
  ].join("\n");
}

/**
 * Runs one tool over a list. Measuring memory takes time, so a run measures either time or memory.
 * @param {CommandLine} commandLine
 * @param {string} origin
 * @param {number} count
 * @param {boolean} weigh
 * @returns {Promise<{seconds: number, mib: number}>}
 */
async function visit(commandLine, origin, count, weigh) {
  const folder = mkdtempSync(path.join(tmpdir(), "browse-bench-"));
  const paths = Array.from({ length: count }, (_, index) => `/${index}`);
  writeFileSync(path.join(folder, "urls.txt"), paths.map((page) => origin + page).join("\n"));
  const [program, ...args] = commandLine("urls.txt");
  let mib = 0;
  const sampler = weigh
    ? setInterval(() => (mib = Math.max(mib, memoryMib())), SAMPLE_MS)
    : undefined;
  const start = performance.now();
  const child = spawn(program, args, {
    cwd: folder,
    env: environment(isolation(folder)),
    stdio: ["ignore", "pipe", "inherit"],
  });
  const [stdout, [status]] = await Promise.all([text(child.stdout), once(child, "exit")]);
  await allGone();
  const seconds = (performance.now() - start) / 1000;
  clearInterval(sampler);
  rmSync(folder, { recursive: true });
  const read = new Set([...stdout.matchAll(/Item (\/\d+)\./g)].map(([, page]) => page));
  if (status !== 0 || !paths.every((page) => read.has(page)))
    throw new Error(`${program} read ${read.size} of ${count} pages, and exited with ${status}`);
  return { seconds, mib };
}

/**
 * @returns {number} The proportional set size of all that the benchmark started, so that shared
 *   pages count once.
 */
function memoryMib() {
  let kib = 0;
  for (const { pid } of started()) {
    try {
      kib += Number(
        /^Pss: +(\d+)/m.exec(readFileSync(`/proc/${pid}/smaps_rollup`, "utf8"))?.[1] ?? 0,
      );
    } catch {
      // It has just exited.
    }
  }
  return kib / 1024;
}
