//! Matches replies to calls and hands events to listeners, whatever carries the messages.

use std::collections::HashMap;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tracing::{Level, debug, trace};

use super::guest::Guest;
use super::ids::SessionId;
use super::message::{Event, Incoming, Outgoing, Refusal, repair_surrogates};
use crate::deadline::{self, lock};
use crate::error::{Code, Error, Result};

/// The protocol's error code for a method that the browser does not have.
const METHOD_NOT_FOUND: i64 = -32601;

type Listener = Arc<dyn Fn(&Event<'_>) + Send + Sync>;

/// A connection to one browser. Clones share it.
#[derive(Clone)]
pub struct Connection(Arc<Mutex<Inner>>);

struct Inner {
    /// The messages for the transport to send. It is `None` once the connection has closed.
    outbox: Option<Sender<String>>,
    last_id: u64,
    calls: HashMap<u64, PendingCall>,
    listeners: Vec<(u64, Listener)>,
    guest: Option<Guest>,
}

/// A command that has been sent, until its caller has taken the reply.
struct PendingCall {
    method: &'static str,
    session: Option<SessionId>,
    outcome: Option<Result<Box<str>>>,
    /// Nobody wants the reply. The call is remembered only to name it if a refusal is logged.
    abandoned: bool,
}

impl Connection {
    /// Returns a connection and its outbox. The transport sends what comes out of the outbox, and
    /// passes what arrives to `receive`.
    pub(crate) fn new() -> (Self, Receiver<String>) {
        let (sender, outbox) = mpsc::channel();
        let inner = Inner {
            outbox: Some(sender),
            last_id: 0,
            calls: HashMap::new(),
            listeners: Vec::new(),
            guest: None,
        };
        (Self(Arc::new(Mutex::new(inner))), outbox)
    }

    /// Calls `listener` with every event, until the returned guard is dropped. The listener runs on
    /// the reading thread, so it may send commands but must not wait for a reply.
    pub fn listen(&self, listener: impl Fn(&Event<'_>) + Send + Sync + 'static) -> Listening {
        let mut inner = lock(&self.0);
        inner.last_id += 1;
        let id = inner.last_id;
        inner.listeners.push((id, Arc::new(listener)));
        Listening {
            connection: self.clone(),
            id,
        }
    }

    /// Sends every message of `session`, and of the sessions opened from it, to another program.
    pub fn attach_guest(&self, session: SessionId, inbox: Sender<String>) {
        lock(&self.0).guest = Some(Guest::new(session, inbox));
    }

    pub fn detach_guest(&self) {
        lock(&self.0).guest = None;
    }

    /// Sends a guest's message to the browser unchanged.
    pub fn forward(&self, message: String) {
        trace!(target: "cdp", "send {message}");
        if let Some(outbox) = &lock(&self.0).outbox {
            // The reading thread notices a browser that has gone.
            let _ = outbox.send(message);
        }
    }

    pub fn is_closed(&self) -> bool {
        lock(&self.0).outbox.is_none()
    }

    /// Fails if the browser has gone.
    pub fn check(&self) -> Result<()> {
        if self.is_closed() {
            return Err(browser_gone());
        }
        Ok(())
    }

    /// Fails every pending call, and every later one.
    pub fn close(&self) {
        lock(&self.0).outbox = None;
        self.fail_calls(|_| true, &browser_gone());
        deadline::notify_waiters();
    }

    /// Sends a command, and returns the id under which its reply is filed.
    pub(super) fn transmit(
        &self,
        method: &'static str,
        params: Value,
        session: Option<&SessionId>,
    ) -> u64 {
        let mut inner = lock(&self.0);
        inner.last_id += 1;
        let id = inner.last_id;
        let outgoing = Outgoing {
            id,
            method,
            params,
            session_id: session,
        };
        let message = serde_json::to_string(&outgoing).unwrap_or_default();
        trace!(target: "cdp", "send {message}");
        let is_sent = inner
            .outbox
            .as_ref()
            .is_some_and(|outbox| outbox.send(message).is_ok());
        let outcome = if is_sent {
            None
        } else {
            Some(Err(browser_gone()))
        };
        let call = PendingCall {
            method,
            session: session.cloned(),
            outcome,
            abandoned: false,
        };
        inner.calls.insert(id, call);
        id
    }

    /// Removes and returns the reply to a call as JSON, if it has come.
    pub(super) fn take_reply(&self, id: u64) -> Option<Result<Box<str>>> {
        let calls = &mut lock(&self.0).calls;
        let outcome = calls.get_mut(&id)?.outcome.take()?;
        calls.remove(&id);
        Some(outcome)
    }

    /// Gives up on the reply to a call.
    pub(super) fn abandon(&self, id: u64) {
        let calls = &mut lock(&self.0).calls;
        match calls.get_mut(&id) {
            Some(call) if call.outcome.is_none() && tracing::enabled!(Level::DEBUG) => {
                call.abandoned = true;
            }
            _ => {
                calls.remove(&id);
            }
        }
    }

    /// Handles one message from the browser.
    pub(super) fn receive(&self, text: &str) {
        let text = repair_surrogates(text);
        trace!(target: "cdp", "recv {text}");
        match serde_json::from_str::<Incoming<'_>>(&text) {
            Ok(message) => {
                if self.pass_to_guest(&message, &text) {
                    return;
                }
                self.handle(message);
            }
            Err(cause) => {
                debug!("a message from the browser does not decode: {cause}");
                if let Some(id) = leading_id(&text) {
                    self.finish_call(id, |method| Err(undecodable(method, &cause)));
                }
            }
        }
        deadline::notify_waiters();
    }

    /// Returns true if the message belonged to the guest, which has been given it.
    fn pass_to_guest(&self, message: &Incoming<'_>, text: &str) -> bool {
        match &mut lock(&self.0).guest {
            Some(guest) => guest.claim(message, text),
            None => false,
        }
    }

    fn handle(&self, message: Incoming<'_>) {
        if let Some(id) = message.id {
            self.finish_call(id, |method| match &message.error {
                Some(refusal) => Err(refused(method, refusal)),
                None => Ok(message.result.map_or("{}", RawValue::get).into()),
            });
        } else if let Some(method) = message.method {
            let params = message.params.map_or("{}", RawValue::get);
            self.dispatch(&Event::new(method, message.session_id.as_ref(), params));
        }
    }

    /// Files the reply to a call. `outcome` is given the name of the call's method.
    fn finish_call(&self, id: u64, outcome: impl FnOnce(&str) -> Result<Box<str>>) {
        let calls = &mut lock(&self.0).calls;
        let Some(call) = calls.get_mut(&id) else {
            return;
        };
        let outcome = outcome(call.method);
        if let Err(error) = &outcome {
            debug!("{error}");
        }
        call.outcome = Some(outcome);
        if call.abandoned {
            calls.remove(&id);
        }
    }

    fn dispatch(&self, event: &Event<'_>) {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Detached {
            session_id: SessionId,
        }

        let listeners = lock(&self.0).listeners.clone();
        for (_, listener) in listeners {
            listener(event);
        }
        // Neither a closed target nor a crashed one answers the calls that are still pending.
        let ended = match event.method {
            "Target.detachedFromTarget" => event.decode::<Detached>().map(|it| it.session_id),
            "Inspector.targetCrashed" => event.session.cloned(),
            _ => None,
        };
        if ended.is_some() {
            let error = Error::new(Code::ActionFailed, "the tab or frame went away").transient();
            self.fail_calls(|call| call.session == ended, &error);
        }
    }

    fn fail_calls(&self, is_affected: impl Fn(&PendingCall) -> bool, error: &Error) {
        let calls = &mut lock(&self.0).calls;
        calls.retain(|_, call| !(call.abandoned && is_affected(call)));
        for call in calls.values_mut() {
            if is_affected(call) && call.outcome.is_none() {
                call.outcome = Some(Err(error.clone()));
            }
        }
    }
}

