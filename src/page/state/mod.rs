//! What the browser's events have told us.
//!
//! Each field of [`State`] is one subsystem's record, with private fields of its own. The
//! connection's reading thread updates them (the `*events.rs` files) and answers what
//! cannot wait, such as dialogs and paused requests. They share one lock, so that a step which
//! waits for several of them, as settling does, never sees an event half applied.

mod clipboard;
pub mod console;
pub mod dialogs;
pub mod downloads;
mod emulation;
mod events;
pub mod frames;
pub mod handover;
pub mod input_signals;
pub mod journal;
pub mod network;
mod network_events;
mod page_events;
mod permissions;
mod runtime_events;
mod service_workers;
mod setup;
pub mod shared;
mod shared_context;
pub mod stored_origins;
pub mod tab_owners;
pub mod tabs;
pub mod trace_frames;

use std::path::PathBuf;
use std::sync::Arc;

use console::Console;
use dialogs::Dialogs;
use downloads::DownloadList;
use frames::{Frame, Frames};
use handover::Handover;
use input_signals::InputSignals;
use journal::Journal;
use network::interception::{Interception, InterceptionOptions};
use network::log::RequestLog;
use network::pending::PendingRequests;
use network::sockets::Sockets;
use network::worker_sessions::WorkerSessions;
use stored_origins::StoredOrigins;
use tab_owners::TabOwners;
use tabs::{Tab, TabList, TargetKind};
use trace_frames::TraceFrames;

use super::bundle::FirstUse;
use super::effects::{Effects, OpenedTab};
use super::emulation::settings::Emulation;
use crate::cdp::{ContextId, FrameId, Session, TabId};
use crate::error::{Code, Error, Result};

/// What the state needs to know before the first event comes.
pub struct StateOptions {
    /// The browser context whose tabs are followed, unless it is the default one.
    pub context: Option<ContextId>,
    /// Set if other states follow other tabs of that context.
    pub tab_owners: Option<Arc<TabOwners>>,
    /// Someone else started the browser.
    pub attached: bool,
    /// The first tab's blank page is about to be left, so it need not be given our scripts.
    pub defer_scripts: bool,
    pub first_use: FirstUse,
    pub accept_dialogs: bool,
    pub emulation: Emulation,
    /// The source of each of the caller's scripts that run before a page's own.
    pub init_scripts: Vec<String>,
    pub interception: InterceptionOptions,
    pub request_log: Option<RequestLog>,
    /// Where the browser writes downloads until they are finished.
    pub download_folder: PathBuf,
}

pub struct State {
    root: Session,
    context: Option<ContextId>,
    tab_owners: Option<Arc<TabOwners>>,
    attached: bool,
    scripts_deferred: bool,
    first_use: FirstUse,
    emulation: Emulation,
    init_scripts: Vec<String>,
    service_workers: WorkerSessions,
    pub tabs: TabList,
    pub frames: Frames,
    pub requests: PendingRequests,
    pub sockets: Sockets,
    /// It is `None` unless a step may ask about requests.
    pub request_log: Option<RequestLog>,
    pub interception: Interception,
    pub downloads: DownloadList,
    pub dialogs: Dialogs,
    pub console: Console,
    pub input: InputSignals,
    /// It is `None` unless a trace is being recorded.
    pub trace_frames: Option<TraceFrames>,
    pub stored: StoredOrigins,
    /// It is `None` unless the tab is kept for, or on its way to, the next page of a list.
    pub handover: Option<Handover>,
    pub journal: Journal,
}

/// A tab and the number of its navigations. What was read from a page holds while this is equal.
#[derive(Clone, PartialEq)]
pub struct PageVersion(TabId, u64);

