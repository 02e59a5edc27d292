//! Sends a step or an operation to a session's daemon.

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command};

use super::args;
use super::configuration::Configuration;
use crate::commands::Step;
use crate::config::keys::flag_words;
use crate::engine::{Operation, Response, StartPage};
use crate::error::{Error, Result};
use crate::model::Variables;
use crate::session::{self, CallRequest, Work};

/// The arguments that say where an operation's steps are. The daemon is sent the steps instead,
/// since it cannot read the caller's stdin.
const STEP_SOURCE_ARGUMENTS: [&str; 2] = ["commands", "commands_file"];

/// What a session is asked to do.
#[derive(Debug)]
pub struct SessionCall {
    /// The name of the step or the operation, for reporting a failure.
    name: String,
    work: Work,
    /// True if it may start the session, which only a call that opens a page does.
    opens_page: bool,
    /// True if the daemon needs the caller's API keys.
    asks_model: bool,
}

impl SessionCall {
    /// Returns the call for one step. `step` is `None` for an `open` with no URL, which only
    /// starts the session.
    pub fn of_step(name: String, step: Option<&Step>, opens_page: bool) -> Self {
        Self {
            name,
            work: Work::SingleStep(step.map(Step::as_json)),
            opens_page,
            asks_model: step.is_some_and(asks_model),
        }
    }

    /// Returns the call for an operation whose steps have been read. `matches` is the whole parsed
    /// command line.
    pub fn of_operation(operation: &mut Operation, matches: &ArgMatches) -> Result<Self> {
        operation.check(StartPage::Current)?;
        let name = operation.name();
        let opens_page =
            operation.address().is_some() || matches!(operation, Operation::Execute(_));
        let steps = operation
            .step_source()
            .map_or(&[][..], |source| &source.steps);
        Ok(Self {
            name: name.into(),
            work: Work::Operation {
                words: operation_words(name, matches),
                steps: steps.iter().map(Step::as_json).collect(),
            },
            opens_page,
            asks_model: steps.iter().any(asks_model),
        })
    }

    /// Runs the call in the session that the settings name, and returns its result.
    pub fn run(self, configuration: Configuration) -> Response {
        let name = self.name.clone();
        let mask = configuration.mask.clone();
        self.send(configuration)
            .unwrap_or_else(|error| Response::failure(&name, error, &mask))
    }

    fn send(self, configuration: Configuration) -> Result<Response> {
        let settings = configuration.settings;
        settings.check()?;
        let Some(session_name) = &settings.session else {
            return Err(not_an_operation(&self.name));
        };
        let folder = std::env::current_dir()
            .map_err(|cause| Error::io("find", "the working folder".as_ref(), cause))?;
        let variables = if self.asks_model {
            Variables::of_this_process()
        } else {
            Variables::default()
        };
        let call = CallRequest {
            folder,
            flags: configuration.flags,
            secrets: configuration.secrets,
            variables,
            work: self.work,
            starts: self.opens_page || settings.endpoint().is_some(),
        };
        session::call(session_name, &call, &settings)
    }
}

fn asks_model(step: &Step) -> bool {
    step.traits().question().is_some()
}

/// Returns the operation's name and its own arguments, as words for the daemon to parse.
fn operation_words(name: &str, matches: &ArgMatches) -> Vec<String> {
    let mut words = vec![name.to_owned()];
    let Some(matches) = matches.subcommand_matches(name) else {
        return words;
    };
    let operations = args::operations();
    let operation = operations.find_subcommand(name);
    for argument in operation.into_iter().flat_map(Command::get_arguments) {
        if STEP_SOURCE_ARGUMENTS.contains(&argument.get_id().as_str()) {
            continue;
        }
        let values = given_values(argument, matches);
        if argument.is_positional() {
            words.extend(values.iter().map(|url| format!("--url={url}")));
        } else {
            words.extend(flag_words(argument, &values));
        }
    }
    words
}

/// Returns the values that the command line gave the argument, leaving out any default.
fn given_values(argument: &Arg, matches: &ArgMatches) -> Vec<String> {
    let id = argument.get_id().as_str();
    if matches.value_source(id) != Some(ValueSource::CommandLine) {
        return Vec::new();
    }
    let values = matches.get_raw(id).into_iter().flatten();
    values.map(|value| value.to_string_lossy().into()).collect()
}

/// Returns the error for a step that is given outside a session, as in `browse click @e1`.
pub fn not_an_operation(step: &str) -> Error {
    Error::invalid(format!("`{step}` is a step, not an operation")).hint(format!(
        "Run it with `browse execute --url URL --commands '{step} ...'`, or in a session with \
         `browse -s NAME {step} ...`."
    ))
}
