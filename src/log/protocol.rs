//! Removes secrets from protocol messages before they are logged.
//!
//! Masking known values is not enough here. A password goes to the page before the page says that
//! the field is a password field, or goes one key at a time, and a body may be in base64. So every
//! field that carries free text between us and a page is omitted, whatever it holds. The remaining
//! fields are masked by value and by name, as they are in a HAR file.

use serde_json::{Map, Value};

use crate::security::{Mask, redact};

/// Stands for text that the log leaves out.
pub(super) const OMITTED: &str = "<omitted>";

/// The fields whose strings are omitted, at any depth. Keys, numbers and booleans in them stay.
const PAYLOAD_FIELDS: &[&str] = &[
    // A script, its arguments and its result. `value` is also the value of a cookie.
    "expression",
    "source",
    "scriptSource",
    "value",
    "payload",
    // Entered text.
    "text",
    "promptText",
    "defaultPrompt",
    "userInput",
    // Bodies, images and streams.
    "body",
    "data",
    "postData",
    "postDataEntries",
    "payloadData",
    // Headers and cookies that have not been split into names and values.
    "headersText",
    "requestHeadersText",
    "binaryResponseHeaders",
    "cookieLine",
    // The content of a document or of its storage.
    "attributes",
    "nodeValue",
    "outerHTML",
    "html",
    "newValue",
    "oldValue",
];

/// Redacts a message of the form `DIRECTION JSON`. JSON that does not parse is omitted.
pub(super) fn redact_message(message: &str, mask: &Mask) -> String {
    let (direction, json) = message.split_once(' ').unwrap_or(("", message));
    let Ok(Value::Object(mut fields)) = serde_json::from_str(json) else {
        return format!(
            "{direction} {OMITTED} ({} bytes that do not parse)",
            json.len()
        );
    };
    let is_key_event = fields
        .get("method")
        .is_some_and(|name| name == "Input.dispatchKeyEvent");
    if is_key_event && let Some(Value::Object(params)) = fields.get_mut("params") {
        omit_typed_key(params);
    }
    let function_name = fields.get("params").and_then(page_function_name).cloned();
    let mut redacted = Value::Object(fields);
    redact_value(&mut redacted, mask);
    if let Some(name) = function_name
        && let Some(argument) = redacted.pointer_mut("/params/arguments/0/value")
    {
        *argument = name;
    }
    format!("{direction} {redacted}")
}

/// Returns the name of the page function that a call runs, if it runs one of ours. Those calls go
/// through a dispatcher whose first parameter is `name`.
fn page_function_name(params: &Value) -> Option<&Value> {
    let declaration = params["functionDeclaration"].as_str()?;
    if !declaration.starts_with("(name,") || !declaration.contains("call(name,") {
        return None;
    }
    params.pointer("/arguments/0/value")
}

/// Removes all that tells which character a key event types. A named key such as Enter keeps its
/// name, except for Shift, which would show where the capitals are.
fn omit_typed_key(params: &mut Map<String, Value>) {
    let key = params
        .get("key")
        .and_then(Value::as_str)
        .unwrap_or_default();
    let is_named = key.len() > 1 && key.is_ascii() && key != "Shift";
    params.retain(|field, _| field == "type" || field == "key");
    if !is_named {
        params.insert("key".into(), OMITTED.into());
    }
}

fn redact_value(value: &mut Value, mask: &Mask) {
    match value {
        Value::String(text) if text.starts_with("data:") || text.starts_with("javascript:") => {
            *text = OMITTED.into();
        }
        // Known secrets go first. Masking by name could take part of one and leave the rest.
        Value::String(text) => *text = redact::url(&mask.text(text)),
        Value::Array(items) => {
            for item in items {
                redact_value(item, mask);
            }
        }
        Value::Object(fields) => {
            for (name, field) in fields {
                redact_field(name, field, mask);
            }
        }
        _ => {}
    }
}

