//! Divides the tabs of one browser context among several states, as `--shared-context` needs.
//!
//! Every state hears of every new tab. A tab belongs to the state that has its opener, or else to
//! the one that has just asked for a tab. States take turns to ask, so there is only one such.

use std::collections::HashSet;
use std::sync::{Mutex, MutexGuard};

use super::tabs::TabList;
use crate::cdp::TabId;
use crate::cdp::replies::TargetInfo;
use crate::deadline::lock;

/// Who may open a tab in a context, and which of its tabs belong to a state already.
#[derive(Debug, Default)]
pub struct TabOwners {
    opening_tab: Mutex<()>,
    owned: Mutex<HashSet<TabId>>,
}

impl TabOwners {
    pub(super) fn turn_to_open_tab(&self) -> MutexGuard<'_, ()> {
        lock(&self.opening_tab)
    }

    /// Returns true if a new tab of the context belongs with `tabs`.
    pub(super) fn claim(&self, info: &TargetInfo, tabs: &mut TabList) -> bool {
        let mut owned = lock(&self.owned);
        // A video opens a second session with a tab that has an owner.
        if owned.contains(&info.target_id) {
            return false;
        }
        let is_ours = if info.opener_id.is_some() {
            tabs.opener_of(info).is_some()
        } else {
            // A link that is clicked with a modifier key opens a tab that names no opener.
            tabs.take_expects_own_tab()
                || (tabs.expected_window().is_some() && self.opening_tab.try_lock().is_ok())
        };
        if is_ours {
            owned.insert(info.target_id.clone());
        }
        is_ours
    }

    pub(super) fn release(&self, tab: &TabId) {
        lock(&self.owned).remove(tab);
    }
}
