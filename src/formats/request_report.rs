//! Describes a logged request for the `requests` and `request` steps, with secrets masked.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::body::Body;
use super::charset;
use super::exchange::Exchange;
use super::socket_messages::SocketMessageReport;
use crate::error::shorten;
use crate::security::{Mask, redact};

/// The maximum length of a URL in a summary, in characters.
const MAX_URL_CHARS: usize = 300;

/// The maximum length of a body in a report, in characters.
const MAX_BODY_CHARS: usize = 20_000;

/// What the steps say about an exchange. A summary has no `request` or `response`.
#[derive(Serialize)]
struct Report<'a> {
    #[serde(rename = "n")]
    number: usize,
    method: &'a str,
    url: String,
    status: Option<u64>,
    #[serde(rename = "type")]
    resource_type: &'a str,
    #[serde(rename = "ms", skip_serializing_if = "Option::is_none")]
    duration_ms: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    request: Option<MessageReport>,
    #[serde(skip_serializing_if = "Option::is_none")]
    response: Option<MessageReport>,
    #[serde(flatten)]
    socket: Option<SocketReport>,
}

/// What the steps say about a WebSocket besides. A summary has only the counts and `closed`.
#[derive(Serialize)]
struct SocketReport {
    sent: usize,
    received: usize,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    closed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    messages: Option<Vec<SocketMessageReport>>,
    /// How many earlier messages `messages` lacks.
    #[serde(skip_serializing_if = "Option::is_none")]
    messages_omitted: Option<usize>,
}

/// The headers and the body of a request or a response.
#[derive(Serialize)]
struct MessageReport {
    headers: Map<String, Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<String>,
    /// Says what `body` lacks, or why there is none.
    #[serde(skip_serializing_if = "Option::is_none")]
    body_omitted: Option<String>,
}

impl Exchange {
    /// Returns this exchange's entry in a list of requests.
    pub fn summary(&self, mask: &Mask) -> Value {
        let mut report = Report::new(self, mask);
        report.url = shorten(&report.url, MAX_URL_CHARS);
        json!(report)
    }

    /// Returns the summary with the whole URL, the headers and the bodies.
    pub fn details(&self, mask: &Mask) -> Value {
        let mut report = Report::new(self, mask);
        report.request = Some(MessageReport::new(&self.request, &self.sent, mask));
        if !self.response.is_null() {
            report.response = Some(MessageReport::new(&self.response, &self.received, mask));
        }
        if let (Some(socket), Some(report)) = (&self.socket, &mut report.socket) {
            let messages = socket.report(mask);
            let omitted = socket.count() - messages.len();
            report.messages = Some(messages);
            report.messages_omitted = (omitted > 0).then_some(omitted);
        }
        json!(report)
    }
}

impl<'a> Report<'a> {
    fn new(exchange: &'a Exchange, mask: &Mask) -> Self {
        Self {
            number: exchange.number,
            method: exchange.method(),
            url: redact::url(&mask.text(exchange.url())),
            status: exchange.status(),
            resource_type: &exchange.kind,
            duration_ms: exchange.duration().map(|duration| duration.round() as u64),
            error: exchange.error.as_deref(),
            request: None,
            response: None,
            socket: exchange.socket.as_ref().map(|socket| SocketReport {
                sent: socket.sent_count,
                received: socket.received_count,
                closed: socket.is_closed,
                messages: None,
                messages_omitted: None,
            }),
        }
    }
}

impl MessageReport {
    /// Describes `message`, which is the protocol's `Request` or `Response`, and its body.
    fn new(message: &Value, body: &Body, mask: &Mask) -> Self {
        let mut report = Self {
            headers: merged_headers(&message["headers"]),
            body: None,
            body_omitted: None,
        };
        match body {
            Body::Empty => {}
            Body::Missing(reason) => report.note_omission((*reason).into()),
            Body::Text(text) => report.set_body(text, mask),
            Body::Binary(bytes) => match charset::decode(bytes, message) {
                Some(decoded) if decoded.looks_like_text() => {
                    report.set_body(&decoded.text, mask);
                    if let Some(loss) = decoded.loss {
                        report.note_omission(loss);
                    }
                }
                _ => report.note_omission(format!("it is {} bytes that are not text", bytes.len())),
            },
        }
        report
    }

    /// Sets the body. It is masked before it is shortened, because the mask would miss a secret
    /// that is cut in two.
    fn set_body(&mut self, text: &str, mask: &Mask) {
        let text = redact::body(&mask.text(text));
        self.body = Some(shorten(&text, MAX_BODY_CHARS));
        let excess = text.chars().count().saturating_sub(MAX_BODY_CHARS);
        if excess > 0 {
            self.note_omission(format!(
                "{excess} more characters, which `har start` would record"
            ));
        }
    }

    fn note_omission(&mut self, note: String) {
        self.body_omitted = Some(match self.body_omitted.take() {
            Some(earlier) => format!("{earlier}, and {note}"),
            None => note,
        });
    }
}

/// Returns the redacted headers by their names in lower case. The values of a repeated header are
/// joined by newlines.
fn merged_headers(headers: &Value) -> Map<String, Value> {
    let mut merged = Map::new();
    for (name, value) in redact::headers(headers) {
        let name = name.to_lowercase();
        if let Some(Value::String(earlier)) = merged.get_mut(&name) {
            earlier.push('\n');
            earlier.push_str(&value);
        } else {
            merged.insert(name, value.into());
        }
    }
    merged
}
