// Ways to find an element again in another browser, for recordings.

/** A selector that matches only this element, through shadow roots. @param {Element} el @returns {string} */
function cssPath(el) {
  const id = el.getAttribute("id");
  // Frameworks number their ids afresh at each load.
  const steady = id && !/\d{3}|[:«_]r/.test(id) && selectCss(`#${CSS.escape(id)}`, document).length === 1;
  if (steady) return `#${CSS.escape(id)}`;
  if (el === document.body || el === document.documentElement) return el.localName;
  const parent = /** @type {Element | ShadowRoot} */ (el.parentNode);
  const kin = [...parent.childNodes].filter((node) => node.nodeName === el.nodeName);
  const own = CSS.escape(el.localName) + (kin.length > 1 ? `:nth-of-type(${kin.indexOf(el) + 1})` : "");
  return `${cssPath(parent instanceof ShadowRoot ? parent.host : parent)} > ${own}`;
}

/** Whether Playwright gives the element the role and the name that we do. @param {Item} item */
function hasStandardRole({ el, role, name }) {
  if (!(WIDGETS.has(role) || role === "heading") || name.endsWith("…") || el.closest("[aria-hidden=true]") || surfaceOf(el) !== el) return false;
  // It keeps an icon font's glyph in a name, and does not look into a closed root.
  const naming = { root: el, seen: new Set(), referenced: false, hiddenToo: false };
  if (fold(textAlternative(el, naming, role)) !== name || /** @type {ShadowRoot} */ (el.getRootNode()).mode === "closed") return false;
  return el.hasAttribute("role") || !(el.localName === "summary" || isEditingHost(el) || isA(el, "input[type=color]"));
}

/** An input's type, or else the element's tag. @param {Element} target */
function fieldOf(target) {
  const field = controlFor(target, (el) => isA(el, "input, select")) ?? target;
  return field instanceof HTMLInputElement ? field.type : field.localName;
}

/** `locatorOf` without a walk of the page, for a control that no other element shares its role and name with. @param {number} id */
function soleControl(id) {
  const el = element(id);
  const role = roleOf(el);
  if (!WIDGETS.has(role) || !isVisible(el)) return null;
  const name = nameOf(el, role);
  const isTwin = (/** @type {Element} */ other) => other !== el && roleOf(other) === role && nameOf(other, role) === name;
  if (!hasStandardRole({ el, role, name }) || descendantsOf(document).some(isTwin)) return null;
  return { role, name, standard: true, css: cssPath(el), field: fieldOf(el) };
}

/** @param {number} id */
function locatorOf(id) {
  const target = element(id);
  const items = new Outline(scopeOf(null)).lines.map(([item]) => item);
  const item = items.find(({ el, control, role }) => el === target && (control || role === "heading"));
  const twins = items.filter((other) => other.role === item?.role && other.name === item.name);
  const row = target.closest("tr, li");
  const text = item?.row?.text.toLowerCase();
  /** @param {Item} twin */
  const inRowWithText = (twin) => text && closestWhere(twin.el, (el) => el.localName === row?.localName && fold(el.textContent ?? "").toLowerCase().includes(text));
  const byRow = row && !row.hasAttribute("role") && item && inRowWithText(item) === row && twins.filter(inRowWithText).length === 1;
  return {
    role: item?.role, name: item?.name, row: item?.row?.text,
    standard: item !== undefined && hasStandardRole(item),
    rowRole: byRow ? roleOf(row) : undefined,
    nth: item && twins.length > 1 && !byRow ? twins.indexOf(item) : undefined,
    css: cssPath(surfaceOf(target)),
    field: fieldOf(target),
  };
}

const locating = {
  locatorOf, soleControl,
  /** @param {string} frame */
  framePath: (frame) => cssPath(ownerOf(frame)),
};
