//! Tells whether a page is in the middle of an exchange over a WebSocket, which settling waits for.
//!
//! A socket has no requests and responses, so an exchange is guessed from timing. It begins when
//! the page sends a message, or when a socket that was quiet gets one after an action. It ends when
//! the replies stop. A socket that was already receiving by itself is a stream, on which only the
//! first reply is waited for. A message that only repeats another, as a poll, a heartbeat or an
//! acknowledgement does, is no progress.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hasher};
use std::time::{Duration, Instant};

use crate::cdp::{RequestId, TabId};

/// How long a handshake, or the first reply to a message, is waited for.
const REPLY_TIMEOUT: Duration = Duration::from_millis(1500);

/// The same for a socket whose last message got no reply, and for one that is opened by a load.
const SHORT_REPLY_TIMEOUT: Duration = Duration::from_millis(500);

/// How long after a reply another may follow.
const REPLY_GAP: Duration = Duration::from_millis(400);

/// How long a socket must have received nothing to count as quiet.
const QUIET_TIME: Duration = Duration::from_secs(1);

/// How long replies are waited for when no action asked for them. A page that subscribes to a
/// stream as it loads looks just like one that asks for its content.
const MAX_EXCHANGE_AT_LOAD: Duration = Duration::from_millis(1500);

/// A message that is sent this soon after one came is an answer to it, and no poll.
const ACKNOWLEDGEMENT_TIME: Duration = Duration::from_millis(50);

/// Which replies keep an exchange going.
#[derive(Clone, Copy, PartialEq)]
enum Replies {
    First,
    Until(Instant),
    All,
}

#[derive(Clone, Copy)]
struct Exchange {
    /// When it ends unless a reply comes.
    end: Instant,
    replies: Replies,
    is_answered: bool,
}

struct Socket {
    tab: TabId,
    url: String,
    opened: Instant,
    /// When a message last came that was no part of an exchange.
    last_unprompted: Option<Instant>,
    /// When the last message came, and its hash.
    last_received: Option<(Instant, u64)>,
    /// The hashes of the messages that were sent since the last action began. They leave out digits,
    /// in which polls count or give the time.
    sent: HashSet<u64>,
    /// The running exchange, or the last one.
    exchange: Option<Exchange>,
    /// The end of the wait for the handshake, until that is done.
    handshake_end: Option<Instant>,
}

impl Socket {
    fn running_exchange(&mut self, now: Instant) -> Option<&mut Exchange> {
        self.exchange.as_mut().filter(|exchange| exchange.end > now)
    }

    fn is_stream(&self, now: Instant) -> bool {
        self.last_unprompted.is_some_and(|at| now - at < QUIET_TIME)
    }
}

fn hash(bytes: impl Iterator<Item = u8>) -> u64 {
    let mut hasher = DefaultHasher::new();
    bytes.for_each(|byte| hasher.write_u8(byte));
    hasher.finish()
}

/// What caused the traffic that is going on.
#[derive(Clone, Copy, PartialEq)]
pub enum Trigger {
    Load,
    Action,
    /// The page has settled since the last load or action.
    Nothing,
}

#[derive(Default)]
pub struct Sockets {
    open: HashMap<RequestId, Socket>,
    last_reply: Option<Instant>,
}

impl Sockets {
    pub fn on_created(&mut self, id: RequestId, tab: TabId, url: String, now: Instant) {
        let socket = Socket {
            tab,
            url,
            opened: now,
            last_unprompted: None,
            last_received: None,
            sent: HashSet::new(),
            exchange: None,
            handshake_end: Some(now + SHORT_REPLY_TIMEOUT),
        };
        self.open.insert(id, socket);
    }

    pub fn on_handshake(&mut self, id: &RequestId) {
        if let Some(socket) = self.open.get_mut(id) {
            socket.handshake_end = None;
        }
    }

    pub fn on_closed(&mut self, id: &RequestId) {
        self.open.remove(id);
    }

    /// Forgets the sockets of a tab that has closed or has a new document.
    pub fn forget_tab(&mut self, tab: &TabId) {
        self.open.retain(|_, socket| socket.tab != *tab);
    }

