// Draws over the page for a screenshot.

import { boxesOf } from "../dom/boxes.js";
import { elementIfAlive } from "../dom/handles.js";
import { clickSurfaceOf } from "../dom/labels.js";
import { measureClipping, renderedFrame } from "./rendering.js";
import { onRestore } from "./restore.js";

/** @import { Area } from "./rendering.js" */

/**
 * Adds a layer that uses the page's coordinates, and returns its root. It is in the browser's top
 * layer, and the page's styles do not apply to it.
 */
function addLayer() {
  const layer = document.createElement("browse-marks");
  layer.popover = "manual";
  layer.style.cssText =
    "all:initial;position:absolute;left:0;top:0;width:0;height:0;" +
    "overflow:visible;pointer-events:none";
  // Boxes are measured in the viewport's pixels, whatever zoom the root element has.
  layer.style.zoom = String(1 / (document.documentElement.currentCSSZoom ?? 1));
  document.documentElement.append(layer);
  layer.showPopover();
  onRestore(() => layer.remove());
  return layer.attachShadow({ mode: "closed" });
}

/**
 * Draws images over areas of the page. It uses canvases, because the page's content security policy
 * could block an `<img>`.
 * @param {[Area, string][]} patches Each area, with a PNG in Base64.
 */
export async function drawPatches(patches) {
  const root = addLayer();
  for (const [{ x, y, width, height }, data] of patches) {
    const image = await createImageBitmap(
      new Blob([Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0))]),
    );
    const canvas = Object.assign(document.createElement("canvas"), {
      width: image.width,
      height: image.height,
    });
    canvas.getContext("2d")?.drawImage(image, 0, 0);
    canvas.style.cssText = [
      "position:absolute",
      `left:${x}px`,
      `top:${y}px`,
      `width:${width}px`,
      `height:${height}px`,
    ].join(";");
    root.append(canvas);
  }
  scrollTo({ top: 0, behavior: "instant" });
  await renderedFrame();
}

/**
 * Covers areas of the page with the colour that `src/page/capture/mask.rs` names.
 * @param {Area[]} areas
 */
export function drawMasks(areas) {
  const root = addLayer();
  for (const { x, y, width, height } of areas) {
    const mask = document.createElement("div");
    mask.style.cssText = [
      "position:absolute",
      "background:#f0f",
      "forced-color-adjust:none",
      `left:${x}px`,
      `top:${y}px`,
      `width:${width}px`,
      `height:${height}px`,
    ].join(";");
    root.append(mask);
  }
}

/**
 * Draws each control's outline and ref number. Returns the numbers that were drawn, which leaves
 * out controls that are scrolled out of their panes.
 * @param {[number, number][]} marks Pairs of an element's id and its ref number.
 */
export async function annotate(marks) {
  const root = document.createDocumentFragment();
  const controls = marks.flatMap(([id, number]) => {
    const el = elementIfAlive(id);
    return el ? [{ surface: clickSurfaceOf(el), number }] : [];
  });
  const seen = await measureClipping(controls.map(({ surface }) => surface));
  const drawn = [];
  for (const { surface, number } of controls) {
    const [box] = boxesOf(surface);
    const entry = seen.get(surface);
    if (!box || (entry?.boundingClientRect.width && !entry.isIntersecting)) continue;
    drawn.push(number);
    const mark = document.createElement("div");
    const tag = document.createElement("div");
    mark.style.cssText = [
      "position:absolute",
      "outline:2px solid #e0115f",
      `left:${box.x + scrollX}px`,
      `top:${box.y + scrollY}px`,
      `width:${box.width}px`,
      `height:${box.height}px`,
    ].join(";");
    tag.style.cssText = [
      "position:absolute",
      "left:-2px",
      `${box.top < 14 ? "top" : "bottom"}:100%`,
      "padding:0 3px",
      "background:#e0115f",
      "color:#fff",
      "font:bold 11px/13px sans-serif",
      "white-space:nowrap",
      "z-index:1",
    ].join(";");
    tag.textContent = `e${number}`;
    mark.append(tag);
    root.append(mark);
  }
  addLayer().append(root);
  return drawn;
}
