// Prepares the document for an action.

import { elementIfAlive } from "../dom/handles.js";
import { setActionTarget } from "../snapshot/refs.js";
import { listenForAnnouncements } from "./announcements.js";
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
}
