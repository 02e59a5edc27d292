//! What a state does when its context outlives its tabs, and its tab serves one page after another.

use super::State;
use super::journal::Effect;
use crate::cdp::LoaderId;
use crate::cdp::commands::CloseTarget;

impl State {
    pub fn shares_context(&self) -> bool {
        self.tab_owners.is_some()
    }

    /// Closes this state's tabs and forgets them. It does not wait, because one may have hung.
    pub fn discard_tabs(&mut self) {
        let ids: Vec<_> = self.tabs.all().iter().map(|tab| tab.id.clone()).collect();
        for target_id in ids {
            self.tabs.mark_close_requested(&target_id);
            self.remove_tab(&target_id);
            self.root.post(CloseTarget { target_id });
        }
    }

    /// Notes that the current tab has a new document.
    pub(super) fn on_handover_commit(&mut self, loader: &LoaderId) {
        if let Some(handover) = &mut self.handover
            && !handover.has_left()
        {
            handover.commit(loader.clone());
            self.forget_earlier_page(|_| false);
        }
    }

    /// Forgets what the earlier page has done since its result was made.
    pub fn forget_earlier_page(&mut self, keep: impl Fn(&Effect) -> bool) {
        self.journal.retain_effects(keep);
        self.requests.take_writes();
    }
}
