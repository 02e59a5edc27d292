//! The record of one HTTP request and its response, built from the protocol's `Network` events.

use chrono::Utc;
use serde_json::{Value, json};

use super::body::Body;
use super::socket_messages::{Direction, SocketMessages};

/// Returns the value of a header in the protocol's `Headers` object, whatever the case of its name.
pub fn header<'a>(headers: &'a Value, name: &str) -> Option<&'a str> {
    let (_, value) = headers
        .as_object()?
        .iter()
        .find(|(other, _)| other.eq_ignore_ascii_case(name))?;
    value.as_str()
}

/// One request and its response. Each hop of a redirect is an exchange of its own.
#[derive(Clone)]
pub struct Exchange {
    /// Its number in the log, from 1.
    pub number: usize,
    /// The browser's request id, which all hops of a redirect share.
    pub id: String,
    /// How many earlier hops with this id reached the network.
    pub hop: usize,
    /// Whether it reached the network, as opposed to being answered within the browser.
    pub on_wire: bool,
    /// The id of the tab that made the request.
    pub tab: String,
    /// The resource type in lower case, such as `document` or `fetch`.
    pub kind: String,
    /// The protocol's `Request`.
    pub request: Value,
    /// The protocol's `Response`, or null until there is one.
    pub response: Value,
    /// The whole request and response as JSON text, after [`Self::pack`].
    packed: Option<Box<str>>,
    /// The request's body.
    pub sent: Body,
    /// The response's body.
    pub received: Body,
    /// Why the request failed, if it did.
    pub error: Option<String>,
    /// When the request was made, in milliseconds since 1970.
    pub started: f64,
    /// When the request was made, in seconds on the browser's monotonic clock.
    pub began: f64,
    /// When the response's headers arrived, on the same clock as `began`.
    pub answered: Option<f64>,
    /// When the request finished or failed, on the same clock as `began`.
    pub ended: Option<f64>,
    /// The size in bytes of the response's decoded body.
    pub size: usize,
    /// The size in bytes of the whole response on the network.
    pub transferred: Option<f64>,
    /// The messages, if the request opens a WebSocket.
    pub socket: Option<SocketMessages>,
}

impl Exchange {
    /// Starts a record from a `Network.requestWillBeSent` event.
    pub fn begin(number: usize, id: String, hop: usize, tab: &str, mut event: Value) -> Self {
        Self {
            number,
            id,
            hop,
            on_wire: true,
            tab: tab.into(),
            kind: event["type"].as_str().unwrap_or("other").to_lowercase(),
            sent: Body::take_from_request(&mut event["request"]),
            request: event["request"].take(),
            response: Value::Null,
            packed: None,
            received: Body::UNAVAILABLE,
            error: None,
            started: event["wallTime"].as_f64().unwrap_or_default() * 1000.0,
            began: event["timestamp"].as_f64().unwrap_or_default(),
            answered: None,
            ended: None,
            size: 0,
            transferred: None,
            socket: None,
        }
    }

    /// Starts a record from a `Network.webSocketCreated` event.
    pub fn begin_socket(number: usize, id: String, tab: &str, event: &Value) -> Self {
        let request = json!({"url": event["url"], "method": "GET"});
        Self {
            kind: "websocket".into(),
            // The handshake's own events have the headers that were on the wire.
            on_wire: false,
            received: Body::Empty,
            // The event has no time, and a socket that cannot connect has no handshake.
            started: Utc::now().timestamp_millis() as f64,
            socket: Some(SocketMessages::default()),
            ..Self::begin(number, id, 0, tab, json!({"request": request}))
        }
    }

    /// Records one of the later events of a WebSocket.
    pub fn on_socket_event(&mut self, method: &str, mut event: Value) {
        let Some(socket) = &mut self.socket else {
            return;
        };
        let time = event["timestamp"].as_f64().unwrap_or(self.began);
        let elapsed = (time - self.began) * 1000.0;
        match method {
            "Network.webSocketWillSendHandshakeRequest" => {
                self.request["headers"] = event["request"]["headers"].take();
                self.began = time;
            }
            "Network.webSocketHandshakeResponseReceived" => {
                self.response = event["response"].take();
                self.answered = Some(time);
                if self.response["requestHeaders"].is_object() {
                    self.request["headers"] = self.response["requestHeaders"].take();
                }
            }
            "Network.webSocketFrameSent" => {
                socket.add(Direction::Sent, &event["response"], elapsed);
            }
            "Network.webSocketFrameReceived" => {
                socket.add(Direction::Received, &event["response"], elapsed);
            }
            "Network.webSocketFrameError" => {
                let reason = event["errorMessage"].as_str().filter(|it| !it.is_empty());
                self.error = Some(reason.unwrap_or("the connection failed").into());
            }
            "Network.webSocketClosed" => socket.is_closed = true,
            _ => {}
        }
    }

    /// Returns the number of bytes that the bodies and the messages take.
    pub fn stored_bytes(&self) -> usize {
        let messages = self.socket.as_ref().map_or(0, SocketMessages::stored_bytes);
        self.sent.size() + self.received.size() + messages
    }

    /// Drops the bodies and the messages, to make room for newer ones.
    pub fn drop_content(&mut self) {
        for body in [&mut self.sent, &mut self.received] {
            if body.size() > 0 {
                *body = Body::Missing("it was dropped to make room for newer ones");
            }
        }
        if let Some(socket) = &mut self.socket {
            socket.clear();
        }
    }

    /// Records a `Network.loadingFailed` event.
    pub fn fail(&mut self, event: &Value) {
        self.ended = event["timestamp"].as_f64();
        // The browser reports a request as cancelled when its response has no body to wait for.
        let is_empty = header(&self.response["headers"], "content-length") == Some("0");
        let has_no_body = self
            .status()
            .is_some_and(|status| status == 204 || self.method() == "HEAD" || is_empty);
        if event["canceled"] == true && has_no_body {
            self.received = Body::Empty;
        } else if let Some(reason) = event["corsErrorStatus"]["corsError"].as_str() {
            self.error = Some(format!("CORS: {reason}"));
        } else if let Some(reason) = event["blockedReason"].as_str() {
            self.error = Some(format!("blocked: {reason}"));
        } else {
            self.error = event["errorText"].as_str().map(Into::into);
        }
    }

    /// Stores a finished exchange's request and response as JSON text, which takes a fifth of the
    /// memory. Only the URL, the method and the status stay readable without [`Self::unpacked`].
    pub fn pack(&mut self) {
        if self.packed.is_none() {
            self.packed = serde_json::to_string(&[&self.request, &self.response])
                .ok()
                .map(Into::into);
            self.request = json!({"url": self.url(), "method": self.method()});
            self.response = json!({"status": self.status()});
        }
    }

    /// Returns a copy with the whole request and response.
    pub fn unpacked(&self) -> Self {
        let mut copy = self.clone();
        if let Some(packed) = copy.packed.take()
            && let Ok([request, response]) = serde_json::from_str::<[Value; 2]>(&packed)
        {
            copy.request = request;
            copy.response = response;
        }
        copy
    }

    pub fn url(&self) -> &str {
        self.request["url"].as_str().unwrap_or_default()
    }

    pub fn method(&self) -> &str {
        self.request["method"].as_str().unwrap_or_default()
    }

    pub fn status(&self) -> Option<u64> {
        self.response["status"].as_u64()
    }

    /// Returns the milliseconds until the request ended or, if no end was reported, until the
    /// response's headers arrived.
    pub fn duration(&self) -> Option<f64> {
        let end = self.ended.or(self.answered)?;
        Some(((end - self.began) * 1000.0).max(0.0))
    }
}
