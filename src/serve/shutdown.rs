//! Tells every task of the process how far an orderly shutdown has got.

use tokio::sync::watch;

/// The phases of the process, in the order in which it goes through them.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub enum Phase {
    #[default]
    Serving,
    /// No job is accepted or started, and running jobs may finish.
    Draining,
    /// The jobs that are still running are interrupted.
    Cancelling,
    /// The HTTP server sends its last replies and stops.
    Closed,
}

/// The current [`Phase`]. Clones share it.
#[derive(Clone, Default)]
pub struct Shutdown(watch::Sender<Phase>);

impl Shutdown {
    pub fn enter(&self, phase: Phase) {
        self.0.send_replace(phase);
    }

    /// Returns true if the process is in this phase or a later one.
    pub fn has_reached(&self, phase: Phase) -> bool {
        *self.0.borrow() >= phase
    }

    /// Waits until the process is in this phase or a later one.
    pub async fn reached(&self, phase: Phase) {
        let _ = self
            .0
            .subscribe()
            .wait_for(|current| *current >= phase)
            .await;
    }
}
