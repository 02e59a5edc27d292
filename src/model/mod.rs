//! Language models: which one to ask, and a conversation with it in either of two protocols.

mod anthropic;
mod choice;
mod client;
mod conversation;
mod errors;
mod message;
mod openai;
mod protocol;
mod reply;

pub use choice::{Choice, Provider, Variables, base_url};
pub use client::Model;
pub use conversation::Conversation;
pub use message::{Image, LONGEST_SIDE, Message, ToolResult, ToolSpec};
pub use reply::{Reply, Stop, ToolCall, Usage};
