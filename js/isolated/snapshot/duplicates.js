// Chooses the row labels that tell apart controls with the same role and name, which are called
// twins here. Rust numbers those that no label tells apart.
//
// A label must say what a control belongs to, and never name its neighbour. In a record, which is a
// row or one of several like cards, any text will do, and a link is often the record's title.
// Anywhere else only a title counts, or the plain text that leads up to the control.

import { areLevel, union } from "../aria/neighbours.js";
import { boxesOf } from "../dom/boxes.js";
import { matchesSelector, parentOf } from "../dom/tree.js";
import { hasClickListener } from "../early-state.js";
import { iconHint } from "./icon-hint.js";
import { labelsFrom, levelsToRow, ROW_SELECTOR } from "./row-text.js";
import { ancestorAt, hasLikeSibling, MAX_RUNS, textRunsAt } from "./text-runs.js";

/** @import { Item } from "./items.js" */
/** @import { RowLabel } from "./row-text.js" */
/** @import { Place, Run } from "./text-runs.js" */

/**
 * Sets `hint` on each nameless control, and `row` on each control that has a twin.
 * @param {Item[]} controls
 */
export function labelDuplicates(controls) {
  for (const item of controls) item.hint = iconHint(item);
  const groups = Map.groupBy(controls, (item) => `${item.role} ${item.name}\n${item.hint}`);
  for (const twins of groups.values()) {
    if (twins.length < 2) continue;
    if (twins[0].role === "link") {
      for (const item of twins) item.destination = destinationOf(item.el);
      const { destination } = twins[0];
      if (destination && twins.every((item) => item.destination === destination)) continue;
    }
    const labels = new Twins(twins).distinctLabels();
    for (const [index, item] of twins.entries()) item.row = labels[index];
  }
}

/**
 * Returns a text that is the same for two links only if it does not matter which is followed.
 * Returns undefined for a link whose address does not say what it does.
 * @param {Element} link
 */
