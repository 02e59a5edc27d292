// Dispatches the calls that Rust makes by function name.

import { Refusal } from "./refusal.js";

/** @type {Record<string, (...args: any[]) => unknown>} */
const functions = {};

/**
 * Makes functions callable from Rust.
 * @param {typeof functions} added
 */
export function registerFunctions(added) {
  Object.assign(functions, added);
}

/** @typedef {(run: () => unknown) => unknown} CallWrapper */

/** @type {CallWrapper | null} */
let wrapper = null;

/**
 * Has every later call run inside a function, which can change the page for just that long.
 * @param {CallWrapper | null} next
 */
export function wrapCalls(next) {
  wrapper = next;
}

/**
 * Runs a registered function, and returns `{value}` or `{refusal}` as JSON text. Text crosses the
 * protocol far faster than a tree of objects.
 * @param {string} name
 * @param {unknown[]} args
 */
export async function call(name, args) {
  if (!functions[name]) throw new Error(`js/isolated/api does not export ${name}`);
  try {
    const run = () => functions[name](...args);
    const value = await (wrapper ? wrapper(run) : run());
    return JSON.stringify({ value: value ?? null });
  } catch (error) {
    if (error instanceof Refusal) return JSON.stringify(error);
    if (error instanceof RangeError && error.message.includes("stack")) {
      const message = "the page is nested too deeply to be read";
      const hint = "Read a part of it with --selector, or use get html.";
      return JSON.stringify(new Refusal("ACTION_FAILED", message, { permanent: true, hint }));
    }
    throw error;
  }
}
