//! Commands that show what a page did: its console, its speed, and recordings of it.

use std::path::PathBuf;

use clap::{Args, Subcommand};

use super::command::{Command, family};
use super::outcome::Outcome;
use super::playwright::{Code, Codegen, NoCode};
use super::traits::{Effect, Input, OutputKind, Traits, WaitFor};
use crate::error::Result;
use crate::formats::console::Level;
use crate::page::{Medium, Page};

family!(Console, Vitals, Har, Trace, Video);

/// Console messages and uncaught errors of this level or a more severe one, each with `level`,
/// `text` and `source`. A message that repeats is listed once, with a `count`
#[derive(Debug, Args)]
pub struct Console {
    level: Option<Level>,
}

impl Command for Console {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::SettledIfAnyTab,
            effect: Effect::None,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        Ok(Outcome::data(page.console(self.level)))
    }

    fn playwright(&self, cx: &Codegen<'_>) -> Code {
        cx.only_standalone("await page.consoleMessages();")
    }
}

/// The page's `lcp`, `fcp`, `ttfb` and `inp` in milliseconds and its `cls`, with `targets` for the elements behind them
#[derive(Debug, Args)]
pub struct Vitals {}

impl Command for Vitals {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::SettledPage,
            effect: Effect::None,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.vitals().map(Outcome::data)
    }

    fn playwright(&self, _: &Codegen<'_>) -> Code {
        Err(NoCode::NotNeeded)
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

impl Command for Har {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::SettledIfAnyTab,
            effect: Effect::OutsidePage,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: true,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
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

    fn playwright(&self, _: &Codegen<'_>) -> Code {
        Err(NoCode::Unsupported)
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

impl Command for Trace {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::SettledIfAnyTab,
            effect: Effect::OutsidePage,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: true,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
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

    fn playwright(&self, _: &Codegen<'_>) -> Code {
        Err(NoCode::Unsupported)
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

impl Command for Video {
    fn traits(&self) -> Traits<'_> {
        Traits {
            wait: WaitFor::SettledIfAnyTab,
            effect: Effect::OutsidePage,
            input: Input::None,
            output: OutputKind::Value,
            needs_request_log: false,
        }
    }

    fn check(&self) -> Result<()> {
        Ok(())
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

    fn playwright(&self, _: &Codegen<'_>) -> Code {
        Err(NoCode::Unsupported)
    }
}
