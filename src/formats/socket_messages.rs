//! The latest messages of one WebSocket, and how `request` and a HAR file show them.

use std::collections::VecDeque;

use serde::Serialize;
use serde_json::{Value, json};

use super::body::{Body, LARGEST_BODY};
use crate::error::shorten;
use crate::security::{Mask, redact};

/// How many messages of a socket are kept.
const MAX_KEPT_MESSAGES: usize = 500;

/// How many messages a report shows.
const MAX_SHOWN_MESSAGES: usize = 100;

/// The maximum length of one message in a report, in characters.
const MAX_MESSAGE_CHARS: usize = 2000;

/// The maximum length of all the messages in a report, in characters.
const MAX_REPORT_CHARS: usize = 20_000;

/// The opcode of a text message. The protocol gives any other message in base64.
const TEXT_OPCODE: u64 = 1;

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    Sent,
    Received,
}

#[derive(Clone)]
struct Message {
    direction: Direction,
    /// The milliseconds since the socket was opened.
    elapsed: f64,
    opcode: u64,
    size: usize,
    /// The content, unless it is binary or too large. No mask could find a secret in binary data.
    text: Option<String>,
}

impl Message {
    fn stored_bytes(&self) -> usize {
        self.text.as_ref().map_or(0, String::len)
    }

    fn masked_text(&self, mask: &Mask) -> Option<String> {
        Some(redact::socket_message(&mask.text(self.text.as_ref()?)))
    }
}

/// A message as `request` shows it.
#[derive(Serialize)]
pub struct SocketMessageReport {
    direction: Direction,
    ms: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
    /// The size of a message whose text is missing or cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    bytes: Option<usize>,
}

#[derive(Clone, Default)]
pub struct SocketMessages {
    /// The latest messages, oldest first.
    messages: VecDeque<Message>,
    stored_bytes: usize,
    /// How many messages the page has sent, counting the dropped ones.
    pub sent_count: usize,
    /// How many it has received, counting the dropped ones.
    pub received_count: usize,
    pub is_closed: bool,
}

impl SocketMessages {
    /// Adds the protocol's `WebSocketFrame`, and drops the oldest messages if there are too many.
    pub fn add(&mut self, direction: Direction, frame: &Value, elapsed: f64) {
        let opcode = frame["opcode"].as_u64().unwrap_or(TEXT_OPCODE);
        let payload = frame["payloadData"].as_str().unwrap_or_default();
        let is_base64 = opcode != TEXT_OPCODE;
        let size = if is_base64 {
            payload.trim_end_matches('=').len() * 3 / 4
        } else {
            payload.len()
        };
        let text = match Body::decode(payload, is_base64) {
            Body::Text(text) if !is_base64 || !has_control_characters(&text) => {
                Some(text.to_string())
            }
            // STOMP ends each text message with a NUL.
            Body::Binary(_) | Body::Empty if !is_base64 => Some(payload.into()),
            _ => None,
        };
        match direction {
            Direction::Sent => self.sent_count += 1,
            Direction::Received => self.received_count += 1,
        }
        let message = Message {
            direction,
            elapsed,
            opcode,
            size,
            text,
        };
        self.stored_bytes += message.stored_bytes();
        self.messages.push_back(message);
        while (self.messages.len() > MAX_KEPT_MESSAGES || self.stored_bytes > LARGEST_BODY)
            && let Some(oldest) = self.messages.pop_front()
        {
            self.stored_bytes -= oldest.stored_bytes();
        }
    }

    pub fn stored_bytes(&self) -> usize {
        self.stored_bytes
    }

    /// Drops every message. They still count as sent or received.
    pub fn clear(&mut self) {
        self.messages.clear();
        self.stored_bytes = 0;
    }

    /// Returns how many messages there have been, counting the dropped ones.
    pub fn count(&self) -> usize {
        self.sent_count + self.received_count
    }

    /// Returns as many of the latest messages as fit in a report, oldest first. Each is masked
    /// before it is shortened, because the mask would miss a secret that is cut in two.
    pub fn report(&self, mask: &Mask) -> Vec<SocketMessageReport> {
        let mut reports = Vec::new();
        let mut total_chars = 0;
        for message in self.messages.iter().rev().take(MAX_SHOWN_MESSAGES) {
            let text = message.masked_text(mask);
            let chars = text.as_ref().map_or(0, |text| text.chars().count());
            total_chars += chars.min(MAX_MESSAGE_CHARS);
            if total_chars > MAX_REPORT_CHARS {
                break;
            }
            reports.push(SocketMessageReport {
                direction: message.direction,
                ms: message.elapsed.round() as u64,
                bytes: (text.is_none() || chars > MAX_MESSAGE_CHARS).then_some(message.size),
                text: text.map(|text| shorten(&text, MAX_MESSAGE_CHARS)),
            });
        }
        reports.reverse();
        reports
    }

    /// Returns the text messages in the form of Chrome's `_webSocketMessages`. `opened` is in
    /// milliseconds since 1970.
    pub fn har_messages(&self, opened: f64, mask: &Mask) -> Vec<Value> {
        let mut list = Vec::new();
        for message in &self.messages {
            if message.opcode == TEXT_OPCODE
                && let Some(data) = message.masked_text(mask)
            {
                let is_sent = message.direction == Direction::Sent;
                list.push(json!({
                    "type": if is_sent { "send" } else { "receive" },
                    "time": (opened + message.elapsed) / 1000.0,
                    "opcode": TEXT_OPCODE,
                    "data": data,
                }));
            }
        }
        list
    }
}

/// Returns true for binary data that is valid UTF-8 by chance, as a short protocol buffer often is.
fn has_control_characters(text: &str) -> bool {
    text.chars()
        .any(|character| character.is_control() && !character.is_ascii_whitespace())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_latest_messages_are_kept_within_the_limits() {
        let mut socket = SocketMessages::default();
        let mut receive = |count, text: &str| {
            for _ in 0..count {
                socket.add(Direction::Received, &json!({"payloadData": text}), 0.0);
            }
            let shown = socket.report(&Mask::default()).len();
            (socket.messages.len(), shown, socket.count())
        };
        assert_eq!(receive(600, "tick"), (500, 100, 600));
        assert_eq!(receive(12, &"é ".repeat(2000)), (500, 10, 612));
        assert_eq!(receive(3, &" ".repeat(LARGEST_BODY / 2)), (2, 2, 615));
    }
}
