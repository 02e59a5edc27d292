//! Snapshot lines and refs.

pub mod line;
pub mod refs;
