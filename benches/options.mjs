// Parses the benchmark's command line.

import { parseArgs } from "node:util";
import { JOBS } from "./jobs.mjs";
import { TOOLS } from "./tools/index.mjs";

/**
 * @typedef {object} Options
 * @property {number} runs
 * @property {import("./jobs.mjs").Job[]} jobs
 * @property {import("./tools/index.mjs").Tool[]} tools
 * @property {string} [bin]
 * @property {string} [json]
 * @property {string} [chart]
 * @property {boolean} [help]
 * @property {boolean} [many]
 * @property {boolean} [warm]
 * @property {boolean} [tokens]
 * @property {boolean} [main]
 */

export const USAGE = `Usage: benches/run [options]

Times browse beside its peers on one browser binary, from process start to browser gone. Needs Linux and Node 20.

  --runs N       timed rounds, after one warm-up round (default 10)
  --jobs LIST    any of ${names(JOBS)} (default: all)
  --tools LIST   any of ${names(TOOLS)} (default: all)
  --many         time --urls beside Playwright, and weigh its memory, in place of the jobs
  --warm         time single calls in a session beside agent-browser, and weigh the daemon, in place of the jobs
  --tokens       count the tokens of each tool's snapshots of real pages, in place of the jobs. Needs Debian 12 and scripts/test
  --main         measure how much of a manual's own text --main keeps, in place of the jobs. Needs what --tokens needs
  --bin PATH     the browse to time (default: build a release)
  --json FILE    also write the report, with every sample, as JSON
  --chart FILE   also draw it, as SVG

The browser is BROWSE_BROWSER_PATH, or else the first headless shell or Chromium on PATH.

Jobs:
${JOBS.map((job) => `  ${job.name}  ${job.title}`).join("\n")}`;

/**
 * @param {string[]} args
 * @returns {Options}
 */
export function parseOptions(args) {
  const text = /** @type {const} */ ({ type: "string" });
  const flag = /** @type {const} */ ({ type: "boolean" });
  const help = /** @type {const} */ ({ type: "boolean", short: "h" });
  const { values } = parseArgs({
    args,
    options: {
      runs: text,
      jobs: text,
      tools: text,
      bin: text,
      json: text,
      chart: text,
      help,
      many: flag,
      warm: flag,
      tokens: flag,
      main: flag,
    },
  });
  const runs = Number(values.runs ?? 10);
  if (!Number.isInteger(runs) || runs < 1)
    throw new Error(`--runs takes a whole number above 0, not "${values.runs}"`);
  return {
    ...values,
    runs,
    jobs: choose("--jobs", JOBS, values.jobs),
    tools: choose("--tools", TOOLS, values.tools),
  };
}

/**
 * @template {{name: string}} T
 * @param {string} flag
 * @param {T[]} all
 * @param {string} [list] Comma-separated names.
 * @returns {T[]}
 */
function choose(flag, all, list = names(all)) {
  const wanted = list.split(",");
  const unknown = wanted.find((name) => !all.some((item) => item.name === name));
  if (unknown !== undefined)
    throw new Error(`${flag} takes any of ${names(all)}, not "${unknown}"`);
  return all.filter((item) => wanted.includes(item.name));
}

/**
 * @param {{name: string}[]} items
 * @returns {string}
 */
function names(items) {
  return items.map((item) => item.name).join(",");
}
