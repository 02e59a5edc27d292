// Serves the pages on loopback, and keeps the requests as evidence.

import { once } from "node:events";
import { createServer } from "node:http";
import { PAGES } from "./pages.mjs";

/**
 * @typedef {{method?: string, path: string, body: string}} Request
 *
 * @typedef {object} Server
 * @property {string} origin
 * @property {() => Request[]} takeRequests Returns the requests since the last call.
 * @property {() => void} close
 */

/** @returns {Promise<Server>} */
export async function startServer() {
  /** @type {Request[]} */
  const requests = [];
  const server = createServer((request, response) => {
    const seen = { method: request.method, path: request.url ?? "", body: "" };
    request.setEncoding("utf8").on("data", (text) => (seen.body += text));
    request.on("end", () => {
      requests.push(seen);
      response.writeHead(PAGES.has(seen.path) ? 200 : 404, {
        "content-type": "text/html; charset=utf-8",
      });
      response.end(PAGES.get(seen.path));
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
  return {
    origin: `http://127.0.0.1:${port}`,
    takeRequests: () => requests.splice(0),
    close: () => server.close(),
  };
}