export function destinationOf(link) {
  const href = link.getAttribute("href");
  if (!href || /^(#[!0#]?$|javascript:)/.test(href)) return undefined;
  if (hasClickListener(link) && link.closest("tr, [role=row]")) return undefined;
  // A script may find the record that a link is about in one of these.
  const details = link
    .getAttributeNames()
    .filter((name) => /^(onclick|hx-.*|data-(.*-)?(id|key|url|method|post|row|index))$/.test(name));
  return [href, ...details.map((name) => link.getAttribute(name))].join("\n");
}

/**
 * Returns how many of the controls each of their ancestors contains, counted up to two.
 * @param {Element[]} controls
 */
export function countsByAncestor(controls) {
  /** @type {Map<Element, number>} */
  const counts = new Map();
  for (const control of controls) {
    for (let at = parentOf(control); at && counts.get(at) !== 2; at = parentOf(at)) {
      counts.set(at, (counts.get(at) ?? 0) + 1);
    }
  }
  return counts;
}

/** The controls that share one role and name. */
class Twins {
  /** @type {Element[]} */
  #controls;

  #name;

  #counts;

  /** @param {Item[]} items */
  constructor(items) {
    this.#controls = items.map((item) => item.el);
    this.#name = items[0].name;
    this.#counts = countsByAncestor(this.#controls);
  }

  /**
   * Returns for each control the shortest label that no other has. A control with no unique label
   * gets the first label that was found for it.
   */
  distinctLabels() {
    /**
     * Where to look for a label, best first. Each gives the labels of the controls that it is given.
     * @type {((controls: Element[]) => RowLabel[][])[]}
     */
    const sources = [
      (controls) => this.#fromRecords(controls, levelsToRow),
      (controls) => this.#fromFields(controls),
      (controls) => this.#fromCards(controls),
      (controls) => this.#fromSections(controls, "title"),
      (controls) => this.#fromSections(controls, "inside"),
      (controls) => this.#fromSections(controls, "before"),
    ];
    /** @type {Map<Element, RowLabel | undefined>} */
    const chosen = new Map();
    const taken = new Set();
    let undecided = this.#controls;
    for (const source of sources) {
      if (!undecided.length) break;
      const candidates = new Map(source(undecided).map((labels, at) => [undecided[at], labels]));
      for (let length = 1; length <= MAX_RUNS && undecided.length; length++) {
        /** @param {Element} control */
        const candidateFor = (control) => candidates.get(control)?.slice(0, length).at(-1);
        const byText = Map.groupBy(undecided, (control) => candidateFor(control)?.text);
        undecided = undecided.filter((control) => {
          const label = candidateFor(control);
          const unique = label && byText.get(label.text)?.length === 1 && !taken.has(label.text);
          if (unique) taken.add(label.text);
          if (unique || !chosen.get(control)) chosen.set(control, label);
          return !unique;
        });
      }
    }
    return this.#controls.map((control) => chosen.get(control));
  }

  /**
   * Returns how many levels up the largest ancestor is that contains none of the other controls.
   * @param {Element} control
   */
  #ownLevels(control) {
    let up = 0;
    for (let at = parentOf(control); at && this.#counts.get(at) === 1; at = parentOf(at)) up++;
    return up;
  }

  /**
   * Returns the names of the fields that the controls are attached to. One name among them all, such
   * as "Quantity", says nothing of what each belongs to.
   * @param {Element[]} controls
   */
  #fromFields(controls) {
    const labels = this.#fromSections(controls, "field");
    const names = new Set(labels.flat().map((label) => label.text));
    return names.size > 1 ? labels : [];
  }

  /**
   * Returns the labels from the cards that the controls are in. A card is the largest ancestor
   * without a twin, if a like element beside it holds a twin in the same position. Failing that, it
   * is the smallest ancestor with text that has like siblings, whether they hold twins or not.
   * @param {Element[]} controls
   */
  #fromCards(controls) {
    const own = new Map(this.#controls.map((control) => [control, this.#ownLevels(control)]));
    /** @param {Element} control */
    const ownScope = (control) => ancestorAt(control, own.get(control) ?? 0) ?? control;
    const byParent = Map.groupBy(this.#counts.keys(), parentOf);
    const positions = countBy(this.#controls, (control) =>
      positionOf(control, own.get(control) ?? 0),
    );
    return this.#fromRecords(controls, (control) => {
      const levels = own.get(control) ?? 0;
      const scope = ownScope(control);
      const isRepeated = byParent
        .get(parentOf(scope))
        ?.some((other) => other !== scope && areAlike(other, scope));
      if (!levels || (isRepeated && (positions.get(positionOf(control, levels)) ?? 0) > 1)) {
        return levels;
      }
      for (let up = 1; up < levels; up++) {
        const card = ancestorAt(control, up);
        if (card && hasLikeSibling(card) && textRunsAt(control, { up, part: "inside" }).length) {
          return up;
        }
      }
      return isRepeated || matchesSelector(scope, ROW_SELECTOR) ? levels : 0;
    });
  }

  /**
   * Returns the labels from the records that the controls are in.
   * @param {Element[]} controls
   * @param {(control: Element) => number} levelsToRecord Returns 0 for a control that is in none.
   */
  #fromRecords(controls, levelsToRecord) {
    const records = controls.map((control) => {
      /** @type {Place} */
      const place = { up: levelsToRecord(control), part: "inside" };
      return { control, place, runs: place.up ? textRunsAt(control, place) : [] };
    });
    const linkTexts = countBy(
      records.flatMap(({ runs }) => runs.filter((run) => run.owner)),
      (run) => run.text,
    );
    /** @type {Map<string, number> | undefined} */
    let positions;
    return records.map(({ control, place, runs }) => {
      const sharesLayout = () => {
        positions ??= countBy(records, (record) => positionOf(record.control, record.place.up));
        return (positions.get(positionOf(control, place.up)) ?? 0) > 1;
      };
      return labelsFrom(runs, place, (run) => {
        if (run.text === this.#name) return false;
        const { owner, inOtherRecord, isTitle } = run;
        if (isTitle) return true;
        if (
          inOtherRecord &&
          (owner ? isPeer(owner, control) : isInItem(control, place.up) && !sharesLayout())
        ) {
          return false;
        }
        if (!owner) return true;
        // A link that most of the records have is another action, and not a title.
        if ((linkTexts.get(run.text) ?? 0) > Math.max(1, records.length / 2)) return false;
        if (
          owner.localName === "label" &&
          !matchesSelector(
            /** @type {HTMLLabelElement} */ (owner).control ?? owner,
            "[type=checkbox], [type=radio]",
          )
        ) {
          return false;
        }
        if (!isPeer(owner, control)) return true;
        if (!areSideBySide(owner, control)) return sharesLayout() || !run.follows;
        return (
          !run.follows &&
          run === runs.find((other) => other.owner) &&
          sharesLayout() &&
          !control.closest(MENU_SELECTOR)
        );
      });
    });
  }

  /**
   * Returns the labels from the part of the page that each control has to itself.
   * @param {Element[]} controls
   * @param {Place["part"]} part
   */
  #fromSections(controls, part) {
    return controls.map((control) => {
      const place = { up: this.#ownLevels(control), part };
      return labelsFrom(textRunsAt(control, place), place, (run) => {
        if (run.text === this.#name) return false;
        if (part !== "inside") return true;
        if (run.owner || run.inOtherRecord) return false;
        if (!run.follows && !run.isTitle) return true;
        // A short word after a control, such as "or", leads on to the next one.
        if (/^\p{Ll}{1,3}$/u.test(run.text)) return false;
        return (
          run.start !== undefined && areLevel(union(boxesOf(run.start)), union(boxesOf(control)))
        );
      });
    });
  }
}

/** Containers whose links are all choices, so that none is the title of the others. */
const MENU_SELECTOR =
  "nav, [role=navigation], [role=menu], [role=menubar], [role=tablist], [role=toolbar]";

/**
 * Returns true if two elements are controls of one kind.
 * @param {Element} a
 * @param {Element} b
 */
function isPeer(a, b) {
  const kind = (/** @type {Element} */ el) => el.getAttribute("role") ?? el.localName;
  return kind(a) === kind(b) || (a.localName === "label" && b.localName === "input");
}

/**
 * Returns true if two controls are in one container, directly or each in a like wrapper.
 * @param {Element} a
 * @param {Element} b
 */
function areSideBySide(a, b) {
  const [left, right] = [a, b].map((el) => {
    const parent = parentOf(el);
    return parent && matchesSelector(parent, "span, label, li") ? parentOf(parent) : parent;
  });
  return left === right;
}

/**
 * Returns true if a control is in a row or list item that lies inside its ancestor at some level.
 * @param {Element} control
 * @param {number} up
 */
function isInItem(control, up) {
  const levels = levelsToRow(control);
  return levels > 0 && levels < up;
}

/**
 * Returns true if two elements look like the work of one template.
 * @param {Element} a
 * @param {Element} b
 */
function areAlike(a, b) {
  if (a.localName !== b.localName) return false;
  const classes = [...a.classList];
  return (
    classes.some((name) => b.classList.contains(name)) || classes.length + b.classList.length === 0
  );
}

/**
 * Describes where a control is within one of its ancestors. Twins in like cards agree in it.
 * @param {Element} control
 * @param {number} levels
 */
function positionOf(control, levels) {
  let position = "";
  /** @type {Element | null} */
  let at = control;
  for (let up = 0; at && up < levels; up++, at = parentOf(at)) {
    let index = 0;
    for (
      let other = at.previousElementSibling;
      other && index < 20;
      other = other.previousElementSibling
    ) {
      if (other.localName === at.localName) index++;
    }
    position += `${at.localName}${index}/`;
  }
  return position;
}

/**
 * Returns how many of the things have each key.
 * @template T
 * @param {T[]} things
 * @param {(thing: T) => string} keyOf
 */
function countBy(things, keyOf) {
  return new Map([...Map.groupBy(things, keyOf)].map(([key, group]) => [key, group.length]));
}
