// Extracts the data that a schema describes.

import { isPassword } from "../aria/states.js";
import { frameSlots, holdsFrame } from "../dom/frames.js";
import { element, scopeOf } from "../dom/handles.js";
import { descendantsOf, matchesSelector } from "../dom/tree.js";
import { isCollapsed, isRendered } from "../dom/visibility.js";
import { Refusal } from "../refusal.js";
import { search } from "../target/search.js";
import { viewedXml } from "../text/document.js";
import { textOf } from "../text/read.js";
import { deferredImageUrl } from "./images.js";
import { absoluteUrl, URL_ATTRIBUTES } from "./urls.js";

/** @import { FrameSlot } from "../dom/frames.js" */
/** @import { Query } from "../target/query.js" */

/**
 * One field of a schema. Rust sends it as `schema::Rule`.
 * @typedef {object} Rule
 * @property {string} place Where the field is in the schema, for error messages.
 * @property {(Query | number)[]} path The parts of its target. A number picks one of the matches so
 *   far.
 * @property {string | null} attribute The attribute to read instead of the text.
 * @property {boolean} many True to return every match instead of the first.
 * @property {[string, Rule][] | null} fields The fields of an object.
 */

/** @typedef {{text: (string | FrameSlot)[]} | {fields: Extracted[][]} | FrameSearch} Extracted */

/**
 * A child frame in which Rust is to continue the path, from the part at index `from`.
 * @typedef {{search: {frame: string, from: number}}} FrameSearch
 */

/**
 * Elements that hold data but are never rendered. A schema that selects one wants it although it is
 * hidden.
 */
const METADATA_SELECTOR = "head *, meta, link, script, option, source, area, input[type=hidden]";

/**
 * Applies a rule to an element, or to the whole document for null.
 * @param {Rule} rule
 * @param {number | null} id
 * @param {number} from The index of the first part of the path to apply.
 */
export function applySchema(rule, id, from) {
  checkRule(rule);
  return applyRule(rule, id === null ? (viewedXml() ?? document) : element(id), from);
}

/**
 * Refuses a rule that has an invalid selector, even in a field that no match would reach.
 * @param {Rule} rule
 */
function checkRule(rule) {
  try {
    for (const part of rule.path) {
      if (typeof part !== "number") search(part, document.createElement("div"));
    }
  } catch (error) {
    if (error instanceof Refusal) error.refusal.message = `${rule.place}: ${error.refusal.message}`;
    throw error;
  }
  for (const [, field] of rule.fields ?? []) checkRule(field);
}

/**
 * @param {Rule} rule
 * @param {Element | Document} scope
 * @param {number} from
 * @returns {Extracted[]}
 */
function applyRule(rule, scope, from) {
  /** @type {(Element | Document | Extracted)[]} */
  let found = [scope];
  for (const [index, part] of rule.path.entries()) {
    if (index < from) continue;
    if (typeof part === "number") {
      found = found.filter((item) => item instanceof Node).slice(part, part + 1 || undefined);
    } else {
      found = [
        ...new Set(
          found.flatMap((item) => (item instanceof Node ? matchesIn(item, part, index) : item)),
        ),
      ];
    }
  }
  const nodes = found.map((item) => (item instanceof Document ? scopeOf(null) : item));
  /** @param {Element | Extracted} item */
  const readable = (item) => !(item instanceof Element) || isReadable(item);
  /**
   * @param {Element | Extracted} item
   * @returns {Extracted[]}
   */
  const extractFrom = (item) => {
    if (!(item instanceof Element)) return [item];
    const inner = rule.path.length ? item : scope;
    return rule.fields
      ? [{ fields: rule.fields.map(([, field]) => applyRule(field, inner, 0)) }]
      : fieldValue(item, rule.attribute);
  };
  if (rule.many) return nodes.filter(readable).flatMap(extractFrom);
  // Hidden text is never read, but an attribute may come from a hidden element if no visible one
  // matches.
  const first =
    nodes.find((item) => item instanceof Element && readable(item)) ??
    (rule.attribute && nodes.find((item) => item instanceof Element));
  return first
    ? extractFrom(first)
    : nodes.filter((item) => !(item instanceof Element)).flatMap(extractFrom);
}

/**
 * Returns the matches below a node, and the frames there that remain to be searched, in reading
 * order.
 * @param {Element | Document} root
 * @param {Query} query
 * @param {number} from
 * @returns {(Element | Extracted)[]}
 */
function matchesIn(root, query, from) {
  /** @param {Element} el */
  const searches = (el) =>
    (isRendered(el) ? frameSlots(el) : []).map(({ frame }) => ({ search: { frame, from } }));
  if (root instanceof Element && holdsFrame(root)) return searches(root);
  if (root instanceof Element && query.kind === "css" && query.source === ":scope") return [root];
  const matches = new Set(search(query, root).flatMap(([el, score]) => (score ? el : [])));
  const all = descendantsOf(root);
  if (!all.some((el) => holdsFrame(el))) return [...matches];
  // An XPath can select elements outside the root. Those come first.
  const inside = new Set(all);
  return [
    ...[...matches].filter((el) => !inside.has(el)),
    ...all.flatMap(
      /** @returns {(Element | Extracted)[]} */ (el) => (matches.has(el) ? [el] : searches(el)),
    ),
  ];
}

/** @param {Element} el */
function isReadable(el) {
  return (
    matchesSelector(el, METADATA_SELECTOR) ||
    viewedXml() !== null ||
    (isRendered(el) && !(isCollapsed(el) && el.textContent?.trim()))
  );
}

/**
 * Returns an element's text or attribute, or an empty array if it lacks the attribute. A password
 * is masked.
 * @param {Element} el
 * @param {string | null} attribute
 * @returns {Extracted[]}
 */
function fieldValue(el, attribute) {
  const isField =
    el instanceof HTMLInputElement ||
    el instanceof HTMLTextAreaElement ||
    el instanceof HTMLSelectElement;
  if (
    isField &&
    (attribute === "value" || (attribute === null && el instanceof HTMLInputElement))
  ) {
    return [{ text: [el.value && isPassword(el) ? "***" : el.value] }];
  }
  if (attribute === null) {
    return [{ text: holdsFrame(el) ? frameSlots(el) : textOf(el, true) }];
  }
  const isImageSource = el instanceof HTMLImageElement && attribute.toLowerCase() === "src";
  const value = (isImageSource && deferredImageUrl(el)) || el.getAttribute(attribute);
  return value === null
    ? []
    : [{ text: [URL_ATTRIBUTES.has(attribute.toLowerCase()) ? absoluteUrl(el, value) : value] }];
}
