//! Mocks of the Anthropic and OpenAI APIs. They reject the requests that the real APIs reject, and answer the others
//! from a script.

use std::collections::VecDeque;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::process::Command;
use std::sync::{Arc, Mutex};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::{Reply, Site, World};

pub const KEY: &str = "sk-test-quince-0123456789";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Api {
    Anthropic,
    OpenAi,
    /// OpenAI's Responses API, for a model that Chat Completions refuses tools to.
    Responses,
}

pub const APIS: [Api; 2] = [Api::Anthropic, Api::OpenAi];

pub const ALL_APIS: [Api; 3] = [Api::Anthropic, Api::OpenAi, Api::Responses];

/// What the model does with one request.
#[derive(Clone)]
pub enum Turn {
    /// A reply's text, its tool calls, and its stop reason if that is not the default. Tool arguments given as a string
    /// are sent unchanged, so a test can send invalid JSON.
    Model(
        &'static str,
        Vec<(&'static str, Value)>,
        Option<&'static str>,
    ),
    Http(Reply),
}

pub fn say(text: &'static str) -> Turn {
    Turn::Model(text, Vec::new(), None)
}

pub fn call(tool: &'static str, arguments: Value) -> Turn {
    Turn::Model("", vec![(tool, arguments)], None)
}

pub fn done(answer: &str) -> Turn {
    call("done", json!({"answer": answer}))
}

pub fn refusal(status: u16, message: &str) -> Reply {
    let body = json!({"type": "error", "error": {"type": "error", "message": message}});
    Reply::of("application/json", body.to_string()).status(status)
}

pub fn json_reply(status: u16, body: Value) -> Reply {
    Reply::of("application/json", body.to_string()).status(status)
}

/// Returns OpenAI's refusal of tools in Chat Completions.
pub fn no_tools_here() -> Reply {
    let message = "Function tools with reasoning_effort are not supported for m in /v1/chat/completions. \
        To use function tools, use /v1/responses or set reasoning_effort to 'none'.";
    json_reply(
        400,
        json!({"error": {"message": message, "param": "reasoning_effort"}}),
    )
}

#[derive(Default)]
struct State {
    /// Whether earlier turns may change, as they do in a long run.
    may_shorten: bool,
    /// The most bytes of messages that the model takes.
    context: Option<usize>,
    script: VecDeque<Turn>,
    requests: Vec<Value>,
    /// The last request that got a reply, with that reply as its last message.
    history: Option<Value>,
    faults: Vec<String>,
}

pub struct Provider {
    api: Api,
    /// The value of `--provider`.
    pub name: &'static str,
    pub site: Site,
    state: Arc<Mutex<State>>,
}

impl Provider {
    pub fn start(api: Api, script: impl IntoIterator<Item = Turn>) -> Self {
        let (site, state) = (
            Site::start(),
            Arc::new(Mutex::new(State {
                script: script.into_iter().collect(),
                ..State::default()
            })),
        );
        let shared = Arc::clone(&state);
        site.route("/v1/chat/completions", no_tools_here());
        site.route("/v1/responses", refusal(404, "no route for /v1/responses"));
        let (name, path) = match api {
            Api::Anthropic => ("anthropic", "/v1/messages"),
            Api::OpenAi => ("openai", "/v1/chat/completions"),
            Api::Responses => ("openai-responses", "/v1/responses"),
        };
        site.answer(path, move |request| {
            let mut state = shared.lock().unwrap();
            state.serve(api, request).unwrap_or_else(|fault| {
                state.faults.push(fault.clone());
                refusal(400, &fault)
            })
        });
        Self {
            api,
            name,
            site,
            state,
        }
    }

    /// Accepts changes to earlier turns, and refuses a request whose messages are over `context` bytes.
    pub fn for_long_run(self, context: Option<usize>) -> Self {
        let mut state = self.state.lock().unwrap();
        state.may_shorten = true;
        state.context = context;
        drop(state);
        self
    }

    pub fn key_variable(&self) -> &'static str {
        if self.api == Api::Anthropic {
            "ANTHROPIC_API_KEY"
        } else {
            "OPENAI_API_KEY"
        }
    }

