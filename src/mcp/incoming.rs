//! Reads the client's lines, and decides for each whether to handle it, refuse it or ignore it.
//!
//! `rmcp`'s own reader drops a line that it cannot parse, and the client then waits for ever. Here
//! every such line is refused, under its id if that can be found.

use std::io::{BufRead, Read};
use std::sync::LazyLock;

use regex::bytes::Regex;
use rmcp::ErrorData;
use rmcp::model::{ClientJsonRpcMessage, GetExtensions, RequestId};
use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::cdp::repair_surrogates;
use crate::error::shorten;

/// The longest message, which is the limit on any request to `browse`.
const MAX_LINE_BYTES: usize = 16 << 20;

/// How much of each end of an unreadable line is searched for its id.
const END_BYTES: usize = 4096;

const ID: &str = r#""id"\s*:\s*(-?\d+|"[^"\\]*")"#;
const TEXT_FIELD: &str = r#""\w+"\s*:\s*"[^"]*""#;

/// Matches an id that comes before `params`.
static LEADING_ID: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(&format!(r"^\s*\{{\s*(?:{TEXT_FIELD}\s*,\s*)*{ID}\s*[,}}]")).ok());

/// Matches an id that comes after `params`, where the TypeScript SDK writes it.
static TRAILING_ID: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let before = r#"(?:\}|"2\.0")\s*,\s*"#;
    Regex::new(&format!(r"{before}{ID}(?:\s*,\s*{TEXT_FIELD})*\s*\}}\s*$")).ok()
});

pub enum Incoming {
    Message(Box<ClientJsonRpcMessage>),
    /// A line that is answered with this error, under the id that it had.
    Refused(ErrorData, Option<RequestId>),
}

/// Marks a tool call whose arguments hold half of a surrogate pair. Entering U+FFFD in its place
/// would be a success for text that was not asked for.
#[derive(Clone)]
pub struct HasLoneSurrogate;

/// Reads one line and returns what it holds. Returns `None` at the end of the input.
pub fn read_line(input: &mut impl BufRead) -> Option<Vec<Incoming>> {
    let mut line = Vec::new();
    if read_part(input, MAX_LINE_BYTES + 1, &mut line) == 0 {
        return None;
    }
    if line.len() <= MAX_LINE_BYTES || line.ends_with(b"\n") {
        return Some(parse_line(&line));
    }
    // The rest is read in parts, and only the line's two ends are kept.
    while !line.ends_with(b"\n") && read_part(input, MAX_LINE_BYTES, &mut line) > 0 {
        line.drain(END_BYTES..line.len() - END_BYTES);
    }
    let error = ErrorData::invalid_request("the request is over the limit of 16 MiB", None);
    Some(vec![Incoming::Refused(error, find_id(&line))])
}

/// Appends at most `limit` bytes of the current line, and returns their number. An input that
/// cannot be read has ended.
fn read_part(input: &mut impl BufRead, limit: usize, line: &mut Vec<u8>) -> usize {
    let mut part = input.by_ref().take(limit as u64);
    part.read_until(b'\n', line).unwrap_or(0)
}

fn parse_line(line: &[u8]) -> Vec<Incoming> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    if line.trim_ascii().is_empty() {
        return Vec::new();
    }
    let unreadable = |cause: String| {
        let error = ErrorData::parse_error(format!("the request is not valid JSON: {cause}"), None);
        vec![Incoming::Refused(error, find_id(line))]
    };
    let text = match str::from_utf8(line) {
        Ok(text) => text,
        Err(cause) => return unreadable(cause.to_string()),
    };
    let repaired = repair_surrogates(text);
    match serde_json::from_str(&repaired) {
        Ok(Value::Array(batch)) if !batch.is_empty() => refuse_batch(&batch),
        Ok(value) => {
            let is_altered = repaired != text && arguments_have_lone_surrogate(text);
            Vec::from_iter(parse_message(value, is_altered))
        }
        Err(cause) => unreadable(cause.to_string()),
    }
}

/// Returns `None` for a message that needs neither handling nor an answer.
fn parse_message(value: Value, has_lone_surrogate: bool) -> Option<Incoming> {
    let has = |key| value.get(key).is_some();
    // This server asks nothing, and answering a response could start an endless exchange.
    if !has("method") && (has("result") || has("error")) {
        return None;
    }
    let is_notification = value["method"].is_string() && !has("id");
    let id = id_of(&value);
    let fault = if !value["method"].is_string() {
        "a request is an object with a \"method\"".into()
    } else if has("id") && id.is_none() {
        "\"id\" must be a string or a whole number".into()
    } else if value["jsonrpc"] != "2.0" {
        "\"jsonrpc\" must be \"2.0\"".into()
    } else {
        let method = shorten(value["method"].as_str().unwrap_or_default(), 80);
        match serde_json::from_value(value) {
            Ok(ClientJsonRpcMessage::Request(mut request)) => {
                if has_lone_surrogate {
                    request.request.extensions_mut().insert(HasLoneSurrogate);
                }
                let message = ClientJsonRpcMessage::Request(request);
                return Some(Incoming::Message(Box::new(message)));
            }
            Ok(message) if is_notification => return Some(Incoming::Message(Box::new(message))),
            _ => format!("\"params\" does not have the form that {method} takes"),
        }
    };
    let error = ErrorData::invalid_request(fault, None);
    (!is_notification).then_some(Incoming::Refused(error, id))
}

/// Refuses each request of a batch under its own id. MCP has had no batches since 2025-06-18.
fn refuse_batch(batch: &[Value]) -> Vec<Incoming> {
    let message = "batches are not supported: send one request a line";
    let refuse = |id| Incoming::Refused(ErrorData::invalid_request(message, None), id);
    let requests = batch.iter().filter(|item| item.get("method").is_some());
    let mut refusals: Vec<_> = requests.filter_map(id_of).map(Some).map(refuse).collect();
    if refusals.is_empty() {
        refusals.push(refuse(None));
    }
    refusals
}

fn id_of(message: &Value) -> Option<RequestId> {
    RequestId::deserialize(message.get("id")?).ok()
}

/// Looks for the id of a request that cannot be parsed. Only the line's ends are searched, because
/// an `id` among the arguments would fail some other request.
fn find_id(line: &[u8]) -> Option<RequestId> {
    let start = &line[..line.len().min(END_BYTES)];
    let end = &line[line.len().saturating_sub(END_BYTES)..];
    let found = LEADING_ID.as_ref()?.captures(start);
    let found = found.or_else(|| TRAILING_ID.as_ref()?.captures(end))?;
    serde_json::from_slice(&found[1]).ok()
}

fn arguments_have_lone_surrogate(line: &str) -> bool {
    #[derive(Deserialize)]
    struct Request {
        params: Params,
    }
    #[derive(Deserialize)]
    struct Params {
        arguments: Box<RawValue>,
    }
    // If the arguments cannot be told from the rest, they may be where the surrogate is.
    serde_json::from_str(line).map_or(true, |Request { params }| {
        repair_surrogates(params.arguments.get()) != params.arguments.get()
    })
}
