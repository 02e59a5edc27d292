//! The command line of a call in a session: `browse -s NAME STEP`, or an operation with `--session`.

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command};
use serde_json::json;

use super::arguments;
use super::arguments::{ErrorContext, Invocation, Job, Request, usage_error};
use super::reference;
use crate::commands::{Secrets, Step, command_path, looks_like_target, required_words};
use crate::config::Settings;
use crate::config::json_request::flag_words;
use crate::engine::{Operation, Response};
use crate::error::{Error, Result};
use crate::model::Variables;
use crate::session;
use crate::session::{CallRequest, Work};

/// What a session is asked to do.
#[derive(Debug)]
pub struct SessionCall {
    name: String,
    work: Work,
    /// It opens a page, so it starts the session if there is none.
    opens: bool,
    asks_model: bool,
}

impl SessionCall {
    pub fn of_operation(operation: &mut Operation, matches: &ArgMatches) -> Result<Self> {
        operation.check(true)?;
        let (name, operations) = (operation.name(), arguments::operations());
        let mut words = vec![name.to_owned()];
        for (own, given) in operations
            .find_subcommand(name)
            .into_iter()
            .flat_map(Command::get_arguments)
            .zip(std::iter::repeat(matches.subcommand_matches(name)))
        {
            let id = own.get_id().as_str();
            let given = given.filter(|given| {
                given.value_source(id) == Some(ValueSource::CommandLine)
                    && !id.starts_with("commands")
            });
            let values = given
                .and_then(|given| given.get_raw(id))
                .into_iter()
                .flatten()
                .map(|value| value.to_string_lossy().into_owned());
            match own.is_positional() {
                true => words.extend(values.map(|url| format!("--url={url}"))),
                false => words.extend(flag_words(own, &values.collect::<Vec<_>>())),
            }
        }
        let opens = operation.address().is_some() || name == "execute";
        let steps = operation
            .step_source()
            .iter()
            .flat_map(|source| &source.steps)
            .map(|step| step.to_json(&step.words))
            .collect();
        let asks_model = operation
            .step_source()
            .is_some_and(|source| source.steps.iter().any(asks_model));
        Ok(Self {
            name: name.into(),
            work: Work::Operation { words, steps },
            opens,
            asks_model,
        })
    }

    pub fn run(self, request: Request) -> Response {
        let Request {
            settings,
            flags,
            secrets,
            mask,
            ..
        } = request;
        let send = || {
            settings.check()?;
            let name = settings
                .session
                .as_ref()
                .ok_or_else(|| not_an_operation(&self.name))?;
            let folder = std::env::current_dir()
                .map_err(|cause| Error::io("find", "the working folder".as_ref(), cause))?;
            let starts = self.opens || settings.endpoint().is_some();
            let variables = if self.asks_model {
                Variables::of_this_process()
            } else {
                Variables::default()
            };
            session::call(
                name,
                &CallRequest {
                    folder,
                    flags,
                    secrets,
                    variables,
                    work: self.work,
                    starts,
                },
                &settings,
            )
        };
        send().unwrap_or_else(|error| Response::plain(&self.name, json!({}), Some(error), &mask))
    }
}

fn asks_model(step: &Step) -> bool {
    step.handler.question().is_some()
}

pub fn not_an_operation(step: &str) -> Error {
    Error::invalid(format!("`{step}` is a step, not an operation")).hint(format!(
        "Run it in a list, `browse execute --url URL --commands '{step} ...'`, or in a session, `browse -s NAME {step} ...`."
    ))
}

fn named<'a>(command: &'a Command, word: &str) -> Option<&'a Arg> {
    let name = word.split('=').next()?;
    command
        .get_arguments()
        .find(|flag| match name.strip_prefix("--") {
            Some(long) => flag.get_long() == Some(long),
            None => flag
                .get_short()
                .is_some_and(|short| name == format!("-{short}")),
        })
}

/// Moves the setting at `at`, with its value, to `flags`. False if there is none.
fn take_setting(
    words: &mut Vec<String>,
    at: usize,
    settings: &Command,
    flags: &mut Vec<String>,
) -> bool {
    let Some(flag) = words.get(at).and_then(|word| named(settings, word)) else {
        return false;
    };
    let count = if flag.get_action().takes_values() && !words[at].contains('=') {
        2
    } else {
        1
    };
    flags.extend(words.drain(at..words.len().min(at + count)));
    true
}