    /// Returns a `browse` command with this provider's settings and key.
    pub fn command(&self, world: &World, args: &[&str]) -> Command {
        let base = if self.api == Api::Anthropic {
            ""
        } else {
            "/v1"
        };
        let mut command = world.command(args);
        command
            .args([
                "--provider",
                self.name,
                "--model",
                "m",
                "--model-url",
                &self.site.url(base),
            ])
            .env(self.key_variable(), KEY);
        command
    }

    /// Returns the bodies of the requests so far. Panics if the mock rejected any of them.
    #[track_caller]
    pub fn requests(&self) -> Vec<Value> {
        let state = self.state.lock().unwrap();
        assert!(
            state.faults.is_empty(),
            "{:?}: {:?}",
            self.api,
            state.faults
        );
        state.requests.clone()
    }

    /// Returns, as JSON, the messages of a request that come after the model's last turn.
    #[track_caller]
    pub fn news(&self, request: usize) -> String {
        let requests = self.requests();
        let messages = messages_of(&requests[request]);
        json!(messages.rsplit(is_reply).next()).to_string()
    }
}

pub fn messages_of(request: &Value) -> &[Value] {
    list(request.get("input").unwrap_or(&request["messages"]))
}

/// Returns true for a message that the mock wrote.
fn is_reply(message: &Value) -> bool {
    let is_own = message["content"].is_array() || message.get("refusal").is_some();
    (message["role"] == "assistant" && is_own) || message["type"] == "function_call"
}

/// Returns the signature of thinking that follows these messages.
fn signature(messages: &[Value]) -> String {
    let mut hasher = DefaultHasher::new();
    json!(messages).to_string().hash(&mut hasher);
    hasher.finish().to_string()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn require(holds: bool, fault: &str) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault.into()) }
}

fn only_keys(object: &Value, known: &[&str]) -> Result<(), String> {
    let stray = object
        .as_object()
        .ok_or("expected an object")?
        .keys()
        .find(|key| !known.contains(&key.as_str()));
    stray.map_or(Ok(()), |key| {
        Err(format!("{key}: extra inputs are not permitted"))
    })
}

impl State {
    fn serve(&mut self, api: Api, request: &str) -> Result<Reply, String> {
        let (line, headers) = request.split_once('\n').ok_or("no headers")?;
        let has = |header: &str| headers.lines().any(|line| line == header);
        let body: Value = serde_json::from_str(line.splitn(3, ' ').nth(2).ok_or("no body")?)
            .map_err(|cause| cause.to_string())?;
        require(
            line.starts_with("POST ") && has("content-type: application/json"),
            "expected a POST of JSON",
        )?;
        if !(has(&format!("authorization: Bearer {KEY}"))
            || (api == Api::Anthropic && has(&format!("x-api-key: {KEY}"))))
        {
            return Ok(refusal(401, "invalid key"));
        }
        self.requests.push(body.clone());
        require(body["model"] == "m", "unknown model")?;
        match api {
            Api::Anthropic => require(has("anthropic-version: 2026-10-21"), "anthropic-version")
                .and_then(|()| check_anthropic(&body))?,
            Api::OpenAi => check_openai(&body)?,
            Api::Responses => check_responses(&body)?,
        }
        if self
            .context
            .is_some_and(|most| json!(messages_of(&body)).to_string().len() > most)
        {
            return Ok(refusal(
                400,
                match api {
                    Api::Anthropic => "prompt is too long: 9001 tokens > 9000 maximum",
                    Api::OpenAi => "This model's maximum context length is 9000 tokens.",
                    Api::Responses => "Your input exceeds the context window of this model.",
                },
            ));
        }
        if let Some(earlier) = self.history.as_ref().filter(|_| body["tools"].is_array()) {
            require(
                ["system", "instructions", "tools"]
                    .iter()
                    .all(|key| earlier[key] == body[key]),
                "the system prompt or the tools changed",
            )?;
            require(
                self.may_shorten || messages_of(&body).starts_with(messages_of(earlier)),
                "an earlier turn changed",
            )?;
        }
        let (text, calls, stop) = match self
            .script
            .pop_front()
            .ok_or("the script has no more turns")?
        {
            Turn::Http(reply) => return Ok(reply),
            Turn::Model(text, calls, stop) => (text, calls, stop),
        };
        let calls = calls
            .into_iter()
            .enumerate()
            .map(|(at, (name, input))| (format!("c{}_{at}", self.requests.len()), name, input));
        let (mut reply, mut history) = (reply(api, text, calls.collect(), stop), body);
        if api == Api::Anthropic {
            reply["content"][0]["signature"] = signature(messages_of(&history)).into();
        }
        if api == Api::Anthropic && stop != Some("schema_enforcement_failed") {
            history["messages"]
                .as_array_mut()
                .unwrap()
                .push(json!({"role": "assistant", "content": reply["content"]}));
        }
        self.history = Some(history);
        Ok(Reply::of("application/json", reply.to_string()))
    }
}

