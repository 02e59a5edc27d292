//! Following a job by polling or by server-sent events. Knowing the job's id grants access.

use std::convert::Infallible;
use std::time::Duration;

use axum::Json;
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde_json::Value;
use tokio::sync::mpsc;

use super::error::ApiError;
use super::feed::{self, JobEvent, parse_event_number};
use super::request::{header_text, query_parameters};
use super::state::ApiState;

/// How long an `EventSource` is told to wait before it reconnects.
const RECONNECT_DELAY: Duration = Duration::from_secs(1);

/// The queue's name and the job's id in a request's path.
type JobPath = Path<(String, String)>;

/// Handles `GET /queues/QUEUE/jobs/ID`.
pub async fn poll(
    State(api): ApiState,
    Path((queue, id)): JobPath,
) -> Result<Json<Value>, ApiError> {
    match feed::report(&api.store, &id).await? {
        Some(report) if report.queue == queue => Ok(Json(report.json)),
        _ => Err(ApiError::no_job()),
    }
}

/// Handles `GET /queues/QUEUE/jobs/ID/subscribe`.
pub async fn event_stream(
    State(api): ApiState,
    Path((queue, id)): JobPath,
    headers: HeaderMap,
    uri: Uri,
) -> Result<Response, ApiError> {
    let last_seen = match header_text(&headers, "last-event-id") {
        Some(number) => number.into(),
        None => query_parameters(&uri).remove("after").unwrap_or_default(),
    };
    let after = parse_event_number(&last_seen)?;
    // An error status stops an `EventSource` for good, so if the database is down, the stream is
    // opened anyway and waits for it.
    if let Ok(job) = api.store.job(&id).await {
        let job = job
            .filter(|job| job.queue == queue)
            .ok_or_else(ApiError::no_job)?;
        if job.result.is_some() && after > job.events {
            // The client has seen the last event, and this status stops it from reconnecting.
            return Ok(StatusCode::NO_CONTENT.into_response());
        }
    }
    let permit = api.admit_subscriber()?;
    let (sender, receiver) = mpsc::channel(1);
    tokio::spawn(feed::follow(
        api.store.clone(),
        api.shutdown.clone(),
        id,
        after,
        sender,
    ));
    // The stream owns the permit, so that it is released when the client disconnects.
    let events = stream::unfold((receiver, permit), |(mut receiver, permit)| async {
        let JobEvent { seq, json, .. } = receiver.recv().await?;
        let event = Event::default().id(seq.to_string()).data(json.to_string());
        Some((event, (receiver, permit)))
    });
    let stream = stream::iter([Event::default().retry(RECONNECT_DELAY)])
        .chain(events)
        .map(Ok::<_, Infallible>);
    let body = Sse::new(stream).keep_alive(KeepAlive::default());
    // The header keeps nginx from buffering the events.
    Ok(([("x-accel-buffering", "no")], body).into_response())
}
