//! Asks the page for its busy marks, such as a spinner, which settling waits for.

use std::time::{Duration, Instant};

use serde::Deserialize;

use super::unfinished::Unfinished;
use crate::error::Result;
use crate::page::runtime::current_tab::CurrentTab;

/// What `js/isolated/input/busy.js` says of a mark.
#[derive(Deserialize)]
struct BusyMark {
    element: String,
    /// Its role or state says that it is busy. Otherwise that is only a guess from its words.
    declared: bool,
}

/// Returns true if busy marks are worth a look: after an action, and on a page that loads its
/// content over a WebSocket. Any other load shows its work in its requests, unless it has handed
/// that to a worker, which only the hooks know.
pub fn may_show_busy_marks(tab: CurrentTab<'_>) -> bool {
    let has_acted = tab.state().journal.has_acted();
    has_acted || uses_socket(tab)
}

fn uses_socket(tab: CurrentTab<'_>) -> bool {
    let state = tab.state();
    let id = state.tabs.current_id();
    id.is_some_and(|id| state.sockets.has_exchanged(id))
}

/// Calls a function of `js/isolated/input/busy.js` in each document, and returns the first mark.
pub fn find_busy_mark(
    tab: CurrentTab<'_>,
    function: &str,
    timeout: Duration,
) -> Result<Option<Unfinished>> {
    let mut replies = Vec::new();
    for document in tab.documents() {
        replies.push(document.send::<Option<BusyMark>>(function, ()));
    }
    let end = Instant::now() + timeout;
    for reply in replies {
        let time_left = end.saturating_duration_since(Instant::now());
        if let Some(Ok(Some(mark))) = tab.deadline.wait_at_most(time_left, || reply.poll())? {
            return Ok(Some(Unfinished {
                name: format!("{} is marked as busy", mark.element),
                is_silent: mark.declared || uses_socket(tab),
            }));
        }
    }
    Ok(None)
}
