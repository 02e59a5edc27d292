// Reports what the page tells a person after an action: alerts, statuses, validation messages and modals.

const LIVE = `[role=alert], [role=status], [role=alertdialog], [role=dialog], dialog[open], output, [aria-live=polite], [aria-live=assertive],
  [aria-invalid=true], [class*=toast i], [class*=snackbar i]`;

/** What each region said when it was last read. @type {WeakMap<Element, string>} */
const said = new WeakMap();
/** @type {Set<Document | ShadowRoot>} */
const watchedRoots = new Set();
/** @type {Set<Element>} */
let speaking = new Set();
let scanDue = false;

/** Sends news to the Rust side without being asked. @param {{kind: string, text?: string}} news */
function report(news) {
  globalThis.browseReport?.(JSON.stringify(news));
}

const liveObserver = new MutationObserver((records) => {
  for (const record of records) for (const node of record.addedNodes) if (node instanceof Element) watchShadows(node);
  // A toast outlives a frame, and a busy page should not be scanned for each of its changes.
  if (!scanDue) setTimeout(() => scanDue && scanLive(true), 16);
  scanDue = true;
});

/** @param {Document | ShadowRoot} root */
function watchRoot(root) {
  if (watchedRoots.has(root)) return;
  watchedRoots.add(root);
  liveObserver.observe(root, { subtree: true, childList: true, characterData: true, attributes: true });
  root.addEventListener("invalid", onInvalid, true);
}

/** @param {Element | Document} node */
function watchShadows(node) {
  for (const el of descendantsOf(node, node instanceof Element ? [node] : [])) {
    const shadow = shadowOf(el);
    if (shadow) watchRoot(shadow);
  }
}

/** The browser shows this message in a bubble, outside the page. @param {Event} event */
function onInvalid(event) {
  const field = /** @type {HTMLInputElement} */ (event.target);
  const text = () => fold(`${nameOf(field).replace(/:$/, "") || describe(field)}: ${field.validationMessage}`);
  // A script may make a field invalid for a moment, only to ask whether it is empty.
  queueMicrotask(() => field.validity?.valid || report({ kind: "announced", text: text() }));
}

/** @param {Element} region */
function announcement(region) {
  if (region.getAttribute("aria-invalid") === "true") {
    const messages = [...referencedBy(region, "aria-errormessage"), ...referencedBy(region, "aria-describedby")];
    return fold(messages.filter(isVisible).map(plainText).join(" "));
  }
  return region.checkVisibility({ visibilityProperty: true }) && !region.closest("[aria-hidden=true]") ? fold(plainText(region)) : "";
}

/** @param {boolean} aloud */
function scanLive(aloud) {
  scanDue = false;
  const now = new Set();
  for (const root of watchedRoots) {
    if (root instanceof ShadowRoot && !root.isConnected) watchedRoots.delete(root);
    for (const region of root.querySelectorAll(LIVE)) {
      // A dialog speaks when it opens, and an alert inside it still speaks for itself.
      const isDialog = isA(region, "dialog, [role$=dialog]");
      if (isA(region, "body, html, script") || (!isDialog && !isA(region, "[role], [aria-live], [aria-invalid], output") && region.querySelector(LIVE))) continue;
      const [text, before] = [announcement(region), speaking.has(region) ? (said.get(region) ?? "") : ""];
      said.set(region, text);
      if (text) now.add(region);
      if (!aloud || !text || text === before || (isDialog && before)) continue;
      report({ kind: "announced", text: shorten(before && text.startsWith(`${before} `) ? text.slice(before.length + 1) : text, 300) });
    }
  }
  speaking = now;
}

/** Starts listening, or catches up. @param {boolean} fresh An action brought this document, so what it already says is news. */
function listenForAnnouncements(fresh) {
  if (watchedRoots.size) {
    if (scanDue) scanLive(true);
    return;
  }
  watchRoot(document);
  watchShadows(document);
  scanLive(fresh);
}
