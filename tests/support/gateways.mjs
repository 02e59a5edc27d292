// What stands between browse and a test's server on a company network: TLS fronts and proxies.
// The arguments are the folder of the certificates and the server's port. It prints its own ports
// as JSON, and logs each request to the file `log`. Whatever host is asked for, it connects only
// to loopback.

import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import tls from "node:tls";

process.chdir(process.argv[2]);
const serverPort = Number(process.argv[3]);
const LOGIN = "ann:p@ss w0rd";

const log = (line) => fs.appendFileSync("log", `${line}\n`);
const read = async (socket) => (await once(socket, "data"))[0];
const keyPair = (name) => ({
  key: fs.readFileSync(`${name}.key`),
  cert: fs.readFileSync(`${name}.pem`),
});

function relay(client, port, firstBytes = "") {
  const server = net.connect(port, "127.0.0.1").on("error", () => client.destroy());
  server.write(firstBytes);
  client.pipe(server).pipe(client);
}

/** A hosted browser's front. It wants a key, and has no `/json` documents. */
async function hosted(client) {
  const head = String(await read(client));
  if (!/^authorization: Bearer hosted-key-0123\r$/im.test(head))
    client.end("HTTP/1.1 401 No\r\n\r\n");
  else if (head.startsWith("GET /json")) client.end("HTTP/1.1 404 No\r\n\r\n");
  else {
    const path = fs.readFileSync("websocket-path");
    const request = head.replace("GET /devtools/browser ", `GET ${path} `);
    relay(client, serverPort, request.replace(/^host: .*/im, "Host: 127.0.0.1"));
  }
}

const httpProxy = (name) => async (client) => {
  const head = String(await read(client));
  const [method, target] = head.split(" ");
  if (name === "locked" && !head.includes(`Basic ${btoa(LOGIN)}`)) {
    client.end(
      'HTTP/1.1 407 No\r\nProxy-Authenticate: Basic realm="p"\r\nContent-Length: 0\r\n\r\n',
    );
    return;
  }
  const url = new URL(method === "CONNECT" ? `http://${target}` : target);
  if (!url.port || url.port === "443") return void client.destroy();
  log(`${name} ${method} ${url.host}`);
  if (method === "CONNECT") client.write("HTTP/1.1 200 OK\r\n\r\n");
  relay(client, Number(url.port), method === "CONNECT" ? "" : head.replace(url.origin, ""));
};

async function socksProxy(client) {
  let request = await read(client);
  let host, port, reply;
  if (request[0] === 4) {
    const name = String(request.subarray(8)).split("\0")[1];
    [host, port, reply] = [
      name || request.subarray(4, 8).join("."),
      request.readUInt16BE(2),
      [0, 90, 0, 0],
    ];
  } else {
    const hasPassword = request.subarray(2).includes(2);
    client.write(Buffer.from([5, hasPassword ? 2 : 0]));
    if (hasPassword) {
      log(`socks login ${(await read(client)).toString("hex")}`);
      client.write(Buffer.from([1, 0]));
    }
    request = await read(client);
    host = request[3] === 3 ? String(request.subarray(5, -2)) : request.subarray(4, -2).join(".");
    [port, reply] = [request.readUInt16BE(request.length - 2), [5, 0, 0, 1, 0, 0]];
  }
  if (port === 80 || port === 443) return void client.destroy();
  log(`socks${request[0]} ${host}:${port}`);
  client.write(Buffer.from([...reply, 0, 0, 0, 0]));
  relay(client, port);
}

/** Ends a connection whose client has gone, without ending this process. */
const guarded = (handle) => async (client) => {
  client.on("error", () => {});
  try {
    await handle(client);
  } catch {
    client.destroy();
  }
};

const servers = {
  hosted: tls.createServer(keyPair("good"), guarded(hosted)),
  secure: tls.createServer(keyPair("good"), guarded(httpProxy("secure"))),
  socks: net.createServer(guarded(socksProxy)),
};
for (const name of ["first", "second", "locked"])
  servers[name] = net.createServer(guarded(httpProxy(name)));
for (const name of ["good", "expired", "misnamed", "stranger", "own"]) {
  const front = guarded((client) => relay(client, serverPort));
  servers[name] = tls.createServer(keyPair(name), front);
}
const ports = {};
for (const [name, server] of Object.entries(servers)) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  ports[name] = server.address().port;
}
console.log(JSON.stringify(ports));
// The test holds the other end of stdin, so this process cannot outlive it.
process.stdin.resume().on("end", () => process.exit());
