//! Stores the progress of a running job, from threads that block.
//!
//! The statements run in order, as tasks of their own. A job waits for each only until its time is
//! up or it is cancelled, so a database that is away cannot keep its browser running. What is left
//! is stored after the browser has ended.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use serde_json::Value;
use tokio::runtime::Handle;
use tokio::task::JoinHandle;
use tokio::time::{Instant, timeout_at};

use super::records::{Claim, StoredStep};
use super::store::Store;
use crate::deadline::{Cancel, Deadline, lock, notify_waiters};
use crate::error::{Code, Result};

/// How long an attempt waits for a database that is down before it gives the job up.
const OUTAGE_TIMEOUT: Duration = Duration::from_secs(60);

/// The pause between tries. A database that is down cannot tell us when it is back.
const RETRY_INTERVAL: Duration = Duration::from_millis(500);

/// Something that a running job stores.
enum Progress {
    WriteIntent,
    Step(StoredStep),
}

/// One run of a job. It is cancelled as soon as its progress cannot be stored.
pub struct Attempt {
    pub claim: Claim,
    pub cancel: Cancel,
    store: Store,
    lost: AtomicBool,
    /// Why the wait to store the intent to write was given up, if it was.
    held_write: OnceLock<Code>,
    /// The task of the latest statement, which begins by awaiting the one before.
    last_task: Mutex<Option<JoinHandle<()>>>,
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
            held_write: OnceLock::new(),
            last_task: Mutex::default(),
            runtime: Handle::current(),
        }
    }

    /// Returns true if the database stayed down or the claim lapsed. A request of the page may have
    /// been blocked because of that, so the attempt's result cannot be trusted.
    pub fn is_lost(&self) -> bool {
        self.lost.load(Ordering::SeqCst)
    }

    /// Returns `TIMEOUT` or `INTERRUPTED` if that ended the wait for the database while a request
    /// was held. The request was not sent, so the workflow has not succeeded whatever it says.
    pub fn held_write(&self) -> Option<Code> {
        self.held_write.get().copied()
    }

    /// Records that the job is about to send a request that may change something. Returns false if
    /// that was not stored, and the request must then not be sent.
    pub fn store_write_intent(self: &Arc<Self>, deadline: &Deadline) -> bool {
        self.store_and_wait(Progress::WriteIntent, deadline)
            .unwrap_or_else(|error| {
                let _ = self.held_write.set(error.code);
                false
            })
    }

    /// Records a finished step.
    pub fn store_step(self: &Arc<Self>, id: &str, output: &Value, deadline: &Deadline) {
        let step = StoredStep {
            id: id.into(),
            attempt: self.claim.attempt,
            output: output.clone(),
        };
        // Whatever ends this wait also ends the next step.
        let _ = self.store_and_wait(Progress::Step(step), deadline);
    }

    /// Waits until everything has been stored, or the attempt is lost.
    pub async fn flush(&self) {
        let last_task = lock(&self.last_task).take();
        if let Some(task) = last_task {
            let _ = task.await;
        }
    }

    /// Returns whether the progress was stored. After an error, it is still being tried.
    fn store_and_wait(self: &Arc<Self>, progress: Progress, deadline: &Deadline) -> Result<bool> {
        let is_stored = Arc::new(OnceLock::new());
        let (attempt, outcome) = (Arc::clone(self), Arc::clone(&is_stored));
        let mut last_task = lock(&self.last_task);
        let previous = last_task.take();
        *last_task = Some(self.runtime.spawn(async move {
            if let Some(previous) = previous {
                let _ = previous.await;
            }
            let _ = outcome.set(attempt.store(&progress).await);
            notify_waiters();
        }));
        drop(last_task);
        deadline.wait(|| is_stored.get().copied())
    }

    /// Returns false, and cancels the job, if the claim has lapsed or the database stays down.
    async fn store(&self, progress: &Progress) -> bool {
        let statement = || async {
            match progress {
                Progress::WriteIntent => self.store.note_write(&self.claim).await,
                Progress::Step(step) => self.store.add_step(&self.claim, step).await,
            }
        };
        let is_stored = !self.is_lost() && retry_statement(statement).await.unwrap_or(false);
        if !is_stored {
            self.lost.store(true, Ordering::SeqCst);
            self.cancel.cancel();
        }
        is_stored
    }
}

/// Runs a statement until it succeeds, for at most [`OUTAGE_TIMEOUT`]. That also limits one which
/// gets no answer at all.
pub async fn retry_statement<T, F: Future<Output = sqlx::Result<T>>>(
    statement: impl Fn() -> F,
) -> sqlx::Result<T> {
    let end = Instant::now() + OUTAGE_TIMEOUT;
    loop {
        match timeout_at(end, statement()).await {
            Ok(Err(cause)) if Instant::now() < end => {
                tracing::debug!("the job database failed, and will be tried again: {cause}");
            }
            Ok(outcome) => return outcome,
            Err(elapsed) => return Err(sqlx::Error::Io(elapsed.into())),
        }
        tokio::time::sleep(RETRY_INTERVAL).await;
    }
}
