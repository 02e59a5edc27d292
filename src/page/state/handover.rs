//! Follows a reused tab from one page of a list to the next, so that nothing of the earlier page
//! is reported for the later one.

use crate::cdp::LoaderId;

/// A tab's way to its next page.
#[derive(Default)]
pub struct Handover {
    /// The load that was asked for, once the browser has named it.
    pub requested: Option<LoaderId>,
    /// The first load that replaced the earlier page. That page may have begun it.
    committed: Option<LoaderId>,
}

impl Handover {
    /// Returns true if the page that was asked for has replaced the earlier one.
    pub fn has_arrived(&self) -> bool {
        self.committed.is_some() && self.committed == self.requested
    }

    pub fn commit(&mut self, loader: LoaderId) {
        self.committed = Some(loader);
    }

    pub fn has_left(&self) -> bool {
        self.committed.is_some()
    }
}
