// Where text would go, for the guard on what a model types.

/** @typedef {{password: boolean, user: boolean, origin: string}} Destination */

/** A login's name goes in the field just before its password. @param {Element} el */
function isUserField(el) {
  if (!(el instanceof HTMLInputElement) || !["text", "email", "tel"].includes(el.type)) return false;
  const fields = fieldsIn(document.documentElement);
  const next = fields[fields.indexOf(el) + 1];
  return fields.includes(el) && next instanceof HTMLInputElement && isPassword(next) && next.form === el.form;
}

/** @param {Element | null} el @returns {Destination} */
function inputTo(el) {
  return { password: el !== null && isPassword(el), user: el !== null && isUserField(el), origin: window.origin };
}

const typing = {
  /** @param {number} id */
  fieldDestination: (id) => inputTo(controlFor(element(id), isTextField)),
  focusDestination() {
    const focused = focusedElement();
    const frame = focused && frameIds.get(focused);
    return frame ? { frame } : inputTo(focused);
  },
  loginOrigin: () => (document.documentElement && fieldsIn(document.documentElement).some(isPassword) ? window.origin : null),
};
