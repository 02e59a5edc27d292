//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::errors::missing_in_reply;
use super::message::{Message, ToolResult, ToolSpec};
use super::picture::PictureLimits;
use super::protocol::{ParsedResponse, Prompt, Protocol, as_arguments, joined_text, text_of};
use super::reply::{Reply, Stop, ToolCall, Usage};
use crate::error::Result;

/// The value of the `anthropic-version` header.
pub const VERSION: &str = "2026-10-21";

/// The default limit on a reply. The API requires one, and a model's thinking counts towards it.
const DEFAULT_MAX_TOKENS: u32 = 8192;

/// The [`Protocol`] of the Messages API.
pub struct Anthropic;

impl Protocol for Anthropic {
    fn path(&self) -> &'static str {
        "v1/messages"
    }

    /// These are the limits of the models that take the smallest pictures.
    fn picture_limits(&self) -> PictureLimits {
        PictureLimits {
            short_side: f64::INFINITY,
            pixels: 1_150_000.0,
        }
    }

    /// Sampling parameters, `thinking` and `tool_choice` are left out, because recent models refuse
    /// most values of them.
    fn request(&self, prompt: &Prompt) -> Value {
        let mut request = json!({
            "model": prompt.model,
            "max_tokens": prompt.max_tokens.unwrap_or(DEFAULT_MAX_TOKENS),
            "system": prompt.system,
            "messages": prompt.history,
        });
        if !prompt.tools.is_empty() {
            request["tools"] = prompt.tools.iter().map(tool_definition).collect();
            // With tools, more requests will follow that repeat this one, so caching pays.
            request["cache_control"] = json!({"type": "ephemeral"});
        }
        request
    }

    fn user_turn(&self, results: &[ToolResult], message: &Message) -> Vec<Value> {
        let mut content = Vec::new();
        // The result of a failed call may hold only text, so its images follow the results.
        let mut moved_images = Vec::new();
        for result in results {
            let mut blocks = Vec::new();
            for block in content_blocks(&result.message) {
                if result.failed && block["type"] != "text" {
                    moved_images.push(block);
                } else {
                    blocks.push(block);
                }
            }
            content.push(json!({
                "type": "tool_result",
                "tool_use_id": result.call,
                "is_error": result.failed,
                "content": blocks,
            }));
        }
        content.extend(moved_images);
        content.extend(content_blocks(message));
        vec![json!({"role": "user", "content": content})]
    }

    fn parse_response(&self, body: Value, _: usize) -> Result<ParsedResponse> {
        let mut content = body["content"]
            .as_array()
            .ok_or_else(|| missing_in_reply("content"))?
            .clone();
        let text = joined_text(&content).trim().into();
        // The API may return a blank text block, but refuses one in the history.
        content
            .retain(|block| block["type"] != "text" || !text_of(&block["text"]).trim().is_empty());
        let reason = body["stop_reason"]
            .as_str()
            .ok_or_else(|| missing_in_reply("stop_reason"))?;
        let stop = parse_stop(reason);
        if stop == Stop::Void {
            content.clear();
        }
        let calls = content
            .iter()
            .filter(|block| block["type"] == "tool_use")
            .map(parse_call)
            .collect();
        let usage = parse_usage(&body["usage"]);
        Ok(ParsedResponse {
            reply: Reply {
                text,
                calls,
                stop,
                usage,
            },
            history_entries: Vec::from_iter(
                (!content.is_empty()).then(|| json!({"role": "assistant", "content": content})),
            ),
        })
    }

    fn remove_signed_thinking(&self, entries: &mut Vec<Value>) {
        entries.retain_mut(|entry| {
            let Value::Array(blocks) = &mut entry["content"] else {
                return true;
            };
            blocks.retain(|block| {
                block["type"] != "thinking" && block["type"] != "redacted_thinking"
            });
            !blocks.is_empty()
        });
    }
}

fn tool_definition(tool: &ToolSpec) -> Value {
    json!({"name": tool.name, "description": tool.description, "input_schema": tool.schema})
}

/// Returns a message's images and then its text. Blank text is left out, as the API refuses it.
fn content_blocks(message: &Message) -> Vec<Value> {
    let mut blocks = Vec::new();
    for image in &message.images {
        blocks.push(json!({
            "type": "image",
            "source": {"type": "base64", "media_type": image.media_type, "data": image.base64},
        }));
    }
    if !message.text.trim().is_empty() {
        blocks.push(json!({"type": "text", "text": message.text}));
    }
    blocks
}

fn parse_call(block: &Value) -> ToolCall {
    ToolCall {
        id: text_of(&block["id"]),
        name: text_of(&block["name"]),
        arguments: as_arguments(block["input"].clone()),
    }
}

fn parse_stop(reason: &str) -> Stop {
    match reason {
        "end_turn" | "tool_use" | "stop_sequence" => Stop::Finished,
        "pause_turn" => Stop::Paused,
        "schema_enforcement_failed" => Stop::Void,
        "max_tokens" => Stop::CutOff,
        "model_context_window_exceeded" => Stop::ContextFull,
        "refusal" => Stop::Refused,
        other => Stop::Unknown(other.into()),
    }
}

/// Reads the token counts. The API's `input_tokens` excludes the cache, and ours includes it.
fn parse_usage(usage: &Value) -> Usage {
    let count = |name: &str| usage[name].as_u64().unwrap_or(0);
    let cached_tokens = count("cache_read_input_tokens");
    Usage {
        input_tokens: count("input_tokens")
            .saturating_add(count("cache_creation_input_tokens"))
            .saturating_add(cached_tokens),
        output_tokens: count("output_tokens"),
        cached_tokens,
    }
}
