// Runs the whole benchmark. Start it with `benches/run`.

import { writeFileSync } from "node:fs";
import { chart } from "./chart.mjs";
import { measureMainContent } from "./main-content.mjs";
import { parseOptions, USAGE } from "./options.mjs";
import { killStarted, requireMark } from "./processes.mjs";
import { markdown, summarize } from "./report.mjs";
import { startServer } from "./server.mjs";
import { describeMachine, setUp } from "./setup.mjs";
import { measureThroughput } from "./throughput.mjs";
import { measure } from "./timing.mjs";
import { measureTokens } from "./tokens.mjs";
import { measureWarmCalls } from "./warm.mjs";

/** @returns {Promise<void>} */
async function main() {
  const options = parseOptions(process.argv.slice(2));
  if (options.help) return console.log(USAGE);
  requireMark();
  process.on("exit", killStarted);
  process.on("SIGINT", () => process.exit(130));
  process.on("SIGTERM", () => process.exit(143));

  const setup = setUp(options);
  if (options.many) return console.log(await measureThroughput(setup, options.runs));
  if (options.warm) return console.log(await measureWarmCalls(setup, options.runs));
  if (options.tokens) return console.log(await measureTokens(setup));
  if (options.main) return console.log(await measureMainContent(setup));
  const runners = options.tools.map((tool) => ({ tool, ...tool.prepare(setup) }));
  const server = await startServer();
  const samples = await measure(options.jobs, runners, options.runs, server).finally(server.close);

  const report = {
    date: new Date().toISOString(),
    runs: options.runs,
    machine: describeMachine(setup),
    versions: Object.fromEntries(
      runners.flatMap(({ tool, version }) => (version ? [[tool.name, version]] : [])),
    ),
    tools: options.tools.map((tool) => tool.name),
    jobs: options.jobs.map((job) => summarize(job, samples)),
  };
  console.log(markdown(report));
  if (options.chart) writeFileSync(options.chart, chart(report));
  if (options.json) writeFileSync(options.json, `${JSON.stringify(report, null, 2)}\n`);
}

main().catch((error) => {
  console.error(`benchmark failed: ${error.message}`);
  process.exit(1);
});
