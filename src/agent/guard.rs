//! The rules that hold for a model's steps, on top of the caller's guardrails.
//!
//! A page can talk a model into anything, so the model is trusted with neither secrets nor
//! irreversible actions. It names a secret by its placeholder, and the value is put in only after
//! the step has passed these rules. The page layer then checks the field that would receive it,
//! against the step's [`SecretEntryPolicy`].

use regex::RegexBuilder;

use crate::commands::{Effect, Input, Secrets, Step};
use crate::config::Settings;
use crate::error::{Cause, Code, Error, Result};
use crate::model::LONGEST_SIDE;
use crate::page::{SecretEntryPolicy, TextOrigin, login_needed};
use crate::security::OriginPattern;

/// Matches the names of controls whose effect is hard to undo.
const IRREVERSIBLE_CONTROLS: &str = concat!(
    r"\b(buy|purchase|pay|donate|delete|remove|erase|send|submit|confirm",
    r"|(order|book) now|(place|complete|make)( \w+)? (order|payment|booking))\b",
);

/// The name that `--approve` takes for the OK button of a page's dialog.
const DIALOG_CONTROL: &str = "dialog accept";

/// Besides "PASSWORD" anywhere in it, these whole words in a secret's name mark it as a password.
const PASSWORD_WORDS: [&str; 5] = ["PASSPHRASE", "PASSWD", "PASS", "PWD", "PW"];

pub struct Guard<'a> {
    secrets: &'a Secrets,
    /// Where secrets may be entered. `None` if there are no secrets.
    secret_origins: Option<Vec<OriginPattern>>,
    dialogs_need_approval: bool,
}

/// A model's step that has passed the guard.
pub struct AdmittedStep {
    /// The step to run, with the values of its secrets.
    pub step: Step,
    /// What the page must check before the step enters text. `None` if it only empties a field.
    pub secret_policy: Option<SecretEntryPolicy>,
    /// Whether the model marked the step as optional. `step` itself never is, because the engine
    /// would then hide a failure that has to end the run.
    pub optional: bool,
}

impl<'a> Guard<'a> {
    pub fn new(secrets: &'a Secrets, secret_origins: Vec<OriginPattern>) -> Self {
        let has_secrets = secrets.placeholders().next().is_some();
        Self {
            secrets,
            secret_origins: has_secrets.then_some(secret_origins),
            dialogs_need_approval: false,
        }
    }

    /// Makes irreversible controls need approval, by adding a rule to `--confirm`. Accepting a
    /// dialog needs it too.
    pub fn require_default_approvals(&mut self, settings: &mut Settings) -> Result<()> {
        let rule = RegexBuilder::new(IRREVERSIBLE_CONTROLS)
            .case_insensitive(true)
            .build()
            .map_err(|cause| Error::new(Code::Internal, cause.to_string()))?;
        settings.policy.confirm.push(rule);
        self.dialogs_need_approval = !settings
            .policy
            .approve
            .iter()
            .any(|name| name == DIALOG_CONTROL);
        Ok(())
    }

    /// Returns the secrets with each one's placeholder for its value. A model's steps are parsed
    /// with these, so that no error can quote a real one.
    pub fn withheld_secrets(&self) -> Secrets {
        self.secrets.withheld()
    }

    /// Checks a step that was parsed with [`Self::withheld_secrets`], and prepares it to run.
    pub fn admit(&self, proposed: &Step) -> Result<AdmittedStep> {
        self.check(proposed)?;
        let mut step = proposed
            .with_image_limit(LONGEST_SIDE)?
            .with_secrets(self.secrets)?;
        step.id = None;
        step.optional = false;
        step.default = None;
        Ok(AdmittedStep {
            step,
            secret_policy: self.secret_policy(proposed),
            optional: proposed.optional,
        })
    }

    fn check(&self, step: &Step) -> Result<()> {
        let traits = step.traits();
        if step.has_secret_outside_typed_text() {
            return Err(denied(
                "a secret can only be the text of `fill` or `type`",
                "To name an element, use its ref.",
            ));
        }
        let url_has_password = traits
            .address()
            .is_some_and(|url| url.0.password().is_some());
        if matches!(traits.input, Input::Login) || url_has_password {
            return Err(login_needed(
                "the model made up a password, which was not sent".into(),
            ));
        }
        if runs_script(step) && self.secret_origins.is_some() {
            return Err(denied(
                "scripts are not allowed while secrets are declared",
                "Use the other steps.",
            ));
        }
        if traits.question().is_some() {
            return Err(denied(
                "`analyze` would ask another model",
                "Use `snapshot` or `screenshot`.",
            ));
        }
        // Enter may need approval. The step is then run again, which would type the text twice.
        if matches!(traits.input, Input::Keystrokes { .. })
            && traits
                .typed_text()
                .is_some_and(|text| text.contains(['\r', '\n']))
        {
            return Err(denied(
                "`type` takes one line",
                "Use `fill` for several, or `press Enter` after it.",
            ));
        }
        Ok(())
    }

