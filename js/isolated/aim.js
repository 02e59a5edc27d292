// Where to put the pointer so that it lands on an element.

/** @param {Element} el */
function requireVisible(el) {
  if (el instanceof HTMLOptionElement && !isVisible(el)) {
    const hint = `Use the select command on its list: select TARGET ${JSON.stringify(el.label)}`;
    throw new Refusal("NOT_ACTIONABLE", "it is an option of a closed <select>", { hint, permanent: true });
  }
  if (!isVisible(surfaceOf(el))) throw new Refusal("NOT_ACTIONABLE", `${describe(el)} is hidden`, { hint: "Open the menu, tab or dialog that holds it first." });
}

/** @param {Element} el */
function requireEnabled(el) {
  const control = (el instanceof HTMLLabelElement && el.control) || closestWhere(el, (ancestor) => isControl(ancestor)) || el;
  if (isDisabled(control)) {
    throw new Refusal("NOT_ACTIONABLE", `${describe(control)} is disabled`, { hint: "The page may enable it once its form is complete." });
  }
}

/** Names the layer that a hit belongs to, not the word in it. Scrolling another way may help. @param {Element | null | undefined} cover @param {Element} el */
function coveredBy(cover, el) {
  const cause = "obstructed";
  /** @param {string} why */
  const refuse = (why, hint = "Close or dismiss what covers it first.") => new Refusal("NOT_ACTIONABLE", `${describe(el)} ${why}`, { hint, cause });
  if (!cover) return refuse("is outside the viewport, and scrolling does not bring it in", "Open the menu or panel that holds it first.");
  if (el.closest("[inert]")) return refuse("is inert");
  if (getComputedStyle(el).pointerEvents === "none") return refuse("takes no pointer events", "The page may be showing it as disabled.");
  const layer = closestWhere(cover, (ancestor) => !isWithin(el, ancestor) && /fixed|sticky/.test(getComputedStyle(ancestor).position));
  return refuse(`is covered by ${describe(layer ?? cover)}`);
}

/** Whether an animation that will end is moving or resizing the element. @param {Element} el */
function isAnimating(el) {
  const root = /** @type {Document | ShadowRoot} */ (el.getRootNode());
  return [...new Set([document, root])].flatMap((scope) => scope.getAnimations()).some(({ playState, effect }) => {
    if (playState !== "running" || !(effect instanceof KeyframeEffect) || !effect.target || !isWithin(el, effect.target)) return false;
    const moves = effect.getKeyframes().flatMap(Object.keys).some((name) => /^(trans|scale|rotate|top|left|right|bottom|inset|margin|padding|grid)|idth$|eight$/.test(name));
    return moves && effect.getComputedTiming().endTime !== Infinity;
  });
}

/** Waits until the element rests for a frame. One that never rests is aimed at anyway: the guard catches a miss. @param {Element} el */
async function comeToRest(el) {
  const place = () => JSON.stringify(el.getBoundingClientRect());
  const giveUp = performance.now() + 1000;
  await nextFrame();
  for (let before = ""; (before !== place() || isAnimating(el)) && performance.now() < giveUp; ) {
    before = place();
    await nextFrame();
  }
}

/** The last aim avoided the controls inside its target, so one that takes the press has appeared on hover. */
let aimedAtContent = false;

/**
 * Brings the element into view and picks the point for the pointer.
 * @param {number} id
 * @param {{align: ScrollLogicalPosition | null, enabled: boolean, force: boolean, careful: boolean, gesture: Gesture | null}} how
 *   `careful` follows a miss: motion by script shows in no list of animations. A `gesture` also sets the guard.
 * @returns {Promise<Point>}
 */
async function aim(id, how) {
  const el = element(id);
  requireVisible(el);
  if (how.enabled && !how.force) requireEnabled(el);
  const surface = surfaceOf(el);
  if (how.align) {
    const boxed = closestWhere(surface, (ancestor) => ancestor.getClientRects().length) ?? surface;
    boxed.scrollIntoView({ block: how.align, inline: how.align, behavior: "instant" });
  }
  if (how.align || how.careful || isAnimating(surface)) await comeToRest(surface);
  const { point, cover } = findSpot(element(id), surface);
  aimedAtContent = point !== undefined && !isOnInnerControl(elementAt(point.x, point.y) ?? el, el);
  if (point && how.gesture) armGuard(el, how.gesture);
  if (point) return point;
  const box = boxesOf(surface).find(isInViewport);
  const centre = box && { x: box.x + box.width / 2, y: box.y + box.height / 2 };
  if (how.force && centre && isOnScreen(new DOMRect(centre.x, centre.y, 1, 1), surface)) return centre;
  throw coveredBy(cover, el);
}

/** Where a child frame's viewport lies in ours, inside its border and padding. @param {string} frame */
function framePlace(frame) {
  const owner = /** @type {HTMLElement} */ (ownerOf(frame));
  const [box, style] = [owner.getBoundingClientRect(), getComputedStyle(owner)];
  const scale = owner.offsetWidth ? box.width / owner.offsetWidth : 1;
  const x = box.x + (owner.clientLeft + Number.parseFloat(style.paddingLeft)) * scale;
  return { x, y: box.y + (owner.clientTop + Number.parseFloat(style.paddingTop)) * scale, scale };
}

/** Carries a point from a child frame into this one, where it must hit that frame. @param {string} frame @param {Point} inner @param {{force: boolean, careful: boolean}} how @returns {Promise<Point>} */
async function aimThrough(frame, inner, how) {
  const owner = ownerOf(frame);
  if (how.careful || isAnimating(owner)) await comeToRest(owner);
  const place = framePlace(frame);
  const point = { x: place.x + inner.x * place.scale, y: place.y + inner.y * place.scale };
  const hit = elementAt(point.x, point.y);
  if (hit !== owner && !(how.force && hit)) throw coveredBy(hit, owner);
  return point;
}
