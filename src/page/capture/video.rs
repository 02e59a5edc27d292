//! Videos, which the browser encodes itself and hands over as a stream of MP4 fragments.

use std::path::PathBuf;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::Value;

use crate::cdp::{Done, Session, method};
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};
use crate::page::Medium;
use crate::page::{Page, Size};

method!(Attach = "Target.attachToTarget" { target_id: String, flatten: bool } -> Value);
method!(Detach = "Target.detachFromTarget" { session_id: Option<String> } -> Done);
method!(Start = "Page.startScreenRecording" { max_width: u32, max_height: u32, frame_rate: u8 } -> Value);
method!(Stop = "Page.stopScreenRecording" {} -> Done);
method!(Read = "IO.read" { handle: String } -> Value);
method!(Draw = "Page.captureScreenshot" { format: &'static str, quality: u8 } -> Done);

const FRAME_RATE: u8 = 25;

/// How long the browser gets to hand over fragments between steps, and to draw a frame.
const PATIENCE: Duration = Duration::from_secs(5);

pub(in crate::page) struct Video {
    tab: String,
    /// A session of its own, since one cannot carry both a video and a trace's frames. `None` once it has stopped.
    session: Option<Session>,
    stream: String,
    content: Vec<u8>,
}

impl Video {
    /// Takes what the browser has encoded so far.
    fn drain(&mut self, deadline: &Deadline) -> Result<()> {
        while let Some(session) = &self.session {
            let chunk = session.call(
                Read {
                    handle: self.stream.clone(),
                },
                deadline,
            )?;
            let data = chunk["data"].as_str().unwrap_or_default();
            self.content.extend(if chunk["base64Encoded"] == true {
                BASE64_STANDARD.decode(data).unwrap_or_default()
            } else {
                data.into()
            });
            if chunk["eof"] == true {
                break;
            }
        }
        Ok(())
    }

    /// A page that stands still gives the recorder nothing until it is made to draw.
    fn draw(&self, deadline: &Deadline) -> Result<()> {
        let Some(session) = &self.session else {
            return Ok(());
        };
        let drawn = session.send(Draw {
            format: "jpeg",
            quality: 1,
        });
        deadline
            .wait_at_most(PATIENCE.min(deadline.remaining() / 3), || drawn.poll())
            .map(drop)
    }

    fn stop(&mut self, deadline: &Deadline) -> Result<()> {
        let Some(session) = self.session.clone() else {
            return Ok(());
        };
        self.draw(deadline)?;
        let stopped = session.call(Stop {}, deadline);
        self.drain(deadline).and(stopped)?;
        self.session = None;
        detach(&session);
        Ok(())
    }
}

/// The length of an MP4 stream up to the end of its last whole fragment. A stream that was cut may have none.
fn playable_length(stream: &[u8]) -> usize {
    let (mut at, mut playable) = (0, 0);
    while let Some(&[a, b, c, d, ref kind @ ..]) = stream.get(at..at + 8) {
        let size = match u32::from_be_bytes([a, b, c, d]) {
            1 => stream[at + 8..]
                .first_chunk()
                .map_or(0, |large| u64::from_be_bytes(*large) as usize),
            size => size as usize,
        };
        if size < 8 || size > stream.len() - at {
            break;
        }
        at += size;
        if kind == b"mdat" {
            playable = at;
        }
    }
    playable
}

fn detach(session: &Session) {
    session.connection().root().post(Detach {
        session_id: session.id().map(AsRef::<str>::as_ref).map(Into::into),
    });
}

/// Only a method that the browser lacks is refused for good.
fn explain(error: Error) -> Error {
    if error.code != Code::ActionFailed || error.transient {
        return error.permanent();
    }
    Error::new(
        Code::ActionFailed,
        "this browser is too old to record video",
    )
    .hint("Use Chromium 153 or later. `trace start` records frames in any version.")
}

impl Page<'_> {
    pub fn start_video(&self, file: Option<PathBuf>) -> Result<()> {
        self.start_recording(Medium::Video, file, || {
            let tab = self.state().tab()?.id.clone();
            let Size { width, height } = self.state().emulation.viewport;
            let attached = self.tabs.root.call(
                Attach {
                    target_id: tab.clone(),
                    flatten: true,
                },
                self.deadline,
            )?;
            let session = self
                .tabs
                .root
                .connection()
                .session(attached["sessionId"].as_str().unwrap_or_default().into());
            let started = session.call(
                Start {
                    max_width: width,
                    max_height: height,
                    frame_rate: FRAME_RATE,
                },
                self.deadline,
            );
            let stream = started.inspect_err(|_| detach(&session)).map_err(explain)?["stream"]
                .as_str()
                .unwrap_or_default()
                .into();
            let video = Video {
                tab,
                session: Some(session),
                stream,
                content: Vec::new(),
            };
            video.draw(self.deadline)?;
            self.state().recordings.video = Some(video);
            Ok(())
        })
    }

    /// Lends the video out of the state, whose lock cannot be held while the browser answers.
    fn with_video<T>(&self, work: impl FnOnce(&mut Video) -> T) -> Option<T> {
        let mut video = self.state().recordings.video.take()?;
        let was_attached = video.session.is_some();
        let outcome = work(&mut video);
        if was_attached && video.session.is_none() {
            self.state().restore_emulation(false);
        }
        self.state().recordings.video = Some(video);
        Some(outcome)
    }

    /// The stream goes with its tab, so the video ends before a step closes that.
    pub(in crate::page) fn guard_video(&self, closing: &String) {
        // A failure shows when the video is saved.
        self.with_video(|video| (*closing == video.tab).then(|| video.stop(self.deadline)));
    }

    /// What has been taken survives a tab that closes itself, and a crash of the browser.
    pub(in crate::page) fn drain_video(&self) {
        self.with_video(|video| video.drain(&Deadline::cleanup(PATIENCE)));
    }

    pub(in crate::page) fn finish_video(&self) -> Result<Vec<u8>> {
        let stopped = self
            .with_video(|video| video.stop(self.deadline))
            .ok_or_else(|| Medium::Video.not_running())?;
        if let Some(error) = stopped
            .as_ref()
            .err()
            .filter(|error| matches!(error.code, Code::Interrupted | Code::Timeout))
        {
            return Err(error.clone());
        }
        let mut content = self
            .state()
            .recordings
            .video
            .take()
            .map(|video| video.content)
            .unwrap_or_default();
        let playable = playable_length(&content);
        match stopped {
            Ok(()) if playable == 0 => {
                return Err(Error::new(
                    Code::ActionFailed,
                    "the browser recorded no frame",
                ));
            }
            Err(error) if playable == 0 => {
                let hint = "A tab that closes itself, or a browser that exits, takes the last seconds along. Stop the video first.";
                return Err(error.permanent().context("the video was lost").hint(hint));
            }
            Err(error) => {
                content.truncate(playable);
                self.warn(format!("The video lacks its last seconds: {error}"));
            }
            Ok(()) => {}
        }
        Ok(content)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_fragments_are_playable() {
        let stream = b"\0\0\0\x08ftyp\0\0\0\x08moof\0\0\0\x09mdat1\0\0\0\x08moof\0\0\0\x01mdat\0\0\0\0\0\0\0\x112";
        assert_eq!(
            [8, 24, 25, 45, 50].map(|length| playable_length(&stream[..length])),
            [0, 0, 25, 25, 50]
        );
    }

    #[test]
    fn only_a_missing_method_means_an_old_browser() {
        let refusal = Error::new(Code::ActionFailed, "refused");
        assert!(explain(refusal.clone()).message.contains("too old"));
        assert_eq!(explain(refusal.transient()).message, "refused");
    }
}
