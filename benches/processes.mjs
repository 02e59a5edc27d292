// Finds the processes that the benchmark started, however they detached.
//
// `benches/run` sets the limit on resident memory to a value of its own. Linux does not enforce
// that limit, every descendant inherits it, and /proc/PID/stat shows it to the end. Parentage is
// lost when a daemon detaches, and a mark in the environment when Chromium overwrites it with a
// process title.

import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** @typedef {{pid: number, name: string, mark: string, ended: boolean}} Status */

const UNLIMITED = "18446744073709551615";
const MARK = status(process.pid)?.mark;
const PATIENCE_MS = 10_000;

/**
 * The processes that ran before the benchmark. They are not its descendants, so searches skip them.
 */
const older = new Set(MARK ? pids() : []);

/** @returns {void} */
export function requireMark() {
  if (!MARK || MARK === UNLIMITED)
    throw new Error("start the benchmark with benches/run, on Linux");
}

/**
 * Waits until the benchmark's descendants have exited. It reads one file a millisecond while it
 * waits.
 * @param {string} [except] The start of the name of a process that may stay.
 * @returns {Promise<void>}
 */
export async function allGone(except) {
  const deadline = performance.now() + PATIENCE_MS;
  for (;;) {
    const living = started().filter(({ name }) => !(except && name.startsWith(except)));
    if (living.length === 0) return;
    for (const { pid, name } of living) {
      while (status(pid)?.ended === false) {
        if (performance.now() > deadline) throw new Error(`${name} (${pid}) was left running`);
        await sleep(1);
      }
    }
  }
}

/** @returns {void} */
export function killStarted() {
  for (const { pid } of started()) {
    try {
      process.kill(pid, "SIGKILL");
    } catch {
      // The process has already exited with its parent.
    }
  }
}

/** @returns {Status[]} The living descendants. */
export function started() {
  const present = new Set(pids());
  // The system can reuse the id of a process that has exited.
  for (const pid of older) if (!present.has(pid)) older.delete(pid);
  const newer = [...present].filter((pid) => !older.has(pid));
  return newer
    .flatMap((pid) => status(pid) ?? [])
    .filter(({ mark, ended }) => mark === MARK && !ended);
}

/** @returns {number[]} */
function pids() {
  return readdirSync("/proc").map(Number).filter(Number.isInteger);
}

/**
 * @param {number} pid
 * @returns {Status | undefined}
 */
function status(pid) {
  let stat;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  } catch {
    return undefined;
  }
  const nameEnd = stat.lastIndexOf(")");
  const fields = stat.slice(nameEnd + 2).split(" ");
  const state = fields[0];
  const threads = fields[17];
  const mark = fields[22];
  // A zombie counts as exited once its last thread has. We do not wait for it to be reaped, which
  // is up to another process.
  return {
    pid,
    name: stat.slice(stat.indexOf("(") + 1, nameEnd),
    mark,
    ended: "ZX".includes(state) && Number(threads) <= 1,
  };
}
