//! Gets a tab back whose script never ends. A browser that stays would otherwise be lost to it.

use std::time::Duration;

use serde_json::Value;

use crate::cdp::{Done, method};
use crate::page::Page;

method!(Probe = "Page.getFrameTree" {} -> Value);
method!(Terminate = "Runtime.terminateExecution" {} -> Done);

const PATIENCE: Duration = Duration::from_secs(1);

impl Page<'_> {
    fn is_stuck(&self) -> bool {
        let Ok(session) = self.session() else {
            return false;
        };
        let probe = session.send(Probe {});
        self.deadline
            .wait_at_most(PATIENCE, || probe.poll())
            .is_ok_and(|answer| answer.is_none())
    }

    /// Call it after a step has timed out.
    pub fn stop_stuck_script(&self) {
        // With no script running, it would be the next one that is stopped.
        if self.can_answer() && self.is_stuck() {
            self.session()
                .iter()
                .for_each(|session| session.post(Terminate {}));
            self.warn("The page's script did not end, and was stopped. If the page stays stuck, `open` replaces its tab");
            self.state()
                .tab()
                .into_iter()
                .for_each(|tab| tab.was_stuck = true);
        }
    }

    /// Whether the tab's script was stopped once, and it is stuck again.
    pub(in crate::page) fn is_stuck_again(&self) -> bool {
        let was_stuck = self
            .state()
            .tab()
            .is_ok_and(|tab| std::mem::take(&mut tab.was_stuck));
        was_stuck && self.is_stuck()
    }
}
