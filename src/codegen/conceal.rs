//! Keeps secrets out of a recording without breaking it.
//!
//! Masking the finished file would turn `#password` into `#***` when that is also the password. So
//! the targets, URLs and paths that the caller wrote stay as they are. Anywhere else a secret
//! becomes a placeholder, which a replay fills in again.

use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::placeholders::Placeholders;
use crate::commands::{ArgumentKind, Step, string_expression};
use crate::page::Locators;
use crate::security::Mask;
use crate::security::mask::Found;
use crate::security::redact::MASKED;

/// Who wrote the targets and URLs of a transcript's steps.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Author {
    #[default]
    Caller,
    /// They were read from the page, which may repeat a secret.
    Page,
}

pub struct Concealer<'a> {
    pub mask: &'a Mask,
    pub passwords: &'a Placeholders,
    pub author: Author,
}

impl Concealer<'_> {
    /// Returns the step as a commands file has it.
    pub fn json(&self, step: &Step, locators: &Locators) -> serde_json::Value {
        let mut locators = locators.clone();
        // A password field is often named after the word, and never shows its value.
        for found in locators.values_mut() {
            if found.field != "password" {
                found.portable = self.text(&found.portable, |_| true);
            }
        }
        let mut step = self.step(step);
        if self.author == Author::Page {
            step.rewrite_arguments(|kind, value| match locators.get(value) {
                Some(found) if kind == ArgumentKind::Target => found.portable.clone(),
                _ => value.into(),
            });
        }
        step.as_portable_json(&locators)
    }

    /// Returns the step with its secrets hidden, except in its targets.
    pub fn step(&self, step: &Step) -> Step {
        let mut step = step.clone();
        step.rewrite_arguments(|kind, value| match kind {
            ArgumentKind::Address if self.author == Author::Caller => {
                self.text(value, is_whole_value)
            }
            ArgumentKind::Address => self.text(value, |_| true),
            _ if is_kept(kind) => value.into(),
            _ => self.text(value, |_| true),
        });
        step
    }

    /// Returns the call's own URL, or a target from a flag. Their placeholders were filled in before
    /// the call saw them, so they are put back.
    pub fn flag_value(&self, value: &str) -> String {
        self.text(value, |found| {
            found.replacement != MASKED || is_whole_value(found)
        })
    }

    /// Hides the secrets in the string literals of a step's code, which may come from the page.
    pub fn code(&self, code: &str, step: &Step, locators: &Locators) -> String {
        static LITERAL: LazyLock<Option<Regex>> =
            LazyLock::new(|| Regex::new(r#"(process\.env\[)?("(?:[^"\\\n]|\\.)*")"#).ok());
        let Some(literal) = LITERAL.as_ref() else {
            return self.mask.text(code).into_owned();
        };
        let mut kept = Vec::new();
        for (kind, value) in step.written_arguments() {
            if self.author == Author::Caller && is_kept(kind) {
                kept.push(value);
            }
        }
        for found in locators.values().filter(|found| found.field == "password") {
            kept.push(&found.playwright);
        }
        let is_hidden = |found: &Found<'_>| !kept.iter().any(|text| text.contains(found.value));
        let rewrite = |parts: &Captures<'_>| {
            if parts.get(1).is_none()
                && let Ok(text) = serde_json::from_str::<String>(&parts[2])
            {
                let hidden = self.text(&text, is_hidden);
                if hidden != text {
                    return string_expression(&hidden);
                }
            }
            parts[0].to_owned()
        };
        literal.replace_all(code, rewrite).into_owned()
    }

    /// Replaces with its placeholder each secret for which `is_hidden` returns true.
    fn text(&self, text: &str, is_hidden: impl Fn(&Found<'_>) -> bool) -> String {
        let choose = |found: Found<'_>| {
            if !is_hidden(&found) || is_in_placeholder(&found) {
                None
            } else if found.replacement == MASKED {
                Some(self.passwords.of(found.value))
            } else {
                Some(found.replacement.into())
            }
        };
        self.mask.replace(text, choose).into_owned()
    }
}

/// Returns true for the kinds of argument that say where a step acts, and carry no entered value.
fn is_kept(kind: ArgumentKind) -> bool {
    matches!(
        kind,
        ArgumentKind::Target
            | ArgumentKind::Address
            | ArgumentKind::Path
            | ArgumentKind::Key
            | ArgumentKind::Other
    )
}

/// Returns true if the secret is a URL's password, or the whole value of one of its parameters.
fn is_whole_value(found: &Found<'_>) -> bool {
    let ends_parameter = found.after.is_empty() || found.after.starts_with(['&', '#']);
    (found.before.ends_with('=') && ends_parameter)
        || (found.before.ends_with(':') && found.after.starts_with('@'))
}

/// Returns true if the secret is spelt by a placeholder, as `PASSWORD` is by its own.
fn is_in_placeholder(found: &Found<'_>) -> bool {
    let is_inner = |letter: char| letter.is_ascii_alphanumeric() || "._".contains(letter);
    found.before.trim_end_matches(is_inner).ends_with("{{")
        && found.after.trim_start_matches(is_inner).starts_with("}}")
}
