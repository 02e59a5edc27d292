//! The log of requests as HAR 1.2. A trace holds the same entries.

use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use chrono::{DateTime, SecondsFormat};
use serde_json::{Value, json};

use crate::error::Result;
use crate::formats::charset;
use crate::formats::exchange::{Body, Exchange, header};
use crate::page::Medium;
use crate::page::Page;
use crate::security::Mask;
use crate::security::redact;

/// An entry whose text is masked, and whose response is without its body.
pub(in crate::page) fn entry(exchange: &Exchange, mask: &Mask) -> Value {
    let (request, response) = (&exchange.request, &exchange.response);
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let version = match response["protocol"].as_str().unwrap_or_default() {
        "h2" => "HTTP/2".into(),
        "h3" => "HTTP/3".into(),
        other => other.to_uppercase(),
    };
    let url = redact::url(&mask.text(exchange.url()));
    let query = url::form_urlencoded::parse(
        url.split_once('?')
            .map_or("", |(_, query)| query)
            .as_bytes(),
    );
    let (sent, received) = (
        redact::headers(&request["headers"]),
        redact::headers(&response["headers"]),
    );
    let timings = timings(exchange);
    let phases = ["blocked", "dns", "connect", "send", "wait", "receive"];
    let mut entry = json!({
        "startedDateTime": timestamp(exchange.started),
        "time": phases.iter().filter_map(|phase| timings[phase].as_f64()).filter(|time| *time > 0.0).fold(0.0, |sum, time| sum + time),
        "request": {
            "method": exchange.method(), "url": as_uri(&url), "httpVersion": version,
            "cookies": cookies(&sent, "cookie"), "headers": pairs(sent), "queryString": pairs(query),
            "headersSize": -1, "bodySize": if matches!(exchange.sent, Body::Missing(_)) { -1 } else { exchange.sent.size() as i64 },
        },
        "response": {
            "status": exchange.status().unwrap_or(0), "statusText": text(&response["statusText"]), "httpVersion": version,
            "cookies": cookies(&received, "set-cookie"), "headers": pairs(received),
            "content": {
                "size": exchange.size.max(exchange.received.size()),
                "mimeType": header(&response["headers"], "content-type").or(response["mimeType"].as_str()).unwrap_or("x-unknown"),
            },
            "redirectURL": redact::url(header(&response["headers"], "location").unwrap_or_default()),
            "headersSize": -1, "bodySize": -1, "_transferSize": exchange.transferred.unwrap_or(-1.0) as i64,
        },
        "cache": {},
        "timings": timings,
        "_resourceType": exchange.kind,
    });
    let kind = header(&request["headers"], "content-type").unwrap_or("application/octet-stream");
    let posted = match &exchange.sent {
        Body::Empty => None,
        Body::Text(text) => Some(json!({"mimeType": kind, "text": redact::body(&mask.text(text))})),
        Body::Binary(bytes) => {
            Some(
                match charset::decode(bytes, request)
                    .filter(|it| it.loss.is_none() && it.looks_like_text())
                {
                    Some(decoded) => {
                        json!({"mimeType": kind, "text": redact::body(&mask.text(&decoded.text))})
                    }
                    // An upload may have a password among its bytes, where no mask would find it.
                    None => {
                        json!({"mimeType": kind, "text": "", "comment": "Omitted: it is not text"})
                    }
                },
            )
        }
        Body::Missing(reason) => {
            Some(json!({"mimeType": kind, "text": "", "comment": format!("Omitted: {reason}")}))
        }
    };
    if let Some(posted) = posted {
        entry["request"]["postData"] = posted;
    }
    if let (Body::Missing(reason), Some(_)) = (&exchange.received, exchange.status()) {
        entry["response"]["content"]["comment"] = format!("Omitted: {reason}").into();
    }
    if let Some(error) = &exchange.error {
        entry["response"]["_failureText"] = error.as_str().into();
    }
    // Numbers and the format's own words are left alone, whatever a secret happens to spell.
    for pointer in [
        "/request/headers",
        "/request/queryString",
        "/response/headers",
        "/response/statusText",
        "/response/redirectURL",
    ] {
        entry
            .pointer_mut(pointer)
            .into_iter()
            .for_each(|field| mask.json(field));
    }
    entry
}

/// The response's body with its secrets masked. Text in an old encoding counts as text, or they would pass as bytes.
/// What cannot be read of it is noted in its entry's `content`.
pub(in crate::page) fn response_body(
    exchange: &Exchange,
    mask: &Mask,
    content: &mut Value,
) -> Body {
    let masked = |text: &str| Body::Text(redact::body(&mask.text(text)).into());
    match &exchange.received {
        Body::Text(text) => masked(text),
        Body::Binary(bytes) => {
            let Some(decoded) = charset::decode(bytes, &exchange.response) else {
                return exchange.received.clone();
            };
            if let Some(loss) = decoded.loss {
                content["comment"] = format!("Omitted: {loss}").into();
            }
            masked(&decoded.text)
        }
        other => other.clone(),
    }
}

