//! Follows downloads, which the browser writes to a temporary folder.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Deserialize;

use crate::cdp::protocol::Browser::{SetDownloadBehavior, SetDownloadBehaviorBehaviorOption};
use crate::cdp::{ContextId, FrameId, Session};

/// How long the browser may take to announce a download that we have seen a sign of.
const ANNOUNCEMENT_TIMEOUT: Duration = Duration::from_secs(6);

/// How long after its announcement a sign of a download may still arrive.
const LATE_SIGN_WINDOW: Duration = Duration::from_secs(1);

/// The parameters of `Browser.downloadWillBegin`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DownloadStart {
    pub frame_id: FrameId,
    guid: String,
    url: String,
    suggested_filename: String,
}

/// The parameters of `Browser.downloadProgress`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DownloadProgress {
    guid: String,
    state: String,
    received_bytes: f64,
    /// It is 0 if the server has given no size.
    #[serde(default)]
    total_bytes: f64,
}

#[derive(Clone, PartialEq)]
pub enum DownloadStage {
    Running,
    /// The whole file is in the temporary folder.
    Complete,
    Failed,
    /// The file is in the output folder.
    Saved(PathBuf),
    /// It could not be saved, and a result has said so.
    Reported,
}

#[derive(Clone)]
pub struct Download {
    pub url: String,
    /// The name that the page or the server suggested.
    pub name: String,
    pub temporary_file: PathBuf,
    /// The number of the step that started it.
    pub causing_step: usize,
    pub stage: DownloadStage,
    pub began: Instant,
    /// When its last bytes came.
    pub last_progress: Instant,
    pub has_known_size: bool,
    /// A result has said that it is unfinished, and no call waits for it any more.
    pub is_in_background: bool,
    guid: String,
    received_bytes: f64,
    /// A step has returned it as its `file`, or it is too old for any step to do so.
    claimed: bool,
}

/// Every download so far. Nothing is removed, so an index stays valid.
pub struct DownloadList {
    folder: PathBuf,
    downloads: Vec<Download>,
    /// When a navigation turned into a download that has not been announced yet.
    diverted: Option<Instant>,
    /// When each `<a download>` was followed whose file has not been announced, oldest first.
    requested: VecDeque<Instant>,
}

impl DownloadList {
    /// Tells the browser to write a context's downloads to `folder`, and to report them.
    pub fn enable(root: &Session, context: Option<&ContextId>, folder: PathBuf) -> Self {
        root.post(SetDownloadBehavior {
            behavior: SetDownloadBehaviorBehaviorOption::AllowAndName,
            browser_context_id: context.map(ContextId::to_string),
            download_path: Some(folder.to_string_lossy().into()),
            events_enabled: Some(true),
        });
        Self {
            folder,
            downloads: Vec::new(),
            diverted: None,
            requested: VecDeque::new(),
        }
    }

    pub fn on_start(&mut self, start: DownloadStart, causing_step: usize) {
        self.diverted = None;
        self.requested.pop_front();
        self.downloads.push(Download {
            url: start.url,
            name: start.suggested_filename,
            temporary_file: self.folder.join(&start.guid),
            causing_step,
            stage: DownloadStage::Running,
            guid: start.guid,
            began: Instant::now(),
            last_progress: Instant::now(),
            has_known_size: false,
            is_in_background: false,
            received_bytes: 0.0,
            claimed: false,
        });
    }

    pub fn on_progress(&mut self, progress: &DownloadProgress) {
        for download in &mut self.downloads {
            if download.guid != progress.guid || download.stage != DownloadStage::Running {
                continue;
            }
            if progress.received_bytes != download.received_bytes {
                download.last_progress = Instant::now();
            }
            download.received_bytes = progress.received_bytes;
            download.has_known_size = progress.total_bytes > 0.0;
            match progress.state.as_str() {
                "completed" => download.stage = DownloadStage::Complete,
                "canceled" => download.stage = DownloadStage::Failed,
                _ => {}
            }
        }
    }

    /// Notes that a link with the `download` attribute was followed.
    pub fn expect_from_link(&mut self) {
        self.requested
            .retain(|since| since.elapsed() < ANNOUNCEMENT_TIMEOUT);
        self.requested.push_back(Instant::now());
    }

    /// Notes that a navigation became a download, unless that has just been announced.
    pub fn expect_from_navigation(&mut self, url: &str) {
        let is_announced = self.downloads.iter().any(|download| {
            download.url.starts_with(url) && download.began.elapsed() < LATE_SIGN_WINDOW
        });
        if !is_announced {
            self.diverted = Some(Instant::now());
        }
    }

    /// Returns true if a download may be about to be announced.
    pub fn is_expected(&self) -> bool {
        let mut signs = self.diverted.iter().chain(&self.requested);
        signs.any(|since| since.elapsed() < ANNOUNCEMENT_TIMEOUT)
    }

    pub fn stop_expecting(&mut self) {
        self.diverted = None;
        self.requested.clear();
    }

    pub fn get(&self, index: usize) -> &Download {
        &self.downloads[index]
    }

    pub fn set_stage(&mut self, index: usize, stage: DownloadStage) {
        self.downloads[index].stage = stage;
    }

    pub fn move_to_background(&mut self, index: usize) {
        self.downloads[index].is_in_background = true;
    }

    /// Claims the oldest download that no step has claimed, and returns its index. One in the
    /// background comes last, and only once it has arrived, so that it cannot hold up a newer one.
    pub fn claim_next(&mut self) -> Option<usize> {
        let awaited = self.indexes(|download| !download.claimed && !download.is_in_background);
        let arrived = self.indexes(|download| {
            !download.claimed
                && !matches!(
                    download.stage,
                    DownloadStage::Running | DownloadStage::Reported
                )
        });
        let index = *awaited.first().or(arrived.first())?;
        self.downloads[index].claimed = true;
        Some(index)
    }

    /// Lets a later step claim a download, because the step that claimed it did not return it.
    pub fn unclaim(&mut self, index: usize) {
        self.downloads[index].claimed = false;
    }

    /// Returns a download that runs in the background, and that a step could still return.
    pub fn unclaimed_in_background(&self) -> Option<&Download> {
        self.downloads.iter().find(|download| {
            !download.claimed
                && download.is_in_background
                && download.stage == DownloadStage::Running
        })
    }

    /// Claims every download so far, so that the next wait is for a new one.
    pub fn claim_all(&mut self) {
        for download in &mut self.downloads {
            download.claimed = true;
        }
    }

    /// Returns the first index from `from` on of a download that a call has to wait for or save.
    pub fn next_awaited(&self, from: usize) -> Option<usize> {
        (from..self.downloads.len()).find(|index| {
            let download = &self.downloads[*index];
            !download.is_in_background
                && !matches!(
                    download.stage,
                    DownloadStage::Saved(_) | DownloadStage::Reported
                )
        })
    }

    /// Returns the indexes of the downloads that are running.
    pub fn running(&self) -> Vec<usize> {
        self.indexes(|download| download.stage == DownloadStage::Running)
    }

    /// Returns the indexes of the downloads that have ended, and that no result has told of.
    pub fn ended(&self) -> Vec<usize> {
        self.indexes(|download| {
            matches!(
                download.stage,
                DownloadStage::Complete | DownloadStage::Failed
            )
        })
    }

    fn indexes(&self, is_wanted: impl Fn(&Download) -> bool) -> Vec<usize> {
        (0..self.downloads.len())
            .filter(|index| is_wanted(&self.downloads[*index]))
            .collect()
    }
}
