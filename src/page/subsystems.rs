//! Hands a step the subsystems of a page. This is the only place that knows all of them.

use std::sync::Mutex;
use std::time::Duration;

use super::audit::run::Auditor;
use super::capture::recordings::{RecordingMemory, Recordings};
use super::capture::screenshot::Capture;
use super::config::Config;
use super::downloads::Downloads;
use super::emulation::clock::ClockTime;
use super::emulation::settings::Emulation;
use super::extract::content::Content;
use super::input::forms::Forms;
use super::input::keyboard::{Keyboard, KeyboardMemory};
use super::input::manual::Manual;
use super::input::mouse::Mouse;
use super::input::pointer::PointerMemory;
use super::navigation::navigate::Navigation;
use super::navigation::visit::Visit;
use super::network::Network;
use super::outline::collect::Outline;
use super::outline::refs::Refs;
use super::runtime::current_tab::CurrentTab;
use super::runtime::page_cache::PageCache;
use super::script::eval::Scripts;
use super::snapshot::take::{SnapshotMemory, Snapshots};
use super::state::shared::SharedState;
use super::storage::Storage;
use super::tabs::control::TabControl;
use super::target::notes::LocatorNotes;
use super::target::resolve::Targets;
use super::vitals::{self, Vitals};
use super::{console, emulate};
use crate::deadline::Deadline;
use crate::error::Result;
use crate::files::Output;
use crate::formats::console::{Level, Message};
use crate::model::PictureLimits;

/// What the subsystems remember between steps. Each is handed only its own part.
#[derive(Default)]
pub struct Memory {
    visit: PageCache<Visit>,
    refs: Mutex<Refs>,
    locators: LocatorNotes,
    snapshots: SnapshotMemory,
    keyboard: KeyboardMemory,
    pointer: PointerMemory,
    recordings: RecordingMemory,
}

impl Memory {
    pub fn new(long_lived: bool) -> Self {
        Self {
            snapshots: SnapshotMemory::new(long_lived),
            ..Self::default()
        }
    }

    /// Forgets what was read from the page during the last step.
    pub fn end_step(&self) {
        self.visit.clear();
        self.snapshots.end_step();
    }

    pub fn locators(&self) -> &LocatorNotes {
        &self.locators
    }
}

/// The current tab, for the length of one step.
#[derive(Clone, Copy)]
pub struct Page<'a> {
    tab: CurrentTab<'a>,
    config: &'a Config,
    memory: &'a Memory,
    pub deadline: &'a Deadline,
    action_timeout: Option<Duration>,
    picture_limits: Option<PictureLimits>,
}

impl<'a> Page<'a> {
    pub(super) fn new(
        state: &'a SharedState,
        config: &'a Config,
        memory: &'a Memory,
        deadline: &'a Deadline,
    ) -> Self {
        Self {
            tab: CurrentTab::new(state, &config.output, deadline),
            config,
            memory,
            deadline,
            action_timeout: None,
            picture_limits: None,
        }
    }

    /// Limits how long an action waits for its target on a settled page.
    pub fn with_action_timeout(self, action_timeout: Option<Duration>) -> Self {
        Self {
            action_timeout,
            ..self
        }
    }

