// Choosing from lists: native selects, and ARIA comboboxes and listboxes.

/** The option that a value or label names; a label's case matters only if it has to. @template {Element} T @param {T[]} options @param {string} wanted @param {(option: T) => string | null} value @param {(option: T) => string} label */
function pickOption(options, wanted, value, label) {
  const text = fold(wanted);
  const found = options.find((option) => value(option) === wanted)
    ?? options.find((option) => label(option) === text)
    ?? options.find((option) => label(option).toLowerCase() === text.toLowerCase());
  if (found) return found;
  const labels = options.slice(0, 50).map(label);
  const listed = labels.length ? `its options are ${labels.map((name) => JSON.stringify(name)).join(", ")}${options.length > 50 ? ", …" : ""}` : "it shows no options";
  throw new Refusal("TARGET_NOT_FOUND", `there is no option ${JSON.stringify(wanted)}; ${listed}`, { hint: "Give an option's value or its whole label.", cause: labels.length ? undefined : "empty_list" });
}

/** The list that a target stands for. @param {number} id */
function listFor(id) {
  const target = element(id);
  /** @param {Element} el */
  const isList = (el) => ["combobox", "listbox"].includes(roleOf(el)) || /listbox|menu|true/.test(el.getAttribute("aria-haspopup") ?? "");
  const el = controlFor(target, isList);
  if (!el) throw wrongKind(target, "a select, combobox or listbox");
  requireVisible(el);
  requireEnabled(el);
  const kind = el instanceof HTMLSelectElement ? "native" : el instanceof HTMLInputElement && el.list ? "suggestions" : "widget";
  return { id: hold(el), kind, editable: isTextField(el) && !el.hasAttribute("readonly") };
}

/** The browser draws a select's list outside the page, so its options are set directly. @param {number} id @param {string[]} wanted */
function chooseNative(id, wanted) {
  const select = /** @type {HTMLSelectElement} */ (element(id));
  requireReachable(select);
  if (wanted.length > 1 && !select.multiple) throw new Refusal("NOT_ACTIONABLE", `${describe(select)} takes one option`, { permanent: true });
  const chosen = wanted.map((one) => pickOption([...select.options], one, (option) => option.value, (option) => fold(option.label)));
  const disabled = chosen.find((option) => isA(option, ":disabled"));
  if (disabled) throw new Refusal("NOT_ACTIONABLE", `the option ${JSON.stringify(disabled.label)} is disabled`);
  select.focus();
  for (const option of select.options) option.selected = chosen.includes(option);
  const values = selectedValues(id);
  notifyChange(select);
  return values;
}

/** @param {number} id */
function selectedValues(id) {
  return [.../** @type {HTMLSelectElement} */ (element(id)).selectedOptions].map((option) => option.value);
}

/** The options that a widget shows now. One that names no popup gets those that are not in a standing list. @param {Element} widget */
function shownOptions(widget) {
  const popups = roleOf(widget) === "listbox" ? [widget] : [...referencedBy(widget, "aria-controls"), ...referencedBy(widget, "aria-owns")];
  if (!popups.length && widget.getAttribute("aria-expanded") === "false") return [];
  const pool = popups.length ? popups.flatMap((popup) => descendantsOf(popup)) : descendantsOf(document);
  const options = pool.filter((el) => /^(option|menuitem|treeitem)/.test(el.getAttribute("role") ?? "") && isVisible(el));
  return popups.length ? options : options.filter((el) => isWithin(el, widget) || floats(el) || widget.parentElement?.contains(el));
}

/** @param {Element} el */
function floats(el) {
  return closestWhere(el, (ancestor) => /absolute|fixed/.test(getComputedStyle(ancestor).position)) !== null;
}

/** @param {number} id */
function isListOpen(id) {
  const widget = element(id);
  return widget.getAttribute("aria-expanded") === "true" || shownOptions(widget).length > 0;
}

/** Whether a list stayed open after a choice. One that is fading out must get no Escape, which would close the dialog around it. @param {number} id @param {boolean} toggles */
function isStillOpen(id, toggles) {
  const expanded = element(id).getAttribute("aria-expanded");
  const options = shownOptions(element(id));
  return expanded !== "false" && (toggles ? options.length > 0 : expanded === "true" && options.some(isChosen));
}

/** The other labels on offer that contain the chosen one, as "dark red" does "red". @type {string[]} */
let longerLabels = [];

/** @param {Element} option */
function isChosen(option) {
  return option.getAttribute("aria-selected") === "true" || option.getAttribute("aria-checked") === "true";
}

/** @param {number} id @param {string} wanted */
function findOption(id, wanted) {
  const value = (/** @type {Element} */ el) => el.getAttribute("data-value") ?? el.getAttribute("value");
  const options = shownOptions(element(id));
  const option = pickOption(options, wanted, value, (el) => nameOf(el));
  const label = nameOf(option).toLowerCase();
  longerLabels = options.map((el) => nameOf(el).toLowerCase()).filter((other) => other !== label && other.includes(label));
  const toggles = option.closest("[aria-multiselectable=true]") !== null;
  return { id: hold(option), label: nameOf(option), toggles, chosen: toggles && isChosen(option) };
}

/** Whether a widget shows that it took an option. @param {number} id @param {number} optionId @param {string} label */
function tookOption(id, optionId, label) {
  const [widget, option] = [element(id), held.get(optionId)?.deref()];
  const offered = option?.isConnected && isVisible(option);
  if (offered || roleOf(widget) === "listbox") return shownOptions(widget).some((el) => nameOf(el) === label && isChosen(el)) || saysOption(widget, label, false);
  return saysOption(widget, label, true) || (option !== undefined && isChosen(option));
}

/** @param {Element} widget @param {string} label @param {boolean} closed With its list closed, a chip beside the input counts too. */
function saysOption(widget, label, closed) {
  if (roleOf(widget) === "listbox" || (!closed && (isTextField(widget) || widget.querySelector("[role=option]")))) return false;
  const wanted = label.toLowerCase();
  const own = fold(shownValue(widget, "combobox") ?? "").toLowerCase();
  if (longerLabels.reduce((rest, other) => rest.replace(other, ""), own).includes(wanted) || (closed && own.length > 1 && wanted.startsWith(own))) return true;
  const around = closed && isTextField(widget) && !own && (widget.parentElement?.parentElement ?? widget);
  return around ? plainText(around).toLowerCase().includes(wanted) : false;
}
