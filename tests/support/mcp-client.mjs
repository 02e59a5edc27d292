// Makes tool calls through one of the official MCP clients, and prints what it got.
// Usage: node mcp-client.mjs sdk|client|modern CALLS_JSON COMMAND ARG...
// A call is [NAME, ARGUMENTS], with a third item of true to ask for progress.

const [kind, calls, command, ...args] = process.argv.slice(2);
const modules = kind === "sdk" ? ["sdk/client/index.js", "sdk/client/stdio.js"] : ["client", "client/stdio"];
const [{ Client }, { StdioClientTransport }] = await Promise.all(modules.map((name) => import(`@modelcontextprotocol/${name}`)));

const options = kind === "modern" ? { versionNegotiation: { mode: { pin: "2026-07-28" } } } : {};
const client = new Client({ name: "test", version: "1" }, options);
const errors = [];
// oxlint-disable-next-line unicorn/prefer-add-event-listener
client.onerror = (error) => errors.push(String(error));
await client.connect(new StdioClientTransport({ command, args, env: process.env }));
const { tools } = await client.listTools();
const results = [];
const progress = [];
for (const [name, input, wantsProgress] of JSON.parse(calls)) {
  const listening = wantsProgress ? { onprogress: (notice) => progress.push(notice) } : {};
  const rest = kind === "sdk" ? [undefined, listening] : [listening];
  const call = client.callTool({ name, arguments: input }, ...rest);
  // oxlint-disable-next-line no-await-in-loop
  results.push(await call.catch((error) => ({ code: error.code, message: error.message })));
}
const instructions = client.getInstructions();
await client.close();
console.log(JSON.stringify({ tools, results, progress, instructions, errors }));
