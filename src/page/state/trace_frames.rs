//! The frames of a trace: pictures of the current tab as it changes, thinned to a bounded number.

use serde::Deserialize;

use crate::cdp::commands::{AcknowledgeScreencastFrame, StartScreencast};
use crate::cdp::protocol::Page::StopScreencast;
use crate::cdp::{Session, TabId};
use crate::formats::trace::{Frame, now};
use crate::page::emulation::values::Size;

pub const JPEG_QUALITY: u8 = 70;

/// The longest side of a frame, in pixels.
const MAX_SIDE: u32 = 1280;

/// When there are this many frames, every other one is dropped.
const MAX_FRAMES: usize = 600;

/// The least time between two frames that are kept, in milliseconds. Each thinning doubles it.
const INITIAL_GAP: f64 = 100.0;

/// The parameters of `Page.screencastFrame`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ScreencastFrame {
    /// A JPEG in base64.
    pub data: String,
    pub metadata: ScreencastMetadata,
    session_id: i64,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ScreencastMetadata {
    pub device_width: f64,
    pub page_scale_factor: f64,
}

impl ScreencastFrame {
    /// Tells the browser that the frame has come. It sends no more until then.
    pub fn acknowledge(&self, session: &Session) {
        session.post(AcknowledgeScreencastFrame {
            session_id: self.session_id,
        });
    }
}

#[derive(Default)]
pub struct TraceFrames {
    frames: Vec<Frame>,
    /// How often the frames have been thinned.
    thinnings: i32,
    /// The tab whose screencast is running.
    source: Option<Session>,
}

impl TraceFrames {
    /// Moves the screencast to a tab, or stops it if there is none.
    pub fn follow(&mut self, tab: Option<Session>, viewport: Size) {
        if self.source == tab {
            return;
        }
        self.stop();
        if let Some(tab) = &tab {
            tab.post(StartScreencast {
                format: "jpeg",
                quality: JPEG_QUALITY,
                max_width: viewport.width.min(MAX_SIDE),
                max_height: viewport.height.min(MAX_SIDE),
            });
        }
        self.source = tab;
    }

    fn stop(&mut self) {
        if let Some(source) = self.source.take() {
            source.post(StopScreencast(None));
        }
    }

    /// Stops the screencast, and returns the frames.
    pub fn finish(mut self) -> Vec<Frame> {
        self.stop();
        self.frames
    }

    pub fn on_frame(&mut self, frame: ScreencastFrame, tab: &TabId, session: &Session) {
        frame.acknowledge(session);
        self.add(Frame {
            tab: tab.to_string(),
            at: now(),
            data: frame.data,
        });
    }

    /// Adds a frame. The newest is always kept, since the page may now stand still for a long time.
    fn add(&mut self, frame: Frame) {
        if let [.., before, last] = &self.frames[..]
            && frame.at - before.at < INITIAL_GAP * 2f64.powi(self.thinnings)
            && last.tab == frame.tab
        {
            self.frames.pop();
        }
        if self.frames.len() >= MAX_FRAMES {
            self.frames = std::mem::take(&mut self.frames)
                .into_iter()
                .step_by(2)
                .collect();
            self.thinnings += 1;
        }
        self.frames.push(frame);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_trace_is_bounded_and_keeps_both_ends() {
        let mut trace = TraceFrames::default();
        for tick in 0..100_000 {
            trace.add(Frame {
                tab: String::new(),
                at: f64::from(tick) * 16.0,
                data: String::new(),
            });
        }
        let frames = trace.finish();
        assert!((MAX_FRAMES / 2..=MAX_FRAMES).contains(&frames.len()));
        assert_eq!(
            (frames[0].at, frames.last().unwrap().at),
            (0.0, 99_999.0 * 16.0)
        );
    }
}
