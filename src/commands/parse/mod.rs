//! Parses steps, in each of their spellings.

pub mod aliases;
pub mod grammar;
pub mod list;
pub mod secrets;
pub mod step;
