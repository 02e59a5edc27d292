//! Opens the next page of a list in the tab that still shows the last one.

use super::address::Address;
use super::navigate::Navigation;
use super::visit::Visit;
use crate::error::Result;
use crate::page::state::journal::Effect;
use crate::page::tabs::hung_script::is_hung;

impl Navigation<'_> {
    /// Opens an address if the tab was kept from another page. Returns `None` if it was not, or if
    /// the other page got in the way. [`Self::open`] then has to follow, and uses a new tab.
    ///
    /// The tab is closed unless the address brought a page, so the other page can never be read.
    pub fn open_in_reused_tab(&self, address: &Address) -> Option<Result<Visit>> {
        self.tab.state().handover.as_ref()?;
        let outcome = if self.tab.is_usable() && !self.would_keep_document(address) {
            Some(self.open(address, None))
        } else {
            None
        };
        let handover = self.tab.state().handover.take()?;
        if handover.has_arrived() {
            return outcome;
        }
        let outcome = outcome.filter(|outcome| match outcome {
            Ok(visit) => visit.file.is_some(),
            Err(_) => !handover.has_left() && self.tab.session().is_ok_and(|tab| !is_hung(&tab)),
        });
        let mut state = self.tab.state();
        state.forget_earlier_page(|effect| {
            outcome.is_some() && matches!(effect, Effect::Download(_) | Effect::Blocked(_))
        });
        state.discard_tabs();
        outcome
    }

    /// Returns true if the address differs from the tab's by its fragment at most, and has one.
    fn would_keep_document(&self, Address(url): &Address) -> bool {
        let current = self.last_url();
        url.fragment().is_some() && url.as_str().split('#').next() == current.split('#').next()
    }
}
