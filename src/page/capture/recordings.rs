//! Recordings that run beside the steps.

use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::{trace, video};
use crate::cdp::{Event, Session};
use crate::error::{Code, Error, Result};
use crate::page::Page;
use crate::security::entered_values as values;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Medium {
    Har,
    Trace,
    Video,
}

impl Medium {
    /// Its command, and its files' extension.
    fn names(self) -> (&'static str, &'static str) {
        match self {
            Self::Har => ("har", "har"),
            Self::Trace => ("trace", "zip"),
            Self::Video => ("video", "mp4"),
        }
    }

    pub(in crate::page) fn not_running(self) -> Error {
        let (name, _) = self.names();
        Error::new(Code::ActionFailed, format!("no {name} is being recorded"))
            .hint(format!("Begin one with `{name} start`."))
    }
}

/// A recording that has not been saved.
struct Running {
    medium: Medium,
    /// The file that was named at its start, and where that lay for the call that named it.
    named: Option<(PathBuf, PathBuf)>,
    /// All of it, once it has stopped and could not be written.
    unwritten: Option<Vec<u8>>,
}

#[derive(Default)]
pub(in crate::page) struct Recordings {
    /// In the order of their starts.
    running: Vec<Running>,
    /// The number of the archive's first request.
    pub(in crate::page) har: Option<usize>,
    pub(in crate::page) trace: Option<trace::Trace>,
    pub(in crate::page) video: Option<video::Video>,
    /// Noted before a trace starts too, since the page may send later what was typed earlier.
    pub(in crate::page) entered: values::Entered,
}

impl Recordings {
    fn running(&mut self, medium: Medium) -> Option<&mut Running> {
        self.running
            .iter_mut()
            .find(|running| running.medium == medium)
    }

    pub fn on_frame(&mut self, event: &Event<'_>, tab: String, session: &Session) -> Option<()> {
        self.trace.as_mut()?.film.on_frame(event, tab, session)
    }
}

/// Milliseconds since 1970, the clock that the browser's events use too.
pub(in crate::page) fn now() -> f64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64() * 1000.0
}

impl Page<'_> {
    /// `words` have no secret put in, but may hold a password.
    pub fn step_began(&self, step: &crate::security::StepLabel) {
        if self.tabs.config.keep_traffic {
            self.state().recordings.entered.note(step);
            self.trace_step(step);
        }
    }

    pub fn step_ended(&self, failure: Option<&Error>) {
        self.end_traced_step(failure);
        self.drain_video();
    }

    pub(in crate::page) fn start_recording(
        &self,
        medium: Medium,
        file: Option<PathBuf>,
        start: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        if self.state().recordings.running(medium).is_some() {
            let (name, _) = medium.names();
            let error = Error::new(
                Code::ActionFailed,
                format!("a {name} is already being recorded"),
            );
            return Err(error.hint(format!("Save it with `{name} stop` first.")));
        }
        let named = file
            .map(|name| self.full_path(&name).map(|path| (name, path)))
            .transpose()?;
        start()?;
        named
            .iter()
            .for_each(|(name, _)| self.check_extension(medium, name));
        self.state().recordings.running.push(Running {
            medium,
            named,
            unwritten: None,
        });
        self.state()
            .traffic
            .iter_mut()
            .for_each(|traffic| traffic.is_short = false);
        Ok(())
    }

    fn full_path(&self, name: &Path) -> Result<PathBuf> {
        let path = self.output().place(name)?;
        std::path::absolute(&path).map_err(|cause| Error::io("write", &path, cause))
    }

    fn check_extension(&self, medium: Medium, name: &Path) {
        let is_other = name.extension().is_some_and(|given| {
            !["mp4", "m4v"]
                .iter()
                .any(|own| given.eq_ignore_ascii_case(own))
        });
        if medium == Medium::Video && is_other {
            self.warn(format!(
                "A video is always MP4, so {} is not what its name says; end it in .mp4",
                name.display()
            ));
        }
    }

    /// Saves a recording under `file`, or else under the name that its start gave, or else under a generated one.
    /// One that cannot be written is kept for another try.
    pub fn stop_recording(&self, medium: Medium, file: Option<&Path>) -> Result<PathBuf> {
        file.map(|name| self.output().place(name)).transpose()?;
        let running = self
            .state()
            .recordings
            .running(medium)
            .map(|running| (running.named.clone(), running.unwritten.take()));
        let (named, unwritten) = running.ok_or_else(|| medium.not_running())?;
        let forget = || {
            self.state()
                .recordings
                .running
                .retain(|running| running.medium != medium)
        };
        let finished = unwritten.map_or_else(|| self.finish_recording(medium), Ok);
        // One whose stop was cut short is still whole, and is saved when the browser ends.
        let content = finished.inspect_err(|error| {
            if !matches!(error.code, Code::Interrupted | Code::Timeout) {
                forget();
            }
        })?;
        // This call may have another working folder, or another output folder.
        let named = named.map(|(name, path)| {
            if self.full_path(&name).is_ok_and(|now| now == path) {
                name
            } else {
                path
            }
        });
        let (kind, extension) = medium.names();
        match self
            .output()
            .save(file.or(named.as_deref()), kind, extension, &content)
        {
            Ok(saved) => {
                forget();
                file.into_iter()
                    .for_each(|name| self.check_extension(medium, name));
                Ok(saved)
            }
            Err(error) => {
                if let Some(running) = self.state().recordings.running(medium) {
                    running.unwritten = Some(content);
                }
                Err(error
                    .hint(format!("The recording is kept until `{kind} stop FILE`, or the browser's end, saves it elsewhere.")))
            }
        }
    }

    fn finish_recording(&self, medium: Medium) -> Result<Vec<u8>> {
        match medium {
            Medium::Har => self.finish_har(),
            Medium::Trace => self.finish_trace(),
            Medium::Video => self.finish_video(),
        }
    }

    /// Saves every recording that is still running. One that fails does not cost the others, and one whose file cannot be
    /// written gets a generated name.
    pub fn save_recordings(&self) -> Result<Vec<PathBuf>> {
        let running: Vec<_> = self
            .state()
            .recordings
            .running
            .iter()
            .map(|it| (it.medium, it.unwritten.is_some()))
            .collect();
        let (mut saved, mut failure) = (Vec::new(), None);
        for (medium, failed_before) in running {
            let error = match self.stop_recording(medium, None) {
                Ok(file) => {
                    saved.push(file);
                    continue;
                }
                Err(error) => error,
            };
            let unwritten = self
                .state()
                .recordings
                .running(medium)
                .and_then(|running| running.unwritten.take());
            let (kind, extension) = medium.names();
            let rescued = unwritten
                .and_then(|content| self.output().save(None, kind, extension, &content).ok());
            match &rescued {
                // Its `stop` has told of that already.
                Some(_) if failed_before => {}
                Some(file) => {
                    let error = error.context("a recording was not saved under its name");
                    failure.get_or_insert(error.hint(format!("It is in {}.", file.display())));
                }
                None => {
                    let error = error.context("a recording was not saved");
                    let is_unwritable = error.code == Code::IoError;
                    failure.get_or_insert(if is_unwritable {
                        error.hint("Choose another folder with --output-dir.")
                    } else {
                        error
                    });
                }
            }
            saved.extend(rescued);
        }
        let Some(error) = failure else {
            return Ok(saved);
        };
        saved
            .iter()
            .for_each(|file| self.warn(format!("A recording was saved as {}", file.display())));
        Err(error)
    }
}
