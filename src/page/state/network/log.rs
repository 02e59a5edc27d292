//! The log of requests, with their headers and bodies. It is kept only for calls that read it.

use std::collections::{HashMap, VecDeque};
use std::time::Duration;

use serde_json::{Value, json};

use crate::cdp::{Done, Event, Reply, Session, method};
use crate::error::{Code, Error, Result};
use crate::formats::Glob;
use crate::formats::exchange::{Body, Exchange, LARGEST_BODY};
use crate::page::Page;
use crate::page::state::Kind;

method!(Enable = "Network.enable" {
    max_total_buffer_size: usize, max_resource_buffer_size: usize, max_post_data_size: usize,
} -> Done);
method!(Durable = "Network.configureDurableMessages" { max_total_buffer_size: usize, max_resource_buffer_size: usize } -> Done);
method!(ResponseBody = "Network.getResponseBody" { request_id: String } -> Value);
method!(RequestBody = "Network.getRequestPostData" { request_id: String } -> Value);

/// How many requests are kept, in a call and in a browser that stays; how many bytes of one body, and how many of all bodies.
const KEPT: usize = 2000;
const KEPT_FOR_LONG: usize = 300;
const ALL_BODIES: usize = 64 << 20;

/// A page that is stuck in a script hands over no bodies. The rest of the log is still worth having.
const BODY_PATIENCE: Duration = Duration::from_secs(10);

/// Turns on a target's network events. The browser holds on to bodies only if they are `kept`.
pub(in crate::page) fn enable_network(session: &Session, kind: Kind, kept: bool) -> Reply<Done> {
    let (max_total_buffer_size, max_resource_buffer_size, max_post_data_size) = if kept {
        (ALL_BODIES, LARGEST_BODY, 64 << 10)
    } else {
        (0, 0, 1024)
    };
    let enabled = session.send(Enable {
        max_total_buffer_size,
        max_resource_buffer_size,
        max_post_data_size,
    });
    if kept && kind != Kind::Worker {
        // Otherwise a body goes with its document, which may leave as soon as it has the answer.
        session.post(Durable {
            max_total_buffer_size,
            max_resource_buffer_size,
        });
    }
    enabled
}

/// What is known of one id of the browser's, which a request shares with its redirects.
#[derive(Default)]
struct Chain {
    latest: Option<usize>,
    /// The session that last spoke of it, which is the one that has its body.
    session: Option<Session>,
    /// The headers as they were on the wire, hop by hop. They may come before the request is announced. Each is JSON text.
    sent: Vec<String>,
    received: Vec<String>,
}

#[derive(Clone, Copy)]
enum Side {
    Request,
    Response,
}

#[derive(Default)]
pub(in crate::page) struct Traffic {
    log: VecDeque<Exchange>,
    dropped: usize,
    chains: HashMap<String, Chain>,
    /// The bodies that have been asked for.
    coming: Vec<(usize, Side, Reply<Value>)>,
    body_bytes: usize,
    /// The browser stays, and nothing has been recorded in it.
    pub is_short: bool,
}

impl Traffic {
    pub fn new(is_short: bool) -> Self {
        Self {
            is_short,
            ..Self::default()
        }
    }

    fn most(&self) -> usize {
        if self.is_short { KEPT_FOR_LONG } else { KEPT }
    }

    /// The number that the next request will get.
    pub fn next_number(&self) -> usize {
        self.dropped + self.log.len() + 1
    }

    fn numbered(&mut self, number: usize) -> Option<&mut Exchange> {
        self.log.get_mut(number.checked_sub(self.dropped + 1)?)
    }

    pub fn note(&mut self, event: &Event<'_>, tab: &str, session: &Session) -> Option<()> {
        self.collect_bodies();
        let news: Value = event.decode()?;
        let id = news["requestId"].as_str()?.to_owned();
        match event.method {
            "Network.requestWillBeSent" => return self.begin(news, id, tab, session),
            "Network.requestWillBeSentExtraInfo" => {
                self.chain(id).sent.push(news["headers"].to_string())
            }
            "Network.responseReceivedExtraInfo" => self.chain(id).received.push(
                json!({"statusCode": news["statusCode"], "headers": news["headers"]}).to_string(),
            ),
            _ => return self.advance(event.method, news, id, session),
        }
        Some(())
    }

    fn chain(&mut self, id: String) -> &mut Chain {
        if self.chains.len() > self.most() + 200 {
            self.chains
                .retain(|_, chain| chain.latest.is_some_and(|number| number > self.dropped));
        }
        self.chains.entry(id).or_default()
    }

