// Bundles the page scripts into `js/dist`, which the Rust build embeds. With `--check`, writes
// nothing and fails if `js/dist` is out of date.

import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import * as esbuild from "esbuild";
import { bundleIsolatedWorld } from "./build-isolated.mjs";

const SOURCES = path.dirname(fileURLToPath(import.meta.url));
const DIST = path.join(SOURCES, "dist");

/** @satisfies {esbuild.BuildOptions} */
const OPTIONS = {
  absWorkingDir: SOURCES,
  bundle: true,
  minify: true,
  write: false,
  metafile: true,
  outdir: DIST,
  logLevel: "warning",
};

/**
 * Bundles one entry point, by default as a script that declares no globals.
 * @param {esbuild.BuildOptions} options
 */
async function bundle(options) {
  const { outputFiles } = await esbuild.build({ format: "iife", ...options, ...OPTIONS });
  return outputFiles[0].text;
}

/**
 * Bundles a module's default export as the text of one function, which is what the protocol's
 * `Runtime.callFunctionOn` takes.
 * @param {string} file
 */
async function bundleAsFunction(file) {
  const contents = `import run from "./${file}"; result = run.apply(null, args);`;
  const body = await bundle({ stdin: { contents, resolveDir: SOURCES }, format: "esm" });
  return `function(...args){let result;${body}return result}\n`;
}

/**
 * Returns the content of each file of `js/dist`, by name.
 * @returns {Promise<Record<string, string>>}
 */
async function buildAll() {
  const { parts, functions } = await bundleIsolatedWorld(OPTIONS);
  const files = {
    "isolated.js": parts,
    "functions.txt": functions,
    "early.js": await bundle({ entryPoints: ["isolated/early.js"] }),
    "hooks.js": await bundle({ entryPoints: ["main/hooks.js"] }),
    "stay.js": await bundle({ entryPoints: ["main/stay.js"] }),
    "clock.js": await bundleAsFunction("main/clock.js"),
    "finish-eval.js": await bundleAsFunction("main/finish-eval.js"),
    "exchange-storage.js": await bundleAsFunction("main/exchange-storage.js"),
    "run-code.js": await bundle({
      entryPoints: ["node/run-code.js"],
      platform: "node",
      format: "cjs",
    }),
  };
  // The browser stores an ASCII script in half the memory, and parses it faster. esbuild escapes
  // the other characters everywhere but in regular expressions.
  for (const [name, text] of Object.entries(files)) {
    const [character] = /[^\p{ASCII}]/u.exec(text) ?? [];
    if (character) {
      throw new Error(
        `${name} has "${character}" in a regular expression: write it as a \\u escape`,
      );
    }
  }
  return files;
}

/**
 * Returns the names of the files in `js/dist` that are missing, different or left over.
 * @param {Record<string, string>} files
 */
async function staleFiles(files) {
  const present = await readdir(DIST);
  const stale = present.filter((name) => !Object.hasOwn(files, name));
  for (const [name, text] of Object.entries(files)) {
    if (!present.includes(name) || (await readFile(path.join(DIST, name), "utf8")) !== text) {
      stale.push(name);
    }
  }
  return stale;
}

const { values: flags } = parseArgs({ options: { check: { type: "boolean" } } });
const built = await buildAll();
await mkdir(DIST, { recursive: true });
const outdated = await staleFiles(built);
if (!flags.check) {
  // Files that are up to date are left alone, so that Cargo does not rebuild for them.
  for (const name of outdated) {
    if (Object.hasOwn(built, name)) await writeFile(path.join(DIST, name), built[name]);
    else await rm(path.join(DIST, name));
  }
} else if (outdated.length) {
  console.error(`js/dist is out of date (${outdated.join(", ")}). Run \`npm run build\`.`);
  process.exitCode = 1;
}
