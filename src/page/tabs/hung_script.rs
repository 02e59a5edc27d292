//! Recovers a tab whose script never ends. A long-lived browser would otherwise be lost to it.

use std::time::Duration;

use super::control::TabControl;
use crate::cdp::commands::GetFrameTree;
use crate::cdp::protocol::Runtime::TerminateExecution;

/// How long a page may take to answer before it counts as hung.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(1);

impl TabControl<'_> {
    /// Stops the page's script if it has hung. Call this after a step has timed out.
    pub fn stop_stuck_script(&self) {
        // If no script is running, the browser would stop the next one.
        if !self.tab.can_answer() || !self.is_hung() {
            return;
        }
        if let Ok(session) = self.tab.session() {
            session.post(TerminateExecution(None));
        }
        self.tab.warn(
            "The page's script did not end, and was stopped. \
             If the page stays stuck, `open` replaces its tab",
        );
        self.tab.state().tabs.replace_was_hung(true);
    }

    /// Returns true if the tab's script was stopped once, and the tab has hung again.
    pub(super) fn hangs_again(&self) -> bool {
        let was_hung = self.tab.state().tabs.replace_was_hung(false);
        was_hung && self.is_hung()
    }

    fn is_hung(&self) -> bool {
        let Ok(session) = self.tab.session() else {
            return false;
        };
        let probe = session.send(GetFrameTree {});
        matches!(
            self.tab
                .deadline
                .wait_at_most(ANSWER_TIMEOUT, || probe.poll()),
            Ok(None)
        )
    }
}
