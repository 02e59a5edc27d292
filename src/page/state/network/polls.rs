//! Recognises polling, which settling must not wait for because it never ends.
//!
//! A request is a poll if a repeating timer sent it, if the same request has been sent several
//! times since the last action, or if it renews a request that the server held for a long time.

use std::collections::HashMap;
use std::time::{Duration, Instant, UNIX_EPOCH};

use super::events::{HttpRequest, RequestSent};
use crate::error::shorten;

/// How often the same request may be sent after one action before it counts as a poll.
const MAX_REPEATS: u32 = 3;

/// How many distinct requests are counted before the counts start over.
const MAX_COUNTED_REQUESTS: usize = 10_000;

/// How long the server must hold a request for it to be a possible long poll.
pub const LONG_POLL_DURATION: Duration = Duration::from_secs(1);

/// How soon after its answer a page renews a long poll.
const RENEWAL_WINDOW: Duration = Duration::from_millis(250);

/// The name of the function through which our hooks call a repeating timer's callback.
const POLL_MARKER: &str = "browsePoll";

/// A request that the server held for a long time before it answered.
pub struct SlowRequest {
    pub method: String,
    pub url: String,
    /// Settling waited for it, so it was not taken for a poll itself.
    pub awaited: bool,
    pub answered: Instant,
}

#[derive(Default)]
pub struct PollDetector {
    repeats: HashMap<String, u32>,
    last_slow: Option<SlowRequest>,
}

impl PollDetector {
    pub fn note_slow(&mut self, request: SlowRequest) {
        self.last_slow = Some(request);
    }

    /// Counts a new request, and returns true if it is a poll. `is_batched` says that the same
    /// request is still open: several at once are a batch, and count as one.
    pub fn is_poll(&mut self, sent: &RequestSent, is_batched: bool) -> bool {
        if !matches!(sent.kind.as_str(), "Fetch" | "XHR" | "Image" | "Script") {
            return false;
        }
        let mut stack = sent.initiator["stack"]["callFrames"]
            .as_array()
            .into_iter()
            .flatten();
        if stack.any(|frame| frame["functionName"] == POLL_MARKER)
            || self.renews_long_poll(&sent.request)
        {
            return true;
        }
        if self.repeats.len() > MAX_COUNTED_REQUESTS {
            self.repeats.clear();
        }
        let count = self.repeats.entry(repeat_key(&sent.request)).or_default();
        if !is_batched {
            *count += 1;
        }
        *count > MAX_REPEATS
    }

    fn renews_long_poll(&self, request: &HttpRequest) -> bool {
        let Some(slow) = &self.last_slow else {
            return false;
        };
        if slow.method != request.method || slow.answered.elapsed() >= RENEWAL_WINDOW {
            return false;
        }
        // Another query may be the next page of a slow list. So a changed query only continues a
        // request that was taken for a poll already.
        if slow.awaited {
            slow.url == request.url && request.method == "GET"
        } else {
            slow.url.split('?').next() == request.url.split('?').next()
        }
    }
}

/// Returns a key that is equal for two requests that differ only by a cache buster.
fn repeat_key(request: &HttpRequest) -> String {
    let parts: Vec<_> = request
        .url
        .split(['?', '=', '&'])
        .filter(|part| !is_cache_buster(part))
        .collect();
    format!(
        "{} {} {}",
        request.method,
        parts.join("&"),
        shorten(&request.post_data, 1024)
    )
}

/// Returns true if a part of a query is a random fraction, or the time in seconds or milliseconds.
/// A long id is neither.
fn is_cache_buster(part: &str) -> bool {
    let Ok(number) = part.parse::<f64>() else {
        return false;
    };
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
    let is_now = |seconds: f64| (seconds - now).abs() < 3600.0;
    let is_fraction = (0.0..1.0).contains(&number) && part.contains('.');
    part.len() >= 10 && (is_fraction || is_now(number) || is_now(number / 1000.0))
}
