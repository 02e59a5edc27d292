//! Files that pages send. The browser writes them to a temporary folder; finished ones move to the output folder.

use std::collections::VecDeque;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use serde::Deserialize;

use super::State;
use super::effects::Effect;
use crate::cdp::protocol::Browser::{SetDownloadBehavior, SetDownloadBehaviorBehaviorOption};
use crate::cdp::{Event, Session};
use crate::error::{Code, Error, Result, shorten};
use crate::page::Page;

/// A download that the browser has not announced after this long is not coming.
const ANNOUNCEMENT: Duration = Duration::from_secs(6);

pub(in crate::page) struct Downloads {
    folder: PathBuf,
    all: Vec<Download>,
    /// When a navigation turned into a download that the browser has not announced yet.
    diverted: Option<Instant>,
    /// When each link with `download` was followed whose file has not been announced yet, the oldest first.
    requested: VecDeque<Instant>,
}

struct Download {
    guid: String,
    url: String,
    name: String,
    cause: usize,
    began: Instant,
    received: f64,
    stage: Stage,
    /// A step has given it as its `file`.
    claimed: bool,
}

#[derive(Clone, PartialEq)]
enum Stage {
    Running,
    Complete,
    Failed,
    Saved(PathBuf),
    Reported,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct DownloadEvent {
    guid: String,
    frame_id: String,
    url: String,
    suggested_filename: String,
    state: String,
    received_bytes: f64,
}

impl Downloads {
    pub fn enable(root: &Session, browser_context_id: Option<String>, folder: PathBuf) -> Self {
        root.post(SetDownloadBehavior {
            behavior: SetDownloadBehaviorBehaviorOption::AllowAndName,
            browser_context_id,
            download_path: Some(folder.to_string_lossy().into()),
            events_enabled: Some(true),
        });
        Self {
            folder,
            all: Vec::new(),
            diverted: None,
            requested: VecDeque::new(),
        }
    }

    pub fn expect(&mut self) {
        self.requested
            .retain(|since| since.elapsed() < ANNOUNCEMENT);
        self.requested.push_back(Instant::now());
    }

    pub fn is_expected(&self) -> bool {
        self.diverted
            .iter()
            .chain(&self.requested)
            .any(|since| since.elapsed() < ANNOUNCEMENT)
    }

    pub fn expect_none(&mut self) {
        self.diverted = None;
        self.requested.clear();
    }

    /// Like `expect`, for a sign that may come just after the announcement.
    pub fn expect_url(&mut self, url: &str) {
        if !self.all.iter().any(|download| {
            download.url.starts_with(url) && download.began.elapsed() < Duration::from_secs(1)
        }) {
            self.diverted = Some(Instant::now());
        }
    }
}

impl State {
    pub(in crate::page) fn on_download(&mut self, event: &Event<'_>) -> Option<()> {
        let DownloadEvent {
            guid,
            frame_id,
            url,
            suggested_filename: name,
            state,
            received_bytes,
        } = event.decode()?;
        if event.method == "Browser.downloadWillBegin" {
            match self.frames.get_mut(&frame_id) {
                Some(frame) => frame.navigation = None,
                // Another context's.
                None if self.context.is_some() => return None,
                None => {}
            }
            let (cause, began) = (self.journal.cause, Instant::now());
            self.downloads.diverted = None;
            self.downloads.requested.pop_front();
            self.downloads.all.push(Download {
                guid,
                url,
                name,
                cause,
                began,
                received: 0.0,
                stage: Stage::Running,
                claimed: false,
            });
            return Some(());
        }
        let download = self
            .downloads
            .all
            .iter_mut()
            .find(|download| download.guid == guid && download.stage == Stage::Running)?;
        download.received = received_bytes;
        match state.as_str() {
            "completed" => download.stage = Stage::Complete,
            "canceled" => download.stage = Stage::Failed,
            _ => {}
        }
        Some(())
    }
}

impl Page<'_> {
    /// The oldest download that no step has taken, once it is saved. It may have begun earlier.
    pub fn wait_for_download(&self) -> Result<PathBuf> {
        let none = || {
            Error::new(Code::Timeout, "no download began")
                .hint("Click what starts the download before this step.")
        };
        let index = self.watch(none, |state| {
            state
                .downloads
                .all
                .iter()
                .position(|download| !download.claimed)
        })?;
        self.state().downloads.all[index].claimed = true;
        self.save_download(index)
    }

    /// Marks every download so far as taken, so that the next wait is for a new one.
    pub(in crate::page) fn claim_downloads(&self) {
        self.state()
            .downloads
            .all
            .iter_mut()
            .for_each(|download| download.claimed = true);
    }

    /// Waits for every download and saves it. `patience` is for each pause in a transfer, not for all of it.
    pub fn finish_downloads(&self, patience: Duration) -> Result<()> {
        let received = || {
            self.state()
                .downloads
                .all
                .iter()
                .map(|download| download.received)
                .sum::<f64>()
        };
        let next =
            || {
                self.state().downloads.all.iter().position(|download| {
                    !matches!(download.stage, Stage::Saved(_) | Stage::Reported)
                })
            };
        while let Some(index) = next() {
            let before = received();
            match self
                .tabs
                .page(&self.deadline.step(patience))
                .save_download(index)
            {
                Err(error) if error.code == Code::Timeout && received() > before => {
                    self.deadline.check()?
                }
                outcome => drop(outcome?),
            }
        }
        Ok(())
    }

    fn save_download(&self, index: usize) -> Result<PathBuf> {
        let (source, name, url, cause) = {
            let downloads = &self.state().downloads;
            let Download {
                guid,
                name,
                url,
                cause,
                ..
            } = &downloads.all[index];
            (
                downloads.folder.join(guid),
                name.clone(),
                shorten(url, 200),
                *cause,
            )
        };
        let stalled = || {
            Error::new(
                Code::Timeout,
                format!("the download of {name} has not finished"),
            )
            .hint("Raise --timeout.")
        };
        let stage = self.deadline.wait_for(stalled, || {
            let stage = Some(self.state().downloads.all[index].stage.clone())
                .filter(|stage| *stage != Stage::Running);
            stage
                .map(Ok)
                .or_else(|| self.tabs.root.connection().check().err().map(Err))
        })??;
        if let Stage::Saved(path) = stage {
            return Ok(path);
        }
        self.state().downloads.all[index].stage = Stage::Reported;
        if stage != Stage::Complete {
            return Err(Error::new(
                Code::ActionFailed,
                format!("the download of {name} from {url} broke off"),
            ));
        }
        let path = self.output().adopt(&source, &name)?;
        let mut state = self.state();
        state
            .journal
            .add_for(cause, Effect::Downloads, path.to_string_lossy().into());
        state.downloads.all[index].stage = Stage::Saved(path.clone());
        Ok(path)
    }
}
