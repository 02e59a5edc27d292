//! The name of a command, or of a group of commands.

use std::fmt;
use std::str::FromStr;

use super::aliases;
use super::grammar::with_grammar;
use crate::error::{Error, Result, unknown};

/// The words that name a command (`get text`) or a group (`get`), whichever alias the caller used.
/// It has at least one word.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CommandPath(pub(super) Vec<String>);

impl CommandPath {
    /// Returns a path of one word without checking it, since an operation need not be a step.
    pub fn top_level(name: &str) -> Self {
        Self(vec![name.into()])
    }

    pub fn open() -> Self {
        Self::top_level("open")
    }

    pub fn eval() -> Self {
        Self::top_level("eval")
    }

    /// Returns the first word.
    pub fn name(&self) -> &str {
        &self.0[0]
    }

    pub fn words(&self) -> &[String] {
        &self.0
    }

    /// Returns true if `other` is this command, or a command in this group.
    pub fn covers(&self, other: &Self) -> bool {
        other.0.starts_with(&self.0)
    }
}

impl FromStr for CommandPath {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let mut given: Vec<String> = name.split_whitespace().map(Into::into).collect();
        if given.is_empty() {
            given.push(String::new());
        }
        let words = aliases::expand(&given)?;
        with_grammar(&words[0], |grammar| {
            let mut command = &*grammar;
            let mut path = Vec::new();
            for word in &words {
                // An alias may go on to an argument, as `route-list` does. That is not part of the path.
                if !command.has_subcommands() && given.len() == 1 {
                    break;
                }
                let names = command.get_subcommands().map(clap::Command::get_name);
                command = command
                    .find_subcommand(word)
                    .ok_or_else(|| unknown("command", word, names))?;
                path.push(word.clone());
            }
            Ok(Self(path))
        })
    }
}

impl fmt::Display for CommandPath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join(" "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn path(name: &str) -> CommandPath {
        name.parse().unwrap()
    }

    #[test]
    fn a_group_covers_its_commands_under_any_name() {
        assert!(path("cookies").covers(&path("cookie-set")));
        assert!(!path("cookie-set").covers(&path("cookies")));
        assert!(!path("request").covers(&path("requests")));
        assert_eq!(path("goto"), CommandPath::open());
        assert_eq!(path("evaluate"), CommandPath::eval());
    }

    #[test]
    fn a_path_has_only_names_of_commands() {
        for name in ["", "clcik", "click twice", "get txet"] {
            assert!(name.parse::<CommandPath>().is_err(), "{name}");
        }
    }
}
