//! One call to a browser session: its deadline, what it needs of the page, and its result.

use std::time::Duration;

use super::browser_session::{BrowserSession, PageNeeds};
use super::response::Response;
use super::result_builder::{ResultBuilder, Save, path_text};
use super::truncate;
use crate::codegen::{RecordOptions, Transcript};
use crate::config::Settings;
use crate::deadline::{Deadline, limit};
use crate::error::{Cause, Code, Error, Result};
use crate::files::Output;
use crate::page::{Address, Confirm, Presence, Tabs, Visit};

/// How long the page gets to produce the snapshot that explains a failure.
const FAILURE_CONTEXT_TIMEOUT: Duration = Duration::from_secs(3);

/// The most characters in that snapshot.
const FAILURE_SNAPSHOT_CHARS: usize = 4000;

/// How long the recordings that are still running get to be saved.
const RECORDING_TIMEOUT: Duration = Duration::from_secs(15);

/// How long the end of a session waits for downloads that began between its calls.
const LAST_DOWNLOADS_TIMEOUT: Duration = Duration::from_secs(5);

/// A call in progress.
pub struct Call<'a> {
    pub session: &'a mut BrowserSession,
    pub deadline: &'a Deadline,
    pub needs: PageNeeds,
    /// The page may be tried again, so a status of 429 or 5xx ends this attempt.
    pub may_retry: bool,
    pub result: ResultBuilder,
}

impl<'a> Call<'a> {
    pub fn new(session: &'a mut BrowserSession, operation: &str, deadline: &'a Deadline) -> Self {
        session.begin_call();
        Self {
            session,
            deadline,
            needs: PageNeeds::default(),
            may_retry: false,
            result: ResultBuilder::new(operation),
        }
    }

    pub fn settings(&self) -> &Settings {
        self.session.settings()
    }

    /// Returns a deadline that is `--timeout` from now, and no later than the call's.
    pub fn step_deadline(&self) -> Deadline {
        self.deadline.step(self.settings().timeout())
    }

    /// Replaces the rules for approvals and secrets until `leave_browser_running`.
    pub fn override_confirmations(&mut self, confirm: Confirm) {
        self.needs.confirm = Some(confirm);
        self.session.configure_tabs(&self.needs);
    }

    /// Returns the browser's tabs, and starts it if need be.
    pub fn start_browser(&mut self) -> Result<&Tabs> {
        self.start_browser_at(None)
    }

    /// Like `start_browser`, for a caller that opens `address` next.
    pub fn start_browser_at(&mut self, address: Option<&Address>) -> Result<&Tabs> {
        self.session.start(&self.needs, address, self.deadline)
    }

    /// Opens the call's URL, which is not a step, and waits for `--wait-for`.
    pub fn open(&mut self, address: &Address) -> Result<Visit> {
        let policy = &self.settings().policy;
        policy.check_address(address)?;
        policy.origins().check(address.0.as_str())?;
        self.session.progress.is_closed = false;

        let call_deadline = self.deadline;
        let timeout = self.settings().navigation_timeout();
        let number = self.session.progress.first_step_number;
        let tabs = self.start_browser_at(Some(address))?;
        tabs.enter_step(number);
        let deadline = call_deadline.step(timeout);
        let visit = match tabs
            .page(&deadline)
            .navigation()
            .open_in_reused_tab(address)
        {
            Some(outcome) => outcome?,
            None => {
                let deadline = call_deadline.step(timeout);
                tabs.page(&deadline).navigation().open(address, None)?
            }
        };
        if visit.file.is_none() {
            self.await_arrival()?;
        }
        Ok(visit)
    }

    /// Checks a page that has just loaded, and waits for `--wait-for`.
    pub fn await_arrival(&mut self) -> Result<()> {
        if let Some(tabs) = self.session.tabs() {
            let navigation = tabs.page(self.deadline).navigation();
            if self.may_retry {
                navigation.check_available()?;
            }
            navigation.check_status()?;
        }
        self.wait_for_target()
    }

    /// Waits until the target of `--wait-for` is visible, if there is one.
    pub fn wait_for_target(&mut self) -> Result<()> {
        let Some(target) = self.settings().wait_for.clone() else {
            return Ok(());
        };
        let deadline = self.step_deadline();
        let page = self.start_browser()?.page(&deadline);
        page.targets()
            .wait_for(&target, Presence::Visible)
            .map_err(|error| error.context("--wait-for"))?;
        Ok(())
    }

    /// Lets the last action finish: the page settles, and downloads are saved.
    ///
    /// After an action, `add_url_and_title` must follow. To save a round trip, settling leaves the
    /// page's last announcements to come in with the answer to the next question.
    pub fn settle(&self) -> Result<()> {
        let Some(tabs) = self.session.tabs() else {
            return Ok(());
        };
        let loading = self.deadline.step(self.settings().navigation_timeout());
        tabs.page(&loading).navigation().settle_before_read()?;
        self.finish_downloads()?;
        tabs.page(self.deadline).navigation().check_status()
    }

    pub fn finish_downloads(&self) -> Result<()> {
        let Some(tabs) = self.session.tabs() else {
            return Ok(());
        };
        let page = tabs.page(self.deadline);
        let first_step = self.session.progress.first_step_number;
        page.downloads()
            .finish_downloads(self.settings().timeout(), first_step)
    }

