//! Records a video of one tab. The browser encodes it, and hands it over as MP4 fragments.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;

use crate::browser::version::FIRST_WITH_VIDEO;
use crate::cdp::commands::{
    CaptureViewport, ReadStream, StartScreenRecording, StopScreenRecording,
};
use crate::cdp::{Session, TabId};
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};
use crate::formats::mp4::playable_length;
use crate::page::runtime::current_tab::CurrentTab;

const FRAME_RATE: u8 = 25;

/// How long the browser may take to hand over fragments between two steps.
const READ_TIMEOUT: Duration = Duration::from_secs(5);

/// How long the browser may take to draw a frame.
const DRAW_TIMEOUT: Duration = Duration::from_secs(5);

pub struct VideoRecorder {
    tab_id: TabId,
    /// The video's own session, because one session cannot carry a trace's screencast too. It is
    /// `None` once the video has stopped.
    session: Option<Session>,
    /// The handle of the browser's stream.
    stream: String,
    /// What has been read from the stream.
    content: Vec<u8>,
}

impl VideoRecorder {
    /// Starts a video of the current tab.
    pub fn start(tab: CurrentTab<'_>) -> Result<Self> {
        let tab_id = tab.state().current_tab()?.id.clone();
        let viewport = tab.state().emulation().viewport;
        let session = tab.root().attach_to(&tab_id, tab.deadline)?;
        let start = StartScreenRecording {
            max_width: viewport.width,
            max_height: viewport.height,
            frame_rate: FRAME_RATE,
        };
        let stream = match session.call(start, tab.deadline) {
            Ok(opened) => opened.stream,
            Err(error) => {
                session.detach();
                return Err(explain_refusal(error));
            }
        };
        force_frame(&session, tab.deadline)?;
        Ok(Self {
            tab_id,
            session: Some(session),
            stream,
            content: Vec::new(),
        })
    }

    pub fn is_of_tab(&self, id: &TabId) -> bool {
        self.tab_id == *id
    }

    /// Reads what has been encoded so far, so that it survives the loss of the tab or the browser.
    /// A failure here shows again when the video is finished.
    pub fn collect_fragments(&mut self) {
        let _ = self.read_stream(&Deadline::cleanup(READ_TIMEOUT));
    }

    fn read_stream(&mut self, deadline: &Deadline) -> Result<()> {
        let Some(session) = &self.session else {
            return Ok(());
        };
        loop {
            let chunk = session.call(
                ReadStream {
                    handle: self.stream.clone(),
                },
                deadline,
            )?;
            if chunk.base64_encoded {
                self.content
                    .extend(BASE64_STANDARD.decode(chunk.data).unwrap_or_default());
            } else {
                self.content.extend(chunk.data.into_bytes());
            }
            if chunk.eof {
                return Ok(());
            }
        }
    }

    /// Stops recording, unless it has stopped already, and reads the rest of the stream.
    pub fn stop(&mut self, tab: CurrentTab<'_>) -> Result<()> {
        let Some(session) = self.session.clone() else {
            return Ok(());
        };
        force_frame(&session, tab.deadline)?;
        let stopped = session.call(StopScreenRecording {}, tab.deadline);
        self.read_stream(tab.deadline)?;
        stopped?;
        self.session = None;
        session.detach();
        tab.state().restore_emulation();
        Ok(())
    }

    /// Stops the video, and returns as much of it as can be played. If the time runs out first,
    /// nothing is lost.
    pub fn finish(&mut self, tab: CurrentTab<'_>) -> Result<Vec<u8>> {
        let stopped = self.stop(tab);
        let playable = playable_length(&self.content);
        match stopped {
            Ok(()) if playable == 0 => {
                return Err(Error::new(
                    Code::ActionFailed,
                    "the browser recorded no frame",
                ));
            }
            Ok(()) => {}
            Err(error) if matches!(error.code, Code::Interrupted | Code::Timeout) => {
                return Err(error);
            }
            Err(error) if playable == 0 => {
                let hint = "The last seconds are lost when a tab closes itself or the browser \
                    exits. Run `video stop` before that.";
                return Err(error.permanent().context("the video was lost").hint(hint));
            }
            Err(error) => {
                self.content.truncate(playable);
                tab.warn(format!("The video lacks its last seconds: {error}"));
            }
        }
        Ok(std::mem::take(&mut self.content))
    }
}

/// Makes the page draw, by taking a screenshot. A page that stands still gives the video no frame.
fn force_frame(session: &Session, deadline: &Deadline) -> Result<()> {
    let drawn = session.send(CaptureViewport {
        format: "jpeg",
        quality: 1,
    });
    deadline.wait_at_most(DRAW_TIMEOUT.min(deadline.remaining() / 3), || drawn.poll())?;
    Ok(())
}

/// Explains why a video did not start. A permanent refusal means that the browser lacks the command.
fn explain_refusal(error: Error) -> Error {
    if error.code != Code::ActionFailed || error.transient {
        return error.permanent();
    }
    Error::new(
        Code::ActionFailed,
        "this browser is too old to record video",
    )
    .hint(format!(
        "Use Chromium {FIRST_WITH_VIDEO} or later. `trace start` records frames in any version."
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_missing_method_means_an_old_browser() {
        let refusal = Error::new(Code::ActionFailed, "refused");
        assert!(explain_refusal(refusal.clone()).message.contains("too old"));
        assert_eq!(explain_refusal(refusal.transient()).message, "refused");
    }
}
