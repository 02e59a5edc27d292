//! The list of steps that ran, with what their targets stood for.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::conceal::{Author, Concealer};
use super::placeholders::Placeholders;
use super::playwright_test::{TestWriter, no_counterpart};
use super::setup::Setup;
use crate::commands::{ArgumentKind, Code, Placement, Step, StepFacts};
use crate::error::Result;
use crate::files::Output;
use crate::page::{Address, Detail, FOCUSED_PASSWORD, Locators, Target};
use crate::security::Mask;

#[derive(Debug, Default, clap::Args)]
pub struct RecordOptions {
    /// Save the steps that ran as a commands file. Each ref is replaced by its snapshot line, so
    /// that it can be replayed
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
    /// Save the steps that ran as a Playwright test
    #[arg(long, value_name = "FILE")]
    codegen: Option<PathBuf>,
}

impl RecordOptions {
    /// Returns an empty transcript if either file is wanted. `start` is the call's own URL.
    pub fn transcript(&self, start: Option<&Address>) -> Option<Transcript> {
        if self.record.is_none() && self.codegen.is_none() {
            return None;
        }
        Some(Transcript {
            start: start.cloned(),
            ..Transcript::default()
        })
    }
}

/// The files that `Transcript::save` wrote, and what they leave out.
#[derive(Default)]
pub struct Saved {
    pub record_file: Option<PathBuf>,
    pub codegen_file: Option<PathBuf>,
    pub warnings: Vec<String>,
}

/// A step that ran, with a placeholder for any password or credential in it.
struct Entry {
    step: Step,
    locators: Locators,
    facts: StepFacts,
}

pub struct Transcript {
    /// How much the page has to find out about each target.
    pub detail: Detail,
    /// Whether the call's own URL turned out to be a download.
    pub starts_with_download: bool,
    author: Author,
    start: Option<Address>,
    entries: Vec<Entry>,
    passwords: Placeholders,
    credentials: Placeholders,
    /// What each target stood for when it was last seen.
    seen: Locators,
}

impl Default for Transcript {
    fn default() -> Self {
        Self {
            detail: Detail::default(),
            starts_with_download: false,
            author: Author::Caller,
            start: None,
            entries: Vec::new(),
            passwords: Placeholders::for_passwords(),
            credentials: Placeholders::for_credentials(),
            seen: Locators::new(),
        }
    }
}

impl Transcript {
    /// Returns a transcript that is asked only for `last_code`, which costs the page less.
    pub fn for_code_only() -> Self {
        Self {
            detail: Detail::Playwright,
            ..Self::default()
        }
    }

    /// Returns a transcript for steps whose targets and URLs were read from the page.
    pub(super) fn from_page() -> Self {
        Self {
            author: Author::Page,
            ..Self::default()
        }
    }

    /// Adds a step. `locators` says what its targets stood for while it ran.
    pub fn add(&mut self, step: &Step, mut locators: Locators, facts: StepFacts) {
        self.seen.extend(locators.clone());
        for leading_ref in step.targets().filter_map(|target| target.leading_ref()) {
            if let Some(found) = self.seen.get(leading_ref.as_str()) {
                locators.insert(leading_ref.as_str().to_owned(), found.clone());
            }
        }
        // A field that was never found may be a password field, so its text cannot be kept.
        if step.has_field_text() && facts.failed && locators.is_empty() {
            return;
        }
        let step = self.without_sensitive_values(step, &locators);
        self.entries.push(Entry {
            step,
            locators,
            facts,
        });
    }

    fn without_sensitive_values(&self, step: &Step, locators: &Locators) -> Step {
        // A step with no target notes the field that had the focus.
        let has_password_field = step.targets().any(|target| {
            locators
                .get(target.as_str())
                .is_some_and(|found| found.field == "password")
        }) || locators.contains_key(FOCUSED_PASSWORD);
        let mut step = step.clone();
        if has_password_field {
            step.hide_arguments(ArgumentKind::EnteredText, |text| self.passwords.of(text));
        }
        step.hide_arguments(ArgumentKind::Password, |text| self.passwords.of(text));
        step.hide_arguments(ArgumentKind::Credential, |text| self.credentials.of(text));
        step
    }

    fn concealer<'a>(&'a self, mask: &'a Mask) -> Concealer<'a> {
        Concealer {
            mask,
            passwords: &self.passwords,
            author: self.author,
        }
    }

    /// Returns the steps so far, as `--record` writes them.
    pub fn steps(&self, mask: &Mask) -> Vec<Value> {
        self.entries
            .iter()
            .map(|entry| self.concealer(mask).json(&entry.step, &entry.locators))
            .collect()
    }

    /// Returns Playwright code that does what the last step did, and needs no test around it.
    pub fn last_code(&self, mask: &Mask) -> Option<String> {
        let entry = self.entries.last()?;
        let code = self.code(entry, Placement::Standalone, mask);
        Some(code.unwrap_or_else(|_| no_counterpart(entry.step.path())))
    }

