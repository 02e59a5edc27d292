//! Reads a provider's report of a failure: its status, its reason, and what could mend it.
//!
//! A gateway that has sent its headers before the model fails reports the failure under status 200,
//! so the body has the last word. Servers agree on few codes, so some complaints are known only by
//! their wording.

use serde_json::Value;

use crate::error::Error;

/// Phrases by which servers say that a request does not fit in the model's context.
const TOO_LONG: [&str; 10] = [
    "context_length_exceeded",
    "context length",
    "context window",
    "context size",
    "context limit",
    "prompt is too long",
    "input is too long",
    "maximum prompt length",
    "input token count",
    "too many images",
];

/// Phrases by which servers say that they do not take a field.
const UNSUPPORTED: [&str; 6] = [
    "unsupported",
    "not supported",
    "not permitted",
    "unrecognized",
    "unknown",
    "unexpected",
];

/// A reason for a refusal that a different request may avoid.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Complaint {
    /// The model takes tools in Chat Completions only with reasoning off, if at all.
    ToolsWithReasoning,
    /// The model is served only by the Responses API.
    NeedsResponses,
    /// The server has no such endpoint.
    NotFound,
    /// The server knows the limit on a reply by its other name.
    TokenLimitField,
    /// The model has no reasoning that could be returned.
    EncryptedReasoning,
    TooLong,
}

/// A request that has failed for good.
pub(super) struct FailedRequest {
    pub error: Error,
    pub complaint: Option<Complaint>,
}

impl From<Error> for Box<FailedRequest> {
    fn from(error: Error) -> Self {
        Box::new(FailedRequest {
            error,
            complaint: None,
        })
    }
}

/// A failure as a provider reported it.
pub(super) struct Refusal {
    /// The HTTP status, or the one that an error inside a successful response stands for.
    pub status: u16,
    /// The provider's words. They may quote a secret.
    pub reason: String,
    pub param: Option<String>,
    /// The provider's name for the kind of error, or nothing.
    code: String,
}

impl Refusal {
    /// Returns the failure that a response reports, or `None` if it is a reply. `body` is null if
    /// `text` is not JSON.
    pub fn read(http_status: u16, body: &Value, text: &str) -> Option<Self> {
        let is_success = (200..300).contains(&http_status);
        let error = find_error(body);
        if is_success && error.is_none() && body.is_object() {
            return None;
        }
        let error = error.unwrap_or(body);
        let code = [&error["code"], &error["type"]];
        let code = code.into_iter().find_map(Value::as_str).unwrap_or_default();
        let mut refusal = Self {
            status: http_status,
            reason: reason_of(error).unwrap_or_else(|| text.into()),
            param: error["param"].as_str().map(String::from),
            code: code.into(),
        };
        if is_success {
            let text = text.trim();
            if body.is_null() && (text.is_empty() || text.starts_with('{')) {
                refusal.status = 502;
                refusal.reason = "the reply ends before it is complete".into();
            } else if let Some(status) = inner_status(error, code) {
                refusal.status = status;
            }
        }
        Some(refusal)
    }

    /// Returns true if the same request may succeed later.
    pub fn is_transient(&self) -> bool {
        match self.code.as_str() {
            "insufficient_quota" => false,
            // The model wrote a call that the server could not parse.
            "tool_use_failed" => true,
            _ => matches!(self.status, 408 | 409 | 429 | 500..),
        }
    }

    pub fn complaint(&self) -> Option<Complaint> {
        let param = self.param.as_deref().unwrap_or_default();
        let words = format!("{} {param} {}", self.code, self.reason).to_lowercase();
        let says = |phrases: &[&str]| phrases.iter().any(|phrase| words.contains(phrase));
        if matches!(self.status, 401 | 402 | 403 | 429) {
            None
        } else if self.status == 413 || says(&TOO_LONG) {
            Some(Complaint::TooLong)
        } else if matches!(self.status, 500 | 502..) {
            None
        } else if says(&["reasoning_effort"]) {
            Some(Complaint::ToolsWithReasoning)
        } else if says(&["/responses", "responses api", "unsupported_api_for_model"]) {
            Some(Complaint::NeedsResponses)
        } else if matches!(self.status, 404 | 405 | 501) {
            Some(Complaint::NotFound)
        } else if says(&["max_tokens", "max_completion_tokens"]) && says(&UNSUPPORTED) {
            Some(Complaint::TokenLimitField)
        } else if param == "include" {
            Some(Complaint::EncryptedReasoning)
        } else {
            None
        }
    }
}

/// Returns the part of a body that describes an error, if there is one.
fn find_error(body: &Value) -> Option<&Value> {
    let choice = &body["choices"][0];
    let is_filled = |error: &&Value| match error {
        Value::String(text) => !text.is_empty(),
        Value::Object(fields) => fields.values().any(|value| !value.is_null()),
        _ => false,
    };
    // Gemini wraps its error in a list.
    let places = [&body["error"], &body[0]["error"], &choice["error"]];
    if let Some(error) = places.into_iter().find(is_filled) {
        Some(error)
    } else if choice["finish_reason"] == "error" {
        Some(choice)
    } else {
        (body["object"] == "error" || body["status"] == "failed").then_some(body)
    }
}

/// Returns an error's message. OpenRouter's own says little, and has the cause in `metadata.raw`.
fn reason_of(error: &Value) -> Option<String> {
    if error["finish_reason"] == "error" {
        let native = error["native_finish_reason"].as_str().unwrap_or("error");
        return Some(format!("the model stopped with {native:?}"));
    }
    let mut reason = match (error, &error["message"]) {
        (Value::String(text), _) | (_, Value::String(text)) => text.clone(),
        _ => return None,
    };
    let metadata = &error["metadata"];
    if let Some(provider) = metadata["provider_name"].as_str() {
        reason += &format!(" ({provider})");
    }
    let raw = match &metadata["raw"] {
        Value::Null => return Some(reason),
        Value::String(text) => serde_json::from_str(text).unwrap_or_else(|_| text.as_str().into()),
        raw => raw.clone(),
    };
    let cause = reason_of(find_error(&raw).unwrap_or(&raw)).unwrap_or_else(|| raw.to_string());
    Some(format!("{reason}: {cause}"))
}

/// Returns the HTTP status that an error inside a successful response stands for.
fn inner_status(error: &Value, code: &str) -> Option<u16> {
    let numbers = [&error["code"], &error["status"]].map(Value::as_u64);
    for number in numbers.into_iter().chain([code.parse().ok()]).flatten() {
        if (400..600).contains(&number) {
            return Some(number as u16);
        }
    }
    match code {
        "rate_limit_exceeded" | "rate_limit_error" | "insufficient_quota" => Some(429),
        "server_error" | "api_error" | "overloaded_error" | "timeout_error" => Some(502),
        "authentication_error" | "invalid_api_key" => Some(401),
        _ if error["finish_reason"] == "error" => Some(502),
        "" => None,
        _ => Some(400),
    }
}
