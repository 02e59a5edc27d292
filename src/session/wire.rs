//! What a client and a daemon say to each other: one JSON document a line.
//!
//! The client sends one `Request`. The daemon answers a `Call` with `BEGUN` when its turn comes, and every request
//! with a result. A client that stops writing cancels its call. `Status` and `Close` work between any two versions.
//!
//! After `Watch` or `Control` the client goes on: each further line of its gets one answer (`viewer.rs`).

use std::io::{self, BufRead, Write};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::commands::Secrets;
use crate::config::Flags;
use crate::model::Variables;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");

/// Until a client has this, nothing of its call has run, and it may ask again.
pub const BEGUN: &str = "begun";

/// Tells a client that waits for its turn that a person has control.
pub const HELD: &str = "held";

#[derive(Serialize, Deserialize)]
#[serde(tag = "request", rename_all = "lowercase")]
pub enum Request {
    Status,
    Close,
    /// The call stays undecoded until its version is known to be ours.
    Call {
        version: String,
        call: Value,
    },
    Watch,
    /// Takes a turn, which lasts until the client hangs up.
    Control,
}

#[derive(Serialize, Deserialize)]
pub struct Call {
    /// The caller's working folder, from which every path counts.
    pub folder: PathBuf,
    pub flags: Flags,
    pub secrets: Secrets,
    /// The caller's model keys. Empty unless a step asks a model.
    #[serde(default)]
    pub variables: Variables,
    pub work: Work,
    /// It may be a session's first.
    pub starts: bool,
}

/// Steps are as they were written, with no secret put in.
#[derive(Debug, Serialize, Deserialize)]
pub enum Work {
    SingleStep(Option<Value>),
    Operation {
        words: Vec<String>,
        steps: Vec<Value>,
    },
}

pub fn send(mut socket: impl Write, message: &impl Serialize) -> io::Result<()> {
    let mut line = serde_json::to_vec(message)?;
    line.push(b'\n');
    socket.write_all(&line)
}

/// `None` once the other side has gone, or has said something that cannot be read.
pub fn receive<T: serde::de::DeserializeOwned>(socket: &mut impl BufRead) -> Option<T> {
    let mut line = Vec::new();
    socket.read_until(b'\n', &mut line).ok()?;
    serde_json::from_slice(&line).ok()
}
