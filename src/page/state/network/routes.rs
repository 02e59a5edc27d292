//! Routes: requests that are answered, held back or failed in place of the server.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::interception::Verdict;
use crate::cdp::Session;
use crate::error::{Result, shorten};
use crate::formats::Glob;
use crate::formats::exchange::header;
use crate::page::{Header, Page};

/// What happens to the requests that a pattern matches. With no part of an answer and no `abort`, they go to the server.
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
    fn answers(&self) -> bool {
        self.status.is_some()
            || self.body.is_some()
            || !self.header.is_empty()
            || self.content_type.is_some()
    }

    pub fn has_options(&self) -> bool {
        self.answers() || self.abort || self.delay.is_some()
    }

    fn answer(&self, paused: &Value) -> Verdict {
        let body = self.body.as_deref().unwrap_or_default();
        let given = || self.content_type.iter().chain(&self.header);
        let mut usual = vec![(
            "Content-Type",
            guess_type(body, paused["resourceType"].as_str()).to_owned(),
        )];
        // A route that sets the allowed origin itself may be there to see the page refused.
        if !given().any(|header| {
            header
                .name
                .eq_ignore_ascii_case("access-control-allow-origin")
        }) {
            usual.extend(allow_origin(&paused["request"]));
            let names: Vec<_> = self
                .header
                .iter()
                .map(|header| header.name.as_str())
                .collect();
            usual.extend(
                (usual.len() > 1 && !names.is_empty())
                    .then(|| ("Access-Control-Expose-Headers", names.join(", "))),
            );
        }
        usual.retain(|(name, _)| !given().any(|header| header.name.eq_ignore_ascii_case(name)));
        let headers = given()
            .map(|header| (header.name.as_str(), header.value.clone()))
            .chain(usual);
        Verdict::Answer {
            status: self.status.unwrap_or(200),
            headers: listed(headers),
            body: BASE64_STANDARD.encode(body),
        }
    }
}

/// The kinds of resource that `guess_type` tells from the rest.
pub const TYPED_RESOURCES: [&str; 4] = ["Script", "Stylesheet", "EventSource", "Image"];

pub fn guess_type(body: &str, resource: Option<&str>) -> &'static str {
    match (resource, body.trim_start().chars().next()) {
        (Some("Script"), _) => "text/javascript; charset=utf-8",
        (Some("Stylesheet"), _) => "text/css; charset=utf-8",
        (Some("EventSource"), _) => "text/event-stream",
        (Some("Image"), Some('<')) => "image/svg+xml",
        (_, Some('<')) => "text/html; charset=utf-8",
        (_, Some('{' | '[')) if serde_json::from_str::<serde::de::IgnoredAny>(body).is_ok() => {
            "application/json"
        }
        _ => "text/plain; charset=utf-8",
    }
}

fn allow_origin(request: &Value) -> Vec<(&'static str, String)> {
    let allow = |origin: &str| {
        vec![
            ("Access-Control-Allow-Origin", origin.to_owned()),
            ("Access-Control-Allow-Credentials", "true".into()),
        ]
    };
    header(&request["headers"], "origin")
        .map(allow)
        .unwrap_or_default()
}

/// Leave to send whatever a CORS preflight asks about. `None` for any other request.
fn permit_preflight(request: &Value) -> Option<Verdict> {
    let asked = |name| header(&request["headers"], name).map(str::to_owned);
    let method =
        asked("access-control-request-method").filter(|_| request["method"] == "OPTIONS")?;
    let mut headers = allow_origin(request);
    // A remembered leave would outlast the route.
    headers.extend([
        ("Access-Control-Allow-Methods", method),
        ("Access-Control-Max-Age", "0".into()),
    ]);
    headers.extend(
        asked("access-control-request-headers")
            .map(|names| ("Access-Control-Allow-Headers", names)),
    );
    Some(Verdict::Answer {
        status: 204,
        headers: listed(headers),
        body: String::new(),
    })
}

fn listed<'a>(headers: impl IntoIterator<Item = (&'a str, String)>) -> Vec<Value> {
    headers
        .into_iter()
        .map(|(name, value)| json!({"name": name, "value": value}))
        .collect()
}

