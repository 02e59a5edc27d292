//! Targets.

pub mod locator;
pub mod parse;
pub mod read;
pub mod resolve;
