//! Describes every command before any step is parsed, for the front ends that offer them as tools.
//!
//! Traits belong to a parsed command, so each command is parsed once with example arguments.

use super::arguments::{Headers, takes};
use super::parse::grammar::{grammar, leaves};
use super::parse::path::CommandPath;
use super::parse::step::Step;
use super::secrets::Secrets;
use crate::error::{Code, Error, Result};
use crate::page::Schema;
use crate::page::{Address, ClockTime, Device};

/// A command that has no subcommands, with the traits that it has when given no options.
pub struct CommandInfo {
    pub path: CommandPath,
    pub definition: clap::Command,
    pub read_only: bool,
    pub runs_program: bool,
    pub asks_model: bool,
}

/// Returns every command, in the order of `--help`.
pub fn catalog() -> Result<Vec<CommandInfo>> {
    let mut commands = Vec::new();
    for (path, definition) in leaves(&grammar()) {
        let step = example(path, &definition)?;
        let traits = step.traits();
        commands.push(CommandInfo {
            path: step.path().clone(),
            definition,
            read_only: traits.is_read_only(),
            runs_program: traits.runs_program(),
            asks_model: traits.question().is_some(),
        });
    }
    Ok(commands)
}

/// Parses the command with a value for each positional argument.
fn example(mut words: Vec<String>, definition: &clap::Command) -> Result<Step> {
    words.extend(definition.get_positionals().map(example_value));
    Step::from_words(words, &Secrets::default()).map_err(|error| {
        Error::new(
            Code::Internal,
            format!(
                "`example_value` has no value for an argument of {}",
                error.message
            ),
        )
    })
}

fn example_value(argument: &clap::Arg) -> String {
    if let Some(choice) = argument.get_possible_values().first() {
        choice.get_name().into()
    } else if takes::<Address>(argument) {
        "about:blank".into()
    } else if takes::<ClockTime>(argument) {
        "now".into()
    } else if takes::<Device>(argument) {
        "Pixel 8".into()
    } else if takes::<Headers>(argument) || takes::<Schema>(argument) {
        r#"{"a":"b"}"#.into()
    } else {
        "1".into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::arguments::ArgumentKind;
    use crate::commands::playwright::{NoCode, Placement, StepFacts};
    use crate::page::Locators;

    #[test]
    fn commands_that_change_something_are_not_read_only() {
        let commands = catalog().unwrap();
        let is_read_only = |path: &str| {
            let found = commands.iter().find(|info| info.path.to_string() == path);
            found.unwrap().read_only
        };
        for path in [
            "snapshot",
            "screenshot",
            "wait",
            "tab list",
            "cookies get",
            "expect url",
        ] {
            assert!(is_read_only(path), "{path}");
        }
        for path in [
            "click",
            "eval",
            "pdf",
            "route",
            "tab close",
            "storage local set",
            "analyze",
        ] {
            assert!(!is_read_only(path), "{path}");
        }
    }

    #[test]
    fn a_command_that_takes_a_script_or_a_url_says_so_in_its_traits() {
        for (path, definition) in leaves(&grammar()) {
            let step = example(path, &definition).unwrap();
            let (traits, path) = (step.traits(), step.path());
            if step.has_argument(ArgumentKind::Script) {
                assert!(traits.runs_script(), "{path}");
            }
            if step.has_argument(ArgumentKind::Address) {
                assert!(traits.address().is_some(), "{path}");
            }
        }
    }

    #[test]
    fn a_command_that_enters_text_says_so_in_its_types_and_traits() {
        for (path, definition) in leaves(&grammar()) {
            let step = example(path, &definition).unwrap();
            let (traits, path) = (step.traits(), step.path());
            if traits.is_read_only() {
                continue;
            }
            if step.has_field_text() {
                assert!(traits.typed_text().is_some(), "{path} needs Input::Text");
            }
            for argument in definition.get_arguments() {
                let name = argument.get_id().as_str();
                let is_plain = ArgumentKind::of(argument) == ArgumentKind::Text;
                let is_for_field = step.has_argument(ArgumentKind::Target);
                assert!(
                    !is_plain || !(is_for_field || ["text", "value", "password"].contains(&name)),
                    "`{name}` of {path} needs one of the types in arguments.rs"
                );
            }
        }
    }

    #[test]
    fn a_command_has_playwright_code_unless_it_is_listed() {
        let without_code = [
            "analyze",
            "run-code",
            "extract",
            "route",
            "cookies",
            "storage",
            "state",
            "set",
            "har",
            "trace",
            "video",
            "get markdown",
            "get links",
            "get metadata",
            "get table",
        ]
        .map(|name| name.parse::<CommandPath>().unwrap());
        for (path, definition) in leaves(&grammar()) {
            let step = example(path, &definition).unwrap();
            let code = step.playwright(&Locators::new(), &StepFacts::default(), Placement::InTest);
            let is_listed = without_code.iter().any(|listed| listed.covers(step.path()));
            assert!(
                code != Err(NoCode::Unsupported) || is_listed,
                "{}",
                step.path()
            );
        }
    }
}
