// Bundles the isolated world in parts, so that a call sends only the modules that it needs.
//
// Each file of `isolated/api` is an entry point. All must use the same instance of a module, because
// modules hold state such as element ids. So esbuild splits the modules into chunks by the entry
// points that import them. Each chunk becomes a part: a script that stores its exports in the
// `browseParts` global, and reads its imports from there.

import { readdir } from "node:fs/promises";
import path from "node:path";
import * as esbuild from "esbuild";

/** @typedef {esbuild.BuildOptions & {absWorkingDir: string, write: false, metafile: true}} Options */
/** @typedef {{name: string, text: string, imports: string[], exports: string[]}} Chunk */

/** The line that ends each part in `dist/isolated.js`. `src/page/bundle.rs` splits at it. */
const PART_END = "\n// end of part\n";

/**
 * Returns the text of all the parts, and a table with a line for each function: its name, and the
 * numbers of the parts to load for it, in order.
 * @param {Options} options
 */
export async function bundleIsolatedWorld(options) {
  const files = (await readdir(path.join(options.absWorkingDir, "isolated/api"))).toSorted();
  const chunks = await splitIntoChunks(files, options);
  const ordered = withImports(files, chunks);

  let parts = "";
  for (const chunk of ordered) parts += (await bundlePart(chunk, chunks, options)) + PART_END;

  let functions = "";
  for (const file of files) {
    const numbers = withImports([file], chunks).map((chunk) => ordered.indexOf(chunk));
    for (const name of await exportedNames(`isolated/api/${file}`, options)) {
      functions += `${name} ${numbers.join(" ")}\n`;
    }
  }
  return { parts, functions };
}

/**
 * Returns the chunks by file name. An entry point's chunk has the name of its file in `api`.
 * @param {string[]} files
 * @param {Options} options
 */
async function splitIntoChunks(files, options) {
  /** @type {esbuild.Plugin} */
  const entryPoints = {
    name: "entry-points",
    setup(build) {
      build.onResolve({ filter: /^api:/ }, (args) => ({
        path: args.path.slice("api:".length),
        namespace: "api",
      }));
      build.onLoad({ filter: /./, namespace: "api" }, (args) => ({
        resolveDir: path.join(options.absWorkingDir, "isolated"),
        contents: `import "./entry.js";
          import { registerFunctions } from "./call.js";
          import * as functions from "./api/${args.path}";
          registerFunctions(functions);`,
      }));
    },
  };
  const { outputFiles, metafile } = await esbuild.build({
    ...options,
    entryPoints: files.map((file) => ({ in: `api:${file}`, out: path.basename(file, ".js") })),
    format: "esm",
    splitting: true,
    plugins: [entryPoints],
  });
  /** @type {Map<string, Chunk>} */
  const chunks = new Map();
  for (const { path: file, text } of outputFiles) {
    const name = path.basename(file);
    const { imports, exports } = metafile.outputs[`dist/${name}`];
    chunks.set(name, { name, text, exports, imports: imports.map((it) => path.basename(it.path)) });
  }
  return chunks;
}

/**
 * Returns the named chunks and all that they import, each after its own imports.
 * @param {string[]} names
 * @param {Map<string, Chunk>} chunks
 * @param {Chunk[]} ordered
 */
function withImports(names, chunks, ordered = []) {
  for (const name of names) {
    const chunk = chunkNamed(name, chunks);
    if (ordered.includes(chunk)) continue;
    withImports(chunk.imports, chunks, ordered);
    ordered.push(chunk);
  }
  return ordered;
}

/**
 * @param {string} file
 * @param {Map<string, Chunk>} chunks
 */
function chunkNamed(file, chunks) {
  const chunk = chunks.get(path.basename(file));
  if (!chunk) throw new Error(`esbuild did not produce ${file}`);
  return chunk;
}

/**
 * Turns a chunk into a part. A world outlives our attachment to its page, so it may be sent a part
 * twice. The second copy does nothing, because it would reset the modules' state.
 * @param {Chunk} chunk
 * @param {Map<string, Chunk>} chunks
 * @param {Options} options
 */
async function bundlePart(chunk, chunks, options) {
  /** @type {esbuild.Plugin} */
  const importFromParts = {
    name: "import-from-parts",
    setup(build) {
      build.onResolve({ filter: /./ }, (args) => ({ path: args.path, namespace: "part" }));
      build.onLoad({ filter: /./, namespace: "part" }, (args) => {
        const imported = chunkNamed(args.path, chunks);
        if (imported === chunk) return { contents: chunk.text };
        // The annotation lets esbuild drop the names that this part does not use.
        const reads = imported.exports.map(
          (name) => `export const ${name} = /* @__PURE__ */ (() => part.${name})();`,
        );
        const part = `const part = /* @__PURE__ */ (() => browseParts["${imported.name}"])();`;
        return { contents: [part, ...reads].join("\n") };
      });
    },
  };
  const names = chunk.exports.join(", ");
  const { outputFiles } = await esbuild.build({
    ...options,
    stdin: { contents: `import { ${names} } from "${chunk.name}"; exported = { ${names} };` },
    format: "esm",
    plugins: [importFromParts],
  });
  const body = `"use strict";let exported;${outputFiles[0].text}return exported`;
  return `(globalThis.browseParts??={})["${chunk.name}"]??=(function(){${body}})();`;
}

/**
 * Returns the names that a module exports.
 * @param {string} file
 * @param {Options} options
 */
async function exportedNames(file, options) {
  const { metafile } = await esbuild.build({ ...options, entryPoints: [file], format: "esm" });
  return Object.values(metafile.outputs)[0].exports;
}
