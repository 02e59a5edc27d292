// Lists the elements that may have a closed shadow root that the HTML itself declared.
//
// No script sees such a root being attached. Only the protocol can tell which element has one, and
// asking about every element of a large page is slow. So Rust first asks about a sample, and about
// all of them only if it finds a root there.

import { wordSet } from "../strings.js";
import { descendantsOf, nodeProperty, shadowOf, tagOf } from "./tree.js";

/** The built-in tags that can have a shadow root. */
const HOST_TAGS = wordSet(
  "article aside blockquote div footer h1 h2 h3 h4 h5 h6 header main nav p section span",
);

const MAX_SAMPLE = 100;

/**
 * Returns elements that could have a shadow root and are not known to, or null while the document
 * is being parsed. The sample has one of each custom tag, and one of each kind of built-in element
 * whose children do not account for what it draws.
 * @param {boolean} all
 */
export function possibleHosts(all) {
  if (document.readyState === "loading") return null;
  /** @type {Map<unknown, Element>} */
  const hosts = new Map();
  for (const el of descendantsOf(document)) {
    const tag = tagOf(el);
    const isCustom = tag.includes("-");
    if (!isCustom && !HOST_TAGS.has(tag)) continue;
    if ((!isCustom && !all && el.firstChild && !isBlank(el)) || shadowOf(el)) continue;
    const kind = all ? el : isCustom ? tag : `${tag} ${el.id} ${el.className}`;
    if (hosts.has(kind) || !(all || isCustom || el.getBoundingClientRect().height)) continue;
    hosts.set(kind, el);
    if (!all && hosts.size >= MAX_SAMPLE) break;
  }
  return [...hosts.values()];
}

/**
 * Returns true if the element holds only white space, or has a child that asks for a slot.
 * @param {Element} el
 */
function isBlank(el) {
  const first = nodeProperty(el, "firstElementChild");
  return first ? first.hasAttribute("slot") : !el.textContent?.trim();
}
