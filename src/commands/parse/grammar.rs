//! The clap definitions of all steps as one tree, and the ways to find a command in it.

use std::collections::BTreeMap;
use std::sync::Mutex;

use clap::Subcommand;

use super::aliases;
use crate::commands::registry::{AnyCommand, family_of};
use crate::deadline::lock;
use crate::error::{Error, Result, unknown};

/// Returns a clap command that has every step as a subcommand.
pub fn grammar() -> clap::Command {
    AnyCommand::augment_subcommands(root())
}

fn root() -> clap::Command {
    clap::Command::new("step")
        .no_binary_name(true)
        .subcommand_required(true)
        .disable_help_flag(true)
        .disable_help_subcommand(true)
}

/// Calls `work` with a cached grammar that has the command `name`.
///
/// Only that command's family is built, because building them all would slow down each call in a
/// session. An unknown name gets the whole grammar, so that its error can suggest any command.
pub fn with_grammar<T>(name: &str, work: impl FnOnce(&mut clap::Command) -> T) -> T {
    static BUILT: Mutex<BTreeMap<&str, clap::Command>> = Mutex::new(BTreeMap::new());
    let (title, add_commands) = family_of(name).unwrap_or(("", AnyCommand::augment_subcommands));
    work(
        lock(&BUILT)
            .entry(title)
            .or_insert_with(|| add_commands(root())),
    )
}

/// Returns how many of a step's words come before any option (its name and its required
/// arguments), and the definition of its command.
pub fn required_words(words: &[String]) -> Result<(usize, clap::Command)> {
    let expanded = aliases::expand(words)?;
    with_grammar(&expanded[0], |grammar| {
        let (depth, leaf) = find_leaf(grammar, &expanded)?;
        let required = leaf
            .get_positionals()
            .filter(|slot| slot.is_required_set())
            .count();
        let added_by_alias = expanded.len() - words.len();
        let count = (depth + required).saturating_sub(added_by_alias).max(1);
        Ok((count, leaf.clone()))
    })
}

/// Returns every command below `root` that has no subcommands, with the words that lead to it.
pub fn leaves(root: &clap::Command) -> Vec<(Vec<String>, clap::Command)> {
    let mut found = Vec::new();
    for command in root.get_subcommands() {
        let name = command.get_name().to_owned();
        if command.has_subcommands() {
            for (mut path, leaf) in leaves(command) {
                path.insert(0, name.clone());
                found.push((path, leaf));
            }
        } else {
            found.push((vec![name], command.clone()));
        }
    }
    found
}

/// Follows a step's words down to a command that has no subcommands. Returns how many words name
/// it (two for `get text`) and its definition.
pub fn find_leaf<'a>(
    mut command: &'a clap::Command,
    words: &[String],
) -> Result<(usize, &'a clap::Command)> {
    let mut depth = 0;
    while command.has_subcommands() {
        let names = || command.get_subcommands().map(clap::Command::get_name);
        let Some(word) = words.get(depth) else {
            return Err(Error::invalid(format!(
                "{} needs one of: {}",
                words.join(" "),
                names().collect::<Vec<_>>().join(", ")
            )));
        };
        let kind = format!("{} command", words[..depth].join(" "));
        command = command
            .find_subcommand(word)
            .ok_or_else(|| unknown(kind.trim(), word, names()))?;
        depth += 1;
    }
    Ok((depth, command))
}
