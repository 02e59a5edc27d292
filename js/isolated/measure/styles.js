// Reads an element's computed styles, for `get styles`.

import { element } from "../dom/handles.js";
import { Refusal } from "../refusal.js";

/**
 * Returns the value of each property by its name. A custom property that is not set is null.
 * @param {number} id
 * @param {string[]} properties
 */
export function computedStyles(id, properties) {
  const style = getComputedStyle(element(id));
  /** @type {Record<string, string | null>} */
  const values = {};
  for (const property of properties) {
    if (!CSS.supports(property, "inherit")) {
      throw new Refusal("ACTION_FAILED", `the browser has no CSS property named ${property}`, {
        permanent: true,
        hint: "Write it as in a style sheet, such as margin-top or --brand.",
      });
    }
    const value = style.getPropertyValue(property);
    values[property] = value === "" && property.startsWith("--") ? null : value;
  }
  return values;
}
