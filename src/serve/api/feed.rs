//! What clients see of a job: its events, and its state as one document. Both are read from the
//! database, so any node can serve them.
//!
//! Events are numbered from 1. Each finished step is an event, and the job's end is the last.

use std::time::Duration;

use serde::Serialize;
use serde_json::{Map, Value, json};
use tokio::sync::{mpsc, watch};
use tokio::time::timeout;

use super::error::ApiError;
use crate::error::StepId;
use crate::serve::jobs::{JobStatus, Store, StoredJob, StoredStep, Verdict};
use crate::serve::shutdown::{Phase, Shutdown};

/// How often a subscriber checks the database for what other nodes have added.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// The least time between two checks. An event of any job wakes every subscriber.
const MIN_POLL_INTERVAL: Duration = Duration::from_millis(20);

/// The content of a job's last event.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct EndEvent<'a> {
    done: bool,
    job_id: &'a str,
    status: JobStatus,
    attempt: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    error: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    hint: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    failed_step: Option<&'a StepId>,
}

/// An event of a job, as it is sent to a subscriber.
pub struct JobEvent {
    /// Its number among the job's events.
    pub seq: i64,
    pub json: Value,
    is_last: bool,
}

impl JobEvent {
    fn of_step(id: &str, seq: i64, step: StoredStep) -> Self {
        let mut json = match step.output {
            object @ Value::Object(_) => object,
            value => json!({"value": value}),
        };
        // These overwrite the output's own fields, so that it cannot pose as the last event.
        json["jobId"] = id.into();
        json["step"] = step.id.into();
        json["attempt"] = step.attempt.into();
        json["done"] = false.into();
        Self {
            seq,
            json,
            is_last: false,
        }
    }

    fn of_end(id: &str, job: &StoredJob, verdict: &Verdict) -> Self {
        let event = EndEvent {
            done: true,
            job_id: id,
            status: job.status,
            attempt: job.attempt,
            error: verdict.error.as_deref(),
            code: verdict.code.as_deref(),
            hint: verdict.hint.as_deref(),
            failed_step: verdict.step.as_ref(),
        };
        Self {
            seq: job.events + 1,
            json: json!(event),
            is_last: true,
        }
    }
}

/// Parses the number of the last event that a subscriber has seen. Nothing counts as 0.
pub fn parse_event_number(given: &Value) -> Result<i64, ApiError> {
    let number = match given {
        Value::Null => Some(0),
        Value::String(text) if text.is_empty() => Some(0),
        Value::String(text) => text.parse().ok(),
        number => number.as_i64(),
    };
    number
        .filter(|number| *number >= 0)
        .ok_or_else(|| ApiError::invalid("Last-Event-ID and \"after\" are an event's number"))
}

/// Waits until this process has changed a job, or it is time to check for other nodes' changes.
async fn wait_for_change(changes: &mut watch::Receiver<()>) {
    tokio::time::sleep(MIN_POLL_INTERVAL).await;
    let _ = timeout(POLL_INTERVAL, changes.changed()).await;
}

/// Waits until a job has ended or is gone. It keeps waiting through an outage of the database.
pub async fn wait_for_end(store: &Store, id: &str) {
    let mut changes = store.changes();
    loop {
        match store.job(id).await {
            Ok(None) => return,
            Ok(Some(job)) if job.result.is_some() => return,
            _ => wait_for_change(&mut changes).await,
        }
    }
}

/// Sends a job's events after the one numbered `after`, until the last one or until the server
/// closes. Spawn it as a separate task, so that a slow subscriber cannot stall a query midway.
pub async fn follow(
    store: Store,
    shutdown: Shutdown,
    id: String,
    mut after: i64,
    subscriber: mpsc::Sender<JobEvent>,
) {
    let mut changes = store.changes();
    while !subscriber.is_closed() {
        // This is read first, so that events stored just before the server closed are still sent.
        let closed = shutdown.has_reached(Phase::Closed);
        match next_events(&store, &id, after).await {
            Ok(None) => return,
            Ok(Some(events)) if !events.is_empty() => {
                for event in events {
                    let is_last = event.is_last;
                    after = event.seq;
                    if subscriber.send(event).await.is_err() || is_last {
                        return;
                    }
                }
            }
            _ if closed => return,
            _ => wait_for_change(&mut changes).await,
        }
    }
}

/// Returns the next few events after the one numbered `after`, or `None` if the job is gone.
async fn next_events(store: &Store, id: &str, after: i64) -> sqlx::Result<Option<Vec<JobEvent>>> {
    let Some(job) = store.job(id).await? else {
        return Ok(None);
    };
    let mut events = Vec::new();
    if after < job.events {
        for (seq, step) in store.steps(id, after).await? {
            events.push(JobEvent::of_step(id, seq, step));
        }
    } else if let Some(result) = &job.result {
        events.push(JobEvent::of_end(id, &job, &result.verdict));
    }
    Ok(Some(events))
}

/// The state of a job.
pub struct JobReport {
    pub queue: String,
    pub status: JobStatus,
    /// The document that a client gets.
    pub json: Value,
}

/// Returns the state of a job, or `None` if it is gone. Unless it has a result with outputs, the
/// outputs are those that its latest attempt has produced so far.
pub async fn report(store: &Store, id: &str) -> sqlx::Result<Option<JobReport>> {
    let Some(mut job) = store.job(id).await? else {
        return Ok(None);
    };
    let mut json = json!({
        "jobId": id,
        "status": job.status,
        "attempt": job.attempt,
        "outputs": null,
        "error": null,
    });
    if let Some(result) = job.result.take()
        && let Value::Object(fields) = result.json
    {
        for (key, value) in fields {
            // A failure's `status` is an HTTP status, which must not replace the job's.
            if key != "status" {
                json[key] = value;
            }
        }
    }
    if json["outputs"].is_null() {
        json["outputs"] = latest_outputs(store, id, &job).await?.into();
    }
    Ok(Some(JobReport {
        queue: job.queue,
        status: job.status,
        json,
    }))
}

/// Returns the outputs of the steps that a job's latest attempt has finished, by step id.
async fn latest_outputs(
    store: &Store,
    id: &str,
    job: &StoredJob,
) -> sqlx::Result<Map<String, Value>> {
    let mut outputs = Map::new();
    let mut after = 0;
    while after < job.events {
        let steps = store.steps(id, after).await?;
        after = steps.last().map_or(job.events, |(seq, _)| *seq);
        for (_, step) in steps {
            if step.attempt == job.attempt {
                outputs.insert(step.id, step.output);
            }
        }
    }
    Ok(outputs)
}
