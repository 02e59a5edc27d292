// Passes the page's closed shadow roots to the isolated world, which has no other way into them.

import { apply } from "./builtins.js";
import { patch } from "./patch.js";

/** @type {WeakRef<ShadowRoot>[]} */
const closedRoots = [];

/** Returns the closed shadow roots that still exist. */
export function liveClosedRoots() {
  return closedRoots.flatMap((root) => root.deref() ?? []);
}

/**
 * An event cannot carry a closed root to another world. So it carries a marker element, which is
 * then put into the root for a moment, and `isolated/early.js` asks the marker for its root.
 * @param {ShadowRoot} root
 */
function shareRoot(root) {
  const marker = document.createElement("template");
  dispatchEvent(new FocusEvent("browse:marker", { relatedTarget: marker }));
  root.append(marker);
  marker.dispatchEvent(new Event("browse:inside"));
  marker.remove();
  closedRoots.push(new WeakRef(root));
}

export function shareClosedRoots() {
  patch(Element.prototype, "attachShadow", (original, self, args) => {
    const root = apply(original, self, args);
    if (root.mode === "closed") shareRoot(root);
    return root;
  });
}
