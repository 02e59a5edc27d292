//! The interface between a conversation and a provider's JSON format.

use serde_json::{Map, Value};

use super::message::{Message, ToolResult, ToolSpec};
use super::picture::PictureLimits;
use super::reply::Reply;
use crate::error::Result;

/// The choices on which servers of one protocol differ.
#[derive(Clone, Copy, Default)]
pub(super) struct Spelling {
    /// Whether Chat Completions' limit on a reply is `max_tokens`, and not `max_completion_tokens`.
    /// OpenAI refuses the first for recent models. Ollama ignores the second, and Mistral refuses it.
    pub uses_max_tokens: bool,
    pub turns_reasoning_off: bool,
    pub omits_encrypted_reasoning: bool,
}

/// Everything that goes into one request to a model.
pub(super) struct Prompt<'a> {
    pub model: &'a str,
    pub max_tokens: Option<u32>,
    pub spelling: Spelling,
    pub system: &'a str,
    pub tools: &'a [ToolSpec],
    /// The messages so far, already in the provider's format.
    pub history: &'a [Value],
}

/// A response from a provider, once parsed.
pub(super) struct ParsedResponse {
    pub reply: Reply,
    /// The reply as it is sent back in later requests.
    pub history_entries: Vec<Value>,
}

/// Translates a conversation to and from one provider's JSON.
pub(super) trait Protocol: Sync {
    /// Returns the path of the endpoint, relative to the base URL.
    fn path(&self) -> &'static str;

    fn picture_limits(&self) -> PictureLimits;

    /// Returns the body of a request.
    fn request(&self, prompt: &Prompt) -> Value;

    /// Returns the history entries that hold the results of the last reply's tool calls, followed
    /// by a user message.
    fn user_turn(&self, results: &[ToolResult], message: &Message) -> Vec<Value>;

    /// Parses the body of a response. `reply_number` serves to make up unique call ids where a
    /// server gives none.
    fn parse_response(&self, body: Value, reply_number: usize) -> Result<ParsedResponse>;

    /// Removes from a reply's history entries the thinking that is signed together with all that
    /// came before it. The provider refuses it once an earlier turn has changed.
    fn remove_signed_thinking(&self, entries: &mut Vec<Value>);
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
