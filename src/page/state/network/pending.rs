//! Follows requests: which are still out, which failed, and which wrote something.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant, UNIX_EPOCH};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::cdp::Event;
use crate::deadline::lock;
use crate::error::{Code, Error, Result, shorten};
use crate::formats::Glob;
use crate::page::state::effects::Effect;
use crate::page::state::{Navigation, State};
use crate::page::{Page, Tabs};

/// The same request this many times with no action between is a poll.
const REPEATS: u32 = 3;

/// A request that the server held this long, and that the page renews within the gap, is a long poll.
const HELD: Duration = Duration::from_secs(1);
const RENEWAL_GAP: Duration = Duration::from_millis(250);

/// How many writes and how many responses are remembered.
const REMEMBERED: usize = 200;

#[derive(Clone)]
pub(in crate::page) struct Request {
    pub tab: String,
    pub session: String,
    pub frame: Option<String>,
    pub loader: String,
    pub url: String,
    method: String,
    kind: String,
    cause: usize,
    began: Instant,
    status: Option<u16>,
    /// Settling waits for it: it is no poll or stream, and has not been given up on.
    pub awaited: bool,
}

/// How the request for a document ended.
#[derive(Default)]
pub(in crate::page) struct Outcome {
    pub status: Option<u16>,
    pub error: Option<String>,
}

