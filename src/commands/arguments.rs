//! The types of arguments that need special care.
//!
//! A command says what an argument is by the type of its field. The parser looks that type up in
//! the clap definition, so an argument is recognised wherever it stands among the words. Traces,
//! recordings, the agent's guard and workflow templates all go by the resulting [`ArgumentKind`].

use std::any::TypeId;
use std::ops::Deref;
use std::path::PathBuf;
use std::str::FromStr;

use serde_json::{Map, Value};

use super::secrets::PLACEHOLDER;
use crate::page::Schema;
use crate::page::{Address, Chord, Header, Key, Target};
pub use crate::security::EnteredText;
use crate::security::Sensitivity;

macro_rules! text_types {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $name(String);

        impl From<String> for $name {
            fn from(text: String) -> Self {
                Self(text)
            }
        }

        impl Deref for $name {
            type Target = String;

            fn deref(&self) -> &String {
                &self.0
            }
        }
    )*};
}

text_types! {
    /// An option of a list, or words to select. A trace shows it only with `--values`.
    Choice;
    /// A password. No trace or recording holds it.
    Password;
    /// A value that may be a token, such as a cookie's. No trace or recording holds it.
    Credential;
    /// JavaScript. A workflow's template puts values into it as literals, never as code.
    Script;
}

/// HTTP headers, written as a JSON object. They are treated as a [`Credential`].
#[derive(Clone, Debug)]
pub struct Headers(pub Vec<Header>);

impl FromStr for Headers {
    type Err = String;

    fn from_str(json: &str) -> Result<Self, String> {
        let fields: Map<String, Value> = serde_json::from_str(json)
            .map_err(|_| "expected a JSON object, such as {\"X-Team\":\"blue\"}")?;
        let mut headers = Vec::new();
        for (name, value) in &fields {
            headers.push(match value {
                Value::String(text) => Header::new(name, text)?,
                other => Header::new(name, &other.to_string())?,
            });
        }
        Ok(Self(headers))
    }
}

/// What an argument is, going by the type of its field.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ArgumentKind {
    Target,
    Address,
    /// A file that the command reads or writes.
    Path,
    Script,
    EnteredText,
    Choice,
    /// A key or a chord.
    Key,
    Password,
    Credential,
    /// A plain `String`, which is safe to show.
    Text,
    /// A number, a switch, a pattern or any other parsed value.
    Other,
}

pub(super) fn takes<T: 'static>(argument: &clap::Arg) -> bool {
    argument.get_value_parser().type_id() == TypeId::of::<T>()
}

/// Returns true if the argument's value is JSON, which a tool call may pass unquoted.
pub fn takes_json(argument: &clap::Arg) -> bool {
    takes::<Schema>(argument) || takes::<Headers>(argument)
}

impl ArgumentKind {
    pub fn of(argument: &clap::Arg) -> Self {
        let kinds = [
            (TypeId::of::<Target>(), Self::Target),
            (TypeId::of::<Address>(), Self::Address),
            (TypeId::of::<PathBuf>(), Self::Path),
            (TypeId::of::<Script>(), Self::Script),
            (TypeId::of::<EnteredText>(), Self::EnteredText),
            (TypeId::of::<Choice>(), Self::Choice),
            (TypeId::of::<Key>(), Self::Key),
            (TypeId::of::<Chord>(), Self::Key),
            (TypeId::of::<Password>(), Self::Password),
            (TypeId::of::<Credential>(), Self::Credential),
            (TypeId::of::<Headers>(), Self::Credential),
            (TypeId::of::<String>(), Self::Text),
        ];
        let parsed_type = argument.get_value_parser().type_id();
        kinds
            .into_iter()
            .find(|(id, _)| parsed_type == *id)
            .map_or(Self::Other, |(_, kind)| kind)
    }
}

/// One argument of a parsed step.
#[derive(Clone, Debug)]
pub struct Argument {
    /// The option's long name, or `None` for a positional argument.
    pub option: Option<String>,
    pub kind: ArgumentKind,
    /// The value as the caller wrote it, with placeholders. It is empty for a switch.
    pub value: String,
    /// The value that the command received, with secrets filled in.
    pub expanded: String,
    /// The index of the step's word that ends with the value.
    pub word: usize,
}

impl Argument {
    pub fn has_secret(&self) -> bool {
        self.value.contains(PLACEHOLDER)
    }

    pub fn sensitivity(&self) -> Sensitivity {
        match self.kind {
            ArgumentKind::Password | ArgumentKind::Credential => Sensitivity::Credential,
            ArgumentKind::EnteredText | ArgumentKind::Choice => Sensitivity::Entered,
            ArgumentKind::Address => Sensitivity::Url,
            // A run of single characters spells out a text, while Enter or Control+a reveals none.
            ArgumentKind::Key if self.value.trim_start_matches("Shift+").chars().count() == 1 => {
                Sensitivity::Entered
            }
            ArgumentKind::Key
            | ArgumentKind::Target
            | ArgumentKind::Path
            | ArgumentKind::Script
            | ArgumentKind::Text
            | ArgumentKind::Other => Sensitivity::Plain,
        }
    }
}

/// Parses a number that is neither NaN nor infinite.
pub fn finite(text: &str) -> Result<f64, String> {
    match text.parse::<f64>() {
        Ok(number) if number.is_finite() => Ok(number),
        _ => Err("expected a number".into()),
    }
}

/// Trims a text and turns each run of white space into one space, as comparisons of text do.
pub fn collapse_whitespace(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}