/// Returns the id at the start of a reply that does not parse, so that its call can still fail.
fn leading_id(text: &str) -> Option<u64> {
    let rest = text.strip_prefix("{\"id\":")?;
    rest.split([',', '}']).next()?.parse().ok()
}

fn browser_gone() -> Error {
    Error::new(Code::BrowserCrashed, "the browser has exited")
        .hint("It may have run out of memory, or been closed or killed.")
}

/// Returns the error for a refused call. It is transient unless the browser lacks the method,
/// because a refusal nearly always means that the document changed during the call.
fn refused(method: &str, refusal: &Refusal) -> Error {
    let message = format!("the browser refused {method}: {}", refusal.message);
    let error = Error::new(Code::ActionFailed, message);
    if refusal.code == METHOD_NOT_FOUND {
        return error.hint("This browser is too old for that. Update it.");
    }
    error.transient()
}

pub(super) fn undecodable(method: &str, cause: &serde_json::Error) -> Error {
    Error::new(
        Code::Internal,
        format!("cannot decode the browser's reply to {method}: {cause}"),
    )
}

/// Removes its listener from the connection when it is dropped.
pub struct Listening {
    connection: Connection,
    id: u64,
}

impl Drop for Listening {
    fn drop(&mut self) {
        let mut inner = lock(&self.connection.0);
        let removed: Vec<_> = inner
            .listeners
            .extract_if(.., |(id, _)| *id == self.id)
            .collect();
        // A listener may own replies, which take the lock when they are dropped.
        drop(inner);
        drop(removed);
    }
}
