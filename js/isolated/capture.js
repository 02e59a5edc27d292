// Prepares the page for a picture, and puts it back afterwards.

/** What has to be undone after the picture. @type {(() => void)[]} */
let undo = [];

function pageSize() {
  // A body that scrolls by itself is a pane, whose content is not drawn beyond its box.
  const { scrollWidth, scrollHeight } = document.scrollingElement ?? document.documentElement;
  // On a phone that zooms out to fit a page, its width is rounded up to a pixel that is not there.
  const seen = Math.round(visualViewport?.width ?? innerWidth);
  return { width: scrollWidth <= seen + 1 ? seen : scrollWidth, height: Math.max(innerHeight, scrollHeight) };
}

/** Set once a frame did not come in time, so that a document that draws none is waited for only once. */
let undrawn = false;

/** Like `nextFrame`, but patient: on a busy machine, going on without a frame leaves a hole in the picture. */
function drawnFrame() {
  if (undrawn) return nextFrame();
  return new Promise((resolve) => {
    const timer = setTimeout(() => resolve((undrawn = true)), 2000);
    requestAnimationFrame(() => resolve(clearTimeout(timer)));
  });
}

/** The animations that ran before the page was scrolled for its picture. @type {Set<Animation> | null} */
let ownAnimations = null;

/** Notes what scrolling an element into view is about to change. @param {Element | null} innermost */
function rememberScroll(innermost) {
  ownAnimations ??= new Set(document.getAnimations());
  for (let pane = innermost; pane; pane = parentOf(pane)) {
    const [scroller, left, top] = [pane, pane.scrollLeft, pane.scrollTop];
    undo.push(() => scroller.scrollTo({ left, top, behavior: "instant" }));
  }
}

/** Overrides a style without touching the element's attributes. @param {Element} el @param {string} property @param {string} value */
function restyle(el, property, value) {
  const override = el.animate({ [property]: [value, value] }, { fill: "forwards" });
  undo.push(() => override.cancel());
}

/** Scrolls over a stretch of the page, so that whatever loads on sight begins to, and ends at the top. @param {number} from @param {number} to */
async function sweep(from, to) {
  const stride = Math.max(innerHeight, (to - from) / 100);
  for (let top = from; top < to; top += stride) {
    scrollTo({ top, behavior: "instant" });
    await drawnFrame();
  }
  // Observers hear of a frame only after it is drawn.
  await drawnFrame();
  // Fixed and sticky bars are drawn where the viewport is, which must not be across the middle of the picture.
  scrollTo({ top: 0, behavior: "instant" });
  await drawnFrame();
}

/** Brings in the lazy content below a height. Gives the height reached, or null if the page ends there. @param {number} from */
async function showLazyContent(from) {
  if (pageSize().height <= from) return null;
  rememberScroll(document.scrollingElement);
  for (const el of descendantsOf(document)) {
    if (getComputedStyle(el).contentVisibility === "auto") restyle(el, "contentVisibility", "visible");
    if (!isA(el, "img[loading=lazy i], iframe[loading=lazy i]")) continue;
    const was = el.getAttribute("loading") ?? "lazy";
    el.setAttribute("loading", "eager");
    undo.push(() => el.setAttribute("loading", was));
  }
  const { height } = pageSize();
  if (height > innerHeight) await sweep(from, height);
  return height;
}

/** Another origin's frame is drawn only while in the viewport. These are the strips of such frames that lie below it. */
function undrawnStrips() {
  // A strip in the middle of the viewport is clear of the bars fixed to its edges.
  const most = Math.ceil(innerHeight * 0.6);
  return descendantsOf(document).flatMap((el) => {
    const frame = frameIds.get(el);
    if (!frame || !(el instanceof HTMLIFrameElement) || el.contentDocument || !isVisible(el)) return [];
    const box = el.getBoundingClientRect();
    if (box.bottom <= innerHeight || box.width < 8 || box.height < 8 || box.right <= 0 || box.left >= innerWidth) return [];
    const [x, top, width, height] = [Math.max(0, box.x + scrollX), box.y + scrollY, box.width, box.height].map(Math.round);
    return Array.from({ length: Math.ceil(height / most) }, (_, index) => (
      { frame, area: { x, y: top + index * most, width, height: Math.min(most, height - index * most) } }
    ));
  });
}