struct Held {
    until: Instant,
    verdict: Verdict,
    request_id: String,
    session: Session,
}

#[derive(Default)]
pub(in crate::page) struct Routes {
    /// Oldest first, each with how many requests it has taken.
    all: Vec<(Route, u64)>,
    /// To the thread that lets held requests go. It ends when this is dropped.
    timer: Option<Sender<Held>>,
}

impl Routes {
    pub fn is_empty(&self) -> bool {
        self.all.is_empty()
    }

    /// Settles a paused request as the latest route that matches it says.
    pub fn take(&mut self, paused: &Value, request_id: String, session: &Session) {
        let url = paused["request"]["url"].as_str().unwrap_or_default();
        let Some((route, hits)) = self
            .all
            .iter_mut()
            .rfind(|(route, _)| route.glob.matches(url))
        else {
            return Verdict::Continue.send(request_id, session);
        };
        if let Some(leave) = permit_preflight(&paused["request"]) {
            let verdict = if route.abort || route.answers() {
                leave
            } else {
                Verdict::Continue
            };
            return verdict.send(request_id, session);
        }
        *hits += 1;
        let verdict = match route.abort {
            true => Verdict::Fail("Failed"),
            false if route.answers() => route.answer(paused),
            false => Verdict::Continue,
        };
        let Some(delay) = route.delay else {
            return verdict.send(request_id, session);
        };
        let until = Instant::now() + Duration::from_millis(delay.into());
        let held = Held {
            until,
            verdict,
            request_id,
            session: session.clone(),
        };
        if let Err(mpsc::SendError(held)) = self.timer.get_or_insert_with(start_timer).send(held) {
            held.verdict.send(held.request_id, session);
        }
    }
}

fn start_timer() -> Sender<Held> {
    let (sender, receiver) = mpsc::channel::<Held>();
    // Without a thread the receiver is dropped, and requests are settled at once.
    let _ = std::thread::Builder::new().spawn(move || {
        let mut waiting: Vec<Held> = Vec::new();
        loop {
            let next = waiting
                .iter()
                .map(|held| held.until.saturating_duration_since(Instant::now()))
                .min();
            match receiver.recv_timeout(next.unwrap_or(Duration::MAX)) {
                Ok(held) => waiting.push(held),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => return,
            }
            for held in waiting.extract_if(.., |held| held.until <= Instant::now()) {
                held.verdict.send(held.request_id, &held.session);
            }
        }
    });
    sender
}

impl Page<'_> {
    /// Replaces a route of the same pattern.
    pub fn add_route(&self, route: Route) -> Result<()> {
        self.intercept(|interception| {
            interception
                .routes
                .all
                .retain(|(old, _)| old.glob.to_string() != route.glob.to_string());
            interception.routes.all.push((route, 0));
        })
    }

    /// Removes the route of a pattern, or all. Gives how many went.
    pub fn remove_routes(&self, glob: Option<&Glob>) -> Result<usize> {
        let named =
            |route: &Route| glob.is_none_or(|glob| glob.to_string() == route.glob.to_string());
        let removed = self.intercept(|interception| {
            interception
                .routes
                .all
                .extract_if(.., |(route, _)| named(route))
                .count()
        })?;
        if let Some(glob) = glob.filter(|_| removed == 0) {
            self.warn(format!(
                "No route has the pattern {glob}; `route list` shows them"
            ));
        }
        Ok(removed)
    }

    pub fn list_routes(&self) -> Vec<Value> {
        let describe = |(route, hits): &(Route, u64)| {
            let mut entry = json!({"glob": route.glob.to_string(), "hits": hits});
            if route.answers() {
                entry["status"] = route.status.unwrap_or(200).into();
            }
            if let Some(body) = &route.body {
                entry["body"] = shorten(&self.output().mask().text(body), 200).into();
            }
            if let Some(delay) = route.delay {
                entry["delay"] = delay.into();
            }
            if route.abort {
                entry["abort"] = true.into();
            }
            entry
        };
        self.state()
            .interception
            .routes
            .all
            .iter()
            .map(describe)
            .collect()
    }
}
