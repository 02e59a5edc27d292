//! Saves the steps that ran as a commands file (`--record`) and as a Playwright test (`--codegen`).
//!
//! Each command writes its own Playwright code, and says which of its arguments are sensitive. This
//! module collects the steps, replaces those arguments with placeholders, and assembles the files.

mod conceal;
mod placeholders;
mod playwright_test;
mod recorded_steps;
mod recorder;
mod setup;
mod transcript;

pub use recorder::{Press, Recorder, Recording};
pub use setup::Setup;
pub use transcript::{RecordOptions, Transcript};

pub use crate::commands::StepFacts;
