//! Applies the `Network` domain's events to the requests, the frames and the journal.

use std::time::{Duration, Instant};

use serde::Deserialize;
use serde_json::Value;

use super::State;
use super::journal::Effect;
use super::network::events::{RequestEvent, RequestFailed, RequestSent, ResponseReceived};
use super::network::pending::{PendingRequest, RequestCause};
use super::network::sockets::Trigger;
use super::tabs::AttachedTarget;
use crate::cdp::{Event, RequestId, TabId};
use crate::error::shorten;
use crate::formats::exchange::header;
use crate::http;
use crate::page::effects::FailedRequest;

/// The parameters of `Network.webSocketCreated` and `Network.webTransportCreated`.
#[derive(Deserialize)]
struct SocketCreated {
    url: String,
}

/// The parameters of the other events of a WebSocket.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SocketEvent {
    request_id: RequestId,
    #[serde(default)]
    response: SocketMessage,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct SocketMessage {
    /// It is empty unless the event is about a message.
    payload_data: String,
}

const LOCAL_NETWORK_WARNING: &str = "Local Network Access kept a public page from reaching a \
    private address. If you trust the page, pass \
    --browser-arg=--disable-features=LocalNetworkAccessChecks";

impl State {
    pub(super) fn on_network_event(
        &mut self,
        event: &Event<'_>,
        source: &AttachedTarget,
    ) -> Option<()> {
        if let Some(log) = &mut self.request_log {
            log.on_event(event, source);
        }
        self.watch_sent_headers(event, &source.tab);
        match event.method {
            "Network.requestWillBeSent" => self.on_request(event.decode()?, source),
            "Network.responseReceived" => self.on_response(&event.decode()?, event),
            "Network.dataReceived" => self
                .requests
                .on_data(&event.decode::<RequestEvent>()?.request_id),
            "Network.loadingFinished" => {
                let id = event.decode::<RequestEvent>()?.request_id;
                self.finish_request(&id);
            }
            "Network.loadingFailed" => self.on_failure(&event.decode()?),
            "Network.webSocketCreated" | "Network.webTransportCreated" => {
                // A socket's messages cannot be held back, so opening one counts as a write.
                self.interception.may_write();
                let url = event.decode::<SocketCreated>()?.url;
                if !self.interception.rules().allows(&url) {
                    self.journal.add(Effect::Blocked(shorten(&url, 300)));
                } else if event.method == "Network.webSocketCreated" {
                    let id = event.decode::<RequestEvent>()?.request_id;
                    self.sockets
                        .on_created(id, source.tab.clone(), url, Instant::now());
                }
            }
            method if method.starts_with("Network.webSocket") => {
                self.on_socket_event(method, &event.decode()?, &source.tab);
            }
            _ => {}
        }
        Some(())
    }

    /// Warns if the event shows that one of the caller's credentials went to another site.
    pub(super) fn watch_sent_headers(&mut self, event: &Event<'_>, tab: &TabId) -> Option<()> {
        let credentials = &mut self.interception.credentials;
        if !credentials.has_headers() || credentials.is_limited() {
            return None;
        }
        let pointer = match event.method {
            "Network.requestWillBeSentExtraInfo" => "/headers",
            "Network.webSocketWillSendHandshakeRequest" => "/request/headers",
            _ => return None,
        };
        let sent: Value = event.decode()?;
        let page = &self.frames.get(&tab.main_frame())?.url;
        let warning = credentials.warning_for_headers(sent.pointer(pointer)?, page)?;
        self.journal.warn(warning);
        Some(())
    }

    fn on_socket_event(&mut self, method: &str, event: &SocketEvent, tab: &TabId) {
        let (id, message) = (&event.request_id, &event.response.payload_data);
        let trigger = if self.tabs.get(tab).is_none_or(|tab| tab.settled) {
            Trigger::Nothing
        } else if self.journal.has_acted() {
            Trigger::Action
        } else {
            Trigger::Load
        };
        match method {
            "Network.webSocketHandshakeResponseReceived" => {
                self.sockets.on_handshake(id);
                // The page's handler may send its first message, so settling has to look again.
                self.requests.note_progress();
            }
            "Network.webSocketFrameSent" => {
                self.sockets.on_sent(id, message, trigger, Instant::now());
            }
            "Network.webSocketFrameReceived" => {
                self.sockets
                    .on_received(id, message, trigger, Instant::now())
            }
            "Network.webSocketClosed" => self.sockets.on_closed(id),
            _ => {}
        }
    }

