// Describes elements in error messages.

import { normalizeSpace, truncate } from "../strings.js";

/**
 * Returns a short description such as `<div#consent.bar> "We use cookies"`.
 * @param {Element} el
 */
export function describeElement(el) {
  const id = el.getAttribute("id");
  const classes = [...el.classList].slice(0, 2).map((name) => `.${name}`);
  const text = truncate(
    normalizeSpace(
      el.getAttribute("aria-label") ?? (el instanceof HTMLElement ? el.innerText : ""),
    ),
    50,
  );
  const selector = truncate(
    normalizeSpace(el.localName + (id ? `#${id}` : "") + classes.join("")),
    70,
  );
  return text ? `<${selector}> ${JSON.stringify(text)}` : `<${selector}>`;
}
