// agent-browser at its fastest: the native executable without its Node launcher, and one `batch`
// for a whole job.

import { chmodSync, writeFileSync } from "node:fs";
import path from "node:path";
import { versionOf } from "../setup.mjs";
import { commandRun } from "./command.mjs";

/** @type {import("./index.mjs").Tool} */
export const agentBrowser = {
  name: "agent-browser",
  peer: true,
  npm: "agent-browser",
  daemon: "agent-browser",
  prepare: (setup) => ({
    version: versionOf(agentBrowserIn(setup, setup.folder).program),
    plan: ({ job, url, folder }) =>
      commandRun({
        ...agentBrowserIn(setup, folder),
        args: ["batch", "--bail", ...[["open", url], ...job.steps, ["close"]].map(commandLine)],
        folder,
        snapshotIn: (stdout) => stdout,
      }),
  }),
};

/**
 * @param {import("../setup.mjs").Setup} setup
 * @param {string} folder For its daemon's socket.
 * @returns {{program: string, env: Record<string, string>}}
 */
export function agentBrowserIn(setup, folder) {
  const program = path.join(
    setup.folder,
    "node_modules/agent-browser/bin",
    `agent-browser-linux-${process.arch}`,
  );
  chmodSync(program, 0o755);
  const config = path.join(setup.folder, "agent-browser.json");
  writeFileSync(config, "{}");
  const env = {
    AGENT_BROWSER_CONFIG: config,
    AGENT_BROWSER_EXECUTABLE_PATH: setup.browser,
    AGENT_BROWSER_SOCKET_DIR: folder,
    // The check is a request to the internet, which would count towards its time.
    AGENT_BROWSER_NO_VERSION_CHECK: "1",
  };
  return { program, env };
}

/**
 * @param {string[]} step
 * @returns {string}
 */
function commandLine(step) {
  return step.map((word) => JSON.stringify(word)).join(" ");
}
