//! Routes: requests that we answer, delay or fail in place of the server.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;
use serde::de::IgnoredAny;

use super::events::{HttpRequest, PausedRequest, Resolution};
use crate::cdp::commands::NameValue;
use crate::cdp::{RequestId, Session};
use crate::error::shorten;
use crate::formats::Glob;
use crate::formats::exchange::header;
use crate::page::emulation::values::Header;
use crate::security::Mask;

/// The resource types that [`guess_type`] treats differently from the rest.
pub const TYPED_RESOURCES: [&str; 4] = ["Script", "Stylesheet", "EventSource", "Image"];

/// What happens to the requests that a pattern matches. They go on to the server unless the route
/// has some part of an answer, or `abort`.
#[derive(Clone, Debug, clap::Args)]
pub struct Route {
    pub glob: Glob,
    /// Answer with this status [default: 200]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(200..=599))]
    pub status: Option<u16>,
    /// Answer with this text
    #[arg(long, value_name = "S")]
    pub body: Option<String>,
    /// Answer with this header, as 'Name: value'. May be repeated
    #[arg(long, value_name = "H")]
    pub header: Vec<Header>,
    /// The answer's type [default: guessed from the body and the request]
    #[arg(long, value_name = "T", value_parser = |text: &str| Header::new("Content-Type", text))]
    pub content_type: Option<Header>,
    /// Hold the request for this long first
    #[arg(long, value_name = "MS")]
    delay: Option<u32>,
    /// Fail the request, as a broken connection would
    #[arg(long, conflicts_with_all = ["status", "body", "header", "content_type"])]
    pub abort: bool,
}

impl Route {
    /// Returns true if the route answers in place of the server.
    fn answers(&self) -> bool {
        self.status.is_some()
            || self.body.is_some()
            || !self.header.is_empty()
            || self.content_type.is_some()
    }

    /// Returns true if the route does anything to its requests.
    pub fn has_options(&self) -> bool {
        self.answers() || self.abort || self.delay.is_some()
    }

    fn has_pattern(&self, glob: &Glob) -> bool {
        self.glob.to_string() == glob.to_string()
    }

    fn resolution(&self, paused: &PausedRequest, onward: Resolution) -> Resolution {
        if self.abort {
            return Resolution::Fail("Failed");
        }
        if !self.answers() {
            return onward;
        }
        let body = self.body.as_deref().unwrap_or_default();
        let mut headers = Vec::new();
        for header in self.content_type.iter().chain(&self.header) {
            headers.push(NameValue::new(&header.name, &header.value));
        }
        let is_given = |name: &str| {
            headers
                .iter()
                .any(|header| header.name.eq_ignore_ascii_case(name))
        };
        let mut defaults = vec![NameValue::new(
            "Content-Type",
            guess_type(body, Some(&paused.resource_type)),
        )];
        // A route that sets the allowed origin itself may be there to see the page refused.
        let cors = allow_origin(&paused.request);
        if !is_given("Access-Control-Allow-Origin") && !cors.is_empty() {
            defaults.extend(cors);
            let names: Vec<_> = self
                .header
                .iter()
                .map(|header| header.name.as_str())
                .collect();
            if !names.is_empty() {
                defaults.push(NameValue::new(
                    "Access-Control-Expose-Headers",
                    names.join(", "),
                ));
            }
        }
        defaults.retain(|header| !is_given(&header.name));
        headers.extend(defaults);
        Resolution::Fulfill {
            status: self.status.unwrap_or(200),
            headers,
            body: BASE64_STANDARD.encode(body),
        }
    }
}

/// Returns the content type for a route's body, given the type of resource that was asked for.
pub fn guess_type(body: &str, resource: Option<&str>) -> &'static str {
    match (resource, body.trim_start().chars().next()) {
        (Some("Script"), _) => "text/javascript; charset=utf-8",
        (Some("Stylesheet"), _) => "text/css; charset=utf-8",
        (Some("EventSource"), _) => "text/event-stream",
        (Some("Image"), Some('<')) => "image/svg+xml",
        (_, Some('<')) => "text/html; charset=utf-8",
        (_, Some('{' | '[')) if serde_json::from_str::<IgnoredAny>(body).is_ok() => {
            "application/json"
        }
        _ => "text/plain; charset=utf-8",
    }
}

/// Returns the headers that let a cross-origin request read its answer.
fn allow_origin(request: &HttpRequest) -> Vec<NameValue> {
    let Some(origin) = header(&request.headers, "origin") else {
        return Vec::new();
    };
    vec![
        NameValue::new("Access-Control-Allow-Origin", origin),
        NameValue::new("Access-Control-Allow-Credentials", "true"),
    ]
}