/// Parts the settings from the step that they stand around. A step's required arguments and own options stay its own.
fn part(mut words: Vec<String>, settings: &Command) -> Option<(Vec<String>, Vec<String>)> {
    let mut flags = Vec::new();
    while take_setting(&mut words, 0, settings, &mut flags) {}
    let is_open = command_path(words.first()?).ok()? == ["open"];
    let (required, own) = required_words(&words).unwrap_or((1, Command::new("")));
    let mut at = if is_open { 1 } else { required };
    while let Some(word) = words.get(at).filter(|word| *word != "--") {
        match named(&own, word) {
            Some(option) => {
                let needs_value = option.get_action().takes_values()
                    && option
                        .get_num_args()
                        .is_none_or(|count| count.min_values() > 0);
                at += if needs_value && !word.contains('=') {
                    2
                } else {
                    1
                };
            }
            None if take_setting(&mut words, at, settings, &mut flags) => {}
            None => at += 1,
        }
    }
    Some((flags, words))
}

/// `snapshot` and `screenshot` are operations too. They are that with a URL, or with `--session` and no file to save.
fn is_operation(words: &[String], has_long_flag: bool) -> bool {
    let first = words.get(1).filter(|first| !first.starts_with('-'));
    match (first, Step::from_words(words.to_vec(), &Secrets::default())) {
        // The step's refusal says how to name an element.
        (Some(first), _) if looks_like_target(first) => false,
        (Some(first), _) if first.contains(':') => true,
        (_, Ok(step)) => {
            has_long_flag
                && step.arguments.iter().all(|argument| {
                    argument
                        .option
                        .as_deref()
                        .is_some_and(|name| name != "filename")
                })
        }
        (_, Err(_)) => !words.iter().any(|word| word.starts_with("--filename")),
    }
}

/// The call, if it is one step for a session.
pub fn single_step(words: &[String], context: &mut ErrorContext) -> Result<Option<Invocation>> {
    let spelt = |words: &[String], flag: &str| {
        words
            .iter()
            .any(|word| word.split('=').next() == Some(flag))
    };
    let implied = std::env::var_os("BROWSE_SESSION").is_some_and(|name| !name.is_empty());
    if !implied && !spelt(words, "-s") && !spelt(words, "--session") {
        return Ok(None);
    }
    let settings = Settings::definition().args_override_self(true);
    let Some((mut flags, step)) = part(words.to_vec(), &settings) else {
        return Ok(None);
    };
    if step.last().is_some_and(|last| last == "--help")
        && command_path(&step[..step.len() - 1].join(" ")).is_ok()
    {
        return Ok(
            reference::help(&["help".into(), command_path(&step[0])?.remove(0)])
                .map(Invocation::Help),
        );
    }
    if ["snapshot", "screenshot"].contains(&step[0].as_str())
        && is_operation(&step, spelt(&flags, "--session"))
    {
        return Ok(None);
    }
    let name = command_path(&step[0])?.remove(0);
    context.operation = Some(name.clone());
    arguments::put_in_secrets(&mut flags, context)?;
    let request = Request::read(
        &settings
            .try_get_matches_from(flags)
            .map_err(|error| usage_error(&error))?,
        context,
    )?;
    let opens = name == "open";
    let step = (!opens || step.len() > 1)
        .then(|| Step::from_words(step, &request.secrets))
        .transpose()?;
    let asks_model = step.as_ref().is_some_and(asks_model);
    let session_call = SessionCall {
        name,
        work: Work::SingleStep(step.map(|step| step.to_json(&step.words))),
        opens,
        asks_model,
    };
    Ok(Some(Invocation::Run(
        Job::InSession(session_call).into(),
        request.into(),
    )))
}

#[cfg(test)]
mod tests {
    #[test]
    fn settings_are_found_on_both_sides_of_a_step() {
        let cases = [
            (
                "-s a click @e1 --timeout 5 --force",
                "-s a --timeout 5",
                "click @e1 --force",
            ),
            (
                "-s=a fill @e1 --headed --pretty",
                "-s=a --pretty",
                "fill @e1 --headed",
            ),
            (
                "open --headed u --wait-until load -s a",
                "--headed -s a",
                "open u --wait-until load",
            ),
            (
                "-s a wait --text --fail --fail",
                "-s a --fail",
                "wait --text --fail",
            ),
            (
                "-s a tab-select 1 --no-save",
                "-s a --no-save",
                "tab-select 1",
            ),
        ];
        for (given, flags, step) in cases {
            let parted = super::part(
                given.split(' ').map(Into::into).collect(),
                &super::Settings::definition(),
            )
            .unwrap();
            assert_eq!(
                (parted.0.join(" "), parted.1.join(" ")),
                (flags.into(), step.into())
            );
        }
    }
}
