// Elements that are no controls by tag or role, but that a person could still operate.

/** Tags on which a listener serves the descendants, not the element. */
const DELEGATORS = setOf("ul ol dl table tbody thead main nav form section aside header footer dialog details fieldset");

/** Roles that are nothing to operate when they are empty, though a toolkit may give them a tabindex. */
const FILLER = "[role=toolbar], [role=presentation], [role=none], [role=separator]";

/** Whether the element labels the control after it, to which its listener only passes the focus. @param {Element} el */
function isCaption(el) {
  const [id, next] = [el.getAttribute("id"), el.nextElementSibling];
  if (!id || !next || isTabStop(el)) return false;
  const labelled = `[aria-labelledby~="${CSS.escape(id)}"]`;
  const control = isA(next, labelled) ? next : next.querySelector(labelled);
  return control !== null && isControl(control);
}

/** @param {Element} el */
function hasListener(el) {
  return browseEarly.listening.has(el) || el.hasAttribute("onclick");
}

/** @param {Element} el */
function isTabStop(el) {
  return Number.parseInt(el.getAttribute("tabindex") ?? "") >= 0;
}

/** @param {Element} el @param {boolean} ownPointer Its cursor is a pointer, and its parent's is not. */
function mayBeClickable(el, ownPointer) {
  if (!(ownPointer || hasListener(el) || isTabStop(el))) return false;
  if (el === document.body || el === document.documentElement) return false;
  return !(el instanceof HTMLLabelElement && el.control && isVisible(surfaceOf(el.control)));
}

/** Decides once the content is known. @param {Element} el @param {boolean} ownPointer @param {Item[]} content */
function isClickable(el, ownPointer, content) {
  if (!hasArea(el)) return false;
  if (content.some(holdsControl)) {
    // A row that opens on a click and has a button in it is more than a wrapper of that button.
    return ownPointer && hasListener(el) && content.some((item) => item.name && !holdsControl(item));
  }
  if (ownPointer) return true;
  if (isCaption(el) || (!content.length && isA(el, FILLER))) return false;
  if (isTabStop(el) || !content.length) return true;
  if (DELEGATORS.has(el.localName)) return false;
  const box = el.getBoundingClientRect();
  const isAppRoot = parentOf(el) === document.body && /^(root|app|__next|__nuxt|main)$/.test(el.getAttribute("id") ?? "");
  return !isAppRoot && content.length <= 6 && box.width * box.height < (innerWidth * innerHeight) / 2;
}

/** @param {Item} item @returns {boolean} */
function holdsControl(item) {
  return item.control === true || item.role === "iframe" || (item.children?.some(holdsControl) ?? false);
}
