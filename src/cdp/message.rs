//! The wire format of messages.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;
use tracing::debug;

use super::ids::SessionId;

/// A command.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outgoing<'a> {
    pub id: u64,
    pub method: &'a str,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub params: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<&'a SessionId>,
}

/// A reply or an event. The payload stays undecoded until someone wants it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Incoming<'a> {
    pub id: Option<u64>,
    pub method: Option<&'a str>,
    pub session_id: Option<SessionId>,
    #[serde(borrow)]
    pub params: Option<&'a RawValue>,
    #[serde(borrow)]
    pub result: Option<&'a RawValue>,
    pub error: Option<Refusal>,
}

/// The browser's reason for refusing a command.
#[derive(Debug, Deserialize)]
pub struct Refusal {
    pub code: i64,
    pub message: String,
}

/// An event from the browser, whose parameters have not been decoded yet.
pub struct Event<'a> {
    pub method: &'a str,
    /// The session that sent it. It is `None` for the browser's own events.
    pub session: Option<&'a SessionId>,
    params: &'a str,
}

impl<'a> Event<'a> {
    pub fn new(method: &'a str, session: Option<&'a SessionId>, params: &'a str) -> Self {
        Self {
            method,
            session,
            params,
        }
    }

    /// Returns the parameters. If they do not fit `T`, it logs why and returns `None`.
    pub fn decode<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.params)
            .inspect_err(|cause| debug!("the event {} does not decode: {cause}", self.method))
            .ok()
    }
}

/// Replaces each escaped lone surrogate in JSON with U+FFFD. JavaScript strings may hold half of a
/// surrogate pair, and Rust's may not.
pub fn repair_surrogates(json: &str) -> Cow<'_, str> {
    if !json.contains("\\ud") && !json.contains("\\uD") {
        return json.into();
    }
    let escaped_unit =
        |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let mut repaired = String::with_capacity(json.len());
    let mut copied = 0;
    let mut at = 0;
    while at < json.len() {
        if json.as_bytes()[at] != b'\\' {
            at += 1;
            continue;
        }
        match (escaped_unit(at), escaped_unit(at + 6)) {
            (Some(0xd800..=0xdbff), Some(0xdc00..=0xdfff)) => at += 12,
            (Some(0xd800..=0xdfff), _) => {
                repaired.extend([&json[copied..at], "\\ufffd"]);
                at += 6;
                copied = at;
            }
            _ => at += 2,
        }
    }
    (repaired + &json[copied..]).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_lone_surrogates_are_replaced() {
        let json = r#""a\ud83d b\ud83d\ude42 c\ude42 d\\ud83d \ud83d\ud83d\ude42""#;
        let text: String = serde_json::from_str(&repair_surrogates(json)).unwrap();
        assert_eq!(text, "a\u{fffd} b🙂 c\u{fffd} d\\ud83d \u{fffd}🙂");
    }
}
