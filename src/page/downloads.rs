//! Waits for the files that pages send, and moves them to the output folder.
//!
//! A call waits for each download until it ends or runs out of time. One that is still running
//! when its call has failed goes on in the background. No later call waits for it or fails because
//! of it, and the first to end after it has arrived saves it.

use std::path::PathBuf;
use std::time::Duration;

use super::runtime::current_tab::CurrentTab;
use super::state::State;
use super::state::downloads::{Download, DownloadStage};
use super::state::journal::Effect;
use crate::error::{Code, Error, Result, shorten};

/// How many times the limit on a pause a download of unknown size may last. It may be a stream
/// that never ends.
const UNKNOWN_SIZE_TIMEOUT_FACTOR: u32 = 10;

#[derive(Clone, Copy)]
pub struct Downloads<'a> {
    pub(super) tab: CurrentTab<'a>,
}

impl Downloads<'_> {
    /// Saves the oldest download that no step has returned yet. It may have begun earlier.
    pub fn wait_for_download(&self) -> Result<PathBuf> {
        let none = || match self.tab.state().downloads.unclaimed_in_background() {
            Some(download) => unfinished(download),
            None => Error::new(Code::Timeout, "no download began")
                .hint("Click what starts the download before this step."),
        };
        let index = self.tab.watch(none, |state| state.downloads.claim_next())?;
        if let Err(error) = self.await_end(index) {
            self.tab.state().downloads.unclaim(index);
            return Err(error);
        }
        self.save(index)
    }

    /// Waits for the downloads that are not in the background, and saves them. `stall_timeout`
    /// limits each pause in a transfer. Only a download that was caused by the step numbered
    /// `first_step`, or by a later one, can fail the call.
    pub fn finish_downloads(&self, stall_timeout: Duration, first_step: usize) -> Result<()> {
        let mut outcome = Ok(());
        let mut next = 0;
        let next_awaited = |from| self.tab.state().downloads.next_awaited(from);
        while let Some(index) = next_awaited(next) {
            next = index + 1;
            let is_own = self.download(index).causing_step >= first_step;
            match self.await_transfer(index, stall_timeout)? {
                Some(overdue) if is_own => outcome = outcome.and(Err(overdue)),
                Some(_) => self.move_to_background(index),
                None => match self.save(index) {
                    Ok(_) => {}
                    Err(error) if is_own && outcome.is_ok() => outcome = Err(error),
                    Err(error) => self.tab.warn(error.message),
                },
            }
        }
        outcome
    }

    /// Saves the downloads that have ended, without waiting for any. A failure is only a warning.
    pub fn save_ended(&self) {
        let ended = self.tab.state().downloads.ended();
        for index in ended {
            if let Err(error) = self.save(index) {
                self.tab.warn(error.message);
            }
        }
    }

    /// Keeps later calls from waiting for the downloads that are running.
    pub fn stop_awaiting(&self) {
        let running = self.tab.state().downloads.running();
        for index in running {
            self.move_to_background(index);
        }
    }

    /// Warns of each download that is running. Call it when the browser is about to end.
    pub fn warn_of_unfinished(&self) {
        let running = self.tab.state().downloads.running();
        for index in running {
            let name = self.download(index).name;
            self.tab.warn(format!(
                "The download of {name} had not finished when the browser closed, and was not saved"
            ));
        }
    }

    fn download(&self, index: usize) -> Download {
        self.tab.state().downloads.get(index).clone()
    }

    fn move_to_background(&self, index: usize) {
        let download = self.download(index);
        if !download.is_in_background {
            self.tab.state().downloads.move_to_background(index);
            self.tab.warn(format!(
                "The download of {} goes on. When it finishes, a later result names its file in \
                 `late_effects`",
                download.name
            ));
        }
    }

    /// Waits for a download to end, for as long as the deadline allows.
    fn await_end(&self, index: usize) -> Result<()> {
        let reason = || unfinished(&self.download(index));
        self.tab
            .deadline
            .wait_for(reason, || end_of(&self.tab.state(), index))?
    }

    /// Waits for a download to end. If it runs out of its own time first, returns that failure.
    /// An `Err` is the whole call's, such as an interruption.
    fn await_transfer(&self, index: usize, stall_timeout: Duration) -> Result<Option<Error>> {
        loop {
            let download = self.download(index);
            if download.stage != DownloadStage::Running {
                return Ok(None);
            }
            let time_left = match time_left(&download, stall_timeout) {
                Ok(time_left) => time_left,
                Err(overdue) => return Ok(Some(overdue)),
            };
            if time_left >= self.tab.deadline.remaining() {
                self.await_end(index)?;
            } else {
                let end = || end_of(&self.tab.state(), index);
                self.tab
                    .deadline
                    .wait_at_most(time_left, end)?
                    .transpose()?;
            }
        }
    }

    /// Moves the file of a download that has ended to the output folder. Fails if it broke off.
    fn save(&self, index: usize) -> Result<PathBuf> {
        let download = self.download(index);
        if let DownloadStage::Saved(path) = download.stage {
            return Ok(path);
        }
        self.tab
            .state()
            .downloads
            .set_stage(index, DownloadStage::Reported);
        let name = &download.name;
        if download.stage != DownloadStage::Complete {
            let url = shorten(&download.url, 200);
            let message = format!("the download of {name} from {url} broke off");
            return Err(Error::new(Code::ActionFailed, message));
        }
        let path = self.tab.output.adopt(&download.temporary_file, name)?;
        let mut state = self.tab.state();
        state.journal.add_for(
            download.causing_step,
            Effect::Download(path.to_string_lossy().into()),
        );
        state
            .downloads
            .set_stage(index, DownloadStage::Saved(path.clone()));
        Ok(path)
    }
}

/// Returns `None` while a download is running, and an error if the browser has gone meanwhile.
fn end_of(state: &State, index: usize) -> Option<Result<()>> {
    match state.downloads.get(index).stage {
        DownloadStage::Running => state.root().connection().check().err().map(Err),
        _ => Some(Ok(())),
    }
}

/// Returns how long a running download may go without news. Fails if its time is up.
fn time_left(download: &Download, stall_timeout: Duration) -> Result<Duration> {
    let exceeded = |limit: Duration| format!("Timeout {}ms exceeded", limit.as_millis());
    let until_stalled = stall_timeout.saturating_sub(download.last_progress.elapsed());
    if until_stalled.is_zero() {
        return Err(unfinished(download).context(exceeded(stall_timeout)));
    }
    if download.has_known_size {
        return Ok(until_stalled);
    }
    let limit = stall_timeout.saturating_mul(UNKNOWN_SIZE_TIMEOUT_FACTOR);
    let until_limit = limit.saturating_sub(download.began.elapsed());
    if until_limit.is_zero() {
        return Err(unfinished(download).context(exceeded(limit)).hint(format!(
            "The server gave no size, so the download may never end. It is allowed \
             {UNKNOWN_SIZE_TIMEOUT_FACTOR} times --timeout: raise that to wait longer."
        )));
    }
    Ok(until_stalled.min(until_limit))
}

fn unfinished(download: &Download) -> Error {
    let message = format!("the download of {} has not finished", download.name);
    Error::new(Code::Timeout, message).hint("Raise --timeout.")
}
