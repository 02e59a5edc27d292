//! The flags that every operation takes, and where their values come from.

pub mod guardrails;
pub mod json_request;
pub mod layers;
pub mod options;
pub mod session_flags;
pub mod trust;

pub use options::{Settings, SnapshotPlace};
pub use session_flags::Flags;
