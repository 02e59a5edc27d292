//! Progress notifications. Many clients give up on a call that is silent for a minute.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use rmcp::model::{ProgressNotificationParam, ProgressToken};
use rmcp::{Peer, RoleServer};

use crate::deadline::lock;

/// The shortest time between two notifications. A call that is quicker sends none.
const MIN_INTERVAL: Duration = Duration::from_millis(250);

/// The time between notifications while a call stays at one step, or waits for its turn.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);

/// The step that a call is running.
#[derive(Clone)]
pub struct CurrentStep {
    pub index: usize,
    /// How many steps the call has.
    pub count: usize,
    /// The step without its secrets or the text that it enters.
    pub text: String,
}

/// How far a call has got. Clones share their state.
#[derive(Clone, Default)]
pub struct Progress(Arc<Mutex<Option<CurrentStep>>>);

impl Progress {
    pub fn set(&self, step: CurrentStep) {
        *lock(&self.0) = Some(step);
    }

    /// Sends notifications until it is dropped, or the client has gone.
    pub async fn report(&self, token: ProgressToken, client: &Peer<RoleServer>) {
        let mut sent_at = Instant::now();
        let mut sent_index = 0;
        let mut repeats = 0.0;
        loop {
            tokio::time::sleep(MIN_INTERVAL).await;
            let step = lock(&self.0).clone();
            let index = step.as_ref().map_or(0, |step| step.index);
            if index > sent_index {
                repeats = 0.0;
            } else if sent_at.elapsed() >= HEARTBEAT_INTERVAL {
                repeats += 1.0;
            } else {
                continue;
            }
            // The number has to grow each time, so within a step it approaches the next whole one.
            let progress = index as f64 + repeats / (repeats + 10.0);
            let notice = ProgressNotificationParam::new(token.clone(), progress);
            let notice = match step {
                Some(step) => notice.with_total(step.count as f64).with_message(step.text),
                None => notice.with_message("waiting for earlier calls"),
            };
            if client.notify_progress(notice).await.is_err() {
                return;
            }
            sent_at = Instant::now();
            sent_index = index;
        }
    }
}
