//! Starts, stops and saves the recordings that run beside the steps: a HAR, a trace and a video.
//!
//! A recording is hard to make again, so one whose stop is interrupted, or whose file cannot be
//! written, is kept. A later `stop` or the browser's end tries again to save it.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::trace::TraceRecorder;
use super::video::VideoRecorder;
use crate::cdp::TabId;
use crate::deadline::lock;
use crate::error::{Code, Error, Result};
use crate::formats::har;
use crate::page::network::Network;
use crate::page::runtime::current_tab::CurrentTab;
use crate::security::StepLabel;
use crate::security::entered_values::Entered;

/// A kind of recording. One of each kind may run at a time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Medium {
    Har,
    Trace,
    Video,
}

impl Medium {
    /// Returns the name of its step.
    fn name(self) -> &'static str {
        match self {
            Self::Har => "har",
            Self::Trace => "trace",
            Self::Video => "video",
        }
    }

    fn extension(self) -> &'static str {
        match self {
            Self::Har => "har",
            Self::Trace => "zip",
            Self::Video => "mp4",
        }
    }
}

/// A recording that has not been saved.
struct Recording {
    medium: Medium,
    /// The file that its `start` named.
    file: Option<NamedFile>,
    recorder: Recorder,
}

struct NamedFile {
    /// The name as the caller wrote it.
    name: PathBuf,
    /// The absolute path that the name stood for in that call.
    path: PathBuf,
}

enum Recorder {
    /// The request log does the recording, so only the number of the first request is kept.
    Har {
        first_request: usize,
    },
    Trace(TraceRecorder),
    Video(VideoRecorder),
    /// The whole content of a recording that has stopped, and could not be written.
    Unwritten(Vec<u8>),
}

/// What [`Recordings`] keeps between steps.
#[derive(Default)]
pub struct RecordingMemory {
    /// The recordings, in the order of their starts. The thread that reads events never takes
    /// this lock, so it may be held while waiting for the browser.
    unsaved: Mutex<Vec<Recording>>,
    /// The text that steps have entered. It is noted before a trace starts too, because the page
    /// may send later what was typed earlier.
    entered: Mutex<Entered>,
}

#[derive(Clone, Copy)]
pub struct Recordings<'a> {
    pub tab: CurrentTab<'a>,
    pub network: Network<'a>,
    pub memory: &'a RecordingMemory,
}

