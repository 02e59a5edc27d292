// Picks out the changes that show that a page took a drag.
//
// Much changes during a drag that fails: the item is selected, a ghost follows the pointer and
// slides back, and whatever the pointer passes is highlighted. So a change counts only if it came
// after the press, has lasted, and is more than hovering or selecting the source would cause.

import { closestWhere, isWithin, matchesSelector, nodeProperty, parentOf } from "../dom/tree.js";
import { isRendered, isVisible } from "../dom/visibility.js";
import { layoutOf } from "./drag-record.js";
import { dropPoint } from "./drop-point.js";

/** @import { Point } from "../dom/boxes.js" */
/** @import { Change, DragRecord } from "./drag-record.js" */

/** Matches the names of classes and attributes that say what the pointer or the focus is doing. */
const POINTER_STATE =
  /hover|focus|active|over\b|drag|press|highlight|describedby|tabindex|inert|aria-hidden|^id$/i;

/** Matches the attributes whose every change is a result. */
const VALUE_ATTRIBUTE = /^(value|aria-value(now|text)|viewBox)$/;

/** How far from the press or the drop a result may be drawn, as after snapping to a grid. */
const TOUCH_DISTANCE = 20;

/** Something that changes on this many moves is following the pointer. */
export const FOLLOWER_MOVES = 3;

/**
 * A lasting change.
 * @typedef {object} Evidence
 * @property {number} time When it last changed.
 * @property {boolean} isOfSource The source itself was moved, resized or removed.
 * @property {boolean} isLocal It is where the drag began or ended. Any other change may be a side
 *   effect, such as a panel that shows the selection, or the page's own, such as a clock.
 */

/**
 * @param {DragRecord} record
 * @returns {Evidence[]}
 */
export function lastingChanges(record) {
  const found = [];
  for (const [parent, change] of record.contents) {
    const evidence = contentEvidence(record, parent, change);
    if (evidence) found.push(evidence);
  }
  const panned = pannedLayer(record);
  const hasMoved = hasSourceMoved(record, panned);
  for (const [el, changes] of record.attributes) {
    if (!el.isConnected || !record.layouts.has(el) || isCommentary(el)) continue;
    for (const [name, change] of changes) {
      if (change.phase === "press" || (panned && change.phase === "move" && !hasMoved)) continue;
      if ((change.old ?? "") === (el.getAttribute(name) ?? "")) continue;
      const isOfSource = hasMoved && isWithin(record.source, el);
      if (isOfSource || isResult(record, el, name, change)) {
        const isLocal =
          hasMoved || isNear(record, el) || (hasShifted(record, el) && touchesDrag(record, el));
        found.push({ time: change.time, isOfSource, isLocal });
      }
    }
  }
  return found;
}

/**
 * Returns true if an element is, or is inside, the source or the destination.
 * @param {DragRecord} record
 * @param {Element} el
 */
function isNear({ source, destination }, el) {
  return [source, destination].some((part) => part && isWithin(el, part));
}

/**
 * Returns true if an element, or something in it, is drawn at the press or at the drop.
 * @param {DragRecord} record
 * @param {Node} node
 */
function touchesDrag({ grip }, node) {
  const ends = [grip, dropPoint() ?? grip];
  return boxesIn(node).some((box) => ends.some((end) => distanceToBox(end, box) <= TOUCH_DISTANCE));
}

/**
 * Returns the boxes of an element and its descendants, since a wrapper may have none of its own.
 * @param {Node} node
 */
function boxesIn(node) {
  if (!(node instanceof Element)) return [];
  return [node, ...node.querySelectorAll("*")].flatMap((el) => [...el.getClientRects()]);
}

/**
 * Returns how far a point lies outside a box. Inside it, the result is negative.
 * @param {Point} point
 * @param {DOMRect} box
 */
export function distanceToBox({ x, y }, { left, top, right, bottom }) {
  return Math.max(left - x, x - right, top - y, y - bottom);
}

/**
 * @param {DragRecord} record
 * @param {Element} el
 */
function hasShifted(record, el) {
  return edgeShifts(record, el).some((shift) => Math.abs(shift) > 1.5);
}

/**
 * Returns true for what only comments on a drag: tooltips, alerts and text for screen readers.
 * @param {Element} el
 */
function isCommentary(el) {
  return (
    null !==
    closestWhere(el, (at) => {
      if (matchesSelector(at, "head, script, style, [role=tooltip], [role=alert]")) return true;
      if (!matchesSelector(at, "[aria-live], [role=status], [role=log]")) return false;
      const { width, height } = at.getBoundingClientRect();
      return width <= 1 || height <= 1;
    })
  );
}

