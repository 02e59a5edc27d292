// Reads checkboxes, radio buttons and switches for `check` and `uncheck`.

import { nameOf } from "../aria/names.js";
import { roleOf } from "../aria/roles.js";
import { checkedState } from "../aria/states.js";
import { element, idOf } from "../dom/handles.js";
import { clickSurfaceOf } from "../dom/labels.js";
import { isVisible } from "../dom/visibility.js";
import { wrongKindError } from "../input/actionable.js";
import { rowLabelCandidates } from "../snapshot/row-text.js";
import { controlFor } from "./fields.js";

/**
 * Returns the checkbox, radio button or switch that a target stands for, with its state. `about` is
 * its name and row, by which Rust notices if the page reuses the element for another record.
 * @param {number} id
 */
export function checkable(id) {
  const target = element(id);
  const el = controlFor(target, (inner) => checkedState(inner) !== null);
  if (!el) throw wrongKindError(target, "a checkbox, radio or switch");
  const about = `${nameOf(el)} ${rowLabelCandidates(el)[0]?.text ?? ""}`;
  return {
    id: idOf(el),
    about,
    checked: checkedState(el),
    radio: /radio$/.test(roleOf(el)),
    visible: isVisible(clickSurfaceOf(el)),
  };
}
