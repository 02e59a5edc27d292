//! Takes a call to its session, which it starts if need be.

use std::io::BufReader;
use std::net::Shutdown;
use std::sync::mpsc::{self, Receiver, TryRecvError};
use std::time::Duration;

use serde_json::{Value, json};

use super::registry::{Entry, Trace};
use super::wire;
use super::wire::{BEGUN, Call, HELD, Request, VERSION};
use crate::config::Settings;
use crate::deadline;
use crate::deadline::{Deadline, limit};
use crate::engine::Response;
use crate::error::{Code, Error, Result};
use crate::files;
use crate::platform::unix::Socket;
use crate::profile::Name;

/// How long a daemon gets to say what became of a call that was given up, and to exit after its last answer.
const LAST_WORD: Duration = Duration::from_secs(15);

/// A daemon that is ending turns calls away. More than this many in a row are failing to start.
const ATTEMPTS: usize = 20;

/// One request to a daemon, and its answers.
pub(super) struct Exchange {
    socket: Socket,
    answers: Receiver<Value>,
}

impl Exchange {
    pub fn begin(socket: Socket, request: &Request) -> Result<Self> {
        let line = json!(request);
        let mut own = socket
            .try_clone()
            .map_err(|cause| Error::new(Code::IoError, cause.to_string()))?;
        let (sender, answers) = mpsc::channel();
        // A stopped daemon blocks a long write, and a signal must still end the call.
        std::thread::spawn(move || {
            let _ = wire::send(&mut own, &line);
            let mut reader = BufReader::new(own);
            while wire::receive(&mut reader).is_some_and(|answer| sender.send(answer).is_ok()) {
                deadline::notify_waiters();
            }
            drop(sender);
            deadline::notify_waiters();
        });
        Ok(Self { socket, answers })
    }

    /// `None` once the daemon has hung up.
    pub fn next(
        &self,
        deadline: &Deadline,
        silent: impl FnOnce() -> Error,
    ) -> Result<Option<Value>> {
        deadline.wait_for(silent, || match self.answers.try_recv() {
            Err(TryRecvError::Empty) => None,
            answer => Some(answer.ok()),
        })
    }

    /// The result, once the daemon has hung up, which one that is ending does by exiting. `None`: nothing was run.
    pub fn result(
        &self,
        entry: &Entry,
        turn: &Deadline,
        whole: &Deadline,
    ) -> Result<Option<Value>> {
        let (mut begun, mut result, mut given_up) = (false, None, None);
        let mut held = false;
        loop {
            let parting = Deadline::cleanup(if begun {
                LAST_WORD
            } else {
                Duration::from_millis(500)
            });
            let deadline = match (&result, &given_up) {
                (Some(_), _) => &Deadline::cleanup(LAST_WORD),
                (_, Some(_)) => &parting,
                _ if begun => whole,
                _ => turn,
            };
            let silent = || {
                if begun {
                    unknown_outcome("has stopped answering")
                } else {
                    entry.no_turn(held)
                }
            };
            match self.next(deadline, silent) {
                Ok(Some(answer)) if answer == BEGUN => begun = true,
                Ok(Some(answer)) if answer == HELD => held = true,
                Ok(Some(answer)) => result = Some(answer),
                Err(error) if result.is_none() && given_up.is_none() => {
                    let _ = self.socket.shutdown(Shutdown::Write);
                    given_up = Some(error);
                }
                _ if result.is_some() => return Ok(result),
                _ if begun => return Err(given_up.unwrap_or_else(|| unknown_outcome("died"))),
                _ => return given_up.map_or(Ok(None), Err),
            }
        }
    }
}

fn unknown_outcome(what: &str) -> Error {
    Error::new(
        Code::BrowserCrashed,
        format!("the session's process {what} during the call"),
    )
    .hint("The call may have been done in part. Look at the site before you repeat it.")
}

/// Connects to a session. One that has ended is cleared away, and if the call `starts` one, its end is a warning.
pub(super) fn connect(entry: &Entry, starts: bool, warnings: &mut Vec<String>) -> Result<Socket> {
    if let Some(socket) = entry.connect() {
        return Ok(socket);
    }
    let _lock = entry.lock(starts)?;
    if let Some(socket) = entry.connect() {
        return Ok(socket);
    }
    let reason = match entry.trace() {
        Trace::Running { .. } => return Err(entry.not_answering()),
        Trace::Ended { reason } => Some(reason),
        Trace::None => None,
    };
    if reason.is_some() {
        entry.remove();
        files::sweep();
    }
    if !starts {
        return Err(entry.not_found(reason.as_deref()));
    }
    warnings.extend(
        reason.map(|reason| {
            format!("This is a new session. The last one of its name ended: {reason}")
        }),
    );
    entry.start()?;
    entry.connect().ok_or_else(|| entry.not_answering())
}

pub fn call(name: &Name, call: &Call, settings: &Settings) -> Result<Response> {
    let call_json = serde_json::to_value(call)
        .map_err(|_| Error::invalid("the working folder's path is not UTF-8"))?;
    let (entry, request) = (
        Entry::of(name)?,
        Request::Call {
            version: VERSION.into(),
            call: call_json,
        },
    );
    let limit = limit(settings.deadline.unwrap_or(0));
    // The daemon keeps the call's own limits. These are for one that no longer does.
    let (turn, whole) = (
        Deadline::call(limit).step(settings.launch_timeout()),
        Deadline::call(limit + LAST_WORD),
    );
    let mut warnings = Vec::new();
    for _ in 0..ATTEMPTS {
        let exchange = Exchange::begin(connect(&entry, call.starts, &mut warnings)?, &request)?;
        if let Some(result) = exchange.result(&entry, &turn, &whole)? {
            let mut response = Response::relayed(result);
            response.warn(warnings);
            return Ok(response);
        }
    }
    Err(Error::new(
        Code::LaunchFailed,
        format!(
            "the session's process keeps ending. {}",
            warnings.pop().unwrap_or_default()
        ),
    ))
}
