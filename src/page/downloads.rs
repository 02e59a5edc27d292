//! Waits for the files that pages send, and moves them to the output folder.

use std::path::PathBuf;
use std::time::Duration;

use super::runtime::current_tab::CurrentTab;
use super::state::downloads::DownloadStage;
use super::state::journal::Effect;
use crate::error::{Code, Error, Result, shorten};

#[derive(Clone, Copy)]
pub struct Downloads<'a> {
    pub(super) tab: CurrentTab<'a>,
}

impl Downloads<'_> {
    /// Saves the oldest download that no step has returned yet. It may have begun earlier.
    pub fn wait_for_download(&self) -> Result<PathBuf> {
        let none = || {
            Error::new(Code::Timeout, "no download began")
                .hint("Click what starts the download before this step.")
        };
        let index = self.tab.watch(none, |state| state.downloads.claim_next())?;
        save(self.tab, index)
    }

    /// Waits for every download and saves it. `stall_timeout` limits each pause in a transfer, and
    /// not its whole length.
    pub fn finish_downloads(&self, stall_timeout: Duration) -> Result<()> {
        let next_unsaved = || self.tab.state().downloads.next_unsaved();
        let received_bytes = || self.tab.state().downloads.received_bytes();
        while let Some(index) = next_unsaved() {
            let before = received_bytes();
            let deadline = self.tab.deadline.step(stall_timeout);
            match save(self.tab.with_deadline(&deadline), index) {
                Ok(_) => {}
                Err(error) if error.code == Code::Timeout && received_bytes() > before => {
                    self.tab.deadline.check()?;
                }
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }
}

/// Waits for a download to end, and moves its file to the output folder.
fn save(tab: CurrentTab<'_>, index: usize) -> Result<PathBuf> {
    let download = tab.state().downloads.get(index).clone();
    let name = &download.name;
    let stalled = || {
        Error::new(
            Code::Timeout,
            format!("the download of {name} has not finished"),
        )
        .hint("Raise --timeout.")
    };
    let stage = tab.deadline.wait_for(stalled, || {
        let state = tab.state();
        match &state.downloads.get(index).stage {
            DownloadStage::Running => state.root().connection().check().err().map(Err),
            stage => Some(Ok(stage.clone())),
        }
    })??;
    if let DownloadStage::Saved(path) = stage {
        return Ok(path);
    }
    tab.state()
        .downloads
        .set_stage(index, DownloadStage::Reported);
    if stage != DownloadStage::Complete {
        let message = format!(
            "the download of {name} from {} broke off",
            shorten(&download.url, 200)
        );
        return Err(Error::new(Code::ActionFailed, message));
    }
    let path = tab.output.adopt(&download.temporary_file, name)?;
    let mut state = tab.state();
    state.journal.add_for(
        download.causing_step,
        Effect::Download(path.to_string_lossy().into()),
    );
    state
        .downloads
        .set_stage(index, DownloadStage::Saved(path.clone()));
    Ok(path)
}
