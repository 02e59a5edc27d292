//! What a command needs to write its Playwright code.
//!
//! Every text goes into the code as a string literal, so nothing that a page or a caller says can
//! become code. A command holds its arguments with the secrets filled in. [`Codegen`] finds each one
//! as the caller wrote it, and turns a placeholder into a reference to `process.env`.

use serde_json::json;

use super::arguments::{Argument, ArgumentKind, collapse_whitespace};
use super::outcome::{Outcome, StepValue};
use super::secrets::PLACEHOLDER;
use crate::formats::Glob;
use crate::page::{Address, Locators, Target};

/// JavaScript, or the reason why there is none. Statements are on separate lines, not indented.
pub type Code = Result<String, NoCode>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum NoCode {
    /// Playwright has no short counterpart. The test gets a comment, and the caller a warning.
    Unsupported,
    /// The step only informs its caller, so a test does not need it.
    NotNeeded,
}

/// Where the code will stand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Placement {
    /// In a generated test, which declares the helpers in `codegen/playwright_test.rs`.
    InTest,
    /// By itself, with only `page`, `context` and `expect` in scope.
    Standalone,
}

/// What happened when a step ran, as far as its Playwright code depends on that.
#[derive(Debug, Default)]
pub struct StepFacts {
    pub failed: bool,
    /// Whether the step produced a file. For `open`, that means the URL was a download.
    pub has_file: bool,
    /// Whether the page had frames, whose text Playwright's assertions miss.
    pub has_frames: bool,
    /// The values or labels that `select` chose. It matches more loosely than Playwright does.
    pub chosen: Vec<String>,
}

impl StepFacts {
    /// Returns the facts that follow from a step's outcome, which is `None` if the step failed.
    pub fn of(outcome: Option<&Outcome>) -> Self {
        Self {
            failed: outcome.is_none(),
            has_file: outcome.is_some_and(|outcome| outcome.file.is_some()),
            has_frames: false,
            chosen: match outcome.map(|outcome| &outcome.value) {
                Some(StepValue::Chosen(chosen)) => chosen.clone(),
                _ => Vec::new(),
            },
        }
    }
}

/// The context in which one step's code is written.
pub struct Codegen<'a> {
    pub(super) arguments: &'a [Argument],
    pub(super) locators: &'a Locators,
    pub(super) facts: &'a StepFacts,
    pub(super) placement: Placement,
}