/// Builds a reply body. Each one reports 100 input tokens, 30 of them cached, and 7 output tokens.
fn reply(api: Api, text: &str, calls: Vec<(String, &str, Value)>, stop: Option<&str>) -> Value {
    if api == Api::Anthropic {
        let stop = stop.unwrap_or(if calls.is_empty() {
            "end_turn"
        } else {
            "tool_use"
        });
        let mut content = vec![json!({"type": "thinking", "thinking": "", "signature": "c2ln"})];
        content.extend((!text.is_empty()).then(|| json!({"type": "text", "text": text})));
        content.extend(calls.into_iter().map(
            |(id, name, input)| json!({"type": "tool_use", "id": id, "name": name, "input": input}),
        ));
        let usage = json!({"input_tokens": 60, "cache_creation_input_tokens": 10, "cache_read_input_tokens": 30, "output_tokens": 7});
        return json!({"id": "msg", "type": "message", "role": "assistant", "model": "m", "content": content, "stop_reason": stop, "usage": usage});
    }
    let arguments_of = |input: &Value| input.as_str().map_or_else(|| input.to_string(), Into::into);
    if api == Api::Responses {
        let mut output = vec![
            json!({"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": "c2ln"}),
        ];
        if !text.is_empty() {
            let content = json!([{"type": "output_text", "text": text, "annotations": []}]);
            output.push(json!({"type": "message", "id": "msg", "role": "assistant", "status": "completed", "content": content}));
        }
        for (id, name, input) in calls {
            output.push(json!({"type": "function_call", "id": format!("fc_{id}"), "call_id": id, "name": name, "arguments": arguments_of(&input)}));
        }
        let usage = json!({"input_tokens": 100, "output_tokens": 7, "input_tokens_details": {"cached_tokens": 30}});
        let status = stop.map_or("completed", |_| "incomplete");
        let details = stop.map(|reason| json!({"reason": reason}));
        return json!({"object": "response", "status": status, "error": null, "incomplete_details": details, "output": output, "usage": usage});
    }
    let stop = stop.unwrap_or(if calls.is_empty() {
        "stop"
    } else {
        "tool_calls"
    });
    let call = |(id, name, input): (String, &str, Value)| {
        let arguments = arguments_of(&input);
        json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}})
    };
    let (content, calls) = (
        Some(text).filter(|text| !text.is_empty()),
        calls.into_iter().map(call).collect::<Value>(),
    );
    let message =
        json!({"role": "assistant", "content": content, "refusal": null, "tool_calls": calls});
    let usage = json!({"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 30}});
    json!({"id": "c", "object": "chat.completion", "choices": [{"index": 0, "finish_reason": stop, "message": message}], "usage": usage})
}

fn check_tools<'a>(tools: impl Iterator<Item = &'a Value>, schema: &str) -> Result<(), String> {
    let mut names = std::collections::HashSet::new();
    let plain = regex::Regex::new("^[a-zA-Z0-9_-]{1,64}$").unwrap();
    for tool in tools {
        only_keys(tool, &["name", "description", schema])?;
        let name = tool["name"].as_str().unwrap_or_default();
        require(plain.is_match(name) && names.insert(name), "a tool's name")?;
        require(
            tool[schema]["type"] == "object" && tool[schema]["anyOf"].is_null(),
            "a tool's schema must be an object's",
        )?;
        let mut properties = tool[schema]["properties"]
            .as_object()
            .into_iter()
            .flat_map(|properties| properties.values());
        require(
            properties.all(|it| it["type"] != "array" || it["items"].is_object()),
            "array schema missing items",
        )?;
    }
    Ok(())
}

