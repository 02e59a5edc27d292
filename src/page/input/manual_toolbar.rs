//! The address bar, the history buttons and Stop, for a person who controls the page. They work
//! even while the page or its server does not answer.

use super::manual::Manual;
use crate::cdp::commands::{GetNavigationHistory, Navigate, Reload};
use crate::cdp::protocol::Page::{NavigateToHistoryEntry, StopLoading};
use crate::cdp::replies::{HistoryEntry, NavigationHistory};
use crate::error::{Code, Error, Result};
use crate::page::navigation::address::Address;
use crate::page::state::dialogs::DialogAnswer;

/// Where Back or Forward leads.
pub struct HistoryMove {
    /// The entry's id, which no other entry of any tab has.
    pub entry: u32,
    pub url: String,
}

impl Manual<'_> {
    /// Fails if the origin rules forbid an address.
    pub fn check_address(&self, Address(url): &Address) -> Result<()> {
        self.origins.check(url.as_str())
    }

    /// Starts to open an address, without waiting for it.
    pub fn start_navigation(&self, address: &Address) -> Result<()> {
        self.check_address(address)?;
        self.tabs.ensure_tab()?;
        self.tab.session()?.post(Navigate {
            url: address.0.to_string(),
        });
        Ok(())
    }

    pub fn start_reload(&self) -> Result<()> {
        self.tab.session()?.post(Reload {});
        Ok(())
    }

    /// Starts to move `offset` entries through the history.
    pub fn go_history(&self, offset: isize) -> Result<HistoryMove> {
        let history = self.history()?;
        let Some(entry) = history_entry(&history, offset) else {
            let side = if offset < 0 { "earlier" } else { "later" };
            return Err(Error::new(
                Code::NavigationFailed,
                format!("there is no {side} page"),
            ));
        };
        self.tab
            .session()?
            .post(NavigateToHistoryEntry { entry_id: entry.id });
        Ok(HistoryMove {
            entry: entry.id,
            url: entry.url.clone(),
        })
    }

    /// Returns the ids of the tab's history entries, except the one that it shows.
    pub fn other_history_entries(&self) -> Vec<u32> {
        let mut ids = Vec::new();
        if let Ok(history) = self.history() {
            for (index, entry) in history.entries.iter().enumerate() {
                if index != history.current_index {
                    ids.push(entry.id);
                }
            }
        }
        ids
    }

    /// Dismisses the dialogs, stops the tab from loading, and ends a script that has hung.
    pub fn stop(&self) {
        while self.answer_dialog(&DialogAnswer::DISMISS, "").is_some() {}
        if let Ok(session) = self.tab.session() {
            session.post(StopLoading(None));
        }
        let mut state = self.tab.state();
        if let Some(frame) = state.main_frame().map(|frame| frame.id.clone()) {
            state.frames.cancel_navigation(&frame);
        }
        drop(state);
        self.end_hung_script();
    }

    /// Ends a script that has hung, which would keep the tab from leaving its page.
    pub fn end_hung_script(&self) {
        self.tabs.stop_stuck_script();
    }

    fn history(&self) -> Result<NavigationHistory> {
        let session = self.tab.session()?;
        self.tab
            .retry(|| session.call(GetNavigationHistory {}, self.tab.deadline))
    }
}

/// Returns the entry `offset` away from the current one. The blank page that a tab starts with does
/// not count as an entry.
fn history_entry(history: &NavigationHistory, offset: isize) -> Option<&HistoryEntry> {
    let index = history.current_index.checked_add_signed(offset)?;
    history
        .entries
        .get(index)
        .filter(|entry| index > 0 || entry.url != "about:blank")
}
