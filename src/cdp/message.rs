//! The wire format of messages.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outgoing<'a> {
    pub id: u64,
    pub method: &'a str,
    #[serde(skip_serializing_if = "Value::is_null")]
    pub params: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub session_id: Option<&'a str>,
}

/// A reply or an event. The payload stays undecoded until someone wants it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Incoming<'a> {
    pub id: Option<u64>,
    pub method: Option<&'a str>,
    pub session_id: Option<&'a str>,
    #[serde(borrow)]
    pub params: Option<&'a RawValue>,
    #[serde(borrow)]
    pub result: Option<&'a RawValue>,
    pub error: Option<Refused>,
}

#[derive(Debug, Deserialize)]
pub struct Refused {
    pub code: i64,
    pub message: String,
}

/// Replaces each escaped half of a surrogate pair with U+FFFD. JavaScript strings may hold them; Rust's may not.
pub fn repair_surrogates(json: &str) -> Cow<'_, str> {
    if !json.contains("\\ud") && !json.contains("\\uD") {
        return json.into();
    }
    let unit = |at: usize| u16::from_str_radix(json.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok();
    let (mut repaired, mut copied, mut at) = (String::with_capacity(json.len()), 0, 0);
    while let Some(offset) = json
        .as_bytes()
        .get(at..)
        .and_then(|rest| rest.iter().position(|byte| *byte == b'\\'))
    {
        at += offset;
        match (unit(at), unit(at + 6)) {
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
