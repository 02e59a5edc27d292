// Which pane a wheel would move, and where it has got to.

/** @typedef {"x" | "y"} Axis */

function pagePane() {
  return document.scrollingElement ?? document.documentElement;
}

/** @param {Element} el @param {Axis} axis */
function canScroll(el, axis) {
  const room = axis === "y" ? el.scrollHeight - el.clientHeight : el.scrollWidth - el.clientWidth;
  if (room < 2) return false;
  /** @param {Element} of */
  const overflow = (of) => getComputedStyle(of)[axis === "y" ? "overflowY" : "overflowX"];
  // The root's overflow, or else the body's, is the viewport's.
  const root = overflow(document.documentElement);
  if (el === pagePane()) return !/hidden|clip/.test(root === "visible" && document.body ? overflow(document.body) : root);
  return /auto|scroll/.test(overflow(el)) && el !== document.documentElement && (el !== document.body || root !== "visible");
}

/** @param {Element} el */
function shownArea(el) {
  const box = el.getBoundingClientRect();
  return Math.max(0, Math.min(box.right, innerWidth) - Math.max(box.left, 0)) * Math.max(0, Math.min(box.bottom, innerHeight) - Math.max(box.top, 0));
}

/** The largest pane on screen that scrolls. @param {Element | Document} root @param {Axis} axis */
function largestPane(root, axis) {
  const panes = descendantsOf(root).filter((el) => el !== pagePane() && canScroll(el, axis) && isVisible(el) && shownArea(el) > 0);
  return panes.sort((a, b) => shownArea(b) - shownArea(a)).at(0) ?? null;
}

/** @param {Element | null} el @param {Axis} axis */
function paneAround(el, axis) {
  return closestWhere(el, (ancestor) => ancestor !== pagePane() && canScroll(ancestor, axis));
}

/**
 * The pane to scroll: the one asked for, the one under a pointer that was placed, a modal's, or the page's main one.
 * @param {number | null} id @param {Axis} axis @param {Point | null} pointer
 * @returns {{frame?: string, id: number | null, wheel: Point | null}} `wheel` is a point where the wheel turns this pane and no other.
 */
function choosePane(id, axis, pointer) {
  const target = id === null ? null : element(id);
  const centre = elementAt(pointer?.x ?? innerWidth / 2, pointer?.y ?? innerHeight / 2);
  const page = canScroll(pagePane(), axis) ? pagePane() : null;
  let pane;
  if (target) {
    pane = canScroll(target, axis) ? target : (largestPane(target, axis) ?? paneAround(target, axis) ?? (target === document.body ? page : null));
  } else {
    const modal = topModal([...document.querySelectorAll(MODAL)]);
    const under = paneAround(centre, axis);
    pane = under && (pointer || shownArea(under) > (innerWidth * innerHeight) / 4) ? under : ((modal && largestPane(modal, axis)) ?? page ?? largestPane(document, axis));
  }
  const holder = target ?? (pane && !pointer ? null : centre);
  const frame = holder && frameIds.get(holder);
  if (frame) return { frame, id: pane && hold(pane), wheel: null };
  if (!pane) return { id: null, wheel: target ? null : { x: innerWidth / 2, y: innerHeight / 2 } };
  const box = pane === page ? new DOMRect(0, 0, innerWidth, innerHeight) : pane.getBoundingClientRect();
  const wheel = SPOTS.map(([across, down]) => ({ x: box.x + box.width * across, y: box.y + box.height * down })).find(({ x, y }) => {
    const hit = elementAt(x, y);
    return hit && !isA(hit, "iframe, frame, canvas, input") && (paneAround(hit, axis) ?? page) === pane;
  });
  return { id: hold(pane), wheel: wheel ?? null };
}

/** @param {number} id @param {Axis} axis */
function scrollPosition(id, axis) {
  const pane = element(id);
  const length = axis === "y" ? pane.scrollHeight - pane.clientHeight : pane.scrollWidth - pane.clientWidth;
  // A right-to-left or bottom-up pane counts from 0 downwards.
  const { direction, flexDirection } = getComputedStyle(pane);
  const reversed = axis === "y" ? flexDirection === "column-reverse" : direction === "rtl";
  const page = axis === "y" ? pane.clientHeight : pane.clientWidth;
  return { x: Math.round(pane.scrollLeft), y: Math.round(pane.scrollTop), least: reversed ? -length : 0, most: reversed ? 0 : length, page };
}

/** @param {number} id @param {Axis} axis @param {number} to */
async function scrollPane(id, axis, to) {
  element(id).scrollTo({ [axis === "y" ? "top" : "left"]: to, behavior: "instant" });
  await nextFrame();
}

/** Waits for a turn of the wheel to arrive, or to stop short. @param {number} id @param {Axis} axis @param {number} to */
async function awaitScroll(id, axis, to) {
  const at = () => scrollPosition(id, axis)[axis];
  for (let still = 0, frames = 0; still < 6 && frames < 120 && Math.abs(at() - to) > 1; frames++) {
    const before = at();
    await nextFrame();
    still = at() === before ? still + 1 : 0;
  }
  await nextFrame();
}

/** The compositor scrolls first, and tells the page a frame later. */
async function awaitWheel() {
  for (let frames = 0; frames < 3; frames++) await nextFrame();
}

/** @param {number} id */
async function reveal(id) {
  requireVisible(element(id));
  const surface = surfaceOf(element(id));
  surface.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  await comeToRest(surface);
  if (!boxesOf(surface).some(isInViewport)) throw coveredBy(null, surface);
}
