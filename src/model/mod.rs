//! Language models: which one to ask, and a conversation with it in one of three protocols.

mod anthropic;
mod choice;
mod client;
mod conversation;
mod errors;
mod history;
mod message;
mod openai;
mod picture;
mod protocol;
mod refusal;
mod reply;
mod responses;

pub use choice::{Choice, Provider, Variables, base_url};
pub use client::Model;
pub use conversation::Conversation;
pub use message::{Image, Message, ToolResult, ToolSpec};
pub use picture::{LONGEST_SIDE, PictureLimits};
pub use reply::{Reply, Stop, ToolCall, Usage};
