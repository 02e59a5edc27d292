// Tells the isolated world the role and the ARIA attributes that a custom element has set through
// `ElementInternals`. Only the code that attached the internals can reach them.

import { addListener, apply, CustomEvent, dispatch, unbind } from "./builtins.js";
import { patch } from "./patch.js";

const { stringify } = JSON;

const PROPERTIES =
  "role ariaLabel ariaChecked ariaCurrent ariaDisabled ariaExpanded ariaHasPopup ariaHidden " +
  "ariaInvalid ariaLevel ariaModal ariaMultiSelectable ariaPressed ariaReadOnly ariaRequired " +
  "ariaSelected ariaValueMax ariaValueMin ariaValueNow ariaValueText";

const ATTRIBUTES = PROPERTIES.split(" ").map((property) => ({
  name: property.toLowerCase().replace("aria", "aria-"),
  read: unbind(ElementInternals.prototype, property),
}));

/**
 * Returns the attributes as JSON text, because an object cannot cross to another world.
 * @param {ElementInternals} internals
 */
function describe(internals) {
  /** @type {Record<string, string | null>} */
  const attributes = { __proto__: null };
  for (let index = 0; index < ATTRIBUTES.length; index++) {
    const { name, read } = ATTRIBUTES[index];
    const value = read(internals);
    if (value !== null) attributes[name] = value;
  }
  return stringify(attributes);
}

/** Has each element with internals answer the event that `isolated/dom/attributes.js` fires. */
export function shareInternals() {
  patch(HTMLElement.prototype, "attachInternals", (original, self, args) => {
    const internals = apply(original, self, args);
    addListener(self, "browse:internals", () => {
      dispatch(self, new CustomEvent("browse:aria", { detail: describe(internals) }));
    });
    return internals;
  });
}
