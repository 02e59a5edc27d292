// Prepares the page for printing.

import { onRestore } from "./restore.js";

/**
 * Sets properties of the printed page until the page is restored. The page's own `@page` rule wins
 * over the protocol's options, so only another rule can override it.
 * @param {Record<string, string>} properties
 */
export function overridePageRule(properties) {
  const sheet = new CSSStyleSheet();
  const declarations = Object.entries(properties).map(
    ([name, value]) => `${name}: ${value} !important`,
  );
  sheet.replaceSync(`@page { ${declarations.join("; ")} }`);
  document.adoptedStyleSheets = [...document.adoptedStyleSheets, sheet];
  onRestore(() => {
    document.adoptedStyleSheets = document.adoptedStyleSheets.filter((other) => other !== sheet);
  });
}
