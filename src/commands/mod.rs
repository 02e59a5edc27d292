//! The steps. A file holds a family, and each command's arguments, help and handler stand together in it.
//!
//! To add a command, write its struct and its `Handler`, and name it in its file's `family!`.
//! Parsing, `--help`, the tools and the reference pages follow from that. `docs/architecture.md` has the rest.

mod analyze;
mod capture;
mod diagnose;
mod emulate;
mod extract;
mod forms;
mod mouse;
mod navigate;
mod network;
mod parse;
mod read;
mod schema;
mod script;
mod storage;
mod tabs;
mod verify;
mod wait;

use std::fmt::Debug;
use std::path::PathBuf;
use std::time::Duration;

pub use capture::{Screenshot, image_name, looks_like_target};
pub use parse::aliases::ALIASES;
pub use parse::grammar::{clap_error, command_path, grammar, leaves, required_words, usage};
pub use parse::list::parse_list;
pub use parse::secrets::{PLACEHOLDER, Secrets};
pub use parse::step::{Step, positions, split, word};
pub use schema::value_schema;
use serde_json::Value;

use crate::error::Result;
use crate::page::{Address, Page};

/// What the engine does around a command.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// Loads a page, under the navigation timeout.
    Navigate,
    /// Waits only for its own target.
    Act,
    /// Needs the page to have settled.
    Read,
    /// Like `Read`, but about the browser: it works on an error page too.
    Inspect,
    /// The chain goes on if it fails.
    Wait,
    /// Ends the browser. The chain goes on if it fails.
    Close,
}

pub trait Handler: Debug + Send + Sync {
    fn kind(&self) -> Kind;

    fn run(&self, page: Page<'_>) -> Result<Outcome>;

    /// Time that the caller asked the step to spend, on top of its timeout.
    fn duration(&self) -> Duration {
        Duration::ZERO
    }

    /// The URL that it opens, which the guardrails check.
    fn address(&self) -> Option<&Address> {
        None
    }

    /// Whether it runs the caller's own code in the page, which some guardrails forbid.
    fn runs_script(&self) -> bool {
        false
    }

    /// Whether that code runs outside the browser, where it can reach any host and any file.
    fn runs_program(&self) -> bool {
        false
    }

    /// Whether it needs the log of requests, which is kept only for calls that have such a step.
    fn reads_traffic(&self) -> bool {
        false
    }

    /// What a model is asked about the outcome of `run`.
    fn question(&self) -> Option<&analyze::Analyze> {
        None
    }

    /// Refuses arguments that parse but cannot work, before any browser starts.
    fn check(&self) -> Result<()> {
        Ok(())
    }
}

/// What a step that succeeded gives.
#[derive(Debug, Default)]
pub struct Outcome {
    pub value: Option<Value>,
    /// The value is page text, which `--max-chars` may cut.
    pub is_text: bool,
    pub file: Option<PathBuf>,
    /// What `file` holds, if that is a picture.
    pub picture: Option<Vec<u8>>,
}

impl Outcome {
    pub fn value(value: impl Into<Value>) -> Self {
        Self {
            value: Some(value.into()),
            ..Self::default()
        }
    }

    pub fn text(text: String) -> Self {
        Self {
            is_text: true,
            ..Self::value(text)
        }
    }

    pub fn file(file: PathBuf) -> Self {
        Self {
            file: Some(file),
            ..Self::default()
        }
    }
}

impl From<()> for Outcome {
    fn from((): ()) -> Self {
        Self::default()
    }
}

/// Declares the enum of a family's commands, each named as its struct is.
macro_rules! family {
    ($($command:ident),* $(,)?) => {
        #[derive(Debug, clap::Subcommand)]
        pub enum Family { $($command($command)),* }

        impl Family {
            pub fn into_handler(self) -> Box<dyn super::Handler> {
                match self { $(Self::$command(command) => Box::new(command)),* }
            }
        }
    };
}
use family;

macro_rules! families {
    ($($title:ident: $module:ident),* $(,)?) => {
        #[derive(Debug, clap::Subcommand)]
        enum Command { $(#[command(flatten)] $title($module::Family)),* }

        impl Command {
            fn into_handler(self) -> Box<dyn Handler> {
                match self { $(Self::$title(family) => family.into_handler()),* }
            }
        }

        /// Each family's title, and a command whose subcommands are its members.
        pub fn families() -> Vec<(&'static str, clap::Command)> {
            use clap::Subcommand;
            vec![$((stringify!($title), $module::Family::augment_subcommands(clap::Command::new("")))),*]
        }

        /// The title of the family that has a command, and what adds its members to a grammar.
        fn family_of(name: &str) -> Option<(&'static str, parse::grammar::Augment)> {
            use clap::Subcommand;
            $(if $module::Family::has_subcommand(name) {
                return Some((stringify!($title), $module::Family::augment_subcommands));
            })*
            None
        }
    };
}

families! {
    Navigate: navigate,
    Point: mouse,
    Enter: forms,
    Read: read,
    Extract: extract,
    See: capture,
    Wait: wait,
    Verify: verify,
    Script: script,
    Tabs: tabs,
    Storage: storage,
    Network: network,
    Emulate: emulate,
    Diagnose: diagnose,
    Model: analyze,
}

/// A number that is not NaN or infinite.
fn finite(text: &str) -> Result<f64, String> {
    text.parse()
        .ok()
        .filter(|number: &f64| number.is_finite())
        .ok_or_else(|| "expected a number".into())
}
