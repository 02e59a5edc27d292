// Prepares the document for an action, and reports on it afterwards.

import { elementIfAlive } from "../dom/handles.js";
import { recordInteractions } from "../measure/interactions.js";
import { setActionTarget } from "../snapshot/refs.js";
import { listenForAnnouncements } from "./announcements.js";
import { stopWatchingBusyMarks, watchBusyMarks } from "./busy.js";
import { verdict } from "./guard.js";

/**
 * Called before each action.
 * @param {number | null} id The element that the action is on, if any.
 */
export function beginAction(id) {
  // An action that was cut short may have left its click guard armed.
  verdict();
  setActionTarget(id === null ? null : (elementIfAlive(id) ?? null));
  listenForAnnouncements(false);
  watchBusyMarks();
  recordInteractions();
}

/**
 * Called when the page has settled, or when settling has given up.
 * @param {boolean} hasActed False if only a load was waited for, which announces nothing.
 */
export function endAction(hasActed) {
  if (hasActed) listenForAnnouncements(true);
  stopWatchingBusyMarks();
}
