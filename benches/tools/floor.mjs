// The floor is the least time that any tool could take: start the browser as browse does, load the
// form, and kill the browser. The benchmark's own process drives it, so no tool's start-up is
// timed. "floor+text" also reads the page's text, as any snapshot must.

import { spawn, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { environment } from "../setup.mjs";
import { isolation } from "./browse.mjs";
import { connect } from "./pipe.mjs";

const USER_DATA = "--user-data-dir=";

export const floor = floorNamed("floor", false);
export const floorWithText = floorNamed("floor+text", true);

/**
 * @param {string} name
 * @param {boolean} reads
 * @returns {import("./index.mjs").Tool}
 */
function floorNamed(name, reads) {
  return {
    name,
    jobs: ["a"],
    prepare(setup) {
      const switches = recordSwitches(setup);
      const at = switches.findIndex((arg) => arg.startsWith(USER_DATA));
      const parent = path.dirname(switches[at].slice(USER_DATA.length));
      return {
        plan({ url, folder }) {
          const userData = mkdtempSync(path.join(parent, "browse-bench-"));
          const args = switches.with(at, USER_DATA + userData);
          // As browse sets it: see src/browser/switches.rs.
          const env = environment({ TMPDIR: folder, VK_ICD_FILENAMES: "none" });
          return {
            perform: () => loadOnce(setup.browser, args, env, url, reads),
            folders: [userData],
          };
        },
      };
    },
  };
}

/**
 * Returns the switches that browse passes to the browser, by having it start a script that records
 * its arguments. The script has the browser's name, since the switches may depend on that.
 * @param {import("../setup.mjs").Setup} setup
 * @returns {string[]}
 */
function recordSwitches(setup) {
  const folder = path.join(setup.folder, "stand-in");
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder);
  const standIn = path.join(folder, path.basename(setup.browser));
  writeFileSync(standIn, `#!/bin/sh\nprintf '%s\\0' "$@" > "$0.args"\nexit 1\n`, { mode: 0o755 });
  const args = ["snapshot", "http://127.0.0.1/", "-i", "--no-save", "--browser-path", standIn];
  const call = spawnSync(setup.browse, args, {
    cwd: folder,
    env: environment(isolation(folder)),
    timeout: 60_000,
  });
  if (!existsSync(`${standIn}.args`))
    throw new Error(`browse started no browser: ${call.error ?? call.stdout}`);
  return readFileSync(`${standIn}.args`, "utf8").split("\0").slice(0, -1);
}

/**
 * @param {string} browser
 * @param {string[]} args
 * @param {NodeJS.ProcessEnv} env
 * @param {string} url
 * @param {boolean} reads
 * @returns {Promise<void>}
 */
async function loadOnce(browser, args, env, url, reads) {
  // Use a new process group, since a launcher may be a shell script with the browser as its child.
  const child = spawn(browser, args, {
    env,
    detached: true,
    stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"],
  });
  const { call, event } = connect(child);
  const attach = {
    autoAttach: true,
    waitForDebuggerOnStart: true,
    flatten: true,
    filter: [{ type: "page" }],
  };
  const attached = event(
    "Target.attachedToTarget",
    ({ targetInfo }) => targetInfo.url !== "about:blank",
  );
  const [{ sessionId }] = await Promise.all([
    attached,
    call("Target.setAutoAttach", attach),
    call("Target.createTarget", { url }),
  ]);
  const loaded = event("Page.frameNavigated", ({ frame }) => frame.url === url).then(() =>
    event("Page.loadEventFired"),
  );
  await Promise.all([
    loaded,
    call("Page.enable", {}, sessionId),
    call("Runtime.runIfWaitingForDebugger", {}, sessionId),
  ]);
  if (reads) {
    const { result } = await call(
      "Runtime.evaluate",
      { expression: "document.body.innerText" },
      sessionId,
    );
    if (!result.value) throw new Error("the page has no text");
  }
  process.kill(-Number(child.pid), "SIGKILL");
}
