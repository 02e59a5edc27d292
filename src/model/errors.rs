//! Constructors for `MODEL_ERROR`.

use crate::error::{Code, Error};

/// Returns a `MODEL_ERROR` with this message.
pub(super) fn failure(message: impl Into<String>) -> Error {
    Error::new(Code::ModelError, message)
}

/// Returns the error for a reply that lacks a part that its protocol requires.
pub(super) fn missing_in_reply(part: &str) -> Error {
    failure(format!("the model's reply has no {part}"))
        .hint("Check that --provider names the protocol that --model-url speaks.")
}
