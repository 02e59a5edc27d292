//! Lets another program, the guest, speak to the browser over our connection in sessions of its
//! own. This is how `run-code` connects Playwright without opening a port.

use std::collections::HashSet;
use std::sync::mpsc::Sender;

use super::ids::SessionId;
use super::message::Incoming;
use super::replies::AttachedSession;

/// The first id of a guest's calls. The refusal of a call to a session that has gone names no
/// session, so only its id tells whose call it was.
pub const FIRST_GUEST_ID: u64 = 1 << 30;

pub(super) struct Guest {
    sessions: HashSet<SessionId>,
    inbox: Sender<String>,
}

impl Guest {
    pub fn new(session: SessionId, inbox: Sender<String>) -> Self {
        Self {
            sessions: [session].into(),
            inbox,
        }
    }

    /// Passes a message on to the guest if it is the guest's. Returns true if it did.
    pub fn claim(&mut self, message: &Incoming<'_>, text: &str) -> bool {
        let is_guests = match &message.session_id {
            Some(session) => self.sessions.contains(session),
            None => message.id.is_some_and(|id| id >= FIRST_GUEST_ID),
        };
        if !is_guests {
            return false;
        }
        if message.method == Some("Target.attachedToTarget")
            && let Some(params) = message.params
            && let Ok(attached) = serde_json::from_str::<AttachedSession>(params.get())
        {
            self.sessions.insert(attached.session_id);
        }
        self.inbox.send(text.into()).is_ok()
    }
}
