//! The client's end of the protocol: sends a call to its session, starting the daemon if need be.

use std::io::BufReader;
use std::net::Shutdown;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::Duration;

use serde_json::{Value, json};

use super::registry::{SessionFiles, SessionState};
use super::wire::{self, BEGUN, CallRequest, DaemonRequest, MANUAL_CONTROL, VERSION};
use crate::config::Settings;
use crate::deadline::{self, Deadline, limit};
use crate::engine::Response;
use crate::error::{Code, Error, Result};
use crate::files;
use crate::platform::unix::Socket;
use crate::profile::Name;

/// How long a daemon may take to report on a cancelled call, and to hang up after a result.
const DAEMON_CLEANUP_TIMEOUT: Duration = Duration::from_secs(15);

/// How long to keep listening after cancelling a queued call, in case it began at that moment.
const QUEUED_CANCEL_TIMEOUT: Duration = Duration::from_millis(500);

/// How many times a call is sent. A daemon that is exiting drops its queued calls, so a few
/// attempts are normal. This many in a row mean that the daemon cannot start.
const MAX_ATTEMPTS: usize = 20;

/// A request that has been sent to a daemon, and the replies to it.
pub(super) struct PendingRequest {
    socket: Socket,
    replies: Receiver<Value>,
}

impl PendingRequest {
    /// Sends the request. The I/O is on another thread, because a write to a stopped daemon can
    /// block, and a signal must still be able to end the call.
    pub fn send(socket: Socket, request: &DaemonRequest) -> Result<Self> {
        let request = json!(request);
        let mut stream = socket
            .try_clone()
            .map_err(|cause| Error::new(Code::IoError, cause.to_string()))?;
        let (sender, replies) = mpsc::channel();
        std::thread::spawn(move || {
            let _ = wire::send(&mut stream, &request);
            let mut reader = BufReader::new(stream);
            while let Some(reply) = wire::receive(&mut reader) {
                if sender.send(reply).is_err() {
                    break;
                }
                deadline::notify_waiters();
            }
            // The channel must be closed before the waiter wakes to look at it.
            drop(sender);
            deadline::notify_waiters();
        });
        Ok(Self { socket, replies })
    }

    /// Waits for the next reply. Returns `None` once the daemon has hung up.
    pub fn next_reply(
        &self,
        deadline: &Deadline,
        on_timeout: impl FnOnce() -> Error,
    ) -> Result<Option<Value>> {
        deadline.wait_for(on_timeout, || match self.replies.try_recv() {
            Err(TryRecvError::Empty) => None,
            reply => Some(reply.ok()),
        })
    }

    /// Waits for the result. Returns `None` if the daemon hung up without running the request.
    ///
    /// `queue_deadline` limits the wait until the request begins, and `call_deadline` the rest.
    pub fn result(
        &self,
        session: &SessionFiles,
        queue_deadline: &Deadline,
        call_deadline: &Deadline,
    ) -> Result<Option<Value>> {
        let mut begun = false;
        let mut manual_control = false;
        // Why we cancelled the request, once we have.
        let mut cancelled = None;
        loop {
            let deadline = match (&cancelled, begun) {
                (None, false) => queue_deadline,
                (None, true) => call_deadline,
                (Some(_), false) => &Deadline::cleanup(QUEUED_CANCEL_TIMEOUT),
                (Some(_), true) => &Deadline::cleanup(DAEMON_CLEANUP_TIMEOUT),
            };
            let on_timeout = || {
                if begun {
                    unknown_outcome("has stopped answering")
                } else if manual_control {
                    session.under_manual_control()
                } else {
                    session.not_answering()
                }
            };
            match self.next_reply(deadline, on_timeout) {
                Ok(Some(reply)) if reply == BEGUN => begun = true,
                Ok(Some(reply)) if reply == MANUAL_CONTROL => manual_control = true,
                Ok(Some(result)) => {
                    self.wait_for_hangup(session);
                    return Ok(Some(result));
                }
                Err(error) if cancelled.is_none() => {
                    let _ = self.socket.shutdown(Shutdown::Write);
                    cancelled = Some(error);
                }
                Ok(None) | Err(_) => break,
            }
        }
        match cancelled {
            Some(error) => Err(error),
            None if begun => Err(unknown_outcome("died")),
            None => Ok(None),
        }
    }

