// What a person's input goes to, and what state it leaves there.

/** The step that would give a control its present state, without the target. @param {Element} el @returns {string[]} */
function settingOf(el) {
  if (el instanceof HTMLSelectElement) return el.selectedOptions.length ? ["select", ...[...el.selectedOptions].map((option) => option.value)] : [];
  if (el instanceof HTMLInputElement && ["checkbox", "radio"].includes(el.type)) return [el.checked ? "check" : "uncheck"];
  return isTextField(el) && !isA(el, "input[type=file]") ? ["fill", readField(hold(el)).text] : [];
}

/** @param {number} id */
function controlOf(id) {
  const el = element(id);
  const opensList = el instanceof HTMLSelectElement && !el.multiple && el.size <= 1 && !isDisabled(el);
  const options = opensList ? [...el.options].map((it) => ({ label: it.label, value: it.value, selected: it.selected, disabled: it.matches(":disabled") || it.hidden })) : null;
  return { id, setting: settingOf(el), takes_text: isTextField(el), password: isPassword(el), options };
}

/** @param {{x: number, y: number} | null} point Without one, the focus counts. @param {boolean} whole */
function inputTargetAt(point, whole) {
  const hit = (point ? elementAt(point.x, point.y) : focusedElement()) ?? document.documentElement;
  const frame = frameIds.get(hit);
  if (frame) {
    const [box, style] = [hit.getBoundingClientRect(), getComputedStyle(hit)];
    const x = (point?.x ?? 0) - box.left - hit.clientLeft - parseFloat(style.paddingLeft);
    const y = (point?.y ?? 0) - box.top - hit.clientTop - parseFloat(style.paddingTop);
    return { inner: [frame, { x, y }] };
  }
  if (!whole) return controlOf(hold(hit));
  const controls = new Set(new Outline(scopeOf(null)).lines.filter(([item]) => item.control).map(([item]) => item.el));
  const control = closestWhere(hit, (el) => controls.has(el) || el instanceof HTMLLabelElement) ?? hit;
  const labelled = control instanceof HTMLLabelElement ? control.control : null;
  return controlOf(hold(labelled && (isTextField(labelled) || checkedState(labelled) !== null) && !isA(labelled, "[type=file]") ? labelled : control));
}

/** @param {number} id @param {number} index */
function selectByIndex(id, index) {
  const el = element(id);
  if (!(el instanceof HTMLSelectElement) || !el.options[index]) throw new Refusal("ACTION_FAILED", "that option has gone", { permanent: true });
  el.focus();
  if (el.selectedIndex === index) return;
  el.selectedIndex = index;
  notifyChange(el);
}

const personal = { controlOf, selectByIndex, inputTargetAt };
