//! Lets another program speak to the browser over our connection, in sessions of its own.

use std::collections::HashSet;
use std::sync::mpsc::Sender;

use serde_json::Value;

use super::message::Incoming;

/// A guest numbers its calls from here on, since the refusal of a session that has gone names no session.
pub const FIRST_GUEST_ID: u64 = 1 << 30;

pub(super) struct Guest {
    sessions: HashSet<String>,
    inbox: Sender<String>,
}

impl Guest {
    pub fn new(session: String, inbox: Sender<String>) -> Self {
        Self {
            sessions: [session].into(),
            inbox,
        }
    }

    /// Passes a message on if it is the guest's.
    pub fn claim(&mut self, message: &Incoming<'_>, text: &str) -> bool {
        let its_own = match message.session_id {
            Some(session) => self.sessions.contains(session),
            None => message.id.is_some_and(|id| id >= FIRST_GUEST_ID),
        };
        if its_own && message.method == Some("Target.attachedToTarget") {
            let params = message
                .params
                .and_then(|params| serde_json::from_str::<Value>(params.get()).ok());
            self.sessions
                .extend(params.and_then(|params| params["sessionId"].as_str().map(Into::into)));
        }
        its_own && self.inbox.send(text.into()).is_ok()
    }
}
