// Runs a tool as one command.

import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, readFileSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { environment } from "../setup.mjs";

/**
 * The output goes to files, so that the benchmark does no reading while the clock runs.
 * @param {object} command
 * @param {string} command.program
 * @param {string[]} command.args
 * @param {string} command.folder The working and temporary folder, so that a killed tool leaves
 *   nothing elsewhere.
 * @param {Record<string, string>} [command.env]
 * @param {(stdout: string) => string} command.snapshotIn
 * @returns {import("./index.mjs").Run}
 */
export function commandRun({ program, args, folder, env = {}, snapshotIn }) {
  const files = ["stdout", "stderr"].map((name) => path.join(folder, name));
  const descriptors = files.map((file) => openSync(file, "w"));
  /** @type {import("node:child_process").SpawnOptions} */
  const options = {
    cwd: folder,
    env: environment({ TMPDIR: folder, ...env }),
    stdio: ["ignore", ...descriptors],
  };
  return {
    async perform() {
      const child = spawn(program, args, options);
      descriptors.forEach((descriptor) => closeSync(descriptor));
      const [code, signal] = await once(child, "exit");
      if (code === 0) return;
      const said = files.map((file) => readFileSync(file, "utf8"));
      throw new Error(
        `ended with ${signal ?? `status ${code}`}\n${said.map(abridge).join("\n").trim()}`,
      );
    },
    snapshot: () => snapshotIn(readFileSync(files[0], "utf8")),
  };
}

/**
 * @param {string} text
 * @returns {string}
 */
function abridge(text) {
  return text.length > 2000 ? `${text.slice(0, 1000)}\n...\n${text.slice(-1000)}` : text;
}

/** @typedef {(...words: string[]) => Promise<{stdout: string, ms: number}>} Caller */

/**
 * Returns a function that runs and times a tool, for one that is called many times.
 * @param {string} program
 * @param {string[]} flags
 * @param {string} folder
 * @param {Record<string, string>} env
 * @returns {Caller}
 */
export function caller(program, flags, folder, env) {
  const options = { cwd: folder, env: environment({ TMPDIR: folder, ...env }), maxBuffer: 1 << 26 };
  return async (...words) => {
    const start = performance.now();
    const { stdout } = await promisify(execFile)(program, [...flags, ...words], options);
    return { stdout, ms: performance.now() - start };
  };
}
