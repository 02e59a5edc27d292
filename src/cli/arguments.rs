//! Turns the three spellings of a request into one.

use std::ffi::OsString;
use std::path::Path;

use clap::error::ErrorKind;
use clap::{ArgMatches, FromArgMatches, Subcommand};

use super::reference;
use super::session;
use super::session::SessionCall;
use super::subcommands::ToolCommand;
use crate::commands::{PLACEHOLDER, Secrets, clap_error, command_path, parse_list};
use crate::config::Flags;
use crate::config::Settings;
use crate::config::json_request;
use crate::config::layers::Layers;
use crate::engine::{Operation, StepSource};
use crate::error::{Error, Result};
use crate::files::read_text;
use crate::security::Mask;

const EXAMPLES: &str = "\
Examples:
  browse snapshot https://example.com -i
  browse scrape https://example.com --format text | jq -r .content
  browse execute --url https://example.com --commands '[\"click text=More\", \"get title\"]'
  browse -s shop open https://example.com && browse -s shop click @e1
  echo '{\"operation\":\"scrape\",\"url\":\"https://example.com\"}' | browse

`browse help steps` lists the steps. Each flag above is also the variable BROWSE_<NAME>, and a key in browse.json.";

pub enum Invocation {
    Help(String),
    Run(Box<Job>, Box<Request>),
}

#[derive(Debug, Subcommand)]
pub enum Job {
    #[command(flatten)]
    Operation(Box<Operation>),
    #[command(flatten)]
    ToolCommand(ToolCommand),
    /// A call for the daemon of the session that the settings name.
    #[command(skip)]
    InSession(SessionCall),
}

/// What a job runs with.
pub struct Request {
    pub settings: Settings,
    pub layers: Layers,
    pub flags: Flags,
    pub secrets: Secrets,
    pub mask: Mask,
}

impl Request {
    pub fn read(matches: &ArgMatches, context: &ErrorContext) -> Result<Self> {
        let layers = Layers::read(matches)?;
        let secrets = layers.secrets()?;
        secrets.hide_in(&context.mask);
        let (settings, flags) = layers.settings(&secrets)?;
        Ok(Self {
            settings,
            layers,
            flags,
            secrets,
            mask: context.mask.clone(),
        })
    }
}

/// What has been understood of a request so far, for reporting its failure.
#[derive(Default)]
pub struct ErrorContext {
    pub operation: Option<String>,
    pub mask: Mask,
}

/// The operations alone, as a JSON request names them.
pub fn operations() -> clap::Command {
    Operation::augment_subcommands(clap::Command::new("browse"))
}

/// The whole command line. Settings may stand before or after the operation.
pub fn command() -> clap::Command {
    Job::augment_subcommands(
        Settings::definition()
            .mut_args(|flag| flag.global(true))
            .next_help_heading(None),
    )
    .version(env!("CARGO_PKG_VERSION"))
    .about(env!("CARGO_PKG_DESCRIPTION"))
    .long_about(None)
    .after_help(EXAMPLES)
    .args_override_self(true)
    .no_binary_name(true)
    .bin_name("browse")
}

