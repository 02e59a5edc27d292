//! `browse session`: listing and ending sessions.

use std::time::Duration;

use serde_json::{Value, json};

use super::client;
use super::client::Exchange;
use super::registry::{Entry, Trace};
use super::wire::Request;
use crate::config::Settings;
use crate::deadline::Deadline;
use crate::engine::Response;
use crate::error::{Code, Error, Result};
use crate::files;
use crate::platform::unix;
use crate::profile::Name;
use crate::security::Mask;

/// How long a daemon gets to tell its status, or to end after a signal.
const PATIENCE: Duration = Duration::from_secs(3);

#[derive(Debug, clap::Subcommand)]
pub enum Manage {
    /// List the sessions that are running
    List,
    /// End a session, saving its profile and its recordings
    Close {
        /// The session [default: that of --session]
        name: Option<Name>,
    },
    /// End every session in that way
    CloseAll,
    /// End every session by force, for one that no longer answers
    KillAll,
}

impl Manage {
    pub fn run(&self, settings: &Settings, mask: &Mask) -> Result<Response> {
        let done = |fields, error| Ok(Response::plain("session", fields, error, mask));
        let count = |what: &str, all: &[Value]| {
            format!(
                "{what}{} session{}",
                all.len(),
                if all.len() == 1 { "" } else { "s" }
            )
        };
        match self {
            Self::List => {
                let sessions: Vec<_> = Entry::all()?.iter().filter_map(status).collect();
                done(
                    json!({"summary": count("", &sessions), "sessions": sessions}),
                    None,
                )
            }
            Self::Close { name } => {
                let name = name
                    .as_ref()
                    .or(settings.session.as_ref())
                    .ok_or_else(|| Error::invalid("a session's name is needed"))?;
                close(&Entry::of(name)?, settings).map(Response::relayed)
            }
            Self::CloseAll | Self::KillAll => {
                let (mut closed, mut failure) = (Vec::new(), None);
                for entry in Entry::all()? {
                    let ended = if matches!(self, Self::KillAll) {
                        kill(&entry)
                    } else {
                        close(&entry, settings).and_then(succeeded)
                    };
                    match ended {
                        Ok(()) => closed.push(json!(entry.name.to_string())),
                        Err(error) if error.code == Code::SessionNotFound => {}
                        Err(error) => failure = failure.or(Some(error.context(&entry.name))),
                    }
                }
                done(
                    json!({"summary": count("Ended ", &closed), "closed": closed}),
                    failure,
                )
            }
        }
    }
}

/// `None` for a session that has ended.
fn status(entry: &Entry) -> Option<Value> {
    let Trace::Running { process } = entry.trace() else {
        return None;
    };
    let asked = entry
        .connect()
        .and_then(|socket| Exchange::begin(socket, &Request::Status).ok());
    let told = asked.and_then(|exchange| {
        exchange
            .next(&Deadline::call(PATIENCE), || entry.not_answering())
            .ok()
            .flatten()
    });
    Some(told.unwrap_or_else(
        || json!({"name": entry.name.to_string(), "pid": process, "answering": false}),
    ))
}

fn close(entry: &Entry, settings: &Settings) -> Result<Value> {
    let deadline = Deadline::call(Duration::MAX).step(settings.launch_timeout());
    let exchange = Exchange::begin(
        client::connect(entry, false, &mut Vec::new())?,
        &Request::Close,
    )?;
    exchange
        .result(entry, &deadline, &deadline)?
        .ok_or_else(|| entry.not_found(None))
}

fn succeeded(result: Value) -> Result<()> {
    let said = result["error"].as_str().unwrap_or_default().to_owned();
    Response::relayed(result)
        .code()
        .map_or(Ok(()), |code| Err(Error::new(code, said)))
}

/// A daemon that is asked to stop ends its browser. One that has to be killed closes the browser's pipe, which ends it too.
fn kill(entry: &Entry) -> Result<()> {
    let _lock = entry.lock(false)?;
    let outcome = match entry.trace() {
        Trace::Running { process } => [false, true]
            .into_iter()
            .find(|at_once| {
                unix::stop_process(process, *at_once);
                entry.await_exit(PATIENCE)
            })
            .map(drop)
            .ok_or_else(|| entry.not_answering()),
        _ => Err(entry.not_found(None)),
    };
    entry.remove();
    files::sweep();
    outcome
}
