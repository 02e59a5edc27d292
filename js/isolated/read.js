// One property of an element.

/** @param {number} id @param {string} what @param {string | null} name */
function read(id, what, name) {
  const el = element(id);
  switch (what) {
    case "html":
      return el.outerHTML;
    case "value":
      return valueOf(el);
    case "attr":
      return el.getAttribute(name ?? "");
    case "enabled":
      return !isDisabled((el instanceof HTMLLabelElement && el.control) || el);
    case "password":
      return isPassword(controlFor(el, isTextField) ?? el);
    case "box": {
      const { x, y, width, height } = el.getBoundingClientRect();
      return { x, y, width, height };
    }
    default:
      throw new Error(`read.js has no case for ${what}`);
  }
}
