//! OpenAI's Chat Completions API, which most other servers implement too.

use serde_json::{Value, json};

use super::errors::missing_in_reply;
use super::message::{Image, Message, ToolResult, ToolSpec};
use super::protocol::{ParsedResponse, Prompt, Protocol, as_arguments, joined_text, text_of};
use super::reply::{Reply, Stop, ToolCall, Usage};
use crate::error::{Cause, Error, Result};

/// The [`Protocol`] of the Chat Completions API.
pub struct OpenAi;

impl Protocol for OpenAi {
    fn request(&self, prompt: &Prompt) -> Value {
        let mut messages = vec![json!({"role": "system", "content": prompt.system})];
        messages.extend_from_slice(prompt.history);
        let mut request = json!({"model": prompt.model, "messages": messages});
        if let Some(max_tokens) = prompt.max_tokens {
            request["max_completion_tokens"] = max_tokens.into();
        }
        if !prompt.tools.is_empty() {
            request["tools"] = prompt.tools.iter().map(tool_definition).collect();
        }
        request
    }

    /// A tool message may hold only text, so the results' images go into the user message.
    fn user_turn(&self, results: &[ToolResult], message: &Message) -> Vec<Value> {
        let mut entries = Vec::new();
        let mut images = Vec::new();
        for result in results {
            let text = &result.message.text;
            entries.push(json!({"role": "tool", "tool_call_id": result.call, "content": text}));
            images.extend(result.message.images.iter().map(image_part));
        }
        images.extend(message.images.iter().map(image_part));
        if !images.is_empty() {
            let text = match message.text.as_str() {
                "" => "The pictures that those calls took.",
                text => text,
            };
            let mut parts = vec![json!({"type": "text", "text": text})];
            parts.extend(images);
            entries.push(json!({"role": "user", "content": parts}));
        } else if !message.text.is_empty() {
            entries.push(json!({"role": "user", "content": message.text}));
        }
        entries
    }

    fn parse_response(&self, body: Value, history_length: usize) -> Result<ParsedResponse> {
        let choice = &body["choices"][0];
        let message = &choice["message"];
        let mut entry = message
            .as_object()
            .ok_or_else(|| missing_in_reply("message"))?
            .clone();
        let mut calls = Vec::new();
        if let Some(Value::Array(listed)) = entry.get_mut("tool_calls") {
            for (index, call) in listed.iter_mut().enumerate() {
                calls.push(parse_call(call, format!("call_{history_length}_{index}"))?);
            }
        }
        if calls.is_empty() {
            // Servers refuse a history that has an empty list of calls, or a turn with no content.
            entry.shift_remove("tool_calls");
            if message["content"].is_null() {
                entry.insert("content".into(), "".into());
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
            parse_stop(choice["finish_reason"].as_str().unwrap_or("stop"))
        } else {
            Stop::Refused
        };
        Ok(ParsedResponse {
            reply: Reply {
                text: text.trim().into(),
                calls,
                stop,
                usage: parse_usage(&body["usage"]),
            },
            history_entry: Some(entry.into()),
        })
    }

    /// Some models accept tools on this API only with reasoning turned off. Others refuse the field
    /// that does so, which is why it is sent only after a refusal that names it.
    fn corrective_field(&self, refusal: &Error) -> Option<(&'static str, Value)> {
        match &refusal.cause {
            Some(Cause::RefusedParameter(name)) if name == "reasoning_effort" => {
                Some(("reasoning_effort", "none".into()))
            }
            _ => None,
        }
    }
}

fn tool_definition(tool: &ToolSpec) -> Value {
    json!({
        "type": "function",
        "function": {"name": tool.name, "description": tool.description, "parameters": tool.schema},
    })
}

fn image_part(image: &Image) -> Value {
    let url = format!("data:{};base64,{}", image.media_type, image.base64);
    json!({"type": "image_url", "image_url": {"url": url}})
}

/// Parses a tool call, and repairs in place what a server would refuse in the history: a missing
/// id, and arguments that are not a JSON object in a string.
fn parse_call(call: &mut Value, fallback_id: String) -> Result<ToolCall> {
    if !call["function"].is_object() {
        return Err(missing_in_reply("function in a tool call"));
    }
    if text_of(&call["id"]).is_empty() {
        call["id"] = fallback_id.into();
    }
    let given = &mut call["function"]["arguments"];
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
    Ok(ToolCall {
        id: text_of(&call["id"]),
        name: text_of(&call["function"]["name"]),
        arguments,
    })
}

fn parse_stop(reason: &str) -> Stop {
    match reason {
        // Some other servers say "eos" or "eos_token" for "stop".
        "stop" | "tool_calls" | "function_call" | "eos" | "eos_token" => Stop::Finished,
        "length" => Stop::CutOff,
        "content_filter" => Stop::Refused,
        other => Stop::Unknown(other.into()),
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
