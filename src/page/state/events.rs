//! Applies the browser's events to the state. It runs on the connection's reading thread.

use serde::Deserialize;
use serde_json::Value;

use super::State;
use super::downloads::DownloadStart;
use super::journal::Effect;
use super::network::events::PausedRequest;
use super::network::interception::Interception;
use super::page_events::loads_document;
use super::tabs::{AttachedTarget, TargetKind};
use crate::cdp::protocol::Runtime::RunIfWaitingForDebugger;
use crate::cdp::replies::TargetInfo;
use crate::cdp::{Done, Event, Reply, Session, SessionId, TabId};
use crate::error::shorten;

/// The parameters of `Target.attachedToTarget`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Attached {
    session_id: SessionId,
    target_info: TargetInfo,
}

/// The parameters of `Target.detachedFromTarget`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Detached {
    session_id: SessionId,
}

/// The parameters of `Input.dragIntercepted`.
#[derive(Deserialize)]
struct DragIntercepted {
    data: Value,
}

impl State {
    /// Applies one event. Events of sessions that we do not follow are ignored.
    pub fn handle(&mut self, event: &Event<'_>) {
        let source = match event.session {
            Some(session) => match self.tabs.target(session) {
                Some(target) => Some(target.clone()),
                None => return self.on_service_worker_event(event, session),
            },
            None => None,
        };
        self.route(event, source);
    }

    /// Handles what a service worker reports about its requests. A page does not wait for them, so
    /// they are not followed further.
    fn on_service_worker_event(&mut self, event: &Event<'_>, session: &SessionId) {
        let Some(source) = self.service_workers.target(session).cloned() else {
            return;
        };
        if event.method.starts_with("Fetch.") {
            self.on_fetch_event(event, Some(source));
        } else {
            self.watch_sent_headers(event, &source.tab);
        }
    }

    fn on_fetch_event(&mut self, event: &Event<'_>, source: Option<AttachedTarget>) -> Option<()> {
        let session = source.as_ref().map_or(&self.root, |it| &it.session).clone();
        let paused = Interception::decode(event, &session)?;
        if event.method == "Fetch.authRequired" {
            if self.dialogs.is_manual() && self.interception.is_for_person(&paused) {
                self.dialogs.on_challenge(paused, &session);
                return Some(());
            }
            let url = self.interception.authenticate(paused, &session)?;
            let page = &self.frames.get(&source?.tab.main_frame())?.url;
            let warning = self
                .interception
                .credentials
                .warning_for_login(&url, page)?;
            self.journal.warn(warning);
        } else {
            let paused = self.interception.deferred.hold(paused, &session)?;
            self.resolve_request(paused, &session);
        }
        Some(())
    }

    /// Passes an event to its handler. Like the handlers, it returns `None` only so that `?` can
    /// leave early, as after an event that does not decode, which `Event::decode` has logged.
    fn route(&mut self, event: &Event<'_>, source: Option<AttachedTarget>) -> Option<()> {
        match event.method {
            "Target.attachedToTarget" => self.on_attached(event.decode()?, source.map(|it| it.tab)),
            "Target.detachedFromTarget" => {
                self.on_detached(&event.decode::<Detached>()?.session_id)
            }
            "Browser.downloadWillBegin" => self.on_download_start(event.decode()?),
            "Browser.downloadProgress" => self.downloads.on_progress(&event.decode()?),
            "Input.dragIntercepted" => {
                self.input
                    .set_drag_data(Some(event.decode::<DragIntercepted>()?.data));
            }
            "Inspector.targetCrashed" => {
                let session = source?.session;
                self.tabs.mark_crashed(&session);
                self.frames.remove_worlds(|world| world.session == session);
            }
            "Fetch.requestPaused" | "Fetch.authRequired" => self.on_fetch_event(event, source)?,
            method if method.starts_with("Page.") => self.on_page_event(event, &source?)?,
            method if method.starts_with("Runtime.") => self.on_runtime_event(event, &source?)?,
            method if method.starts_with("Network.") => self.on_network_event(event, &source?)?,
            _ => {}
        }
        Some(())
    }

    /// Decides on a paused request, and reports it if a guardrail blocked it.
    pub fn resolve_request(&mut self, paused: PausedRequest, session: &Session) {
        if let Some(blocked) = self.interception.resolve(paused, session) {
            self.journal.add(Effect::Blocked(shorten(&blocked, 300)));
        }
        for warning in self.interception.routes_mut().take_warnings() {
            self.journal.warn(warning);
        }
    }

