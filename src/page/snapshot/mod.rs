//! Snapshots: the page's outline, narrowed to what the caller asked for.

mod diff;
mod failure_context;
mod filter;
pub mod options;
mod saved;
pub mod take;