    /// Forgets what was sent, because an action may well send the same as the one before it.
    pub fn begin_action(&mut self) {
        for socket in self.open.values_mut() {
            socket.sent.clear();
        }
    }

    pub fn on_sent(&mut self, id: &RequestId, message: &str, trigger: Trigger, now: Instant) {
        let Some(socket) = self.open.get_mut(id) else {
            return;
        };
        let shape = hash(message.bytes().filter(|byte| !byte.is_ascii_digit()));
        if trigger != Trigger::Nothing && !socket.sent.insert(shape) {
            let follows_pause = |(at, _)| now - at > ACKNOWLEDGEMENT_TIME;
            if socket.last_received.is_some_and(follows_pause) {
                // The answers to a poll must neither begin an exchange nor keep one going.
                socket.last_unprompted = Some(now);
                if let Some(exchange) = socket.running_exchange(now) {
                    exchange.replies = Replies::First;
                }
            }
            return;
        }
        let replies = match trigger {
            Trigger::Nothing => return,
            _ if socket.is_stream(now) => Replies::First,
            Trigger::Load => Replies::Until(socket.opened + MAX_EXCHANGE_AT_LOAD),
            Trigger::Action => Replies::All,
        };
        // A page that keeps sending without an answer must not keep the wait going.
        let was_ignored = socket.exchange.is_some_and(|last| !last.is_answered);
        if was_ignored && socket.running_exchange(now).is_some() {
            return;
        }
        let end = match replies {
            Replies::Until(latest) => latest.min(now + REPLY_TIMEOUT),
            _ if was_ignored => now + SHORT_REPLY_TIMEOUT,
            _ => now + REPLY_TIMEOUT,
        };
        socket.exchange = Some(Exchange {
            end,
            replies,
            is_answered: false,
        });
    }

    pub fn on_received(&mut self, id: &RequestId, message: &str, trigger: Trigger, now: Instant) {
        let Some(socket) = self.open.get_mut(id) else {
            return;
        };
        let content = hash(message.bytes());
        let previous = socket.last_received.replace((now, content));
        let is_repeat = previous.is_some_and(|(at, last)| last == content && now - at < QUIET_TIME);
        if is_repeat && socket.exchange.is_none_or(|exchange| exchange.is_answered) {
            socket.last_unprompted = Some(now);
            return;
        }
        let was_quiet = !socket.is_stream(now) && now - socket.opened >= QUIET_TIME;
        if let Some(exchange) = socket.running_exchange(now) {
            exchange.is_answered = true;
            exchange.end = match exchange.replies {
                Replies::First => now,
                Replies::Until(latest) => latest.min(now + REPLY_GAP),
                Replies::All => now + REPLY_GAP,
            };
            // What is cut short at a load may well be a stream.
            if matches!(exchange.replies, Replies::Until(latest) if latest == exchange.end) {
                socket.last_unprompted = Some(now);
            }
        } else if trigger == Trigger::Action && was_quiet {
            socket.exchange = Some(Exchange {
                end: now + REPLY_GAP,
                replies: Replies::All,
                is_answered: true,
            });
        } else {
            socket.last_unprompted = Some(now);
            return;
        }
        self.last_reply = Some(now);
    }

    /// Returns when a reply last came.
    pub fn last_reply(&self) -> Option<Instant> {
        self.last_reply
    }

    /// Returns the URL of a socket of the tab that is being waited for.
    pub fn awaited(&self, tab: &TabId, now: Instant) -> Option<&str> {
        for socket in self.open.values().filter(|socket| socket.tab == *tab) {
            let ends = [socket.handshake_end, socket.exchange.map(|it| it.end)];
            if ends.into_iter().flatten().any(|end| end > now) {
                return Some(&socket.url);
            }
        }
        None
    }

    /// Returns true if the page in the tab has asked for something over a socket.
    pub fn has_exchanged(&self, tab: &TabId) -> bool {
        self.open
            .values()
            .any(|socket| socket.tab == *tab && socket.exchange.is_some())
    }