pub fn parse(words: Vec<OsString>, context: &mut ErrorContext) -> Result<Invocation> {
    let text = |word: OsString| {
        word.into_string()
            .map_err(|word| Error::invalid(format!("the argument {word:?} is not UTF-8")))
    };
    let words: Vec<_> = words.into_iter().map(text).collect::<Result<_>>()?;
    if let Some(help) = reference::help(&words) {
        return Ok(Invocation::Help(help));
    }
    if let Some(invocation) = session::single_step(&words, context)? {
        return Ok(invocation);
    }
    let mut command = command();
    let mut words = operation_first(words, &command)?;
    context.operation = words
        .first()
        .filter(|word| command.find_subcommand(word).is_some())
        .cloned();
    if let Some(step) = words
        .first()
        .filter(|word| context.operation.is_none() && command_path(word).is_ok())
    {
        return Err(session::not_an_operation(step));
    }
    if let Some(word) = words
        .first()
        .filter(|word| ["list", "close-all", "kill-all"].contains(&word.as_str()))
    {
        return Err(
            Error::invalid(format!("`{word}` is a subcommand of `session`"))
                .hint(format!("Use `browse session {word}`.")),
        );
    }
    if context.operation.is_none() && command.try_get_matches_from_mut(&words).is_ok() {
        let request = json_request::read()?.filter(|text| !text.trim().is_empty());
        let request = request.ok_or_else(|| {
            Error::invalid("no operation was given: use scrape, snapshot, screenshot or execute")
        })?;
        words = json_request::to_words(&request, words, &mut context.operation)?;
    }
    name_bare_urls(&mut words);
    put_in_secrets(&mut words, context)?;
    let matches = match command.try_get_matches_from_mut(&words) {
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::DisplayHelp | ErrorKind::DisplayVersion
            ) =>
        {
            return Ok(Invocation::Help(error.render().to_string()));
        }
        Err(error) if error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => {
            return Err(
                Error::invalid(format!("`browse {}` needs a subcommand", words.join(" ")))
                    .hint("Add --help to list them."),
            );
        }
        matches => matches.map_err(|error| usage_error(&error))?,
    };
    let request = Request::read(&matches, context)?;
    let mut job = Job::from_arg_matches(&matches).map_err(|error| usage_error(&error))?;
    if let Job::Operation(operation) = &mut job {
        operation
            .step_source()
            .map(|source| read_steps(source, &request.secrets))
            .transpose()?;
        if let Some(many) = operation.many_mut()
            && let Some(file) = &many.urls
        {
            let (text, name) = read_input(Some(file))?;
            many.read_list(&text, &name)?;
        }
        if request.settings.session.is_some() && !matches!(**operation, Operation::Profile(_)) {
            job = Job::InSession(SessionCall::of_operation(operation, &matches)?);
        }
    }
    Ok(Invocation::Run(job.into(), request.into()))
}

/// `--urls` names a list of pages. With no list after it, it is the snapshot's option, as it is on the step.
fn name_bare_urls(words: &mut [String]) {
    let Some(at) = words.iter().position(|word| word == "--urls") else {
        return;
    };
    if words
        .get(at + 1)
        .is_none_or(|next| (next.starts_with('-') && next != "-") || next.contains("://"))
    {
        words[at] = "--link-urls".into();
    }
}

/// Expands secrets in flags and the URL. Steps get theirs after they are split into arguments, so that a quote in one stays text.
pub(super) fn put_in_secrets(words: &mut [String], context: &ErrorContext) -> Result<()> {
    let takes_steps = |flag: &str| ["--commands", "--expect"].contains(&flag);
    let is_steps = |at: usize| {
        words[at]
            .split_once('=')
            .is_some_and(|(flag, _)| takes_steps(flag))
            || (at > 0 && takes_steps(&words[at - 1]))
    };
    let places: Vec<_> = (0..words.len())
        .filter(|at| words[*at].contains(PLACEHOLDER) && !is_steps(*at))
        .collect();
    if places.is_empty() {
        return Ok(());
    }
    // Until its secret is put in, a value may not parse. So the flags that declare secrets are read by themselves.
    let declares =
        |word: &str| ["--secret", "--config"].contains(&word.split('=').next().unwrap_or(word));
    let own = (0..words.len()).filter(|at| {
        declares(&words[*at])
            || (*at > 0 && declares(&words[at - 1]) && !words[at - 1].contains('='))
    });
    let matches = Settings::definition()
        .try_get_matches_from(own.map(|at| &words[at]))
        .map_err(|error| usage_error(&error))?;
    let secrets = Layers::read(&matches)?.secrets()?;
    secrets.hide_in(&context.mask);
    places.into_iter().try_for_each(|at| {
        secrets
            .expand(&words[at])
            .map(|expanded| words[at] = expanded)
    })
}

