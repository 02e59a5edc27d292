// What the tools are asked to do, and how each run proves that it did it. To add a job, add it to
// `JOBS`.

import { readFileSync } from "node:fs";
import path from "node:path";
import { BUTTONS, CHECKBOX, FIELDS, MANY_ROWS, ROWS, SUBMIT } from "./pages.mjs";

/**
 * @typedef {object} Evidence
 * @property {string} snapshot As the tool printed it.
 * @property {import("./server.mjs").Request[]} requests
 * @property {string} folder Where the run wrote its files.
 *
 * @typedef {object} Job
 * @property {string} name
 * @property {string} title
 * @property {string} page The path that is opened first.
 * @property {string[][]} steps The commands, in the syntax that browse and agent-browser share.
 *   Targets are CSS selectors, which all tools accept.
 * @property {boolean} [large] Whether the output is over a tool's default cap.
 * @property {boolean} [oursOnly] True if only browse runs the job, to show how its time grows.
 * @property {(evidence: Evidence) => void} prove Throws unless the job was done.
 */

const SNAPSHOT = ["snapshot", "-i"];
const CONTROLS = [
  ...FIELDS.map(({ label }) => ["textbox", label]),
  ["checkbox", CHECKBOX],
  ["button", SUBMIT],
];
const PICTURE = "received.png";
const PNG_SIGNATURE = "89504e470d0a1a0a";

/** @type {Job[]} */
export const JOBS = [
  {
    name: "a",
    title: "Snapshot of a ten-control form",
    page: "/form",
    steps: [SNAPSHOT],
    prove: ({ snapshot }) => requireControls(snapshot, CONTROLS),
  },
  {
    name: "b",
    title: "Snapshot, fill, submit, screenshot",
    page: "/form",
    steps: [
      SNAPSHOT,
      ...FIELDS.map(({ id, value }) => ["fill", `#${id}`, value]),
      ["check", "#terms"],
      ["click", "#send"],
      ["wait", "#done"],
      ["screenshot", PICTURE],
    ],
    prove: ({ snapshot, requests, folder }) => {
      requireControls(snapshot, CONTROLS);
      requirePost(
        requests,
        "/submit",
        `${new URLSearchParams(FIELDS.map(({ id, value }) => [id, value]))}&terms=on`,
      );
      requirePng(path.join(folder, PICTURE));
    },
  },
  {
    name: "c",
    title: "50 clicks",
    page: "/buttons",
    steps: BUTTONS.map((id) => ["click", `#${id}`]),
    prove: ({ requests }) => requirePost(requests, "/clicked", BUTTONS.join()),
  },
  {
    name: "d",
    title: "Snapshot of 2,000 table rows",
    page: "/table",
    steps: [SNAPSHOT],
    large: true,
    prove: ({ snapshot }) => requireRows(snapshot, ROWS),
  },
  {
    name: "e",
    title: "The same with 20,000 rows",
    page: "/long-table",
    steps: [SNAPSHOT],
    large: true,
    oursOnly: true,
    prove: ({ snapshot }) => requireRows(snapshot, MANY_ROWS),
  },
];

/**
 * @param {string} snapshot
 * @param {number[]} rows
 * @returns {void}
 */
function requireRows(snapshot, rows) {
  requireControls(
    snapshot,
    rows.flatMap((n) => [
      ["link", `Item ${n}`],
      ["button", `Edit ${n}`],
    ]),
  );
}

/**
 * Checks that a snapshot lists the controls. It reads both `[@e1] [button] Send` and `- button
 * "Send" [ref=e1]`. A line without a ref does not count.
 * @param {string} snapshot
 * @param {string[][]} controls Role and name.
 * @returns {void}
 */
function requireControls(snapshot, controls) {
  const lines = [
    ...snapshot.matchAll(/\[@e\d+\] \[(\w+)\] ([^{\n]+)/g),
    ...snapshot.matchAll(/- (\w+) "(.+?)".*\bref=/g),
  ];
  const listed = new Set(lines.map(([, role, name]) => `${role} ${name.trim()}`));
  const missing = controls.find((control) => !listed.has(control.join(" ")));
  if (missing) throw new Error(`the snapshot has no ${missing[0]} "${missing[1]}"`);
}

/**
 * @param {import("./server.mjs").Request[]} requests
 * @param {string} page
 * @param {string} body
 * @returns {void}
 */
function requirePost(requests, page, body) {
  const bodies = requests
    .filter((request) => request.method === "POST" && request.path === page)
    .map((request) => request.body);
  if (bodies.length !== 1 || bodies[0] !== body)
    throw new Error(`${page} received ${JSON.stringify(bodies)}, not ["${body}"]`);
}

/**
 * @param {string} file
 * @returns {void}
 */
function requirePng(file) {
  if (readFileSync(file).toString("hex", 0, 8) !== PNG_SIGNATURE)
    throw new Error("the screenshot is not a PNG");
}