    /// Sets up a new target. `parent_tab` is the tab that a frame or a worker belongs to.
    fn on_attached(&mut self, attached: Attached, parent_tab: Option<TabId>) {
        let info = attached.target_info;
        if info.kind == "browser" {
            return;
        }
        let session = self.root.connection().session(attached.session_id);
        if info.kind == "service_worker"
            && let Some(tab) = parent_tab
        {
            return self.add_service_worker(info.target_id, tab, session);
        }
        let is_top_level = parent_tab.is_none();
        let leave_alone = self.attached && is_top_level && self.tabs.opener_of(&info).is_none();
        if leave_alone {
            session.post(RunIfWaitingForDebugger(None));
        }
        let is_other_context = self.context.is_some() && info.browser_context_id != self.context;
        // A video and a live view each open a second session with a tab that is known already.
        if (is_top_level && is_other_context) || self.tabs.get(&info.target_id).is_some() {
            return;
        }
        if self.tabs.claim_storage_tab(&info) {
            session.post(RunIfWaitingForDebugger(None));
            return;
        }
        if let Some(owners) = self.tab_owners.as_ref().filter(|_| is_top_level)
            && !owners.claim(&info, &mut self.tabs)
        {
            return;
        }
        let kind = TargetKind::of(&info);
        let tab = parent_tab.unwrap_or_else(|| info.target_id.clone());
        let setup = if leave_alone {
            None
        } else {
            Some(self.set_up(tab, &session, kind))
        };
        if kind == TargetKind::Tab {
            self.add_tab(&info, session, setup);
        }
    }

    fn add_tab(&mut self, info: &TargetInfo, session: Session, setup: Option<Vec<Reply<Done>>>) {
        let id = &info.target_id;
        let is_blank = self.tabs.is_first_tab_deferred() || info.url.is_empty();
        self.tabs.set_first_tab_deferred(false);
        self.frames
            .add_main_frame(id, if is_blank { "about:blank" } else { &info.url }.into());
        if let Some(url) = self.tabs.take_expected_window()
            && loads_document(&url)
        {
            self.frames.request_navigation(&id.main_frame(), url);
        }
        if setup.is_some() {
            if self.tabs.all().is_empty() {
                self.tabs.set_current(id.clone());
            } else {
                self.journal.add(Effect::OpenedTab(id.clone()));
            }
        }
        self.tabs.add(info, session, setup);
    }

    fn on_detached(&mut self, session: &SessionId) {
        self.remove_service_workers(|target| target.session.id() == Some(session));
        // An uninitialized tab has no target on record, so it is found by its session.
        let mut tabs = self.tabs.all().iter();
        if let Some(tab) = tabs.find(|tab| tab.uninitialized && tab.session.id() == Some(session)) {
            self.remove_tab(&tab.id.clone());
        }
        let Some(gone) = self.tabs.remove_target(session) else {
            return;
        };
        self.dialogs.forget_session(&gone.session);
        self.frames
            .remove_worlds(|world| world.session == gone.session);
        match gone.kind {
            TargetKind::Tab => self.remove_tab(&gone.tab),
            TargetKind::Worker => self
                .requests
                .abandon(|request| request.session == gone.session),
            TargetKind::Frame => {}
        }
    }

    pub(super) fn remove_tab(&mut self, id: &TabId) {
        if let Some(owners) = &self.tab_owners {
            owners.release(id);
        }
        self.remove_service_workers(|target| target.tab == *id);
        let removed = self.frames.remove(&id.main_frame());
        self.requests.abandon_in_frames(&removed);
        self.requests.abandon(|request| request.tab == *id);
        self.sockets.forget_tab(id);
        if self.tabs.remove(id) {
            self.journal
                .warn("The current tab was closed, so another one is current now: see `tab list`");
        }
    }

    fn on_download_start(&mut self, start: DownloadStart) {
        // The browser reports the downloads of every context.
        if self.context.is_some() && self.frames.get(&start.frame_id).is_none() {
            return;
        }
        self.frames.cancel_navigation(&start.frame_id);
        self.downloads.on_start(start, self.journal.causing_step());
    }
}

#[cfg(test)]
#[path = "events_tests.rs"]
mod tests;