    /// Ends the running exchanges. What goes on arriving then counts as a stream.
    pub fn give_up(&mut self, now: Instant) {
        for socket in self.open.values_mut() {
            if let Some(exchange) = socket.running_exchange(now) {
                exchange.end = now;
                socket.last_unprompted = Some(now);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// One open socket, and a clock in milliseconds since it was opened.
    struct Line {
        sockets: Sockets,
        start: Instant,
    }

    impl Line {
        fn open() -> Self {
            let (mut sockets, start) = (Sockets::default(), Instant::now());
            sockets.on_created("1".into(), "tab".into(), "ws://site".into(), start);
            sockets.on_handshake(&"1".into());
            Self { sockets, start }
        }

        fn at(&self, millis: u64) -> Instant {
            self.start + Duration::from_millis(millis)
        }

        fn send(&mut self, millis: u64, trigger: Trigger) {
            let message = format!("ask {millis}");
            self.sockets
                .on_sent(&"1".into(), &message, trigger, self.at(millis));
        }

        fn receive(&mut self, millis: u64, trigger: Trigger) {
            self.receive_text(millis, &format!("reply {millis}"), trigger);
        }

        fn receive_text(&mut self, millis: u64, text: &str, trigger: Trigger) {
            self.sockets
                .on_received(&"1".into(), text, trigger, self.at(millis));
        }

        fn is_awaited(&self, millis: u64) -> bool {
            self.sockets
                .awaited(&"tab".into(), self.at(millis))
                .is_some()
        }
    }

    #[test]
    fn an_exchange_lasts_while_replies_follow_each_other() {
        let mut line = Line::open();
        line.send(0, Trigger::Action);
        for millis in (1000..6000).step_by(300) {
            assert!(line.is_awaited(millis));
            line.receive(millis, Trigger::Action);
        }
        assert!(!line.is_awaited(6300));
    }

    #[test]
    fn a_poll_ends_the_wait_and_acknowledgements_do_not() {
        for period in [200, 500] {
            let mut line = Line::open();
            for turn in 0..4 {
                line.send(2000 + turn * period, Trigger::Action);
                assert!(turn < 2 || !line.is_awaited(2001 + turn * period));
                line.receive(2010 + turn * period, Trigger::Action);
            }
            assert!(line.sockets.last_reply() < Some(line.at(2000 + 2 * period)));
        }

        let mut line = Line::open();
        for millis in (0..3000).step_by(300) {
            line.send(millis + 1, Trigger::Action);
            assert!(line.is_awaited(millis + 299));
            line.receive(millis + 300, Trigger::Action);
        }
    }

    #[test]
    fn a_heartbeat_is_no_progress() {
        let mut line = Line::open();
        line.send(0, Trigger::Action);
        for millis in (250..3000).step_by(250) {
            line.receive_text(millis, "alive", Trigger::Action);
            line.send(millis + 5, Trigger::Action);
            assert_eq!(line.is_awaited(millis + 10), millis <= 500);
        }
    }

    #[test]
    fn a_stream_is_waited_for_only_until_its_next_message() {
        let mut line = Line::open();
        line.receive(1900, Trigger::Nothing);
        line.receive(2000, Trigger::Action);
        assert!(!line.is_awaited(2001));
        line.send(2010, Trigger::Action);
        assert!(line.is_awaited(2050));
        line.receive(2100, Trigger::Action);
        assert!(!line.is_awaited(2101));
    }

    #[test]
    fn a_subscription_at_load_and_unanswered_messages_are_bounded() {
        let mut line = Line::open();
        line.send(0, Trigger::Load);
        for millis in (100..1600).step_by(100) {
            line.receive(millis, Trigger::Load);
        }
        assert!(!line.is_awaited(1501));

        line.sockets.begin_action();
        line.send(5000, Trigger::Action);
        line.sockets.begin_action();
        line.send(6000, Trigger::Action);
        assert!(line.is_awaited(6400) && !line.is_awaited(6501));
    }
}
