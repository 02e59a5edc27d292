// Real pages for the token count: Debian's documentation packages, and the apps that the tests
// drive.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
} from "node:fs";
import { createServer } from "node:http";
import path from "node:path";
import { ROOT, TARGET } from "./setup.mjs";

/** Each package, and its pages below `/usr/share`. */
const DOCUMENTATION = {
  "python3.11-doc": [
    "doc/python3.11/html/index.html",
    "doc/python3.11/html/library/functions.html",
  ],
  "postgresql-doc-15": [
    "doc/postgresql-doc-15/html/sql-select.html",
    "doc/postgresql-doc-15/html/datatype-numeric.html",
  ],
  "git-doc": ["doc/git-doc/git-commit.html"],
  "sqlite3-doc": ["doc/sqlite3/index.html", "doc/sqlite3/lang_datefunc.html"],
  "apache2-doc": ["doc/apache2-doc/manual/en/mod/mod_rewrite.html"],
  "nodejs-doc": ["doc/nodejs/api/path.html"],
  "python-flask-doc": ["doc/python-flask-doc/html/quickstart.html"],
  "debian-reference-en": ["debian-reference/ch04.en.html"],
};

/** @type {Record<string, string>} */
const TYPES = {
  ".html": "text/html; charset=utf-8",
  ".css": "text/css",
  ".js": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
};

/** Keeps the pages from reaching the internet, whichever tool opens them. */
const OFFLINE = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data:";

/**
 * Unpacks the packages without installing them.
 * @param {string} folder
 * @returns {string} Their `/usr/share`.
 */
function unpack(folder) {
  const root = path.join(folder, "documentation");
  if (!existsSync(path.join(root, "usr"))) {
    mkdirSync(root, { recursive: true });
    execFileSync("apt-get", ["download", ...Object.keys(DOCUMENTATION)], {
      cwd: root,
      stdio: ["ignore", 2, 2],
    });
    for (const file of readdirSync(root)) execFileSync("dpkg", ["-x", file, "."], { cwd: root });
  }
  return path.join(root, "usr/share");
}

/**
 * Starts Django's admin and logs in.
 * @param {string} folder
 * @returns {Promise<{origin: string, cookie: string, close: () => void}>}
 */
async function startAdmin(folder) {
  const cwd = mkdtempSync(path.join(folder, "django-"));
  const django = spawn(
    path.join(TARGET, "python/bin/python"),
    [path.join(ROOT, "tests/support/django_site.py")],
    { cwd, stdio: ["pipe", "pipe", "ignore"] },
  );
  const origin = `http://127.0.0.1:${Number(await once(django.stdout, "data"))}`;
  const token = "a".repeat(32);
  const body = new URLSearchParams({
    username: "ann",
    password: "correct-horse",
    csrfmiddlewaretoken: token,
  });
  const login = await fetch(`${origin}/admin/login/`, {
    method: "POST",
    body,
    headers: { cookie: `csrftoken=${token}` },
    redirect: "manual",
  });
  const cookie = login.headers
    .getSetCookie()
    .map((header) => header.split(";")[0])
    .join("; ");
  return { origin, cookie, close: () => (django.stdin.end(), rmSync(cwd, { recursive: true })) };
}

/**
 * Needs Debian 12, and what `scripts/test` installs.
 * @param {string} folder
 * @returns {Promise<{pages: {name: string, url: string}[], close: () => void}>}
 */
export async function serveRealPages(folder) {
  const share = unpack(folder);
  const admin = await startAdmin(folder);
  const bundling = [
    path.join(ROOT, "tests/apps/booking.jsx"),
    "--bundle",
    "--minify",
    "--jsx=automatic",
    "--log-level=error",
  ];
  const app = execFileSync(path.join(ROOT, "node_modules/.bin/esbuild"), bundling, {
    maxBuffer: 1 << 26,
  });
  /**
   * @param {string} place
   * @returns {Promise<[string | null | undefined, Buffer | string | undefined]>} Its type and its
   *   body.
   */
  async function find(place) {
    if (place === "/booking")
      return [TYPES[".html"], "<!doctype html><div id=root></div><script src=/app.js></script>"];
    if (place === "/app.js") return [TYPES[".js"], app];
    if (/^\/(admin|static)\//.test(place)) {
      const reply = await fetch(admin.origin + place, { headers: { cookie: admin.cookie } });
      return [reply.headers.get("content-type"), Buffer.from(await reply.arrayBuffer())];
    }
    const file = path.join(share, place);
    return [
      TYPES[path.extname(file)],
      statSync(file, { throwIfNoEntry: false })?.isFile() ? readFileSync(file) : undefined,
    ];
  }
  const server = createServer(async (request, response) => {
    const [type, body] = await find(new URL(request.url ?? "", "http://pages").pathname);
    response
      .writeHead(body ? 200 : 404, {
        "content-type": type ?? "application/octet-stream",
        "content-security-policy": OFFLINE,
      })
      .end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const origin = `http://127.0.0.1:${/** @type {import("node:net").AddressInfo} */ (server.address()).port}`;
  const documents = Object.entries(DOCUMENTATION).flatMap(([name, files]) =>
    files.map((file) => [`${name}: ${path.basename(file, ".html")}`, file]),
  );
  const apps = [
    ["Django admin: users", "admin/auth/user/"],
    ["Django admin: a user", "admin/auth/user/1/change/"],
    ["MUI form", "booking"],
  ];
  return {
    pages: [...documents, ...apps].map(([name, place]) => ({ name, url: `${origin}/${place}` })),
    close: () => (server.close(), admin.close()),
  };
}
