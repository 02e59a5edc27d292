//! Prepares each new tab, frame and worker while the browser holds it paused.

use super::network::log::enable_network;
use super::{Kind, State};
use crate::cdp::protocol::{Emulation, Page, Runtime, Target};
use crate::cdp::{Done, Reply, Session};
use crate::page::bundle::{EARLY, HOOKS, STAY};

/// The name of our isolated world, where the page cannot see or change our scripts. It outlasts an attachment, so each
/// version has its own.
pub(in crate::page) const WORLD: &str = concat!("browse ", env!("CARGO_PKG_VERSION"));

/// The function through which that world reports.
pub(in crate::page) const BINDING: &str = "browseReport";

impl State {
    /// For when the first URL has turned out to bring no page.
    pub(in crate::page) fn script_blank_page(&mut self) {
        if std::mem::take(&mut self.scripts_deferred)
            && let Some(first) = self.tabs.first().filter(|tab| {
                self.frames
                    .get(&tab.id)
                    .is_some_and(|frame| frame.visits == 0)
            })
        {
            drop(add_scripts(&first.session, true));
        }
    }

    /// Sends the whole set-up at once, and lets the target run.
    pub(in crate::page) fn set_up(&self, session: &Session, kind: Kind) -> Vec<Reply<Done>> {
        let network = enable_network(session, kind, self.traffic.is_some());
        let mut replies = vec![network, session.send(Runtime::Enable(None)).done()];
        if kind != Kind::Worker {
            replies.extend(set_up_documents(session));
            replies.extend(add_scripts(
                session,
                !(self.scripts_deferred && self.tabs.is_empty()),
            ));
            replies.extend(
                self.starts_at_url
                    .then(|| add_script(session, STAY, None, false)),
            );
            replies.extend(self.interception.apply(session));
        }
        replies.extend(self.emulation.apply(session, kind, None));
        let filter = ["iframe", "worker"].map(|kind| Target::FilterEntry {
            Type: Some(kind.into()),
            exclude: None,
        });
        session.post(Target::SetAutoAttach {
            auto_attach: true,
            wait_for_debugger_on_start: true,
            flatten: Some(true),
            filter: Some(filter.into()),
        });
        session.post(Runtime::RunIfWaitingForDebugger(None));
        replies
    }
}

fn add_scripts(session: &Session, now: bool) -> [Reply<Done>; 2] {
    [
        add_script(session, &EARLY, Some(WORLD), now),
        add_script(session, &HOOKS, None, now),
    ]
}

/// For each later document, and with `now` for the present one too.
fn add_script(session: &Session, source: &str, world: Option<&str>, now: bool) -> Reply<Done> {
    let script = Page::AddScriptToEvaluateOnNewDocument {
        source: source.into(),
        world_name: world.map(Into::into),
        include_command_line_api: None,
        run_immediately: Some(now),
    };
    session.send(script).done()
}

fn set_up_documents(session: &Session) -> [Reply<Done>; 5] {
    let binding = Runtime::AddBinding {
        name: BINDING.into(),
        execution_context_id: None,
        execution_context_name: Some(WORLD.into()),
    };
    [
        session
            .send(Page::Enable {
                enable_file_chooser_opened_event: None,
            })
            .done(),
        session
            .send(Page::SetLifecycleEventsEnabled { enabled: true })
            .done(),
        session
            .send(Page::SetInterceptFileChooserDialog {
                enabled: true,
                cancel: None,
            })
            .done(),
        session
            .send(Emulation::SetFocusEmulationEnabled { enabled: true })
            .done(),
        session.send(binding).done(),
    ]
}
