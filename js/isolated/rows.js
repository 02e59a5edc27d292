// `in="..."`: the text of the row or card that tells apart controls of one role and name.

/**
 * How to read a control's row again later.
 * @typedef {object} RowPath
 * @property {number} up Ancestors to climb.
 * @property {boolean} before Read what comes before that ancestor, not what is in it.
 * @property {number} take How many pieces of text.
 */

/** @typedef {{path: RowPath, text: string}} Row */

const ROW = "tr, li, article, fieldset, [role=row], [role=listitem], [role=article], [role=treeitem]";
const TITLE = "h1, h2, h3, h4, h5, h6, legend, [role=heading]";
const PIECES = 4;

/** A row of a table or a list, or one card of several. Its text would name a record that a control outside it is not for. */
const RECORD = "tr, li, [role=row], [role=listitem], [role=treeitem], article + article, article:has(+ article)";

/** A table inside a card may only lay it out, but rows that each have a button are records. @param {Element} row */
function isListedRow(row) {
  return row.querySelector("button") !== null && [row.previousElementSibling, row.nextElementSibling].some((other) => other?.querySelector("button"));
}

/**
 * The first few runs of text in some nodes, a title first. Buttons and the control itself say nothing about the row.
 * @param {Node[]} nodes @param {Element} control @param {boolean} [before] The nodes come before the control, not around it.
 */
function piecesOf(nodes, control, before) {
  /** @type {string[]} */
  const pieces = [];
  let run = "";
  let budget = 200;
  const close = () => {
    if (!run) return;
    const text = shorten(fold(run), 60);
    if (/[\p{L}\p{N}]/u.test(text) && !pieces.includes(text)) pieces.push(text);
    run = "";
  };
  /** @param {Node} node */
  const visit = (node) => {
    if (pieces.length >= PIECES || budget-- < 0) return;
    if (node instanceof Text) run += node.data;
    if (!(node instanceof Element)) return;
    const namesIt = node instanceof HTMLLabelElement && node.control === control;
    if (node === control || namesIt || OPAQUE.has(node.localName) || isA(node, "button, [role=button], [aria-hidden=true]")) return close();
    const { display, visibility } = getComputedStyle(node);
    if (display === "none" || visibility !== "visible") return;
    const isRecord = before ? isA(node, RECORD) : display === "table-row" && node !== first && isListedRow(node) && !isWithin(control, node);
    if (isRecord && node !== first) return close();
    const apart = !isInline(display) || node.localName === "a" || node.localName === "br";
    if (apart) close();
    childrenOf(node).forEach(visit);
    if (apart) close();
  };
  const [first] = nodes;
  const title = nodes.length === 1 && first instanceof Element && first.localName !== "tr" && first.querySelector(TITLE);
  const record = before && title && title.closest(RECORD);
  if (title && !title.contains(control) && (!record || record.contains(first))) visit(title);
  nodes.forEach(visit);
  close();
  return pieces;
}

/** @param {Element} control @param {number} up @param {boolean} before */
function piecesAt(control, up, before) {
  /** @type {Element | null} */
  let scope = control;
  for (let level = 0; level < up && scope; level++) scope = parentOf(scope);
  if (!scope) return [];
  if (!before) return piecesOf([scope], control);
  // In a flat run such as heading, text, button, heading, text, button, the nearest title wins over the nearest text.
  /** @type {string[]} */
  let nearest = [];
  let passed = false;
  for (let node = scope.previousSibling, steps = 0; node && steps < 12; node = node.previousSibling, steps++) {
    if (node instanceof Element && isA(node, TITLE)) return piecesOf([node], control);
    if (node instanceof Element && passed && (node.localName === control.localName || node.querySelector(control.localName))) break;
    if (!nearest.length) nearest = piecesOf([node], control, true);
    passed ||= nearest.length > 0 || (node instanceof Element && node.querySelector(RECORD) !== null);
  }
  return nearest;
}

