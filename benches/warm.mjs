// Measures a session that stays open: the time of one whole call, compared with agent-browser's,
// and whether the daemon's memory grows.

import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { JOBS } from "./jobs.mjs";
import { BUTTONS } from "./pages.mjs";
import { allGone } from "./processes.mjs";
import { median } from "./report.mjs";
import { startServer } from "./server.mjs";
import { agentBrowserIn } from "./tools/agent-browser.mjs";
import { isolation } from "./tools/browse.mjs";
import { caller } from "./tools/command.mjs";

/**
 * The numbers of steps after which the daemon's memory is measured. By the second, its request log
 * is full.
 */
const MEMORY_CHECKPOINTS = [1000, 3000, 8000];

/**
 * Times job (c)'s clicks, and then job (a)'s snapshot as often, each as a process of its own.
 * @param {import("./tools/command.mjs").Caller} call
 * @param {import("./server.mjs").Server} server
 * @returns {Promise<{click: number[], snapshot: number[]}>}
 */
async function timeCalls(call, server) {
  const [form, , buttons] = JOBS;
  /** @type {{click: number[], snapshot: number[]}} */
  const times = { click: [], snapshot: [] };
  await call("open", server.origin + buttons.page);
  for (const step of buttons.steps) times.click.push((await call(...step)).ms);
  await call("open", server.origin + form.page);
  buttons.prove({ requests: server.takeRequests(), snapshot: "", folder: "" });
  while (times.snapshot.length < times.click.length) {
    const { stdout, ms } = await call(...form.steps[0]);
    form.prove({
      requests: [],
      snapshot: stdout.startsWith("{") ? JSON.parse(stdout).value : stdout,
      folder: "",
    });
    times.snapshot.push(ms);
  }
  await call("close");
  await allGone();
  return times;
}

/**
 * @param {import("./tools/command.mjs").Caller} call
 * @param {string} origin
 * @returns {Promise<number[]>} The daemon's resident MiB at each of `MEMORY_CHECKPOINTS`.
 */
async function weighDaemon(call, origin) {
  const round = [
    ["open", `${origin}/buttons`],
    ["snapshot", "-i"],
    ...BUTTONS.slice(0, 6).map((id) => ["click", `#${id}`]),
    ["get", "text"],
    ["requests"],
  ];
  const sizes = [];
  for (let step = 1; step <= Math.max(...MEMORY_CHECKPOINTS); step++) {
    await call(...round[(step - 1) % round.length]);
    if (!MEMORY_CHECKPOINTS.includes(step)) continue;
    const [{ pid }] = JSON.parse((await call("session", "list")).stdout).sessions;
    sizes.push(
      Number(/^VmRSS:\s+(\d+)/m.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 1024,
    );
  }
  await call("close");
  return sizes;
}

/**
 * @param {import("./setup.mjs").Setup} setup
 * @param {number} runs
 * @returns {Promise<string>} The report, as Markdown.
 */
export async function measureWarmCalls(setup, runs) {
  const server = await startServer();
  const folder = mkdtempSync(path.join(tmpdir(), "browse-bench-"));
  const peer = agentBrowserIn(setup, folder);
  const ours = caller(setup.browse, ["-s", "bench"], folder, {
    ...isolation(folder),
    BROWSE_BROWSER_PATH: setup.browser,
  });
  const callers = [ours, caller(peer.program, [], folder, peer.env)];
  /** @type {{click: number[], snapshot: number[]}[][]} */
  const rounds = [[], []];
  for (let round = 1; round <= runs; round++) {
    for (const [index, call] of callers.entries())
      rounds[index].push(await timeCalls(call, server));
  }
  /** @param {"click" | "snapshot"} step */
  const row = (step) =>
    `| \`${step}\` | ${rounds.map((own) => median(own.flatMap((times) => times[step])).toFixed(1)).join(" | ")} |`;
  const table = [
    "| Warm call, ms | browse | agent-browser |",
    "| --- | ---: | ---: |",
    row("click"),
    row("snapshot"),
  ].join("\n");
  console.error(table);
  const sizes = (await weighDaemon(ours, server.origin)).map(
    (size, at) => `${size.toFixed(1)} MiB after ${MEMORY_CHECKPOINTS[at]} steps`,
  );
  server.close();
  rmSync(folder, { recursive: true });
  return `${table}\n\nMedian of ${runs * BUTTONS.length} calls. The daemon is ${sizes.join(", ")}.`;
}
