//! Language models: which one to ask, and a conversation with it in either of two protocols.

mod anthropic;
mod choice;
mod conversation;
mod openai;
mod reply;
mod transport;

use std::time::Duration;

pub use choice::{Choice, Variables};
pub use conversation::{Conversation, Image, Message, ToolResult, ToolSpec};
pub use reply::{Reply, Stop, ToolCall, Usage};
use serde_json::Value;
use url::Url;

use crate::error::{Code, Error, Result};
use crate::security::Mask;

/// No provider shrinks a picture of this size, which would shift its coordinates, or refuses many of them.
pub const LONGEST_SIDE: u32 = 1568;

/// A model that can be asked.
pub struct Model {
    protocol: &'static dyn Protocol,
    name: String,
    endpoint: Url,
    headers: Vec<(&'static str, String)>,
    max_tokens: Option<u32>,
    /// The limit on one reply, with its retries.
    pub timeout: Duration,
    mask: Mask,
}

/// How a provider spells a conversation.
trait Protocol: Sync {
    fn request(&self, model: &Model, system: &str, tools: &[ToolSpec], history: &[Value]) -> Value;

    /// The entries of the history that give the last turn's results, and then a message.
    fn user_turn(&self, results: &[ToolResult], message: &Message) -> Vec<Value>;

    /// Also gives the reply as an entry of the history, unless it is empty. `turn` counts the entries so far.
    fn read(&self, body: Value, turn: usize) -> Result<(Reply, Option<Value>)>;

    /// A field that would make a refused request acceptable.
    fn remedy(&self, _refusal: &Error) -> Option<(&'static str, Value)> {
        None
    }
}

fn failure(message: impl Into<String>) -> Error {
    Error::new(Code::ModelError, message)
}

fn unreadable(missing: &str) -> Error {
    failure(format!("the model's reply has no {missing}"))
        .hint("Check that --provider names the protocol that --model-url speaks.")
}