impl State {
    pub fn new(root: Session, options: StateOptions) -> Self {
        if !options.attached {
            clipboard::allow_copying(&root, options.context.clone());
        }
        let mut interception = Interception::new(options.interception);
        let mut emulation = options.emulation;
        emulation.headers = interception.credentials.set_headers(emulation.headers);
        interception.apply_to_browser(&root);
        Self {
            downloads: DownloadList::enable(
                &root,
                options.context.as_ref(),
                options.download_folder,
            ),
            interception,
            root,
            context: options.context,
            tab_owners: options.tab_owners,
            attached: options.attached,
            scripts_deferred: options.defer_scripts,
            first_use: options.first_use,
            emulation,
            init_scripts: options.init_scripts,
            service_workers: WorkerSessions::default(),
            tabs: TabList::default(),
            frames: Frames::default(),
            requests: PendingRequests::default(),
            sockets: Sockets::default(),
            request_log: options.request_log,
            dialogs: Dialogs::new(options.accept_dialogs),
            console: Console::default(),
            input: InputSignals::default(),
            trace_frames: None,
            stored: StoredOrigins::default(),
            handover: None,
            journal: Journal::default(),
        }
    }

    /// Returns the session of the browser itself.
    pub fn root(&self) -> &Session {
        &self.root
    }

    pub fn is_attached(&self) -> bool {
        self.attached
    }

    pub fn context(&self) -> Option<ContextId> {
        self.context.clone()
    }

    /// Sets whether a person answers the challenges of HTTP authentication. It does not wait for
    /// the pages, since one may have hung.
    pub fn set_asks_person(&mut self, asks_person: bool) {
        self.interception.set_asks_person(asks_person);
        for target in self.tabs.targets() {
            if target.kind != TargetKind::Worker {
                drop(self.interception.reapply(&target.session));
            }
        }
    }

    /// Returns the current tab, or the reason why it cannot be used.
    pub fn current_tab(&self) -> Result<&Tab> {
        self.root.connection().check()?;
        match self.tabs.current() {
            Some(tab) if tab.crashed => Err(Error::new(Code::BrowserCrashed, "the page crashed")
                .hint("It may have run out of memory. `open` starts a new tab.")),
            Some(tab) => Ok(tab),
            None => Err(Error::new(Code::ActionFailed, "the last tab has closed")
                .hint("Use `open` or `tab new`.")),
        }
    }

    /// Returns the main frame of the current tab.
    pub fn main_frame(&self) -> Option<&Frame> {
        self.frames.get(&self.tabs.current_id()?.main_frame())
    }

    pub fn is_main_frame(&self, frame: &FrameId) -> bool {
        self.tabs
            .current_id()
            .is_some_and(|tab| tab.main_frame() == *frame)
    }

    /// Returns every frame of the current tab, in no particular order.
    pub fn current_frames(&self) -> impl Iterator<Item = &Frame> {
        self.frames
            .iter()
            .filter(|frame| self.tabs.is_current(&frame.tab))
    }

    /// Returns the current tab's URL, or an empty string if there is no tab.
    pub fn url(&self) -> String {
        self.main_frame()
            .map(|frame| frame.url.clone())
            .unwrap_or_default()
    }

    /// Returns the version of the current page, unless the tab is on its way to another.
    pub fn page_version(&self) -> Option<PageVersion> {
        let frame = self.main_frame()?;
        if frame.pending_url().is_some() {
            return None;
        }
        Some(PageVersion(frame.tab.clone(), frame.navigation_count))
    }

    /// Returns a tab's index, and the URL that it shows or is on its way to.
    pub fn describe_tab(&self, id: &TabId) -> Option<OpenedTab> {
        let frame = self.frames.get(&id.main_frame())?;
        Some(OpenedTab {
            index: self.tabs.index_of(id)?,
            url: frame.pending_url().unwrap_or(&frame.url).into(),
        })
    }

    /// Removes and returns the effects that have been recorded, by step.
    pub fn take_effects(&mut self) -> std::collections::BTreeMap<usize, Effects> {
        let recorded = self.journal.take_effects();
        journal::summarize(recorded, |tab| self.describe_tab(tab))
    }
}
