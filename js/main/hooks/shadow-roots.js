// Passes the page's closed shadow roots to the isolated world, which has no other way into them.

import { apply, dispatch, Event, FocusEvent, SafeSet, unbind, WeakRef } from "./builtins.js";
import { patch } from "./patch.js";

const appendChild = unbind(Node.prototype, "appendChild");
const createElement = unbind(Document.prototype, "createElement");
const deref = unbind(WeakRef.prototype, "deref");
const modeOf = unbind(ShadowRoot.prototype, "mode");
const removeChild = unbind(Node.prototype, "removeChild");

/** @type {Set<WeakRef<ShadowRoot>>} */
const closedRoots = new SafeSet();

/**
 * Calls a function for each closed shadow root that still exists.
 * @param {(root: ShadowRoot) => void} visit
 */
export function forEachClosedRoot(visit) {
  closedRoots.forEach((reference) => {
    const root = deref(reference);
    if (root) visit(root);
    else closedRoots.delete(reference);
  });
}

/**
 * An event cannot carry a closed root to another world. So it carries a marker element, which is
 * then put into the root for a moment, and `isolated/early.js` asks the marker for its root.
 * @param {ShadowRoot} root
 */
export function shareRoot(root) {
  const marker = createElement(document, "template");
  dispatch(window, new FocusEvent("browse:marker", { relatedTarget: marker }));
  appendChild(root, marker);
  dispatch(marker, new Event("browse:inside"));
  removeChild(root, marker);
  closedRoots.add(new WeakRef(root));
}

export function shareClosedRoots() {
  patch(Element.prototype, "attachShadow", (original, self, args) => {
    const root = apply(original, self, args);
    if (modeOf(root) === "closed") shareRoot(root);
    return root;
  });
}
