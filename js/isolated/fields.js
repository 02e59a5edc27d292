// Gets form fields and editors ready for input, and reads them back.

/** Inputs that take no keystrokes from a script, with the form of their values. @type {Map<string, string>} */
const FORMATS = new Map(Object.entries({
  color: "#336699", date: "2031-04-09", "datetime-local": "2031-04-09T17:45", month: "2031-04", range: "70", time: "17:45", week: "2031-W15",
}));

/** A text of this many lines is too slow to insert whole. */
const MOST_LINES = 50;

/** Editors that take input through a hidden textarea and draw the text themselves. */
const DRAWN_EDITOR = ".CodeMirror, .monaco-editor, .ace_editor";

/** @param {Element} el */
function isTextField(el) {
  if (el instanceof HTMLInputElement) return !["button", "checkbox", "radio", "generic"].includes(nativeRole(el));
  return el instanceof HTMLTextAreaElement || (el instanceof HTMLElement && el.isContentEditable);
}

/** The control that a target stands for: itself, its label's, or the only one inside it. @param {Element} el @param {(el: Element) => boolean} test */
function controlFor(el, test) {
  if (test(el)) return el;
  const labelled = el.closest("label")?.control;
  if (labelled && test(labelled)) return labelled;
  const inside = descendantsOf(el).filter((inner) => test(inner) && !inner.parentElement?.isContentEditable);
  const usable = inside.length > 1 ? inside.filter((inner) => isVisible(surfaceOf(inner)) && !inner.closest("[aria-hidden=true]")) : inside;
  return usable.length === 1 ? usable[0] : null;
}

/** @param {Element} el @param {string} wanted */
function wrongKind(el, wanted) {
  const command = el instanceof HTMLSelectElement || roleOf(el) === "combobox" ? "select"
    : checkedState(el) !== null ? "check"
    : isA(el, "input[type=file]") ? "upload"
    : isTextField(el) ? "fill" : "click";
  return new Refusal("NOT_ACTIONABLE", `${describe(el)} is not ${wanted}`, { permanent: true, hint: `Try ${command}, or pick another target from the snapshot.` });
}

/** @param {Element} el */
function requireReachable(el) {
  const modal = topModal([...document.querySelectorAll(MODAL)]);
  if (el.closest("[inert]") || (modal && !isWithin(el, modal) && isCovered(el, modal))) {
    throw new Refusal("NOT_ACTIONABLE", `${describe(el)} is covered by ${modal ? describe(modal) : "a layer that makes it inert"}`, { hint: "Close the dialog first." });
  }
}

/** @param {Element} el */
function takeFocus(el) {
  if (!(el instanceof HTMLElement || el instanceof SVGElement)) throw wrongKind(el, "something that takes the focus");
  el.focus();
  const focused = focusedElement();
  // A widget may hand the focus on to a part of itself, and a frame's element keeps it for its content.
  if (focused && (isWithin(focused, el) || (isWithin(el, focused) && isEditingHost(focused)))) return;
  if (el.tabIndex < 0 && !el.hasAttribute("tabindex") && !isTextField(el)) throw wrongKind(el, "something that takes the focus");
  throw new Refusal("NOT_ACTIONABLE", `${describe(el)} does not keep the focus${focused ? `, which went to ${describe(focused)}` : ""}`);
}

/** @param {number} id */
function focusOn(id) {
  const target = element(id);
  const el = controlFor(target, (inner) => isControl(inner) || inner.hasAttribute("tabindex") || inner === document.body || frameIds.has(inner))
    ?? closestWhere(target, (ancestor) => isControl(ancestor)) ?? target;
  if (el === document.body) return /** @type {HTMLElement | null} */ (focusedElement())?.blur();
  requireVisible(el);
  requireEnabled(el);
  requireReachable(el);
  takeFocus(el);
}

/** The text field that a target stands for, once it can take input. @param {number} id */
function editableField(id) {
  const target = element(id);
  const field = controlFor(target, isTextField);
  if (!field) {
    if (target.getAttribute("contenteditable") === "false") throw new Refusal("NOT_ACTIONABLE", `${describe(target)} is read-only`);
    throw wrongKind(target, "a text field or an editor");
  }
  requireVisible(field.closest(DRAWN_EDITOR) ?? field);
  requireEnabled(field);
  if (field.hasAttribute("readonly") || field.getAttribute("aria-readonly") === "true") {
    throw new Refusal("NOT_ACTIONABLE", `${describe(field)} is read-only`, { hint: "A click may open a picker that sets it." });
  }
  requireReachable(field);
  return /** @type {HTMLElement} */ (field);
}

