//! What a model answered, in terms that all protocols share.

use serde::Serialize;
use serde_json::{Map, Value};

use super::errors::failure;
use crate::error::{Error, shorten};

/// One reply of a model.
pub struct Reply {
    pub text: String,
    pub calls: Vec<ToolCall>,
    pub stop: Stop,
    pub usage: Usage,
}

/// A model's request to run a tool.
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// The arguments, or an explanation of why they cannot be read.
    pub arguments: Result<Map<String, Value>, String>,
}

/// Why the model stopped generating.
#[derive(Debug, PartialEq)]
pub enum Stop {
    /// The reply is complete, with or without tool calls.
    Finished,
    /// The provider wants to be asked again, with nothing added.
    Paused,
    /// The provider says to discard the reply. It has no calls, and is not in the history.
    Void,
    /// The reply reached the limit on output tokens.
    CutOff,
    /// The conversation does not fit in the model's context window.
    ContextFull,
    /// The model or a content filter declined to answer.
    Refused,
    /// A reason that is not known here, in the provider's own word.
    Unknown(String),
}

/// The tokens that one or more requests used.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Usage {
    /// All input tokens, including `cached_tokens`.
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
    /// Returns the error for a reply that cannot be used, with any text that the model did give.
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
            Stop::Void => failure("the provider discarded the model's reply as malformed")
                .hint("Try again, or use another model."),
            Stop::Finished | Stop::Paused => {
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