/// The limit on a side is the one for requests with many pictures.
fn check_image(media_type: &str, base64: &str) -> Result<(), String> {
    let bytes = BASE64_STANDARD
        .decode(base64)
        .map_err(|cause| cause.to_string())?;
    let (kind, size) = imagesize::image_type(&bytes)
        .ok()
        .zip(imagesize::blob_size(&bytes).ok())
        .ok_or("not an image")?;
    require(
        media_type == format!("image/{kind:?}").to_lowercase(),
        "the image does not match its media type",
    )?;
    require(
        size.width.max(size.height) <= 2000 && base64.len() <= 5 << 20,
        "the image is too large",
    )
}

fn check_block(block: &Value) -> Result<(), String> {
    let text = |pointer| {
        block
            .pointer(pointer)
            .and_then(Value::as_str)
            .unwrap_or_default()
    };
    match text("/type") {
        "text" => require(
            !text("/text").trim().is_empty(),
            "text content blocks must be non-empty",
        ),
        "image" => check_image(text("/source/media_type"), text("/source/data")),
        "tool_result" => {
            only_keys(block, &["type", "tool_use_id", "is_error", "content"])?;
            let is_text = list(&block["content"])
                .iter()
                .all(|inner| inner["type"] == "text");
            require(
                block["is_error"] != true || is_text,
                "all content must be text if is_error is true",
            )?;
            list(&block["content"]).iter().try_for_each(check_block)
        }
        "tool_use" | "thinking" => Ok(()),
        other => Err(format!("unknown block {other}")),
    }
}

fn check_anthropic(body: &Value) -> Result<(), String> {
    only_keys(
        body,
        &[
            "model",
            "max_tokens",
            "system",
            "messages",
            "tools",
            "cache_control",
        ],
    )?;
    require(
        body["max_tokens"].as_u64().is_some_and(|most| most > 0),
        "max_tokens: field required",
    )?;
    check_tools(list(&body["tools"]).iter(), "input_schema")?;
    require(
        body["messages"][0]["role"] == "user",
        "the first message must be the user's",
    )?;
    let mut open: Vec<&Value> = Vec::new();
    for (index, message) in messages_of(body).iter().enumerate() {
        let blocks = list(&message["content"]);
        for block in blocks.iter().filter(|block| block["type"] == "thinking") {
            require(
                block["signature"] == signature(&messages_of(body)[..index]),
                "the thinking block is bound to a different conversation",
            )?;
        }
        require(
            !blocks.is_empty() && (message["role"] == "user" || message["role"] == "assistant"),
            "a message's role or content",
        )?;
        blocks.iter().try_for_each(check_block)?;
        let results = blocks
            .iter()
            .filter(|block| block["type"] == "tool_result")
            .count();
        let answered: Vec<_> = blocks[..results]
            .iter()
            .map(|block| &block["tool_use_id"])
            .collect();
        require(
            answered == open,
            "each tool_use needs a tool_result at the start of the next message",
        )?;
        open = blocks
            .iter()
            .filter(|block| block["type"] == "tool_use")
            .map(|block| &block["id"])
            .collect();
    }
    require(open.is_empty(), "a tool_use has no tool_result")
}

