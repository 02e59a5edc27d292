//! The requests that have not ended, the writes that were sent, and the latest responses.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use super::events::{RequestSent, ResponseReceived};
use super::polls::{LONG_POLL_DURATION, PollDetector, SlowRequest};
use crate::cdp::{FrameId, LoaderId, RequestId, Session, TabId};
use crate::error::shorten;
use crate::formats::Glob;
use crate::page::effects::SentRequest;
use crate::page::state::frames::DocumentResponse;
use crate::page::state::tabs::AttachedTarget;

/// How many writes, and how many responses, are remembered.
const MAX_REMEMBERED: usize = 200;

/// How many unanswered writes a result lists.
const MAX_LISTED_WRITES: usize = 10;

#[derive(Clone)]
pub struct PendingRequest {
    pub tab: TabId,
    pub session: Session,
    pub frame: Option<FrameId>,
    pub loader: Option<LoaderId>,
    pub url: String,
    pub method: String,
    /// The resource type, such as `Document` or `XHR`.
    pub kind: String,
    /// The number of the step that caused it.
    pub causing_step: usize,
    pub status: Option<u16>,
    /// Settling waits for it: it is no poll or stream, and settling has not given up on it.
    pub awaited: bool,
    /// Settling has given up on it.
    pub is_overdue: bool,
    /// An action sent it, and it is a write that is no poll or beacon.
    is_action_write: bool,
    began: Instant,
}

/// The step that a new request is attributed to.
#[derive(Clone, Copy)]
pub struct RequestCause {
    pub step: usize,
    /// The step sent input or ran a script, as opposed to opening a page.
    pub is_action: bool,
}

impl PendingRequest {
    /// Returns true if the request may stay open for as long as the page does.
    pub fn is_stream(&self) -> bool {
        // A worker's script has no loader. Only the worker hears of its end, and we do not follow
        // shared workers.
        let starts_worker =
            self.loader.is_none() && matches!(self.kind.as_str(), "Script" | "Other");
        starts_worker
            || matches!(
                self.kind.as_str(),
                "EventSource" | "Media" | "Ping" | "Prefetch" | "Preflight" | "CSPViolationReport"
            )
    }

    /// Returns true if an action has asked the server for a change, and has had no answer.
    pub fn is_unanswered_write(&self) -> bool {
        self.is_action_write && self.status.is_none()
    }

    fn summary(&self) -> SentRequest {
        SentRequest {
            method: self.method.clone(),
            url: shorten(&self.url, 300),
            status: self.status,
        }
    }

    pub fn is_favicon(&self) -> bool {
        self.kind == "Other" && self.url.contains("favicon")
    }
}

#[derive(Default)]
pub struct PendingRequests {
    open: HashMap<RequestId, PendingRequest>,
    activity: u64,
    last_progress: Option<Instant>,
    last_traffic: Option<Instant>,
    polls: PollDetector,
    /// How each request for a document ended, until its frame commits.
    documents: HashMap<RequestId, DocumentResponse>,
    writes: VecDeque<(RequestId, SentRequest)>,
    /// The overdue writes that were dropped before their answer came, as by leaving their page.
    dropped_writes: Vec<SentRequest>,
    /// The responses since the last action, for `wait --response`.
    responses: VecDeque<SentRequest>,
}

impl PendingRequests {
    pub fn iter(&self) -> impl Iterator<Item = &PendingRequest> {
        self.open.values()
    }

    /// Returns a counter that rises whenever an awaited request starts or ends.
    pub fn activity(&self) -> u64 {
        self.activity
    }

    /// Returns when an awaited request last started, received data or ended.
    pub fn last_progress(&self) -> Option<Instant> {
        self.last_progress
    }

    /// Returns when any request last started or ended.
    pub fn last_traffic(&self) -> Option<Instant> {
        self.last_traffic
    }

    pub fn note_progress(&mut self) {
        self.activity += 1;
        self.last_progress = Some(Instant::now());
    }

    /// Starts afresh for a new action, whose requests are not repeats of an earlier action's.
    pub fn begin_action(&mut self) {
        self.polls = PollDetector::default();
        self.responses.clear();
    }

