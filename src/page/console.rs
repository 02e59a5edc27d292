//! Reads the console messages that the state has collected.

use super::runtime::current_tab::CurrentTab;
use super::state::console::MAX_MESSAGES;
use crate::formats::console::{Level, Message};

/// Returns the messages of a level and of the more severe ones, with repeats in a row as one. Warns
/// if some were dropped.
pub fn messages(tab: CurrentTab<'_>, level: Level) -> Vec<Message> {
    let mut state = tab.state();
    let dropped = state.console.dropped_count(level);
    if dropped > 0 {
        state.journal.warn(format!(
            "The console dropped its {dropped} oldest messages; it keeps {MAX_MESSAGES} of each level"
        ));
    }
    let mut messages = state.console.messages(level);
    messages.dedup_by(|next, kept| kept.absorb(next));
    messages
}
