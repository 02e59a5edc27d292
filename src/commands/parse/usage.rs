//! The usage lines and parse errors that a caller sees.

use clap::error::{ContextKind, ContextValue};

use crate::commands::arguments::collapse_whitespace;
use crate::error::{Error, shorten};

/// Returns a command's usage on one line, such as `click TARGET [--force]`.
pub fn usage(path: &[String], command: &clap::Command) -> String {
    let options = command
        .get_arguments()
        .filter(|argument| !argument.is_positional());
    let mut words = path.to_vec();
    for argument in command.get_positionals().chain(options) {
        let text = argument_usage(argument);
        if argument.is_required_set() {
            words.push(text);
        } else {
            words.push(format!("[{text}]"));
        }
    }
    words.join(" ")
}

fn argument_usage(argument: &clap::Arg) -> String {
    let choices = argument.get_possible_values();
    let value = if choices.is_empty() {
        argument
            .get_value_names()
            .map_or(argument.get_id().as_str(), |names| names[0].as_str())
            .to_uppercase()
    } else {
        let names: Vec<_> = choices.iter().map(|choice| choice.get_name()).collect();
        names.join("|")
    };
    let flag = argument
        .get_short()
        .map(|short| format!("-{short}"))
        .or(argument.get_long().map(|long| format!("--{long}")));
    match flag {
        Some(flag) if !argument.get_action().takes_values() => flag,
        Some(flag) if has_optional_value(argument) => format!("{flag} [{value}]"),
        Some(flag) => format!("{flag} {value}"),
        None if matches!(argument.get_action(), clap::ArgAction::Append) => value + "...",
        None => value,
    }
}

pub fn has_optional_value(option: &clap::Arg) -> bool {
    option
        .get_num_args()
        .is_some_and(|count| count.min_values() == 0)
}

/// Converts an error of clap to one line, with its suggestion but without its usage text.
pub fn clap_error(error: &clap::Error) -> Error {
    let text = error.render().to_string();
    let first = text
        .split("\n\n")
        .next()
        .unwrap_or_default()
        .trim_start_matches("error: ");
    let message = shorten(&collapse_whitespace(first), 1000);
    let suggested = [
        ContextKind::SuggestedArg,
        ContextKind::SuggestedSubcommand,
        ContextKind::SuggestedValue,
    ]
    .iter()
    .find_map(|kind| match error.get(*kind)? {
        ContextValue::String(near) => Some(near),
        ContextValue::Strings(near) => near.last(),
        _ => None,
    });
    match suggested {
        Some(near) => Error::invalid(format!("{message}; did you mean {near:?}?")),
        None => Error::invalid(message),
    }
}
