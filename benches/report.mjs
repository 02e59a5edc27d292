// Turns samples into figures and a Markdown table.

/**
 * @typedef {{median: number, min: number, max: number, samples: number[]}} Times
 *
 * @typedef {object} JobResult
 * @property {string} name
 * @property {string} title
 * @property {Record<string, Times>} ms By tool.
 * @property {number} [speedup] The faster peer's median over that of browse.
 * @property {number} [over_floor] The median of browse over the floor's.
 *
 * @typedef {object} Report
 * @property {number} runs
 * @property {ReturnType<typeof import("./setup.mjs").describeMachine>} machine
 * @property {Record<string, string>} versions
 * @property {string[]} tools
 * @property {JobResult[]} jobs
 */

/**
 * @param {import("./jobs.mjs").Job} job
 * @param {import("./timing.mjs").Sample[]} all
 * @returns {JobResult}
 */
export function summarize(job, all) {
  const samples = all.filter((sample) => sample.job === job);
  const tools = [...new Set(samples.map(({ tool }) => tool))];
  const ms = Object.fromEntries(
    tools.map((tool) => [tool.name, times(samples.filter((sample) => sample.tool === tool))]),
  );
  const peers = tools.filter((tool) => tool.peer).map((tool) => ms[tool.name].median);
  return {
    name: job.name,
    title: job.title,
    ms,
    speedup: ms.browse && peers.length > 0 ? Math.min(...peers) / ms.browse.median : undefined,
    over_floor: ms.browse && ms.floor ? ms.browse.median / ms.floor.median : undefined,
  };
}

/**
 * @param {Report} report
 * @returns {string}
 */
export function markdown({ runs, machine, versions, tools, jobs }) {
  const header = ["Job", ...tools, "Faster peer / browse", "browse / floor"];
  const rows = jobs.map((job) => [
    `(${job.name}) ${job.title}`,
    ...tools.map((tool) => timeCell(job.ms[tool])),
    ...[job.speedup, job.over_floor].map((ratio) => ratio?.toFixed(2) ?? ""),
  ]);
  const rule = header.map((_, column) => (column === 0 ? "---" : "---:"));
  const software = [
    ...Object.entries(versions).map((entry) => entry.join(" ")),
    machine.browser,
    `Node ${machine.node}`,
  ];
  return [
    ...[header, rule, ...rows].map((cells) => `| ${cells.join(" | ")} |`),
    "",
    `Milliseconds from process start to browser gone: median (min-max) of ${runs} interleaved ${runs === 1 ? "run" : "runs"}.`,
    `${software.join(", ")}.`,
    `${machine.cpu}, ${machine.cores} cores, ${machine.memory_gib} GiB, ${machine.system}.`,
  ].join("\n");
}

/**
 * @param {{ms: number}[]} runs
 * @returns {Times}
 */
function times(runs) {
  const samples = runs.map(({ ms }) => ms);
  return { median: median(samples), min: Math.min(...samples), max: Math.max(...samples), samples };
}

/**
 * @param {number[]} numbers
 * @returns {number}
 */
export function median(numbers) {
  const sorted = numbers.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/**
 * @param {Times} [figures]
 * @returns {string}
 */
function timeCell(figures) {
  if (!figures) return "";
  const [middle, min, max] = [figures.median, figures.min, figures.max].map((ms) =>
    Math.round(ms).toLocaleString("en-US"),
  );
  return `${middle} (${min}-${max})`;
}
