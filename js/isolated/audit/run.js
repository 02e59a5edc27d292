// Runs axe-core in one document, and joins the results of a document and its frames.
//
// Rust calls `auditDocument` in each frame, and then `finishAudit` in the outermost one. This is the
// method of axe-core's own integrations, and needs no messages between frames.

import { internalsOf } from "../dom/attributes.js";
import { describeElement } from "../dom/describe.js";
import { frameIdOf, holdsFrame } from "../dom/frames.js";
import { element } from "../dom/handles.js";
import { openModal } from "../dom/modals.js";
import { descendantsOf, isWithin, matchesSelector } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { closedRootOf } from "../early-state.js";
import { Refusal } from "../refusal.js";
import { normalizeSpace } from "../strings.js";
import { rememberElements } from "./elements.js";

/** @import { ContextObject, NodeResult, PartialResult, Result, RunOptions } from "axe-core" */

/**
 * The rules to run. With both lists empty, they are axe-core's default ones.
 * @typedef {{tags: string[], rules: string[]}} Selection
 */

/**
 * The result of the outermost document. It can be megabytes long, so it does not go to Rust and back.
 * @type {PartialResult | null}
 */
let ownResult = null;

/**
 * Settles when the last run has ended. A run that its step gave up on still goes on, and axe-core
 * refuses to start another meanwhile.
 * @type {Promise<unknown>}
 */
let lastRun = Promise.resolve();

/** Returns true if this world has an axe-core that can audit frame by frame. */
export function hasAxe() {
  return typeof globalThis.axe?.runPartial === "function";
}

/**
 * Audits this document without its frames. Returns the frames to audit next, and what was left out.
 * @param {{elements: number[]} | {frame: ContextObject}} part The elements to audit, of which none
 *   means the whole document; or for a child frame, the context that its parent gave.
 * @param {Selection} selection
 */
export async function auditDocument(part, selection) {
  await lastRun;
  const scopes = "elements" in part ? part.elements.map(element) : [];
  const context = "frame" in part ? part.frame : { include: scopes.length ? scopes : [document] };
  const options = runOptions(selection);
  globalThis["_elementInternals"] = { get: internalsForAxe };
  rememberElements();
  const frames = axe.utils.getFrameContexts(context).map(({ frameSelector, frameContext }) => {
    const owner = axe.utils.shadowSelect(frameSelector);
    return {
      frame: owner && frameIdOf(owner),
      description: owner ? describeElement(owner) : "",
      context: frameContext,
    };
  });
  const run = runRules(context, options);
  lastRun = run.catch(() => {});
  const result = await run;
  if (!("frame" in part)) ownResult = result;
  return {
    result: "frame" in part ? JSON.stringify(result) : null,
    frames: frames.map((frame, index) =>
      Object.assign(frame, { selector: result.frames[index]?.selector[0] }),
    ),
    skipped: unreachableParts(scopes),
  };
}

/**
 * Returns the rules that failed and those that a person has to judge.
 * @param {(string | null)[]} frameResults The results of the frames in document order, with null
 *   for each that could not be audited.
 * @param {Selection} selection
 */
export async function finishAudit(frameResults, selection) {
  const results = [ownResult, ...frameResults.map((json) => json && JSON.parse(json))];
  ownResult = null;
  const report = await axe.finishRun(results, runOptions(selection));
  return {
    violations: report.violations.map(describeRule),
    incomplete: report.incomplete.map(describeRule),
    passed: report.passes.map((rule) => rule.id),
    version: axe.version,
  };
}

/**
 * @param {ContextObject} context
 * @param {RunOptions} options
 */
async function runRules(context, options) {
  const ownTimer = globalThis.setTimeout;
  try {
    if (!matchMedia("(scripting: none)").matches) return await axe.runPartial(context, options);
    // No timer fires in a document that may not run scripts, and axe-core sets one after each rule.
    Object.assign(globalThis, {
      setTimeout: (/** @type {() => void} */ next, delay = 0) => {
        if (!delay) void Promise.resolve().then(next);
      },
    });
    return await axe.runPartial(context, { ...options, preload: false });
  } catch (error) {
    const hint = "Audit a part of the page, or update axe-core.";
    throw new Refusal("SCRIPT_ERROR", `axe-core failed: ${error}`, { permanent: true, hint });
  } finally {
    globalThis.setTimeout = ownTimer;
  }
}

/**
 * Refuses a name that axe-core does not know. For an unknown tag it would run no rule, and so find
 * no fault.
 * @param {Selection} selection
 * @returns {RunOptions}
 */
function runOptions({ tags, rules }) {
  const type = tags.length ? "tag" : "rule";
  const values = tags.length ? tags : rules;
  const known = new Set(axe.getRules().flatMap((rule) => (tags.length ? rule.tags : rule.ruleId)));
  const unknown = values.find((name) => !known.has(name));
  if (unknown !== undefined) {
    const message = `axe-core ${axe.version} has no ${type} ${JSON.stringify(unknown)}`;
    const usual = [...known].filter((name) => !tags.length || /^(wcag\d+a+|best|cat\.)/.test(name));
    const hint = `Use one of: ${usual.join(", ")}.`;
    throw new Refusal("INVALID_REQUEST", message, { permanent: true, hint });
  }
  return {
    resultTypes: ["violations", "incomplete"],
    ...(values.length ? { runOnly: { type, values } } : {}),
  };
}

/**
 * Returns a custom element's `ElementInternals` as axe-core reads them. The real ones are in the
 * page's world, out of its reach.
 * @param {Element} el
 */
function internalsForAxe(el) {
  const attributes = internalsOf(el);
  if (!attributes) return undefined;
  const properties = Object.keys(ElementInternals.prototype)
    .filter((name) => name === "role" || name.startsWith("aria"))
    .map((name) => [name, attributes[name.toLowerCase().replace("aria", "aria-")] ?? null]);
  const labels = [...el.ownerDocument.querySelectorAll("label")].filter((it) => it.control === el);
  return { ...Object.fromEntries(properties), labels };
}

/**
 * Returns a sentence for each part of the document that axe-core does not look into.
 * @param {Element[]} scopes
 */
function unreachableParts(scopes) {
  const elements = scopes.length
    ? scopes.flatMap((scope) => [scope, ...descendantsOf(scope)])
    : descendantsOf(document);
  const parts = [];
  for (const el of elements) {
    if (closedRootOf(el) && isVisible(el)) {
      parts.push(`The content of ${describeElement(el)}, which is in a closed shadow root`);
    } else if (holdsFrame(el) && matchesSelector(el, "object, embed") && isVisible(el)) {
      parts.push(`The document in ${describeElement(el)}`);
    }
  }
  const modal = openModal();
  if (modal && !(scopes.length && scopes.every((scope) => isWithin(scope, modal)))) {
    parts.push(`What is hidden from screen readers behind the open ${describeElement(modal)}`);
  }
  return parts;
}

/** @param {Result} rule */
function describeRule({ id, impact, help, helpUrl, nodes }) {
  return {
    rule: id,
    impact,
    help,
    helpUrl: helpUrl.split("?")[0],
    nodes: nodes.map((node) => ({ path: node.target, problem: problemOf(node) })),
  };
}

/**
 * Returns why an element fails. It has to meet all of some checks, and any one of the others.
 * @param {NodeResult} node
 */
function problemOf({ any, all, none }) {
  const messages = [...none, ...all, ...any].map((check) => normalizeSpace(check.message ?? ""));
  return messages.join("; ");
}