fn check_openai(body: &Value) -> Result<(), String> {
    only_keys(
        body,
        &[
            "model",
            "messages",
            "tools",
            "max_tokens",
            "max_completion_tokens",
            "reasoning_effort",
        ],
    )?;
    require(
        body["tools"] != json!([])
            && list(&body["tools"])
                .iter()
                .all(|tool| tool["type"] == "function"),
        "tools",
    )?;
    check_tools(
        list(&body["tools"]).iter().map(|tool| &tool["function"]),
        "parameters",
    )?;
    // These two rules are Mistral's.
    for pair in messages_of(body).windows(2) {
        require(
            pair[1]["role"] != "user"
                || pair[0]["role"] == "system"
                || pair[0]["role"] == "assistant",
            "a user message must follow the assistant's",
        )?;
        require(
            pair[1]["content"] != "" || pair[1]["tool_calls"].is_array(),
            "a message must have content or tool calls",
        )?;
    }
    let mut open = VecDeque::new();
    for message in list(&body["messages"]) {
        if message["role"] == "tool" {
            require(
                open.pop_front() == Some(&message["tool_call_id"]),
                "a tool message must answer a tool call",
            )?;
            require(
                message["content"].is_string(),
                "a tool message takes only text",
            )?;
            continue;
        }
        require(open.is_empty(), "each tool call needs a tool message")?;
        require(
            message["tool_calls"] != json!([]),
            "tool_calls: empty array",
        )?;
        require(
            !message["content"].is_null() || message["tool_calls"].is_array(),
            "content: expected a string, got null",
        )?;
        for call in list(&message["tool_calls"]) {
            // OpenAI takes any string back. llama-server and vLLM parse it.
            serde_json::from_str::<Value>(
                call["function"]["arguments"].as_str().unwrap_or_default(),
            )
            .map_err(|it| it.to_string())?;
            open.push_back(&call["id"]);
        }
        for part in list(&message["content"])
            .iter()
            .filter(|part| part["type"] != "text")
        {
            let url = part["image_url"]["url"]
                .as_str()
                .and_then(|url| url.strip_prefix("data:")?.split_once(";base64,"));
            let (media_type, base64) = url
                .filter(|_| message["role"] == "user")
                .ok_or("only the user may send an image")?;
            check_image(media_type, base64)?;
        }
    }
    require(open.is_empty(), "a tool call has no tool message")
}

fn check_responses(body: &Value) -> Result<(), String> {
    only_keys(
        body,
        &[
            "model",
            "instructions",
            "input",
            "tools",
            "store",
            "include",
            "max_output_tokens",
        ],
    )?;
    require(
        body["store"] == false,
        "the conversation must not be stored",
    )?;
    let mut tools = Vec::new();
    for tool in list(&body["tools"]) {
        require(
            tool["type"] == "function" && tool["strict"] == false,
            "a strict tool must require every property",
        )?;
        tools.push(json!({"name": tool["name"], "description": tool["description"], "parameters": tool["parameters"]}));
    }
    check_tools(tools.iter(), "parameters")?;
    let items = messages_of(body);
    let mut open = VecDeque::new();
    for (index, item) in items.iter().enumerate() {
        let follows_reply = index > 0 && items[index - 1]["id"].is_string();
        match item["type"].as_str() {
            Some("reasoning") => require(
                item["encrypted_content"] == "c2ln" && items.get(index + 1).is_some_and(is_reply),
                "reasoning needs its content, and the item that followed it",
            )?,
            Some("message") => require(follows_reply, "a message came without its reasoning")?,
            Some("function_call") => {
                require(follows_reply, "a call came without its reasoning")?;
                open.push_back(&item["call_id"]);
            }
            Some("function_call_output") => require(
                open.pop_front() == Some(&item["call_id"]) && item["output"].is_string(),
                "an output must answer a call",
            )?,
            _ => {
                require(
                    open.is_empty() && item["role"] == "user",
                    "a call has no output",
                )?;
                for part in list(&item["content"])
                    .iter()
                    .filter(|part| part["type"] != "input_text")
                {
                    let url = part["image_url"]
                        .as_str()
                        .filter(|_| part["type"] == "input_image");
                    let (media_type, base64) = url
                        .and_then(|url| url.strip_prefix("data:")?.split_once(";base64,"))
                        .ok_or("unknown content")?;
                    check_image(media_type, base64)?;
                }
            }
        }
    }
    require(open.is_empty(), "a call has no output")
}
