//! Following a job by polling or by server-sent events. Knowing the job's id grants access.

use std::io;
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::error::ApiError;
use super::feed::{self, JobEvent, Transport, parse_event_number};
use super::request::{header_text, query_parameters};
use super::state::ApiState;

/// How long a stream may be silent before it gets a comment, which keeps proxies from closing it.
const KEEP_ALIVE_INTERVAL: Duration = Duration::from_secs(15);

/// How long an `EventSource` is told to wait before it reconnects.
const RECONNECT_DELAY: Duration = Duration::from_secs(1);

/// The queue's name and the job's id in a request's path.
type JobPath = Path<(String, String)>;

/// Handles `GET /queues/QUEUE/jobs/ID`.
pub async fn poll(State(api): ApiState, Path((queue, id)): JobPath) -> Result<Response, ApiError> {
    let job = api.store.job(&id).await?;
    let job = job
        .filter(|job| job.queue == queue)
        .ok_or_else(ApiError::no_job)?;
    let report = feed::report(&api, &id, &job).await?;
    Ok(report.ok_or_else(ApiError::no_job)?.respond(StatusCode::OK))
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
        if job.has_ended() && after > job.events {
            // The client has seen the last event, and this status stops it from reconnecting.
            return Ok(StatusCode::NO_CONTENT.into_response());
        }
    }
    let permit = api.admit_subscriber()?;
    let (sender, receiver) = mpsc::channel(1);
    tokio::spawn(feed::follow(api, id, after, Transport::EventStream, sender));
    // The stream owns the permit, so that it is released when the client disconnects.
    let events = stream::unfold((receiver, permit), |(mut receiver, permit)| async {
        let pieces = match timeout(KEEP_ALIVE_INTERVAL, receiver.recv()).await {
            Ok(event) => stream::iter(event_pieces(event?)).boxed(),
            Err(_) => stream::iter([Ok(":\n\n".into())]).boxed(),
        };
        Some((pieces, (receiver, permit)))
    });
    let retry = format!("retry: {}\n\n", RECONNECT_DELAY.as_millis());
    let body = Body::from_stream(stream::iter([Ok(retry.into())]).chain(events.flatten()));
    let headers = [
        ("content-type", "text/event-stream"),
        ("cache-control", "no-cache"),
        // This keeps nginx from buffering the events.
        ("x-accel-buffering", "no"),
    ];
    Ok((headers, body).into_response())
}

/// Returns the text of a server-sent event. axum's own type would need all of it in memory. JSON
/// has no line break, so it is one `data` line.
fn event_pieces(event: JobEvent) -> impl Iterator<Item = io::Result<Bytes>> {
    let head = format!("id: {}\ndata: ", event.seq);
    [Ok(head.into())]
        .into_iter()
        .chain(event.payload.pieces())
        .chain([Ok("\n\n".into())])
}
