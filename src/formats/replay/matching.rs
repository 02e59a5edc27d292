//! Chooses the recorded answer for a request.
//!
//! An entry has to have the request's method, URL and body. Of several, those whose headers agree
//! best are used in the order of the recording, and the last one then repeats. So a list that is
//! fetched before and after a change gets both of its answers.

use std::collections::HashMap;

use serde_json::Value;

use super::entry::{Answer, Entry};
use crate::formats::exchange::header;
use crate::formats::har::as_uri;
use crate::security::{Mask, redact};

/// How the names of the headers begin that depend on the browser and its history. They say nothing
/// about which answer a page wants.
const INCIDENTAL_HEADERS: [&str; 9] = [
    "cache-control",
    "content-",
    "cookie",
    "if-",
    "origin",
    "pragma",
    "referer",
    "sec-",
    "user-agent",
];

/// The usual names of a query parameter that holds the time or a random number.
const CACHE_BUSTERS: &str = "_ _dc _t _ts cachebust cachebuster cb nocache rand t ts";

/// The length of a time in seconds since 1970. A shorter number probably means something.
const MIN_CACHE_BUSTER_LENGTH: usize = 10;

/// A request that a page is making.
pub struct LiveRequest<'a> {
    pub method: &'a str,
    pub url: &'a str,
    /// The protocol's `Headers`.
    pub headers: &'a Value,
    /// The body, or `None` if it has one that the browser does not show.
    pub body: Option<String>,
}

/// Why a recording has no answer for a request.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Miss {
    NotRecorded,
    /// The method and the URL are recorded, but only with other bodies.
    OtherBody,
}

pub struct Recording {
    /// The entries of each URL in the order of the file, each with whether it has been used.
    entries: HashMap<String, Vec<(Entry, bool)>>,
}

impl Recording {
    pub(super) fn new(list: Vec<Entry>) -> Self {
        let mut entries = HashMap::<_, Vec<_>>::new();
        for entry in list {
            let key = url_key(&entry.url);
            entries.entry(key).or_default().push((entry, false));
        }
        Self { entries }
    }

    pub fn urls(&self) -> impl Iterator<Item = &str> {
        let entries = self.entries.values().flatten();
        entries.map(|(entry, _)| entry.url.as_str())
    }

    /// Returns the key of the entries for a URL, if there are any. Our own HAR files have masked
    /// URLs and bodies, so a request is also compared as it would have been written there.
    fn find_key(&self, url: &str, mask: &Mask) -> Option<String> {
        [url_key(url), url_key(&redact::url(&mask.text(url)))]
            .into_iter()
            .find(|key| self.entries.contains_key(key))
    }

    pub fn has_url(&self, url: &str, mask: &Mask) -> bool {
        self.find_key(url, mask).is_some()
    }

    /// Returns the next answer for a request, which is `None` if the recorded request failed.
    pub fn next_answer(
        &mut self,
        request: &LiveRequest<'_>,
        mask: &Mask,
    ) -> Result<Option<Answer>, Miss> {
        let key = self.find_key(request.url, mask).ok_or(Miss::NotRecorded)?;
        let entries = self.entries.get_mut(&key).ok_or(Miss::NotRecorded)?;
        let mut bodies = Vec::new();
        if let Some(body) = &request.body {
            bodies.push(comparable_body(body));
            bodies.push(comparable_body(&redact::body(&mask.text(body))));
        }
        let url = comparable_url(request.url);
        let mut miss = Miss::NotRecorded;
        let mut candidates = Vec::new();
        for (entry, is_used) in entries {
            if entry.method != request.method {
                continue;
            }
            let recorded_body = entry.body.as_deref().map(comparable_body);
            let has_same_body = recorded_body.is_some_and(|body| bodies.contains(&body));
            if has_same_body || entry.body.is_none() || request.body.is_none() {
                let is_whole = entry.answer.as_ref().is_none_or(|it| it.body.is_some());
                let has_same_url = comparable_url(&entry.url) == url;
                let rank = (
                    has_same_url,
                    has_same_body,
                    agreeing_headers(entry, request),
                    is_whole,
                );
                candidates.push((rank, &entry.answer, is_used));
            } else {
                miss = Miss::OtherBody;
            }
        }
        let best = candidates.iter().map(|(rank, ..)| *rank).max();
        let mut chosen = Err(miss);
        for (rank, answer, is_used) in candidates {
            if Some(rank) == best {
                chosen = Ok(answer);
                if !std::mem::replace(is_used, true) {
                    break;
                }
            }
        }
        chosen.cloned()
    }
}

/// Returns a URL without its fragment, spelt the same way whichever tool wrote it.
fn comparable_url(url: &str) -> String {
    as_uri(url.split('#').next().unwrap_or(url))
}

/// Returns a comparable URL with the numbers masked that a page adds only to get past caches, as
/// jQuery does with `_=1700000000000`.
fn url_key(url: &str) -> String {
    redact::pairs(&comparable_url(url), |name, value| {
        let is_number = value.bytes().all(|it| it.is_ascii_digit() || it == b'.');
        let has_name = CACHE_BUSTERS
            .split(' ')
            .any(|it| it.eq_ignore_ascii_case(name));
        has_name && is_number && value.len() >= MIN_CACHE_BUSTER_LENGTH
    })
}

fn agreeing_headers(entry: &Entry, request: &LiveRequest<'_>) -> usize {
    let agrees = |(name, value): &&(String, String)| {
        let is_incidental = INCIDENTAL_HEADERS.iter().any(|it| name.starts_with(it));
        !is_incidental && header(request.headers, name) == Some(value)
    };
    entry.headers.iter().filter(agrees).count()
}

/// Returns a body without what may differ between two sendings of the same data: the spacing and
/// the order of keys in JSON, the boundary of a multipart form, and the escapes of a plain one.
fn comparable_body(body: &str) -> Value {
    if let Ok(json @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(body) {
        return json;
    }
    if body.starts_with("--")
        && let Some((boundary, _)) = body.split_once("\r\n")
    {
        return body.replace(boundary, "--").into();
    }
    let fields = url::form_urlencoded::parse(body.as_bytes());
    url::form_urlencoded::Serializer::new(String::new())
        .extend_pairs(fields)
        .finish()
        .into()
}
