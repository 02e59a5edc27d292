//! Prepares each new tab, frame and worker while the browser holds it paused.

use super::State;
use super::emulation::apply_emulation;
use super::network::log::enable_network;
use super::tabs::{AttachedTarget, TargetKind};
use crate::cdp::protocol::{Emulation, Page, Runtime, Target};
use crate::cdp::{Done, Reply, Session, TabId};
use crate::page::bundle::{EARLY, HOOKS, STAY};
use crate::page::world::{ISOLATED_WORLD, REPORT_BINDING};

/// Which documents a script runs in.
#[derive(Clone, Copy, PartialEq)]
enum RunIn {
    LaterDocuments,
    CurrentAndLaterDocuments,
}

impl State {
    /// Starts following a target, sends its whole set-up at once, and lets it run. Returns the
    /// replies that have to succeed.
    pub fn set_up(&mut self, tab: TabId, session: &Session, kind: TargetKind) -> Vec<Reply<Done>> {
        if kind == TargetKind::Tab {
            self.apply_permissions(&tab, &[]);
        }
        self.tabs.add_target(AttachedTarget {
            tab,
            session: session.clone(),
            kind,
        });
        let mut replies = vec![
            enable_network(session, kind, self.request_log.is_some()),
            session.send(Runtime::Enable(None)).done(),
        ];
        if kind != TargetKind::Worker {
            replies.extend(enable_document_events(session));
            let run_in = if self.scripts_deferred && self.tabs.all().is_empty() {
                RunIn::LaterDocuments
            } else {
                RunIn::CurrentAndLaterDocuments
            };
            replies.extend(add_our_scripts(session, run_in));
            if self.tabs.is_first_tab_deferred() {
                replies.push(add_script(session, STAY, None, RunIn::LaterDocuments));
            }
            replies.extend(self.interception.apply(session));
        }
        replies.extend(apply_emulation(&self.emulation, None, session, kind));
        if kind != TargetKind::Worker {
            for source in &self.init_scripts {
                replies.push(add_script(session, source, None, RunIn::LaterDocuments));
            }
        }
        attach_to_children(
            session,
            kind != TargetKind::Worker && self.follows_service_workers(),
        );
        session.post(Runtime::RunIfWaitingForDebugger(None));
        replies
    }

    /// Gives the first tab's blank page the scripts that it was spared, if the tab is still on it.
    /// That happens when the first URL turns out to bring no page.
    pub fn add_deferred_scripts(&mut self) {
        if std::mem::take(&mut self.scripts_deferred)
            && let Some(first) = self.tabs.all().first()
            && let Some(frame) = self.frames.get(&first.id.main_frame())
            && frame.navigation_count == 0
        {
            add_our_scripts(&first.session, RunIn::CurrentAndLaterDocuments);
        }
    }
}

/// Has the browser attach us to each frame and worker of a target, and pause it until it is set up.
pub(super) fn attach_to_children(session: &Session, with_service_workers: bool) -> Reply<Done> {
    let kinds = ["iframe", "worker"]
        .into_iter()
        .chain(with_service_workers.then_some("service_worker"));
    let filter = kinds.map(|kind| Target::FilterEntry {
        Type: Some(kind.into()),
        exclude: None,
    });
    let attach = Target::SetAutoAttach {
        auto_attach: true,
        wait_for_debugger_on_start: true,
        flatten: Some(true),
        filter: Some(filter.collect()),
    };
    session.send(attach).done()
}

fn add_our_scripts(session: &Session, run_in: RunIn) -> [Reply<Done>; 2] {
    [
        add_script(session, EARLY, Some(ISOLATED_WORLD), run_in),
        add_script(session, HOOKS, None, run_in),
    ]
}

/// Adds a script that runs before the page's own, in a named isolated world or in the main one.
fn add_script(session: &Session, source: &str, world: Option<&str>, run_in: RunIn) -> Reply<Done> {
    let script = Page::AddScriptToEvaluateOnNewDocument {
        source: source.into(),
        world_name: world.map(Into::into),
        include_command_line_api: None,
        run_immediately: Some(run_in == RunIn::CurrentAndLaterDocuments),
    };
    session.send(script).done()
}

fn enable_document_events(session: &Session) -> [Reply<Done>; 5] {
    let enable = Page::Enable {
        enable_file_chooser_opened_event: None,
    };
    let lifecycle = Page::SetLifecycleEventsEnabled { enabled: true };
    let file_choosers = Page::SetInterceptFileChooserDialog {
        enabled: true,
        cancel: None,
    };
    let focus = Emulation::SetFocusEmulationEnabled { enabled: true };
    let binding = Runtime::AddBinding {
        name: REPORT_BINDING.into(),
        execution_context_id: None,
        execution_context_name: Some(ISOLATED_WORLD.into()),
    };
    [
        session.send(enable).done(),
        session.send(lifecycle).done(),
        session.send(file_choosers).done(),
        session.send(focus).done(),
        session.send(binding).done(),
    ]
}
