//! What a model answered, in terms that both protocols share.

use serde::Serialize;
use serde_json::{Map, Value};

use super::failure;
use crate::error::{Error, shorten};

pub struct Reply {
    pub text: String,
    pub calls: Vec<ToolCall>,
    pub stop: Stop,
    pub usage: Usage,
}

pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// The error says what is wrong with them.
    pub arguments: Result<Map<String, Value>, String>,
}

#[derive(Debug, PartialEq)]
pub enum Stop {
    /// The reply is whole, with or without calls.
    Finished,
    /// The provider wants to be asked again, with nothing added.
    Paused,
    /// The provider says to throw the reply away. It has no calls, and is not in the history.
    Void,
    CutOff,
    ContextFull,
    Refused,
    Unknown(String),
}

#[derive(Clone, Copy, Default, Serialize)]
pub struct Usage {
    /// With the cached ones.
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub cached_tokens: u64,
}

impl Usage {
    pub fn add(&mut self, more: Self) {
        self.input_tokens = self.input_tokens.saturating_add(more.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(more.output_tokens);
        self.cached_tokens = self.cached_tokens.saturating_add(more.cached_tokens);
    }
}

impl Reply {
    /// The error for a reply that is of no use, with whatever the model did say.
    pub fn rejected(&self) -> Error {
        let error = match &self.stop {
            Stop::CutOff => failure("the model's reply was cut off")
                .hint("Raise --model-max-tokens, or the size of a local server's context."),
            Stop::ContextFull => failure("the model's context is full")
                .hint("Lower --max-chars, or do less in one call."),
            Stop::Refused => {
                failure("the model refused").hint("Reword the request, or use another model.")
            }
            Stop::Unknown(reason) => failure(format!(
                "the model stopped with {:?}, so its reply may be partial",
                shorten(reason, 80)
            ))
            .hint("Try again, or use another model."),
            Stop::Finished | Stop::Paused | Stop::Void => {
                failure("the model gave no answer").hint("Try again, or use another model.")
            }
        };
        if self.text.is_empty() {
            error
        } else {
            error.with_said(shorten(&self.text, 4000))
        }
    }
}

pub(super) fn as_arguments(value: Value) -> Result<Map<String, Value>, String> {
    match value {
        Value::Object(arguments) => Ok(arguments),
        Value::Null => Ok(Map::new()),
        _ => Err("the arguments are not a JSON object".into()),
    }
}

pub(super) fn text_of(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

/// The text blocks among others.
pub(super) fn joined_text(blocks: &[Value]) -> String {
    blocks
        .iter()
        .filter(|block| block["type"] == "text")
        .map(|block| text_of(&block["text"]))
        .collect()
}
