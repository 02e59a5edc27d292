//! Matches replies to calls and hands events to listeners, whatever carries the messages.

use std::collections::HashMap;
use std::marker::PhantomData;
use std::sync::mpsc::{self, Receiver, Sender};
use std::sync::{Arc, Mutex};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

use super::Method;
use super::guest::Guest;
use super::message::{Incoming, Outgoing, Refused, repair_surrogates};
use crate::deadline;
use crate::deadline::{Deadline, lock};
use crate::error::{Code, Error, Result};

/// The protocol's code for a method that this browser does not have.
const METHOD_NOT_FOUND: i64 = -32601;

type Listener = Arc<dyn Fn(&Event<'_>) + Send + Sync>;

#[derive(Clone)]
pub struct Connection(Arc<Mutex<Inner>>);

struct Inner {
    /// `None` once the connection has closed.
    outbox: Option<Sender<String>>,
    last_id: u64,
    calls: HashMap<u64, Call>,
    listeners: Vec<(u64, Listener)>,
    guest: Option<Guest>,
}

struct Call {
    method: &'static str,
    session: Option<Arc<str>>,
    outcome: Option<Result<Box<str>>>,
}

pub struct Event<'a> {
    pub method: &'a str,
    /// `None` for the browser's own events.
    pub session: Option<&'a str>,
    params: &'a str,
}

impl Event<'_> {
    pub fn decode<T: DeserializeOwned>(&self) -> Option<T> {
        serde_json::from_str(self.params).ok()
    }
}

impl Connection {
    /// The transport sends what comes out of the receiver, and passes what arrives to `receive`.
    pub(super) fn new() -> (Self, Receiver<String>) {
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

    /// The session of the browser itself.
    pub fn root(&self) -> Session {
        Session {
            connection: self.clone(),
            id: None,
        }
    }

    pub fn session(&self, id: &str) -> Session {
        Session {
            connection: self.clone(),
            id: Some(id.into()),
        }
    }

    /// Calls `listener` with every event, on the reading thread. It may send, but must not wait for a reply.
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

    /// Sends all that the browser says in `session`, and in those opened from it, to a guest. `None` ends that.
    pub fn host(&self, guest: Option<(String, Sender<String>)>) {
        lock(&self.0).guest = guest.map(|(session, inbox)| Guest::new(session, inbox));
    }

    /// Sends a guest's message as it is.
    pub fn forward(&self, message: String) {
        let _ = lock(&self.0)
            .outbox
            .as_ref()
            .map(|outbox| outbox.send(message));
    }

    pub fn is_closed(&self) -> bool {
        lock(&self.0).outbox.is_none()
    }

    /// Fails if the browser has gone.
    pub fn check(&self) -> Result<()> {
        if self.is_closed() {
            Err(browser_gone())
        } else {
            Ok(())
        }
    }

    /// Fails every pending and later call.
    pub fn close(&self) {
        lock(&self.0).outbox = None;
        self.fail_calls(|_| true, &browser_gone());
        deadline::notify_waiters();
    }

    pub(super) fn receive(&self, text: &str) {
        let text = repair_surrogates(text);
        match serde_json::from_str::<Incoming<'_>>(&text) {
            Ok(message)
                if lock(&self.0)
                    .guest
                    .as_mut()
                    .is_some_and(|guest| guest.claim(&message, &text)) =>
            {
                return;
            }
            Ok(Incoming {
                id: Some(id),
                result,
                error,
                ..
            }) => self.answer(id, |method| match error {
                Some(refused) => Err(refusal(method, &refused)),
                None => Ok(result.map_or("{}", RawValue::get).into()),
            }),
            Ok(Incoming {
                method: Some(method),
                session_id,
                params,
                ..
            }) => {
                self.dispatch(&Event {
                    method,
                    session: session_id,
                    params: params.map_or("{}", RawValue::get),
                });
            }
            Ok(_) => {}
            Err(cause) => {
                let id = text
                    .strip_prefix("{\"id\":")
                    .and_then(|rest| rest.split([',', '}']).next()?.parse().ok());
                self.answer(id.unwrap_or(0), |method| Err(undecodable(method, &cause)));
            }
        }
        deadline::notify_waiters();
    }

    fn answer(&self, id: u64, outcome: impl FnOnce(&str) -> Result<Box<str>>) {
        if let Some(call) = lock(&self.0).calls.get_mut(&id) {
            call.outcome = Some(outcome(call.method));
        }
    }

    fn dispatch(&self, event: &Event<'_>) {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Detached {
            session_id: String,
        }
        let listeners = lock(&self.0).listeners.clone();
        for (_, listener) in listeners {
            listener(event);
        }
        // Neither a closed target nor a crashed one answers the calls that it still owes.
        let session = match event.method {
            "Target.detachedFromTarget" => event
                .decode::<Detached>()
                .map(|detached| detached.session_id),
            "Inspector.targetCrashed" => event.session.map(str::to_owned),
            _ => None,
        };
        if let Some(session) = session {
            let error = Error::new(Code::ActionFailed, "the tab or frame went away").transient();
            self.fail_calls(|call| call.session.as_deref() == Some(&session), &error);
        }
    }

    fn fail_calls(&self, which: impl Fn(&Call) -> bool, error: &Error) {
        for call in lock(&self.0).calls.values_mut().filter(|call| which(call)) {
            call.outcome.get_or_insert_with(|| Err(error.clone()));
        }
    }
}

