//! Handles a call of one of the config's routes.
//!
//! Every call queues a job. A subscribable route replies at once with where to follow the job. Any
//! other route waits for the job to end, and replies with its result.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::cors::check_origin;
use super::error::ApiError;
use super::feed;
use super::request::{bearer_token, query_parameters, read_json_body};
use super::state::{Api, ApiState};
use crate::serve::config::Route;
use crate::serve::jobs::{JobSpec, JobStatus};
use crate::serve::shutdown::Phase;

/// How long a caller whose time is up still waits for a database that does not answer.
const DATABASE_TIMEOUT: Duration = Duration::from_secs(10);

/// Handles every request whose path is not one of the server's own.
pub async fn call(State(api): ApiState, request: Request) -> Result<Response, ApiError> {
    let (head, body) = request.into_parts();
    let route_index = find_route(&api.config.routes, &head.method, head.uri.path())?;
    let route = &api.config.routes[route_index];
    let claims = match &route.provider {
        Some(provider) => provider.verify(bearer_token(&head.headers)?).await?,
        None => {
            check_origin(&api.config, &head.headers)?;
            Value::Null
        }
    };
    let body = read_json_body(body, api.config.limits.body_bytes).await?;
    let sources = json!({"body": body, "query": query_parameters(&head.uri), "auth": claims});
    let inputs = route
        .inputs(&sources)
        .map_err(|error| ApiError::invalid(error.message))?;
    api.check_serving()?;

    let spec = JobSpec {
        workflow: route.workflow.json().clone(),
        name: route.workflow_name.clone(),
        inputs,
        time_ms: api.config.limits.job_time_ms,
    };
    let id = submit(api.clone(), route_index, spec).await?;
    if !route.subscribable {
        return reply_when_ended(&api, route, &id).await;
    }
    let mut reply = json!({"accepted": true, "jobId": id});
    if let Some(time) = &route.estimated_time {
        reply["estimatedTime"] = time.clone();
    }
    reply["subscribe"] = subscription_links(route, &id);
    Ok((StatusCode::ACCEPTED, Json(reply)).into_response())
}

/// Returns the index of the route with this method and path, or a 404 or 405 error.
fn find_route(routes: &[Route], method: &Method, path: &str) -> Result<usize, ApiError> {
    let mut other_methods = Vec::new();
    for (index, route) in routes.iter().enumerate() {
        if route.path != path {
            continue;
        }
        if route.method == method {
            return Ok(index);
        }
        other_methods.push(route.method.as_str());
    }
    if other_methods.is_empty() {
        Err(ApiError::not_found("no route has this path"))
    } else {
        Err(ApiError::method_not_allowed(&other_methods.join(", ")))
    }
}

/// Queues a job and returns its id. The work is done in a separate task, so that a client that
/// disconnects does not cut the transaction short.
async fn submit(api: Arc<Api>, route_index: usize, spec: JobSpec) -> Result<String, ApiError> {
    let limits = api.config.limits;
    let task = tokio::spawn(async move {
        api.store
            .submit(&api.config.routes[route_index], &spec, &limits)
            .await
    });
    let id = task
        .await
        .map_err(|_| ApiError::unavailable("the job could not be stored"))??;
    id.ok_or_else(|| {
        let message = format!(
            "{} jobs are waiting, the most that limits.queueDepth allows",
            limits.queue_depth
        );
        ApiError::new(StatusCode::TOO_MANY_REQUESTS, "QUEUE_FULL", message).retry_later()
    })
}

/// Returns a reply's `subscribe` field, which says where the job can be followed.
fn subscription_links(route: &Route, id: &str) -> Value {
    let poll = format!("/queues/{}/jobs/{id}", route.queue);
    json!({
        "sse": format!("{poll}/subscribe"),
        "websocket": {"path": "/ws", "channel": format!("job:{id}")},
        "poll": poll,
    })
}

/// Waits for a job to end and replies with its state. Once the job has started, the reply never
/// has a status that invites a retry, because a second run could repeat a write.
async fn reply_when_ended(api: &Api, route: &Route, id: &str) -> Result<Response, ApiError> {
    let reply_time_ms = api.config.limits.reply_time_ms;
    let end = timeout(
        Duration::from_millis(reply_time_ms),
        feed::wait_for_end(&api.store, id),
    );
    let ended = tokio::select! {
        outcome = end => outcome.is_ok(),
        () = api.shutdown.reached(Phase::Closed) => false,
    };
    let cause = if api.shutdown.has_reached(Phase::Closed) {
        "the server shut down".into()
    } else {
        format!("limits.replyTimeMs, {reply_time_ms} ms, ran out")
    };
    if !ended {
        let message = format!("{cause} before a worker was free, and the job was not run");
        let withdrawal = timeout(DATABASE_TIMEOUT, api.store.withdraw(id, &message));
        if let Ok(Ok(true)) = withdrawal.await {
            return Err(ApiError::unavailable(message));
        }
    }
    let final_reply = final_reply(api, id);
    let reply = if ended {
        final_reply.await
    } else {
        timeout(DATABASE_TIMEOUT, final_reply).await.ok().flatten()
    };
    if let Some(reply) = reply {
        return Ok(reply);
    }
    let message = format!(
        "{cause} before the job was known to have ended; it may still be running, and \
         \"subscribe\" says where to follow it"
    );
    let reply = json!({
        "success": false,
        "error": message,
        "code": "TIMEOUT",
        "jobId": id,
        "subscribe": subscription_links(route, id),
    });
    Ok((StatusCode::CONFLICT, Json(reply)).into_response())
}

/// Returns the reply for a job that has ended, or `None` if it is not known to have.
async fn final_reply(api: &Api, id: &str) -> Option<Response> {
    let job = api.store.job(id).await.ok()??;
    let status = match job.status {
        JobStatus::Succeeded => StatusCode::OK,
        JobStatus::Failed => StatusCode::UNPROCESSABLE_ENTITY,
        JobStatus::Queued | JobStatus::Running => return None,
    };
    let report = feed::report(api, id, &job).await.ok()??;
    Some(report.respond(status))
}