    pub fn tabs(&self) -> TabControl<'a> {
        TabControl { tab: self.tab }
    }

    pub fn navigation(&self) -> Navigation<'a> {
        Navigation::new(
            self.tab,
            self.config.load_options(),
            &self.config.origins,
            &self.memory.visit,
        )
    }

    pub fn downloads(&self) -> Downloads<'a> {
        Downloads { tab: self.tab }
    }

    pub fn targets(&self) -> Targets<'a> {
        Targets::new(
            self.navigation(),
            self.outline(),
            &self.memory.locators,
            self.action_timeout,
        )
    }

    pub fn snapshots(&self) -> Snapshots<'a> {
        Snapshots::new(
            self.navigation(),
            self.targets(),
            self.outline(),
            &self.memory.snapshots,
        )
    }

    pub fn content(&self) -> Content<'a> {
        Content::new(self.tab, self.navigation(), self.targets())
    }

    pub fn keyboard(&self) -> Keyboard<'a> {
        Keyboard::new(self.targets(), &self.config.confirm, &self.memory.keyboard)
    }

    pub fn mouse(&self) -> Mouse<'a> {
        Mouse::new(self.keyboard(), self.navigation(), &self.memory.pointer)
    }

    pub fn forms(&self) -> Forms<'a> {
        Forms::new(self.mouse(), self.navigation())
    }

    pub fn manual(&self) -> Manual<'a> {
        Manual::new(self.mouse(), self.tabs(), &self.config.origins)
    }

    pub fn network(&self) -> Network<'a> {
        Network { tab: self.tab }
    }

    pub fn storage(&self) -> Storage<'a> {
        Storage { tab: self.tab }
    }

    pub fn scripts(&self) -> Scripts<'a> {
        Scripts {
            tab: self.tab,
            targets: self.targets(),
        }
    }

    /// Makes pictures fit a model's limits, with at most one pixel for each CSS pixel.
    pub fn with_picture_limits(self, picture_limits: Option<PictureLimits>) -> Self {
        Self {
            picture_limits,
            ..self
        }
    }

    pub fn capture(&self) -> Capture<'a> {
        Capture {
            tab: self.tab,
            navigation: self.navigation(),
            targets: self.targets(),
            snapshots: self.snapshots(),
            limits: self.picture_limits,
        }
    }

    pub fn auditor(&self) -> Auditor<'a> {
        Auditor {
            navigation: self.navigation(),
            targets: self.targets(),
        }
    }

    pub fn recordings(&self) -> Recordings<'a> {
        Recordings {
            tab: self.tab,
            network: self.network(),
            memory: &self.memory.recordings,
        }
    }

    fn outline(&self) -> Outline<'a> {
        Outline::new(&self.memory.refs, self.config.skip_ref_tracking)
    }

    pub fn output(&self) -> &'a Output {
        self.tab.output
    }

    /// Adds to the result's `warnings`.
    pub fn warn(&self, warning: impl Into<String>) {
        self.tab.warn(warning);
    }

    /// Masks a password in everything that is printed or saved from here on.
    pub fn conceal(&self, password: &str) {
        self.tab.conceal(password);
    }

    /// Lets time pass, and fails at once if the tab or the browser crashes meanwhile.
    pub fn pause(&self, length: Duration) -> Result<()> {
        self.tab.pause(length)
    }

    /// Repeats an attempt each time the page changes, for as long as its error is transient.
    pub fn retry<T>(&self, attempt: impl FnMut() -> Result<T>) -> Result<T> {
        self.tab.retry(attempt)
    }

    /// Waits until `holds` returns true. `unmet` is the error's message if it never does.
    pub fn until(&self, unmet: &str, holds: impl FnMut() -> Result<bool>) -> Result<()> {
        self.tab.until(unmet, holds)
    }

    /// Changes the emulation in every tab, and lets the current page react.
    pub fn emulate(&self, change: impl FnOnce(&mut Emulation)) -> Result<()> {
        emulate::emulate(self.tab, change)
    }

    /// Sets the clock of every page, which runs on from that time.
    pub fn set_clock(&self, time: &ClockTime) -> Result<()> {
        emulate::set_clock(self.tab, time)
    }

    /// Returns the Web Vitals of the current page.
    pub fn vitals(&self) -> Result<Vitals> {
        self.retry(|| vitals::measure(self.targets()))
    }

    /// Returns the console's messages down to a level, or with `None` to `--console-level`.
    pub fn console(&self, level: Option<Level>) -> Vec<Message> {
        console::messages(self.tab, level.unwrap_or(self.config.console_level))
    }

    /// Closes a tab, or with `None` the current one. Its video is stopped first, or would be lost.
    pub fn close_tab(&self, index: Option<usize>) -> Result<()> {
        let id = self.tabs().id_of(index)?;
        self.recordings().stop_video_of(&id);
        self.tabs().close(&id)
    }
}