    fn code(&self, entry: &Entry, placement: Placement, mask: &Mask) -> Code {
        let concealer = self.concealer(mask);
        let step = concealer.step(&entry.step);
        let code = step.playwright(&entry.locators, &entry.facts, placement)?;
        Ok(concealer.code(&code, &step, &entry.locators))
    }

    /// Writes the files that `options` names.
    pub fn save(&self, options: &RecordOptions, setup: &Setup, output: &Output) -> Result<Saved> {
        let mut saved = Saved::default();
        if let Some(name) = &options.record {
            let text = self.commands_file(setup, output.mask());
            saved.record_file = Some(output.save(Some(name), "steps", "json", text.as_bytes())?);
        }
        if let Some(name) = &options.codegen {
            let test = self.test(setup, output.mask());
            let text = test.text();
            saved.codegen_file = Some(output.save(Some(name), "test", "js", text.as_bytes())?);
            saved.warnings.extend(test.warning());
        }
        saved.warnings.extend(self.placeholder_warnings());
        Ok(saved)
    }

    pub(super) fn placeholder_warnings(&self) -> impl Iterator<Item = String> {
        self.passwords
            .warning()
            .into_iter()
            .chain(self.credentials.warning())
    }

    /// Returns the steps as a JSON array. In JSON, no text from a page can become more than an argument.
    pub(super) fn commands_file(&self, setup: &Setup, mask: &Mask) -> String {
        let mut steps = Vec::new();
        if let Some(address) = &self.start {
            let url = self.concealer(mask).flag_value(address.0.as_str());
            steps.push(json!(["open", url]));
            for target in &setup.wait_for {
                let target = self.concealer(mask).flag_value(target.as_str());
                steps.push(json!(["wait", target]));
            }
        }
        steps.extend(self.steps(mask));
        let lines: Vec<_> = steps.iter().map(|step| format!("  {step}")).collect();
        format!("[\n{}\n]\n", lines.join(",\n"))
    }

    /// Returns the Playwright test of the steps that succeeded.
    pub(super) fn test<'a>(&self, setup: &'a Setup, mask: &Mask) -> TestWriter<'a> {
        let mut test = TestWriter::new(setup);
        if let Some(address) = &self.start {
            let concealer = self.concealer(mask);
            let wait_for = setup.wait_for.iter();
            let targets: Vec<Target> = wait_for
                .map(|target| concealer.flag_value(target.as_str()).as_str().into())
                .collect();
            let url = concealer.flag_value(address.0.as_str());
            test.open(&url, &targets, self.starts_with_download);
        }
        for entry in self.entries.iter().filter(|entry| !entry.facts.failed) {
            test.add(entry.step.path(), self.code(entry, Placement::InTest, mask));
        }
        test
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::commands::Secrets;
    use crate::page::Locator;

    fn add(transcript: &mut Transcript, line: &str, field: &str) {
        let step = Step::from_line(line, &Secrets::default()).unwrap();
        let locator = Locator {
            portable: "#a".into(),
            playwright: ".locator(\"#a\")".into(),
            field: field.into(),
        };
        transcript.add(&step, [("#a".into(), locator)].into(), StepFacts::default());
    }

    #[test]
    fn a_sensitive_value_becomes_a_placeholder_in_every_spelling() {
        for (line, name) in [
            ("fill #a hush", "PASSWORD"),
            ("fill #a ' '", "PASSWORD"),
            ("type #a hush --delay 5", "PASSWORD"),
            ("expect value #a hush", "PASSWORD"),
            ("set credentials ann hush --", "PASSWORD"),
            (r#"set headers '{"a":"hush"}'"#, "CREDENTIAL"),
            ("cookie-set id hush", "CREDENTIAL"),
            ("cookies set id hush --secure", "CREDENTIAL"),
            ("storage session set id hush", "CREDENTIAL"),
        ] {
            let mut transcript = Transcript::default();
            add(&mut transcript, line, "password");
            let mask = Mask::default();
            let written = json!([transcript.steps(&mask), transcript.last_code(&mask)]).to_string();
            assert!(
                written.contains(&format!("{{{{secret.{name}}}}}")),
                "{written}"
            );
            assert!(!written.contains("hush"), "{written}");
            assert!(
                transcript
                    .placeholder_warnings()
                    .any(|warning| warning.contains(name))
            );
        }
    }

    #[test]
    fn each_distinct_password_has_one_name_and_other_text_stays() {
        let mut transcript = Transcript::default();
        for line in ["fill #a one", "fill #a two", "fill #a one", "fill #a ''"] {
            add(&mut transcript, line, "password");
        }
        add(&mut transcript, "fill #a Oslo", "text");
        let texts: Vec<_> = transcript
            .steps(&Mask::default())
            .iter()
            .map(|step| step[2].clone())
            .collect();
        let (first, second) = ("{{secret.PASSWORD}}", "{{secret.PASSWORD_2}}");
        assert_eq!(texts, [first, second, first, "", "Oslo"]);
    }
}
