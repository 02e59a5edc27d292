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
const ROWS = 30;
const SAMPLE_MS = 500;
const SCRIPT = fileURLToPath(new URL("tools/playwright-many.mjs", import.meta.url));

/** @typedef {(list: string) => string[]} CommandLine Builds the command for a file of URLs. */

/**
 * @param {import("./setup.mjs").Setup} setup
 * @param {number} runs
 * @returns {Promise<string>} The report, as Markdown.
 */
export async function measureThroughput(setup, runs) {
  const server = createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
  const rows = [];
  for (const isShared of [false, true]) {
    const tools = commandLines(setup, isShared);
    /** @type {Record<string, number[]>} */
    const rates = { browse: [], playwright: [] };
    for (let round = 1; round <= runs; round++) {
      for (const [name, commandLine] of Object.entries(tools)) {
        const rate = PAGES / (await visit(commandLine, origin, PAGES, false)).seconds;
        rates[name].push(rate);
        console.error(`round ${round}/${runs}, ${name}: ${rate.toFixed(1)} pages a second`);
      }
    }
    const [ours, theirs] = [median(rates.browse), median(rates.playwright)];
    const cells = [ours.toFixed(1), theirs.toFixed(1), (ours / theirs).toFixed(2)];
    for (const count of [PAGES, MANY_PAGES]) {
      cells.push((await visit(tools.browse, origin, count, true)).mib.toFixed(0));
    }
    rows.push(
      `| ${isShared ? "One, with reused tabs" : "One for each page"} | ${cells.join(" | ")} |`,
    );
  }
  server.close();
  return [
    `| Contexts | browse, pages a second | Playwright | Ratio | MiB at ${PAGES} pages | MiB at ${MANY_PAGES} |`,
    "| --- | ---: | ---: | ---: | ---: | ---: |",
    ...rows,
  ].join("\n");
}

/**
 * Serves pages that each fetch their rows. Only the last row has the text that proves a read.
 * @type {import("node:http").RequestListener}
 */
function answer(request, response) {
  const [, page, isData] = /^(\/\d+)(\/rows)?/.exec(request.url ?? "") ?? [];
  if (isData) {
    const names = Array.from({ length: ROWS }, (_, row) => `Product ${row}`);
    names[ROWS - 1] = `Item ${page}.`;
    response.writeHead(200, { "content-type": "application/json" });
    response.end(JSON.stringify(names));
    return;
  }
  response.writeHead(page ? 200 : 404, { "content-type": "text/html" });
  response.end(`<!doctype html><title>List</title><h1>List</h1><table></table><script>
    fetch(location.pathname + "/rows").then((rows) => rows.json()).then((names) => {
      document.querySelector("table").innerHTML = names
        .map((name, row) => "<tr><td><a href=/>" + name + "</a><td>" + row + ".50").join("");
    })</script>`);
}

/**
 * Returns each tool's command. Both print the text of each page once its rows are there.
 * @param {import("./setup.mjs").Setup} setup
 * @param {boolean} isShared
 * @returns {Record<string, CommandLine>}
 */
function commandLines(setup, isShared) {
  const sharing = isShared ? ["--shared-context"] : [];
  const flags = ["--format=text", `--jobs=${JOBS}`, "--no-save", `--browser-path=${setup.browser}`];
  const library = path.join(setup.folder, "node_modules/playwright-core");
  return {
    browse: (list) => [setup.browse, "scrape", "--urls", list, ...flags, ...sharing],
    playwright: (list) => [
      process.execPath,
      SCRIPT,
      library,
      setup.browser,
      list,
      JOBS,
      ...sharing,
    ],
  };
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
