//! The log of requests, with their headers and bodies. It is kept only for calls that may read it.
//!
//! The browser reports a request and its redirects under one id, and the log has an exchange for
//! each hop. The headers that were really on the wire come in events of their own, in any order,
//! so they are collected for each id and joined to the exchanges only when those are read.

use std::collections::{HashMap, VecDeque};

use serde_json::{Value, json};

use crate::cdp::commands::{
    ConfigureDurableMessages, EnableNetwork, GetRequestPostData, GetResponseBody,
};
use crate::cdp::replies::EncodedBody;
use crate::cdp::{Done, Event, Reply, RequestId, Session};
use crate::formats::body::{Body, LARGEST_BODY};
use crate::formats::exchange::Exchange;
use crate::page::state::tabs::{AttachedTarget, TargetKind};

/// How many requests the log holds.
const FULL_CAPACITY: usize = 2000;

/// How many it holds in a long-lived browser until a recording starts, to bound idle memory.
const REDUCED_CAPACITY: usize = 300;

/// How many ids beyond the log's capacity may wait for their requests to be announced.
const SPARE_CHAINS: usize = 200;

/// The most bytes that all bodies together may take.
const MAX_BODY_BYTES: usize = 64 << 20;

/// Turns on a target's network events. The browser keeps bodies only if `keep_bodies` is set.
pub fn enable_network(session: &Session, kind: TargetKind, keep_bodies: bool) -> Reply<Done> {
    if !keep_bodies {
        // The start of a posted body is still needed, to tell polls apart.
        return session.send(EnableNetwork {
            max_total_buffer_size: 0,
            max_resource_buffer_size: 0,
            max_post_data_size: 1024,
        });
    }
    let enabled = session.send(EnableNetwork {
        max_total_buffer_size: MAX_BODY_BYTES,
        max_resource_buffer_size: LARGEST_BODY,
        max_post_data_size: 64 << 10,
    });
    if kind != TargetKind::Worker {
        // Otherwise a body goes with its document, which may leave as soon as it has the answer.
        session.post(ConfigureDurableMessages {
            max_total_buffer_size: MAX_BODY_BYTES,
            max_resource_buffer_size: LARGEST_BODY,
        });
    }
    enabled
}

/// A request and its redirects.
#[derive(Default)]
struct RedirectChain {
    /// The number of the last hop's exchange.
    latest: Option<usize>,
    /// The session that last reported on the request, which is the one that has its body.
    session: Option<Session>,
    /// Each hop's request headers as they were on the wire. JSON text takes less memory.
    wire_requests: Vec<String>,
    /// Each hop's status and response headers as they were on the wire, as JSON text.
    wire_responses: Vec<String>,
}

#[derive(Clone, Copy)]
enum BodySide {
    Request,
    Response,
}

/// A body that the browser has been asked for.
struct RequestedBody {
    exchange: usize,
    side: BodySide,
    reply: Reply<EncodedBody>,
}

pub struct RequestLog {
    /// The exchanges, oldest first. They are numbered from 1, counting the dropped ones.
    exchanges: VecDeque<Exchange>,
    capacity: usize,
    dropped: usize,
    chains: HashMap<RequestId, RedirectChain>,
    requested_bodies: Vec<RequestedBody>,
    body_bytes: usize,
}

impl RequestLog {
    pub fn new(long_lived: bool) -> Self {
        Self {
            exchanges: VecDeque::new(),
            capacity: if long_lived {
                REDUCED_CAPACITY
            } else {
                FULL_CAPACITY
            },
            dropped: 0,
            chains: HashMap::new(),
            requested_bodies: Vec::new(),
            body_bytes: 0,
        }
    }

    pub fn capacity(&self) -> usize {
        self.capacity
    }

    pub fn use_full_capacity(&mut self) {
        self.capacity = FULL_CAPACITY;
    }

    /// Returns the number of the oldest exchange that the log still holds.
    pub fn first_number(&self) -> usize {
        self.dropped + 1
    }

    /// Returns the number that the next exchange will get.
    pub fn next_number(&self) -> usize {
        self.first_number() + self.exchanges.len()
    }

    /// Returns the exchanges with as much as a summary shows.
    pub fn iter(&self) -> impl Iterator<Item = &Exchange> {
        self.exchanges.iter()
    }

    fn exchange_mut(&mut self, number: usize) -> Option<&mut Exchange> {
        self.exchanges
            .get_mut(number.checked_sub(self.first_number())?)
    }

