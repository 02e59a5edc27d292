//! OpenAI's Chat Completions API, which most other servers implement too.

use serde_json::{Map, Value, json};

use super::errors::missing_in_reply;
use super::message::{Message, ToolResult, ToolSpec};
use super::picture::PictureLimits;
use super::protocol::{ParsedResponse, Prompt, Protocol, as_arguments, joined_text, text_of};
use super::reply::{Reply, Stop, ToolCall, Usage};
use crate::error::Result;

/// OpenAI's models that cut a picture into tiles first shrink its shorter side to 768 pixels.
pub(super) const PICTURE_LIMITS: PictureLimits = PictureLimits {
    short_side: 768.0,
    pixels: 1_150_000.0,
};

/// Stands for the model between tool results and a user message. Mistral's API, and the chat
/// templates of many open models, refuse the one straight after the other.
const AFTER_RESULTS: &str = "I will look at the pictures before my next call.";

/// The [`Protocol`] of the Chat Completions API.
pub struct OpenAi;

impl Protocol for OpenAi {
    fn path(&self) -> &'static str {
        "chat/completions"
    }

    fn picture_limits(&self) -> PictureLimits {
        PICTURE_LIMITS
    }

    fn request(&self, prompt: &Prompt) -> Value {
        let mut messages = vec![json!({"role": "system", "content": prompt.system})];
        messages.extend_from_slice(prompt.history);
        let mut request = json!({"model": prompt.model, "messages": messages});
        if let Some(max_tokens) = prompt.max_tokens {
            let field = if prompt.spelling.uses_max_tokens {
                "max_tokens"
            } else {
                "max_completion_tokens"
            };
            request[field] = max_tokens.into();
        }
        if prompt.spelling.turns_reasoning_off {
            request["reasoning_effort"] = "none".into();
        }
        if !prompt.tools.is_empty() {
            request["tools"] = prompt.tools.iter().map(tool_definition).collect();
        }
        request
    }

    fn user_turn(&self, results: &[ToolResult], message: &Message) -> Vec<Value> {
        let mut entries = Vec::new();
        for result in results {
            let text = &result.message.text;
            entries.push(json!({"role": "tool", "tool_call_id": result.call, "content": text}));
        }
        let Some((text, images)) = user_content(results, message) else {
            return entries;
        };
        if !results.is_empty() {
            entries.push(json!({"role": "assistant", "content": AFTER_RESULTS}));
        }
        let mut content = Value::from(text);
        if !images.is_empty() {
            let mut parts = vec![json!({"type": "text", "text": text})];
            for url in images {
                parts.push(json!({"type": "image_url", "image_url": {"url": url}}));
            }
            content = parts.into();
        }
        entries.push(json!({"role": "user", "content": content}));
        entries
    }

    fn parse_response(&self, body: Value, reply_number: usize) -> Result<ParsedResponse> {
        let choice = &body["choices"][0];
        let stop = parse_stop(choice["finish_reason"].as_str().unwrap_or("stop"));
        let usage = parse_usage(&body["usage"]);
        if stop == Stop::Void {
            return Ok(ParsedResponse {
                reply: Reply {
                    text: String::new(),
                    calls: Vec::new(),
                    stop,
                    usage,
                },
                history_entries: Vec::new(),
            });
        }
        let message = &choice["message"];
        let mut entry = message
            .as_object()
            .ok_or_else(|| missing_in_reply("message"))?
            .clone();
        let mut calls = Vec::new();
        if let Some(Value::Array(listed)) = entry.get_mut("tool_calls") {
            for (index, call) in listed.iter_mut().enumerate() {
                calls.push(parse_call(call, format!("call_{reply_number}_{index}"))?);
            }
        }
        if calls.is_empty() {
            // Servers refuse a history that has an empty list of calls, or a turn with no content.
            entry.shift_remove("tool_calls");
            if message["content"].is_null() || message["content"] == "" {
                entry.insert("content".into(), "(No reply.)".into());
            }
        }
        entry.insert("role".into(), "assistant".into());

        let mut text = match &message["content"] {
            Value::Array(parts) => joined_text(parts),
            content => text_of(content),
        };
        let refusal = text_of(&message["refusal"]);
        text += &refusal;
        let stop = if refusal.is_empty() {
            stop
        } else {
            Stop::Refused
        };
        Ok(ParsedResponse {
            reply: Reply {
                text: text.trim().into(),
                calls,
                stop,
                usage,
            },
            history_entries: vec![entry.into()],
        })
    }

    /// Gateways pass Claude's thinking on in fields of their own. Other models' signatures stay,
    /// because Gemini refuses a call without one.
    fn remove_signed_thinking(&self, entries: &mut Vec<Value>) {
        for entry in entries.iter_mut().filter_map(Value::as_object_mut) {
            entry.shift_remove("thinking_blocks");
            if let Some(Value::Array(details)) = entry.get_mut("reasoning_details") {
                details.retain(|detail| !text_of(&detail["format"]).starts_with("anthropic"));
            }
        }
    }
}

