//! `--record` and `--codegen`: the steps that ran, as a commands file and as a Playwright test.

mod playwright;
pub mod playwright_test;
mod recorder;

use std::path::PathBuf;

pub use recorder::Recorder;
use serde_json::{Value, json};

use crate::commands::positions as entered_words;
use crate::commands::{Outcome, PLACEHOLDER, Step};
use crate::config::Settings;
use crate::engine::Response;
use crate::error::Result;
use crate::files::Output;
use crate::page::{Address, Detail, Locators, Target};

#[derive(Debug, Default, clap::Args)]
pub struct RecordOptions {
    /// Save the steps that ran as a commands file, with a line target for each ref
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Save them as a Playwright test
    #[arg(long, value_name = "FILE")]
    codegen: Option<PathBuf>,
}

/// A step that ran, with a placeholder for any password in it.
struct Entry {
    step: Step,
    locators: Locators,
    facts: StepFacts,
}

/// How a step went, where its Playwright code depends on that.
#[derive(Default)]
pub struct StepFacts {
    failed: bool,
    /// It gave a file: for `open`, a download.
    gave_file: bool,
    /// The page had frames, whose text Playwright's assertions miss.
    framed: bool,
    /// The values or labels that `select` chose. It matches more loosely than Playwright does.
    chosen: Vec<String>,
}

impl StepFacts {
    pub fn of(step: &Step, outcome: Option<&Outcome>, framed: bool) -> Self {
        let chosen = outcome
            .filter(|_| step.name() == "select")
            .and_then(|outcome| outcome.value.clone());
        Self {
            failed: outcome.is_none(),
            gave_file: outcome.is_some_and(|outcome| outcome.file.is_some()),
            framed,
            chosen: chosen
                .and_then(|chosen| serde_json::from_value(chosen).ok())
                .unwrap_or_default(),
        }
    }
}

#[derive(Default)]
pub struct Transcript {
    pub detail: Detail,
    start: Option<Address>,
    pub starts_with_download: bool,
    entries: Vec<Entry>,
    passwords: Vec<String>,
    /// What each target stood for when it was last seen.
    seen: Locators,
}

impl RecordOptions {
    pub fn transcript(&self, start: Option<&Address>) -> Option<Transcript> {
        (self.record.is_some() || self.codegen.is_some()).then(|| Transcript {
            start: start.cloned(),
            ..Transcript::default()
        })
    }
}

fn password_name(index: usize) -> String {
    if index == 0 {
        "PASSWORD".into()
    } else {
        format!("PASSWORD_{}", index + 1)
    }
}

impl Transcript {
    pub fn for_code_only() -> Self {
        Self {
            detail: Detail::Playwright,
            ..Self::default()
        }
    }

    pub fn add(&mut self, step: &Step, mut locators: Locators, facts: StepFacts) {
        self.seen.extend(locators.clone());
        for head in step.targets().filter_map(|target| target.leading_ref()) {
            locators.extend(
                self.seen
                    .get(head.as_str())
                    .map(|found| (head.as_str().to_owned(), found.clone())),
            );
        }
        let mut step = step.clone();
        let into_password = step.targets().any(|target| {
            locators
                .get(target.as_str())
                .is_some_and(|found| found.field == "password")
        });
        // A field that was never found may have been a password's.
        let is_field =
            step.arguments.first().is_some_and(|first| first.is_target) && step.name() != "select";
        let enters_text = is_field && !entered_words(&step.words).0.is_empty();
        if enters_text && facts.failed && locators.is_empty() {
            return;
        }
        let hides = (enters_text && into_password) || step.command() == "set credentials";
        let text = step
            .arguments
            .iter_mut()
            .filter(|argument| argument.option.is_none())
            .nth(1);
        if let Some(text) =
            text.filter(|text| hides && !text.value.is_empty() && !text.value.contains(PLACEHOLDER))
        {
            let index = self
                .passwords
                .iter()
                .position(|known| *known == text.value)
                .unwrap_or_else(|| {
                    self.passwords.push(text.value.clone());
                    self.passwords.len() - 1
                });
            text.value = format!("{PLACEHOLDER}{}}}}}", password_name(index));
            step.words[text.word].clone_from(&text.value);
        }
        self.entries.push(Entry {
            step,
            locators,
            facts,
        });
    }

    /// The steps so far, as `--record` spells them.
    pub fn steps(&self) -> Vec<Value> {
        self.entries.iter().map(Entry::portable).collect()
    }

    /// The Playwright code that does what the last step did.
    pub fn last_code(&self) -> Option<String> {
        self.entries.last().map(playwright::statement)
    }

