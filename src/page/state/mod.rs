//! What the browser's events have told us, and what input has been sent.

pub mod console;
pub mod downloads;
pub mod effects;
pub mod events;
pub mod network;
pub mod setup;
pub mod trace_frames;

use std::collections::{BTreeSet, HashMap};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::Value;

use super::Config;
use super::capture::recordings::Recordings;
use super::emulation::Emulation;
use super::input::keys::Modifiers;
use super::input::manual::ManualControl;
use super::input::mouse::Mouse;
use super::outline::refs::Refs;
use super::snapshot::Seen;
use crate::cdp::{Done, Reply, Session};
use crate::error::{Code, Error, Result};
use console::Console;
use downloads::Downloads;
use effects::Journal;
use network::interception::Interception;
use network::log::Traffic;
use network::pending::Network;

/// A navigation that the page asked for, and that has not begun after this long, was dropped.
const REQUEST_LAPSES: Duration = Duration::from_secs(1);

pub(in crate::page) struct State {
    pub root: Session,
    pub context: Option<String>,
    pub attached: bool,
    pub skip_ref_tracking: bool,
    /// The first tab's blank page is about to be left, so it has been given no scripts.
    pub scripts_deferred: bool,
    /// There is no tab yet, and the first will be opened at its URL.
    pub starts_at_url: bool,
    /// In the order of their indexes.
    pub tabs: Vec<Tab>,
    pub current: String,
    /// The id of the last tab that was opened for a state file, which is none of the caller's. Empty while it opens.
    pub storage_tab: Option<String>,
    /// The tab that each tab's, frame's and worker's session belongs to.
    pub sessions: HashMap<String, Attached>,
    /// A tab's main frame has the tab's id.
    pub frames: HashMap<String, Frame>,
    pub network: Network,
    /// `None` unless a step will ask about requests.
    pub traffic: Option<Traffic>,
    pub recordings: Recordings,
    pub journal: Journal,
    pub downloads: Downloads,
    pub emulation: Emulation,
    pub interception: Interception,
    pub refs: Refs,
    pub seen: Option<Seen>,
    pub console: Console,
    /// The origins that frames have been at.
    pub origins: BTreeSet<String>,
    pub accept_dialogs: bool,
    /// The answer that a `dialog` step left for the next confirm or prompt.
    pub next_dialog: Option<DialogAnswer>,
    /// Playwright is running the caller's code, and answers dialogs itself.
    pub has_guest: bool,
    /// Set while a person has control, and answers the dialogs.
    pub person: Option<ManualControl>,
    /// The URL of a window that the page has opened and the browser has not announced yet.
    pub opening: Option<(String, Instant)>,
    pub mouse: Mouse,
    pub modifiers: Modifiers,
    /// The guard saw the current gesture reach its target.
    pub landed: bool,
    pub chooser: Option<Chooser>,
}

pub(in crate::page) struct Attached {
    pub tab: String,
    pub session: Session,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::page) enum Kind {
    Tab,
    Frame,
    Worker,
}

pub(in crate::page) struct Tab {
    pub id: String,
    pub session: Session,
    pub opener: Option<String>,
    pub crashed: bool,
    /// The caller asked for it to be closed.
    pub dismissed: bool,
    pub was_stuck: bool,
    /// It is someone else's, and has not been set up.
    pub uninitialized: bool,
    /// We opened it, or one of ours did.
    pub ours: bool,
    /// Something has happened since the tab last settled.
    pub unsettled: bool,
    /// The set-up commands, until someone has checked that they worked.
    pub setup: Vec<Reply<Done>>,
}

#[derive(Default)]
pub(in crate::page) struct Frame {
    pub tab: String,
    pub parent: Option<String>,
    /// Our isolated world, and the page's own.
    pub world: Option<World>,
    pub main_world: Option<World>,
    pub url: String,
    pub loader: String,
    /// Counts navigations, within a document too.
    pub visits: u64,
    pub parsing: bool,
    pub loading: bool,
    /// Settling gave up on this document's load.
    pub settle_gave_up: bool,
    pub navigation: Option<Navigation>,
    pub status: Option<u16>,
    /// A request for a document ended without one, after a response with this status if any came.
    pub dropped: Option<Option<u16>>,
    /// Why the document is the browser's error page.
    pub failure: Option<String>,
    /// The parent's world in which this frame's element is known.
    pub adopted_in: Option<String>,
}

