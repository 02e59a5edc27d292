// browse: one call for a job.

import { versionOf } from "../setup.mjs";
import { commandRun } from "./command.mjs";

/** @type {import("./index.mjs").Tool} */
export const browse = {
  name: "browse",
  prepare: (setup) => ({
    version: versionOf(setup.browse),
    plan: (task) =>
      commandRun({
        program: setup.browse,
        args: [
          ...operation(task),
          "--browser-path",
          setup.browser,
          ...(task.job.large ? ["--max-chars", "0"] : []),
        ],
        folder: task.folder,
        env: isolation(task.folder),
        snapshotIn,
      }),
  }),
};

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