    /// Waits until the daemon hangs up. A daemon that is ending does so by exiting, so the caller
    /// does not return while the session's process is still there.
    fn wait_for_hangup(&self, session: &SessionFiles) {
        let deadline = Deadline::cleanup(DAEMON_CLEANUP_TIMEOUT);
        while let Ok(Some(_)) = self.next_reply(&deadline, || session.not_answering()) {}
    }
}

/// Returns the error for a call that began but has no result.
fn unknown_outcome(what_happened: &str) -> Error {
    let message = format!("the session's process {what_happened} during the call");
    Error::new(Code::BrowserCrashed, message)
        .hint("The call may have been done in part. Look at the site before you repeat it.")
}

/// Connects to a session that must be running already.
pub(super) fn connect(session: &SessionFiles) -> Result<Socket> {
    if let Some(socket) = session.connect() {
        return Ok(socket);
    }
    let _lock = session.lock_if_present()?;
    if let Some(socket) = session.connect() {
        return Ok(socket);
    }
    let reason = remove_ended(session)?;
    Err(session.not_found(reason.as_deref()))
}

/// Connects to a session, and starts it if it is not running. Adds a warning if that replaces a
/// session that ended by itself.
fn connect_or_start(session: &SessionFiles, warnings: &mut Vec<String>) -> Result<Socket> {
    if let Some(socket) = session.connect() {
        return Ok(socket);
    }
    let _lock = session.lock()?;
    // Another call may have started it while we waited for the lock.
    if let Some(socket) = session.connect() {
        return Ok(socket);
    }
    if let Some(reason) = remove_ended(session)? {
        warnings.push(format!(
            "This is a new session. The previous one with this name ended: {reason}"
        ));
    }
    session.start_daemon()?;
    session.connect().ok_or_else(|| session.not_answering())
}

/// Removes the files of a session that refuses connections, and returns why it ended. Returns
/// `None` if there was no such session, and fails if its process is still alive.
fn remove_ended(session: &SessionFiles) -> Result<Option<String>> {
    match session.state() {
        SessionState::Running { .. } => Err(session.not_answering()),
        SessionState::Absent => Ok(None),
        SessionState::Ended { reason } => {
            session.remove();
            files::sweep();
            Ok(Some(reason))
        }
    }
}

/// Runs a call in the named session, and returns its result.
pub fn call(name: &Name, call: &CallRequest, settings: &Settings) -> Result<Response> {
    let request = DaemonRequest::Call {
        version: VERSION.into(),
        call: serde_json::to_value(call)
            .map_err(|_| Error::invalid("the working folder's path is not UTF-8"))?,
    };
    let session = SessionFiles::of(name)?;
    // The daemon enforces the call's own time limits. These are for a daemon that has hung.
    let time_limit = limit(settings.deadline.unwrap_or(0));
    let queue_deadline = Deadline::call(time_limit).step(settings.launch_timeout());
    let call_deadline = Deadline::call(time_limit + DAEMON_CLEANUP_TIMEOUT);
    let mut warnings = Vec::new();
    for _ in 0..MAX_ATTEMPTS {
        let socket = if call.starts {
            connect_or_start(&session, &mut warnings)?
        } else {
            connect(&session)?
        };
        let pending = PendingRequest::send(socket, &request)?;
        if let Some(result) = pending.result(&session, &queue_deadline, &call_deadline)? {
            let mut response = Response::relayed(result);
            response.warn(warnings);
            return Ok(response);
        }
        tracing::debug!("the session {name} hung up before the call began");
    }
    let last_reason = warnings.pop().unwrap_or_default();
    let message = format!("the session's process keeps ending. {last_reason}");
    Err(Error::new(Code::LaunchFailed, message))
}
