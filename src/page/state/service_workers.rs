//! Makes service workers obey routes, headers and `set offline`.
//!
//! A service worker sends a page's requests in its place, and the page's session has no say in
//! them. Attaching to a worker delays its start and keeps it running, so we do that only once the
//! caller has asked for something that concerns it. Each tab attaches us to the workers of its
//! pages, which leaves alone those of other tabs in someone else's browser.

use super::State;
use super::emulation::apply_emulation;
use super::network::log::enable_network;
use super::setup::attach_to_children;
use super::tabs::{AttachedTarget, TargetKind};
use crate::cdp::protocol::Runtime::RunIfWaitingForDebugger;
use crate::cdp::{Done, Reply, Session, TabId};

impl State {
    /// Returns true if tabs and frames are to attach us to their service workers.
    pub(super) fn follows_service_workers(&self) -> bool {
        self.service_workers.are_followed || self.interception.concerns_service_workers()
    }

    /// Begins to follow service workers if that has become necessary. Those that are running have
    /// been announced by the time that the replies come.
    pub fn follow_service_workers(&mut self) -> Vec<Reply<Done>> {
        if self.service_workers.are_followed || !self.follows_service_workers() {
            return Vec::new();
        }
        self.service_workers.are_followed = true;
        self.tabs
            .targets()
            .filter(|target| target.kind != TargetKind::Worker)
            .map(|target| attach_to_children(&target.session, true))
            .collect()
    }

    /// Tells each service worker which requests to pause. Only its first session pauses any, or a
    /// route would count and delay a request once for each tab.
    pub fn intercept_in_service_workers(&self) -> Vec<Reply<Done>> {
        self.service_workers
            .first_targets()
            .map(|target| self.interception.reapply(&target.session))
            .collect()
    }

    /// Sets up a session with a service worker that a page of `tab` uses, and lets the worker run.
    pub(super) fn add_service_worker(&mut self, worker: TabId, tab: TabId, session: Session) {
        let kind = TargetKind::Worker;
        enable_network(&session, kind, false);
        apply_emulation(&self.emulation, None, &session, kind);
        let target = AttachedTarget {
            tab,
            session: session.clone(),
            kind,
        };
        if self.service_workers.add(worker, target) {
            self.interception.apply(&session);
        }
        session.post(RunIfWaitingForDebugger(None));
    }

    /// Forgets the sessions that have ended. Their workers' other sessions take over.
    pub(super) fn remove_service_workers(&mut self, has_ended: impl Fn(&AttachedTarget) -> bool) {
        if !self.service_workers.remove(has_ended) {
            return;
        }
        self.intercept_in_service_workers();
        for target in self.service_workers.targets() {
            apply_emulation(&self.emulation, None, &target.session, target.kind);
        }
    }
}
