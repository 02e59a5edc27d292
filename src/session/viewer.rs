//! Watching a session and taking control of it: both ends of those two conversations.

use std::io::{BufRead, BufReader, ErrorKind};
use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::Duration;

use serde_json::{Value, json};

use super::registry::{Entry, Trace};
use super::wire;
use super::wire::Request;
use crate::deadline::{Cancel, Deadline};
use crate::engine::{Engine, LiveView};
use crate::platform::unix::Socket;

/// The browser stops making pictures for a viewer that has asked for none in this long.
const ATTENTION: Duration = Duration::from_secs(3);

/// The sessions that are running, each with its process: one may follow another under the same name.
pub fn running() -> Vec<(String, u32)> {
    let describe = |entry: Entry| match entry.trace() {
        Trace::Running { process } => Some((entry.name.to_string(), process)),
        _ => None,
    };
    Entry::all()
        .unwrap_or_default()
        .into_iter()
        .filter_map(describe)
        .collect()
}

/// A viewer's line to a session. Dropping it gives control back.
pub struct Line(BufReader<Socket>);

impl Line {
    pub fn open(name: &str, control: bool) -> Option<Self> {
        let socket = Entry::of(&name.parse().ok()?).ok()?.connect()?;
        wire::send(
            &socket,
            &if control {
                Request::Control
            } else {
                Request::Watch
            },
        )
        .ok()?;
        Some(Self(BufReader::new(socket)))
    }

    pub fn send(&self, message: &Value) -> Option<()> {
        wire::send(self.0.get_ref(), message).ok()
    }

    /// The next answer, as JSON text. `None` once the session has hung up.
    pub fn receive(&mut self) -> Option<String> {
        let mut line = String::new();
        self.0
            .read_line(&mut line)
            .ok()
            .filter(|_| line.ends_with('\n'))
            .map(|_| line)
    }
}

/// Answers each message with a view. Nothing is sent unasked, so nothing piles up for a slow viewer.
pub(super) fn show(
    mut reader: BufReader<Socket>,
    live_view: &LiveView,
    is_held: impl Fn() -> bool,
) -> Option<()> {
    reader.get_ref().set_read_timeout(Some(ATTENTION)).ok()?;
    let mut watcher = live_view.watch();
    loop {
        if reader
            .fill_buf()
            .is_err_and(|cause| matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut))
        {
            watcher = live_view.watch();
            continue;
        }
        wire::receive::<Value>(&mut reader)?;
        let mut view = watcher.look();
        view["held"] = is_held().into();
        wire::send(reader.get_ref(), &view).ok()?;
    }
}

/// Applies a person's inputs until they leave. Gives the warnings for the next call.
pub(super) fn apply_inputs(
    engine: &mut Engine,
    socket: &Socket,
    inputs: &Receiver<Value>,
    cancel: &Cancel,
) -> Vec<String> {
    let mut takeover = match engine.take_over() {
        Ok(takeover) => takeover,
        Err(error) => {
            let _ = wire::send(socket, &json!({"error": error.message}));
            return Vec::new();
        }
    };
    let next = || match inputs.try_recv() {
        Err(TryRecvError::Empty) => None,
        input => Some(input.ok()),
    };
    while let Ok(Some(input)) = Deadline::call(Duration::MAX)
        .cancelled_by(cancel)
        .wait(next)
    {
        let reply = match serde_json::from_value(input) {
            Ok(input) => takeover.apply(input),
            Err(cause) => json!({"error": format!("that is not an input: {cause}")}),
        };
        if wire::send(socket, &reply).is_err() {
            break;
        }
    }
    let mut warnings = takeover.end();
    warnings.extend(engine.keep_login().err().map(|error| error.message));
    warnings
}
