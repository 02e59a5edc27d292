//! Where a model's text may go: a password field takes only a secret, and a secret goes only to its own site.

use serde::Deserialize;

use crate::error::{Code, Error, Result};
use crate::page::{Element, Page};
use crate::security::{OriginPattern, OriginRules};

/// What one step may enter.
#[derive(Clone, Debug)]
pub struct SecretEntryPolicy {
    pub text: EnteredText,
    /// The origins that the declared secrets are for. `None`: there are no secrets.
    pub secret_origins: Option<Vec<OriginPattern>>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum EnteredText {
    /// The model's own.
    Plain,
    /// It has a secret in it. `alone`: and nothing else. `password`: one that belongs only in a password field.
    Secret { alone: bool, password: bool },
}

/// What `typing.js` gives.
#[derive(Deserialize)]
#[serde(untagged)]
enum Destination {
    Field(Field),
    Frame { frame: String },
}

#[derive(Deserialize)]
struct Field {
    password: bool,
    /// It takes the name that goes with a password.
    user: bool,
    origin: String,
}

impl SecretEntryPolicy {
    fn covers(&self, origin: &str) -> bool {
        let allowed = self.secret_origins.clone().unwrap_or_default();
        origin.starts_with("http")
            && !allowed.is_empty()
            && OriginRules {
                allowed,
                blocked: Vec::new(),
            }
            .allows(origin)
    }

    /// The stop at a login form of this origin, unless the secrets cover it.
    pub fn check_login(&self, origin: &str) -> Result<()> {
        let error = match &self.secret_origins {
            _ if self.covers(origin) => return Ok(()),
            None => login_needed(format!(
                "{origin} asks for a login, and no secret is declared"
            )),
            Some(_) => login_needed(format!(
                "{origin} asks for a login, and the secrets are not for that origin"
            ))
            .hint("If they are, name it with --secret-origin."),
        };
        Err(error.with_origin(origin))
    }

    fn check(
        &self,
        Field {
            password,
            user,
            origin,
        }: &Field,
    ) -> Result<()> {
        if *password || *user {
            self.check_login(origin)?;
        }
        let misplaced = |message: String| {
            Error::new(Code::PolicyDenied, message)
                .stops_agent(crate::error::StopReason::SecretMisplaced)
        };
        match self.text {
            EnteredText::Plain | EnteredText::Secret { alone: false, .. } if *password => {
                Err(login_needed("the model made up a password, which was not entered".into()))
            }
            EnteredText::Secret { .. } if !self.covers(origin) => Err(misplaced(format!("a secret was not entered at {origin}"))
                .hint("A page may have asked the model for it. If it does belong there, name the origin with --secret-origin.")
                .with_origin(origin.as_str())),
            EnteredText::Secret { password: true, .. } if !password => {
                Err(misplaced("a password was not entered in a field that is no password field".into())
                    .hint("A page may have asked the model for it. If it does belong there, give the secret another name."))
            }
            _ => Ok(()),
        }
    }
}

pub fn login_needed(message: String) -> Error {
    Error::new(Code::PolicyDenied, message)
        .hint("Declare the login with --secret NAME, or log in once with `browse profile create` and give --profile.")
        .stops_agent(crate::error::StopReason::LoginNeeded)
}

impl Page<'_> {
    /// Before a field is given text, which a script may set without any key.
    pub(in crate::page) fn approve_field(&self, element: &Element<'_>) -> Result<()> {
        self.tabs
            .config
            .confirm
            .typing
            .as_ref()
            .map_or(Ok(()), |typing| {
                typing.check(&element.call("fieldDestination", &[])?)
            })
    }

    /// Before text is sent to wherever the focus is.
    pub(in crate::page) fn approve_text(&self) -> Result<()> {
        let Some(typing) = &self.tabs.config.confirm.typing else {
            return Ok(());
        };
        self.retry(|| {
            let mut document = self.main_document()?;
            loop {
                document.adopt_frames()?;
                match document.call("focusDestination", ())? {
                    Destination::Field(field) => return typing.check(&field),
                    Destination::Frame { frame } => document = self.document(&frame)?,
                }
            }
        })
    }

    pub(in crate::page) fn approve_paste(&self) -> Result<()> {
        if self
            .tabs
            .config
            .confirm
            .typing
            .as_ref()
            .is_some_and(|typing| typing.secret_origins.is_some())
        {
            return Err(Error::new(
                Code::PolicyDenied,
                "nothing is pasted while secrets are declared",
            )
            .hint("Use `fill`."));
        }
        self.approve_text()
    }

    /// The origin of a password field that the page shows, in any frame.
    pub fn login_origin(&self) -> Option<String> {
        let shown = |frame: &str| {
            self.in_frame(frame, |document| {
                document.call::<Option<String>>("loginOrigin", ())
            })
            .ok()??
        };
        self.documents()
            .iter()
            .find_map(|document| shown(&document.frame))
    }
}
