//! Stores the progress of a running job, from threads that block.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::runtime::Handle;

use super::records::{Claim, StoredStep};
use super::store::Store;
use crate::deadline::Cancel;

/// How long an attempt waits for a database that is down before it gives the job up.
const OUTAGE_TIMEOUT: Duration = Duration::from_secs(60);

/// The pause between tries. A database that is down cannot tell us when it is back.
const RETRY_INTERVAL: Duration = Duration::from_millis(500);

/// One run of a job. It is cancelled as soon as its progress cannot be stored.
pub struct Attempt {
    pub claim: Claim,
    pub cancel: Cancel,
    store: Store,
    lost: AtomicBool,
    runtime: Handle,
}

impl Attempt {
    /// Must be called on the async runtime, which later runs the statements.
    pub fn new(store: Store, claim: Claim) -> Self {
        Self {
            claim,
            cancel: Cancel::default(),
            store,
            lost: AtomicBool::new(false),
            runtime: Handle::current(),
        }
    }

    /// Returns true if the database stayed down or the claim lapsed. A request of the page may have
    /// been blocked because of that, so the attempt's result cannot be trusted.
    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::SeqCst)
    }

    /// Records that the job is about to send a request that may change something. Returns false if
    /// that was not stored, and the request must then not be sent.
    pub fn store_write_intent(&self) -> bool {
        self.execute(|| self.store.note_write(&self.claim))
    }

    /// Records a finished step.
    pub fn store_step(&self, id: &str, output: &Value) {
        let step = StoredStep {
            id: id.into(),
            attempt: self.claim.attempt,
            output: output.clone(),
        };
        self.execute(|| self.store.add_step(&self.claim, &step));
    }

    /// Runs a statement that returns whether the claim still holds. Returns true if it was stored.
    fn execute<F: Future<Output = sqlx::Result<bool>>>(&self, statement: impl Fn() -> F) -> bool {
        let stored = self
            .runtime
            .block_on(retry_statement(statement))
            .unwrap_or(false);
        if !stored {
            self.lost.store(true, Ordering::SeqCst);
            self.cancel.cancel();
        }
        stored
    }
}

/// Runs a statement until it succeeds, for at most [`OUTAGE_TIMEOUT`].
pub async fn retry_statement<T, F: Future<Output = sqlx::Result<T>>>(
    statement: impl Fn() -> F,
) -> sqlx::Result<T> {
    let start = Instant::now();
    loop {
        match statement().await {
            Err(cause) if start.elapsed() < OUTAGE_TIMEOUT => {
                tracing::debug!("the job database failed, and will be tried again: {cause}");
            }
            outcome => return outcome,
        }
        tokio::time::sleep(RETRY_INTERVAL).await;
    }
}