    fn begin(&mut self, mut news: Value, id: String, tab: &str, session: &Session) -> Option<()> {
        if news["request"]["url"].as_str()?.starts_with("data:") {
            return None;
        }
        let (number, mut hop) = (self.next_number(), 0);
        let chain = self.chain(id.clone());
        chain.session = Some(session.clone());
        if let Some(earlier) = chain
            .latest
            .replace(number)
            .and_then(|earlier| self.numbered(earlier))
        {
            (earlier.response, earlier.ended) =
                (news["redirectResponse"].take(), news["timestamp"].as_f64());
            (earlier.on_wire, earlier.received) =
                (news["redirectHasExtraInfo"] == true, Body::Empty);
            hop = earlier.hop + usize::from(earlier.on_wire);
        }
        let exchange = Exchange::begin(number, id.clone(), hop, tab, news);
        if matches!(exchange.sent, Body::Missing(_)) {
            self.coming.push((
                number,
                Side::Request,
                session.send(RequestBody { request_id: id }),
            ));
        }
        self.body_bytes += exchange.sent.size();
        self.log.push_back(exchange);
        while self.log.len() > self.most()
            && let Some(oldest) = self.log.pop_front()
        {
            self.dropped += 1;
            self.body_bytes -= oldest.sent.size() + oldest.received.size();
            if self
                .chains
                .get(&oldest.id)
                .is_some_and(|chain| chain.latest == Some(oldest.number))
            {
                self.chains.remove(&oldest.id);
            }
        }
        Some(())
    }

    fn advance(
        &mut self,
        method: &str,
        mut news: Value,
        id: String,
        session: &Session,
    ) -> Option<()> {
        let chain = self.chains.get_mut(&id)?;
        let number = chain.latest?;
        chain.session = Some(session.clone());
        let exchange = self.numbered(number)?;
        match method {
            "Network.responseReceived" => {
                (exchange.response, exchange.answered) =
                    (news["response"].take(), news["timestamp"].as_f64());
                exchange.on_wire = news["hasExtraInfo"] == true;
            }
            "Network.dataReceived" => exchange.size += news["dataLength"].as_u64()? as usize,
            "Network.loadingFailed" => exchange.fail(&news),
            "Network.loadingFinished" => {
                (exchange.ended, exchange.transferred) = (
                    news["timestamp"].as_f64(),
                    news["encodedDataLength"].as_f64(),
                );
                exchange.pack();
                if exchange.size > LARGEST_BODY {
                    exchange.received = Body::TOO_LARGE;
                } else {
                    self.coming.push((
                        number,
                        Side::Response,
                        session.send(ResponseBody { request_id: id }),
                    ));
                }
            }
            _ => {}
        }
        Some(())
    }

    /// The browser never reports the end of a body that the page does not read, but may have it all the same.
    fn ask_for_unread_bodies(&mut self, wanted: impl Fn(usize) -> bool) {
        let unread = |exchange: &&Exchange| {
            exchange.answered.is_some() && (exchange.ended.is_none() || exchange.error.is_some())
        };
        for exchange in self
            .log
            .iter()
            .filter(|exchange| wanted(exchange.number))
            .filter(unread)
        {
            if let Some(session) = self
                .chains
                .get(&exchange.id)
                .and_then(|chain| chain.session.as_ref())
            {
                self.coming.push((
                    exchange.number,
                    Side::Response,
                    session.send(ResponseBody {
                        request_id: exchange.id.clone(),
                    }),
                ));
            }
        }
    }

    fn collect_bodies(&mut self) {
        for (number, side, reply) in std::mem::take(&mut self.coming) {
            match (reply.poll(), self.numbered(number)) {
                (None, Some(_)) => self.coming.push((number, side, reply)),
                (Some(Ok(found)), Some(exchange)) => {
                    let (slot, field) = match side {
                        Side::Request => (&mut exchange.sent, "postData"),
                        Side::Response => (&mut exchange.received, "body"),
                    };
                    let body = Body::decode(
                        found[field].as_str().unwrap_or_default(),
                        found["base64Encoded"] == true,
                    );
                    let (gained, lost) = (body.size(), std::mem::replace(slot, body).size());
                    self.body_bytes = self.body_bytes + gained - lost;
                }
                _ => {}
            }
        }
        let mut bodies = self
            .log
            .iter_mut()
            .flat_map(|exchange| [&mut exchange.sent, &mut exchange.received]);
        while self.body_bytes > ALL_BODIES
            && let Some(oldest) = bodies.find(|body| body.size() > 0)
        {
            self.body_bytes -= std::mem::replace(
                oldest,
                Body::Missing("it was dropped to make room for newer ones"),
            )
            .size();
        }
    }

