//! Tabs, frames, targets, actions, snapshots and settling.
//!
//! The connection's reading thread keeps `State` up to date from events (`events.rs`). A step works through a
//! [`Page`], which reads that state and calls the scripts in `js/` (`document.rs`).

mod bundle;
mod capture;
mod effects;
mod emulation;
pub mod extract;
mod geometry;
mod input;
mod navigation;
mod outline;
mod runtime;
mod script;
mod snapshot;
mod state;
mod storage;
mod tabs;
mod target;

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

pub use capture::screencast::{Screencast, TabsHandle};
pub use capture::screenshot::{Format, ScreenshotOptions};
pub use effects::{Effects, SentRequest};
pub use emulation::devices::Device;
pub use emulation::{ColorScheme, Credentials, Emulation, Header, Size};
pub use input::approval::Confirm;
pub use input::keys::{Chord, Key, Modifiers};
pub use input::manual::{InputTarget, KeyEvent};
pub use input::mouse::{Button, Click, Point};
pub use input::scroll::Direction;
pub use input::secret_policy::{EnteredText, SecretEntryPolicy, login_needed};
pub use navigation::{Address, LoadState, Visit};
pub use snapshot::SnapshotOptions;
pub use state::DialogAnswer;
pub use state::console::Level;
pub use state::network::interception::{Resource, WriteHook};
pub use storage::Area;
pub use target::locator::{Detail, Locator, Locators};
pub use target::parse::Target;
pub use target::resolve::{Element, Presence};

use crate::cdp::{Connection, Listening, Session};
use crate::deadline::{Deadline, lock};
use crate::error::{Code, Error, Result};
use crate::files::Output;
use crate::security::OriginRules;
pub use capture::recordings::Medium;
use state::State;
pub use state::network::routes::{Route, TYPED_RESOURCES, guess_type};

/// What the caller chose for every tab.
#[derive(Clone, Debug)]
pub struct Config {
    pub emulation: Emulation,
    pub accept_dialogs: bool,
    pub wait_until: LoadState,
    pub settle_timeout: Duration,
    /// An HTTP status of 400 or above is an error.
    pub fail_on_status: bool,
    pub proxy_credentials: Option<Credentials>,
    pub origins: OriginRules,
    pub confirm: Confirm,
    pub console_level: Level,
    pub block: Vec<Resource>,
    /// A step will ask about requests, so they are logged with their headers and bodies.
    pub keep_traffic: bool,
    /// The browser serves many calls.
    pub long_lived: bool,
    pub before_write: Option<WriteHook>,
    /// The browser context that the tabs are in, if it is not the default one.
    pub context: Option<String>,
    /// Someone else started the browser.
    pub attached: bool,
    /// The first thing done will be to open a URL.
    pub opens_page: bool,
    /// No step follows the snapshot, so nothing has to be remembered of its refs.
    pub skip_ref_tracking: bool,
    pub output: Output,
}

/// The tabs of one browser, and all that is known about them.
pub struct Tabs {
    _listening: Listening,
    root: Session,
    state: Arc<Mutex<State>>,
    config: Config,
    /// `None` unless the steps are being recorded.
    locators: Mutex<Option<(Locators, Detail)>>,
}

impl Tabs {
    /// Starts following the browser's events. Call it before the browser is asked to announce its tabs.
    pub fn watch(connection: &Connection, config: Config, downloads: PathBuf) -> Self {
        let root = connection.root();
        let state = Arc::new(Mutex::new(State::new(root.clone(), &config, downloads)));
        let shared = Arc::clone(&state);
        let listening = connection.listen(move |event| lock(&shared).handle(event));
        bundle::prepare();
        Self {
            root,
            state,
            config,
            locators: Mutex::default(),
            _listening: listening,
        }
    }

    /// Takes over what a caller may choose anew for each call.
    pub fn update_settings(&mut self, call: Config) {
        let Config {
            accept_dialogs,
            wait_until,
            settle_timeout,
            fail_on_status,
            confirm,
            console_level,
            output,
            ..
        } = call;
        lock(&self.state).accept_dialogs = accept_dialogs;
        self.config = Config {
            wait_until,
            settle_timeout,
            fail_on_status,
            confirm,
            console_level,
            output,
            ..self.config.clone()
        };
    }

    pub fn page<'a>(&'a self, deadline: &'a Deadline) -> Page<'a> {
        Page {
            tabs: self,
            deadline,
        }
    }

    /// Names the step that is about to run. What an action of it causes is filed under this number.
    pub fn enter_step(&self, step: usize) {
        let mut state = lock(&self.state);
        (state.journal.step, state.seen) = (step, None);
    }