    /// Asks for approval of a step that accepts a dialog. `--confirm` cannot do that, because the
    /// dialog's button is not in the page. `approved` is what has been approved for this step.
    pub fn check_dialog(&self, step: &Step, approved: &[String]) -> Result<()> {
        let accepts_dialog = step.traits().effect == Effect::AcceptsDialog;
        if self.dialogs_need_approval && accepts_dialog && approved.is_empty() {
            return Err(
                Error::new(Code::ApprovalRequired, "accepting a dialog needs approval")
                    .with_control(DIALOG_CONTROL)
                    .caused_by(Cause::NeedsApproval(DIALOG_CONTROL.into())),
            );
        }
        Ok(())
    }

    /// Fails if the model has no secret that it may enter in a login form at `origin`.
    pub fn check_login(&self, origin: &str) -> Result<()> {
        self.policy_for(TextOrigin::Plain).check_login(origin)
    }

    /// Classifies the text of a step whose secrets are still placeholders. A step without text gets
    /// a policy too, because a key press can enter a character.
    fn secret_policy(&self, step: &Step) -> Option<SecretEntryPolicy> {
        let text = match step.traits().typed_text() {
            Some("") => return None,
            text => text.unwrap_or_default(),
        };
        let used: Vec<_> = self
            .secrets
            .placeholders()
            .filter(|placeholder| text.contains(placeholder))
            .collect();
        let kind = match used.first() {
            None => TextOrigin::Plain,
            Some(first) => TextOrigin::Secret {
                alone: first == text,
                password: used.iter().any(|placeholder| names_password(placeholder)),
            },
        };
        Some(self.policy_for(kind))
    }

    fn policy_for(&self, text: TextOrigin) -> SecretEntryPolicy {
        SecretEntryPolicy {
            text,
            secret_origins: self.secret_origins.clone(),
        }
    }
}

/// Returns true if the step runs the model's code in the page, as a script or a `javascript:` URL.
pub fn runs_script(step: &Step) -> bool {
    let traits = step.traits();
    traits.runs_script() || traits.address().is_some_and(|address| address.is_script())
}

pub fn denied(message: &str, hint: &str) -> Error {
    Error::new(Code::PolicyDenied, message).hint(hint)
}

fn names_password(placeholder: &str) -> bool {
    let name = placeholder.to_uppercase();
    let mut words = name.split(|c: char| !c.is_ascii_alphabetic());
    name.contains("PASSWORD") || words.any(|word| PASSWORD_WORDS.contains(&word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_rule_takes_whole_words() {
        let rule = regex::Regex::new(&format!("(?i){IRREVERSIBLE_CONTROLS}")).unwrap();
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

    fn admit(line: &str) -> Result<AdmittedStep> {
        let secrets = serde_json::from_str(r#"{"SITE_PW": "hunter2"}"#).unwrap();
        let guard = Guard::new(&secrets, Vec::new());
        guard.admit(&Step::from_line(line, &secrets.withheld()).unwrap())
    }

    #[test]
    fn a_secret_gets_its_value_only_once_it_is_admitted() {
        let admitted = admit("fill #a {{secret.SITE_PW}}").unwrap();
        assert_eq!(admitted.step.traits().typed_text(), Some("hunter2"));
        assert!(matches!(
            admitted.secret_policy.unwrap().text,
            TextOrigin::Secret {
                alone: true,
                password: true
            }
        ));
        assert!(admit("fill #a ''").unwrap().secret_policy.is_none());
    }

    #[test]
    fn a_step_that_could_leak_a_secret_is_refused() {
        for line in [
            "fill {{secret.SITE_PW}} a",
            "select #a {{secret.SITE_PW}}",
            "eval 1",
            "wait --fn 1",
            "open javascript:alert(1)",
        ] {
            assert_eq!(
                admit(line).err().map(|error| error.code),
                Some(Code::PolicyDenied),
                "{line}"
            );
        }
    }
}
