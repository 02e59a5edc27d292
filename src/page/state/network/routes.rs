//! Routes: requests that we answer, delay or fail in place of the server.

use std::path::PathBuf;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::Serialize;
use serde::de::IgnoredAny;

use super::delays::Delays;
use super::events::{HttpRequest, PausedRequest, Resolution};
use super::route_content::{NotFound, Replay, ServedFile};
use crate::cdp::Session;
use crate::cdp::commands::NameValue;
use crate::error::{Result, shorten};
use crate::files::Output;
use crate::formats::Glob;
use crate::formats::exchange::header;
use crate::page::emulation::values::Header;
use crate::security::{Mask, redact};

/// The resource types that [`guess_type`] treats differently from the rest.
pub const TYPED_RESOURCES: [&str; 4] = ["Script", "Stylesheet", "EventSource", "Image"];

/// The options that each give a part of an answer.
const ANSWER_OPTIONS: [&str; 5] = ["status", "body", "file", "header", "content_type"];

/// What happens to the requests that a pattern matches. They go on to the server unless the route
/// has some part of an answer, `har` or `abort`.
#[derive(Clone, Debug, clap::Args)]
pub struct Route {
    pub glob: Glob,
    /// Answer with this status [default: 200]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(200..=599))]
    pub status: Option<u16>,
    /// Answer with this text
    #[arg(long, value_name = "S")]
    pub body: Option<String>,
    /// Answer with this file
    #[arg(long, value_name = "FILE", conflicts_with = "body")]
    pub file: Option<PathBuf>,
    /// Answer from this HAR file, or from a zip that holds one
    #[arg(long, value_name = "FILE", conflicts_with_all = ANSWER_OPTIONS, conflicts_with = "abort")]
    pub har: Option<PathBuf>,
    /// Fail a request that the HAR lacks, or pass it on to earlier routes and the server [default:
    /// abort]
    #[arg(long, value_name = "HOW", requires = "har")]
    pub not_found: Option<NotFound>,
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
    #[arg(long, conflicts_with_all = ANSWER_OPTIONS)]
    pub abort: bool,
}

impl Route {
    /// Returns true if the route gives one answer to all its requests, in place of the server.
    fn answers(&self) -> bool {
        self.status.is_some()
            || self.body.is_some()
            || self.file.is_some()
            || !self.header.is_empty()
            || self.content_type.is_some()
    }

    /// Returns true if the route does anything to its requests.
    pub fn has_options(&self) -> bool {
        self.answers() || self.har.is_some() || self.abort || self.delay.is_some()
    }

    fn has_pattern(&self, glob: &Glob) -> bool {
        self.glob.to_string() == glob.to_string()
    }

    /// Returns the route's answer. `file` is the content of `--file`.
    fn answer(&self, paused: &PausedRequest, file: Option<&ServedFile>) -> Resolution {
        let text = self.body.as_deref().unwrap_or_default();
        let body = file.map_or(text.as_bytes(), |file| &file.bytes);
        let content_type = match file.and_then(|file| file.content_type.as_deref()) {
            Some(content_type) => content_type,
            None => guess_type(&String::from_utf8_lossy(body), Some(&paused.resource_type)),
        };
        let mut headers = Vec::new();
        for header in self.content_type.iter().chain(&self.header) {
            headers.push(NameValue::new(&header.name, &header.value));
        }
        let is_given = |name: &str| {
            headers
                .iter()
                .any(|header| header.name.eq_ignore_ascii_case(name))
        };
        let mut defaults = vec![NameValue::new("Content-Type", content_type)];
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
    file: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    har: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    misses: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    delay: Option<u32>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    abort: bool,
}

/// A route that is in force, with the content of the file that it names.
pub struct ActiveRoute {
    route: Route,
    file: Option<ServedFile>,
    replay: Option<Replay>,
    /// How many requests it has decided on.
    hits: u64,
}

impl ActiveRoute {
    /// Reads the route's file, if it has one.
    pub fn new(route: Route, output: &Output) -> Result<Self> {
        let not_found = route.not_found.unwrap_or_default();
        let read_file = |name| ServedFile::read(name, output);
        let read_har = |name| Replay::read(name, not_found, output);
        Ok(Self {
            file: route.file.as_deref().map(read_file).transpose()?,
            replay: route.har.as_deref().map(read_har).transpose()?,
            route,
            hits: 0,
        })
    }

