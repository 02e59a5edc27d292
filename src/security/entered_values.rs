//! Tracks the values that steps enter in forms, so that a trace can leave them out.

use std::collections::BTreeSet;
use std::ops::Deref;

use super::Mask;
use super::redact;
use super::redact::MASKED;

/// The shortest value that is masked inside other text. A shorter one is part of many words, so it
/// is masked only where it stands alone.
const MIN_CHARS_IN_TEXT: usize = 4;

/// Text that goes into a field or a prompt, or that a field is compared with. A trace shows an
/// argument of this type only with `--values`, and a recording replaces it if the target is a
/// password field.
#[derive(Clone, Debug)]
pub struct EnteredText(String);

impl From<String> for EnteredText {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl Deref for EnteredText {
    type Target = String;

    fn deref(&self) -> &String {
        &self.0
    }
}

/// How much care one argument of a step needs in a trace or a recording.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sensitivity {
    /// A target or an option, which is always shown.
    Plain,
    /// A URL, which is shown without the credentials in it.
    Url,
    /// Text that the step enters. A trace shows it only with `--values`.
    Entered,
    /// A password, a token or a cookie, which is never shown.
    Credential,
}

/// A step as a trace lists it.
#[derive(Clone, Debug)]
pub struct StepLabel {
    /// The first word of the step.
    pub name: String,
    /// The words after the first.
    pub arguments: Vec<(String, Sensitivity)>,
}

impl StepLabel {
    /// Returns the arguments with credentials masked, and entered text too unless `keep_values`.
    pub fn shown_arguments(&self, keep_values: bool) -> Vec<String> {
        let mut shown = Vec::new();
        for (text, sensitivity) in &self.arguments {
            shown.push(match sensitivity {
                Sensitivity::Plain | Sensitivity::Url => text.clone(),
                Sensitivity::Entered if keep_values => text.clone(),
                Sensitivity::Entered | Sensitivity::Credential => MASKED.into(),
            });
        }
        shown
    }
}

/// The values that steps have entered so far.
#[derive(Clone, Default)]
pub struct Entered(BTreeSet<String>);

impl Entered {
    /// Records the text that a step enters.
    pub fn note(&mut self, step: &StepLabel) {
        for (text, sensitivity) in &step.arguments {
            if *sensitivity == Sensitivity::Entered && !text.trim().is_empty() {
                self.0.insert(text.clone());
            }
        }
    }

    /// Returns a filter that masks the recorded values.
    pub fn into_filter(self) -> Filter {
        let mask = Mask::default();
        for value in &self.0 {
            if value.trim().chars().count() >= MIN_CHARS_IN_TEXT {
                mask.add(value, MASKED);
            }
        }
        Filter {
            values: self.0,
            mask,
        }
    }
}

/// Masks entered values wherever a page or an error repeats them.
pub struct Filter {
    values: BTreeSet<String>,
    mask: Mask,
}

impl Filter {
    /// Masks the values that are long enough to be recognised inside other text.
    pub fn text(&self, text: &str) -> String {
        self.mask.text(text).into_owned()
    }

    /// Masks an error message. A value that the message quotes is masked however short it is.
    pub fn message(&self, message: &str) -> String {
        let mut masked = self.text(message);
        for value in &self.values {
            masked = masked.replace(&format!("{value:?}"), MASKED);
        }
        masked
    }

    /// Masks a URL's path and query, where a form that is sent with GET puts its values. The
    /// origin is left alone.
    pub fn url(&self, url: &str) -> String {
        let host_start = url.find("://").map_or(0, |scheme_end| scheme_end + 3);
        let path_start = url[host_start..]
            .find('/')
            .map_or(url.len(), |slash| host_start + slash);
        let (origin, rest) = url.split_at(path_start);
        let rest = redact::pairs(rest, |_, value| self.values.contains(value));
        origin.to_owned() + &self.text(&rest)
    }
}