impl Codegen<'_> {
    pub fn is_standalone(&self) -> bool {
        self.placement == Placement::Standalone
    }

    /// Returns `statement` where code stands alone. A test leaves the step out.
    pub fn only_standalone(&self, statement: &str) -> Code {
        match self.placement {
            Placement::Standalone => Ok(statement.into()),
            Placement::InTest => Err(NoCode::NotNeeded),
        }
    }

    /// Returns true if text has to be read through the test's `shownText`, which includes frames.
    pub fn reads_frames(&self) -> bool {
        self.placement == Placement::InTest && self.facts.has_frames
    }

    fn secret_arguments(&self) -> impl Iterator<Item = &Argument> {
        self.arguments
            .iter()
            .filter(|argument| argument.has_secret())
    }

    /// Returns a text argument as the caller wrote it.
    fn written<'a>(&'a self, text: &'a str) -> &'a str {
        self.secret_arguments()
            .find(|argument| argument.kind != ArgumentKind::Target && argument.expanded == text)
            .map_or(text, |argument| &argument.value)
    }

    /// Returns a target as the caller wrote it.
    fn written_target(&self, target: &Target) -> Target {
        self.secret_arguments()
            .filter(|argument| argument.kind == ArgumentKind::Target)
            .find(|argument| argument.expanded.trim() == target.as_str())
            .map_or_else(|| target.clone(), |argument| argument.value.as_str().into())
    }

    pub fn has_secret_in(&self, kind: ArgumentKind) -> bool {
        self.secret_arguments()
            .any(|argument| argument.kind == kind)
    }

    /// Returns a text argument as an expression.
    pub fn text(&self, text: &str) -> String {
        string_expression(self.written(text))
    }

    /// Like `text`, with white space collapsed as `shownText` collapses it.
    pub fn collapsed_text(&self, text: &str) -> String {
        string_expression(&collapse_whitespace(self.written(text)))
    }

    /// Returns the URL as an expression: in full, or as it was written if a secret is in it.
    pub fn address(&self, address: &Address) -> String {
        let with_secret = self
            .secret_arguments()
            .find(|argument| argument.kind == ArgumentKind::Address);
        string_expression(with_secret.map_or(address.0.as_str(), |argument| &argument.value))
    }

    /// Returns the arguments that make Playwright's `evaluate` run a caller's script.
    pub fn script(&self, source: &str) -> String {
        let runner = match self.placement {
            Placement::InTest => "runScript",
            Placement::Standalone => {
                "(...given) => { const r = (0, eval)(given.at(-1)); return r?.call ? r(given.at(-2)) : r }"
            }
        };
        format!("{runner}, {}", self.text(source))
    }

    /// Returns a locator of the one element that the target stood for.
    pub fn element(&self, target: &Target) -> Code {
        match self.locators.get(self.written_target(target).as_str()) {
            Some(found) => Ok(format!("page{}", found.playwright)),
            None => Ok(self.all_matches(target)? + ".first()"),
        }
    }

    /// Returns a locator of everything that matches the target.
    pub fn all_matches(&self, target: &Target) -> Code {
        let translate = |target: &Target| target.to_playwright().ok_or(NoCode::Unsupported);
        let target = self.written_target(target);
        let Some(head) = target.leading_ref() else {
            return Ok(format!("page{}", translate(&target)?));
        };
        let found = self
            .locators
            .get(head.as_str())
            .ok_or(NoCode::Unsupported)?;
        let mut locator = format!("page{}", found.playwright);
        let rest = target.as_str()[head.as_str().len()..]
            .trim()
            .trim_start_matches(">>");
        if !rest.is_empty() {
            locator += &translate(&rest.into())?;
        }
        Ok(locator)
    }

    /// Returns a locator of one visible match of the target.
    pub fn visible_element(&self, target: &Target) -> Code {
        if self
            .locators
            .contains_key(self.written_target(target).as_str())
        {
            self.element(target)
        } else {
            Ok(self.all_matches(target)? + ".filter({ visible: true }).first()")
        }
    }

    /// Returns a locator of an element whose text is about to be read or checked. A role locator
    /// would find the element by that very text, so the target as written is used where it can be.
    pub fn text_element(&self, target: &Target) -> Code {
        let locator = self.element(target)?;
        let is_selector = target.leading_ref().is_none() && !target.as_str().starts_with('[');
        if is_selector && locator.starts_with("page.getByRole") {
            Ok(self.all_matches(target)? + ".first()")
        } else {
            Ok(locator)
        }
    }

    /// Returns the `type` of the target if it was an input, and otherwise its tag. It is empty if
    /// the element was never found.
    pub fn element_type(&self, target: &Target) -> &str {
        self.locators
            .get(self.written_target(target).as_str())
            .map_or("", |found| &found.field)
    }

    /// Returns the statement that calls a method on the target's element, such as `hover()`.
    pub fn call(&self, target: &Target, method_call: &str) -> Code {
        Ok(format!("await {}.{method_call};", self.element(target)?))
    }

    /// Returns the statement that waits until no match of the target is visible.
    pub fn expect_hidden(&self, target: &Target) -> Code {
        Ok(format!(
            "await expect({}.filter({{ visible: true }})).toHaveCount(0);",
            self.all_matches(target)?
        ))
    }
}

/// Returns a JavaScript expression for a text, in which each secret is read from the environment.
pub fn string_expression(written: &str) -> String {
    let mut pieces = written.split(PLACEHOLDER);
    let mut terms = vec![json!(pieces.next()).to_string()];
    for piece in pieces {
        let (name, rest) = piece.split_once("}}").unwrap_or((piece, ""));
        terms.push(format!("process.env[{}]", json!(name)));
        terms.push(json!(rest).to_string());
    }
    if terms.len() > 1 {
        terms.retain(|term| term != "\"\"");
    }
    terms.join(" + ")
}

/// Returns a regular expression that matches the same URLs as the glob.
pub fn regexp(glob: &Glob) -> String {
    format!("new RegExp({})", json!(glob.to_javascript()))
}

/// Returns the name that an enum's value has on the command line as a string literal.
pub fn value_name(value: &impl clap::ValueEnum) -> String {
    json!(value.to_possible_value().as_ref().map(|it| it.get_name())).to_string()
}

/// Returns the statement that opens a URL, given as an expression. Playwright's `goto` throws if
/// the URL turns out to be a download, so that case waits for the download instead.
pub fn goto(url: &str, facts: &StepFacts) -> String {
    if facts.has_file {
        format!(
            "await Promise.all([page.waitForEvent(\"download\"), page.goto({url}).catch(() => {{}})]);"
        )
    } else {
        format!("await page.goto({url});")
    }
}