    /// Ends a request, and returns it.
    fn finish_request(&mut self, id: &RequestId) -> Option<PendingRequest> {
        let request = self.requests.finish(id)?;
        self.note_late_answer(&request);
        Some(request)
    }

    /// Has the next read wait for what the page does with an answer that settling gave up on.
    fn note_late_answer(&mut self, request: &PendingRequest) {
        if request.is_overdue {
            self.tabs.mark_unsettled(&request.tab);
        }
    }

    fn on_request(&mut self, sent: RequestSent, source: &AttachedTarget) {
        if sent.kind == "Document" {
            if let Some(frame) = &sent.frame_id {
                self.frames
                    .start_navigation(frame, sent.request.url.clone());
            }
        } else if sent.request.url.starts_with("data:") {
            return;
        }
        let cause = RequestCause {
            step: self.journal.causing_step(),
            is_action: self.journal.has_acted(),
        };
        self.requests.begin(sent, source, cause);
    }

    fn on_response(&mut self, received: &ResponseReceived, event: &Event<'_>) {
        let status = received.response.status;
        let Some(request) = self.requests.on_response(received) else {
            return;
        };
        self.note_late_answer(&request);
        if matches!(status, 429 | 500..) {
            self.requests
                .note_unavailable(&received.request_id, retry_after(event));
        }
        if status >= 400 && !request.is_favicon() {
            self.report_failure(&request, Some(status), None);
        }
    }

    fn on_failure(&mut self, failed: &RequestFailed) {
        let Some(request) = self.finish_request(&failed.request_id) else {
            return;
        };
        if failed.canceled {
            self.requests.note_dropped(&request);
        }
        if request.kind == "Document" {
            self.on_document_failure(&request, failed);
        }
        if !self.interception.rules().allows(&request.url) && !request.url.starts_with("file:") {
            let blocked = Effect::Blocked(shorten(&request.url, 300));
            self.journal.add_for(request.causing_step, blocked);
            return;
        }
        if failed.is_local_network_denial() {
            self.journal.warn(LOCAL_NETWORK_WARNING);
        }
        let is_expected =
            failed.canceled || request.is_favicon() || self.interception.blocks(&request.kind);
        let is_reported = request.status.is_some_and(|status| status >= 400);
        if !is_expected && !is_reported {
            self.report_failure(&request, None, Some(failed.reason()));
        }
    }

    fn on_document_failure(&mut self, request: &PendingRequest, failed: &RequestFailed) {
        let frame = request.frame.as_ref().and_then(|id| self.frames.get(id));
        let is_committed = frame.is_some_and(|frame| frame.loader == request.loader);
        if failed.canceled {
            self.requests.forget_document(&failed.request_id);
            let Some(frame) = frame else { return };
            self.frames
                .abort_load(&frame.id.clone(), &request.url, request.status);
            // A document that was answered and then dropped has become a download.
            if request.status == Some(200) && !is_committed {
                self.downloads.expect_from_navigation(&request.url);
            }
        } else if is_committed && frame.is_some_and(|frame| frame.failure.is_none()) {
            let url = shorten(&request.url, 200);
            let reason = failed.reason();
            self.journal.warn(format!(
                "{url} broke off ({reason}), so only a part of it is there"
            ));
        } else {
            self.requests
                .fail_document(&failed.request_id, failed.reason());
        }
    }

    fn report_failure(
        &mut self,
        request: &PendingRequest,
        status: Option<u16>,
        error: Option<String>,
    ) {
        let failed = FailedRequest {
            method: request.method.clone(),
            url: shorten(&request.url, 300),
            status,
            error,
        };
        self.journal
            .add_for(request.causing_step, Effect::FailedRequest(failed));
    }
}

/// Returns the wait that a response's `Retry-After` header asks for.
fn retry_after(received: &Event<'_>) -> Option<Duration> {
    let received: Value = received.decode()?;
    http::retry_after(header(&received["response"]["headers"], "retry-after")?)
}
