//! The settings: the flags that every operation takes, and where their values come from.
//!
//! Each setting is declared once, as a field with its help text and its rules (see `rules`). Its
//! value may come from the command line, a JSON request, the environment or a config file. Each
//! of those is turned into command-line words, so that clap checks them all in the same way.

mod certificates;
mod convert;
mod emulation;
pub mod guardrails;
pub mod json_request;
pub mod keys;
pub mod layers;
mod model;
pub mod options;
mod proxy;
mod rules;
mod session_flags;
mod trust;

pub use options::{Settings, SnapshotPlace, usage_error};
pub use session_flags::Flags;
