//! The definition of the command line. The doc comment of each variant is its help text.

use clap::{Command, Subcommand as _, ValueEnum};

use crate::agent::Agent;
use crate::config::Settings;
use crate::dashboard::Show;
use crate::engine::Operation;
use crate::mcp::Mcp;
use crate::serve::Serve;
use crate::session::Manage;
use crate::setup::Install;
use crate::workflow::RunFile;

/// The end of `browse --help`.
const EXAMPLES: &str = "\
Examples:
  browse snapshot https://example.com -i
  browse scrape https://example.com --format text | jq -r .content
  browse execute --url https://example.com --commands '[\"click text=More\", \"get title\"]'
  browse -s shop open https://example.com && browse -s shop click @e1
  echo '{\"operation\":\"scrape\",\"url\":\"https://example.com\"}' | browse

`browse help steps` lists the steps. Each flag above is also the variable BROWSE_<NAME>, and a key in browse.json.";

/// Any subcommand of `browse`.
#[derive(Debug, clap::Subcommand)]
pub enum Subcommand {
    #[command(flatten)]
    Operation(Box<Operation>),
    #[command(flatten)]
    Other(OtherSubcommand),
}

/// The subcommands that are not operations: the other front ends, set-up and discovery.
#[derive(Debug, clap::Subcommand)]
pub enum OtherSubcommand {
    /// Run a workflow file
    Run(RunFile),
    /// List or end sessions
    #[command(subcommand)]
    Session(Manage),
    /// Serve the steps as MCP tools, on stdin and stdout
    Mcp(Mcp),
    /// Let a model operate the browser until a goal is met
    Agent(Box<Agent>),
    /// Serve workflows as HTTP routes over a job queue, or run the jobs of such a server
    Serve(Serve),
    /// Serve a live dashboard of the sessions, in which a person can take one over
    Show(Show),
    /// Download the headless shell of Chrome for Testing, or install the agent skills
    Install(Install),
    /// Check the browser, the sandbox and the folders, and show each setting and where it came from
    Doctor,
    /// Describe the request, the config file, the steps and the result as JSON
    Schema {
        /// Print only this part, without the usual result around it
        part: Option<SchemaPart>,
    },
    /// Print a script that completes browse's flags
    Completions {
        /// The shell to complete for
        shell: clap_complete::Shell,
    },
}

/// A part of what `browse schema` prints.
#[derive(Clone, Copy, Debug, ValueEnum)]
pub enum SchemaPart {
    Request,
    Config,
    Steps,
    Result,
}

/// Returns the definition of the operations alone, which are what a JSON request may name.
pub fn operations() -> Command {
    Operation::augment_subcommands(Command::new("browse"))
}

/// Returns the definition of the whole command line. Settings may come before or after the
/// subcommand.
pub fn command() -> Command {
    let settings = Settings::definition()
        .mut_args(|flag| flag.global(true))
        .next_help_heading(None);
    Subcommand::augment_subcommands(settings)
        .version(env!("CARGO_PKG_VERSION"))
        .about(env!("CARGO_PKG_DESCRIPTION"))
        .long_about(None)
        .after_help(EXAMPLES)
        .args_override_self(true)
        .no_binary_name(true)
        .bin_name("browse")
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_definitions_are_consistent() {
        super::command().debug_assert();
    }
}