    /// Adds a request. One that follows a redirect is treated as the request before it was.
    pub fn begin(&mut self, sent: RequestSent, source: &AttachedTarget, cause: RequestCause) {
        let redirected = match &sent.redirect_response {
            Some(redirect) => self.record_status(&sent.request_id, redirect.status),
            None => None,
        };
        let (causing_step, awaited) = match redirected {
            Some(earlier) => (earlier.causing_step, earlier.awaited),
            None => (cause.step, !self.is_poll(&sent)),
        };
        let is_write = sent.request.is_write();
        if is_write {
            let write = SentRequest {
                method: sent.request.method.clone(),
                url: shorten(&sent.request.url, 300),
                status: None,
            };
            push_bounded(&mut self.writes, (sent.request_id.clone(), write));
        }
        let mut request = PendingRequest {
            tab: source.tab.clone(),
            session: source.session.clone(),
            frame: sent.frame_id,
            loader: (!sent.loader_id.is_empty()).then(|| sent.loader_id.as_str().into()),
            url: sent.request.url,
            method: sent.request.method,
            kind: sent.kind,
            causing_step,
            status: None,
            awaited,
            is_overdue: false,
            is_action_write: false,
            began: Instant::now(),
        };
        request.awaited &= !request.is_stream() && !request.is_favicon();
        request.is_action_write = request.awaited && is_write && cause.is_action;
        if request.awaited {
            self.note_progress();
        }
        self.last_traffic = Some(Instant::now());
        self.open.insert(sent.request_id, request);
    }

    fn is_poll(&mut self, sent: &RequestSent) -> bool {
        let is_batched = self.iter().any(|open| {
            open.awaited && open.method == sent.request.method && open.url == sent.request.url
        });
        self.polls.is_poll(sent, is_batched)
    }

    /// Records a response's status, and returns its request. A write keeps its first status, not
    /// that of the page that it redirects to.
    fn record_status(&mut self, id: &RequestId, status: u16) -> Option<PendingRequest> {
        let request = self.open.get_mut(id)?;
        request.status = Some(status);
        if let Some((_, write)) = self.writes.iter_mut().rfind(|(write, _)| write == id) {
            write.status.get_or_insert(status);
        }
        let response = SentRequest {
            method: request.method.clone(),
            url: request.url.clone(),
            status: Some(status),
        };
        push_bounded(&mut self.responses, response);
        Some(request.clone())
    }

    /// Handles a response's headers, and returns its request.
    pub fn on_response(&mut self, received: &ResponseReceived) -> Option<PendingRequest> {
        let id = &received.request_id;
        let request = self.record_status(id, received.response.status)?;
        let mime_type = received.response.mime_type.as_str();
        // From here on, the page's hooks know whether anything is waiting for a fetch's body.
        if request.kind == "Fetch"
            || matches!(mime_type, "text/event-stream" | "multipart/x-mixed-replace")
        {
            self.finish(id);
        } else if request.kind == "Document" {
            let response = DocumentResponse {
                status: request.status,
                ..DocumentResponse::default()
            };
            self.documents.insert(id.clone(), response);
        }
        Some(request)
    }

    /// Handles a part of a body. An XHR's parts are not progress, because it may be a stream.
    pub fn on_data(&mut self, id: &RequestId) {
        if self
            .open
            .get(id)
            .is_some_and(|request| request.awaited && request.kind != "XHR")
        {
            self.last_progress = Some(Instant::now());
        }
    }

    /// Removes and returns a request that has ended.
    pub fn finish(&mut self, id: &RequestId) -> Option<PendingRequest> {
        let request = self.open.remove(id)?;
        self.last_traffic = Some(Instant::now());
        let succeeded = request.status.is_some_and(|status| status < 400);
        if succeeded && request.began.elapsed() >= LONG_POLL_DURATION {
            self.polls.note_slow(SlowRequest {
                method: request.method.clone(),
                url: request.url.clone(),
                awaited: request.awaited,
                answered: Instant::now(),
            });
        }
        if request.awaited {
            self.note_progress();
        }
        Some(request)
    }

