//! Parses a call. It may be spelt as a subcommand with flags, with `--operation NAME`, as JSON on
//! stdin, or as one step for a session. The first three are rewritten into the same words, so
//! that one clap definition checks them all.

use std::ffi::OsString;

use clap::error::ErrorKind;
use clap::{Command, FromArgMatches};

use super::args::{self, OtherSubcommand, Subcommand};
use super::configuration::Configuration;
use super::output::ErrorContext;
use super::session_call::{SessionCall, not_an_operation};
use super::single_step::SingleStep;
use super::{help, input, rewrite};
use crate::commands::CommandPath;
use crate::config::layers::Layers;
use crate::config::{json_request, usage_error};
use crate::deadline::{limit, set_process_limit};
use crate::engine::Operation;
use crate::error::{Error, Result};

/// Subcommands of `browse session` that are easily typed without `session`.
const SESSION_SUBCOMMANDS: [&str; 3] = ["list", "close-all", "kill-all"];

/// A parsed command line.
pub enum Invocation {
    /// Print this text, which is help or the version.
    Help(String),
    Run(Box<Action>, Box<Configuration>),
}

/// What a call asks for.
pub enum Action {
    /// An operation in a browser of its own.
    Operation(Box<Operation>),
    /// A step or an operation in the session that the settings name.
    InSession(SessionCall),
    Other(OtherSubcommand),
}

/// Parses the process's arguments, and reads any input that they name. `context` is filled in on
/// the way, so that an error can be reported under the right operation, with secrets masked.
pub fn parse(words: Vec<OsString>, context: &mut ErrorContext) -> Result<Invocation> {
    let words: Vec<_> = words.into_iter().map(to_utf8).collect::<Result<_>>()?;
    if let Some(page) = help::page_for(&words) {
        return Ok(Invocation::Help(page));
    }
    if let Some(step) = SingleStep::find(&words) {
        if let Some(name) = step.help_topic() {
            if let Some(page) = help::topic(name) {
                return Ok(Invocation::Help(page));
            }
        } else if !step.is_operation() {
            let (call, configuration) = step.parse(context)?;
            let action = Action::InSession(call);
            return Ok(Invocation::Run(action.into(), configuration.into()));
        }
    }
    parse_subcommand(words, context)
}

fn to_utf8(word: OsString) -> Result<String> {
    word.into_string()
        .map_err(|word| Error::invalid(format!("the argument {word:?} is not UTF-8")))
}

fn parse_subcommand(words: Vec<String>, context: &mut ErrorContext) -> Result<Invocation> {
    let mut command = args::command();
    let words = normalize(words, &mut command, context)?;
    let matches = match command.try_get_matches_from_mut(&words) {
        Ok(matches) => matches,
        Err(error) => return help_or_error(&error, &words),
    };
    let configuration = Configuration::read(&matches, &context.mask)?;
    // A server's `--deadline` is for each call that it serves.
    if !matches!(matches.subcommand_name(), Some("mcp" | "serve")) {
        set_process_limit(limit(configuration.settings.deadline.unwrap_or(0)));
    }
    let action =
        match Subcommand::from_arg_matches(&matches).map_err(|error| usage_error(&error))? {
            Subcommand::Other(subcommand) => Action::Other(subcommand),
            Subcommand::Operation(mut operation) => {
                input::read_into(&mut operation, &configuration)?;
                let is_profile = matches!(*operation, Operation::Profile(_));
                if configuration.settings.session.is_some() && !is_profile {
                    Action::InSession(SessionCall::of_operation(&mut operation, &matches)?)
                } else {
                    Action::Operation(operation)
                }
            }
        };
    Ok(Invocation::Run(action.into(), configuration.into()))
}

/// Returns the words that clap is to parse. If there are only flags, the request is read from
/// stdin.
fn normalize(
    words: Vec<String>,
    command: &mut Command,
    context: &mut ErrorContext,
) -> Result<Vec<String>> {
    let mut words = rewrite::subcommands_first(words, command)?;
    if let Some(first) = words.first() {
        if command.find_subcommand(first).is_some() {
            context.operation = Some(first.clone());
        } else if first.parse::<CommandPath>().is_ok() {
            return Err(not_an_operation(first));
        } else if SESSION_SUBCOMMANDS.contains(&first.as_str()) {
            return Err(
                Error::invalid(format!("`{first}` is a subcommand of `session`"))
                    .hint(format!("Use `browse session {first}`.")),
            );
        }
    }
    if context.operation.is_none()
        && let Ok(matches) = command.try_get_matches_from_mut(&words)
    {
        // A mistake in the settings is reported later, when the request has added its own.
        if let Ok(layers) = Layers::read(&matches) {
            set_process_limit(limit(layers.deadline().unwrap_or(0)));
        }
        let request = input::read_stdin()?;
        if request.trim().is_empty() {
            return Err(Error::invalid(
                "no operation was given: use scrape, snapshot, screenshot or execute",
            ));
        }
        let operations = args::operations();
        words = json_request::to_words(&request, &operations, words, &mut context.operation)?;
    }
    rewrite::rename_bare_urls(&mut words);
    rewrite::expand_secrets(&mut words, &context.mask)?;
    Ok(words)
}

/// Converts a clap error, which is also how clap returns `--help` and `--version`.
fn help_or_error(error: &clap::Error, words: &[String]) -> Result<Invocation> {
    match error.kind() {
        ErrorKind::DisplayHelp | ErrorKind::DisplayVersion => {
            Ok(Invocation::Help(error.render().to_string()))
        }
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            let message = format!("`browse {}` needs a subcommand", words.join(" "));
            Err(Error::invalid(message).hint("Add --help to list them."))
        }
        _ => Err(usage_error(error)),
    }
}