/** @param {Element} control @param {RowPath} path */
function rowText(control, path) {
  return piecesAt(control, path.up, path.before).slice(0, path.take).join(" ");
}

/** Ever longer readings of one scope. A bare number may be a position, so the shortest has a word in it. @param {Element} control @param {number} up @param {boolean} before @returns {Row[]} */
function readings(control, up, before) {
  const pieces = piecesAt(control, up, before);
  const rows = pieces.map((_, index) => ({ path: { up, before, take: index + 1 }, text: pieces.slice(0, index + 1).join(" ") }));
  return rows.slice(Math.max(0, pieces.findIndex((piece) => /\p{L}/u.test(piece))));
}

/** How many ancestors up the first one that passes is; 0 if none does. @param {Element} el @param {(ancestor: Element) => unknown} test */
function levelsTo(el, test) {
  let up = 1;
  for (let ancestor = parentOf(el); ancestor && ancestor !== document.body; ancestor = parentOf(ancestor), up++) {
    if (test(ancestor)) return up;
  }
  return 0;
}

/** The readings of the table row or list item that a control is in. @param {Element} control */
function rowReadings(control) {
  const up = levelsTo(control, (ancestor) => isA(ancestor, ROW));
  return up ? readings(control, up, false) : [];
}

/** Gives each of some twins the shortest text that no other has, or failing that its row's. @param {Element[]} twins @returns {(Row | undefined)[]} */
function tellApart(twins) {
  /** @type {Map<Element, number>} */
  const holds = new Map();
  for (const twin of twins) {
    for (let ancestor = parentOf(twin); ancestor && holds.get(ancestor) !== 2; ancestor = parentOf(ancestor)) {
      holds.set(ancestor, (holds.get(ancestor) ?? 0) + 1);
    }
  }
  /** The largest box around a twin that holds no other. @param {Element} twin */
  const own = (twin) => {
    let up = 0;
    for (let ancestor = parentOf(twin); ancestor && holds.get(ancestor) === 1; ancestor = parentOf(ancestor)) up++;
    return up;
  };
  /** @type {((twin: Element) => Row[])[]} */
  const sources = [rowReadings, (twin) => readings(twin, own(twin), false), (twin) => readings(twin, own(twin), true)];
  /** @type {(Row | undefined)[]} */
  const chosen = twins.map(() => undefined);
  const taken = new Set();
  let open = twins.map((_, index) => index);
  for (const source of sources) {
    const options = new Map(open.map((index) => [index, source(twins[index])]));
    for (let length = 0; length < PIECES && open.length; length++) {
      /** @param {number} index */
      const reading = (index) => options.get(index)?.slice(0, length + 1).at(-1);
      const byText = Map.groupBy(open, (index) => reading(index)?.text);
      open = open.filter((index) => {
        const row = reading(index);
        const unique = row && byText.get(row.text)?.length === 1 && !taken.has(row.text);
        if (unique) taken.add(row.text);
        if (unique || !chosen[index]) chosen[index] = row;
        return !unique;
      });
    }
  }
  return chosen;
}

/**
 * Whether a control is in the row that a target names, though it may have lost the twins that it had.
 * Only a row's leading text counts: a name in a later cell, such as a manager's, must not pick the row.
 * @param {Element} control @param {string} wanted In lower case.
 */
function isInRow(control, wanted) {
  const most = levelsTo(control, (ancestor) => isA(ancestor, ROW)) || Math.min(8, levelsTo(control, (ancestor) => parentOf(ancestor) === document.body));
  for (let up = 0; up <= most; up++) {
    for (const before of up === most && up > 0 ? [false] : [false, true]) {
      const pieces = piecesAt(control, up, before).map((piece) => piece.toLowerCase());
      const starts = [0, Math.max(0, pieces.findIndex((piece) => /\p{L}/u.test(piece)))];
      if (starts.some((start) => pieces.some((_, end) => pieces.slice(start, end + 1).join(" ") === wanted))) return true;
    }
  }
  return false;
}
