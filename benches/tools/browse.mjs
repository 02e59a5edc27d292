// browse: one call for a job.

import { execFileSync } from "node:child_process";
import { environment, versionOf } from "../setup.mjs";
import { commandRun } from "./command.mjs";

/** How long a spare is given to start. It stands for the time between two calls. */
const SPARE_START_MS = 1500;

/** @type {import("./index.mjs").Tool} */
export const browse = {
  name: "browse",
  prepare: (setup) => ({
    version: versionOf(setup.browse),
    plan: (task) => call(setup, task, []),
  }),
};

/**
 * An earlier call has left a spare browser. The timed call ends its own browser before it exits.
 * @type {import("./index.mjs").Tool}
 */
export const prewarmed = {
  name: "prewarm",
  jobs: ["a", "b"],
  prepare: (setup) => ({
    plan(task) {
      const env = environment({ TMPDIR: task.folder, ...isolation(task.folder) });
      /** @param {string[]} args */
      const untimed = (args) => execFileSync(setup.browse, args, { cwd: task.folder, env });
      untimed(["snapshot", "about:blank", "--prewarm", "--browser-path", setup.browser]);
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, SPARE_START_MS);
      return {
        ...call(setup, task, ["--prewarm"]),
        endSpare: () => void untimed(["session", "close-all"]),
      };
    },
  }),
};

/**
 * @param {import("../setup.mjs").Setup} setup
 * @param {import("./index.mjs").Task} task
 * @param {string[]} flags
 * @returns {import("./index.mjs").Run}
 */
function call(setup, task, flags) {
  const uncapped = task.job.large ? ["--max-chars", "0"] : [];
  return commandRun({
    program: setup.browse,
    args: [...operation(task), "--browser-path", setup.browser, ...uncapped, ...flags],
    folder: task.folder,
    env: isolation(task.folder),
    snapshotIn,
  });
}

/**
 * Keeps the user's stored data and configuration out of a call.
 * @param {string} folder
 * @returns {Record<string, string>}
 */
export function isolation(folder) {
  return { BROWSE_HOME: folder };
}

/**
 * @param {import("./index.mjs").Task} task
 * @returns {string[]}
 */
function operation({ job: { steps }, url, folder }) {
  const [[command, ...args]] = steps;
  if (steps.length === 1 && command === "snapshot") return ["snapshot", url, ...args, "--no-save"];
  return ["execute", "--url", url, "--commands", JSON.stringify(steps), "--output-dir", folder];
}

/**
 * @param {string} stdout
 * @returns {string}
 */
function snapshotIn(stdout) {
  /** @type {{snapshot?: string, results?: {cmd: string, value: string}[]}} */
  const { snapshot, results } = JSON.parse(stdout);
  return snapshot ?? results?.find(({ cmd }) => cmd === "snapshot")?.value ?? "";
}
