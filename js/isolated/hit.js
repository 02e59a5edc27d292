// What the pointer would hit at a point, and which frame each iframe element holds.

/** @typedef {{x: number, y: number}} Point */

/** Places to try in a box, as fractions of its size, the centre first. */
const SPOTS = [[0.5, 0.5], [0.25, 0.5], [0.75, 0.5], [0.5, 0.2], [0.5, 0.8], [0.08, 0.15], [0.92, 0.15], [0.08, 0.85], [0.92, 0.85]];

/** Whether an event on `hit` reaches the target: through its content, its label or the button around it. @param {Element | null} hit @param {Element} el */
function reaches(hit, el) {
  if (!hit) return false;
  if (isWithin(hit, el)) return true;
  if ("labels" in el && labelsOf(el).some((label) => isWithin(hit, label))) return true;
  if (el instanceof HTMLLabelElement && hit === el.control) return true;
  const around = !isControl(el) && closestWhere(el, (ancestor) => isA(ancestor, "button, a[href], [role=button], [role=link]"));
  return around ? isWithin(hit, around) : false;
}

/** Whether the hit is on another control inside the target, such as the Delete button in the middle of a card. @param {Element} hit @param {Element} el */
function isOnInnerControl(hit, el) {
  const control = closestWhere(hit, (ancestor) => ancestor === el || isControl(ancestor));
  return control !== null && control !== el && !isWithin(el, control);
}

/** A point in the viewport that hits the element, or else what is in the way. @param {Element} el @param {Element} surface @returns {{point?: Point, cover?: Element | null}} */
function findSpot(el, surface) {
  let cover, fallback;
  for (const box of boxesOf(surface).slice(0, 5)) {
    const [left, top] = [Math.max(box.left, 0), Math.max(box.top, 0)];
    const [width, height] = [Math.min(box.right, innerWidth) - left, Math.min(box.bottom, innerHeight) - top];
    if (width < 1 || height < 1) continue;
    for (const [across, down] of SPOTS) {
      const point = { x: left + width * across, y: top + height * down };
      const hit = elementAt(point.x, point.y);
      if (!hit || !reaches(hit, el)) cover ??= hit;
      else if (isOnInnerControl(hit, el)) fallback ??= point;
      else return { point };
    }
  }
  fallback ??= outlineOf(surface).find(({ x, y }) => reaches(elementAt(x, y), el));
  return fallback ? { point: fallback } : { cover };
}

/** Points along a shape that may fill little of its box, as a chart's line or ring does. @param {Element} el @returns {Point[]} */
function outlineOf(el) {
  if (!(el instanceof SVGGeometryElement) || !el.getClientRects().length) return [];
  const [length, matrix] = [el.getTotalLength(), el.getScreenCTM()];
  if (!length || !matrix) return [];
  return [0.5, 0.3, 0.7, 0.1, 0.9].map((part) => {
    const { x, y } = el.getPointAtLength(length * part).matrixTransform(matrix);
    return { x, y };
  });
}

/** The iframe elements by the frame that each holds. @type {Map<string, WeakRef<Element>>} */
const owners = new Map();

/** @param {Element} el @param {string} frame */
function adoptFrame(el, frame) {
  frameIds.set(el, frame);
  owners.set(frame, new WeakRef(el));
}

/** @param {string} frame */
function ownerOf(frame) {
  const owner = owners.get(frame)?.deref();
  if (!owner?.isConnected) throw new Refusal("TARGET_NOT_FOUND", "its frame has left the page");
  return owner;
}
