//! Parses `browse -s NAME STEP`, in which settings may come before, inside or after the step.

use clap::{Arg, Command};

use super::configuration::Configuration;
use super::output::ErrorContext;
use super::rewrite::{expand_secrets, flag_name, is_spelling_of};
use super::session_call::SessionCall;
use crate::commands::{
    ArgumentKind, CommandPath, Secrets, Step, looks_like_target, required_words,
};
use crate::config::{Settings, usage_error};
use crate::error::Result;

/// The operations that have a step of the same name.
const OPERATIONS_WITH_A_STEP: [&str; 2] = ["snapshot", "screenshot"];

/// A command line that has been split into settings and one step, neither of them parsed yet.
pub struct SingleStep {
    /// The definition of the settings.
    definition: Command,
    /// The canonical name of the step's command, without any subcommand.
    name: String,
    /// True if the command is `open`, which may start a session and then needs no URL.
    is_open: bool,
    setting_words: Vec<String>,
    step_words: Vec<String>,
}

impl SingleStep {
    /// Splits the command line, if a session is named and the first word that is not a setting
    /// is a step's command. The step's required arguments and its own options stay with it, even
    /// if they are spelt like a setting.
    pub fn find(words: &[String]) -> Option<Self> {
        let has_variable = std::env::var_os("BROWSE_SESSION").is_some_and(|name| !name.is_empty());
        if !has_variable && !has_flag(words, "-s") && !has_flag(words, "--session") {
            return None;
        }
        let mut split = Self {
            definition: Settings::definition().args_override_self(true),
            name: String::new(),
            is_open: false,
            setting_words: Vec::new(),
            step_words: words.to_vec(),
        };
        while split.take_setting(0) {}
        let path: CommandPath = split.step_words.first()?.parse().ok()?;
        split.is_open = path == CommandPath::open();
        split.name = path.name().into();
        split.take_later_settings();
        Some(split)
    }

    /// Moves the settings that follow the step's required words to `setting_words`.
    fn take_later_settings(&mut self) {
        let (required, command) = required_words(&self.step_words).unwrap_or((1, Command::new("")));
        let mut index = if self.is_open { 1 } else { required };
        while let Some(word) = self.step_words.get(index).filter(|word| *word != "--") {
            if let Some(option) = find_flag(&command, word) {
                index += word_count(option, word);
            } else if !self.take_setting(index) {
                index += 1;
            }
        }
    }

    /// Moves the setting at `index`, with its value, to `setting_words`. Returns false if the word
    /// there is not a setting.
    fn take_setting(&mut self, index: usize) -> bool {
        let Some(word) = self.step_words.get(index) else {
            return false;
        };
        let Some(flag) = find_flag(&self.definition, word) else {
            return false;
        };
        let end = self.step_words.len().min(index + word_count(flag, word));
        self.setting_words.extend(self.step_words.drain(index..end));
        true
    }

    /// Returns the command's name if the step is only a command followed by `--help`.
    pub fn help_topic(&self) -> Option<&str> {
        let (last, command) = self.step_words.split_last()?;
        let is_command = command.join(" ").parse::<CommandPath>().is_ok();
        (last == "--help" && is_command).then_some(&self.name)
    }

    /// Returns true if the words mean the operation `snapshot` or `screenshot`, not the step of
    /// that name. They do if they have a URL, or if the session is named with `--session` rather
    /// than `-s` and there is no file to save.
    pub fn is_operation(&self) -> bool {
        let words = &self.step_words;
        if !OPERATIONS_WITH_A_STEP.contains(&words[0].as_str()) {
            return false;
        }
        if let Some(argument) = words.get(1).filter(|word| !word.starts_with('-')) {
            // If it is a malformed target, the step's error says how to write one.
            if looks_like_target(argument) {
                return false;
            }
            if argument.contains(':') {
                return true;
            }
        }
        match Step::from_words(words.clone(), &Secrets::default()) {
            Ok(step) => {
                has_flag(&self.setting_words, "--session") && !step.has_argument(ArgumentKind::Path)
            }
            Err(_) => !words.iter().any(|word| word.starts_with("--filename")),
        }
    }

    /// Parses the settings, and then the step with the secrets that they declare.
    pub fn parse(mut self, context: &mut ErrorContext) -> Result<(SessionCall, Configuration)> {
        context.operation = Some(self.name.clone());
        expand_secrets(&mut self.setting_words, &context.mask)?;
        let matches = self
            .definition
            .try_get_matches_from(self.setting_words)
            .map_err(|error| usage_error(&error))?;
        let configuration = Configuration::read(&matches, &context.mask)?;
        let step = if self.is_open && self.step_words.len() == 1 {
            None
        } else {
            Some(Step::from_words(self.step_words, &configuration.secrets)?)
        };
        let call = SessionCall::of_step(self.name, step.as_ref(), self.is_open);
        Ok((call, configuration))
    }
}

fn has_flag(words: &[String], flag: &str) -> bool {
    words.iter().any(|word| flag_name(word) == flag)
}

/// Returns the flag of `command` that `word` spells, with or without `=value`.
fn find_flag<'a>(command: &'a Command, word: &str) -> Option<&'a Arg> {
    command
        .get_arguments()
        .find(|flag| is_spelling_of(flag_name(word), flag))
}

/// Returns 2 if the word after `word` is the flag's value, and otherwise 1.
fn word_count(flag: &Arg, word: &str) -> usize {
    let needs_value = flag.get_action().takes_values()
        && flag
            .get_num_args()
            .is_none_or(|count| count.min_values() > 0);
    if needs_value && !word.contains('=') {
        2
    } else {
        1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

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
        for (given, settings, step) in cases {
            let words: Vec<_> = given.split(' ').map(Into::into).collect();
            let split = SingleStep::find(&words).unwrap();
            assert_eq!(split.setting_words.join(" "), settings);
            assert_eq!(split.step_words.join(" "), step);
        }
    }

    #[test]
    fn snapshot_is_an_operation_with_a_url_or_the_long_flag() {
        for (given, is_operation) in [
            ("-s a snapshot", false),
            ("-s a snapshot http://localhost/", true),
            ("--session a snapshot", true),
            ("--session a snapshot --filename x.yml", false),
            ("--session a screenshot @e1", false),
            ("--session a click @e1", false),
        ] {
            let words: Vec<_> = given.split(' ').map(Into::into).collect();
            let split = SingleStep::find(&words).unwrap();
            assert_eq!(split.is_operation(), is_operation, "{given}");
        }
    }
}
