//! What callers see of a job: its events, and its state as one document. Both come from the database, so any node has them.

use std::time::Duration;

use serde_json::{Map, Value, json};
use tokio::sync::{mpsc, watch};
use tokio::time::timeout;

use crate::serve::jobs::{Job, Phase, Stage, Step, Store};

/// How often a subscriber looks for what other nodes have added.
const LOOK: Duration = Duration::from_millis(250);

/// The least time between two looks, since every job's event wakes every subscriber.
const REST: Duration = Duration::from_millis(20);

pub struct Event {
    pub seq: i64,
    pub json: Value,
}

impl Event {
    fn of_step(id: &str, seq: i64, step: Step) -> Self {
        let mut json = if step.output.is_object() {
            step.output
        } else {
            json!({"value": step.output})
        };
        // An output cannot pass for the last event.
        (json["jobId"], json["step"], json["attempt"], json["done"]) =
            (id.into(), step.id.into(), step.attempt.into(), false.into());
        Self { seq, json }
    }

    fn last(id: &str, job: &Job, result: &Value) -> Self {
        let mut json =
            json!({"done": true, "jobId": id, "status": job.status, "attempt": job.attempt});
        for (key, name) in [
            ("error", "error"),
            ("code", "code"),
            ("hint", "hint"),
            ("step", "failedStep"),
        ] {
            result
                .get(key)
                .into_iter()
                .for_each(|value| json[name] = value.clone());
        }
        Self {
            seq: job.events + 1,
            json,
        }
    }
}

async fn pause(changes: &mut watch::Receiver<()>) {
    tokio::time::sleep(REST).await;
    let _ = timeout(LOOK, changes.changed()).await;
}

/// Waits, through any outage of the database, until the job has ended.
pub async fn ended(store: &Store, id: &str) {
    let mut changes = store.changes();
    while !store
        .job(id)
        .await
        .is_ok_and(|job| job.is_none_or(|job| job.result.is_some()))
    {
        pause(&mut changes).await;
    }
}

/// Sends the events after the one numbered `after`, until the last, or until the server closes. Run it as a task of its
/// own: a slow reader must not hold up a statement.
pub async fn follow(
    store: Store,
    stage: Stage,
    id: String,
    mut after: i64,
    reader: mpsc::Sender<Event>,
) {
    let mut changes = store.changes();
    while !reader.is_closed() {
        let closed = stage.has_reached(Phase::Closed);
        match next_events(&store, &id, after).await {
            Ok(None) => return,
            Ok(Some(events)) if !events.is_empty() => {
                for event in events {
                    let is_last = event.json["done"] == true;
                    after = event.seq;
                    if reader.send(event).await.is_err() || is_last {
                        return;
                    }
                }
            }
            _ if closed => return,
            _ => pause(&mut changes).await,
        }
    }
}

async fn next_events(store: &Store, id: &str, after: i64) -> sqlx::Result<Option<Vec<Event>>> {
    let Some(job) = store.job(id).await? else {
        return Ok(None);
    };
    Ok(Some(if after < job.events {
        store
            .steps(id, after)
            .await?
            .into_iter()
            .map(|(seq, step)| Event::of_step(id, seq, step))
            .collect()
    } else {
        job.result
            .iter()
            .map(|result| Event::last(id, &job, result))
            .collect()
    }))
}

/// The job's queue, and its state. Until it has a result with outputs, they are those of its latest run so far.
pub async fn report(store: &Store, id: &str) -> sqlx::Result<Option<(String, Value)>> {
    let Some(job) = store.job(id).await? else {
        return Ok(None);
    };
    let mut report = json!({"jobId": id, "status": job.status, "attempt": job.attempt, "outputs": null, "error": null});
    if let Some(Value::Object(result)) = job.result {
        result
            .into_iter()
            .filter(|(key, _)| key != "status")
            .for_each(|(key, value)| report[key] = value);
    }
    if report["outputs"].is_null() {
        let (mut outputs, mut after) = (Map::new(), 0);
        while after < job.events {
            let steps = store.steps(id, after).await?;
            after = steps.last().map_or(job.events, |(seq, _)| *seq);
            outputs.extend(
                steps
                    .into_iter()
                    .filter(|(_, step)| step.attempt == job.attempt)
                    .map(|(_, it)| (it.id, it.output)),
            );
        }
        report["outputs"] = outputs.into();
    }
    Ok(Some((job.queue, report)))
}