/** What is in a field. `partial`: an editor draws only some of its lines. @param {number} id */
function readField(id) {
  const el = element(id);
  const drawn = el.closest(DRAWN_EDITOR)?.querySelector(".CodeMirror-code, .view-lines, .ace_text-layer");
  const native = !drawn && (el instanceof HTMLInputElement || el instanceof HTMLTextAreaElement);
  const lines = [...(drawn ?? el).querySelectorAll(".cm-line, .CodeMirror-line")];
  /** @param {Element} line */
  const lineText = (line) => (line.querySelector(".cm-placeholder") ? "" : plainText(line) && line.textContent);
  const text = native ? el.value : lines.length ? lines.map(lineText).join("\n") : plainText(drawn ?? el);
  // A page may deal a code out over its boxes by itself.
  const code = native && text.length === 1 ? boxesFrom(el).map((box) => box.value).join("") : null;
  return { text, native, partial: Boolean(drawn ?? el.querySelector(".cm-gap")), focused: isWithin(focusedElement(), el), password: isPassword(el), code };
}

/** @param {Element} root */
function fieldsIn(root) {
  return descendantsOf(root).filter((el) => isTextField(el) && isVisible(el) && el.getAttribute("aria-hidden") !== "true");
}

/** An input and those that follow it in the smallest box that has several, as a code's boxes are. @param {Element} el */
function boxesFrom(el) {
  for (let up = 0, box = parentOf(el); box && up < 3; up++, box = parentOf(box)) {
    const fields = fieldsIn(box);
    if (fields.length > 1) return /** @type {HTMLInputElement[]} */ (fields.slice(fields.indexOf(el)));
  }
  return [];
}

/**
 * Shares text out over a field that is made of several: the boxes of a code, or the sections of a date. Empty for any other field.
 * @param {number} id @param {string} text @returns {[number, string][]}
 */
function partsOf(id, text) {
  const target = element(id);
  /** @param {Element} el */
  const isBox = (el) => el.getAttribute("maxlength") === "1";
  const fields = !isTextField(target) ? fieldsIn(target) : isBox(target) && text.length > 1 ? boxesFrom(target) : [];
  if (fields.length < 2) return [];
  const boxes = fields.every(isBox);
  if (!boxes && !fields.every((el) => isEditingHost(el) && roleOf(el) === "spinbutton")) return [];
  const parts = boxes ? [...text.replace(/[\s-]/g, "")] : sectionsOf(text, fields);
  if (parts.length > fields.length || (!boxes && parts.length > 0 && parts.length < fields.length)) {
    const hint = boxes ? "Give one character for each box." : `Give ${fields.map((el) => nameOf(el)).join(", ")}, in that order.`;
    throw new Refusal("ACTION_FAILED", `the field has ${fields.length} parts and the text has ${parts.length}`, { permanent: true, hint });
  }
  return fields.map((el, index) => [hold(el), parts[index] ?? ""]);
}

/** A date that starts with its year is put in the order of the sections, which their limits give away. @param {string} text @param {Element[]} sections */
function sectionsOf(text, sections) {
  const parts = text.match(/\d+|(?<!\d\d-\d\d)\p{L}+/gu) ?? [];
  const order = sections.slice(0, 3).map((el) => Number(el.getAttribute("aria-valuemax"))).map((most) => (most > 31 ? 0 : most === 12 ? 1 : 2));
  return /^\d{4}-\d\d-\d\d/.test(text) && new Set(order).size === 3 ? [...order.map((index) => parts[index]), ...parts.slice(3)] : [...parts];
}

/**
 * Focuses a field and selects its content, or sets the value where keystrokes cannot.
 * @param {number} id @param {string} text
 * @returns {{id: number, by: "script" | "text" | "editor", before: ReturnType<typeof readField>, set?: string, rest?: string}}
 */
function prepareFill(id, text) {
  const field = editableField(id);
  const before = readField(hold(field));
  const format = field instanceof HTMLInputElement && (FORMATS.get(field.type) ?? (field.type === "number" && "-12.5"));
  if (format) requireFormat(field, text.trim(), format);
  takeFocus(field);
  if (field instanceof HTMLInputElement && FORMATS.has(field.type)) {
    field.value = text.trim();
    const set = field.value;
    notifyChange(field);
    return { id: hold(field), by: "script", before, set };
  }
  if (field instanceof HTMLTextAreaElement && before.native && field.maxLength < 0 && text.split("\n", MOST_LINES).length === MOST_LINES) {
    // The browser lays the field out again for each line that it inserts, so only the last character goes in as input.
    const rest = /\r\n$|[^]$/u.exec(text.slice(-2))?.[0] ?? "";
    field.value = text.slice(0, -rest.length);
    field.setSelectionRange(field.textLength, field.textLength);
    return { id: hold(field), by: "text", before, rest };
  }
  if (before.native) /** @type {HTMLInputElement} */ (field).select();
  else if (field.isContentEditable) getSelection()?.selectAllChildren(field);
  const ownModel = !before.native && (!field.isContentEditable || (isEditingHost(field) && roleOf(field) === "textbox"));
  return { id: hold(field), by: ownModel ? "editor" : "text", before };
}

