//! Recovers a tab whose script never ends. A long-lived browser would otherwise be lost to it.

use std::time::Duration;

use super::control::TabControl;
use crate::cdp::Session;
use crate::cdp::commands::GetFrameTree;
use crate::cdp::protocol::Runtime::TerminateExecution;
use crate::deadline::Deadline;
use crate::page::runtime::current_tab::CurrentTab;

/// How long a page may take to answer before it counts as hung.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(1);

impl TabControl<'_> {
    /// Stops the page's script if it has hung. Call this after a step has timed out or has been
    /// interrupted.
    pub fn stop_stuck_script(&self) {
        if let Ok(session) = self.tab.session() {
            stop_if_hung(self.tab, &session);
        }
    }

    /// Returns true if the tab's script was stopped once, and the tab has hung again.
    pub(super) fn hangs_again(&self) -> bool {
        let was_hung = self.tab.state().tabs.replace_was_hung(false);
        was_hung && self.tab.session().is_ok_and(|session| is_hung(&session))
    }
}

/// Stops the script that keeps a tab or a frame from answering. Returns false if there is none.
pub fn stop_if_hung(tab: CurrentTab<'_>, session: &Session) -> bool {
    // If no script is running, the browser would stop the next one.
    if !tab.can_answer() || !is_hung(session) {
        return false;
    }
    session.post(TerminateExecution(None));
    tab.warn(
        "The page's script did not end, and was stopped. \
         If the page stays stuck, `open` replaces its tab",
    );
    tab.state().tabs.replace_was_hung(true);
    true
}

/// The wait has a deadline of its own, because the step's has usually passed.
pub fn is_hung(session: &Session) -> bool {
    let probe = session.send(GetFrameTree {});
    Deadline::cleanup(ANSWER_TIMEOUT)
        .wait(|| probe.poll())
        .is_err()
}