fn redact_field(name: &str, field: &mut Value, mask: &Mask) {
    if PAYLOAD_FIELDS.contains(&name) {
        omit_strings(field);
    } else if name.to_lowercase().ends_with("headers") && field.is_object() {
        mask.json(field);
        *field = redact_headers(field);
    } else if field.is_string() && name != "sessionId" && redact::is_credential(name) {
        // `sessionId` only looks like a credential: it names the protocol session.
        *field = redact::MASKED.into();
    } else {
        redact_value(field, mask);
    }
}

/// Masks a map of headers. The values of a repeated header stay on lines of one string.
fn redact_headers(headers: &Value) -> Value {
    let mut redacted = Map::new();
    for (name, line) in redact::headers(headers) {
        if let Some(Value::String(lines)) = redacted.get_mut(&name) {
            lines.push('\n');
            lines.push_str(&line);
        } else {
            redacted.insert(name, line.into());
        }
    }
    redacted.into()
}

fn omit_strings(value: &mut Value) {
    match value {
        Value::String(text) if !text.is_empty() => *text = OMITTED.into(),
        Value::Array(items) => {
            for item in items {
                omit_strings(item);
            }
        }
        Value::Object(fields) => {
            for field in fields.values_mut() {
                omit_strings(field);
            }
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn logged(method: &str, params: &Value) -> Value {
        let message = json!({"method": method, "params": params, "sessionId": "S"});
        let line = redact_message(&format!("send {message}"), &Mask::default());
        let shown: Value = serde_json::from_str(line.strip_prefix("send ").unwrap()).unwrap();
        assert_eq!(
            (&shown["method"], &shown["sessionId"]),
            (&json!(method), &json!("S"))
        );
        shown["params"].clone()
    }

    #[test]
    fn a_value_that_is_not_known_to_be_secret_is_still_left_out() {
        let cases = [
            json!({"text": "private"}),
            json!({"expression": "login('private')"}),
            json!({"result": {"value": {"ok": [{"token": "private"}]}}}),
            json!({"cookies": [{"name": "sid", "value": "private"}]}),
            json!({"blockedCookies": [{"cookieLine": "sid=private"}]}),
            json!({"headers": {"Set-Cookie": "a=private\nb=private", "X-Api-Key": "private"}}),
            json!({"responseHeaders": [{"name": "Set-Cookie", "value": "a=private"}]}),
            json!({"authChallengeResponse": {"username": "ann", "password": "private"}}),
            json!({"request": {"postData": "a=private", "postDataEntries": [{"bytes": "private"}]}}),
            json!({"url": "https://ann:private@a.test/?access_token=private"}),
            json!({"url": "data:text/html;base64,private"}),
            json!({"functionDeclaration": "(a) => a", "arguments": [{"value": "private"}]}),
        ];
        for params in cases {
            let shown = logged("Any.method", &params).to_string();
            assert!(!shown.contains("private"), "{shown}");
        }
        assert!(!redact_message("recv {\"private", &Mask::default()).contains("private"));
    }

    #[test]
    fn a_key_event_shows_only_a_named_key() {
        for (key, shown) in [
            ("q", OMITTED),
            ("é", OMITTED),
            ("Shift", OMITTED),
            ("Tab", "Tab"),
        ] {
            let params = json!({"type": "keyDown", "key": key, "code": "KeyQ", "modifiers": 8});
            assert_eq!(
                logged("Input.dispatchKeyEvent", &params),
                json!({"type": "keyDown", "key": shown})
            );
        }
    }

    #[test]
    fn a_call_of_a_page_function_shows_its_name() {
        let params = json!({
            "functionDeclaration": "(name, args) => call(name, args)",
            "arguments": [{"value": "fill"}, {"value": [7, "private"]}],
        });
        assert_eq!(
            logged("Runtime.callFunctionOn", &params)["arguments"],
            json!([{"value": "fill"}, {"value": [7, OMITTED]}])
        );
    }
}