#[derive(Default)]
pub(in crate::page) struct Network {
    pub open: HashMap<String, Request>,
    /// Counts the starts and ends of awaited requests, and when the last was.
    pub activity: u64,
    pub progress: Option<Instant>,
    /// When any request last began or ended.
    pub traffic: Option<Instant>,
    repeats: HashMap<String, u32>,
    /// The last request that was held for long, and when it was answered.
    held: Option<(Request, Instant)>,
    documents: HashMap<String, Outcome>,
    writes: VecDeque<(String, Value)>,
    /// The responses since the last action.
    responses: VecDeque<Value>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct NetworkEvent {
    request_id: String,
    loader_id: String,
    frame_id: Option<String>,
    r#type: String,
    request: Sent,
    initiator: Value,
    #[serde(alias = "redirectResponse")]
    response: Option<Response>,
    error_text: String,
    blocked_reason: Option<String>,
    cors_error_status: Option<Value>,
    canceled: bool,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Sent {
    url: String,
    method: String,
    post_data: String,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
struct Response {
    status: u16,
    mime_type: String,
}

impl Request {
    fn entry(&self) -> Value {
        json!({"method": self.method, "url": shorten(&self.url, 300), "status": self.status})
    }

    /// Whether it may stay open for as long as the page does.
    pub fn is_stream(&self) -> bool {
        // A worker's script has no loader, and only the worker hears of its end. We do not follow shared ones.
        let starts_worker =
            self.loader.is_empty() && matches!(self.kind.as_str(), "Script" | "Other");
        starts_worker
            || matches!(
                self.kind.as_str(),
                "EventSource" | "Media" | "Ping" | "Prefetch" | "Preflight" | "CSPViolationReport"
            )
    }

    fn is_favicon(&self) -> bool {
        self.kind == "Other" && self.url.contains("favicon")
    }
}

impl Network {
    /// Forgets requests whose document has gone: their ends are never reported.
    pub fn abandon(&mut self, which: impl Fn(&Request) -> bool) {
        self.open.retain(|_, request| !which(request));
    }

    pub fn committed(&mut self, loader: &str) -> Outcome {
        self.advance();
        self.documents.remove(loader).unwrap_or_default()
    }

    pub fn begin_action(&mut self) {
        self.repeats.clear();
        self.held = None;
        self.responses.clear();
    }

    fn advance(&mut self) {
        self.activity += 1;
        self.progress = Some(Instant::now());
    }

    /// Another query may be the next page of a slow list, so it only continues what was not waited for anyway.
    fn renews_long_poll(&self, sent: &Sent) -> bool {
        self.held.as_ref().is_some_and(|(held, answered)| {
            let same_path = held.url.split('?').next() == sent.url.split('?').next();
            let same = if held.awaited {
                held.url == sent.url && sent.method == "GET"
            } else {
                same_path
            };
            same && held.method == sent.method && answered.elapsed() < RENEWAL_GAP
        })
    }

    fn is_poll(&mut self, news: &NetworkEvent) -> bool {
        if !matches!(news.r#type.as_str(), "Fetch" | "XHR" | "Image" | "Script") {
            return false;
        }
        let mut stack = news.initiator["stack"]["callFrames"]
            .as_array()
            .into_iter()
            .flatten();
        if stack.any(|frame| frame["functionName"] == "browsePoll")
            || self.renews_long_poll(&news.request)
        {
            return true;
        }
        if self.repeats.len() > 10_000 {
            self.repeats.clear();
        }
        let Sent {
            url,
            method,
            post_data,
        } = &news.request;
        let key = url
            .split(['?', '=', '&'])
            .filter(|part| !defeats_caches(part))
            .collect::<Vec<_>>()
            .join("&");
        let count = self
            .repeats
            .entry(format!("{method} {key} {}", shorten(post_data, 1024)))
            .or_default();
        // Several at once are a batch, not a poll.
        *count += u32::from(
            !self
                .open
                .values()
                .any(|open| open.awaited && open.method == *method && open.url == *url),
        );
        *count > REPEATS
    }

    fn answered(&mut self, id: &str, status: u16) -> Option<&mut Request> {
        let request = self.open.get_mut(id)?;
        request.status = Some(status);
        if let Some((_, write)) = self.writes.iter_mut().rfind(|(write, _)| write == id) {
            write["status"] = write["status"].as_u64().unwrap_or(status.into()).into();
        }
        remember(
            &mut self.responses,
            json!({"method": request.method, "url": request.url, "status": status}),
        );
        Some(request)
    }
}

/// Whether a part of a query is a random fraction or the time, in seconds or milliseconds. A long id is neither.
fn defeats_caches(part: &str) -> bool {
    let now = UNIX_EPOCH.elapsed().unwrap_or_default().as_secs_f64();
    let is_now = |seconds: f64| (seconds - now).abs() < 3600.0;
    part.len() >= 10
        && part.parse().is_ok_and(|number: f64| {
            (0.0..1.0).contains(&number) && part.contains('.')
                || is_now(number)
                || is_now(number / 1000.0)
        })
}

pub(in crate::page) fn is_write(method: &str) -> bool {
    !matches!(method, "GET" | "HEAD" | "OPTIONS")
}

fn remember<T>(log: &mut VecDeque<T>, entry: T) {
    if log.len() == REMEMBERED {
        log.pop_front();
    }
    log.push_back(entry);
}

impl State {
    pub(in crate::page) fn on_network(&mut self, event: &Event<'_>, tab: String) -> Option<()> {
        match event.method {
            "Network.requestWillBeSent" => self.on_request(
                event.decode()?,
                tab,
                event.session.map(AsRef::<str>::as_ref)?,
            ),
            "Network.responseReceived" => self.on_response(event.decode()?),
            "Network.loadingFinished" => self
                .end_request(&event.decode::<NetworkEvent>()?.request_id)
                .map(drop),
            "Network.loadingFailed" => self.on_failure(event.decode()?),
            "Network.webSocketCreated" | "Network.webTransportCreated" => {
                // Its messages cannot be held back, so opening it counts as a write.
                self.interception.may_write();
                let url = event.decode::<Value>()?["url"]
                    .as_str()
                    .filter(|url| !self.interception.rules.allows(url))
                    .map(|url| shorten(url, 300));
                url.map(|url| self.journal.add(Effect::Blocked, url))
            }
            "Network.dataReceived" => {
                let request = self
                    .network
                    .open
                    .get(&event.decode::<NetworkEvent>()?.request_id)?;
                (request.awaited && request.kind != "XHR")
                    .then(|| self.network.progress = Some(Instant::now()))
            }
            _ => None,
        }
    }

    fn on_request(&mut self, news: NetworkEvent, tab: String, session: &str) -> Option<()> {
        if news.request.url.starts_with("data:") && news.r#type != "Document" {
            return None;
        }
        let network = &mut self.network;
        let redirected = news
            .response
            .as_ref()
            .and_then(|redirect| network.answered(&news.request_id, redirect.status));
        let earlier = redirected.map(|request| (request.cause, request.awaited));
        let (cause, awaited) =
            earlier.unwrap_or_else(|| (self.journal.cause, !network.is_poll(&news)));
        let NetworkEvent {
            request_id,
            loader_id: loader,
            frame_id: frame,
            r#type: kind,
            request: Sent { url, method, .. },
            ..
        } = news;
        if kind == "Document"
            && let Some(frame) = frame.as_ref().and_then(|frame| self.frames.get_mut(frame))
        {
            frame.navigation = Some(Navigation {
                url: url.clone(),
                requested: None,
            });
        }
        let mut request = Request {
            tab,
            session: session.into(),
            frame,
            loader,
            url,
            method,
            kind,
            cause,
            began: Instant::now(),
            status: None,
            awaited,
        };
        request.awaited &= !request.is_stream() && !request.is_favicon();
        if is_write(&request.method) {
            remember(&mut network.writes, (request_id.clone(), request.entry()));
        }
        if request.awaited {
            network.advance();
        }
        network.traffic = Some(Instant::now());
        network.open.insert(request_id, request);
        Some(())
    }

    fn on_response(&mut self, news: NetworkEvent) -> Option<()> {
        let Response { status, mime_type } = news.response?;
        let request = self.network.answered(&news.request_id, status)?;
        if status >= 400 && !request.is_favicon() {
            self.journal
                .add_for(request.cause, Effect::FailedRequests, request.entry());
        }
        // From here on the page's hooks know whether anything is waiting for a fetch's body.
        if request.kind == "Fetch"
            || matches!(
                mime_type.as_str(),
                "text/event-stream" | "multipart/x-mixed-replace"
            )
        {
            self.end_request(&news.request_id);
        } else if request.kind == "Document" {
            self.network.documents.insert(
                news.request_id,
                Outcome {
                    status: Some(status),
                    error: None,
                },
            );
        }
        Some(())
    }

    fn on_failure(&mut self, news: NetworkEvent) -> Option<()> {
        let request = self.end_request(&news.request_id)?;
        let cors = news
            .cors_error_status
            .map(|status| format!("CORS: {}", status["corsError"].as_str().unwrap_or_default()));
        let error = cors
            .or(news
                .blocked_reason
                .map(|reason| format!("blocked: {reason}")))
            .unwrap_or(news.error_text);
        if request.kind == "Document" && news.canceled {
            self.network.documents.remove(&news.request_id);
            let frame = self.frames.get_mut(request.frame.as_ref()?)?;
            frame
                .navigation
                .take_if(|navigation| navigation.url.starts_with(&request.url));
            frame.dropped = Some(request.status);
            // A document that was answered and then dropped has become a download.
            if request.status == Some(200) && frame.loader != request.loader {
                self.downloads.expect_url(&request.url);
            }
        } else if request.kind == "Document" && self.shows(&request) {
            self.journal.warn(format!(
                "{} broke off ({error}), so only a part of it is there",
                shorten(&request.url, 200)
            ));
        } else if request.kind == "Document" {
            self.network
                .documents
                .entry(news.request_id)
                .or_default()
                .error = Some(error.clone());
        }
        if !self.interception.rules.allows(&request.url) && !request.url.starts_with("file:") {
            self.journal.add_for(
                request.cause,
                Effect::Blocked,
                shorten(&request.url, 300).into(),
            );
        } else if !news.canceled
            && !request.is_favicon()
            && !self.interception.blocks(&request.kind)
            && request.status.is_none_or(|status| status < 400)
        {
            let entry = json!({"method": request.method, "url": shorten(&request.url, 300), "error": error});
            self.journal
                .add_for(request.cause, Effect::FailedRequests, entry);
        }
        Some(())
    }

    /// Whether the request's frame holds the document that it was bringing.
    fn shows(&self, request: &Request) -> bool {
        let frame = request
            .frame
            .as_ref()
            .and_then(|frame| self.frames.get(frame));
        frame.is_some_and(|frame| frame.loader == request.loader && frame.failure.is_none())
    }

    fn end_request(&mut self, id: &str) -> Option<Request> {
        let request = self.network.open.remove(id)?;
        self.network.traffic = Some(Instant::now());
        if request.began.elapsed() >= HELD && request.status.is_some_and(|status| status < 400) {
            self.network.held = Some((request.clone(), Instant::now()));
        }
        if request.awaited {
            self.network.advance();
        }
        Some(request)
    }
}

impl Tabs {
    /// The requests other than reads that have been sent since the last time.
    pub fn take_writes(&self) -> Vec<crate::page::SentRequest> {
        lock(&self.state)
            .network
            .writes
            .drain(..)
            .filter_map(|(_, write)| serde_json::from_value(write).ok())
            .collect()
    }
}

impl Page<'_> {
    /// A response since the last action, which may have come before this step began.
    pub fn wait_for_response(&self, pattern: &Glob) -> Result<Value> {
        let reason = || {
            Error::new(Code::Timeout, format!("no response from {pattern} came"))
                .with_expected(pattern.to_string())
        };
        self.watch(reason, |state| {
            let responses = &mut state.network.responses;
            let found = responses.iter().position(|response| {
                pattern.matches(response["url"].as_str().unwrap_or_default())
            })?;
            responses.remove(found)
        })
    }
}