/** @typedef {{x: number, y: number, width: number, height: number}} Area */

/** Lays pictures over parts of the page. A canvas needs no leave from the page's security policy. @param {[Area, string][]} patches PNGs in Base64. */
async function layOver(patches) {
  const root = addLayer();
  for (const [{ x, y, width, height }, data] of patches) {
    const image = await createImageBitmap(new Blob([Uint8Array.from(atob(data), (byte) => byte.charCodeAt(0))]));
    const canvas = Object.assign(document.createElement("canvas"), { width: image.width, height: image.height });
    canvas.getContext("2d")?.drawImage(image, 0, 0);
    canvas.style.cssText = `position:absolute;left:${x}px;top:${y}px;width:${width}px;height:${height}px`;
    root.append(canvas);
  }
  scrollTo({ top: 0, behavior: "instant" });
  await drawnFrame();
}

/** Waits for fonts, hides the caret, and measures the page. @param {[Area, string][]} patches */
async function prepareCapture(patches) {
  if (patches.length) await layOver(patches);
  if (window !== window.top) await drawnFrame().then(drawnFrame);
  // What fades in on sight is shown as it ends.
  for (const animation of ownAnimations ? document.getAnimations() : []) {
    const ends = animation.playState === "running" && animation.playbackRate > 0 && animation.effect?.getComputedTiming().endTime !== Infinity;
    if (ends && animation.timeline === document.timeline && !ownAnimations?.has(animation)) animation.finish();
  }
  if (document.fonts.status === "loading") await Promise.race([document.fonts.ready, new Promise((resolve) => setTimeout(resolve, 2000))]);
  const focused = focusedElement();
  if (focused && isTextField(focused)) restyle(focused, "caretColor", "transparent");
  const size = pageSize();
  const pane = size.height <= innerHeight ? paneAround(elementAt(innerWidth / 2, innerHeight / 2), "y") : null;
  const view = visualViewport;
  return {
    page: { x: 0, y: 0, ...size },
    view: { x: view?.pageLeft ?? scrollX, y: view?.pageTop ?? scrollY, width: view?.width ?? innerWidth, height: view?.height ?? innerHeight },
    strips: size.height > innerHeight ? undrawnStrips() : [],
    density: devicePixelRatio,
    zoom: view?.scale ?? 1,
    pane: pane && `${describe(pane).replace(/ ".*/, "")} scrolls ${pane.scrollHeight} px of content`,
  };
}

/** What the panes around elements let through of each. A frame that is not being drawn tells nothing. @param {Element[]} elements @param {string} rootMargin */
async function unclipped(elements, rootMargin = "1000000px") {
  /** @type {IntersectionObserverEntry[]} */
  const entries = [];
  const observer = new IntersectionObserver((more) => entries.push(...more), { root: document, rootMargin });
  for (const el of elements) observer.observe(el);
  await (window === window.top ? drawnFrame().then(drawnFrame) : nextFrame().then(nextFrame));
  entries.push(...observer.takeRecords());
  observer.disconnect();
  return new Map(entries.map((entry) => [entry.target, entry]));
}

/** Hides the fixed and sticky bars that lie over an element's upper or lower edge. @param {Element} el */
function uncover(el) {
  const box = el.getBoundingClientRect();
  if (!isInViewport(box)) return;
  const x = (Math.max(box.left, 0) + Math.min(box.right, innerWidth)) / 2;
  for (const y of [Math.max(box.top, 0) + 1, Math.min(box.bottom, innerHeight) - 1]) {
    const bar = closestWhere(elementAt(x, y), (over) => ["fixed", "sticky"].includes(getComputedStyle(over).position));
    if (bar && !isWithin(el, bar) && !isWithin(bar, el) && bar.getBoundingClientRect().height < innerHeight / 2) restyle(bar, "opacity", "0");
  }
}