/** Tries the value on a copy, so that a refused one does not wipe the field. @param {HTMLInputElement} input @param {string} text @param {string} format */
function requireFormat(input, text, format) {
  const copy = /** @type {HTMLInputElement} */ (input.cloneNode());
  copy.value = text;
  const kept = input.type === "range" ? text !== "" && Number(copy.value) === Number(text)
    : input.type === "color" ? copy.value === text.toLowerCase()
    : copy.value !== "" || text === "";
  if (kept) return;
  const limits = input.type === "range" ? ` from ${input.min || 0} to ${input.max || 100} in steps of ${input.step || 1}` : "";
  const hint = `It takes a value such as ${format}${limits}.`;
  throw new Refusal("ACTION_FAILED", `a ${input.type} input does not take ${JSON.stringify(shorten(text, 60))}`, { permanent: true, hint });
}

/** @param {Element} el */
function notifyChange(el) {
  el.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  el.dispatchEvent(new Event("change", { bubbles: true }));
}

/** Focuses the target for keystrokes. Only a text field can be read back. @param {number} id */
function prepareTyping(id) {
  if (!controlFor(element(id), isTextField)) {
    focusOn(id);
    return null;
  }
  const field = editableField(id);
  const before = readField(hold(field));
  takeFocus(field);
  const segmented = field instanceof HTMLInputElement && FORMATS.has(field.type);
  if (!before.focused && !segmented) getSelection()?.modify("move", "forward", "documentboundary");
  return segmented ? null : { id: hold(field), by: "text", before };
}

/** The checkbox, radio or switch that a target stands for, and its state. @param {number} id */
function checkable(id) {
  const target = element(id);
  const el = controlFor(target, (inner) => checkedState(inner) !== null);
  if (!el) throw wrongKind(target, "a checkbox, radio or switch");
  const about = `${nameOf(el)} ${rowReadings(el)[0]?.text ?? ""}`;
  return { id: hold(el), about, checked: checkedState(el), radio: /radio$/.test(roleOf(el)), visible: isVisible(surfaceOf(el)) };
}

/** The file input that a target stands for; null for a control that may open a picker. @param {number} id @param {number} count */
function fileInput(id, count) {
  const input = /** @type {HTMLInputElement | null} */ (controlFor(element(id), (el) => isA(el, "input[type=file]")));
  if (!input) return null;
  requireEnabled(input);
  if (count > 1 && !input.multiple) throw new Refusal("NOT_ACTIONABLE", `${describe(input)} takes one file, not ${count}`, { permanent: true });
  return hold(input);
}

/** The files that the last change of a file input brought: the page may clear the input straight after. @type {string[] | null} */
let filesSeen = null;

/** @param {HTMLInputElement} input */
function watchFiles(input) {
  filesSeen = null;
  const note = () => (filesSeen ??= [...(input.files ?? [])].map((file) => file.name));
  input.getRootNode().addEventListener("input", note, { capture: true, once: true });
  return hold(input);
}

/** @param {number} id */
function attachedFiles(id) {
  const input = /** @type {HTMLInputElement | undefined} */ (held.get(id)?.deref());
  return filesSeen ?? [...(input?.files ?? [])].map((file) => file.name);
}

/** What `get value` reads. @param {Element} target */
function valueOf(target) {
  const el = controlFor(target, (inner) => isTextField(inner) || isA(inner, "input, select, output, progress, meter, option, button")) ?? target;
  if (el instanceof HTMLSelectElement && el.multiple) return [...el.selectedOptions].map((option) => option.value);
  if (isTextField(el)) return readField(hold(el)).text;
  const value = "value" in el && !(el instanceof HTMLLIElement) ? String(el.value) : shownValue(el, roleOf(el));
  if (value === null) throw new Refusal("NOT_ACTIONABLE", `${describe(el)} has no value`, { permanent: true, hint: "Use get text for its text." });
  return value;
}
