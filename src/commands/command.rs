//! What every command has to provide.

use std::fmt::Debug;

use super::outcome::Outcome;
use super::playwright::{Code, Codegen};
use super::traits::Traits;
use crate::error::Result;
use crate::page::Page;

/// A parsed command. No method has a default, so that the compiler asks a new command for each.
pub trait Command: Registered + Debug + Send + Sync {
    /// Returns what the engine, the guardrails and the front ends need to know about the command.
    fn traits(&self) -> Traits<'_>;

    /// Refuses arguments that parse but cannot work. It runs before any browser starts.
    fn check(&self) -> Result<()>;

    /// Carries the command out, once the engine has waited as `traits` asks.
    fn run(&self, page: Page<'_>) -> Result<Outcome>;

    /// Returns the Playwright statements that do the same.
    ///
    /// The command's fields hold the values of secrets, so put text and targets into the code only
    /// through the methods of `cx`, which replace those values with references to the environment.
    fn playwright(&self, cx: &Codegen<'_>) -> Code;
}

/// Marks a command that the parser knows. Only `family!` implements it, so a command that was left
/// out of that list does not compile.
#[diagnostic::on_unimplemented(message = "add `{Self}` to the `family!` at the top of its file")]
pub trait Registered {}

/// Declares `Family`, the enum of a file's commands. Each command is named after its struct.
macro_rules! family {
    ($($command:ident),* $(,)?) => {
        #[derive(Debug, clap::Subcommand)]
        pub enum Family { $($command($command)),* }

        $(impl $crate::commands::command::Registered for $command {})*

        impl Family {
            pub fn into_command(self) -> Box<dyn $crate::commands::command::Command> {
                match self { $(Self::$command(command) => Box::new(command)),* }
            }
        }
    };
}
pub(super) use family;
