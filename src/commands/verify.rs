//! Checking that the page is as it should be.

use clap::{Args, Subcommand};
use serde_json::Value;

use super::read::shown_value;
use super::wait::folded;
use super::{Handler, Kind, Outcome, family};
use crate::error::{Code, Error, Result, shorten};
use crate::formats::Glob;
use crate::page::{Page, Presence, Target};

family!(Expect);

/// Fail unless something comes true before the timeout
#[derive(Debug, Args)]
pub struct Expect {
    #[command(subcommand)]
    claim: Claim,
}

#[derive(Debug, Subcommand)]
enum Claim {
    /// The target's text contains TEXT. Like every `expect`, it is retried until the timeout
    Text { target: Target, text: String },
    /// The field's value is exactly VALUE
    Value { target: Target, value: String },
    /// Exactly COUNT elements match
    Count { target: Target, count: usize },
    /// A match is visible
    Visible { target: Target },
    /// No match is visible
    Hidden { target: Target },
    /// The target is checked
    Checked { target: Target },
    /// The URL matches
    Url { glob: Glob },
    /// The title contains TEXT
    Title { text: String },
}

impl Claim {
    /// What is claimed, and about what.
    fn expected(&self) -> (Value, String) {
        match self {
            Self::Text { target, text } => (
                text.as_str().into(),
                format!("the text of {target} to contain"),
            ),
            Self::Value { target, value } => (
                value.as_str().into(),
                format!("the value of {target} to be"),
            ),
            Self::Count { target, count } => {
                ((*count).into(), format!("the count of {target} to be"))
            }
            Self::Visible { target } => ("visible".into(), format!("{target} to be")),
            Self::Hidden { target } => ("hidden".into(), format!("{target} to be")),
            Self::Checked { target } => ("checked".into(), format!("{target} to be")),
            Self::Url { glob } => (glob.to_string().into(), "the URL to match".into()),
            Self::Title { text } => (text.as_str().into(), "the title to contain".into()),
        }
    }

    /// Whether it holds now, and what is there. Null stands for no match.
    fn observe(&self, page: Page<'_>) -> Result<(bool, Value)> {
        let containing = |seen: String, wanted: &str| {
            (
                folded(&seen).contains(&folded(wanted)),
                shorten(&folded(&seen), 1000).into(),
            )
        };
        let either = |is: bool, yes: &str, no: &str| Value::from(if is { yes } else { no });
        let found = match self {
            Self::Text { target, .. } | Self::Value { target, .. } | Self::Checked { target } => {
                page.targets().first(target)?
            }
            _ => None,
        };
        Ok(match (self, found) {
            (Self::Text { text, .. }, Some(element)) => containing(element.text()?, text),
            (Self::Value { value, .. }, Some(element)) => {
                if element.is_password()? {
                    page.conceal(value);
                }
                (element.value()? == *value, shown_value(&element)?)
            }
            (Self::Checked { .. }, Some(element)) => element
                .is_checked()
                .map(|is| (is, either(is, "checked", "unchecked")))?,
            (Self::Count { target, count }, _) => page
                .targets()
                .all(target)
                .map(|found| (found.len() == *count, found.len().into()))?,
            (Self::Visible { target }, _) => page
                .targets()
                .has(target, Presence::Visible)
                .map(|is| (is, either(is, "visible", "hidden or absent")))?,
            (Self::Hidden { target }, _) => page
                .targets()
                .has(target, Presence::Hidden)
                .map(|is| (is, either(is, "hidden", "visible")))?,
            (Self::Url { glob }, _) => page
                .navigation()
                .visit()
                .map(|visit| (glob.matches(&visit.url), visit.url.into()))?,
            (Self::Title { text }, _) => containing(page.navigation().visit()?.title, text),
            (_, None) => (false, Value::Null),
        })
    }
}

impl Handler for Expect {
    fn kind(&self) -> Kind {
        Kind::Read
    }

    fn run(&self, page: Page<'_>) -> Result<Outcome> {
        page.retry(|| {
            let (holds, observed) = self.claim.observe(page)?;
            if holds {
                return Ok(Outcome::default());
            }
            // A password that did not match is not repeated.
            let (expected, subject) = self.claim.expected();
            let expected = if observed == "***" {
                "***".into()
            } else {
                expected
            };
            let seen = if observed.is_null() {
                "nothing matches".into()
            } else {
                format!("saw {}", shorten(&observed.to_string(), 200))
            };
            let error = Error::new(
                Code::ExpectationFailed,
                format!("expected {subject} {expected}, but {seen}"),
            );
            Err(error
                .with_expected(expected)
                .with_observed(observed)
                .transient())
        })
    }
}