/// Returns the answer that permits whatever a CORS preflight asks for, if the request is one.
fn permit_preflight(request: &HttpRequest) -> Option<Resolution> {
    if request.method != "OPTIONS" {
        return None;
    }
    let method = header(&request.headers, "access-control-request-method")?;
    let mut headers = allow_origin(request);
    headers.push(NameValue::new("Access-Control-Allow-Methods", method));
    // A permission that the browser cached would outlast the route.
    headers.push(NameValue::new("Access-Control-Max-Age", "0"));
    if let Some(names) = header(&request.headers, "access-control-request-headers") {
        headers.push(NameValue::new("Access-Control-Allow-Headers", names));
    }
    Some(Resolution::Fulfill {
        status: 204,
        headers,
        body: String::new(),
    })
}

/// One entry of `route list`.
#[derive(Serialize)]
pub struct RouteSummary {
    glob: String,
    hits: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    body: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    delay: Option<u32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    abort: bool,
}

/// A request that a route with `--delay` is holding back.
struct DelayedRequest {
    until: Instant,
    resolution: Resolution,
    request_id: RequestId,
    session: Session,
}

impl DelayedRequest {
    fn release(self) {
        self.resolution.send(self.request_id, &self.session);
    }
}

#[derive(Default)]
pub struct Routes {
    /// The routes, oldest first, each with how many requests it has matched.
    routes: Vec<(Route, u64)>,
    /// The channel to the thread that releases delayed requests. Dropping it ends the thread.
    timer: Option<Sender<DelayedRequest>>,
}

impl Routes {
    pub fn is_empty(&self) -> bool {
        self.routes.is_empty()
    }

    /// Adds a route, in place of any with the same pattern.
    pub fn add(&mut self, route: Route) {
        self.remove(Some(&route.glob));
        self.routes.push((route, 0));
    }

    /// Removes the route with a pattern, or every route. Returns how many were removed.
    pub fn remove(&mut self, glob: Option<&Glob>) -> usize {
        let before = self.routes.len();
        self.routes
            .retain(|(route, _)| glob.is_some_and(|glob| !route.has_pattern(glob)));
        before - self.routes.len()
    }

    pub fn summaries(&self, mask: &Mask) -> Vec<RouteSummary> {
        let summarize = |(route, hits): &(Route, u64)| RouteSummary {
            glob: route.glob.to_string(),
            hits: *hits,
            status: route.answers().then(|| route.status.unwrap_or(200)),
            body: route
                .body
                .as_ref()
                .map(|body| shorten(&mask.text(body), 200)),
            delay: route.delay,
            abort: route.abort,
        };
        self.routes.iter().map(summarize).collect()
    }

    /// Resolves a paused request as the newest route that matches it says. `onward` sends it to
    /// the server.
    pub fn resolve(&mut self, paused: PausedRequest, onward: Resolution, session: &Session) {
        let url = &paused.request.url;
        let Some((route, hits)) = self
            .routes
            .iter_mut()
            .rfind(|(route, _)| route.glob.matches(url))
        else {
            return onward.send(paused.request_id, session);
        };
        if let Some(permission) = permit_preflight(&paused.request) {
            let reaches_server = !route.abort && !route.answers();
            let resolution = if reaches_server { onward } else { permission };
            return resolution.send(paused.request_id, session);
        }
        *hits += 1;
        let resolution = route.resolution(&paused, onward);
        let Some(delay) = route.delay else {
            return resolution.send(paused.request_id, session);
        };
        let delayed = DelayedRequest {
            until: Instant::now() + Duration::from_millis(delay.into()),
            resolution,
            request_id: paused.request_id,
            session: session.clone(),
        };
        if let Err(mpsc::SendError(delayed)) =
            self.timer.get_or_insert_with(start_timer).send(delayed)
        {
            delayed.release();
        }
    }
}

/// Starts the thread that releases delayed requests. If no thread can start, sending to it fails,
/// and the request is released at once.
fn start_timer() -> Sender<DelayedRequest> {
    let (sender, receiver) = mpsc::channel::<DelayedRequest>();
    let _ = std::thread::Builder::new().spawn(move || {
        let mut waiting: Vec<DelayedRequest> = Vec::new();
        loop {
            let timeout = match waiting.iter().map(|delayed| delayed.until).min() {
                Some(next) => next.saturating_duration_since(Instant::now()),
                None => Duration::MAX,
            };
            match receiver.recv_timeout(timeout) {
                Ok(delayed) => waiting.push(delayed),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            for due in waiting.extract_if(.., |delayed| delayed.until <= Instant::now()) {
                due.release();
            }
        }
    });
    sender
}
