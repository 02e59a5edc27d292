//! The command line: parses a call, runs it, prints its result and sets the exit status.

mod args;
mod batch;
mod configuration;
mod help;
mod input;
mod output;
mod parse;
mod raw;
mod rewrite;
mod schema;
mod session_call;
mod signals;
mod single_step;
mod subcommands;

use std::any::Any;
use std::ffi::OsString;
use std::panic::{self, AssertUnwindSafe};
use std::process::ExitCode;

use configuration::Configuration;
use output::{ErrorContext, Style, print, report, report_error};
use parse::{Action, Invocation};
use subcommands::SubcommandOutput;

use crate::browser::spare;
use crate::engine::{Operation, run_once};
use crate::error::{Code, Error, Result};
use crate::session::{self, DAEMON_FLAG};

/// Runs `browse` with this process's arguments. Even a panic is reported as a JSON result.
pub fn run() -> ExitCode {
    crate::deadline::start_process_clock();
    crate::platform::name_service::use_built_in_sources();
    signals::watch();
    let mut context = ErrorContext::default();
    crate::log::init();
    let words: Vec<_> = std::env::args_os().skip(1).collect();
    let outcome = if let [flag, name] = &words[..]
        && flag == DAEMON_FLAG
    {
        signals::allow_graceful_stop();
        session::serve(&name.to_string_lossy()).map(|()| 0)
    } else if let [flag, arguments @ ..] = &words[..]
        && flag == spare::KEEPER_FLAG
    {
        signals::allow_graceful_stop();
        spare::keep(arguments).map(|()| 0)
    } else {
        panic::catch_unwind(AssertUnwindSafe(|| parse_and_run(words, &mut context)))
            .unwrap_or_else(|payload| Err(panic_error(&*payload)))
    };
    outcome
        .unwrap_or_else(|error| report_error(&context, error))
        .into()
}

/// Returns the exit status once the result is printed, or an error that is still to be printed.
fn parse_and_run(words: Vec<OsString>, context: &mut ErrorContext) -> Result<u8> {
    let invocation = parse::parse(words, context);
    if context.operation.as_deref() == Some("mcp") && !matches!(invocation, Ok(Invocation::Help(_)))
    {
        output::reserve_stdout();
    }
    match invocation? {
        Invocation::Help(text) => Ok(print(&text)),
        Invocation::Run(action, configuration) => run_action(*action, *configuration),
    }
}

fn run_action(action: Action, configuration: Configuration) -> Result<u8> {
    signals::allow_graceful_stop();
    let style = Style::of(&configuration.settings);
    match action {
        Action::Operation(operation) => run_operation(&operation, configuration),
        Action::InSession(call) => Ok(report(&call.run(configuration), style)),
        Action::Other(subcommand) => Ok(match subcommands::run(&subcommand, &configuration)? {
            SubcommandOutput::Text(text) => print(&text),
            SubcommandOutput::Result(response) => report(&response, style),
        }),
    }
}

/// Runs an operation in a browser of its own.
fn run_operation(operation: &Operation, configuration: Configuration) -> Result<u8> {
    let Configuration { settings, mask, .. } = configuration;
    let style = Style::of(&settings);
    match operation.many_pages().filter(|many| many.flag().is_some()) {
        Some(many) => batch::run(settings, mask, operation, many),
        None => Ok(report(&run_once(settings, mask, operation), style)),
    }
}

fn panic_error(payload: &(dyn Any + Send)) -> Error {
    let message = payload
        .downcast_ref::<String>()
        .map(String::as_str)
        .or(payload.downcast_ref::<&str>().copied());
    Error::new(Code::Internal, message.unwrap_or("it panicked"))
}
