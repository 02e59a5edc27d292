//! Writes requests and their responses as HAR 1.2. A trace holds the same entries.

use std::fmt::Write;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chrono::{DateTime, SecondsFormat};
use serde::Serialize;
use serde_json::{Value, json};

use super::body::Body;
use super::charset;
use super::exchange::{Exchange, header};
use crate::security::{Mask, redact};

/// The fields of an entry that are masked after it is built. The others hold numbers and the
/// format's own words, which must survive whatever a secret happens to spell.
const MASKED_FIELDS: [&str; 5] = [
    "/request/headers",
    "/request/queryString",
    "/response/headers",
    "/response/statusText",
    "/response/redirectURL",
];

/// Returns a whole HAR file, with response bodies, and with secrets masked.
pub fn archive(exchanges: &[Exchange], mask: &Mask) -> Vec<u8> {
    let mut entries = Vec::new();
    for exchange in exchanges {
        let mut entry = entry(exchange, mask);
        let content = &mut entry["response"]["content"];
        match response_body(exchange, mask, content) {
            Body::Text(text) => content["text"] = (*text).into(),
            Body::Binary(bytes) => {
                content["text"] = BASE64_STANDARD.encode(bytes).into();
                content["encoding"] = "base64".into();
            }
            Body::Empty | Body::Missing(_) => {}
        }
        if let Some(socket) = &exchange.socket {
            entry["_webSocketMessages"] = socket.har_messages(exchange.started, mask).into();
        }
        entries.push(entry);
    }
    let creator = json!({"name": "browse", "version": env!("CARGO_PKG_VERSION")});
    let file = json!({"log": {"version": "1.2", "creator": creator, "entries": entries}});
    format!("{file:#}\n").into_bytes()
}

/// Returns the masked entry for one exchange, without the response's body.
pub(super) fn entry(exchange: &Exchange, mask: &Mask) -> Value {
    let timings = Timings::of(exchange);
    let mut entry = json!({
        "startedDateTime": timestamp(exchange.started),
        "time": timings.total(),
        "request": request(exchange, mask),
        "response": response(exchange),
        "cache": {},
        "timings": timings,
        "_resourceType": exchange.kind,
    });
    for pointer in MASKED_FIELDS {
        if let Some(field) = entry.pointer_mut(pointer) {
            mask.json(field);
        }
    }
    entry
}

/// Returns the response's body with its secrets masked. Text in a legacy encoding is decoded
/// first, since the mask would miss a secret in raw bytes. If some bytes do not decode, a comment
/// is added to `content`, the entry's description of the body.
pub(super) fn response_body(exchange: &Exchange, mask: &Mask, content: &mut Value) -> Body {
    match &exchange.received {
        Body::Text(text) => Body::Text(masked_body(text, mask).into()),
        Body::Binary(bytes) => {
            let Some(decoded) = charset::decode(bytes, &exchange.response) else {
                return exchange.received.clone();
            };
            if let Some(loss) = decoded.loss {
                content["comment"] = format!("Omitted: {loss}").into();
            }
            Body::Text(masked_body(&decoded.text, mask).into())
        }
        other => other.clone(),
    }
}

fn masked_body(text: &str, mask: &Mask) -> String {
    redact::body(&mask.text(text))
}

/// Returns an entry's `request`.
fn request(exchange: &Exchange, mask: &Mask) -> Value {
    let url = redact::url(&mask.text(exchange.url()));
    let query = url.split_once('?').map_or("", |(_, query)| query);
    let headers = redact::headers(&exchange.request["headers"]);
    let cookies = header_values(&headers, "cookie").flat_map(|line| line.split(';'));
    let body_size = match &exchange.sent {
        Body::Missing(_) => -1,
        body => body.size() as i64,
    };
    let mut request = json!({
        "method": exchange.method(),
        "url": as_uri(&url),
        "httpVersion": http_version(exchange),
        "cookies": cookie_list(cookies),
        "headers": name_value_list(headers),
        "queryString": name_value_list(url::form_urlencoded::parse(query.as_bytes())),
        "headersSize": -1,
        "bodySize": body_size,
    });
    if let Some(post_data) = post_data(exchange, mask) {
        request["postData"] = post_data;
    }
    request
}

/// Returns a request's `postData`, or `None` if it had no body.
fn post_data(exchange: &Exchange, mask: &Mask) -> Option<Value> {
    let mime_type =
        header(&exchange.request["headers"], "content-type").unwrap_or("application/octet-stream");
    let included = |text: &str| json!({"mimeType": mime_type, "text": masked_body(text, mask)});
    let omitted = |reason: &str| {
        let comment = format!("Omitted: {reason}");
        json!({"mimeType": mime_type, "text": "", "comment": comment})
    };
    Some(match &exchange.sent {
        Body::Empty => return None,
        Body::Text(text) => included(text),
        Body::Binary(bytes) => match charset::decode(bytes, &exchange.request) {
            Some(decoded) if decoded.loss.is_none() && decoded.looks_like_text() => {
                included(&decoded.text)
            }
            // An upload may have a password among its bytes, where no mask would find it.
            _ => omitted("it is not text"),
        },
        Body::Missing(reason) => omitted(reason),
    })
}

