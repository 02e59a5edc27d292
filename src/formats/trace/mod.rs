//! Writes traces in version 8 of Playwright's format. That version is frozen, and later viewers
//! upgrade it as they read.
//!
//! A trace is a ZIP archive. `trace.trace` holds steps, frames and console messages, and
//! `trace.network` holds HAR entries, each as one JSON object a line. Images and response bodies
//! are files under `resources/`. All text passes through the secret mask and, unless the trace
//! keeps values, through a filter that removes what steps entered into the page.

mod recording;
mod writer;

pub use recording::{Frame, Moment, Trace, TracedStep, now};