    /// Records why a document did not come, for the error page that commits in its place.
    pub fn fail_document(&mut self, id: &RequestId, error: String) {
        self.documents.entry(id.clone()).or_default().error = Some(error);
    }

    /// Records that a document was answered with 429 or 5xx.
    pub fn note_unavailable(&mut self, id: &RequestId, retry_after: Option<Duration>) {
        if let Some(response) = self.documents.get_mut(id) {
            response.unavailable.get_or_insert_default().retry_after = retry_after;
        }
    }

    /// Forgets the response for a document that will never commit.
    pub fn forget_document(&mut self, id: &RequestId) {
        self.documents.remove(id);
    }

    /// Abandons the requests of a frame's old document, and returns how the new one was answered.
    pub fn on_commit(&mut self, frame: &FrameId, loader: &LoaderId) -> DocumentResponse {
        self.abandon(|request| {
            request.frame.as_ref() == Some(frame) && request.loader.as_ref() != Some(loader)
        });
        self.note_progress();
        let response = self.documents.remove(&loader.document_request());
        let mut response = response.unwrap_or_default();
        if let Some(unavailable) = &mut response.unavailable {
            unavailable.follows_write = self.last_write().is_some();
        }
        response
    }

    /// Forgets requests whose document or worker has gone. The browser never reports their ends.
    pub fn abandon(&mut self, is_orphaned: impl Fn(&PendingRequest) -> bool) {
        let orphans: Vec<_> = self
            .open
            .extract_if(|_, request| is_orphaned(request))
            .collect();
        for (_, request) in &orphans {
            self.note_dropped(request);
        }
    }

    /// Notes that a request was dropped. If it is an overdue write, its outcome stays unknown.
    pub fn note_dropped(&mut self, request: &PendingRequest) {
        if request.is_overdue && request.is_unanswered_write() {
            self.dropped_writes.push(request.summary());
        }
    }

    pub fn abandon_in_frames(&mut self, frames: &[FrameId]) {
        self.abandon(|request| {
            request
                .frame
                .as_ref()
                .is_some_and(|frame| frames.contains(frame))
        });
    }

    /// Keeps settling from waiting again for the requests that are open now.
    pub fn give_up(&mut self) {
        for request in self.open.values_mut() {
            request.is_overdue |= request.awaited;
            request.awaited = false;
        }
    }

    pub fn last_write(&self) -> Option<&RequestId> {
        self.writes.back().map(|(id, _)| id)
    }

    /// Returns the writes that were sent after the one that [`Self::last_write`] gave, latest first.
    pub fn writes_after(&self, earlier: Option<&RequestId>) -> Vec<&SentRequest> {
        let later = self
            .writes
            .iter()
            .rev()
            .take_while(|(id, _)| Some(id) != earlier);
        later.map(|(_, write)| write).collect()
    }

    /// Removes and returns the writes that have been sent.
    pub fn take_writes(&mut self) -> Vec<SentRequest> {
        self.writes.drain(..).map(|(_, write)| write).collect()
    }

    /// Returns the writes that actions have sent and that have had no answer, oldest first. One
    /// that was dropped is returned only once.
    pub fn take_unanswered_writes(&mut self) -> Vec<SentRequest> {
        let mut writes = std::mem::take(&mut self.dropped_writes);
        let mut open: Vec<_> = self
            .iter()
            .filter(|request| request.is_unanswered_write())
            .collect();
        open.sort_by_key(|request| request.began);
        writes.extend(open.into_iter().map(PendingRequest::summary));
        writes.truncate(MAX_LISTED_WRITES);
        writes
    }

    /// Removes and returns the first response since the last action whose URL matches.
    pub fn take_response(&mut self, pattern: &Glob) -> Option<SentRequest> {
        let index = self
            .responses
            .iter()
            .position(|response| pattern.matches(&response.url))?;
        self.responses.remove(index)
    }
}

fn push_bounded<T>(list: &mut VecDeque<T>, item: T) {
    if list.len() == MAX_REMEMBERED {
        list.pop_front();
    }
    list.push_back(item);
}
