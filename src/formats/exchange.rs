//! One request with its response, and how the steps show it.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Map, Value, json};

use super::charset;
use crate::error::shorten;
use crate::security::Mask;
use crate::security::redact;

/// The most bytes of one body that are kept.
pub const LARGEST_BODY: usize = 4 << 20;

/// How many characters of a body `request` shows.
const SHOWN: usize = 20_000;

#[derive(Clone)]
pub enum Body {
    Empty,
    Text(Arc<str>),
    Binary(Arc<[u8]>),
    /// Why we do not have it.
    Missing(&'static str),
}

impl Body {
    pub const TOO_LARGE: Self = Self::Missing("it is larger than 4 MiB");
    const UNKEPT: Self = Self::Missing("the browser did not keep it");

    pub fn decode(data: &str, base64: bool) -> Self {
        if base64 {
            BASE64_STANDARD.decode(data).map_or(Self::UNKEPT, Self::of)
        } else {
            Self::of(data.into())
        }
    }

    fn of(bytes: Vec<u8>) -> Self {
        match std::str::from_utf8(&bytes) {
            _ if bytes.len() > LARGEST_BODY => Self::TOO_LARGE,
            Ok("") => Self::Empty,
            Ok(text) if !text.contains('\0') => Self::Text(text.into()),
            _ => Self::Binary(bytes.into()),
        }
    }

    /// The body that came with a request's announcement. Files and large bodies do not.
    fn announced(request: &mut Value) -> Self {
        let (text, parts) = (
            request["postData"].take(),
            request["postDataEntries"].take(),
        );
        let bytes = |part: &Value| BASE64_STANDARD.decode(part["bytes"].as_str()?).ok();
        let parts = parts.as_array().filter(|parts| !parts.is_empty());
        match (
            parts.and_then(|parts| parts.iter().map(bytes).collect::<Option<Vec<_>>>()),
            text.as_str(),
        ) {
            (Some(parts), _) => Self::of(parts.concat()),
            (None, Some(text)) => Self::of(text.into()),
            (None, None) if request["hasPostData"] == true => Self::UNKEPT,
            (None, None) => Self::Empty,
        }
    }

    pub fn size(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Binary(bytes) => bytes.len(),
            Self::Empty | Self::Missing(_) => 0,
        }
    }

    /// Adds it to one side of `request`'s value. Masking comes first: a secret that is cut in two would be missed.
    fn show(&self, message: &Value, side: &mut Value, mask: &Mask) {
        let mut put = |text: &str| {
            let text = redact::body(&mask.text(text));
            side["body"] = shorten(&text, SHOWN).into();
            let rest = text
                .chars()
                .count()
                .checked_sub(SHOWN)
                .filter(|rest| *rest > 0)?;
            Some(format!("{rest} more characters, which a HAR would hold"))
        };
        let omitted = match self {
            Self::Empty => None,
            Self::Missing(reason) => Some((*reason).to_owned()),
            Self::Text(text) => put(text),
            Self::Binary(bytes) => {
                match charset::decode(bytes, message).filter(charset::Decoded::looks_like_text) {
                    Some(decoded) => put(&decoded.text)
                        .into_iter()
                        .chain(decoded.loss)
                        .reduce(|cut, loss| format!("{cut}, and {loss}")),
                    None => Some(format!("it is {} bytes that are not text", bytes.len())),
                }
            }
        };
        if let Some(omitted) = omitted {
            side["body_omitted"] = omitted.into();
        }
    }
}

#[derive(Clone)]
pub struct Exchange {
    pub number: usize,
    pub id: String,
    /// How many earlier hops of its redirects reached the network, and whether it did.
    pub hop: usize,
    pub on_wire: bool,
    pub tab: String,
    pub kind: String,
    /// As the protocol gives them. The response is null until there is one.
    pub request: Value,
    pub response: Value,
    /// Both as JSON text, once it has ended: a fifth of the memory. They then keep only what a summary shows.
    packed: Option<Box<str>>,
    pub sent: Body,
    pub received: Body,
    pub error: Option<String>,
    /// Milliseconds since 1970.
    pub started: f64,
    /// Seconds on the browser's own clock.
    pub began: f64,
    pub answered: Option<f64>,
    pub ended: Option<f64>,
    /// Bytes of the response's body, and bytes of the whole response on the wire.
    pub size: usize,
    pub transferred: Option<f64>,
}

