//! Our sessions with service workers. A worker has one for each tab and frame that uses it.

use std::collections::HashSet;

use crate::cdp::{SessionId, TabId};
use crate::page::state::tabs::AttachedTarget;

#[derive(Default)]
pub struct WorkerSessions {
    /// Every tab and frame has been told to attach us to its service workers.
    pub are_followed: bool,
    /// Each session with the id of its worker, oldest first.
    sessions: Vec<(TabId, AttachedTarget)>,
}

impl WorkerSessions {
    pub fn target(&self, session: &SessionId) -> Option<&AttachedTarget> {
        self.targets()
            .find(|target| target.session.id() == Some(session))
    }

    pub fn targets(&self) -> impl Iterator<Item = &AttachedTarget> {
        self.sessions.iter().map(|(_, target)| target)
    }

    /// Returns the oldest session of each worker.
    pub fn first_targets(&self) -> impl Iterator<Item = &AttachedTarget> {
        let mut seen = HashSet::new();
        self.sessions
            .iter()
            .filter(move |(worker, _)| seen.insert(worker.clone()))
            .map(|(_, target)| target)
    }

    /// Adds a session. Returns true if it is the worker's only one.
    pub fn add(&mut self, worker: TabId, target: AttachedTarget) -> bool {
        let is_first = self.sessions.iter().all(|(other, _)| *other != worker);
        self.sessions.push((worker, target));
        is_first
    }

    /// Removes the sessions that have ended. Returns true if there were any.
    pub fn remove(&mut self, has_ended: impl Fn(&AttachedTarget) -> bool) -> bool {
        let count = self.sessions.len();
        self.sessions.retain(|(_, target)| !has_ended(target));
        self.sessions.len() < count
    }
}
