//! Owns everything that is remembered about a browser's tabs from one step to the next.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::thread;

use super::capture::screencast::TabsHandle;
use super::config::Config;
use super::effects::{Effects, SentRequest};
use super::state::State;
use super::state::dialogs::RunningInput;
use super::state::handover::Handover;
use super::state::shared::SharedState;
use super::storage::release_held_requests;
use super::subsystems::{Memory, Page};
use super::target::notes::{Detail, Locators};
use crate::cdp::{Connection, Event, Listening, TabId};
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};

/// A tab is not reused once it and its frames have had this many documents, so that the memory of
/// its process stays bounded.
const MAX_DOCUMENTS: u64 = 50;

/// The tabs of one browser, or of one of its contexts.
pub struct Tabs {
    _listening: Listening,
    state: Arc<SharedState>,
    config: Config,
    memory: Memory,
}

impl Tabs {
    /// Starts following the browser's events. Call it before the browser announces its tabs.
    pub fn watch(connection: &Connection, config: Config, download_folder: PathBuf) -> Self {
        let state = State::new(connection.root(), config.state_options(download_folder));
        let state = Arc::new(SharedState::new(state));
        let listener = Arc::clone(&state);
        Self {
            _listening: connection.listen(move |event| handle_event(&listener, event)),
            state,
            memory: Memory::new(config.long_lived),
            config,
        }
    }

    /// Takes over what a caller may choose anew for each call.
    pub fn update_settings(&mut self, call: Config) {
        self.state
            .lock()
            .dialogs
            .set_accept_by_default(call.accept_dialogs);
        self.config.update(call);
    }

    pub fn page<'a>(&'a self, deadline: &'a Deadline) -> Page<'a> {
        Page::new(&self.state, &self.config, &self.memory, deadline)
    }

    /// Returns a handle through which another thread can watch the tabs.
    pub fn handle(&self) -> TabsHandle {
        TabsHandle::new(&self.state)
    }

    /// Names the step that is about to run. What its actions cause is filed under this number.
    pub fn enter_step(&self, step: usize) {
        self.state.lock().journal.enter_step(step);
        self.memory.end_step();
    }

    /// Forgets what the last step saw, which says nothing about the page at the next call.
    pub fn end_call(&self) {
        self.memory.end_step();
    }

    /// Readies the tab for the next page of a list. Returns false if the last page has left
    /// something behind, such as a second tab or work that never ended.
    pub fn prepare_reuse(&mut self) -> bool {
        let mut state = self.state.lock();
        let is_at_rest = state.current_tab().is_ok()
            && state.tabs.all().len() == 1
            && state
                .main_frame()
                .is_some_and(|frame| !frame.settle_gave_up);
        if !is_at_rest || !state.shares_context() || state.frames.commit_count() > MAX_DOCUMENTS {
            return false;
        }
        state.journal.clear_acted();
        state.handover = Some(Handover::default());
        self.memory = Memory::new(self.config.long_lived);
        true
    }

    /// Returns true if the current tab has child frames.
    pub fn has_frames(&self) -> bool {
        self.state
            .lock()
            .current_frames()
            .any(|frame| frame.parent.is_some())
    }

    /// Returns true if there is a current tab, and it has not crashed.
    pub fn has_tab(&self) -> bool {
        self.state.lock().current_tab().is_ok()
    }

    pub fn is_alive(&self) -> bool {
        !self.state.lock().root().connection().is_closed()
    }

    /// Returns the id of each tab, and that of the current one.
    pub fn ids(&self) -> (Vec<TabId>, Option<TabId>) {
        let state = self.state.lock();
        let ids = state.tabs.all().iter().map(|tab| tab.id.clone()).collect();
        (ids, state.tabs.current_id().cloned())
    }

    pub fn index_of_tab(&self, id: &TabId) -> Result<usize> {
        let index = self.state.lock().tabs.index_of(id);
        index.ok_or_else(|| Error::new(Code::TargetNotFound, "that tab has closed"))
    }

    /// Removes and returns the effects that have been recorded, by step.
    pub fn take_effects(&self) -> BTreeMap<usize, Effects> {
        self.state.lock().take_effects()
    }

    pub fn take_warnings(&self) -> Vec<String> {
        self.state.lock().journal.take_warnings()
    }

    /// Returns true if a request other than a read has been sent since [`Self::take_writes`].
    pub fn has_sent_write(&self) -> bool {
        self.state.lock().requests.last_write().is_some()
    }

    /// Removes and returns the requests other than reads that have been sent.
    pub fn take_writes(&self) -> Vec<SentRequest> {
        self.state.lock().requests.take_writes()
    }

    /// Returns the writes that actions have sent, and that have had no answer.
    pub fn take_unanswered_writes(&self) -> Vec<SentRequest> {
        self.state.lock().requests.take_unanswered_writes()
    }

    /// Starts noting the locators of a step, or with `None` stops.
    pub fn note_locators(&self, detail: Option<Detail>) {
        self.memory.locators().start(detail);
    }

    pub fn take_locators(&self) -> Locators {
        self.memory.locators().take()
    }

    /// Notes the input of a person that is about to be carried out.
    pub fn begin_manual_input(&self, input: RunningInput) {
        self.state.lock().dialogs.begin_manual_input(input);
    }

    /// Returns true if a dialog waits for the person who has control.
    pub fn has_dialog(&self) -> bool {
        self.state.lock().dialogs.waiting().is_some()
    }

    /// Returns true if the page has asked for a file since the last time that this was called.
    pub fn take_file_request(&self) -> bool {
        self.state.lock().input.take_file_chooser().is_some()
    }
}

impl Drop for Tabs {
    /// A context that is shared outlives these tabs, so they have to be closed one by one.
    fn drop(&mut self) {
        let mut state = self.state.lock();
        if state.shares_context() {
            state.discard_tabs();
        }
    }
}

fn handle_event(shared: &Arc<SharedState>, event: &Event<'_>) {
    let mut state = shared.lock();
    state.handle(event);
    if state.interception.deferred.needs_writer() {
        let shared = Arc::clone(shared);
        thread::spawn(move || release_held_requests(&shared));
    }
}