/// The value of a header in the protocol's map of them.
pub fn header<'a>(headers: &'a Value, name: &str) -> Option<&'a str> {
    headers
        .as_object()?
        .iter()
        .find(|(other, _)| other.eq_ignore_ascii_case(name))?
        .1
        .as_str()
}

impl Exchange {
    pub fn begin(number: usize, id: String, hop: usize, tab: &str, mut news: Value) -> Self {
        Self {
            number,
            id,
            hop,
            on_wire: true,
            tab: tab.into(),
            kind: news["type"].as_str().unwrap_or("other").to_lowercase(),
            sent: Body::announced(&mut news["request"]),
            request: news["request"].take(),
            response: Value::Null,
            packed: None,
            received: Body::UNKEPT,
            error: None,
            started: news["wallTime"].as_f64().unwrap_or_default() * 1000.0,
            began: news["timestamp"].as_f64().unwrap_or_default(),
            answered: None,
            ended: None,
            size: 0,
            transferred: None,
        }
    }

    pub fn fail(&mut self, news: &Value) {
        self.ended = news["timestamp"].as_f64();
        // The browser calls it aborted when an answer has no body to wait for.
        if news["canceled"] == true
            && (self.status() == Some(204) || (self.status().is_some() && self.method() == "HEAD"))
        {
            self.received = Body::Empty;
            return;
        }
        let cors = news["corsErrorStatus"]["corsError"]
            .as_str()
            .map(|reason| format!("CORS: {reason}"));
        let blocked = news["blockedReason"]
            .as_str()
            .map(|reason| format!("blocked: {reason}"));
        self.error = cors
            .or(blocked)
            .or(news["errorText"].as_str().map(Into::into));
    }

    pub fn pack(&mut self) {
        if self.packed.is_none() {
            self.packed = serde_json::to_string(&[&self.request, &self.response])
                .ok()
                .map(Into::into);
            (self.request, self.response) = (
                json!({"url": self.url(), "method": self.method()}),
                json!({"status": self.status()}),
            );
        }
    }

    pub fn unpacked(&self) -> Self {
        let both = self
            .packed
            .as_ref()
            .and_then(|packed| serde_json::from_str(packed).ok());
        both.map_or_else(
            || self.clone(),
            |[request, response]: [Value; 2]| Self {
                request,
                response,
                packed: None,
                ..self.clone()
            },
        )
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

    /// Milliseconds to its end, or to its headers if the end was not reported.
    pub fn duration(&self) -> Option<f64> {
        self.ended
            .or(self.answered)
            .map(|end| ((end - self.began) * 1000.0).max(0.0))
    }

    pub fn summary(&self, mask: &Mask) -> Value {
        let url = shorten(&redact::url(&mask.text(self.url())), 300);
        let mut line = json!({"n": self.number, "method": self.method(), "url": url, "status": self.status(), "type": self.kind});
        if let Some(duration) = self.duration() {
            line["ms"] = (duration.round() as u64).into();
        }
        if let Some(error) = &self.error {
            line["error"] = error.as_str().into();
        }
        line
    }

    pub fn details(&self, mask: &Mask) -> Value {
        let side = |message: &Value, body: &Body| {
            let mut headers = Map::new();
            for (name, value) in redact::headers(&message["headers"]) {
                let joined = |earlier: &mut Value| {
                    *earlier = format!("{}\n{value}", earlier.as_str().unwrap_or_default()).into()
                };
                headers
                    .entry(name.to_lowercase())
                    .and_modify(joined)
                    .or_insert_with(|| value.as_str().into());
            }
            let mut side = json!({"headers": headers});
            body.show(message, &mut side, mask);
            side
        };
        let mut details = self.summary(mask);
        details["url"] = redact::url(&mask.text(self.url())).into();
        details["request"] = side(&self.request, &self.sent);
        if !self.response.is_null() {
            details["response"] = side(&self.response, &self.received);
        }
        details
    }
}
