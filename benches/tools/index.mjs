// The tools that are timed. To add a tool, give it a file here and add it to `TOOLS`.

import { agentBrowser } from "./agent-browser.mjs";
import { browse, prewarmed } from "./browse.mjs";
import { floor, floorWithText } from "./floor.mjs";
import { playwright } from "./playwright.mjs";

/**
 * @typedef {object} Tool
 * @property {string} name
 * @property {boolean} [peer] Whether browse is compared with it.
 * @property {string} [npm] The package to install for it.
 * @property {string[]} [jobs] The only jobs that it does.
 * @property {string} [daemon] The name of a process of its own whose exit is awaited off the clock.
 * @property {(setup: import("../setup.mjs").Setup) => Prepared} prepare Called once.
 *
 * @typedef {object} Prepared
 * @property {string} [version]
 * @property {(task: Task) => Run} plan Called before each run, off the clock.
 *
 * @typedef {object} Task
 * @property {import("../jobs.mjs").Job} job
 * @property {string} url
 * @property {string} folder Empty, and removed after the run.
 *
 * @typedef {object} Run
 * @property {() => Promise<void>} perform The part that is timed.
 * @property {() => string} [snapshot] Reads the snapshot that the run printed, if any. The floor,
 *   which only loads the page, has no such function and is not asked for the job's proof.
 * @property {() => void} [endSpare] Ends what the run leaves waiting for the next call. With it,
 *   the clock stops when the run does.
 * @property {string[]} [folders] More folders to remove after the run.
 */

/** @type {Tool[]} */
export const TOOLS = [browse, prewarmed, agentBrowser, playwright, floor, floorWithText];
