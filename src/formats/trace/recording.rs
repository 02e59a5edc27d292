//! What is recorded for a trace.

use std::time::UNIX_EPOCH;

use crate::error::Error;
use crate::formats::console::Message;
use crate::formats::exchange::Exchange;
use crate::security::StepLabel;
use crate::security::entered_values::Entered;

/// Returns the milliseconds since 1970. Every time in a [`Trace`] is on this clock, which the
/// browser's events use too.
pub fn now() -> f64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64() * 1000.0
}

/// Everything that was recorded for a trace.
pub struct Trace {
    /// When recording started.
    pub began: f64,
    /// Whether entered text and request bodies are written to the trace.
    pub keep_values: bool,
    /// The width and height in CSS pixels.
    pub viewport: (u32, u32),
    /// The device scale factor.
    pub scale: f64,
    pub mobile: bool,
    pub steps: Vec<TracedStep>,
    pub frames: Vec<Frame>,
    /// Console messages. Those from before `began` are left out.
    pub messages: Vec<Message>,
    pub exchanges: Vec<Exchange>,
    /// The text that steps entered, which is removed everywhere unless `keep_values` is set.
    pub entered: Entered,
}

/// A step that ran while the trace was recording.
pub struct TracedStep {
    pub label: StepLabel,
    pub before: Moment,
    /// `None` while the step is still running, as the step that stops the trace is.
    pub after: Option<Moment>,
    pub failure: Option<Error>,
}

/// The current tab, its URL and its viewport at one time.
pub struct Moment {
    pub at: f64,
    pub tab: String,
    pub url: String,
    pub viewport: (u32, u32),
}

/// One image of a tab's screencast.
pub struct Frame {
    pub tab: String,
    pub at: f64,
    /// A JPEG image in base64.
    pub data: String,
}
