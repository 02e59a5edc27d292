// The entry point of the hooks, which run among the page's own scripts and before them.
//
// They do what the isolated world cannot: track the work that the page has scheduled, so that Rust
// knows when it has settled, find its event listeners, and pass on its closed shadow roots and
// `ElementInternals`. Rust calls them through `window["browse:hooks"]`.

import { trackBodyReads } from "./hooks/body-reads.js";
import { trackBrowserTasks } from "./hooks/browser-tasks.js";
import { deleteProperty } from "./hooks/builtins.js";
import { saveEvalBuiltins } from "./hooks/eval-builtins.js";
import { hideResizes, interceptResizes, showResizes } from "./hooks/false-resizes.js";
import { answerFilePickers, beginUpload, endUpload } from "./hooks/file-picker.js";
import { shareInternals } from "./hooks/internals.js";
import { HOOKS_KEY } from "./hooks/key.js";
import { followsDrags, followsKeys, showListeners } from "./hooks/listeners.js";
import { listen, removePatches } from "./hooks/patch.js";
import { beginAction } from "./hooks/polls.js";
import { holdLong, holdShort, watchPress } from "./hooks/press-timers.js";
import { answerSavePickers } from "./hooks/save-picker.js";
import { quiet, settled } from "./hooks/settle.js";
import { shareClosedRoots, shareRoot } from "./hooks/shadow-roots.js";
import { trackTimers } from "./hooks/timers.js";
import { trackWorkers } from "./hooks/workers.js";

/** Removes the hooks, for a browser that keeps running after we detach. */
function remove() {
  removePatches();
  deleteProperty(window, HOOKS_KEY);
}

if (!(HOOKS_KEY in window)) {
  const builtins = saveEvalBuiltins();
  const value = {
    beginAction,
    beginUpload,
    builtins,
    endUpload,
    followsDrags,
    followsKeys,
    hideResizes,
    holdLong,
    holdShort,
    quiet,
    remove,
    settled,
    shareRoot,
    showListeners,
    showResizes,
    watchPress,
  };
  Object.defineProperty(window, HOOKS_KEY, { value, configurable: true });
  // Each keystroke counts as an action. Otherwise a debounce timer that fires between slow
  // keystrokes would look like a poll.
  listen("input", (event) => {
    if (event.isTrusted) beginAction();
  });
  trackBrowserTasks();
  trackTimers();
  trackBodyReads();
  trackWorkers();
  shareClosedRoots();
  shareInternals();
  answerFilePickers();
  answerSavePickers();
  interceptResizes();
}
