//! The list of all families of commands, in the order of `--help`.

use clap::Subcommand;

use super::command::Command;
use super::{
    analyze, capture, diagnose, emulate, extract, forms, keyboard, mouse, navigate, network, read,
    script, storage, tabs, verify, wait,
};

/// A function that adds commands to a grammar.
pub type AddCommands = fn(clap::Command) -> clap::Command;

macro_rules! families {
    ($($title:ident: $module:ident),* $(,)?) => {
        #[derive(Debug, Subcommand)]
        pub enum AnyCommand { $(#[command(flatten)] $title($module::Family)),* }

        impl AnyCommand {
            pub fn into_command(self) -> Box<dyn Command> {
                match self { $(Self::$title(family) => family.into_command()),* }
            }
        }

        /// Returns each family's title, with a clap command whose subcommands are its members.
        pub fn families() -> Vec<(&'static str, clap::Command)> {
            vec![$((
                stringify!($title),
                $module::Family::augment_subcommands(clap::Command::new("")),
            )),*]
        }

        /// Returns the title of the family that has the command `name`, and the function that adds
        /// that family to a grammar.
        pub fn family_of(name: &str) -> Option<(&'static str, AddCommands)> {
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
    Edit: keyboard,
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