    pub fn on_event(&mut self, event: &Event<'_>, source: &AttachedTarget) {
        self.collect_bodies();
        let Some(params) = event.decode::<Value>() else {
            return;
        };
        let Some(id) = params["requestId"].as_str().map(RequestId::from) else {
            return;
        };
        match event.method {
            "Network.requestWillBeSent" => self.begin(params, id, source),
            "Network.webSocketCreated" => self.begin_socket(&params, id, source),
            method if method.starts_with("Network.webSocket") => {
                self.advance_socket(method, params, &id);
            }
            "Network.requestWillBeSentExtraInfo" => {
                self.chain(id)
                    .wire_requests
                    .push(params["headers"].to_string());
            }
            "Network.responseReceivedExtraInfo" => {
                let response =
                    json!({"statusCode": params["statusCode"], "headers": params["headers"]});
                self.chain(id).wire_responses.push(response.to_string());
            }
            method => self.advance(method, params, id, &source.session),
        }
    }

    fn chain(&mut self, id: RequestId) -> &mut RedirectChain {
        if self.chains.len() > self.capacity + SPARE_CHAINS {
            self.chains
                .retain(|_, chain| chain.latest.is_some_and(|number| number > self.dropped));
        }
        self.chains.entry(id).or_default()
    }

    /// Adds an exchange. If it follows a redirect, that ends the exchange before it.
    fn begin(&mut self, mut params: Value, id: RequestId, source: &AttachedTarget) {
        if params["request"]["url"]
            .as_str()
            .is_none_or(|url| url.starts_with("data:"))
        {
            return;
        }
        let number = self.next_number();
        let chain = self.chain(id.clone());
        chain.session = Some(source.session.clone());
        let mut hop = 0;
        if let Some(earlier) = chain.latest.replace(number)
            && let Some(earlier) = self.exchange_mut(earlier)
        {
            earlier.response = params["redirectResponse"].take();
            earlier.ended = params["timestamp"].as_f64();
            earlier.on_wire = params["redirectHasExtraInfo"] == true;
            earlier.received = Body::Empty;
            hop = earlier.hop + usize::from(earlier.on_wire);
        }
        let exchange = Exchange::begin(number, id.to_string(), hop, source.tab.as_ref(), params);
        if matches!(exchange.sent, Body::Missing(_)) {
            self.requested_bodies.push(RequestedBody {
                exchange: number,
                side: BodySide::Request,
                reply: source.session.send(GetRequestPostData { request_id: id }),
            });
        }
        self.body_bytes += exchange.sent.size();
        self.exchanges.push_back(exchange);
        self.drop_oldest_exchanges();
    }

    fn begin_socket(&mut self, params: &Value, id: RequestId, source: &AttachedTarget) {
        let number = self.next_number();
        let exchange = Exchange::begin_socket(number, id.to_string(), source.tab.as_ref(), params);
        self.chain(id).latest = Some(number);
        self.exchanges.push_back(exchange);
        self.drop_oldest_exchanges();
    }

    fn advance_socket(&mut self, method: &str, params: Value, id: &RequestId) {
        let number = self.chains.get(id).and_then(|chain| chain.latest);
        if let Some(exchange) = number.and_then(|number| self.exchange_mut(number)) {
            let before = exchange.stored_bytes();
            exchange.on_socket_event(method, params);
            let after = exchange.stored_bytes();
            self.body_bytes = self.body_bytes + after - before;
        }
    }

    fn drop_oldest_exchanges(&mut self) {
        while self.exchanges.len() > self.capacity
            && let Some(oldest) = self.exchanges.pop_front()
        {
            self.dropped += 1;
            self.body_bytes -= oldest.stored_bytes();
            let id = RequestId::from(oldest.id.as_str());
            if self
                .chains
                .get(&id)
                .is_some_and(|chain| chain.latest == Some(oldest.number))
            {
                self.chains.remove(&id);
            }
        }
    }

    /// Applies an event to the last hop of its request.
    fn advance(&mut self, method: &str, mut params: Value, id: RequestId, session: &Session) {
        let Some(chain) = self.chains.get_mut(&id) else {
            return;
        };
        let Some(number) = chain.latest else { return };
        chain.session = Some(session.clone());
        let Some(exchange) = self.exchange_mut(number) else {
            return;
        };
        match method {
            "Network.responseReceived" => {
                exchange.response = params["response"].take();
                exchange.answered = params["timestamp"].as_f64();
                exchange.on_wire = params["hasExtraInfo"] == true;
            }
            "Network.dataReceived" => {
                exchange.size += params["dataLength"].as_u64().unwrap_or(0) as usize
            }
            "Network.loadingFailed" => exchange.fail(&params),
            "Network.loadingFinished" => {
                exchange.ended = params["timestamp"].as_f64();
                exchange.transferred = params["encodedDataLength"].as_f64();
                exchange.pack();
                if exchange.size > LARGEST_BODY {
                    exchange.received = Body::TOO_LARGE;
                } else {
                    self.requested_bodies
                        .push(request_response_body(number, id, session));
                }
            }
            _ => {}
        }
    }

