//! What steps entered in forms, which a trace leaves out.

use std::collections::BTreeSet;

use super::Mask;
use super::redact;
use super::redact::MASKED;

/// A shorter value is masked only where it stands alone, since it is part of many words.
const SHORTEST_IN_TEXT: usize = 4;

/// How much care one argument of a step needs in a trace or a recording.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Sensitivity {
    /// A target, an option or a URL, which is always shown.
    Plain,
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
                Sensitivity::Plain => text.clone(),
                Sensitivity::Entered if keep_values => text.clone(),
                Sensitivity::Entered | Sensitivity::Credential => MASKED.into(),
            });
        }
        shown
    }
}

#[derive(Clone, Default)]
pub struct Entered(BTreeSet<String>);

impl Entered {
    pub fn note(&mut self, step: &StepLabel) {
        for (text, sensitivity) in &step.arguments {
            if *sensitivity == Sensitivity::Entered && !text.trim().is_empty() {
                self.0.insert(text.clone());
            }
        }
    }

    pub fn into_filter(self) -> Filter {
        let mask = Mask::default();
        self.0
            .iter()
            .filter(|value| value.trim().chars().count() >= SHORTEST_IN_TEXT)
            .for_each(|value| mask.add(value, MASKED));
        Filter {
            values: self.0,
            mask,
        }
    }
}

/// Takes entered values out of what the page made of them.
pub struct Filter {
    values: BTreeSet<String>,
    mask: Mask,
}

impl Filter {
    pub fn text(&self, text: &str) -> String {
        self.mask.text(text).into_owned()
    }

    /// An error quotes the value that it is about, however short.
    pub fn message(&self, message: &str) -> String {
        self.values
            .iter()
            .fold(self.text(message), |message, value| {
                message.replace(&format!("{value:?}"), MASKED)
            })
    }

    /// A form that is sent with GET puts its values in the query. The host is never one.
    pub fn url(&self, url: &str) -> String {
        let host = url.find("://").map_or(0, |scheme| scheme + 3);
        let (site, rest) = url.split_at(
            url[host..]
                .find('/')
                .map_or(url.len(), |slash| host + slash),
        );
        site.to_owned() + &self.text(&redact::pairs(rest, |_, value| self.values.contains(value)))
    }
}