fn browser_gone() -> Error {
    Error::new(Code::BrowserCrashed, "the browser has exited")
        .hint("It may have run out of memory, or been closed or killed.")
}

/// A refusal nearly always means that the document changed under the call, so looking again may help.
fn refusal(method: &str, refused: &Refused) -> Error {
    let error = Error::new(
        Code::ActionFailed,
        format!("the browser refused {method}: {}", refused.message),
    );
    if refused.code == METHOD_NOT_FOUND {
        error.hint("This browser is too old for that. Update it.")
    } else {
        error.transient()
    }
}

fn undecodable(method: &str, cause: &serde_json::Error) -> Error {
    Error::new(
        Code::Internal,
        format!("cannot decode the browser's reply to {method}: {cause}"),
    )
}

/// Removes its listener when dropped.
pub struct Listening {
    connection: Connection,
    id: u64,
}

impl Drop for Listening {
    fn drop(&mut self) {
        let removed: Vec<_> = lock(&self.connection.0)
            .listeners
            .extract_if(.., |(id, _)| *id == self.id)
            .collect();
        // Outside the lock: a listener may own replies, which take it as they go.
        drop(removed);
    }
}

/// The browser, or one tab, frame or worker in it.
#[derive(Clone)]
pub struct Session {
    connection: Connection,
    id: Option<Arc<str>>,
}

impl Session {
    pub fn id(&self) -> Option<&str> {
        self.id.as_deref()
    }

    pub fn connection(&self) -> &Connection {
        &self.connection
    }

    /// Sends a command without waiting, so that independent ones travel together.
    pub fn send<M: Method + Serialize>(&self, command: M) -> Reply<M::ReturnObject> {
        let params = serde_json::to_value(command).unwrap_or_default();
        Reply {
            id: self.transmit(M::NAME, params),
            method: M::NAME,
            connection: self.connection.clone(),
            decoded: PhantomData,
        }
    }

    /// Sends a command whose outcome does not matter.
    pub fn post<M: Method + Serialize>(&self, command: M) {
        drop(self.send(command));
    }

    pub fn call<M: Method + Serialize>(
        &self,
        command: M,
        deadline: &Deadline,
    ) -> Result<M::ReturnObject> {
        self.send(command).wait(deadline)
    }

    fn transmit(&self, method: &'static str, mut params: Value) -> u64 {
        if let Value::Object(fields) = &mut params {
            fields.retain(|_, value| !value.is_null());
        }
        let mut inner = lock(&self.connection.0);
        inner.last_id += 1;
        let id = inner.last_id;
        let message = serde_json::to_string(&Outgoing {
            id,
            method,
            params,
            session_id: self.id(),
        })
        .unwrap_or_default();
        let sent = inner
            .outbox
            .as_ref()
            .is_some_and(|outbox| outbox.send(message).is_ok());
        inner.calls.insert(
            id,
            Call {
                method,
                session: self.id.clone(),
                outcome: (!sent).then(|| Err(browser_gone())),
            },
        );
        id
    }
}

/// The answer to a command, once it comes.
pub struct Reply<T> {
    connection: Connection,
    id: u64,
    method: &'static str,
    decoded: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Reply<T> {
    /// The answer if it has come. It is given only once.
    pub fn poll(&self) -> Option<Result<T>> {
        let outcome = lock(&self.connection.0)
            .calls
            .get_mut(&self.id)?
            .outcome
            .take()?;
        Some(outcome.and_then(|json| {
            serde_json::from_str(&json).map_err(|cause| undecodable(self.method, &cause))
        }))
    }

    pub fn wait(self, deadline: &Deadline) -> Result<T> {
        deadline.wait(|| self.poll())?
    }

    /// For a caller that keeps replies of several kinds and needs only their success.
    pub fn done(mut self) -> Reply<super::Done> {
        let id = std::mem::take(&mut self.id);
        Reply {
            connection: self.connection.clone(),
            id,
            method: self.method,
            decoded: PhantomData,
        }
    }
}

impl<T> Drop for Reply<T> {
    fn drop(&mut self) {
        lock(&self.connection.0).calls.remove(&self.id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cdp::method;

    method!(Count = "Test.count" {} -> HashMap<String, u8>);

    #[test]
    fn an_undecodable_reply_fails_its_call() {
        let (connection, _outbox) = Connection::new();
        let replies = [(); 2].map(|()| connection.root().send(Count {}));
        connection.receive(r#"{"id":1,"result":{"n":"one"}}"#);
        connection.receive(r#"{"id":2,"result":{"n":"#);
        assert_eq!(
            replies.map(|reply| reply.poll().unwrap().unwrap_err().code),
            [Code::Internal; 2]
        );
    }

    #[test]
    fn a_detached_session_and_a_closed_connection_fail_their_calls() {
        let (connection, _outbox) = Connection::new();
        let (tab, browser) = (
            connection.session("S").send(Count {}),
            connection.root().send(Count {}),
        );
        connection.receive(r#"{"method":"Target.detachedFromTarget","params":{"sessionId":"S"}}"#);
        assert!(tab.poll().unwrap().unwrap_err().transient);
        assert!(browser.poll().is_none());
        connection.close();
        assert_eq!(
            browser.poll().unwrap().unwrap_err().code,
            Code::BrowserCrashed
        );
    }
}
