//! What a model may not do, beyond the caller's guardrails.

use regex::RegexBuilder;

use super::Agent;
use crate::commands::{PLACEHOLDER, Secrets, Step};
use crate::config::Settings;
use crate::error::{Code, Error, Result};
use crate::model::LONGEST_SIDE;
use crate::page::{EnteredText, SecretEntryPolicy, login_needed};
use crate::security::OriginPattern;

/// The names of controls whose effect is hard to take back.
const WEIGHTY: &str = r"\b(buy|purchase|pay|donate|delete|remove|erase|send|submit|confirm|(order|book) now|(place|complete|make)( \w+)? (order|payment|booking))\b";

/// The name under which the OK of a page's own dialog is approved.
const DIALOG: &str = "dialog accept";

/// A secret whose name has one of these words is a password.
const PASSWORD_WORDS: [&str; 6] = ["PASSWORD", "PASSPHRASE", "PASSWD", "PASS", "PWD", "PW"];

pub struct Guard<'a> {
    pub secrets: &'a Secrets,
    secret_origins: Option<Vec<OriginPattern>>,
    guards_dialogs: bool,
}

fn denied(message: &str, hint: &str) -> Error {
    Error::new(Code::PolicyDenied, message).hint(hint)
}

/// The text that a step enters.
fn entered(step: &Step) -> Option<&str> {
    let text = step
        .arguments
        .iter()
        .find(|argument| argument.option.is_none() && !argument.is_target);
    text.filter(|_| matches!(step.name(), "fill" | "type"))
        .map(|text| text.value.as_str())
}

pub fn runs_script(step: &Step) -> bool {
    step.handler.runs_script()
        || step
            .handler
            .address()
            .is_some_and(|address| address.is_script())
}

impl<'a> Guard<'a> {
    /// Also adds the default rule to the settings' `--confirm`.
    pub fn new(agent: &Agent, settings: &mut Settings, secrets: &'a Secrets) -> Result<Self> {
        if !agent.no_default_confirm {
            let weighty = RegexBuilder::new(WEIGHTY).case_insensitive(true).build();
            settings
                .policy
                .confirm
                .push(weighty.map_err(|cause| Error::new(Code::Internal, cause.to_string()))?);
        }
        let start = agent
            .url
            .iter()
            .map(|address| address.0.origin())
            .filter(url::Origin::is_tuple);
        let origins = start
            .filter_map(|origin| origin.ascii_serialization().parse().ok())
            .chain(agent.secret_origin.clone());
        Ok(Self {
            secrets,
            secret_origins: secrets.placeholders().next().map(|_| origins.collect()),
            guards_dialogs: !agent.no_default_confirm
                && !settings.policy.approve.iter().any(|name| name == DIALOG),
        })
    }

    /// Takes a step that was parsed with no secret put in, and gives the one to run.
    pub fn admit(&self, step: &Step) -> Result<Step> {
        let text = entered(step);
        let has_secret = |word: &str| word.contains(PLACEHOLDER);
        if step.words.iter().filter(|word| has_secret(word)).count()
            > usize::from(text.is_some_and(has_secret))
        {
            return Err(denied(
                "a secret can only be the text of `fill` or `type`",
                "To name an element, use its ref.",
            ));
        }
        if step.command() == "set credentials"
            || step
                .handler
                .address()
                .is_some_and(|address| address.0.password().is_some())
        {
            return Err(login_needed(
                "the model made up a password, which was not sent".into(),
            ));
        }
        if runs_script(step) && self.secret_origins.is_some() {
            return Err(denied(
                "no script runs while secrets are declared",
                "Use the other steps.",
            ));
        }
        if step.handler.question().is_some() {
            return Err(denied(
                "`analyze` would ask another model",
                "Use `snapshot` or `screenshot`.",
            ));
        }
        // A step that gets approval is run again, which would type the text twice.
        if step.name() == "type" && text.is_some_and(|text| text.contains(['\r', '\n'])) {
            return Err(denied(
                "`type` takes one line",
                "Use `fill` for several, or `press Enter` after it.",
            ));
        }
        let words = if step.name() == "screenshot" {
            sized(step)
        } else {
            step.words.clone()
        };
        let mut admitted = Step::from_words(words, self.secrets)?;
        admitted.timeout = step.timeout;
        Ok(admitted)
    }

    /// Accepting a page's `confirm()` presses a control that the page does not hold.
    pub fn check_dialog(&self, step: &Step, approved: &[String]) -> Result<()> {
        if self.guards_dialogs && step.command() == DIALOG && approved.is_empty() {
            return Err(
                Error::new(Code::ApprovalRequired, "accepting a dialog needs approval")
                    .with_control(DIALOG)
                    .caused_by(crate::error::Cause::NeedsApproval(DIALOG.into())),
            );
        }
        Ok(())
    }

    /// `None` for a step that only empties a field.
    pub fn typing(&self, step: &Step) -> Option<SecretEntryPolicy> {
        let text = match entered(step) {
            Some("") => return None,
            text => text.unwrap_or_default(),
        };
        let used: Vec<_> = self
            .secrets
            .placeholders()
            .filter(|placeholder| text.contains(placeholder))
            .collect();
        let is_password = |placeholder: &String| {
            let name = placeholder.to_uppercase();
            name.contains("PASSWORD")
                || name
                    .split(|sign: char| !sign.is_ascii_alphabetic())
                    .any(|word| PASSWORD_WORDS.contains(&word))
        };
        let text = match &used[..] {
            [] => EnteredText::Plain,
            [first, ..] => EnteredText::Secret {
                alone: first == text,
                password: used.iter().any(is_password),
            },
        };
        Some(SecretEntryPolicy {
            text,
            secret_origins: self.secret_origins.clone(),
        })
    }

    pub fn check_login(&self, origin: &str) -> Result<()> {
        SecretEntryPolicy {
            text: EnteredText::Plain,
            secret_origins: self.secret_origins.clone(),
        }
        .check_login(origin)
    }
}

/// A screenshot's words, with a size that every provider takes.
fn sized(step: &Step) -> Vec<String> {
    let mut words = step.words.clone();
    match step
        .arguments
        .iter()
        .find(|argument| argument.option.as_deref() == Some("max-size"))
    {
        Some(size)
            if size
                .value
                .parse()
                .is_ok_and(|side: u32| side <= LONGEST_SIDE) => {}
        Some(size) => {
            words[size.word] = words[size.word].replace(&size.value, &LONGEST_SIDE.to_string())
        }
        None => words.insert(1, format!("--max-size={LONGEST_SIDE}")),
    }
    words
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_default_rule_takes_whole_words() {
        let rule = regex::Regex::new(&format!("(?i){}", super::WEIGHTY)).unwrap();
        for name in [
            "Buy now",
            "Pay $5",
            "Place your order",
            "Complete order",
            "Delete row",
            "SEND",
            "Submit",
            "Yes, confirm",
        ] {
            assert!(rule.is_match(name), "{name}");
        }
        for name in [
            "Payment methods",
            "Sender",
            "Deleted items",
            "Order history",
            "Add to cart",
            "Sign in",
            "Search",
        ] {
            assert!(!rule.is_match(name), "{name}");
        }
    }
}
