//! Finding out what a page did.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::{Handler, Kind, Outcome, family};
use crate::error::Result;
use crate::page::Medium;
use crate::page::{Level, Page};

family!(Console, Har, Trace, Video);

/// Messages and uncaught errors of a level and the graver ones, each with `level`, `text` and `source`
#[derive(Debug, Args)]
pub struct Console {
    level: Option<Level>,
}

impl Handler for Console {
    fn kind(&self) -> Kind {
        Kind::Inspect
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        Ok(Outcome::value(page.console(self.level)))
    }
}

#[derive(Debug, Args)]
struct Destination {
    file: Option<PathBuf>,
}

/// Record requests and responses as HAR 1.2
#[derive(Debug, Args)]
pub struct Har {
    #[command(subcommand)]
    action: HarAction,
}

#[derive(Debug, Subcommand)]
enum HarAction {
    /// Begin an archive of every tab's requests, with credentials masked
    Start(Destination),
    /// Save the archive
    Stop(Destination),
}

impl Handler for Har {
    fn kind(&self) -> Kind {
        Kind::Inspect
    }

    fn reads_traffic(&self) -> bool {
        true
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        match &self.action {
            HarAction::Start(to) => page.recordings().start_har(to.file.clone()).map(Into::into),
            HarAction::Stop(to) => page
                .recordings()
                .stop_recording(Medium::Har, to.file.as_deref())
                .map(Outcome::file),
        }
    }
}

/// Record a trace for Playwright's viewer
#[derive(Debug, Args)]
pub struct Trace {
    #[command(subcommand)]
    action: TraceAction,
}

#[derive(Debug, Subcommand)]
enum TraceAction {
    /// Begin a trace of steps, frames, console and network, for Playwright's trace viewer
    Start {
        file: Option<PathBuf>,
        /// Keep what the steps enter in forms, and the bodies of requests
        #[arg(long)]
        values: bool,
    },
    /// Save the trace, as a zip
    Stop(Destination),
}

impl Handler for Trace {
    fn kind(&self) -> Kind {
        Kind::Inspect
    }

    fn reads_traffic(&self) -> bool {
        true
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        match &self.action {
            TraceAction::Start { file, values } => page
                .recordings()
                .start_trace(file.clone(), *values)
                .map(Into::into),
            TraceAction::Stop(to) => page
                .recordings()
                .stop_recording(Medium::Trace, to.file.as_deref())
                .map(Outcome::file),
        }
    }
}

/// Record a video of the current tab
#[derive(Debug, Args)]
pub struct Video {
    #[command(subcommand)]
    action: VideoAction,
}

#[derive(Debug, Subcommand)]
enum VideoAction {
    /// Begin a video of the current tab, at the viewport's size
    Start(Destination),
    /// Save the video, as MP4
    Stop(Destination),
}

impl Handler for Video {
    fn kind(&self) -> Kind {
        Kind::Inspect
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        match &self.action {
            VideoAction::Start(to) => page
                .recordings()
                .start_video(to.file.clone())
                .map(Into::into),
            VideoAction::Stop(to) => page
                .recordings()
                .stop_recording(Medium::Video, to.file.as_deref())
                .map(Outcome::file),
        }
    }
}
