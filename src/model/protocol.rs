//! The interface between a conversation and a provider's JSON format.

use serde_json::{Map, Value};

use super::message::{Message, ToolResult, ToolSpec};
use super::reply::Reply;
use crate::error::{Error, Result};

/// Everything that goes into one request to a model.
pub(super) struct Prompt<'a> {
    pub model: &'a str,
    pub max_tokens: Option<u32>,
    pub system: &'a str,
    pub tools: &'a [ToolSpec],
    /// The messages so far, already in the provider's format.
    pub history: &'a [Value],
}

/// A response from a provider, once parsed.
pub(super) struct ParsedResponse {
    pub reply: Reply,
    /// The reply as a message of the history, or `None` if there is nothing to send back.
    pub history_entry: Option<Value>,
}

/// Translates a conversation to and from one provider's JSON.
pub(super) trait Protocol: Sync {
    /// Returns the body of a request.
    fn request(&self, prompt: &Prompt) -> Value;

    /// Returns the history entries that hold the results of the last reply's tool calls, followed
    /// by a user message.
    fn user_turn(&self, results: &[ToolResult], message: &Message) -> Vec<Value>;

    /// Parses the body of a response. `history_length` serves to make up unique call ids where a
    /// server gives none.
    fn parse_response(&self, body: Value, history_length: usize) -> Result<ParsedResponse>;

    /// Returns the name and value of a field that would make a refused request acceptable.
    fn corrective_field(&self, _refusal: &Error) -> Option<(&'static str, Value)> {
        None
    }
}

/// Returns a tool call's arguments as an object. Null stands for no arguments.
pub(super) fn as_arguments(value: Value) -> Result<Map<String, Value>, String> {
    match value {
        Value::Object(arguments) => Ok(arguments),
        Value::Null => Ok(Map::new()),
        _ => Err("the arguments are not a JSON object".into()),
    }
}

/// Returns a JSON string's text, or an empty string for any other value.
pub(super) fn text_of(value: &Value) -> String {
    value.as_str().unwrap_or_default().into()
}

/// Concatenates the content blocks that are text.
pub(super) fn joined_text(blocks: &[Value]) -> String {
    blocks
        .iter()
        .filter(|block| block["type"] == "text")
        .map(|block| text_of(&block["text"]))
        .collect()
}
