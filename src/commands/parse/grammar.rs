//! The definitions of all steps as one tree: finding a command in it, its usage, and clap's complaints.

use std::collections::BTreeMap;
use std::sync::Mutex;

use clap::Subcommand;
use clap::error::{ContextKind, ContextValue};

use super::aliases;
use crate::commands::{Command, family_of};
use crate::deadline::lock;
use crate::error::{Error, Result, shorten, unknown};

/// Every step, as the subcommands of one command.
pub fn grammar() -> clap::Command {
    Command::augment_subcommands(root())
}

fn root() -> clap::Command {
    clap::Command::new("step")
        .no_binary_name(true)
        .subcommand_required(true)
        .disable_help_flag(true)
        .disable_help_subcommand(true)
}

/// Adds commands to a grammar.
pub type Augment = fn(clap::Command) -> clap::Command;

/// Lends a grammar that has the command `name`, or all of them if none has that name. Building all would slow a call in a session.
pub fn with_grammar<T>(name: &str, work: impl FnOnce(&mut clap::Command) -> T) -> T {
    static BUILT: Mutex<BTreeMap<&str, clap::Command>> = Mutex::new(BTreeMap::new());
    let (title, augment) = family_of(name).unwrap_or(("", Command::augment_subcommands));
    work(lock(&BUILT).entry(title).or_insert_with(|| augment(root())))
}

/// The words that name a command or a group of them, given its name or an alias.
pub fn command_path(name: &str) -> Result<Vec<String>> {
    let mut given = name.split_whitespace();
    let words: Vec<String> = aliases::expand(given.next().unwrap_or_default())
        .chain(given)
        .map(Into::into)
        .collect();
    with_grammar(words.first().map_or("", String::as_str), |grammar| {
        // An alias may go on to an argument, as `route-list` does.
        let (mut command, mut path) = (&*grammar, Vec::new());
        for word in &words {
            if command.has_subcommands() || name.contains(' ') {
                let names = command.get_subcommands().map(clap::Command::get_name);
                command = command
                    .find_subcommand(word)
                    .ok_or_else(|| unknown("command", word, names))?;
                path.push(word.clone());
            }
        }
        if path.is_empty() {
            Err(Error::invalid("a command's name is needed"))
        } else {
            Ok(path)
        }
    })
}

/// How many of a step's words come before any option: its name and its required arguments. Also gives its definition.
pub fn required_words(words: &[String]) -> Result<(usize, clap::Command)> {
    let name = words
        .first()
        .ok_or_else(|| Error::invalid("the step is empty"))?;
    let expanded: Vec<String> = aliases::expand(name)
        .map(str::to_owned)
        .chain(words.iter().skip(1).cloned())
        .collect();
    let (path, leaf) = with_grammar(expanded.first().unwrap_or(name), |grammar| {
        descend(grammar, &expanded).map(|(path, leaf)| (path, leaf.clone()))
    })?;
    let required = leaf
        .get_positionals()
        .filter(|slot| slot.is_required_set())
        .count();
    Ok((
        (path + required + words.len())
            .saturating_sub(expanded.len())
            .max(1),
        leaf,
    ))
}

/// Every command below `root` that has no subcommands, with the words that lead to it.
pub fn leaves(root: &clap::Command) -> Vec<(Vec<String>, clap::Command)> {
    let below = |command: &clap::Command| {
        let found = if command.has_subcommands() {
            leaves(command)
        } else {
            vec![(Vec::new(), command.clone())]
        };
        found
            .into_iter()
            .map(|(path, leaf)| ([vec![command.get_name().into()], path].concat(), leaf))
            .collect::<Vec<_>>()
    };
    root.get_subcommands().flat_map(below).collect()
}

/// How many words name the command, as `get text` does, and its definition.
pub fn descend<'a>(
    mut command: &'a clap::Command,
    words: &[String],
) -> Result<(usize, &'a clap::Command)> {
    let mut path = 0;
    while command.has_subcommands() {
        let names = || command.get_subcommands().map(clap::Command::get_name);
        let Some(word) = words.get(path) else {
            return Err(Error::invalid(format!(
                "{} needs one of: {}",
                words.join(" "),
                names().collect::<Vec<_>>().join(", ")
            )));
        };
        let kind = format!("{} command", words[..path].join(" "));
        command = command
            .find_subcommand(word)
            .ok_or_else(|| unknown(kind.trim(), word, names()))?;
        path += 1;
    }
    Ok((path, command))
}

/// A command on one line, as `click TARGET [--force]`.
pub fn usage(path: &[String], command: &clap::Command) -> String {
    let mut words = path.to_vec();
    let (positional, options): (Vec<_>, Vec<_>) = command
        .get_arguments()
        .partition(|argument| argument.is_positional());
    for argument in positional.into_iter().chain(options) {
        let choices: Vec<_> = argument
            .get_possible_values()
            .iter()
            .map(|choice| choice.get_name().to_owned())
            .collect();
        let named = argument
            .get_value_names()
            .map_or(argument.get_id().as_str(), |names| names[0].as_str())
            .to_uppercase();
        let value = if choices.is_empty() {
            named
        } else {
            choices.join("|")
        };
        let flag = argument
            .get_short()
            .map(|short| format!("-{short}"))
            .or(argument.get_long().map(|long| format!("--{long}")));
        let text = match flag {
            Some(flag) if !argument.get_action().takes_values() => flag,
            Some(flag)
                if argument
                    .get_num_args()
                    .is_some_and(|count| count.min_values() == 0) =>
            {
                format!("{flag} [{value}]")
            }
            Some(flag) => format!("{flag} {value}"),
            None if matches!(argument.get_action(), clap::ArgAction::Append) => value + "...",
            None => value,
        };
        words.push(if argument.is_required_set() {
            text
        } else {
            format!("[{text}]")
        });
    }
    words.join(" ")
}

/// clap's complaint on one line, without its usage text.
pub fn clap_error(error: &clap::Error) -> Error {
    let text = error.render().to_string();
    let first = text
        .split("\n\n")
        .next()
        .unwrap_or_default()
        .trim_start_matches("error: ");
    let message = shorten(
        &first.split_whitespace().collect::<Vec<_>>().join(" "),
        1000,
    );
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
    Error::invalid(suggested.map_or(message.clone(), |near| {
        format!("{message}; did you mean {near:?}?")
    }))
}
