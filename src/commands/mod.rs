//! The steps that a caller can run, and how they are parsed.
//!
//! Each file from `navigate.rs` to `analyze.rs` holds one family of commands. A command is a clap
//! struct, whose doc comments are its help, with an implementation of [`Command`] beside it. To add
//! one, write both and name the struct in its file's `family!`. Parsing, `--help`, the tools and the
//! reference pages follow from that.
//!
//! The rest of the program sees a [`Step`], and asks it for its [`Traits`]. It never compares a
//! step's name or reads its words, so a new command needs no change outside this folder.

mod arguments;
mod catalog;
mod command;
mod outcome;
mod parse;
mod playwright;
mod question;
mod registry;
mod schema;
mod secrets;
mod traits;

mod analyze;
mod capture;
mod diagnose;
mod emulate;
mod extract;
mod forms;
mod keyboard;
mod mouse;
mod navigate;
mod network;
mod read;
mod script;
mod storage;
mod tabs;
mod verify;
mod wait;

pub use arguments::{ArgumentKind, takes_json};
pub use capture::{Screenshot, image_name, looks_like_target};
pub use catalog::{CommandInfo, catalog};
pub use command::Command;
pub use outcome::{Outcome, StepValue};
pub use parse::aliases::ALIASES;
pub use parse::draft::Draft;
pub use parse::grammar::{grammar, leaves, required_words};
pub use parse::list::parse_list;
pub use parse::path::CommandPath;
pub use parse::step::Step;
pub use parse::usage::{clap_error, usage};
pub use parse::words::{split, word};
pub use playwright::{Code, NoCode, Placement, StepFacts, goto, string_expression};
pub use registry::families;
pub use schema::value_schema;
pub use secrets::{PLACEHOLDER, Secrets, placeholder};
pub use traits::{Effect, Input, OutputKind, Traits, WaitFor};