/**
 * Scrolls an element into view for its picture. Gives the part of it that its pane or frame shows, if that is not all.
 * @param {number | string} which An element's id, or a frame's for the element that holds it.
 * @param {Area} [strip] The part of the page to centre instead.
 * @returns {Promise<Area | null>} Relative to the element's corner.
 */
async function showElement(which, strip) {
  const el = typeof which === "string" ? ownerOf(which) : element(which);
  if (strip) {
    scrollTo({ top: strip.y + (strip.height - innerHeight) / 2, behavior: "instant" });
    return drawnFrame().then(drawnFrame).then(() => null);
  }
  requireVisible(el);
  if (!el.getClientRects().length) {
    throw new Refusal("NOT_ACTIONABLE", `${describe(el)} has no box of its own`, { permanent: true, hint: "Name an element inside it or around it." });
  }
  rememberScroll(el);
  const tall = el.getBoundingClientRect().height > innerHeight;
  el.scrollIntoView({ block: tall ? "start" : "center", inline: "nearest", behavior: "instant" });
  await comeToRest(el);
  const isTop = window === window.top;
  if (tall && isTop && typeof which === "number") await sweep(scrollY, scrollY + el.getBoundingClientRect().height);
  uncover(el);
  const seen = (await unclipped([el], isTop ? undefined : "0px")).get(el);
  if (!seen?.intersectionRatio || seen.intersectionRatio > 0.98) return null;
  const [whole, part] = [seen.boundingClientRect, seen.intersectionRect];
  return { x: part.x - whole.x, y: part.y - whole.y, width: part.width, height: part.height };
}

/** A place to draw in the page's coordinates: in the top layer, where no style of the page reaches. */
function addLayer() {
  const layer = document.createElement("browse-marks");
  layer.popover = "manual";
  layer.style.cssText = "all:initial;position:absolute;left:0;top:0;width:0;height:0;overflow:visible;pointer-events:none";
  document.documentElement.append(layer);
  layer.showPopover();
  undo.push(() => layer.remove());
  return layer.attachShadow({ mode: "closed" });
}

/** Draws each control's outline and ref number, and gives the numbers drawn. @param {[number, number][]} marks Pairs of id and ref. */
async function annotate(marks) {
  const root = document.createDocumentFragment();
  const controls = marks.flatMap(([id, number]) => {
    const el = held.get(id)?.deref();
    return el ? [{ surface: surfaceOf(el), number }] : [];
  });
  const seen = await unclipped(controls.map(({ surface }) => surface));
  const drawn = [];
  for (const { surface, number } of controls) {
    const [[box], entry] = [boxesOf(surface), seen.get(surface)];
    if (!box || (entry?.boundingClientRect.width && !entry.isIntersecting)) continue;
    drawn.push(number);
    const [mark, tag] = [document.createElement("div"), document.createElement("div")];
    mark.style.cssText = `position:absolute;outline:2px solid #e0115f;left:${box.x + scrollX}px;top:${box.y + scrollY}px;width:${box.width}px;height:${box.height}px`;
    tag.style.cssText = `position:absolute;left:-2px;${box.top < 14 ? "top" : "bottom"}:100%;padding:0 3px;background:#e0115f;color:#fff;font:bold 11px/13px sans-serif;white-space:nowrap;z-index:1`;
    tag.textContent = `e${number}`;
    mark.append(tag);
    root.append(mark);
  }
  addLayer().append(root);
  return drawn;
}

function restorePage() {
  for (const step of undo.toReversed()) step();
  undo = [];
  ownAnimations = null;
  undrawn = false;
}
