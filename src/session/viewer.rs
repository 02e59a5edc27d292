//! Both ends of the `Watch` and `Control` connections, which the dashboard uses to show a session
//! and to let a person operate it.

use std::io::{BufRead, BufReader, ErrorKind};
use std::sync::mpsc::{Receiver, TryRecvError};
use std::time::Duration;

use serde_json::{Value, json};

use super::registry::{SessionFiles, SessionState};
use super::wire::{self, DaemonRequest};
use crate::deadline::{Cancel, Deadline};
use crate::engine::{Engine, LiveView};
use crate::platform::unix::Socket;

/// How long a viewer may ask for nothing before the browser stops capturing frames for it.
const VIEWER_IDLE_TIMEOUT: Duration = Duration::from_secs(3);

/// Returns the name and the process id of each running session. The id tells a session from an
/// earlier one of the same name.
pub fn running() -> Vec<(String, u32)> {
    let mut sessions = Vec::new();
    for session in SessionFiles::all().unwrap_or_default() {
        if let SessionState::Running { pid } = session.state() {
            sessions.push((session.name.to_string(), pid));
        }
    }
    sessions
}

/// What a viewer connects for.
#[derive(Clone, Copy, PartialEq)]
pub enum ViewerMode {
    Watch,
    Control,
}

/// A viewer's connection to a session. Dropping it gives up control.
pub struct ViewerConnection(BufReader<Socket>);

impl ViewerConnection {
    /// Connects to the named session. Returns `None` if it is not running.
    pub fn open(name: &str, mode: ViewerMode) -> Option<Self> {
        let socket = SessionFiles::of(&name.parse().ok()?).ok()?.connect()?;
        let request = match mode {
            ViewerMode::Watch => DaemonRequest::Watch,
            ViewerMode::Control => DaemonRequest::Control,
        };
        wire::send(&socket, &request).ok()?;
        Some(Self(BufReader::new(socket)))
    }

    /// Sends a message. Returns `None` if the session has hung up.
    pub fn send(&self, message: &Value) -> Option<()> {
        wire::send(self.0.get_ref(), message).ok()
    }

    /// Returns the next reply as JSON text, or `None` if the session has hung up.
    pub fn receive(&mut self) -> Option<String> {
        let mut line = String::new();
        self.0.read_line(&mut line).ok()?;
        line.ends_with('\n').then_some(line)
    }
}

/// Replies to each of a viewer's messages with the current view, until it hangs up. Nothing is
/// sent unasked, so frames never pile up for a slow viewer.
pub(super) fn send_views(
    mut reader: BufReader<Socket>,
    live_view: &LiveView,
    is_under_manual_control: impl Fn() -> bool,
) -> Option<()> {
    reader
        .get_ref()
        .set_read_timeout(Some(VIEWER_IDLE_TIMEOUT))
        .ok()?;
    let mut watcher = live_view.watch();
    loop {
        if let Err(cause) = reader.fill_buf()
            && matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut)
        {
            // Dropping the old watcher stops the capture. A new one starts it only when asked.
            watcher = live_view.watch();
            continue;
        }
        // The control connection is busy with the input, so the request to end it comes here.
        if let Some(number) = wire::receive::<Value>(&mut reader)?["interrupt"].as_u64() {
            live_view.interrupt_input(number);
        }
        let mut view = watcher.look();
        view["held"] = is_under_manual_control().into();
        wire::send(reader.get_ref(), &view).ok()?;
    }
}

/// Applies a person's inputs until they leave. Returns the warnings for the next call's result.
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
    let next_input = || match inputs.try_recv() {
        Err(TryRecvError::Empty) => None,
        input => Some(input.ok()),
    };
    let until_cancelled = Deadline::call(Duration::MAX).cancelled_by(cancel);
    while let Ok(Some(input)) = until_cancelled.wait(next_input) {
        let reply = match serde_json::from_value(input) {
            Ok(input) => takeover.apply(input),
            Err(cause) => json!({"error": format!("that is not an input: {cause}")}),
        };
        if wire::send(socket, &reply).is_err() {
            break;
        }
    }
    let mut warnings = takeover.end();
    if let Err(error) = engine.save_profile() {
        warnings.push(error.message);
    }
    warnings
}