    pub fn add_url_and_title(&mut self) -> Result<()> {
        let Some(tabs) = self.session.tabs_with_page() else {
            return Ok(());
        };
        let visit = tabs.page(&self.step_deadline()).navigation().last_visit()?;
        self.result.fields.url = Some(visit.url);
        self.result.fields.title = Some(visit.title);
        Ok(())
    }

    /// Writes the files of `--record` and `--codegen`, and names them in the result.
    pub fn save_transcript(
        &mut self,
        transcript: &Transcript,
        options: &RecordOptions,
        output: &Output,
    ) -> Result<()> {
        let saved = transcript.save(options, &self.settings().codegen_setup(), output)?;
        let fields = &mut self.result.fields;
        fields.record_file = saved.record_file.as_deref().map(path_text);
        fields.codegen_file = saved.codegen_file.as_deref().map(path_text);
        fields.warnings.extend(saved.warnings);
        Ok(())
    }

    /// Records the call's failure, with what the page holds now. An earlier failure stands, unless
    /// this one is an interruption.
    pub fn fail(&mut self, mut error: Error) {
        if self.result.has_failed() && error.code != Code::Interrupted {
            return;
        }
        if let Some(tabs) = self.session.tabs() {
            let deadline = Deadline::call(FAILURE_CONTEXT_TIMEOUT);
            let page = tabs.page(&deadline);
            error = error.with_url(page.navigation().last_url());
            if self.session.is_long_lived()
                && matches!(error.code, Code::Timeout | Code::Interrupted)
            {
                page.tabs().stop_stuck_script();
            }
            if error.cause != Some(Cause::Unresponsive)
                && page.navigation().can_answer()
                && page.snapshots().explain(&mut error).is_ok()
                && let Some(snapshot) = &mut error.details.snapshot
            {
                *snapshot = truncate::cut(snapshot, FAILURE_SNAPSHOT_CHARS).into();
            }
        }
        self.result.fail(error);
    }

    /// Saves the recordings and the profile, and ends the browser if there is one.
    pub fn end_browser(&mut self) -> Result<()> {
        let Some(running) = self.session.take_browser() else {
            return Ok(());
        };
        let deadline = Deadline::cleanup(RECORDING_TIMEOUT);
        let recordings = running.tabs.page(&deadline).recordings().save_recordings();
        for file in recordings.iter().flatten() {
            self.result.fields.recordings.push(path_text(file));
        }
        let downloads = running.tabs.page(&deadline).downloads();
        downloads.save_ended();
        // The failure of a browser's only call already explains why a file is missing.
        if self.session.is_long_lived() || !self.result.has_failed() {
            downloads.warn_of_unfinished();
        }
        collect_observations(self.session, &running.tabs, &mut self.result);
        running.end().and(recordings.map(drop))
    }

    /// Ends the last call of a long-lived session, and the browser with it.
    pub fn shut_down(&mut self) {
        self.session.forget_dead_browser();
        if let Some(tabs) = self.session.tabs() {
            let deadline = Deadline::cleanup(LAST_DOWNLOADS_TIMEOUT);
            // No download is this call's own, so only the time can run out. `end_browser` then
            // warns of those that are lost.
            let downloads = tabs.page(&deadline).downloads();
            let _ = downloads.finish_downloads(limit(0), usize::MAX);
        }
        let ended = self.end_browser();
        self.result.add_cleanup(ended);
    }

    /// Ends a call that is not the session's last.
    pub fn leave_browser_running(&mut self) {
        if let Some(tabs) = self.session.tabs() {
            let downloads = tabs.page(self.deadline).downloads();
            downloads.save_ended();
            if self.result.has_failed() && tabs.is_alive() {
                downloads.stop_awaiting();
            }
            collect_observations(self.session, tabs, &mut self.result);
            tabs.end_call();
        }
        if let Err(error) = self.session.save_profile() {
            self.result.warn(error.message);
        }
        if self.needs.confirm.take().is_some() {
            self.session.configure_tabs(&self.needs);
        }
        self.session.progress.first_step_number += self.result.steps().len() + 1;
    }

    pub fn finish(self, save: Save) -> Response {
        let session = self.session;
        self.result
            .finish(session.settings(), session.output(), save)
    }
}

/// Moves the effects, warnings and writes that the browser has gathered into the result.
fn collect_observations(session: &BrowserSession, tabs: &Tabs, result: &mut ResultBuilder) {
    result.add_effects(tabs.take_effects(), session.progress.first_step_number);
    result.fields.warnings.extend(tabs.take_warnings());
    result.writes.extend(tabs.take_writes());
    for write in tabs.take_unanswered_writes() {
        result.warn(format!(
            "{} {} has not been answered, so it may or may not have taken effect. \
             Check before you send it again",
            write.method, write.url
        ));
        result.fields.pending_writes.push(write);
    }
    if let Some(proxy) = session.egress_proxy() {
        for refusal in proxy.take_refusals() {
            result.warn(format!("Nothing was sent: {refusal}"));
        }
    }
}