/**
 * Judges the change of a node's children.
 * @param {DragRecord} record
 * @param {Node} parent
 * @param {Change} change
 * @returns {Evidence | null}
 */
function contentEvidence(record, parent, change) {
  const el = parent instanceof ShadowRoot ? parent.host : parent;
  const original = record.children.get(parent);
  if (change.phase === "press" || !original || !(el instanceof Element)) return null;
  if (!el.isConnected || !isRendered(el) || isCommentary(el)) return null;
  const before = original.filter((node) => isContent(record, node, true));
  const now = childNodesOf(parent).filter((node) => isContent(record, node, false));
  const isSame = (/** @type {Node} */ old, /** @type {number} */ index) =>
    old instanceof Element && old.isConnected
      ? old === now[index]
      : markupOf(record, old, true) === markupOf(record, now[index], false);
  if (before.length === now.length && before.every(isSame)) return null;

  const { source } = record;
  const holdsSource = (/** @type {Node} */ node) =>
    node instanceof Element && isWithin(source, node);
  const isOfSource = before.some(
    (node) => holdsSource(node) && (record.inserted.has(node) || !node.isConnected),
  );
  // Hovering adds and removes things too, but it neither moves them nor draws them bit by bit.
  const wasDrawn = (/** @type {Node} */ node) =>
    node instanceof Element &&
    !record.layouts.has(node) &&
    [...(record.attributes.get(node)?.values() ?? [])].some((it) => it.moves >= FOLLOWER_MOVES);
  const wasMoved = (/** @type {Node} */ node) =>
    record.inserted.has(node) && record.children.has(node);
  const isText = [...before, ...now].every((node) => node instanceof Text);
  const counts =
    change.phase === "release" ||
    change.moves >= FOLLOWER_MOVES ||
    isOfSource ||
    (isText && isNear(record, el)) ||
    now.some((node) => wasDrawn(node) || wasMoved(node) || spansDrag(record, node));
  if (!counts) return null;
  const isLocal =
    isOfSource ||
    isNear(record, el) ||
    now.some((node) => record.inserted.has(node) && touchesDrag(record, node));
  return { time: change.time, isOfSource, isLocal };
}

/** @param {Node} parent */
function childNodesOf(parent) {
  return [...nodeProperty(parent, "childNodes")];
}

/**
 * Returns true if a node is something that a person sees.
 * @param {DragRecord} record
 * @param {Node} node
 * @param {boolean} asBefore Judge it as it was before the press.
 */
function isContent(record, node, asBefore) {
  if (node instanceof Text) return markupOf(record, node, asBefore) !== "";
  if (!(node instanceof Element)) return false;
  const box = record.layouts.get(node)?.box;
  if (box) return box.width > 0 || box.height > 0 || node.childElementCount > 0;
  if (isCommentary(node) || !isVisible(node)) return false;
  // A tooltip or an alert often comes in a wrapper.
  const inner = node.querySelector("[role=tooltip], [role=alert]");
  return !inner || inner.textContent !== node.textContent;
}

/**
 * Returns a node's structure and text, by which a copy that was rendered again is recognised.
 * @param {DragRecord} record
 * @param {Node} node
 * @param {boolean} asBefore Describe it as it was before the press.
 * @returns {string}
 */
function markupOf(record, node, asBefore) {
  if (node instanceof Text) return ((asBefore && record.oldTexts.get(node)) || node.data).trim();
  if (!(node instanceof Element)) return "";
  const attributes = node.getAttributeNames().flatMap((name) => {
    const change = asBefore ? record.attributes.get(node)?.get(name) : undefined;
    const value = (change ? change.old : node.getAttribute(name)) ?? "";
    const parts = name === "class" ? value.split(/\s+/) : [value && `${name}=${value}`];
    return parts.filter((part) => {
      const word = name === "class" ? part : name;
      return part && !POINTER_STATE.test(word) && !/select/i.test(word);
    });
  });
  const children = (asBefore && record.children.get(node)) || childNodesOf(node);
  const inner = children.map((child) => markupOf(record, child, asBefore)).join("");
  return `<${node.localName} ${attributes.sort().join(" ")}>${inner}</>`;
}

/**
 * Returns true if an attribute's new value is a result of the drag.
 * @param {DragRecord} record
 * @param {Element} el
 * @param {string} name
 * @param {Change} change
 */
