// Finds the element that a read is about.

import { describeElement } from "../dom/describe.js";
import { scopeOf } from "../dom/handles.js";
import { isRendered } from "../dom/visibility.js";
import { Refusal } from "../refusal.js";

/**
 * Like `scopeOf`, but refuses a hidden element.
 * @param {number | null} id
 */
export function renderedScope(id) {
  const root = scopeOf(id);
  if (id === null || isRendered(root)) return root;
  throw new Refusal("NOT_ACTIONABLE", `${describeElement(root)} is hidden`, {
    hint: "Show it first, or read its source with `get html`.",
  });
}
