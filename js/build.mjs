// Bundles the page scripts into `js/dist`, which the Rust build embeds. With `--check`, writes
// nothing and fails if `js/dist` is out of date.

import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import * as esbuild from "esbuild";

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
 * Bundles the isolated world as two scripts that are loaded one after the other.
 *
 * Both must use the same instance of each module, because modules hold state such as element ids.
 * So esbuild first splits off the modules that both entry points import. That chunk becomes the
 * core script, which publishes its exports in the `browseCore` global. In the extended script, the
 * import of the chunk becomes a read of that global.
 */
async function bundleIsolatedWorld() {
  const { outputFiles, metafile } = await esbuild.build({
    ...OPTIONS,
    entryPoints: ["isolated/core.js", "isolated/extended.js"],
    format: "esm",
    splitting: true,
    chunkNames: "shared",
  });
  /** @param {string} name */
  const output = (name) => {
    const file = outputFiles.find((candidate) => path.basename(candidate.path) === name);
    if (!file) throw new Error(`esbuild did not produce ${name}`);
    return { contents: file.text };
  };
  const sharedNames = metafile.outputs["dist/shared.js"].exports;

  /** @type {esbuild.Plugin} */
  const importFromCore = {
    name: "import-from-core",
    setup(build) {
      build.onResolve({ filter: /shared\.js$/ }, () => ({ path: "core", namespace: "core" }));
      build.onLoad({ filter: /^core$/, namespace: "core" }, () => ({
        contents: `export const { ${sharedNames.join(", ")} } = browseCore;`,
      }));
    },
  };

  const banner = { js: `"use strict";` };
  const core = await bundle({ stdin: output("shared.js"), banner, globalName: "browseCore" });
  const extended = await bundle({
    stdin: output("extended.js"),
    banner,
    plugins: [importFromCore],
  });
  // A world outlives our attachment to its page, so it may be sent a script twice. The second `let`
  // of a name is a syntax error, which rejects that script before it can reset any state.
  return {
    core: `${core}let browseCoreLoaded;\n`,
    extended: `${extended}let browseExtendedLoaded;\n`,
  };
}

/**
 * Returns the names that a module exports, one on each line.
 * @param {string} file
 */
async function exportedNames(file) {
  const { metafile } = await esbuild.build({ ...OPTIONS, entryPoints: [file], format: "esm" });
  const [{ exports }] = Object.values(metafile.outputs);
  return exports.map((name) => `${name}\n`).join("");
}

/**
 * Returns the content of each file of `js/dist`, by name.
 * @returns {Promise<Record<string, string>>}
 */
async function buildAll() {
  const { core, extended } = await bundleIsolatedWorld();
  const files = {
    "core.js": core,
    "core-functions.txt": await exportedNames("isolated/api/core.js"),
    "extended.js": extended,
    "extended-functions.txt": await exportedNames("isolated/api/extended.js"),
    "early.js": await bundle({ entryPoints: ["isolated/early.js"] }),
    "hooks.js": await bundle({ entryPoints: ["main/hooks.js"] }),
    "stay.js": await bundle({ entryPoints: ["main/stay.js"] }),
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
