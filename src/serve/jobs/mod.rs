//! Jobs: where they are kept, how they reach a worker, and how they are run.
//!
//! Our own table says what state a job is in. apalis carries only its id: to one worker, and to another if that one
//! stops showing signs of life. Each run of a job has a number, and every change that the run makes is conditional on
//! that number, so a worker that was given up for dead can change nothing.

mod database;
mod queue;
mod retention;
mod runner;
mod store;

use std::fmt::Display;
use std::io::Write;

pub use database::Location;
pub use queue::work;
pub use retention::sweep;

pub use runner::Runner;
pub use store::{Job, Order, Step, Store};
use tokio::sync::watch;

const ID_BYTES: usize = 20;

/// A job's id grants access to it, so it cannot be guessed.
pub fn new_id() -> String {
    crate::http::token(ID_BYTES).expect("the system gives random bytes")
}

fn is_id(text: &str) -> bool {
    text.len() == 2 * ID_BYTES && text.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Writes a line to stderr, which may be closed.
pub fn log(message: impl Display) {
    let line = format!("{} {message}\n", chrono::Utc::now().format("%FT%TZ"));
    let _ = std::io::stderr().write_all(line.as_bytes());
}

/// The start of an id tells jobs apart, and grants nothing.
fn log_job(id: &str, message: impl Display) {
    log(format_args!("job {id:.8}: {message}"));
}

#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Phase {
    #[default]
    Serving,
    /// No job is accepted or begun.
    Draining,
    /// The jobs that still run are interrupted.
    Cancelling,
    Closed,
}

/// How far this process is on its way to stopping. Clones are the same.
#[derive(Clone, Default)]
pub struct Stage(watch::Sender<Phase>);

impl Stage {
    pub fn enter(&self, phase: Phase) {
        self.0.send_replace(phase);
    }

    pub fn has_reached(&self, phase: Phase) -> bool {
        *self.0.borrow() >= phase
    }

    pub async fn reached(&self, phase: Phase) {
        let _ = self.0.subscribe().wait_for(|now| *now >= phase).await;
    }
}