    /// Says why the route's pattern is unlikely to match what the caller means, if it is.
    pub fn explain_mismatch(&self) -> Option<String> {
        let glob = &self.route.glob;
        if let Some(replay) = &self.replay
            && !replay.recording.urls().any(|url| glob.matches(url))
        {
            let example = shorten(&redact::url(replay.recording.urls().min()?), 200);
            return Some(format!(
                "No URL in the HAR matches {glob}; one of them is {example}"
            ));
        }
        glob.explain_mismatch([])
    }

    fn decide(&mut self, paused: &PausedRequest, warnings: &mut Vec<String>) -> Decision {
        let (route, request) = (&self.route, &paused.request);
        if !route.glob.matches(&request.url) {
            return Decision::AskEarlierRoutes;
        }
        if let Some(permission) = permit_preflight(request) {
            return match &self.replay {
                Some(replay) if !replay.covers(&request.url) => Decision::AskEarlierRoutes,
                None if !route.abort && !route.answers() => Decision::SendToServer,
                _ => Decision::Resolve(permission),
            };
        }
        let decision = if let Some(replay) = &mut self.replay {
            let Some(resolution) = replay.resolution(request, warnings) else {
                return Decision::AskEarlierRoutes;
            };
            Decision::Resolve(resolution)
        } else if route.abort {
            Decision::Resolve(Resolution::Fail("Failed"))
        } else if route.answers() {
            Decision::Resolve(route.answer(paused, self.file.as_ref()))
        } else {
            Decision::SendToServer
        };
        self.hits += 1;
        decision
    }

    fn summary(&self, mask: &Mask) -> RouteSummary {
        let route = &self.route;
        let name = |path: &PathBuf| path.to_string_lossy().into_owned();
        RouteSummary {
            glob: route.glob.to_string(),
            hits: self.hits,
            status: route.answers().then(|| route.status.unwrap_or(200)),
            body: route
                .body
                .as_ref()
                .map(|body| shorten(&mask.text(body), 200)),
            file: route.file.as_ref().map(name),
            har: route.har.as_ref().map(name),
            misses: self.replay.as_ref().map(|replay| replay.misses),
            delay: route.delay,
            abort: route.abort,
        }
    }
}

/// What one route does with a request.
enum Decision {
    Resolve(Resolution),
    SendToServer,
    AskEarlierRoutes,
}

#[derive(Default)]
pub struct Routes {
    /// The routes, oldest first.
    routes: Vec<ActiveRoute>,
    delays: Delays,
    /// What the caller should hear about requests that a HAR could not answer.
    warnings: Vec<String>,
}

impl Routes {
    pub fn is_empty(&self) -> bool {
        self.routes.is_empty()
    }

    /// Adds a route, in place of any with the same pattern.
    pub fn add(&mut self, added: ActiveRoute) {
        self.remove(Some(&added.route.glob));
        self.routes.push(added);
    }

    /// Removes the route with a pattern, or every route. Returns how many were removed.
    pub fn remove(&mut self, glob: Option<&Glob>) -> usize {
        let before = self.routes.len();
        self.routes
            .retain(|active| glob.is_some_and(|glob| !active.route.has_pattern(glob)));
        before - self.routes.len()
    }

    pub fn summaries(&self, mask: &Mask) -> Vec<RouteSummary> {
        let routes = self.routes.iter();
        routes.map(|active| active.summary(mask)).collect()
    }

    pub fn take_warnings(&mut self) -> Vec<String> {
        std::mem::take(&mut self.warnings)
    }

    /// Resolves a paused request as the newest route that matches it says. `onward` sends it to
    /// the server.
    pub fn resolve(&mut self, paused: PausedRequest, onward: Resolution, session: &Session) {
        for active in self.routes.iter_mut().rev() {
            let resolution = match active.decide(&paused, &mut self.warnings) {
                Decision::Resolve(resolution) => resolution,
                Decision::SendToServer => onward,
                Decision::AskEarlierRoutes => continue,
            };
            let id = paused.request_id;
            return match active.route.delay {
                Some(delay) if !paused.request.is_preflight() => {
                    self.delays.hold(delay, resolution, id, session);
                }
                _ => resolution.send(id, session),
            };
        }
        onward.send(paused.request_id, session);
    }
}
