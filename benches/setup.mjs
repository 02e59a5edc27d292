// Gets what the tools need: the browser, the browse executable and the peers' packages.

import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync } from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

/**
 * @typedef {object} Setup
 * @property {string} browser The executable that every tool starts.
 * @property {string} browse
 * @property {string} folder For the benchmark's own files, ignored by git. The peers are in its
 *   `node_modules`.
 */

export const ROOT = fileURLToPath(new URL("..", import.meta.url));
export const TARGET = path.resolve(process.env.CARGO_TARGET_DIR ?? path.join(ROOT, "target"));
const BROWSERS = ["chromium-headless-shell", "chrome-headless-shell", "chromium"];

/**
 * @param {import("./options.mjs").Options} options
 * @returns {Setup}
 */
export function setUp({ bin, tools, tokens }) {
  const browser = findBrowser();
  const folder = path.join(TARGET, "benches");
  mkdirSync(folder, { recursive: true });
  // Without `@latest`, npm picks the last release whose `engines` field admits this Node, which can
  // be an old one.
  const packages = tools
    .flatMap((tool) => (tool.npm ? [`${tool.npm}@latest`] : []))
    .concat(tokens ? ["gpt-tokenizer"] : []);
  const quietly = [
    "--no-package-lock",
    "--ignore-scripts",
    "--no-audit",
    "--no-fund",
    "--loglevel=error",
  ];
  if (packages.length > 0) run("npm", ["install", "--prefix", folder, ...quietly, ...packages]);
  if (!bin) run("cargo", ["build", "--release", "--locked", "--target-dir", TARGET]);
  return { browser, browse: path.resolve(bin ?? path.join(TARGET, "release", "browse")), folder };
}

/**
 * @param {Setup} setup
 * @returns {{browser: string, node: string, cpu: string, cores: number, memory_gib: number, system:
 *   string}}
 */
export function describeMachine({ browser }) {
  return {
    browser: `${path.basename(browser)} ${versionOf(browser)}`,
    node: process.versions.node,
    cpu: os.cpus()[0]?.model ?? "unknown processor",
    cores: os.availableParallelism(),
    memory_gib: Math.round(os.totalmem() / 2 ** 30),
    system: `${os.type()} ${os.release()} ${os.machine()}`,
  };
}

/**
 * @param {string} program
 * @returns {string} The number that `--version` prints.
 */
export function versionOf(program) {
  const said = execFileSync(program, ["--version"], {
    encoding: "utf8",
    stdio: "pipe",
    timeout: 30_000,
  });
  return said.match(/\d+(\.\d+)+/)?.[0] ?? "unknown";
}

/**
 * Returns the environment for a tool, without the user's settings for any of them.
 * @param {Record<string, string>} added
 * @returns {NodeJS.ProcessEnv}
 */
export function environment(added) {
  const setting = /^(BROWSE_|AGENT_BROWSER_|PLAYWRIGHT_|PWDEBUG$|(HTTPS?|ALL)_PROXY$)/i;
  return {
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !setting.test(name))),
    ...added,
  };
}

/** @returns {string} */
function findBrowser() {
  const named = process.env.BROWSE_BROWSER_PATH;
  const names = named ? [named] : BROWSERS;
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const paths = names.flatMap((name) =>
    name.includes("/") ? [name] : folders.map((folder) => path.join(folder, name)),
  );
  const found = paths.find(existsSync);
  if (!found)
    throw new Error(
      `cannot find ${names.join(" or ")}: install a browser, or name one in BROWSE_BROWSER_PATH`,
    );
  return path.resolve(found);
}

/**
 * Runs a set-up command. Its output goes to stderr, as stdout is for the report.
 * @param {string} program
 * @param {string[]} args
 * @returns {void}
 */
function run(program, args) {
  console.error(`${program} ${args.join(" ")}`);
  execFileSync(program, args, { cwd: ROOT, stdio: ["ignore", 2, 2] });
}
