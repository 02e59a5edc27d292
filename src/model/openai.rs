//! OpenAI's Chat Completions API, which most other servers speak too.

use serde_json::{Value, json};

use super::reply::{as_arguments, joined_text, text_of};
use super::{
    Image, Message, Model, Protocol, Reply, Stop, ToolCall, ToolResult, ToolSpec, Usage, unreadable,
};
use crate::error::{Error, Result};

pub struct OpenAi;

/// Also mends what a server would refuse to take back: a missing id, and arguments that are no JSON object.
fn read_call(call: &mut Value, spare_id: String) -> Result<ToolCall> {
    if !call["function"].is_object() {
        return Err(unreadable("function in a tool call"));
    }
    if text_of(&call["id"]).is_empty() {
        call["id"] = spare_id.into();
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
        *given = Value::from(arguments.clone().unwrap_or_default())
            .to_string()
            .into();
    }
    Ok(ToolCall {
        id: text_of(&call["id"]),
        name: text_of(&call["function"]["name"]),
        arguments,
    })
}

impl Protocol for OpenAi {
    fn request(&self, model: &Model, system: &str, tools: &[ToolSpec], history: &[Value]) -> Value {
        let messages = [&[json!({"role": "system", "content": system})], history].concat();
        let mut request = json!({"model": model.name, "messages": messages});
        if let Some(most) = model.max_tokens {
            request["max_completion_tokens"] = most.into();
        }
        if !tools.is_empty() {
            let tool = |ToolSpec {
                            name,
                            description,
                            schema,
                        }: &ToolSpec| json!({"type": "function", "function": {"name": name, "description": description, "parameters": schema}});
            request["tools"] = tools.iter().map(tool).collect();
        }
        request
    }

    /// A tool's message takes only text, so its pictures follow in the user's.
    fn user_turn(&self, results: &[ToolResult], message: &Message) -> Vec<Value> {
        let result = |result: &ToolResult| json!({"role": "tool", "tool_call_id": result.call, "content": result.message.text});
        let image = |Image { media_type, base64 }: &Image| json!({"type": "image_url", "image_url": {"url": format!("data:{media_type};base64,{base64}")}});
        let images: Vec<_> = results
            .iter()
            .flat_map(|result| &result.message.images)
            .chain(&message.images)
            .map(image)
            .collect();
        let content = match (images.is_empty(), message.text.as_str()) {
            (true, "") => None,
            (true, text) => Some(text.into()),
            (false, text) => {
                let text = if text.is_empty() {
                    "The pictures that those calls took."
                } else {
                    text
                };
                Some(
                    [json!({"type": "text", "text": text})]
                        .into_iter()
                        .chain(images)
                        .collect::<Value>(),
                )
            }
        };
        results
            .iter()
            .map(result)
            .chain(content.map(|content| json!({"role": "user", "content": content})))
            .collect()
    }

    fn read(&self, body: Value, turn: usize) -> Result<(Reply, Option<Value>)> {
        let choice = &body["choices"][0];
        let mut entry = choice["message"]
            .as_object()
            .ok_or_else(|| unreadable("message"))?
            .clone();
        let listed = entry
            .get_mut("tool_calls")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
            .enumerate();
        let calls = listed
            .map(|(index, call)| read_call(call, format!("call_{turn}_{index}")))
            .collect::<Result<Vec<_>>>()?;
        let (content, refusal) = (
            &choice["message"]["content"],
            text_of(&choice["message"]["refusal"]),
        );
        let text = content
            .as_array()
            .map_or_else(|| text_of(content), |parts| joined_text(parts))
            + &refusal;
        if calls.is_empty() {
            // Neither an empty list of calls nor a turn with nothing in it is taken back.
            entry.shift_remove("tool_calls");
            entry.insert(
                "content".into(),
                if content.is_null() {
                    "".into()
                } else {
                    content.clone()
                },
            );
        }
        entry.insert("role".into(), "assistant".into());
        let stop = match choice["finish_reason"].as_str().unwrap_or("stop") {
            _ if !refusal.is_empty() => Stop::Refused,
            // The last two are other servers' words for "stop".
            "stop" | "tool_calls" | "function_call" | "eos" | "eos_token" => Stop::Finished,
            "length" => Stop::CutOff,
            "content_filter" => Stop::Refused,
            other => Stop::Unknown(other.into()),
        };
        let count = |pointer: &str| {
            body["usage"]
                .pointer(pointer)
                .and_then(Value::as_u64)
                .unwrap_or(0)
        };
        let usage = Usage {
            input_tokens: count("/prompt_tokens"),
            output_tokens: count("/completion_tokens"),
            cached_tokens: count("/prompt_tokens_details/cached_tokens"),
        };
        Ok((
            Reply {
                text: text.trim().into(),
                calls,
                stop,
                usage,
            },
            Some(entry.into()),
        ))
    }

    /// Some models take tools on this API only with their reasoning off. Others refuse the field, so it is sent on demand.
    fn remedy(&self, refusal: &Error) -> Option<(&'static str, Value)> {
        (refusal.cause
            == Some(crate::error::Cause::RefusedParameter(
                "reasoning_effort".into(),
            )))
        .then(|| ("reasoning_effort", "none".into()))
    }
}