function isResult(record, el, name, change) {
  if (VALUE_ATTRIBUTE.test(name)) return true;
  const isState = name === "class" || /^(aria|data)-/.test(name) || POINTER_STATE.test(name);
  if (!isState && hasShifted(record, el)) return true;

  const { source, destination } = record;
  if (isWithin(source, el)) return false;
  // Inside the source, only a drag across the source itself has results, such as selected cells.
  if (source && isWithin(el, source) && !isWithin(destination, source)) return false;
  if (change.phase !== "release" && el.matches(":hover")) return false;
  const value = el.getAttribute(name);
  if (name === "class") {
    const oldNames = change.old?.split(/\s+/) ?? [];
    return [...el.classList].some((it) => !oldNames.includes(it) && !POINTER_STATE.test(it));
  }
  if (name === "style") return hasNewColour(change.old, value) && change.phase === "release";
  return !POINTER_STATE.test(name) && value !== null && value !== "false";
}

/**
 * Returns true if an inline style has gained a background or a fill, or has another one.
 * @param {string | null} oldStyle
 * @param {string | null} newStyle
 */
function hasNewColour(oldStyle, newStyle) {
  const [before, now] = [oldStyle, newStyle].map((text) => {
    const { style } = document.createElement("div");
    style.cssText = text ?? "";
    return style.backgroundColor + style.backgroundImage + style.fill;
  });
  return now !== "" && now !== before;
}

/**
 * Returns how far an element's left, top, right and bottom edges have moved by themselves, and not
 * with its parent or by scrolling.
 * @param {DragRecord} record
 * @param {Element} el
 */
function edgeShifts(record, el) {
  const parent = closestWhere(parentOf(el), (at) => record.layouts.get(at)?.box.width);
  const before = record.layouts.get(el)?.box;
  const outerBefore = parent && record.layouts.get(parent);
  if (!before || !outerBefore) return [0, 0, 0, 0];
  const now = el.getBoundingClientRect();
  const outer = layoutOf(parent);
  const across = outer.box.x - outerBefore.box.x - (outer.scrollLeft - outerBefore.scrollLeft);
  const down = outer.box.y - outerBefore.box.y - (outer.scrollTop - outerBefore.scrollTop);
  return /** @type {const} */ (["left", "top", "right", "bottom"]).map((edge, index) => {
    const onScreen = now[edge] - before[edge];
    const inParent = onScreen - (index % 2 ? down : across);
    // A fixed element stays on the screen, and any other stays in its parent.
    return Math.abs(onScreen) < Math.abs(inParent) ? onScreen : inParent;
  });
}

/**
 * Returns true if the source or an ancestor has moved further than a hover effect lifts it.
 * @param {DragRecord} record
 * @param {Element | null} panned An ancestor whose movement does not count.
 */
function hasSourceMoved(record, panned) {
  const moved = closestWhere(record.source, (el) => {
    if (el === panned) return false;
    const [left, top, right, bottom] = edgeShifts(record, el);
    const isShifted = (/** @type {number} */ start, /** @type {number} */ end) =>
      start * end > 0 && Math.min(Math.abs(start), Math.abs(end)) > 8;
    return el.isConnected && (isShifted(left, right) || isShifted(top, bottom));
  });
  return moved !== null;
}

/**
 * Returns the layer around the source that the page slid against the pointer's direction. A diagram
 * does that when a drag nears its edge, whatever then comes of the drag.
 * @param {DragRecord} record
 */
function pannedLayer(record) {
  const end = dropPoint();
  if (!end || !record.source) return null;
  const [across, down] = [end.x - record.grip.x, end.y - record.grip.y];
  return closestWhere(parentOf(record.source), (el) => {
    const changes = record.attributes.get(el);
    const change = changes?.get("transform") ?? changes?.get("style");
    if (!change || change.moves < FOLLOWER_MOVES) return false;
    const [left, top, right, bottom] = edgeShifts(record, el);
    const isSameSize = Math.abs(left - right) < 1 && Math.abs(top - bottom) < 1;
    return isSameSize && left * across + top * down < 0;
  });
}

/**
 * Returns true if a new element reaches from the press to the drop, as a selected range does.
 * @param {DragRecord} record
 * @param {Node} node
 */
function spansDrag({ layouts, grip }, node) {
  const end = dropPoint();
  if (!end || !(node instanceof Element) || layouts.has(node)) return false;
  return boxesIn(node).some((box) => distanceToBox(grip, box) <= 0 && distanceToBox(end, box) <= 0);
}