    pub fn save(
        &self,
        keep: &RecordOptions,
        settings: &Settings,
        output: &Output,
        response: &mut Response,
    ) -> Result<()> {
        if let Some(name) = &keep.record {
            response.set(
                "record_file",
                json!(output.save_text(Some(name), "steps", "json", &self.commands(settings))?),
            );
        }
        if let Some(name) = &keep.codegen {
            let (test, left_out) = playwright_test::test(self, settings, output.mask());
            response.set(
                "codegen_file",
                json!(output.save_text(Some(name), "test", "js", &test)?),
            );
            response.warnings.extend(
                (!left_out.is_empty())
                    .then(|| format!("The test leaves out these steps: {}", left_out.join(", "))),
            );
        }
        response.warnings.extend(self.password_warning());
        Ok(())
    }

    fn password_warning(&self) -> Option<String> {
        let names: Vec<_> = (0..self.passwords.len()).map(password_name).collect();
        (!names.is_empty()).then(|| {
            format!(
                "Passwords were not recorded: set {} and, to replay, pass it with --secret",
                names.join(", ")
            )
        })
    }

    /// JSON, in which no text of a page can be anything but an argument.
    fn commands(&self, settings: &Settings) -> String {
        let opening = self
            .start
            .iter()
            .map(|address| json!(["open", address.0.as_str()]));
        let waiting = self
            .start
            .iter()
            .flat_map(|_| &settings.wait_for)
            .map(|target| json!(["wait", target.as_str()]));
        let lines: Vec<_> = opening
            .chain(waiting)
            .chain(self.entries.iter().map(Entry::portable))
            .map(|step| format!("  {step}"))
            .collect();
        format!("[\n{}\n]\n", lines.join(",\n"))
    }
}

impl Entry {
    fn portable(&self) -> Value {
        let Step {
            words, arguments, ..
        } = &self.step;
        let mut words = words.clone();
        for argument in arguments.iter().filter(|argument| argument.is_target) {
            let target = Target::from(argument.value.as_str());
            if let Some((head, found)) = target
                .leading_ref()
                .and_then(|head| Some((head.as_str().len(), self.locators.get(head.as_str())?)))
            {
                let word = &mut words[argument.word];
                *word = format!(
                    "{}{}{}",
                    &word[..word.len() - argument.value.len()],
                    found.portable,
                    &target.as_str()[head..]
                );
            }
        }
        self.step.to_json(&words)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::{Secrets, grammar, leaves};

    /// Each command, with the first of some values that does for all its positional arguments.
    fn samples() -> Vec<Step> {
        let sample = |(path, command): (Vec<String>, clap::Command)| {
            let with = |text: &str, all: bool| {
                let slots = command
                    .get_positionals()
                    .filter(|slot| all || slot.is_required_set());
                let values = slots.map(|slot| {
                    slot.get_possible_values()
                        .first()
                        .map_or(text, |choice| choice.get_name())
                        .to_owned()
                });
                Step::from_words(
                    path.iter().cloned().chain(values).collect(),
                    &Secrets::default(),
                )
                .ok()
            };
            let mut tries = [false, true].into_iter().flat_map(|all| {
                ["1", "{}", "Pixel 8", r#"{"a":"b"}"#, "on"].map(|text| with(text, all))
            });
            tries
                .find_map(|step| step)
                .unwrap_or_else(|| panic!("no sample value suits {path:?}"))
        };
        leaves(&grammar()).into_iter().map(sample).collect()
    }

    #[test]
    fn each_command_has_playwright_code_or_is_known_to_have_none() {
        let without = "analyze run-code extract pdf route cookies storage state set har trace video get:markdown get:links get:table";
        for step in samples() {
            let command = step.command().replace(' ', ":");
            let is_known = without
                .split(' ')
                .any(|name| name == step.name() || name == command);
            let code = playwright::code_in_test(&Entry {
                step,
                locators: Locators::new(),
                facts: StepFacts::default(),
            });
            assert!(
                code.is_some() || is_known,
                "add `{command}` to playwright/, or to the list here"
            );
        }
    }

    #[test]
    fn text_that_a_command_enters_is_known_to_recordings() {
        for (path, command) in leaves(&grammar())
            .into_iter()
            .filter(|(path, _)| path[0] != "expect")
        {
            let names: Vec<_> = command
                .get_positionals()
                .map(|slot| slot.get_id().to_string())
                .collect();
            let Some(at) = names
                .iter()
                .position(|name| name == "text" || name == "password")
            else {
                continue;
            };
            let hidden = entered_words(&[&path[..], &names].concat()).0;
            assert!(
                hidden.contains(&(path.len() + at)),
                "add {path:?} to `positions` in page/record/values.rs"
            );
        }
    }
}
