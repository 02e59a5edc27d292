//! Sends typed commands to the browser, or to one tab, frame or worker in it.

use std::marker::PhantomData;

use headless_chrome::protocol::cdp::types::Method;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tracing::debug;

use super::commands::{AttachToTarget, DetachFromTarget, Done};
use super::connection::{Connection, undecodable};
use super::ids::{SessionId, TabId};
use crate::deadline::Deadline;
use crate::error::Result;

impl Connection {
    /// Returns the session of the browser itself.
    pub fn root(&self) -> Session {
        Session {
            connection: self.clone(),
            id: None,
        }
    }

    pub fn session(&self, id: SessionId) -> Session {
        Session {
            connection: self.clone(),
            id: Some(id),
        }
    }
}

/// The browser, or one tab, frame or worker in it. A session runs its commands in order.
#[derive(Clone)]
pub struct Session {
    connection: Connection,
    id: Option<SessionId>,
}

impl PartialEq for Session {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Session {
    /// Returns the session's id. The browser's own session has none.
    pub fn id(&self) -> Option<&SessionId> {
        self.id.as_ref()
    }

    pub fn connection(&self) -> &Connection {
        &self.connection
    }

    /// Sends a command without waiting for its reply, so that independent commands travel together.
    pub fn send<M: Method + Serialize>(&self, command: M) -> Reply<M::ReturnObject> {
        let mut params = serde_json::to_value(command).unwrap_or_default();
        if let Value::Object(fields) = &mut params {
            fields.retain(|_, value| !value.is_null());
        }
        Reply {
            id: self.connection.transmit(M::NAME, params, self.id()),
            method: M::NAME,
            connection: self.connection.clone(),
            decoded: PhantomData,
        }
    }

    /// Sends a command whose outcome does not matter. A refusal is only logged.
    pub fn post<M: Method + Serialize>(&self, command: M) {
        self.send(command);
    }

    /// Sends a command and waits for its reply.
    pub fn call<M: Method + Serialize>(
        &self,
        command: M,
        deadline: &Deadline,
    ) -> Result<M::ReturnObject> {
        self.send(command).wait(deadline)
    }

    /// Opens another session with a tab. Call it on the browser's own session.
    pub fn attach_to(&self, tab: &TabId, deadline: &Deadline) -> Result<Session> {
        let attach = AttachToTarget {
            target_id: tab.clone(),
            flatten: true,
        };
        Ok(self
            .connection
            .session(self.call(attach, deadline)?.session_id))
    }

    /// Ends this session, and leaves its target running.
    pub fn detach(&self) {
        if let Some(session_id) = self.id.clone() {
            self.connection.root().post(DetachFromTarget { session_id });
        }
    }
}

/// The reply to a command, which may not have come yet.
pub struct Reply<T> {
    connection: Connection,
    id: u64,
    method: &'static str,
    decoded: PhantomData<fn() -> T>,
}

impl<T: DeserializeOwned> Reply<T> {
    /// Returns the reply if it has come. It is returned only once.
    pub fn poll(&self) -> Option<Result<T>> {
        let json = match self.connection.take_reply(self.id)? {
            Ok(json) => json,
            Err(error) => return Some(Err(error)),
        };
        let decoded = serde_json::from_str(&json).map_err(|cause| undecodable(self.method, &cause));
        Some(decoded.inspect_err(|error| debug!("{error}")))
    }

    pub fn wait(self, deadline: &Deadline) -> Result<T> {
        deadline.wait(|| self.poll())?
    }

    /// Discards the reply's type, so that replies of several commands fit in one list.
    pub fn done(mut self) -> Reply<Done> {
        Reply {
            connection: self.connection.clone(),
            // No call has the id 0, so dropping `self` abandons nothing.
            id: std::mem::take(&mut self.id),
            method: self.method,
            decoded: PhantomData,
        }
    }
}

impl<T> Drop for Reply<T> {
    fn drop(&mut self) {
        self.connection.abandon(self.id);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::cdp::commands::GetVersion;
    use crate::error::Code;

    #[test]
    fn an_undecodable_reply_fails_its_call() {
        let (connection, _outbox) = Connection::new();
        let replies = [(); 2].map(|()| connection.root().send(GetVersion {}));
        connection.receive(r#"{"id":1,"result":{"product":1}}"#);
        connection.receive(r#"{"id":2,"result":{"product":"#);
        let codes = replies.map(|reply| reply.poll().unwrap().unwrap_err().code);
        assert_eq!(codes, [Code::Internal; 2]);
    }

    #[test]
    fn a_detached_session_and_a_closed_connection_fail_their_calls() {
        let (connection, _outbox) = Connection::new();
        let tab = connection.session("S".into()).send(GetVersion {});
        let browser = connection.root().send(GetVersion {});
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
