//! Writes an origin's deferred `localStorage` while its first document is held back.

use std::time::Duration;

use super::background_tab::BackgroundTab;
use crate::deadline::{self, Deadline};
use crate::error::Result;
use crate::page::state::State;
use crate::page::state::shared::SharedState;
use crate::profile::Items;

/// How long the items of one origin may take to write.
const WRITE_TIMEOUT: Duration = Duration::from_secs(20);

/// Writes the items of each held request, and lets the request go on. This needs a thread of its
/// own: it waits for the browser, and a page may ask for a document while no step is running.
pub fn release_held_requests(state: &SharedState) {
    loop {
        let Some(held) = state.lock().interception.deferred.next_held() else {
            return;
        };
        let written = write(state, &held.origin);
        let mut state = state.lock();
        if let Err(error) = written {
            state.journal.warn(format!(
                "{} was opened without its stored localStorage: {}",
                held.origin, error.message
            ));
        }
        state.resolve_request(held.paused, &held.session);
        drop(state);
        deadline::notify_waiters();
    }
}

fn write(state: &SharedState, origin: &str) -> Result<()> {
    let items = state
        .lock()
        .interception
        .deferred
        .items()
        .get(origin)
        .cloned();
    // An earlier request for the same origin may have had them written.
    let Some(items) = items else {
        return Ok(());
    };
    let deadline = Deadline::call(WRITE_TIMEOUT);
    // Whatever the origin holds already came from a login window, and is newer.
    BackgroundTab::open(state, &deadline)?.exchange(origin, &items, &Items::new())?;
    note_written(&mut state.lock(), origin);
    Ok(())
}

/// Notes that the browser has an origin's items, so that they are no longer deferred.
pub fn note_written(state: &mut State, origin: &str) {
    state.interception.deferred.remove(origin);
    state.frames.add_origins([origin.to_owned()]);
}