/// Returns an entry's `response`, without the body.
fn response(exchange: &Exchange) -> Value {
    let source = &exchange.response;
    let headers = redact::headers(&source["headers"]);
    // What follows the first semicolon of a `Set-Cookie` header is the cookie's attributes.
    let cookies = header_values(&headers, "set-cookie").filter_map(|line| line.split(';').next());
    let mime_type = header(&source["headers"], "content-type")
        .or(source["mimeType"].as_str())
        .unwrap_or("x-unknown");
    let mut response = json!({
        "status": exchange.status().unwrap_or(0),
        "statusText": source["statusText"].as_str().unwrap_or_default(),
        "httpVersion": http_version(exchange),
        "cookies": cookie_list(cookies),
        "headers": name_value_list(headers),
        "content": {"size": exchange.size.max(exchange.received.size()), "mimeType": mime_type},
        "redirectURL": redact::url(header(&source["headers"], "location").unwrap_or_default()),
        "headersSize": -1,
        "bodySize": -1,
        "_transferSize": exchange.transferred.unwrap_or(-1.0) as i64,
    });
    if let Body::Missing(reason) = &exchange.received
        && exchange.status().is_some()
    {
        response["content"]["comment"] = format!("Omitted: {reason}").into();
    }
    if let Some(error) = &exchange.error {
        response["_failureText"] = error.as_str().into();
    }
    response
}

fn http_version(exchange: &Exchange) -> String {
    match exchange.response["protocol"].as_str().unwrap_or_default() {
        "h2" => "HTTP/2".into(),
        "h3" => "HTTP/3".into(),
        other => other.to_uppercase(),
    }
}

/// Percent-encodes the characters that a browser leaves in a URL's path and query, but that
/// strict HAR readers refuse.
pub(super) fn as_uri(url: &str) -> String {
    let path_start = url
        .find("://")
        .and_then(|scheme| url[scheme + 3..].find('/').map(|slash| scheme + 3 + slash))
        .unwrap_or(0);
    let bytes = url.as_bytes();
    let mut uri = String::new();
    for (index, &byte) in bytes.iter().enumerate() {
        let starts_escape = byte == b'%'
            && bytes
                .get(index + 1..index + 3)
                .is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
        let allowed = byte.is_ascii_alphanumeric() || b"-._~!$&'()*+,;=:@/?".contains(&byte);
        if index < path_start || allowed || starts_escape {
            uri.push(char::from(byte));
        } else {
            let _ = write!(uri, "%{byte:02X}");
        }
    }
    uri
}

/// Formats milliseconds since 1970 as RFC 3339.
fn timestamp(millis: f64) -> String {
    DateTime::from_timestamp_millis(millis as i64)
        .unwrap_or_default()
        .to_rfc3339_opts(SecondsFormat::Millis, true)
}

fn name_value_list<T: AsRef<str>>(pairs: impl IntoIterator<Item = (T, T)>) -> Vec<Value> {
    pairs
        .into_iter()
        .map(|(name, value)| json!({"name": name.as_ref(), "value": value.as_ref()}))
        .collect()
}

/// Lists cookies that are each given as `NAME=VALUE`.
fn cookie_list<'a>(cookies: impl Iterator<Item = &'a str>) -> Vec<Value> {
    name_value_list(cookies.filter_map(|cookie| cookie.trim().split_once('=')))
}

fn header_values<'a>(
    headers: &'a [(String, String)],
    name: &'a str,
) -> impl Iterator<Item = &'a str> {
    headers
        .iter()
        .filter(move |(other, _)| other.eq_ignore_ascii_case(name))
        .map(|(_, value)| value.as_str())
}

/// The milliseconds that a request spent in each phase, or -1 for a phase that did not happen.
#[derive(Serialize)]
struct Timings {
    blocked: f64,
    dns: f64,
    connect: f64,
    ssl: f64,
    send: f64,
    wait: f64,
    receive: f64,
}

impl Timings {
    /// Derives the phases from the marks in the protocol's `ResourceTiming`.
    fn of(exchange: &Exchange) -> Self {
        let timing = &exchange.response["timing"];
        let mark = |name: &str| timing[name].as_f64().filter(|at| *at >= 0.0);
        let span = |from: &str, to: &str| Some((mark(to)? - mark(from)?).max(0.0));
        let round = |time: f64| (time * 1000.0).round() / 1000.0;

        let total = exchange.duration().unwrap_or_default();
        let queued =
            mark("requestTime").map_or(0.0, |at| ((at - exchange.began) * 1000.0).max(0.0));
        let stalled = mark("dnsStart")
            .or(mark("connectStart"))
            .or(mark("sendStart"));
        let blocked = stalled.map(|stalled| queued + stalled);
        let dns = span("dnsStart", "dnsEnd");
        let connect = span("connectStart", "connectEnd");
        let send = span("sendStart", "sendEnd");
        let wait = span("sendEnd", "receiveHeadersEnd").unwrap_or(total);
        let before_wait: f64 = [blocked, dns, connect, send].iter().flatten().sum();
        Self {
            blocked: blocked.map_or(-1.0, round),
            dns: dns.map_or(-1.0, round),
            connect: connect.map_or(-1.0, round),
            ssl: span("sslStart", "sslEnd").map_or(-1.0, round),
            send: send.map_or(0.0, round),
            wait: round(wait),
            receive: round((total - wait - before_wait).max(0.0)),
        }
    }

    /// Returns the sum of the phases that happened. `ssl` is left out, as it is part of `connect`.
    fn total(&self) -> f64 {
        let phases = [
            self.blocked,
            self.dns,
            self.connect,
            self.send,
            self.wait,
            self.receive,
        ];
        // `sum` would give -0.0 when no phase took any time.
        phases
            .iter()
            .filter(|time| **time > 0.0)
            .fold(0.0, |sum, time| sum + time)
    }
}
