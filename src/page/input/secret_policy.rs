//! Limits where a model's text may go. A password field takes only a declared secret, and a secret
//! goes only to the origins that it is declared for.

use serde::Deserialize;

use crate::cdp::FrameId;
use crate::error::{Code, Error, Result, StopReason};
use crate::page::runtime::current_tab::CurrentTab;
use crate::page::target::element::Element;
use crate::security::{OriginPattern, OriginRules};

/// What one step may enter, and where.
#[derive(Clone, Debug)]
pub struct SecretEntryPolicy {
    pub text: TextOrigin,
    /// The origins that the declared secrets are for, or `None` if there are no secrets.
    pub secret_origins: Option<Vec<OriginPattern>>,
}

/// What the text of a step is made of.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum TextOrigin {
    /// The model wrote all of it.
    Plain,
    /// It has a secret in it.
    Secret {
        /// The text is the secret and nothing else.
        alone: bool,
        /// The secret belongs only in a password field.
        password: bool,
    },
}

/// The field that text would go into.
#[derive(Deserialize)]
struct Destination {
    password: bool,
    /// It takes the user name that goes with a password.
    user: bool,
    origin: String,
}

/// Where the focus of one document is.
#[derive(Deserialize)]
#[serde(untagged)]
enum Focus {
    Field(Destination),
    Frame { frame: FrameId },
}

impl SecretEntryPolicy {
    /// Fails unless there are secrets for a login form at this origin.
    pub fn check_login(&self, origin: &str) -> Result<()> {
        if self.has_secrets_for(origin) {
            return Ok(());
        }
        let error = if self.secret_origins.is_none() {
            login_needed(format!(
                "{origin} asks for a login, and no secret is declared"
            ))
        } else {
            login_needed(format!(
                "{origin} asks for a login, and the secrets are not for that origin"
            ))
            .hint("If the secrets are meant for that origin, name it with --secret-origin.")
        };
        Err(error.with_origin(origin))
    }

    /// Fails unless the text may go into the field that an element stands for.
    pub(super) fn check_field(&self, element: &Element<'_>) -> Result<()> {
        self.check(&element.call("fieldDestination", &[])?)
    }

    /// Fails unless the text may go to the focused element, in whichever frame that is.
    pub(super) fn check_focus(&self, tab: CurrentTab<'_>) -> Result<()> {
        tab.retry(|| {
            let mut document = tab.main_document()?;
            loop {
                document.adopt_frames()?;
                match document.call("focusDestination", ())? {
                    Focus::Field(field) => return self.check(&field),
                    Focus::Frame { frame } => document = tab.document(&frame)?,
                }
            }
        })
    }

    /// Fails unless the clipboard may be pasted at the focus. It could hold a copy of a secret.
    pub(super) fn check_paste(&self, tab: CurrentTab<'_>) -> Result<()> {
        if self.secret_origins.is_some() {
            let message = "pasting is not allowed while secrets are declared";
            return Err(Error::new(Code::PolicyDenied, message).hint("Use `fill`."));
        }
        self.check_focus(tab)
    }

    fn has_secrets_for(&self, origin: &str) -> bool {
        let allowed = self.secret_origins.clone().unwrap_or_default();
        if allowed.is_empty() || !origin.starts_with("http") {
            return false;
        }
        OriginRules {
            allowed,
            blocked: Vec::new(),
        }
        .allows(origin)
    }

    fn check(&self, field: &Destination) -> Result<()> {
        let origin = field.origin.as_str();
        if field.password || field.user {
            self.check_login(origin)?;
        }
        match self.text {
            TextOrigin::Plain | TextOrigin::Secret { alone: false, .. } if field.password => Err(
                login_needed("the model made up a password, which was not entered".into()),
            ),
            TextOrigin::Secret { .. } if !self.has_secrets_for(origin) => {
                let message = format!("a secret was not entered at {origin}");
                let remedy = "name the origin with --secret-origin";
                Err(secret_misplaced(&message, remedy).with_origin(origin))
            }
            TextOrigin::Secret { password: true, .. } if !field.password => Err(secret_misplaced(
                "a password was not entered, because the field is not a password field",
                "give the secret a name that does not mark it as a password",
            )),
            _ => Ok(()),
        }
    }
}

/// Returns the error that stops an agent at a login for which it has no secret.
pub fn login_needed(message: String) -> Error {
    Error::new(Code::PolicyDenied, message)
        .hint(
            "Declare the login with --secret NAME, or log in once with `browse profile create` and \
             give --profile.",
        )
        .stops_agent(StopReason::LoginNeeded)
}

fn secret_misplaced(message: &str, remedy: &str) -> Error {
    let hint =
        format!("A page may have asked the model for it. If it does belong there, {remedy}.");
    Error::new(Code::PolicyDenied, message)
        .hint(hint)
        .stops_agent(StopReason::SecretMisplaced)
}

/// Returns the origin of a password field that the tab shows, in any of its frames.
pub(super) fn login_origin(tab: CurrentTab<'_>) -> Option<String> {
    for document in tab.documents() {
        let origin = tab.in_frame(&document.frame, |document| document.call("loginOrigin", ()));
        if let Ok(Some(Some(origin))) = origin {
            return Some(origin);
        }
    }
    None
}