/// Returns the text and the `data:` URLs of the user message that follows `results`, if one is
/// needed. A tool's message may hold only text, so the results' images go here.
pub(super) fn user_content<'a>(
    results: &[ToolResult],
    message: &'a Message,
) -> Option<(&'a str, Vec<String>)> {
    let of_results = results.iter().flat_map(|result| &result.message.images);
    let mut urls = Vec::new();
    for image in of_results.chain(&message.images) {
        urls.push(format!("data:{};base64,{}", image.media_type, image.base64));
    }
    match message.text.as_str() {
        "" if urls.is_empty() => None,
        "" => Some(("The pictures that those calls took.", urls)),
        text => Some((text, urls)),
    }
}

fn tool_definition(tool: &ToolSpec) -> Value {
    json!({
        "type": "function",
        "function": {"name": tool.name, "description": tool.description, "parameters": tool.schema},
    })
}

/// Parses a tool call, and gives it an id if it has none.
fn parse_call(call: &mut Value, fallback_id: String) -> Result<ToolCall> {
    if !call["function"].is_object() {
        return Err(missing_in_reply("function in a tool call"));
    }
    if text_of(&call["id"]).is_empty() {
        call["id"] = fallback_id.into();
    }
    Ok(ToolCall {
        id: text_of(&call["id"]),
        name: text_of(&call["function"]["name"]),
        arguments: parse_arguments(&mut call["function"]["arguments"]),
    })
}

/// Parses a call's arguments. If they are not a JSON object in a string, they are repaired in place,
/// because a server would refuse them in the history.
pub(super) fn parse_arguments(given: &mut Value) -> Result<Map<String, Value>, String> {
    let arguments = match &*given {
        Value::String(text) if text.trim().is_empty() => as_arguments(Value::Null),
        Value::String(text) => serde_json::from_str(text)
            .map_err(|cause| format!("the arguments are not valid JSON: {cause}"))
            .and_then(as_arguments),
        other => as_arguments(other.clone()),
    };
    if arguments.is_err() || text_of(given).trim().is_empty() {
        let object = Value::Object(arguments.clone().unwrap_or_default());
        *given = object.to_string().into();
    }
    arguments
}

fn parse_stop(reason: &str) -> Stop {
    match reason.to_lowercase().as_str() {
        // Some other servers say "eos", "eos_token" or "end_turn" for "stop".
        "stop" | "tool_calls" | "function_call" | "eos" | "eos_token" | "end_turn" => {
            Stop::Finished
        }
        "length" => Stop::CutOff,
        "model_length" => Stop::ContextFull,
        // Gemini says "function_call_filter: MALFORMED_FUNCTION_CALL".
        other if other.contains("malformed_function_call") => Stop::Void,
        other if other.starts_with("content_filter") => Stop::Refused,
        _ => Stop::Unknown(reason.into()),
    }
}

fn parse_usage(usage: &Value) -> Usage {
    let count = |value: &Value| value.as_u64().unwrap_or(0);
    Usage {
        input_tokens: count(&usage["prompt_tokens"]),
        output_tokens: count(&usage["completion_tokens"]),
        cached_tokens: count(&usage["prompt_tokens_details"]["cached_tokens"]),
    }
}
