//! Changes to the words of a command line that have to be made before clap parses them.

use clap::{Arg, Command};

use crate::commands::PLACEHOLDER;
use crate::config::layers::Layers;
use crate::config::{Settings, usage_error};
use crate::error::{Error, Result};
use crate::security::Mask;

/// Names the next subcommand, as a JSON request's "operation" key does.
const OPERATION_FLAG: &str = "--operation";

/// The flags whose values are steps.
const STEP_FLAGS: [&str; 2] = ["--commands", "--expect"];

/// The flags that decide which secrets are declared.
const SECRET_DECLARING_FLAGS: [&str; 2] = ["--secret", "--config"];

/// Returns `word` without its `=value`, if it has one.
pub fn flag_name(word: &str) -> &str {
    word.split_once('=').map_or(word, |(name, _)| name)
}

/// Returns true if `name` is the flag's `--long` or `-s` spelling.
pub fn is_spelling_of(name: &str, flag: &Arg) -> bool {
    match name.strip_prefix("--") {
        Some(long) => flag.get_long() == Some(long),
        None => flag
            .get_short()
            .is_some_and(|short| name == format!("-{short}")),
    }
}

/// Moves the subcommands in front of all flags, and turns `--operation NAME` into a subcommand.
///
/// When a repeatable flag is given on both sides of a subcommand, clap retains only one side's
/// values, which could drop a guardrail.
pub fn subcommands_first(words: Vec<String>, root: &Command) -> Result<Vec<String>> {
    let mut command = root;
    let mut subcommands = Vec::new();
    let mut operation = None;
    let mut others = Vec::new();
    let mut words = words.into_iter().peekable();
    while let Some(word) = words.next() {
        if flag_name(&word) == OPERATION_FLAG {
            operation = match word.split_once('=') {
                Some((_, name)) => Some(name.to_owned()),
                None => Some(words.next().ok_or_else(missing_operation_name)?),
            };
        } else if let Some(inner) = command.find_subcommand(&word)
            // In `--operation list profile`, the flag names a subcommand of `profile`.
            && (operation.is_none() || word == "profile")
        {
            command = inner;
            subcommands.push(word);
        } else {
            // A flag's value is never a subcommand, as in `--profile scrape`.
            let value =
                words.next_if(|next| takes_value(root, &word) && !next.starts_with(OPERATION_FLAG));
            others.push(word);
            others.extend(value);
        }
    }
    subcommands.extend(operation);
    subcommands.extend(others);
    Ok(subcommands)
}

fn missing_operation_name() -> Error {
    Error::invalid("--operation needs a name: scrape, snapshot, screenshot or execute")
}

/// Returns true if `word` is a flag that takes a value, in `command` or any of its subcommands.
fn takes_value(command: &Command, word: &str) -> bool {
    command
        .get_arguments()
        .any(|flag| is_spelling_of(word, flag) && flag.get_action().takes_values())
        || command
            .get_subcommands()
            .any(|inner| takes_value(inner, word))
}

/// Rewrites a `--urls` that no file follows as `--link-urls`. On an operation, `--urls FILE` names
/// a list of pages, while on the `snapshot` step a bare `--urls` shows the URLs of links.
pub fn rename_bare_urls(words: &mut [String]) {
    let Some(index) = words.iter().position(|word| word == "--urls") else {
        return;
    };
    let is_file = |next: &String| (next == "-" || !next.starts_with('-')) && !next.contains("://");
    if !words.get(index + 1).is_some_and(is_file) {
        words[index] = "--link-urls".into();
    }
}

/// Expands `{{secret.NAME}}` in flags and the URL, and adds the secrets to `mask`.
///
/// Steps are left alone. Their secrets are expanded after they are split into arguments, so that a
/// quote in a secret stays text.
pub fn expand_secrets(words: &mut [String], mask: &Mask) -> Result<()> {
    let with_secrets: Vec<_> = (0..words.len())
        .filter(|&index| {
            words[index].contains(PLACEHOLDER) && !belongs_to(&STEP_FLAGS, words, index)
        })
        .collect();
    if with_secrets.is_empty() {
        return Ok(());
    }
    // A value may not parse until its secret is expanded, so the declarations are parsed alone.
    let declarations = (0..words.len())
        .filter(|&index| belongs_to(&SECRET_DECLARING_FLAGS, words, index))
        .map(|index| &words[index]);
    let matches = Settings::definition()
        .try_get_matches_from(declarations)
        .map_err(|error| usage_error(&error))?;
    let secrets = Layers::read(&matches)?.secrets()?;
    secrets.hide_in(mask);
    for index in with_secrets {
        words[index] = secrets.expand(&words[index])?;
    }
    Ok(())
}

/// Returns true if the word at `index` is one of `flags`, or the value that follows one.
fn belongs_to(flags: &[&str], words: &[String], index: usize) -> bool {
    flags.contains(&flag_name(&words[index]))
        || (index > 0 && flags.contains(&words[index - 1].as_str()))
}

#[cfg(test)]
mod tests {
    use crate::cli::args;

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
                super::subcommands_first(words, &args::command())
                    .unwrap()
                    .join(" "),
                ordered
            );
        }
    }
}
