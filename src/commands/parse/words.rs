//! Splits a step into words, and sorts the words into arguments.

use serde_json::Value;

use super::usage::has_optional_value;
use crate::commands::arguments::{Argument, ArgumentKind};
use crate::error::{Error, Result, unknown};

/// Converts a JSON argument to text. An object stays JSON, which some commands take.
pub fn word(value: &Value) -> Result<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Null => Err(Error::invalid(
            "an argument is null; write \"\" for empty text",
        )),
        other => Ok(other.to_string()),
    }
}

/// Splits a line as a shell would, except that `#` starts no comment, since selectors use it.
pub fn split(line: &str) -> Result<Vec<String>> {
    let stand_in = ('\u{f0000}'..)
        .find(|unused| !line.contains(*unused))
        .unwrap_or('#');
    let words = shlex::split(&line.replace('#', stand_in.encode_utf8(&mut [0; 4])));
    let words = words.ok_or_else(|| {
        Error::invalid("a quote is never closed")
            .hint("Put text that has an apostrophe in double quotes.")
    })?;
    Ok(words
        .into_iter()
        .map(|word| word.replace(stand_in, "#"))
        .collect())
}

/// A step's arguments, with the secrets not yet filled in.
#[derive(Default)]
pub struct SortedWords {
    options: Vec<GivenOption>,
    positional: Vec<Argument>,
}

struct GivenOption {
    /// The flag as it was spelt.
    flag: String,
    has_value: bool,
    argument: Argument,
}

impl SortedWords {
    /// Sorts the words after the first `depth`, which name the command.
    ///
    /// The required arguments come first and are never taken for options, whatever they look like.
    /// After them, `--` ends the options.
    pub fn read(command: &clap::Command, words: &[String], depth: usize) -> Result<Self> {
        let slots: Vec<_> = command.get_positionals().collect();
        let required = slots.iter().filter(|slot| slot.is_required_set()).count();
        let repeated = slots
            .last()
            .filter(|slot| matches!(slot.get_action(), clap::ArgAction::Append));
        let takes_hyphens = repeated.is_some_and(|slot| slot.is_allow_hyphen_values_set());
        let mut sorted = Self::default();
        let mut options_ended = false;
        let mut surplus = 0;
        let mut rest = words
            .iter()
            .map(String::as_str)
            .enumerate()
            .skip(depth)
            .peekable();
        while let Some((index, word)) = rest.next() {
            let may_be_option = sorted.positional.len() >= required && !options_ended;
            let (flag, attached) = match word.split_once('=') {
                Some((flag, value)) => (flag, Some((index, value))),
                None => (word, None),
            };
            if let Some(option) = find_option(command, flag).filter(|_| may_be_option) {
                let is_value = |(_, next): &(usize, &str)| {
                    option.get_action().takes_values()
                        && !(has_optional_value(option) && next.starts_with("--"))
                };
                let given = attached.or_else(|| rest.next_if(is_value));
                let (index, value) = given.unwrap_or((index, ""));
                sorted.options.push(GivenOption {
                    flag: flag.into(),
                    has_value: given.is_some(),
                    argument: argument(option, value, index),
                });
            } else if may_be_option && word == "--" {
                options_ended = true;
            } else if may_be_option && word.starts_with("--") && !takes_hyphens {
                return Err(unknown_option(command, flag));
            } else if let Some(slot) = slots.get(sorted.positional.len()).or(repeated) {
                sorted.positional.push(argument(slot, word, index));
            } else {
                surplus += 1;
            }
        }
        if surplus > 0 {
            // The words are not quoted back, because they may be the rest of a password.
            let count = slots.len() + surplus;
            return Err(Error::invalid(format!("{count} arguments are too many")));
        }
        Ok(sorted)
    }

    /// Passes each value through `fill`. Returns the arguments, and the words for clap, in which
    /// every option is one word and the positional arguments follow `--`.
    pub fn fill(
        self,
        fill: impl Fn(&str, ArgumentKind) -> Result<String>,
    ) -> Result<(Vec<Argument>, Vec<String>)> {
        let mut arguments = Vec::new();
        let mut words = Vec::new();
        for option in self.options {
            let mut argument = option.argument;
            if option.has_value {
                argument.expanded = fill(&argument.value, argument.kind)?;
                words.push(format!("{}={}", option.flag, argument.expanded));
            } else {
                words.push(option.flag);
            }
            arguments.push(argument);
        }
        words.push("--".into());
        for mut positional in self.positional {
            positional.expanded = fill(&positional.value, positional.kind)?;
            words.push(positional.expanded.clone());
            arguments.push(positional);
        }
        arguments.sort_by_key(|argument| argument.word);
        Ok((arguments, words))
    }
}

fn argument(definition: &clap::Arg, value: &str, word: usize) -> Argument {
    Argument {
        option: definition.get_long().map(Into::into),
        kind: ArgumentKind::of(definition),
        value: value.into(),
        expanded: String::new(),
        word,
    }
}

fn find_option<'a>(command: &'a clap::Command, flag: &str) -> Option<&'a clap::Arg> {
    command
        .get_arguments()
        .find(|option| match flag.strip_prefix("--") {
            Some(long) => {
                option.get_long() == Some(long)
                    || option.get_all_aliases().unwrap_or_default().contains(&long)
            }
            None => option
                .get_short()
                .is_some_and(|short| flag == format!("-{short}")),
        })
}

fn unknown_option(command: &clap::Command, flag: &str) -> Error {
    if flag == "--filename"
        && command
            .get_positionals()
            .any(|slot| slot.get_id() == "file")
    {
        return Error::invalid("it takes the file's name as an argument, without --filename");
    }
    let longs: Vec<_> = command
        .get_arguments()
        .filter_map(|option| Some(format!("--{}", option.get_long()?)))
        .collect();
    unknown("option", flag, longs.iter().map(String::as_str))
}
