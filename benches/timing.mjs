// Runs the jobs in rounds, with one clock for all tools.

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import path from "node:path";
import { allGone, killStarted } from "./processes.mjs";

/**
 * @typedef {import("./jobs.mjs").Job} Job
 * @typedef {import("./server.mjs").Server} Server
 * @typedef {import("./tools/index.mjs").Tool} Tool
 * @typedef {import("./tools/index.mjs").Prepared & {tool: Tool}} Runner
 * @typedef {{job: Job, tool: Tool, ms: number}} Sample
 */

const RUN_TIMEOUT_MS = 120_000;

/**
 * Round 0 warms the caches and is not counted. The tools take turns, and each round starts with the
 * next one, so that a change in the machine's load falls on all of them.
 * @param {Job[]} jobs
 * @param {Runner[]} runners
 * @param {number} runs
 * @param {Server} server
 * @returns {Promise<Sample[]>}
 */
export async function measure(jobs, runners, runs, server) {
  const samples = [];
  for (let round = 0; round <= runs; round++) {
    for (const job of jobs) {
      const able = runners.filter(
        ({ tool }) => (tool.jobs?.includes(job.name) ?? true) && !(job.oursOnly && tool.peer),
      );
      for (const turn of able.keys()) {
        const runner = able[(turn + round) % able.length];
        const label = `${round > 0 ? `round ${round}/${runs}` : "warm-up"}, job ${job.name}, ${runner.tool.name}`;
        const ms = await timeRun(job, runner, server).catch((cause) => {
          throw new Error(`${label}: ${cause.message}`, { cause });
        });
        console.error(`${label}: ${Math.round(ms)} ms`);
        if (round > 0) samples.push({ job, tool: runner.tool, ms });
      }
    }
  }
  return samples;
}

/**
 * @param {Job} job
 * @param {Runner} runner
 * @param {Server} server
 * @returns {Promise<number>} Milliseconds from the spawn until the tool and every process of its
 *   browser have exited.
 */
async function timeRun(job, { tool, plan }, server) {
  const folder = mkdtempSync(path.join(tmpdir(), "browse-bench-"));
  const run = plan({ job, url: server.origin + job.page, folder });
  /** @returns {void} */
  const tidy = () =>
    [folder, ...(run.folders ?? [])].forEach((made) =>
      rmSync(made, { recursive: true, force: true, maxRetries: 5 }),
    );
  process.on("exit", tidy);
  const watchdog = setTimeout(() => {
    console.error(`${tool.name} has not finished in ${RUN_TIMEOUT_MS / 1000} s: killing it`);
    killStarted();
  }, RUN_TIMEOUT_MS);

  const start = performance.now();
  await run.perform();
  if (!run.endSpare) await allGone(tool.daemon);
  const ms = performance.now() - start;

  clearTimeout(watchdog);
  run.endSpare?.();
  await allGone();
  const requests = server.takeRequests();
  if (!requests.some((request) => request.path === job.page))
    throw new Error(`${job.page} was never requested`);
  if (run.snapshot) job.prove({ snapshot: run.snapshot(), requests, folder });
  // After a failure the benchmark exits, and tidies only once it has killed what could still write
  // there.
  process.off("exit", tidy);
  tidy();
  return ms;
}
