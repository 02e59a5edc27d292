//! `browse session`: lists and ends sessions.

use std::time::Duration;

use serde_json::{Value, json};

use super::client::{self, PendingRequest};
use super::registry::{SessionFiles, SessionState};
use super::wire::DaemonRequest;
use crate::browser::spare::Registry;
use crate::config::Settings;
use crate::deadline::Deadline;
use crate::engine::Response;
use crate::error::{Code, Error, Result};
use crate::files;
use crate::platform::unix;
use crate::profile::Name;
use crate::security::Mask;

/// How long a daemon may take to report its status.
const STATUS_TIMEOUT: Duration = Duration::from_secs(3);

/// How long a daemon may take to exit after each signal.
const EXIT_TIMEOUT: Duration = Duration::from_secs(3);

#[derive(Debug, clap::Subcommand)]
pub enum Manage {
    /// List the sessions that are running, and the spare browser of --prewarm
    List,
    /// End a session, saving its profile and its recordings
    Close {
        /// The session's name [default: the value of --session]
        name: Option<Name>,
    },
    /// End every session, saving its profile and its recordings. Also end the spare browser of
    /// --prewarm
    CloseAll,
    /// End every session by force. Use it when a session no longer answers
    KillAll,
}

impl Manage {
    pub fn run(&self, settings: &Settings, mask: &Mask) -> Result<Response> {
        match self {
            Self::List => list(mask),
            Self::Close { name } => {
                let Some(name) = name.as_ref().or(settings.session.as_ref()) else {
                    return Err(Error::invalid("a session's name is needed"));
                };
                close(&SessionFiles::of(name)?, settings)
            }
            Self::CloseAll => end_all(mask, |session| match close(session, settings)?.error() {
                Some(error) => Err(Error::new(error.code, &error.message)),
                None => Ok(()),
            }),
            Self::KillAll => end_all(mask, kill),
        }
    }
}

/// Returns "1 session", "2 sessions and a spare browser" and so on.
fn count_sessions(count: usize, has_spare: bool) -> String {
    let plural = if count == 1 { "" } else { "s" };
    let spare = if has_spare {
        " and a spare browser"
    } else {
        ""
    };
    format!("{count} session{plural}{spare}")
}

fn list(mask: &Mask) -> Result<Response> {
    let sessions: Vec<_> = SessionFiles::all()?.iter().filter_map(status).collect();
    let spare = Registry::open().and_then(|registry| registry.waiting());
    let summary = count_sessions(sessions.len(), spare.is_some());
    let mut fields = json!({"summary": summary, "sessions": sessions});
    if let Some(spare) = spare {
        fields["spare"] = json!({"pid": spare.pid, "browser": spare.browser});
    }
    Ok(Response::plain("session", fields, None, mask))
}

/// Returns a session's entry in the list, or `None` if it has ended. The entry stays JSON, because
/// the daemon may be another version with other fields.
fn status(session: &SessionFiles) -> Option<Value> {
    let SessionState::Running { pid } = session.state() else {
        return None;
    };
    let unanswered = || json!({"name": session.name.to_string(), "pid": pid, "answering": false});
    Some(request_status(session).unwrap_or_else(unanswered))
}

fn request_status(session: &SessionFiles) -> Option<Value> {
    let pending = PendingRequest::send(session.connect()?, &DaemonRequest::Status).ok()?;
    let deadline = Deadline::call(STATUS_TIMEOUT);
    pending
        .next_reply(&deadline, || session.not_answering())
        .ok()?
}

/// Calls `end` for every session, ends the spare browser, and reports the first failure.
fn end_all(mask: &Mask, end: impl Fn(&SessionFiles) -> Result<()>) -> Result<Response> {
    let mut closed = Vec::new();
    let mut first_error = None;
    for session in SessionFiles::all()? {
        match end(&session) {
            Ok(()) => closed.push(session.name.to_string()),
            Err(error) if error.code == Code::SessionNotFound => {}
            Err(error) => {
                first_error.get_or_insert(error.context(&session.name));
            }
        }
    }
    let had_spare = Registry::open()
        .map_or(Ok(false), Registry::end)
        .unwrap_or_else(|error| {
            first_error.get_or_insert(error);
            false
        });
    let summary = format!("Ended {}", count_sessions(closed.len(), had_spare));
    let fields = json!({"summary": summary, "closed": closed});
    Ok(Response::plain("session", fields, first_error, mask))
}

/// Asks a session to end, and returns the daemon's result.
fn close(session: &SessionFiles, settings: &Settings) -> Result<Response> {
    let deadline = Deadline::call(Duration::MAX).step(settings.launch_timeout());
    let pending = PendingRequest::send(client::connect(session)?, &DaemonRequest::Close)?;
    match pending.result(session, &deadline, &deadline)? {
        Some(result) => Ok(Response::relayed(result)),
        None => Err(session.not_found(None)),
    }
}

/// Ends a session with signals, and removes its files.
fn kill(session: &SessionFiles) -> Result<()> {
    let _lock = session.lock_if_present()?;
    let outcome = match session.state() {
        SessionState::Running { pid } => stop_daemon(session, pid),
        _ => Err(session.not_found(None)),
    };
    session.remove();
    files::sweep();
    outcome
}

/// Asks the daemon's process to stop, and kills it if it does not. The browser ends either way:
/// the daemon shuts it down, or the daemon's death closes the browser's pipe.
fn stop_daemon(session: &SessionFiles, pid: u32) -> Result<()> {
    for force in [false, true] {
        unix::stop_process(pid, force);
        if session.wait_for_exit(EXIT_TIMEOUT) {
            return Ok(());
        }
    }
    Err(session.not_answering())
}
