// Finds file inputs, and checks which files they received.

import { describeElement } from "../dom/describe.js";
import { element, elementIfAlive, idOf } from "../dom/handles.js";
import { matchesSelector } from "../dom/tree.js";
import { requireEnabled } from "../input/actionable.js";
import { Refusal } from "../refusal.js";
import { controlFor } from "./fields.js";

/**
 * Returns the id of the file input that a target stands for. Returns null for any other control,
 * which may open a file picker when it is clicked.
 * @param {number} id
 * @param {number} count How many files are to be attached.
 */
export function fileInput(id, count) {
  const input = /** @type {HTMLInputElement | null} */ (
    controlFor(element(id), (el) => matchesSelector(el, "input[type=file]"))
  );
  if (!input) return null;
  requireEnabled(input);
  if (count > 1 && !input.multiple) {
    throw new Refusal("NOT_ACTIONABLE", `${describeElement(input)} takes one file, not ${count}`, {
      permanent: true,
    });
  }
  return idOf(input);
}

/**
 * The names of the files at the last `input` event. The page may clear the input straight
 * afterwards.
 * @type {string[] | null}
 */
let filesSeen = null;

/**
 * Starts to watch for the files that an input receives, and returns its id.
 * @param {HTMLInputElement} input
 */
export function watchFiles(input) {
  filesSeen = null;
  const note = () => (filesSeen ??= [...(input.files ?? [])].map((file) => file.name));
  input.getRootNode().addEventListener("input", note, { capture: true, once: true });
  return idOf(input);
}

/**
 * Returns the names of the files that a watched input received.
 * @param {number} id
 */
export function attachedFiles(id) {
  const input = /** @type {HTMLInputElement | undefined} */ (elementIfAlive(id));
  return filesSeen ?? [...(input?.files ?? [])].map((file) => file.name);
}
