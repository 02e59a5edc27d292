//! The current tab for the length of one step, and the waits on its state.

use std::time::Duration;

use crate::cdp::{Done, Reply, Session};
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result, shorten};
use crate::files::Output;
use crate::page::state::State;
use crate::page::state::shared::{SharedState, StateGuard};

/// How often a wait looks at the signs that lapse with time, for which no event comes.
pub const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// Whichever tab is current when a method is called, together with the step's deadline.
#[derive(Clone, Copy)]
pub struct CurrentTab<'a> {
    state: &'a SharedState,
    pub output: &'a Output,
    pub deadline: &'a Deadline,
}

impl<'a> CurrentTab<'a> {
    pub fn new(state: &'a SharedState, output: &'a Output, deadline: &'a Deadline) -> Self {
        Self {
            state,
            output,
            deadline,
        }
    }

    pub fn with_deadline<'b>(&self, deadline: &'b Deadline) -> CurrentTab<'b>
    where
        'a: 'b,
    {
        CurrentTab { deadline, ..*self }
    }

    /// Locks the state. See [`SharedState::lock`] for what must not happen meanwhile.
    pub fn state(&self) -> StateGuard<'a> {
        self.state.lock()
    }

    pub fn shared_state(&self) -> &'a SharedState {
        self.state
    }

    pub fn session(&self) -> Result<Session> {
        Ok(self.state().current_tab()?.session.clone())
    }

    /// Returns the session of the browser itself.
    pub fn root(&self) -> Session {
        self.state().root().clone()
    }

    /// Adds to the result's `warnings`.
    pub fn warn(&self, warning: impl Into<String>) {
        self.state().journal.warn(warning);
    }

    /// Masks a password in everything that is printed or saved from here on.
    pub fn conceal(&self, password: &str) {
        self.output.mask().add_password(password);
    }

    /// Returns true if there is a current tab, and it has not crashed.
    pub fn is_usable(&self) -> bool {
        self.state().current_tab().is_ok()
    }

    pub fn is_browser_alive(&self) -> bool {
        !self.root().connection().is_closed()
    }

    /// Returns true if the page can be asked what it holds. While it navigates, it cannot.
    pub fn can_answer(&self) -> bool {
        let state = self.state();
        state.current_tab().is_ok() && state.page_version().is_some()
    }

    /// Fails if the tab or the browser has crashed. A tab that an action closed is no failure.
    pub fn check_crash(&self) -> Result<()> {
        match self.state().current_tab() {
            Err(error) if error.code == Code::BrowserCrashed => Err(error),
            _ => Ok(()),
        }
    }

    /// Lets time pass, and fails at once if the tab or the browser crashes meanwhile.
    pub fn pause(&self, length: Duration) -> Result<()> {
        let crash = || self.check_crash().err();
        if length >= self.deadline.remaining() {
            let message = format!("the pause of {}ms is not over", length.as_millis());
            return Err(self
                .deadline
                .wait_for(|| Error::new(Code::Timeout, message), crash)?);
        }
        match self.deadline.wait_at_most(length, crash)? {
            Some(error) => Err(error),
            None => Ok(()),
        }
    }

    /// Waits until `check` finds something in the state, and fails at once if the tab goes.
    /// `reason` makes the error for when the time is up.
    pub fn watch<T>(
        &self,
        reason: impl FnOnce() -> Error,
        mut check: impl FnMut(&mut State) -> Option<T>,
    ) -> Result<T> {
        self.deadline.wait_for(reason, || {
            let mut state = self.state();
            if let Err(error) = state.current_tab() {
                return Some(Err(error));
            }
            check(&mut state).map(Ok)
        })?
    }

    /// Waits for a navigation that is under way to bring its document or to fail.
    pub fn await_navigation(&self) -> Result<()> {
        let pending_url = |state: &State| Some(shorten(state.main_frame()?.pending_url()?, 200));
        let has_arrived = |state: &mut State| pending_url(state).is_none().then_some(());
        loop {
            self.state().current_tab()?;
            let Some(url) = pending_url(&self.state()) else {
                return Ok(());
            };
            if self.deadline.remaining() <= POLL_INTERVAL * 2 {
                let reason = || {
                    Error::new(Code::Timeout, format!("{url} has not answered"))
                        .hint("Check that the server is up, or raise the timeout.")
                };
                return self.watch(reason, has_arrived);
            }
            self.deadline
                .wait_at_most(POLL_INTERVAL, || has_arrived(&mut self.state()))?;
        }
    }

    /// Waits for the page to handle input events. A tab that the input closed never confirms them.
    pub fn await_input(&self, replies: impl IntoIterator<Item = Reply<Done>>) -> Result<()> {
        for reply in replies {
            match reply.wait(self.deadline) {
                Err(error) if !error.transient => return Err(error),
                _ => self.check_crash()?,
            }
        }
        Ok(())
    }
}