impl Recordings<'_> {
    pub fn start_har(&self, file: Option<PathBuf>) -> Result<()> {
        let first_request = self.network.next_request_number()?;
        self.start(Medium::Har, file, || Ok(Recorder::Har { first_request }))
    }

    /// Starts a trace. It holds entered text and request bodies only if `keep_values` is set.
    pub fn start_trace(&self, file: Option<PathBuf>, keep_values: bool) -> Result<()> {
        let first_request = self.network.next_request_number()?;
        self.start(Medium::Trace, file, || {
            Ok(Recorder::Trace(TraceRecorder::start(
                self.tab,
                first_request,
                keep_values,
            )))
        })
    }

    pub fn start_video(&self, file: Option<PathBuf>) -> Result<()> {
        self.start(Medium::Video, file, || {
            VideoRecorder::start(self.tab).map(Recorder::Video)
        })
    }

    fn start(
        &self,
        medium: Medium,
        name: Option<PathBuf>,
        start: impl FnOnce() -> Result<Recorder>,
    ) -> Result<()> {
        let mut unsaved = lock(&self.memory.unsaved);
        if unsaved.iter().any(|recording| recording.medium == medium) {
            let step = medium.name();
            return Err(Error::new(
                Code::ActionFailed,
                format!("a {step} is already being recorded"),
            )
            .hint(format!("Save it with `{step} stop` first.")));
        }
        let file = match name {
            Some(name) => Some(NamedFile {
                path: self.absolute_path(&name)?,
                name,
            }),
            None => None,
        };
        let recorder = start()?;
        if let Some(file) = &file {
            self.warn_of_wrong_extension(medium, &file.name);
        }
        unsaved.push(Recording {
            medium,
            file,
            recorder,
        });
        if let Some(log) = &mut self.tab.state().request_log {
            log.use_full_capacity();
        }
        Ok(())
    }

    /// Tells the recordings that a step begins. Its label has no secret put in, but may hold a
    /// password.
    pub fn step_began(&self, step: &StepLabel) {
        // No trace can start without the request log.
        if self.tab.state().request_log.is_none() {
            return;
        }
        lock(&self.memory.entered).note(step);
        for recording in lock(&self.memory.unsaved).iter_mut() {
            if let Recorder::Trace(trace) = &mut recording.recorder {
                trace.begin_step(self.tab, step);
            }
        }
    }

    pub fn step_ended(&self, failure: Option<&Error>) {
        let mut unsaved = lock(&self.memory.unsaved);
        // The trace comes first, so that the step's time does not include reading the video.
        for recording in unsaved.iter_mut() {
            if let Recorder::Trace(trace) = &mut recording.recorder {
                trace.end_step(self.tab, failure);
            }
        }
        if let Some(video) = running_video(&mut unsaved) {
            video.collect_fragments();
        }
    }

    /// Stops the video of a tab that is about to be closed, because its stream would go with it.
    pub fn stop_video_of(&self, tab: &TabId) {
        if let Some(video) = running_video(&mut lock(&self.memory.unsaved))
            && video.is_of_tab(tab)
        {
            // A failure shows again when the video is saved.
            let _ = video.stop(self.tab);
        }
    }

    /// Stops a recording, and saves it under `file`, or else under the name that its start gave,
    /// or else under a generated name.
    pub fn stop_recording(&self, medium: Medium, file: Option<&Path>) -> Result<PathBuf> {
        if let Some(name) = file {
            self.tab.output.place(name)?;
        }
        let step = medium.name();
        let mut unsaved = lock(&self.memory.unsaved);
        let Some(index) = unsaved
            .iter()
            .position(|recording| recording.medium == medium)
        else {
            return Err(
                Error::new(Code::ActionFailed, format!("no {step} is being recorded"))
                    .hint(format!("Begin one with `{step} start`.")),
            );
        };
        let content = match self.finish(&mut unsaved[index].recorder) {
            Ok(content) => content,
            // A recording whose stop was cut short is still whole.
            Err(error) if matches!(error.code, Code::Interrupted | Code::Timeout) => {
                return Err(error);
            }
            Err(error) => {
                unsaved.remove(index);
                return Err(error);
            }
        };
        let named_at_start = unsaved[index]
            .file
            .as_ref()
            .map(|file| self.name_in_this_call(file));
        match self.save(medium, file.or(named_at_start), &content) {
            Ok(saved) => {
                unsaved.remove(index);
                if let Some(name) = file {
                    self.warn_of_wrong_extension(medium, name);
                }
                Ok(saved)
            }
            Err(error) => {
                unsaved[index].recorder = Recorder::Unwritten(content);
                Err(error.hint(format!(
                    "The recording is not lost. Save it elsewhere with `{step} stop FILE`, or it \
                     is saved when the browser closes."
                )))
            }
        }
    }

    /// Stops a recorder, and returns its file's content.
    fn finish(&self, recorder: &mut Recorder) -> Result<Vec<u8>> {
        match recorder {
            Recorder::Har { first_request } => {
                let exchanges = self.network.exchanges_since(*first_request)?;
                Ok(har::archive(&exchanges, self.tab.output.mask()))
            }
            Recorder::Trace(trace) => trace.finish(self.network, &lock(&self.memory.entered)),
            Recorder::Video(video) => video.finish(self.tab),
            Recorder::Unwritten(content) => Ok(std::mem::take(content)),
        }
    }

    /// Saves every recording that has not been saved. One that fails does not keep the others from
    /// being saved, and one whose file cannot be written gets a generated name.
    pub fn save_recordings(&self) -> Result<Vec<PathBuf>> {
        let mut pending = Vec::new();
        for recording in lock(&self.memory.unsaved).iter() {
            pending.push((
                recording.medium,
                matches!(recording.recorder, Recorder::Unwritten(_)),
            ));
        }
        let mut saved = Vec::new();
        let mut first_failure = None;
        for (medium, is_failure_reported) in pending {
            let error = match self.stop_recording(medium, None) {
                Ok(file) => {
                    saved.push(file);
                    continue;
                }
                Err(error) => error,
            };
            let fallback = self.save_under_generated_name(medium);
            if fallback.is_none() || !is_failure_reported {
                first_failure.get_or_insert(explain_unsaved(error, fallback.as_deref()));
            }
            saved.extend(fallback);
        }
        let Some(error) = first_failure else {
            return Ok(saved);
        };
        for file in &saved {
            self.tab
                .warn(format!("A recording was saved as {}", file.display()));
        }
        Err(error)
    }

    /// Makes the last attempt to save a recording whose file could not be written.
    fn save_under_generated_name(&self, medium: Medium) -> Option<PathBuf> {
        let mut unsaved = lock(&self.memory.unsaved);
        let index = unsaved
            .iter()
            .position(|recording| recording.medium == medium)?;
        let Recorder::Unwritten(content) = &unsaved[index].recorder else {
            return None;
        };
        let saved = self.save(medium, None, content);
        unsaved.remove(index);
        saved.ok()
    }

    fn save(&self, medium: Medium, name: Option<&Path>, content: &[u8]) -> Result<PathBuf> {
        self.tab
            .output
            .save(name, medium.name(), medium.extension(), content)
    }

    fn absolute_path(&self, name: &Path) -> Result<PathBuf> {
        let path = self.tab.output.place(name)?;
        std::path::absolute(&path).map_err(|cause| Error::io("write", &path, cause))
    }

    /// Returns the name as it was written if it still stands for the same file, or else the path.
    /// This call may have another working folder or output folder than the one that named it.
    fn name_in_this_call<'f>(&self, file: &'f NamedFile) -> &'f Path {
        if self
            .absolute_path(&file.name)
            .is_ok_and(|path| path == file.path)
        {
            &file.name
        } else {
            &file.path
        }
    }

    fn warn_of_wrong_extension(&self, medium: Medium, name: &Path) {
        if medium == Medium::Video
            && let Some(extension) = name.extension()
            && !extension.eq_ignore_ascii_case("mp4")
            && !extension.eq_ignore_ascii_case("m4v")
        {
            self.tab.warn(format!(
                "A video is always MP4, so the name {} is misleading; end it in .mp4",
                name.display()
            ));
        }
    }
}

fn running_video(recordings: &mut [Recording]) -> Option<&mut VideoRecorder> {
    recordings
        .iter_mut()
        .find_map(|recording| match &mut recording.recorder {
            Recorder::Video(video) => Some(video),
            _ => None,
        })
}

/// Explains why a recording is not in its file. `fallback` is where it was saved instead.
fn explain_unsaved(error: Error, fallback: Option<&Path>) -> Error {
    if let Some(file) = fallback {
        let error = error.context("a recording was not saved under its name");
        return error.hint(format!("It is in {}.", file.display()));
    }
    let error = error.context("a recording was not saved");
    if error.code == Code::IoError {
        return error.hint("Choose another folder with --output-dir.");
    }
    error
}