/// The browser leaves characters in a URL that the format's strict readers refuse.
fn as_uri(url: &str) -> String {
    let path = url
        .find("://")
        .and_then(|scheme| url[scheme + 3..].find('/').map(|slash| scheme + 3 + slash))
        .unwrap_or(0);
    let bytes = url.as_bytes();
    let escapes = |at: usize| {
        bytes
            .get(at + 1..at + 3)
            .is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
    };
    let keep = |at: usize, byte: u8| {
        at < path
            || byte.is_ascii_alphanumeric()
            || b"-._~!$&'()*+,;=:@/?".contains(&byte)
            || (byte == b'%' && escapes(at))
    };
    let write = |(at, byte): (usize, u8)| {
        if keep(at, byte) {
            char::from(byte).into()
        } else {
            format!("%{byte:02X}")
        }
    };
    url.bytes().enumerate().map(write).collect()
}

fn timestamp(millis: f64) -> String {
    DateTime::from_timestamp_millis(millis as i64)
        .unwrap_or_default()
        .to_rfc3339_opts(SecondsFormat::Millis, true)
}

fn pairs<T: AsRef<str>>(pairs: impl IntoIterator<Item = (T, T)>) -> Vec<Value> {
    pairs
        .into_iter()
        .map(|(name, value)| json!({"name": name.as_ref(), "value": value.as_ref()}))
        .collect()
}

fn cookies(headers: &[(String, String)], name: &str) -> Vec<Value> {
    let most = if name == "cookie" { usize::MAX } else { 1 };
    let lines = headers
        .iter()
        .filter(|(other, _)| other.eq_ignore_ascii_case(name));
    pairs(
        lines
            .flat_map(|(_, line)| line.split(';').take(most))
            .filter_map(|pair| pair.trim().split_once('=')),
    )
}

/// Milliseconds in each phase, and -1 for one that did not happen.
fn timings(exchange: &Exchange) -> Value {
    let timing = &exchange.response["timing"];
    let mark = |name: &str| timing[name].as_f64().filter(|at| *at >= 0.0);
    let span = |from: &str, to: &str| Some((mark(to)? - mark(from)?).max(0.0));
    let (dns, connect) = (
        span("dnsStart", "dnsEnd"),
        span("connectStart", "connectEnd"),
    );
    let queued = mark("requestTime").map_or(0.0, |at| ((at - exchange.began) * 1000.0).max(0.0));
    let blocked = mark("dnsStart")
        .or(mark("connectStart"))
        .or(mark("sendStart"))
        .map(|stalled| queued + stalled);
    let (send, total) = (
        span("sendStart", "sendEnd"),
        exchange.duration().unwrap_or_default(),
    );
    let wait = span("sendEnd", "receiveHeadersEnd").unwrap_or(total);
    let receive =
        (total - wait - [blocked, dns, connect, send].iter().flatten().sum::<f64>()).max(0.0);
    let round = |time: Option<f64>| time.map_or(-1.0, |time| (time * 1000.0).round() / 1000.0);
    json!({
        "blocked": round(blocked), "dns": round(dns), "connect": round(connect), "ssl": round(span("sslStart", "sslEnd")),
        "send": round(send.or(Some(0.0))), "wait": round(Some(wait)), "receive": round(Some(receive)),
    })
}

impl Page<'_> {
    pub fn start_har(&self, file: Option<PathBuf>) -> Result<()> {
        let first = self.traffic(|traffic| traffic.next_number())?;
        self.start_recording(Medium::Har, file, || {
            self.state().recordings.har = Some(first);
            Ok(())
        })
    }

    pub(in crate::page) fn finish_har(&self) -> Result<Vec<u8>> {
        let first = self
            .state()
            .recordings
            .har
            .ok_or_else(|| Medium::Har.not_running())?;
        self.warn_of_dropped(first)?;
        let mask = self.output().mask();
        let with_body = |exchange: &Exchange| {
            let mut entry = entry(exchange, mask);
            let content = &mut entry["response"]["content"];
            match response_body(exchange, mask, content) {
                Body::Text(text) => content["text"] = (*text).into(),
                Body::Binary(bytes) => {
                    (content["text"], content["encoding"]) =
                        (BASE64_STANDARD.encode(bytes).into(), "base64".into())
                }
                Body::Empty | Body::Missing(_) => {}
            }
            entry
        };
        let entries: Vec<_> = self
            .exchanges(|number| number >= first)?
            .iter()
            .map(with_body)
            .collect();
        let creator = json!({"name": "browse", "version": env!("CARGO_PKG_VERSION")});
        Ok(format!(
            "{:#}\n",
            json!({"log": {"version": "1.2", "creator": creator, "entries": entries}})
        )
        .into_bytes())
    }
}
