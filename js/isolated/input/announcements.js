// Reports what the page tells a person after an action: alerts, status messages, toasts, validation
// errors and dialogs.
//
// One observer watches the document and its shadow roots. Shortly after a change, it reads every
// live region and reports the text that is new.

import { nameOf } from "../aria/names.js";
import { describeElement } from "../dom/describe.js";
import { descendantsOf, matchesSelector, referencedBy, shadowOf } from "../dom/tree.js";
import { isVisible } from "../dom/visibility.js";
import { report } from "../report.js";
import { normalizeSpace, truncate } from "../strings.js";
import { plainText } from "../text/rendered.js";

/** The elements that may announce something. */
const LIVE_REGION_SELECTOR =
  "[role=alert], [role=status], [role=alertdialog], [role=dialog], dialog[open], output, " +
  "[aria-live=polite], [aria-live=assertive], [aria-invalid=true], " +
  "[class*=toast i], [class*=snackbar i]";

/**
 * The text of each region that had any at the last scan.
 * @type {Map<Element, string>}
 */
let lastTexts = new Map();

/** @type {Set<Document | ShadowRoot>} */
const watchedRoots = new Set();

let scanDue = false;

const liveObserver = new MutationObserver((records) => {
  for (const record of records) {
    for (const node of record.addedNodes) if (node instanceof Element) watchShadows(node);
  }
  // Scan at most once a frame. A toast lasts longer than that, and a busy page changes far more
  // often.
  if (!scanDue) setTimeout(() => scanDue && scanRegions({ silent: false }), 16);
  scanDue = true;
});

/** @param {Document | ShadowRoot} root */
function watchRoot(root) {
  if (watchedRoots.has(root)) return;
  watchedRoots.add(root);
  liveObserver.observe(root, {
    subtree: true,
    childList: true,
    characterData: true,
    attributes: true,
  });
  root.addEventListener("invalid", onInvalid, true);
}

/** Returns the document, and its shadow roots if they are being watched. */
export function watchedRootList() {
  return watchedRoots.size ? [...watchedRoots] : [document];
}

/**
 * Watches every shadow root at or below a node.
 * @param {Element | Document} node
 */
function watchShadows(node) {
  for (const el of descendantsOf(node, node instanceof Element ? [node] : [])) {
    const shadow = shadowOf(el);
    if (shadow) watchRoot(shadow);
  }
}

/**
 * Reports a validation message, which the browser shows in a bubble outside the page.
 * @param {Event} event
 */
function onInvalid(event) {
  const field = /** @type {HTMLInputElement} */ (event.target);
  const text = () =>
    normalizeSpace(
      `${nameOf(field).replace(/:$/, "") || describeElement(field)}: ${field.validationMessage}`,
    );
  // Look again once the script has finished. It may have made the field invalid for a moment, only
  // to test whether it is empty.
  queueMicrotask(() => field.validity?.valid || report({ kind: "announced", text: text() }));
}

/**
 * Returns the text that a region shows. For an invalid field, that is its error message.
 * @param {Element} region
 */
function regionText(region) {
  if (region.getAttribute("aria-invalid") === "true") {
    const messages = [
      ...referencedBy(region, "aria-errormessage"),
      ...referencedBy(region, "aria-describedby"),
    ];
    return normalizeSpace(messages.filter(isVisible).map(plainText).join(" "));
  }
  return region.checkVisibility({ visibilityProperty: true }) &&
    !region.closest("[aria-hidden=true]")
    ? normalizeSpace(plainText(region))
    : "";
}

/**
 * Reads every live region, and reports the text that is new since the last scan.
 * @param {{silent: boolean}} options `silent` only records the text.
 */
function scanRegions({ silent }) {
  scanDue = false;
  /** @type {Map<Element, string>} */
  const texts = new Map();
  for (const root of watchedRoots) {
    if (root instanceof ShadowRoot && !root.isConnected) watchedRoots.delete(root);
    for (const region of root.querySelectorAll(LIVE_REGION_SELECTOR)) {
      if (matchesSelector(region, "body, html, script")) continue;
      const isDialog = matchesSelector(region, "dialog, [role$=dialog]");
      // An element that matches only by its class, and has regions inside it, is a list of toasts.
      const matchesByClass =
        !isDialog && !matchesSelector(region, "[role], [aria-live], [aria-invalid], output");
      if (matchesByClass && region.querySelector(LIVE_REGION_SELECTOR)) continue;

      const text = regionText(region);
      if (!text) continue;
      texts.set(region, text);
      const before = lastTexts.get(region);
      // A dialog is reported only when it opens. An alert inside it is a region of its own.
      if (silent || text === before || (isDialog && before)) continue;
      const added = before && text.startsWith(`${before} `) ? text.slice(before.length + 1) : text;
      report({ kind: "announced", text: truncate(added, 300) });
    }
  }
  lastTexts = texts;
}

/**
 * Starts to watch the document. If it is being watched already, reports whatever is pending.
 * @param {boolean} fresh True if an action loaded this document, so that the messages it starts
 *   with are reported too.
 */
export function listenForAnnouncements(fresh) {
  if (watchedRoots.size) {
    if (scanDue) scanRegions({ silent: false });
    return;
  }
  watchRoot(document);
  watchShadows(document);
  scanRegions({ silent: !fresh });
}
