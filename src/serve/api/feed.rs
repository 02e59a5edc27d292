//! What clients see of a job: its events, and its state as one document. Both are read from the
//! database, so any node can serve them.
//!
//! Events are numbered from 1. Each finished step is an event, and the job's end is the last.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use serde_json::{Map, Value, json};
use tokio::sync::{mpsc, watch};
use tokio::time::timeout;

use super::error::ApiError;
use super::payload::Payload;
use super::state::Api;
use crate::error::StepId;
use crate::serve::jobs::{JobStatus, Store, StoredJob, StoredStep, Verdict};
use crate::serve::shutdown::Phase;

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

/// How a subscriber gets its events.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Transport {
    EventStream,
    /// A socket carries several jobs and has no ids, so each event has `channel` and `seq`.
    WebSocket,
}

/// An event of a job, as it is sent to a subscriber.
pub struct JobEvent {
    /// Its number among the job's events.
    pub seq: i64,
    pub payload: Arc<Payload>,
    is_last: bool,
}

fn step_event(id: &str, step: StoredStep) -> Value {
    let mut json = match step.output {
        object @ Value::Object(_) => object,
        value => json!({"value": value}),
    };
    // These overwrite the output's own fields, so that it cannot pose as the last event.
    json["jobId"] = id.into();
    json["step"] = step.id.into();
    json["attempt"] = step.attempt.into();
    json["done"] = false.into();
    json
}

fn end_event(id: &str, job: &StoredJob, verdict: &Verdict) -> Value {
    json!(EndEvent {
        done: true,
        job_id: id,
        status: job.status,
        attempt: job.attempt,
        error: verdict.error.as_deref(),
        code: verdict.code.as_deref(),
        hint: verdict.hint.as_deref(),
        failed_step: verdict.step.as_ref(),
    })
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
        .ok_or_else(|| ApiError::invalid("Last-Event-ID and \"after\" must be an event's number"))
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
            Ok(Some(job)) if job.has_ended() => return,
            _ => wait_for_change(&mut changes).await,
        }
    }
}

/// Sends a job's events after the one numbered `after`, until the last one or until the server
/// closes. Spawn it as a separate task, so that a slow subscriber cannot stall a query midway.
pub async fn follow(
    api: Arc<Api>,
    id: String,
    mut after: i64,
    transport: Transport,
    subscriber: mpsc::Sender<JobEvent>,
) {
    let mut changes = api.store.changes();
    while !subscriber.is_closed() {
        // This is read first, so that events stored just before the server closed are still sent.
        let closed = api.shutdown.has_reached(Phase::Closed);
        let event = match api.store.job(&id).await {
            Ok(None) => return,
            Ok(Some(job)) => next_event(&api, &id, &job, after, transport).await,
            Err(cause) => Err(cause),
        };
        match event {
            Ok(Some(event)) => {
                let is_last = event.is_last;
                after = event.seq;
                if subscriber.send(event).await.is_err() || is_last {
                    return;
                }
            }
            _ if closed => return,
            _ => wait_for_change(&mut changes).await,
        }
    }
}

/// Returns the event after the one numbered `after`, if there is one yet.
async fn next_event(
    api: &Api,
    id: &str,
    job: &StoredJob,
    after: i64,
    transport: Transport,
) -> sqlx::Result<Option<JobEvent>> {
    let is_last = after >= job.events;
    if is_last && !job.has_ended() {
        return Ok(None);
    }
    let seq = after.min(job.events) + 1;
    let build = async {
        let mut json = if is_last {
            let verdict = api.store.result(id).await?;
            verdict.map(|verdict| end_event(id, job, &verdict))
        } else {
            let step = api.store.step(id, seq).await?;
            step.map(|step| step_event(id, step))
        };
        if let Some(json) = &mut json
            && transport == Transport::WebSocket
        {
            json["channel"] = format!("job:{id}").into();
            json["seq"] = seq.into();
        }
        Ok(json)
    };
    let key = format!("{id} event {seq} {transport:?}");
    let payload = api.payloads.get(key, build).await?;
    Ok(payload.map(|payload| JobEvent {
        seq,
        payload,
        is_last,
    }))
}

/// Returns the document that tells a client the state of a job, or `None` if it is gone.
pub async fn report(api: &Api, id: &str, job: &StoredJob) -> sqlx::Result<Option<Arc<Payload>>> {
    let status = job.status.as_str();
    let key = format!("{id} report {status} {} {}", job.attempt, job.events);
    let build = build_report(&api.store, id, job);
    api.payloads.get(key, build).await
}

/// Unless the job has a result with outputs, they are those that its latest attempt has produced.
async fn build_report(store: &Store, id: &str, job: &StoredJob) -> sqlx::Result<Option<Value>> {
    let mut json = json!({
        "jobId": id,
        "status": job.status,
        "attempt": job.attempt,
        "outputs": null,
        "error": null,
    });
    if job.has_ended() {
        let Some(fields) = store.result::<Map<String, Value>>(id).await? else {
            return Ok(None);
        };
        for (key, value) in fields {
            // A failure's `status` is an HTTP status, which must not replace the job's.
            if key != "status" {
                json[key] = value;
            }
        }
    }
    if json["outputs"].is_null() {
        let mut outputs = Map::new();
        for seq in 1..=job.events {
            if let Some(step) = store.step(id, seq).await?
                && step.attempt == job.attempt
            {
                outputs.insert(step.id, step.output);
            }
        }
        json["outputs"] = outputs.into();
    }
    Ok(Some(json))
}