/// A JavaScript context.
#[derive(Clone)]
pub(in crate::page) struct World {
    pub session: Session,
    pub id: u32,
    /// Unlike `id`, never reused by another process.
    pub unique_id: String,
    /// How many parts of our scripts it has been sent.
    pub loaded: Arc<Mutex<usize>>,
}

pub(in crate::page) struct Navigation {
    pub url: String,
    /// When the page asked for it; `None` once the browser has begun it.
    pub requested: Option<Instant>,
}

/// A file picker that the page tried to open.
#[derive(Clone)]
pub(in crate::page) struct Chooser {
    pub frame: String,
    pub node: Option<u32>,
    pub multiple: bool,
}

#[derive(Clone, Debug)]
pub struct DialogAnswer {
    pub accept: bool,
    pub text: Option<String>,
}

impl Frame {
    /// The URL that the frame is on its way to.
    pub fn heading_for(&self) -> Option<&str> {
        let navigation = self.navigation.as_ref()?;
        navigation
            .requested
            .is_none_or(|at| at.elapsed() < REQUEST_LAPSES)
            .then_some(&navigation.url)
    }
}

impl State {
    pub fn new(root: Session, config: &Config, downloads: PathBuf) -> Self {
        Self {
            downloads: Downloads::enable(&root, config.context.clone(), downloads),
            context: config.context.clone(),
            attached: config.attached,
            skip_ref_tracking: config.skip_ref_tracking,
            scripts_deferred: config.opens_page && !config.attached,
            starts_at_url: false,
            interception: Interception::new(&root, config),
            root,
            tabs: Vec::new(),
            current: String::new(),
            storage_tab: None,
            sessions: HashMap::new(),
            frames: HashMap::new(),
            network: Network::default(),
            traffic: config.keep_traffic.then(|| Traffic::new(config.long_lived)),
            recordings: Recordings::default(),
            journal: Journal::default(),
            emulation: config.emulation.clone(),
            refs: Refs::default(),
            seen: None,
            console: Console::default(),
            origins: BTreeSet::new(),
            accept_dialogs: config.accept_dialogs,
            next_dialog: None,
            has_guest: false,
            person: None,
            opening: None,
            mouse: Mouse::default(),
            modifiers: Modifiers::default(),
            landed: false,
            chooser: None,
        }
    }

    /// The current tab, if it can still be used.
    pub fn tab(&mut self) -> Result<&mut Tab> {
        self.root.connection().check()?;
        match self.tabs.iter_mut().find(|tab| tab.id == self.current) {
            Some(tab) if tab.crashed => Err(Error::new(Code::BrowserCrashed, "the page crashed")
                .hint("It may have run out of memory. `open` starts a new tab.")),
            Some(tab) => Ok(tab),
            None => Err(Error::new(Code::ActionFailed, "the last tab has closed")
                .hint("Use `open` or `tab new`.")),
        }
    }

    pub fn main_frame(&self) -> Option<&Frame> {
        self.frames.get(&self.current)
    }

    pub fn url(&self) -> String {
        self.main_frame()
            .map(|frame| frame.url.clone())
            .unwrap_or_default()
    }

    pub fn unsettle(&mut self, tab: &str) {
        self.tabs
            .iter_mut()
            .filter(|open| open.id == tab)
            .for_each(|tab| tab.unsettled = true);
    }

    /// Forgets the frames inside one, whose document has gone.
    pub fn drop_children(&mut self, parent: &str) {
        let children: Vec<_> = self
            .frames
            .extract_if(|_, frame| frame.parent.as_deref() == Some(parent))
            .collect();
        for (id, _) in children {
            self.network
                .abandon(|request| request.frame.as_deref() == Some(&id));
            self.drop_children(&id);
        }
    }

    pub fn tab_entry(&self, id: &str) -> Option<Value> {
        let index = self.tabs.iter().position(|tab| tab.id == id)?;
        let frame = self.frames.get(id)?;
        Some(serde_json::json!({"index": index, "url": frame.heading_for().unwrap_or(&frame.url)}))
    }
}
