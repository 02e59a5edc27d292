// Reads the page's JSON-LD, and finds the objects in it that describe the page.

/** @typedef {Record<string, unknown>} Item */

/** Real data is never nested this deeply, and Rust refuses a reply of more than 128 levels. */
const MAX_DEPTH = 64;

/** The types of the things that a page is about, from the most telling to the least. */
const SUBJECT_TYPES = [
  /(?:Article|Posting|Report|Recipe|HowTo)$/,
  /(?:Product|ProductGroup|Event|Book|Movie|Course|Dataset|Application|Question|Episode)$/,
  /Page$/,
  /(?:Review|VideoObject)$/,
];

/**
 * @param {unknown} value
 * @returns {value is Item}
 */
export function isItem(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/**
 * Returns a copy of a JSON value that Rust can read. Throws if it is nested too deeply.
 * @param {unknown} value
 * @param {number} depth
 * @returns {unknown}
 */
function wellFormed(value, depth) {
  if (depth > MAX_DEPTH) throw new RangeError("the JSON is nested too deeply");
  if (typeof value === "string") return value.toWellFormed();
  if (Array.isArray(value)) return value.map((member) => wellFormed(member, depth + 1));
  if (!isItem(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [
      key.toWellFormed(),
      wellFormed(member, depth + 1),
    ]),
  );
}

/**
 * Removes the faults that templates often leave in JSON: a comment or CDATA marker around it, a
 * semicolon after it, a line break in a string, and a comma before a closing bracket.
 * @param {string} source
 */
function repair(source) {
  return source
    .replace(/^(?:[\s/*]|<!--|<!\[CDATA\[)+/, "")
    .replace(/(?<=[\]}])(?:[\s/*;]|-->|\]\]>)+$/, "")
    .replace(/"(?:[^"\\]|\\.)*"|,(?=\s*[\]}])/gs, (token) =>
      token === ","
        ? ""
        : token.replace(/[\t\n\r]/g, (space) => JSON.stringify(space).slice(1, -1)),
    );
}

/** Returns the objects of all JSON-LD scripts, and the number of scripts that cannot be parsed. */
export function readJsonLd() {
  /** @type {Item[]} */
  let items = [];
  let invalidScripts = 0;
  for (const script of document.querySelectorAll('script[type^="application/ld+json" i]')) {
    const source = script.textContent.trim();
    if (!source) continue;
    try {
      items = items.concat([wellFormed(JSON.parse(repair(source)), 0)].flat().filter(isItem));
    } catch {
      invalidScripts++;
    }
  }
  return { items, invalidScripts };
}

/**
 * Returns the objects, with the members of their graphs and their main entities.
 * @param {Item[]} items
 * @returns {Item[]}
 */
function topLevel(items) {
  return items
    .flatMap((item) => [item, item["@graph"]].flat())
    .filter(isItem)
    .flatMap((item) => (isItem(item.mainEntity) ? [item, item.mainEntity] : [item]));
}

/** @param {Item} item */
function typesOf(item) {
  return [item["@type"]].flat().filter((name) => typeof name === "string");
}

/** Returns the schema.org types that the page declares in JSON-LD or microdata, as one string. */
export function typesOfPage() {
  const scopes = document.querySelectorAll("[itemtype]:not(aside *)");
  return [
    ...topLevel(readJsonLd().items).flatMap(typesOf),
    ...[...scopes].map((el) => el.getAttribute("itemtype")),
  ].join(" ");
}

/**
 * Returns a function that gives the values of a property of the page's subject, such as an
 * article's `author`. A value that only refers to another object by `@id` is replaced by that one.
 * @param {Item[]} items
 * @returns {(property: string) => unknown[]}
 */
export function subjectReader(items) {
  const all = topLevel(items);
  const subjects = SUBJECT_TYPES.map((type) =>
    all.find((item) => typesOf(item).some((name) => type.test(name))),
  ).filter((item) => item !== undefined);
  /** @param {unknown} value */
  const resolve = (value) =>
    isItem(value) && value["@id"]
      ? { ...all.find((item) => item["@id"] === value["@id"]), ...value }
      : value;
  return (property) =>
    [subjects.find((item) => item[property])?.[property] ?? []].flat().map(resolve);
}
