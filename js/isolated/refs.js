// Numbers by which the caller names elements, and what each listed control meant when it was shown.

/** @type {Map<number, WeakRef<Element>>} */
const held = new Map();
/** @type {WeakMap<Element, number>} */
const handles = new WeakMap();
/** @type {FinalizationRegistry<number>} */
const collected = new FinalizationRegistry((id) => held.delete(id));
let lastId = 0;

/**
 * @typedef {object} Meaning
 * @property {number} id
 * @property {string} role
 * @property {string} name
 * @property {Row} [row] Its `in=`, or else the row that it is in: a list's only row can be reused too.
 * @property {boolean} rowShown
 */

/** @type {WeakMap<Element, Meaning>} */
const meanings = new WeakMap();

/** The control that the last action was on, whose name that action may change. @type {Element | null} */
let actedOn = null;

/** @param {Element} el */
function newId(el) {
  held.set(++lastId, new WeakRef(el));
  collected.register(el, lastId);
  return lastId;
}

/** @param {Element} el */
function hold(el) {
  if (!handles.has(el)) handles.set(el, newId(el));
  return /** @type {number} */ (handles.get(el));
}

/** @param {number} id */
function element(id) {
  const el = held.get(id)?.deref();
  if (!el?.isConnected) throw new Refusal("TARGET_NOT_FOUND", "the page keeps replacing the element");
  return el;
}

/** The element, or the whole document for no id. @param {number | null} id */
function scopeOf(id) {
  const root = id === null ? (document.body ?? document.documentElement) : element(id);
  if (!root) throw new Refusal("TARGET_NOT_FOUND", "the document is still empty");
  return root;
}

/** The id for a listed control: the one it had, while it means the same. @param {Item} item */
function remember(item) {
  const { el, role, name, row } = item;
  let meaning = meanings.get(el);
  if (!meaning || changeOf(el, meaning, role, name)) meaning = { id: newId(el), role, name, rowShown: false };
  if (row || !meaning.row) Object.assign(meaning, { row: row ?? recordRow(el), rowShown: Boolean(row) });
  meaning.name = name;
  meanings.set(el, meaning);
  return meaning.id;
}

/** A link's address already says which record it is for. @param {Element} el */
function recordRow(el) {
  return el.localName === "a" || !el.closest("tr, li, [role=row]") ? undefined : rowReadings(el)[0];
}

/** How a control differs from what was shown; empty if it does not. @param {Element} el @param {Meaning} was @param {string} role @param {string} name */
function changeOf(el, was, role, name) {
  const ownDoing = el === actedOn;
  if (role !== was.role || (name !== was.name && !ownDoing)) return `it is now [${role}] ${name}`;
  const row = was.row && (was.rowShown || !ownDoing) ? rowText(el, was.row.path) : undefined;
  return row === undefined || row === was.row?.text ? "" : `its row was ${JSON.stringify(was.row?.text)} and is now ${JSON.stringify(row)}`;
}

/** The role and name that a snapshot would give the control now. @param {Element} el @param {Meaning} was */
function currentLine(el, was) {
  const role = roleOf(el);
  if (isControl(el, role)) return { role, name: nameOf(el, role) };
  if (!isVisible(el)) return was;
  return new Outline(el).lines.find(([item]) => item.el === el && item.control)?.[0] ?? was;
}

/** The element behind a ref, unless the ref has gone stale. @param {number} id */
function recall(id) {
  const el = held.get(id)?.deref();
  const was = el && meanings.get(el);
  /** @param {string} why */
  const stale = (why) => new Refusal("STALE_REF", why, { permanent: true });
  if (!el?.isConnected || !was) throw stale("its element has left the page");
  if (was.id !== id) throw stale(`its element is now [${was.role}] ${was.name}, under another ref`);
  const now = currentLine(el, was);
  const change = changeOf(el, was, now.role, now.name);
  if (change) throw stale(change);
  return { el, role: now.role, name: now.name, row: was.rowShown ? was.row?.text : undefined };
}

/** Keeps what the last action made of its own control, and gives the next one the same freedom. @param {Element | null} next */
function passAction(next) {
  const was = actedOn?.isConnected && meanings.get(actedOn);
  if (actedOn && was) {
    was.name = currentLine(actedOn, was).name;
    if (!was.rowShown) was.row = recordRow(actedOn);
  }
  actedOn = next && closestWhere(next, (el) => meanings.has(el));
}