    /// Asks for the bodies of the selected responses that have not ended. The browser never reports
    /// the end of a body that the page does not read, but may have all of it.
    pub fn request_unread_bodies(&mut self, is_selected: impl Fn(usize) -> bool) {
        for exchange in &self.exchanges {
            let is_unread = exchange.answered.is_some()
                && (exchange.ended.is_none() || exchange.error.is_some());
            if !is_unread || !is_selected(exchange.number) {
                continue;
            }
            let id = RequestId::from(exchange.id.as_str());
            if let Some(session) = self
                .chains
                .get(&id)
                .and_then(|chain| chain.session.as_ref())
            {
                self.requested_bodies
                    .push(request_response_body(exchange.number, id, session));
            }
        }
    }

    /// Returns true once the browser has answered for every body of the selected exchanges.
    pub fn has_bodies(&mut self, is_selected: impl Fn(usize) -> bool) -> bool {
        self.collect_bodies();
        !self
            .requested_bodies
            .iter()
            .any(|body| is_selected(body.exchange))
    }

    /// Stores the bodies that have come, and drops the oldest ones if there are too many bytes.
    fn collect_bodies(&mut self) {
        for requested in std::mem::take(&mut self.requested_bodies) {
            let Some(exchange) = self.exchange_mut(requested.exchange) else {
                continue;
            };
            match requested.reply.poll() {
                None => self.requested_bodies.push(requested),
                Some(Ok(encoded)) => {
                    let slot = match requested.side {
                        BodySide::Request => &mut exchange.sent,
                        BodySide::Response => &mut exchange.received,
                    };
                    let body = Body::decode(&encoded.body, encoded.base64_encoded);
                    let added = body.size();
                    let removed = std::mem::replace(slot, body).size();
                    self.body_bytes = self.body_bytes + added - removed;
                }
                Some(Err(_)) => {}
            }
        }
        for exchange in &mut self.exchanges {
            if self.body_bytes <= MAX_BODY_BYTES {
                break;
            }
            self.body_bytes -= exchange.stored_bytes();
            exchange.drop_content();
        }
    }

    /// Returns whole copies of the selected exchanges.
    pub fn whole_exchanges(&self, is_selected: impl Fn(usize) -> bool) -> Vec<Exchange> {
        let selected = self.iter().filter(|exchange| is_selected(exchange.number));
        selected
            .map(|exchange| self.with_wire_headers(exchange))
            .collect()
    }

    /// Returns a copy with the headers that were on the wire. Unlike the page's, they have cookies.
    fn with_wire_headers(&self, exchange: &Exchange) -> Exchange {
        let mut whole = exchange.unpacked();
        let chain = self.chains.get(&exchange.id.as_str().into());
        let Some(chain) = chain.filter(|_| exchange.on_wire) else {
            return whole;
        };
        let of_hop = |hops: &[String]| serde_json::from_str::<Value>(hops.get(exchange.hop)?).ok();
        if let Some(headers) = of_hop(&chain.wire_requests) {
            whole.request["headers"] = headers;
        }
        if let Some(response) = of_hop(&chain.wire_responses) {
            // The page is told nothing of a response that CORS refused.
            if whole.response.is_null() {
                whole.response["status"] = response["statusCode"].clone();
            }
            // A 304 has only the headers that changed, so the cached ones are kept.
            if response["statusCode"] == whole.response["status"] {
                whole.response["headers"] = response["headers"].clone();
            }
        }
        whole
    }
}

fn request_response_body(
    exchange: usize,
    request_id: RequestId,
    session: &Session,
) -> RequestedBody {
    RequestedBody {
        exchange,
        side: BodySide::Response,
        reply: session.send(GetResponseBody { request_id }),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_bodies_make_room() {
        let mut log = RequestLog::new(false);
        for number in 1..=3 {
            let params = json!({"request": {}});
            let mut exchange = Exchange::begin(number, number.to_string(), 0, "tab", params);
            exchange.received = Body::Binary(vec![0; MAX_BODY_BYTES / 2].into());
            log.body_bytes += exchange.received.size();
            log.exchanges.push_back(exchange);
        }
        log.collect_bodies();
        let has_body: Vec<_> = log
            .iter()
            .map(|exchange| exchange.received.size() > 0)
            .collect();
        assert_eq!(
            (has_body, log.body_bytes),
            (vec![false, true, true], MAX_BODY_BYTES)
        );
    }
}
