//! Parses steps.
//!
//! A step may be a line of text, an array of words or a JSON object. Each spelling becomes a list of
//! words. `words.rs` sorts those into options and positional arguments, secrets are filled in, and
//! only then does clap see them. In that order no value can be mistaken for an option.

pub mod aliases;
pub mod draft;
pub mod grammar;
pub mod list;
pub mod path;
mod recording;
pub mod step;
pub mod usage;
pub mod words;
