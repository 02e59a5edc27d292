//! OpenAI's Responses API. Some of its models take tools only here.
//!
//! Nothing is stored on the server, so each request has the whole history. The model's reasoning
//! comes back encrypted, and is sent again as it came.

use serde_json::{Value, json};

use super::errors::missing_in_reply;
use super::message::{Message, ToolResult, ToolSpec};
use super::openai::{PICTURE_LIMITS, parse_arguments, user_content};
use super::picture::PictureLimits;
use super::protocol::{ParsedResponse, Prompt, Protocol, text_of};
use super::reply::{Reply, Stop, ToolCall, Usage};
use crate::error::Result;

/// The [`Protocol`] of the Responses API.
pub struct Responses;

impl Protocol for Responses {
    fn path(&self) -> &'static str {
        "responses"
    }

    fn picture_limits(&self) -> PictureLimits {
        PICTURE_LIMITS
    }

    fn request(&self, prompt: &Prompt) -> Value {
        let mut request = json!({
            "model": prompt.model,
            "instructions": prompt.system,
            "input": prompt.history,
            "store": false,
        });
        if let Some(max_tokens) = prompt.max_tokens {
            request["max_output_tokens"] = max_tokens.into();
        }
        if !prompt.tools.is_empty() {
            request["tools"] = prompt.tools.iter().map(tool_definition).collect();
            if !prompt.spelling.omits_encrypted_reasoning {
                request["include"] = json!(["reasoning.encrypted_content"]);
            }
        }
        request
    }

    fn user_turn(&self, results: &[ToolResult], message: &Message) -> Vec<Value> {
        let mut entries = Vec::new();
        for result in results {
            entries.push(json!({
                "type": "function_call_output",
                "call_id": result.call,
                "output": result.message.text,
            }));
        }
        if let Some((text, images)) = user_content(results, message) {
            let mut parts = vec![json!({"type": "input_text", "text": text})];
            for url in images {
                parts.push(json!({"type": "input_image", "image_url": url, "detail": "high"}));
            }
            entries.push(json!({"role": "user", "content": parts}));
        }
        entries
    }

    fn parse_response(&self, mut body: Value, reply_number: usize) -> Result<ParsedResponse> {
        let Value::Array(mut items) = body["output"].take() else {
            return Err(missing_in_reply("output"));
        };
        let mut stop = parse_stop(&body);
        let mut texts = Vec::new();
        let mut calls = Vec::new();
        for (index, item) in items.iter_mut().enumerate() {
            if item["type"] == "function_call" {
                calls.push(parse_call(item, format!("call_{reply_number}_{index}")));
            } else if item["type"] == "message" {
                for part in item["content"].as_array().into_iter().flatten() {
                    if part["type"] == "refusal" {
                        stop = Stop::Refused;
                    }
                    texts.push(text_of(&part["text"]) + &text_of(&part["refusal"]));
                }
            }
        }
        Ok(ParsedResponse {
            reply: Reply {
                text: texts.join("\n").trim().into(),
                calls,
                stop,
                usage: parse_usage(&body["usage"]),
            },
            history_entries: replayable(items),
        })
    }

    /// This API's reasoning is not tied to the turns before it, so it stays.
    fn remove_signed_thinking(&self, _: &mut Vec<Value>) {}
}

/// `strict` is on by default here, and would make every optional argument a required one.
fn tool_definition(tool: &ToolSpec) -> Value {
    json!({
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": tool.schema,
        "strict": false,
    })
}

fn parse_call(item: &mut Value, fallback_id: String) -> ToolCall {
    if text_of(&item["call_id"]).is_empty() {
        item["call_id"] = fallback_id.into();
    }
    ToolCall {
        id: text_of(&item["call_id"]),
        name: text_of(&item["name"]),
        arguments: parse_arguments(&mut item["arguments"]),
    }
}

/// Returns the items that the API takes back. It refuses reasoning that nothing follows, or that it
/// would have to look up. It also refuses the id of an item whose reasoning is missing.
fn replayable(mut items: Vec<Value>) -> Vec<Value> {
    let is_reasoning = |item: &Value| item["type"] == "reasoning";
    while items.last().is_some_and(is_reasoning) {
        items.pop();
    }
    let needs_lookup = |item: &Value| {
        let has_text = item["content"].get(0).is_some();
        is_reasoning(item) && !item["encrypted_content"].is_string() && !has_text
    };
    if items.iter().any(needs_lookup) {
        items.retain(|item| !is_reasoning(item));
        for fields in items.iter_mut().filter_map(Value::as_object_mut) {
            fields.shift_remove("id");
        }
    }
    items
}

fn parse_stop(body: &Value) -> Stop {
    let status = body["status"].as_str().unwrap_or("completed");
    match (status, body["incomplete_details"]["reason"].as_str()) {
        ("completed", _) => Stop::Finished,
        (_, Some("max_output_tokens")) => Stop::CutOff,
        (_, Some("content_filter")) => Stop::Refused,
        (status, reason) => Stop::Unknown(reason.unwrap_or(status).into()),
    }
}

fn parse_usage(usage: &Value) -> Usage {
    let count = |value: &Value| value.as_u64().unwrap_or(0);
    Usage {
        input_tokens: count(&usage["input_tokens"]),
        output_tokens: count(&usage["output_tokens"]),
        cached_tokens: count(&usage["input_tokens_details"]["cached_tokens"]),
    }
}