    /// What the last step saw says nothing of the page at the next call.
    pub fn end_call(&self) {
        lock(&self.state).seen = None;
    }

    pub fn has_frames(&self) -> bool {
        let state = lock(&self.state);
        state
            .frames
            .values()
            .any(|frame| frame.tab == state.current && frame.parent.is_some())
    }

    /// Whether there is a current tab that has not crashed.
    pub fn has_tab(&self) -> bool {
        lock(&self.state).tab().is_ok()
    }

    pub fn is_alive(&self) -> bool {
        !self.root.connection().is_closed()
    }
}

/// The current tab, for the length of one step.
#[derive(Clone, Copy)]
pub struct Page<'a> {
    tabs: &'a Tabs,
    pub deadline: &'a Deadline,
}

impl<'a> Page<'a> {
    fn state(&self) -> MutexGuard<'a, State> {
        lock(&self.tabs.state)
    }

    pub fn output(&self) -> &'a Output {
        &self.tabs.config.output
    }

    /// Adds to the result's `warnings`.
    pub fn warn(&self, warning: impl Into<String>) {
        self.state().journal.warn(warning.into());
    }

    /// Keeps a password out of everything that is printed or saved from now on.
    pub fn conceal(&self, password: &str) {
        self.output().mask().add_password(password);
    }

    /// Lets time pass, unless the browser goes meanwhile.
    pub fn pause(&self, length: Duration) -> Result<()> {
        if length >= self.deadline.remaining() {
            let reason = || {
                Error::new(
                    Code::Timeout,
                    format!("the pause of {}ms is not over", length.as_millis()),
                )
            };
            return Err(self
                .deadline
                .wait_for(reason, || self.check_crash().err())?);
        }
        self.deadline
            .wait_at_most(length, || self.check_crash().err())?
            .map_or(Ok(()), Err)
    }

    /// The session of the current tab.
    fn session(&self) -> Result<Session> {
        Ok(self.state().tab()?.session.clone())
    }

    /// Waits for something in the state, and fails at once if the tab crashes or the browser goes.
    fn watch<T>(
        &self,
        reason: impl FnOnce() -> Error,
        mut check: impl FnMut(&mut State) -> Option<T>,
    ) -> Result<T> {
        self.deadline.wait_for(reason, || {
            let mut state = self.state();
            state
                .tab()
                .err()
                .map(Err)
                .or_else(|| check(&mut state).map(Ok))
        })?
    }

    /// Repeats an attempt for as long as it fails in a way that a change of the page could mend.
    pub fn retry<T>(&self, mut attempt: impl FnMut() -> Result<T>) -> Result<T> {
        loop {
            match attempt() {
                Err(error) if error.transient => self.deadline.note(error),
                outcome => return outcome,
            }
            self.deadline.check()?;
            self.wake_lazy_frames();
            match self
                .main_document()
                .and_then(|main| main.call::<()>("nextChange", ()))
            {
                // Between two documents there is nothing to watch.
                Err(error) if error.transient => self.deadline.pause(Duration::from_millis(10))?,
                outcome => outcome?,
            }
        }
    }

    /// Waits until `holds` is true. `unmet` says what is still missing.
    pub fn until(&self, unmet: &str, mut holds: impl FnMut() -> Result<bool>) -> Result<()> {
        self.retry(|| {
            if holds()? {
                Ok(())
            } else {
                Err(Error::new(Code::Timeout, unmet).transient())
            }
        })
    }
}

/// The subsystems of a page.
impl Page<'_> {
    pub fn navigation(&self) -> Self {
        *self
    }

    pub fn downloads(&self) -> Self {
        *self
    }

    pub fn targets(&self) -> Self {
        *self
    }

    pub fn snapshots(&self) -> Self {
        *self
    }

    pub fn mouse(&self) -> Self {
        *self
    }

    pub fn keyboard(&self) -> Self {
        *self
    }

    pub fn forms(&self) -> Self {
        *self
    }

    pub fn network(&self) -> Self {
        *self
    }

    pub fn capture(&self) -> Self {
        *self
    }

    pub fn recordings(&self) -> Self {
        *self
    }

    pub fn tabs(&self) -> Self {
        *self
    }

    pub fn content(&self) -> Self {
        *self
    }

    pub fn storage(&self) -> Self {
        *self
    }

    pub fn scripts(&self) -> Self {
        *self
    }

    pub fn manual(&self) -> Self {
        *self
    }
}
