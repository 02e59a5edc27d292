//! Records a trace's steps. The state collects its frames, requests and console messages.

use std::time::Duration;

use crate::cdp::commands::CaptureViewport;
use crate::error::{Error, Result};
use crate::formats::console::Level;
use crate::formats::trace::{Frame, Moment, Trace, TracedStep, now};
use crate::page::network::Network;
use crate::page::runtime::current_tab::CurrentTab;
use crate::page::state::State;
use crate::page::state::trace_frames::{JPEG_QUALITY, TraceFrames};
use crate::security::StepLabel;
use crate::security::entered_values::Entered;

/// How many steps are kept, which is as many as one call can have.
const MAX_STEPS: usize = 10_000;

/// How long to wait for the last frame, which a page that has hung never draws.
const LAST_FRAME_TIMEOUT: Duration = Duration::from_secs(5);

pub struct TraceRecorder {
    began: f64,
    /// The number of the first request that belongs to the trace.
    first_request: usize,
    keep_values: bool,
    steps: Vec<TracedStep>,
}

impl TraceRecorder {
    /// Starts a trace. Its screencast starts when the running step ends.
    pub fn start(tab: CurrentTab<'_>, first_request: usize, keep_values: bool) -> Self {
        tab.state().trace_frames = Some(TraceFrames::default());
        Self {
            began: now(),
            first_request,
            keep_values,
            steps: Vec::new(),
        }
    }

    pub fn begin_step(&mut self, tab: CurrentTab<'_>, label: &StepLabel) {
        if self.steps.len() == MAX_STEPS {
            self.steps.remove(0);
            tab.warn(format!(
                "The trace dropped its oldest steps; it keeps {MAX_STEPS}"
            ));
        }
        let before = current_moment(&tab.state());
        self.steps.push(TracedStep {
            label: label.clone(),
            before,
            after: None,
            failure: None,
        });
    }

    /// Records the end of the running step, and moves the screencast to the tab that is current.
    pub fn end_step(&mut self, tab: CurrentTab<'_>, failure: Option<&Error>) {
        let mut state = tab.state();
        if let Some(step) = self.steps.last_mut()
            && step.after.is_none()
        {
            step.after = Some(current_moment(&state));
            step.failure = failure.cloned();
        }
        let session = state.tabs.current().map(|tab| tab.session.clone());
        let viewport = state.emulation().viewport;
        if let Some(frames) = &mut state.trace_frames {
            frames.follow(session, viewport);
        }
    }

    /// Stops the trace, and returns its archive. If the time runs out first, it keeps recording.
    pub fn finish(&mut self, network: Network<'_>, entered: &Entered) -> Result<Vec<u8>> {
        let tab = network.tab;
        let last_frame = capture_frame(tab);
        let exchanges = network.exchanges_since(self.first_request)?;

        let mut state = tab.state();
        let mut frames = state.trace_frames.take().unwrap_or_default().finish();
        frames.extend(last_frame);
        if state.console.dropped_since(self.began) {
            state.journal.warn(
                "The trace lacks the oldest console messages, because there were too many to \
                     keep",
            );
        }
        let emulation = state.emulation();
        let trace = Trace {
            began: self.began,
            keep_values: self.keep_values,
            viewport: (emulation.viewport.width, emulation.viewport.height),
            scale: emulation.scale,
            mobile: emulation.mobile,
            steps: std::mem::take(&mut self.steps),
            frames,
            messages: state.console.messages(Level::Debug),
            exchanges,
            entered: entered.clone(),
        };
        drop(state);
        trace.into_zip(tab.output.mask())
    }
}

fn current_moment(state: &State) -> Moment {
    let viewport = state.emulation().viewport;
    Moment {
        at: now(),
        tab: state
            .tabs
            .current_id()
            .map(ToString::to_string)
            .unwrap_or_default(),
        url: state.url(),
        viewport: (viewport.width, viewport.height),
    }
}

/// Takes a frame of the current tab. The screencast lags, so it may lack how the page ended.
fn capture_frame(tab: CurrentTab<'_>) -> Option<Frame> {
    let reply = tab.session().ok()?.send(CaptureViewport {
        format: "jpeg",
        quality: JPEG_QUALITY,
    });
    let timeout = LAST_FRAME_TIMEOUT.min(tab.deadline.remaining() / 3);
    let Ok(Some(Ok(image))) = tab.deadline.wait_at_most(timeout, || reply.poll()) else {
        return None;
    };
    let tab = tab.state().tabs.current_id()?.to_string();
    Some(Frame {
        tab,
        at: now(),
        data: image.data,
    })
}
