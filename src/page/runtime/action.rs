//! Marks where an action begins, so that settling and `effects` know what it caused.

use super::current_tab::CurrentTab;
use super::document::{Document, ElementId};
use crate::error::Result;

impl CurrentTab<'_> {
    /// Has every document start to watch for the timers and announcements of the coming action.
    /// `target` is the element that the action is aimed at, if there is one.
    pub fn begin_action(&self, target: Option<(&Document<'_>, ElementId)>) -> Result<()> {
        let main = self.main_document()?;
        let mut main_reply = None;
        for document in self.documents() {
            let element = match target {
                Some((holder, element)) if holder.frame == document.frame => Some(element),
                _ => None,
            };
            drop(document.send_hook("beginAction"));
            let reply = document.send::<()>("beginAction", (element,));
            // Input overtakes protocol calls, so a document must have answered before it gets any.
            // The target's document needs no wait here, since every action asks it something first.
            if element.is_none() && document.frame == main.frame {
                main_reply = Some(reply);
            }
        }
        match main_reply {
            Some(reply) => main.wait(&reply),
            None => Ok(()),
        }
    }

    /// Marks the start of another round of a step that does the same thing again and again. What
    /// each round causes would otherwise be taken for a poll, and no longer be waited for.
    pub fn begin_round(&self, document: &Document<'_>) {
        drop(document.send_hook("beginAction"));
        self.mark_cause();
        let mut state = self.state();
        state.requests.begin_action();
        state.sockets.begin_action();
    }

    /// Attributes whatever happens from here on to the running step.
    pub fn mark_cause(&self) {
        let mut state = self.state();
        if state.journal.begin_action() {
            state.requests.begin_action();
            state.sockets.begin_action();
        }
        state.tabs.set_current_settled(false);
    }
}
