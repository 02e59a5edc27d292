// The outline as the lines of a snapshot.

/**
 * @typedef {object} Line
 * @property {number} depth
 * @property {string} role
 * @property {string} name
 * @property {number} [id] Set on controls.
 * @property {string[]} [states]
 * @property {number} [level]
 * @property {string} [value]
 * @property {string[]} [options]
 * @property {string} [row]
 * @property {string} [hint]
 * @property {string} [url]
 * @property {string} [frame]
 * @property {boolean} [offscreen]
 * @property {number} [marked] The element asked about that it stands for.
 */

const MOST_OPTIONS = 20;

/** @param {number | null} scope @param {{urls: boolean, viewport: boolean, mark: number[], once: boolean}} wanted */
function snapshot(scope, wanted) {
  const outline = new Outline(scopeOf(scope));
  const marked = new Map(wanted.mark.map((id) => [lineElement(element(id)), id]));
  return outline.lines.map(([item, depth]) => {
    const { el, role, name } = item;
    /** @type {Line} */
    const line = { depth, role, name };
    // A ref that no step can use cannot go stale, so its meaning is not noted.
    if (item.control) line.id = wanted.once ? hold(el) : remember(item);
    if (item.control) describeControl(item, line, outline.modal);
    if (role === "heading") line.level = headingLevel(el);
    if (role === "progressbar" || role === "meter") line.value = shownValue(el, role) ?? undefined;
    if (role === "iframe") Object.assign(line, { frame: frameIds.get(el), states: isCovered(el, outline.modal) ? ["covered"] : [] });
    if (wanted.urls && role === "link" && "href" in el && typeof el.href === "string") line.url = shorten(el.href, 500);
    if (wanted.viewport) line.offscreen = !boxesOf(item.start ?? surfaceOf(el)).some((box) => isOnScreen(box, el));
    if (item.control && marked.size) line.marked = marked.get(el);
    return line;
  });
}

/** The element whose line stands for this one: the control around a piece of text. @param {Element} el */
function lineElement(el) {
  return closestWhere(el, (ancestor) => isControl(ancestor) || meanings.has(ancestor)) ?? el;
}

/** @param {Item} item @param {Line} line @param {Element | null} modal */
function describeControl(item, line, modal) {
  const { el, role, name } = item;
  const states = statesOf(el, role);
  if (isCovered(el, modal, item.box)) states.push("covered");
  if (states.length) line.states = states;
  const value = role === "link" || role === "clickable" ? null : shownValue(el, role);
  if (value && value !== name && fold(value)) line.value = shorten(value, 1000);
  const options = el instanceof HTMLSelectElement ? el.options : el instanceof HTMLInputElement ? el.list?.options : undefined;
  if (options?.length) {
    line.options = [...options].slice(0, MOST_OPTIONS).map((option) => shorten(fold(option.label || option.value), 80));
    if (options.length > MOST_OPTIONS) line.options.push(`… ${options.length - MOST_OPTIONS} more`);
  }
  if (item.row) line.row = item.row.text;
  if (!name && ["button", "link", "clickable"].includes(role)) line.hint = hintOf(el);
}

/** Whether a box shows in the viewport, and is not scrolled out of a pane. @param {DOMRect} box @param {Element} el */
function isOnScreen(box, el) {
  if (!isInViewport(box)) return false;
  const stop = closestWhere(el, (ancestor) => {
    const style = getComputedStyle(ancestor);
    if (style.position === "fixed" || ancestor === document.body) return true;
    if (!/auto|scroll/.test(style.overflow)) return false;
    const pane = ancestor.getBoundingClientRect();
    return box.bottom <= pane.top || box.top >= pane.bottom || box.right <= pane.left || box.left >= pane.right;
  });
  return !stop || stop === document.body || getComputedStyle(stop).position === "fixed";
}

/** @param {Element} el @param {Element | null} modal @param {DOMRect} [ownBox] */
function isCovered(el, modal, ownBox) {
  const surface = surfaceOf(el);
  const behind = modal !== null && !isWithin(el, modal);
  const box = (surface === el && ownBox) || surface.getBoundingClientRect();
  if (!isInViewport(box)) return behind && !el.closest("[role=listbox], [role=menu]");
  const spot = findSpot(el, surface);
  if (spot.point) return false;
  if (behind || el.closest("[inert]")) return true;
  // Not being hit is no cover for a control that is scrolled out of its pane or takes no pointer events.
  const root = /** @type {Document | ShadowRoot} */ (surface.getRootNode());
  return root.elementsFromPoint(box.x + box.width / 2, box.y + box.height / 2).includes(surface);
}
