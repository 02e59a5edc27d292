// Which controls a press or a key would activate, for --confirm.

/**
 * @typedef {object} Activated
 * @property {string[]} names What a person might call the control: its name, and its text if that differs.
 * @property {number[]} within Those of the guarded elements that it is or is in.
 */

/** @param {Element} el @param {number[]} guarded */
function guardedAround(el, guarded) {
  return guarded.filter((id) => isWithin(el, held.get(id)?.deref() ?? document.head));
}

/** @param {Element} el @param {number[]} guarded @returns {Activated[]} */
function activatedBy(el, guarded) {
  const controls = [];
  for (let at = /** @type {Element | null} */ (el); at; at = parentOf(at)) {
    if (isControl(at) && !isTextField(at)) controls.push(at);
    if (at instanceof HTMLLabelElement && at.control && !isTextField(at.control)) controls.push(at.control);
  }
  const named = controls.map((control) => {
    const text = NAMED_BY_CONTENT.has(roleOf(control)) ? tidyName(plainText(control)) : "";
    return { names: [nameOf(control), text], within: guardedAround(control, guarded) };
  });
  if (named.length || isTextField(el)) return [...named, { names: [], within: guardedAround(el, guarded) }];
  // Anything may have a listener, or an ancestor that listens for it.
  const owner = closestWhere(el, (ancestor) => meanings.has(ancestor) || hasListener(ancestor) || isTabStop(ancestor));
  const texts = [el, owner ?? el].flatMap((part) => [nameOf(part, "generic"), nameOf(part, "button")]);
  return [{ names: texts.filter((text) => text.length <= 80), within: guardedAround(el, guarded) }];
}

/** @param {Point} point @param {number[]} guarded @returns {Promise<Activated[] | FrameSlot & {point: Point}>} */
async function pressActivates(point, guarded) {
  // The move that goes before a press may reveal a control.
  await nextFrame();
  const hit = elementAt(point.x, point.y);
  const frame = hit && frameIds.get(hit);
  if (!frame) return hit ? activatedBy(hit, guarded) : [];
  const place = framePlace(frame);
  return { frame, point: { x: (point.x - place.x) / place.scale, y: (point.y - place.y) / place.scale } };
}

/** @param {string} key @param {number[]} guarded @returns {Activated[] | FrameSlot} */
function keyActivates(key, guarded) {
  const focused = focusedElement();
  const frame = focused && frameIds.get(focused);
  if (frame) return { frame };
  if (key !== "Enter" && key !== " ") {
    return descendantsOf(document).filter((el) => el.getAttribute("accesskey")?.toLowerCase() === key.toLowerCase()).flatMap((el) => activatedBy(el, guarded));
  }
  if (!focused || focused === document.body) return [];
  const pressed = [...(isTextField(focused) ? [] : [focused]), ...(key === "Enter" || !isTextField(focused) ? referencedBy(focused, "aria-activedescendant") : [])];
  // Enter in a field presses its form's first submit button.
  const form = key === "Enter" && (focused instanceof HTMLInputElement || focused instanceof HTMLSelectElement) && !isA(focused, "[type=submit], [type=image], [type=button], [type=reset]") && focused.form;
  if (form) {
    const buttons = /** @type {HTMLButtonElement[]} */ ([.../** @type {Document} */ (form.getRootNode()).querySelectorAll("button, input")]);
    const submit = buttons.find((button) => button.form === form && ["submit", "image"].includes(button.type));
    if (!submit) return [...pressed.flatMap((el) => activatedBy(el, guarded)), { names: [], within: guarded.filter((id) => held.get(id)?.deref() === form) }];
    pressed.push(submit);
  }
  return pressed.flatMap((el) => activatedBy(el, guarded));
}

/** Choosing an option may act at once, as in a menu of bulk actions. @param {[number, string[]]} choice A select, and what is wanted of it. @param {number[]} guarded @returns {Activated[]} */
function choiceActivates([id, wanted], guarded) {
  const options = [.../** @type {HTMLSelectElement} */ (element(id)).options];
  const chosen = wanted.map((one) => pickOption(options, one, (option) => option.value, (option) => fold(option.label)));
  return chosen.map((option) => ({ names: [fold(option.label)], within: guardedAround(option, guarded) }));
}
