//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::reply::{as_arguments, joined_text, text_of};
use super::{
    Image, Message, Model, Protocol, Reply, Stop, ToolCall, ToolResult, ToolSpec, Usage, unreadable,
};
use crate::error::Result;

pub const VERSION: &str = "2026-10-21";

/// The API requires a limit, and a model's thinking counts towards it.
const MAX_TOKENS: u32 = 8192;

pub struct Anthropic;

/// An empty text block is refused.
fn blocks(message: &Message) -> Vec<Value> {
    let image = |Image { media_type, base64 }: &Image| json!({"type": "image", "source": {"type": "base64", "media_type": media_type, "data": base64}});
    let text =
        (!message.text.trim().is_empty()).then(|| json!({"type": "text", "text": message.text}));
    message.images.iter().map(image).chain(text).collect()
}

impl Protocol for Anthropic {
    /// Sampling, `thinking` and `tool_choice` are left out: recent models refuse most values of them.
    fn request(&self, model: &Model, system: &str, tools: &[ToolSpec], history: &[Value]) -> Value {
        let max_tokens = model.max_tokens.unwrap_or(MAX_TOKENS);
        let mut request = json!({"model": model.name, "max_tokens": max_tokens, "system": system, "messages": history});
        if !tools.is_empty() {
            let tool = |tool: &ToolSpec| json!({"name": tool.name, "description": tool.description, "input_schema": tool.schema});
            request["tools"] = tools.iter().map(tool).collect();
            // More turns will follow, each of which repeats this one.
            request["cache_control"] = json!({"type": "ephemeral"});
        }
        request
    }

    fn user_turn(&self, results: &[ToolResult], message: &Message) -> Vec<Value> {
        let (mut content, mut after) = (Vec::new(), Vec::new());
        for ToolResult {
            call,
            failed,
            message,
        } in results
        {
            // A failed call's result takes only text.
            let (own, moved): (Vec<_>, Vec<_>) = blocks(message)
                .into_iter()
                .partition(|block| !failed || block["type"] == "text");
            content.push(json!({"type": "tool_result", "tool_use_id": call, "is_error": failed, "content": own}));
            after.extend(moved);
        }
        vec![json!({"role": "user", "content": ([content, after, blocks(message)].concat())})]
    }

    fn read(&self, body: Value, _: usize) -> Result<(Reply, Option<Value>)> {
        let mut content = body["content"]
            .as_array()
            .ok_or_else(|| unreadable("content"))?
            .clone();
        let text = joined_text(&content).trim().into();
        // The API may give a blank text block, and refuses to take one back.
        content
            .retain(|block| block["type"] != "text" || !text_of(&block["text"]).trim().is_empty());
        let call = |block: &Value| ToolCall {
            id: text_of(&block["id"]),
            name: text_of(&block["name"]),
            arguments: as_arguments(block["input"].clone()),
        };

        let stop = match body["stop_reason"]
            .as_str()
            .ok_or_else(|| unreadable("stop_reason"))?
        {
            "end_turn" | "tool_use" | "stop_sequence" => Stop::Finished,
            "pause_turn" => Stop::Paused,
            "schema_enforcement_failed" => Stop::Void,
            "max_tokens" => Stop::CutOff,
            "model_context_window_exceeded" => Stop::ContextFull,
            "refusal" => Stop::Refused,
            other => Stop::Unknown(other.into()),
        };
        if stop == Stop::Void {
            content.clear();
        }
        let calls = content
            .iter()
            .filter(|block| block["type"] == "tool_use")
            .map(call)
            .collect();
        let count = |name: &str| body["usage"][name].as_u64().unwrap_or(0);
        let inputs = [
            "input_tokens",
            "cache_creation_input_tokens",
            "cache_read_input_tokens",
        ]
        .map(count);
        let usage = Usage {
            input_tokens: inputs.into_iter().fold(0, u64::saturating_add),
            output_tokens: count("output_tokens"),
            cached_tokens: count("cache_read_input_tokens"),
        };
        let entry = (!content.is_empty()).then(|| json!({"role": "assistant", "content": content}));
        Ok((
            Reply {
                text,
                calls,
                stop,
                usage,
            },
            entry,
        ))
    }
}
