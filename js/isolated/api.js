// What the Rust side may call in this world, beyond what `call.js` lists.

Object.assign(api, {
  aim, aimThrough, annotate, attachedFiles, awaitScroll, awaitWheel, checkable, choosePane, chooseNative, dragBegan, dragChanged, dragMoved, fileInput,
  find, findOption, focusOn, showElement, framePlace, isInView, isListOpen, isStillOpen, listFor, listenForAnnouncements, nextFrame, prepareCapture,
  prepareFill, prepareTyping, read, readField, restorePage, reveal, scrollPane, scrollPosition, selectedValues, showLazyContent,
  ...extraction, ...locating, ...personal, ...typing, choiceActivates, keyActivates, pressActivates, readStorage, tookOption, writeStorage, verdict, watchDrag, watchFiles,
  /** @param {number | null} id */
  beginAction(id) {
    // An action that was cut short may have left its guard.
    verdict();
    passAction(id === null ? null : (held.get(id)?.deref() ?? null));
    listenForAnnouncements(false);
  },
  /** The parts of a field that has some, or else the whole, prepared. @param {number} id @param {string} text */
  async beginFill(id, text) {
    const parts = partsOf(id, text);
    return [parts, parts.length ? null : await prepareFill(id, text)];
  },
  /** @param {number} id @param {Gesture} gesture */
  guardElement: (id, gesture) => armGuard(element(id), gesture),
  /** @param {string} frame */
  guardFrame: (frame) => armGuard(ownerOf(frame), "none"),
  /** @param {number} id @param {boolean} described */
  recall(id, described) {
    const { el, ...line } = recall(id);
    return { ...line, found: matchOf(el, true, null, described) };
  },
  /** @param {number | null} id */
  text: (id) => textOf(scopeOf(id)),
  pageHtml: () => (document.doctype ? `<!DOCTYPE ${document.doctype.name}>` : "") + (document.documentElement?.outerHTML ?? ""),
});

browseEarly.onPointerEvent = onPointerEvent;