    /// A copy with the headers that were on the wire, which unlike the page's own view include cookies.
    fn complete(&self, exchange: &Exchange) -> Exchange {
        let (mut whole, read) = (exchange.unpacked(), |json: &String| {
            serde_json::from_str::<Value>(json).ok()
        });
        let Some(chain) = self.chains.get(&exchange.id).filter(|_| exchange.on_wire) else {
            return whole;
        };
        if let Some(headers) = chain.sent.get(exchange.hop).and_then(read) {
            whole.request["headers"] = headers;
        }
        if let Some(raw) = chain.received.get(exchange.hop).and_then(read) {
            // The page is told nothing of an answer that CORS refused.
            if whole.response.is_null() {
                whole.response["status"] = raw["statusCode"].clone();
            }
            // A 304 has only the headers that changed.
            if raw["statusCode"] == whole.response["status"] {
                whole.response["headers"] = raw["headers"].clone();
            }
        }
        whole
    }
}

impl Page<'_> {
    pub(in crate::page) fn traffic<T>(&self, read: impl FnOnce(&mut Traffic) -> T) -> Result<T> {
        let unlogged = || {
            Error::new(
                Code::ActionFailed,
                "this browser was started without a log of requests",
            )
        };
        self.state().traffic.as_mut().map(read).ok_or_else(unlogged)
    }

    /// The requests whose numbers are `wanted`, with their bodies.
    pub(in crate::page) fn exchanges(
        &self,
        wanted: impl Fn(usize) -> bool,
    ) -> Result<Vec<Exchange>> {
        self.traffic(|traffic| traffic.ask_for_unread_bodies(&wanted))?;
        let arrived = |traffic: &mut Traffic| {
            traffic.collect_bodies();
            traffic
                .coming
                .iter()
                .all(|(number, ..)| !wanted(*number))
                .then_some(())
        };
        self.deadline
            .wait_at_most(BODY_PATIENCE.min(self.deadline.remaining() / 3), || {
                self.traffic(arrived).ok()?
            })?;
        self.traffic(|traffic| {
            traffic
                .log
                .iter()
                .filter(|exchange| wanted(exchange.number))
                .map(|exchange| traffic.complete(exchange))
                .collect()
        })
    }

    /// Warns if requests from number `first` on are no longer in the log.
    pub(in crate::page) fn warn_of_dropped(&self, first: usize) -> Result<()> {
        let dropped = self.traffic(|traffic| (traffic.dropped + 1).saturating_sub(first))?;
        if dropped > 0 {
            self.warn(format!(
                "The log dropped its {dropped} oldest requests; it keeps {}",
                self.traffic(|traffic| traffic.most())?
            ));
        }
        Ok(())
    }

    pub fn requests(&self, glob: Option<&Glob>) -> Result<Vec<Value>> {
        self.warn_of_dropped(1)?;
        let matches = |exchange: &&Exchange| glob.is_none_or(|glob| glob.matches(exchange.url()));
        self.traffic(|traffic| {
            traffic
                .log
                .iter()
                .filter(matches)
                .map(|exchange| exchange.summary(self.output().mask()))
                .collect()
        })
    }

    pub fn request(&self, number: usize) -> Result<Value> {
        if let Some(exchange) = self.exchanges(|other| other == number)?.first() {
            return Ok(exchange.details(self.output().mask()));
        }
        let held = self.traffic(|traffic| match traffic.log.back() {
            Some(last) => format!("the log holds {} to {}", traffic.dropped + 1, last.number),
            None => "the log is empty".into(),
        })?;
        Err(Error::new(
            Code::TargetNotFound,
            format!("there is no request {number}; {held}"),
        )
        .hint("`requests` lists them."))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_bodies_make_room() {
        let mut traffic = Traffic::default();
        for number in 1..=3 {
            let mut exchange =
                Exchange::begin(number, number.to_string(), 0, "tab", json!({"request": {}}));
            exchange.received = Body::Binary(vec![0; ALL_BODIES / 2].into());
            traffic.body_bytes += exchange.received.size();
            traffic.log.push_back(exchange);
        }
        traffic.collect_bodies();
        let kept: Vec<_> = traffic
            .log
            .iter()
            .map(|exchange| exchange.received.size() > 0)
            .collect();
        assert_eq!(
            (kept, traffic.body_bytes),
            (vec![false, true, true], ALL_BODIES)
        );
    }
}