/// clap quotes the value that it refuses, and a proxy's URL or a header may hold a password.
pub fn usage_error(error: &clap::Error) -> Error {
    use clap::error::ContextKind::InvalidArg;
    let flag = error
        .get(InvalidArg)
        .map(ToString::to_string)
        .unwrap_or_default();
    match std::error::Error::source(error).filter(|_| {
        ["--proxy", "--header", "--cdp", "--model-url"]
            .iter()
            .any(|name| flag.starts_with(name))
    }) {
        Some(cause) => Error::invalid(format!("invalid value for '{flag}': {cause}")),
        None => clap_error(error),
    }
}

/// Puts the subcommands in front of all flags, since clap keeps only one side's values of a repeated flag that stands on
/// both. `--operation NAME` is the next subcommand, spelt as a flag.
fn operation_first(words: Vec<String>, root: &clap::Command) -> Result<Vec<String>> {
    fn takes_value(command: &clap::Command, word: &str) -> bool {
        let named = |flag: &clap::Arg| {
            flag.get_long() == word.strip_prefix("--") && flag.get_long().is_some()
                || flag
                    .get_short()
                    .is_some_and(|short| word == format!("-{short}"))
        };
        command
            .get_arguments()
            .any(|flag| named(flag) && flag.get_action().takes_values())
            || command
                .get_subcommands()
                .any(|inner| takes_value(inner, word))
    }
    let (mut path, mut flags, mut named, mut command) = (Vec::new(), Vec::new(), None, root);
    let mut rest = words.into_iter().peekable();
    while let Some(word) = rest.next() {
        if let Some(name) = word
            .strip_prefix("--operation")
            .filter(|name| name.is_empty() || name.starts_with('='))
        {
            let name = name
                .strip_prefix('=')
                .map(str::to_owned)
                .or_else(|| rest.next());
            named = Some(name.ok_or_else(|| {
                Error::invalid("--operation needs a name: scrape, snapshot, screenshot or execute")
            })?);
        } else if let Some(inner) = command
            .find_subcommand(&word)
            .filter(|_| named.is_none() || word == "profile")
        {
            command = inner;
            path.push(word);
        } else {
            let value =
                rest.next_if(|next| takes_value(root, &word) && !next.starts_with("--operation"));
            flags.extend([word].into_iter().chain(value));
        }
    }
    Ok(path.into_iter().chain(named).chain(flags).collect())
}

/// The text of a file, or of stdin for none or `-`, and its name for errors.
fn read_input(file: Option<&Path>) -> Result<(String, String)> {
    match file.filter(|file| file.as_os_str() != "-") {
        Some(file) => Ok((read_text(file)?, file.display().to_string())),
        None => Ok((json_request::read()?.unwrap_or_default(), "stdin".into())),
    }
}

fn read_steps(source: &mut StepSource, secrets: &Secrets) -> Result<()> {
    let (text, name) = source.commands.clone().map_or_else(
        || read_input(source.commands_file.as_deref()),
        |text| Ok((text, "--commands".into())),
    )?;
    source.steps = parse_list(&text, &name, secrets)?;
    Ok(())
}

#[cfg(test)]
mod tests {
    #[test]
    fn subcommands_go_before_every_flag() {
        let cases = [
            (
                "--block-origin a scrape u --block-origin b",
                "scrape --block-origin a u --block-origin b",
            ),
            (
                "--profile scrape --url u --operation=snapshot",
                "snapshot --profile scrape --url u",
            ),
            (
                "--pretty profile --name list --operation show",
                "profile show --pretty --name list",
            ),
            ("profile show list", "profile show list"),
        ];
        for (given, ordered) in cases {
            let words = given.split(' ').map(Into::into).collect();
            assert_eq!(
                super::operation_first(words, &super::command())
                    .unwrap()
                    .join(" "),
                ordered
            );
        }
    }

    #[test]
    fn the_definitions_are_consistent() {
        super::command().debug_assert();
    }
}
