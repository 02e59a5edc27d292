//! The protocol between a client and a session's daemon.
//!
//! Every message is one line of JSON. A client connects and sends one [`DaemonRequest`]. `Status`
//! is answered at once. `Call`, `Close` and `Control` wait in a queue, because the daemon does one
//! thing at a time. When a request reaches the front, the daemon sends [`BEGUN`]; for `Call` and
//! `Close` it then sends the result and hangs up. A client that is hung up on before `BEGUN` knows
//! that nothing ran, so it can safely send the request again. A client cancels its call by
//! shutting down the writing half of its socket, or by exiting.
//!
//! `Watch` and `Control` keep the connection open: each further line from the client gets exactly
//! one line in reply (see `viewer.rs`).
//!
//! The two ends may be different builds of `browse`. A `Call` is refused then, but `Status` and
//! `Close` must keep working between any two versions, so their format never changes.

use std::io::{self, BufRead, Write};
use std::path::PathBuf;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::commands::Secrets;
use crate::config::Flags;
use crate::model::Variables;

/// The version that a client and a daemon must share for a call to run.
pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Tells a client that its request has left the queue and is running.
pub const BEGUN: &str = "begun";

/// Tells a queued client that a person has control of the session, so that it can name the cause
/// if it times out.
pub const MANUAL_CONTROL: &str = "held";

/// The first message of a connection.
#[derive(Serialize, Deserialize)]
#[serde(tag = "request", rename_all = "lowercase")]
pub enum DaemonRequest {
    /// Asks for the session's [`SessionStatus`].
    Status,
    /// Ends the session, ahead of any queued calls.
    Close,
    /// Runs a [`CallRequest`]. It is left as JSON here, because another version's may not decode.
    Call { version: String, call: Value },
    /// Starts a read-only view of the browser.
    Watch,
    /// Gives the client control of the browser until it hangs up.
    Control,
}

/// One invocation of `browse`, with everything that the daemon needs from the caller's process.
#[derive(Serialize, Deserialize)]
pub struct CallRequest {
    /// The caller's working folder. Relative paths are resolved against it.
    pub folder: PathBuf,
    pub flags: Flags,
    pub secrets: Secrets,
    /// The caller's model keys. Empty unless a step asks a model.
    #[serde(default)]
    pub variables: Variables,
    pub work: Work,
    /// Whether this call may start the session if it is not running.
    pub starts: bool,
}

/// What a call runs. Steps travel as they were written, with secrets still as placeholders.
#[derive(Debug, Serialize, Deserialize)]
pub enum Work {
    /// One step. Without a step, the call only starts the browser.
    SingleStep(Option<Value>),
    /// An operation such as `execute`, as its command-line words, and the steps that it was given.
    Operation {
        words: Vec<String>,
        steps: Vec<Value>,
    },
}

/// A running session's entry in `browse session list`.
#[derive(Clone, Serialize)]
pub struct SessionStatus {
    pub name: String,
    pub pid: u32,
    pub version: &'static str,
    /// When the daemon started, in RFC 3339.
    pub started: String,
    /// The current tab's URL, as of the last call that reported one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub title: Option<String>,
}

/// Writes one message.
pub fn send(mut socket: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    socket.write_all(&line)
}

/// Reads one message. Returns `None` if the other end has hung up, or the line does not decode.
pub fn receive<T: DeserializeOwned>(socket: &mut impl BufRead) -> Option<T> {
    let mut line = Vec::new();
    socket.read_until(b'\n', &mut line).ok()?;
    serde_json::from_slice(&line).ok()
}
