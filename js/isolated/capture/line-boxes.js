// Takes a snapshot whose lines say where they are drawn.

import { boxesOf } from "../dom/boxes.js";
import { scopeOf } from "../dom/handles.js";
import { clickSurfaceOf } from "../dom/labels.js";
import { Outline } from "../snapshot/outline.js";
import { snapshot } from "../snapshot/snapshot.js";
import { clipToPanes } from "./shown-boxes.js";

/** @import { Item } from "../snapshot/items.js" */
/** @import { SnapshotOptions } from "../snapshot/snapshot.js" */

/**
 * Like `snapshot`, with `boxes` on each line. The outline is built twice, so that an ordinary
 * snapshot pays nothing for this. The page cannot change in between.
 * @param {number | null} scope
 * @param {SnapshotOptions} options
 */
export function snapshotWithBoxes(scope, options) {
  const { items } = new Outline(scopeOf(scope));
  return snapshot(scope, options).map((line, index) =>
    Object.assign(line, { boxes: itemBoxes(items[index]) }),
  );
}

/** @param {Item} item */
function itemBoxes({ el, start, end }) {
  if (!start) {
    const surface = clickSurfaceOf(el);
    return clipToPanes(boxesOf(surface), surface);
  }
  const range = document.createRange();
  range.selectNodeContents(start);
  if (end?.getRootNode() === start.getRootNode()) range.setEnd(end, end.length);
  return clipToPanes([...range.getClientRects()], el);
}
