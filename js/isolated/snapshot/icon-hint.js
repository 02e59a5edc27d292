// Finds a clue to what a nameless icon does. A snapshot shows it as `hint="..."`.

import { partsOf } from "../aria/icon-name.js";
import { normalizeSpace, truncate, wordSet } from "../strings.js";

const HINTED_ROLES = wordSet("button link clickable");

/** Matches an icon font's class, other than a size or a style, and captures the icon's name. */
const ICON_CLASS =
  /(?:^|\s)(?:fa|bi|mdi|pi|ri|lucide|feather|(?:[a-z]+-?)?icons?)-(?!(?:solid|regular|light|outlined?|fw|lg|sm|small|large|button|btn|only|wrapper|container|before|after)\b)(\w[\w-]*)/;

/** Matches a class that has a word for an action or for a part of a widget. */
const PURPOSE_CLASS =
  /(?:^|\s)((?:[\w-]*[-_])?(?:next|prev|previous|back|forward|close|dismiss|remove|delete|clear|add|edit|copy|search|filter|sort|menu|more|expand|expander|collapse|toggle|toggler|switcher|caret|chevron|arrow|play|pause|zoom|refresh|download|upload|increment|decrement|increase|decrease|handle|port|star)(?:[-_A-Z][\w-]*)?)(?!\S)/;

/** Matches an id that a framework makes afresh on each load. A target could not rely on it. */
export const GENERATED_ID = /\d{3}|[:\u00ab_]r/;

/**
 * Returns the hint for a control, from its class names or attributes, if it needs and has one.
 * @param {{el: Element, role: string, name: string}} control
 */
export function iconHint({ el, role, name }) {
  if (name || !HINTED_ROLES.has(role)) return undefined;
  const parts = partsOf(el).filter((part) => part.localName !== "slot");
  const classes = parts.map((part) => part.getAttribute("class") ?? "");
  const clues = parts.flatMap((part, index) => [
    ICON_CLASS.exec(classes[index])?.[1],
    ...["data-testid", "data-icon", "icon", "name"].map((key) => part.getAttribute(key)),
    GENERATED_ID.test(part.id) ? null : part.id,
    part.getAttribute("href") ?? part.getAttribute("xlink:href"),
  ]);
  clues.push(
    ...classes.map((names) => PURPOSE_CLASS.exec(names)?.[1]),
    ...parts.map(
      (part) => /(?:^|\/)([\w-]+)\.(?:svg|png|gif)\b/.exec(part.getAttribute("src") ?? "")?.[1],
    ),
  );
  const words = clues.find((clue) => clue && /[a-z]{3}/i.test(clue));
  return words ? truncate(normalizeSpace(words), 40) : undefined;
}
