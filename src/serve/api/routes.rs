//! A call of one of the config's routes. A direct one is a job like any other, whose end the reply waits for.

use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use serde_json::{Map, Value, json};
use tokio::time::timeout;

use super::cors::{check_page, text};
use super::{Api, Refusal, Shared, feed};
use crate::files::{parse_json, read_limited};
use crate::serve::auth::Denial;
use crate::serve::config::Route;
use crate::serve::jobs::{Order, Phase};

/// How long a body may take to arrive.
const BODY_TIME: Duration = Duration::from_secs(30);

pub async fn call(State(api): Shared, request: Request) -> Result<Response, Refusal> {
    let (head, body) = request.into_parts();
    let routes = &api.config.routes;
    let Some(index) = routes
        .iter()
        .position(|route| route.path == head.uri.path() && route.method == head.method)
    else {
        let methods: Vec<_> = routes
            .iter()
            .filter(|route| route.path == head.uri.path())
            .map(|it| it.method.as_str())
            .collect();
        return Err(if methods.is_empty() {
            Refusal::not_found("no route has this path")
        } else {
            Refusal::method(&methods.join(", "))
        });
    };
    let (route, limits) = (&routes[index], api.config.limits);
    let claims = match &route.provider {
        Some(provider) => provider.verify(bearer(&head.headers)?).await?,
        None => check_page(&api.config, &head.headers).map(|()| Value::Null)?,
    };
    let late = |_| {
        Refusal::new(
            StatusCode::REQUEST_TIMEOUT,
            "TIMEOUT",
            format!("the body did not arrive within {BODY_TIME:?}"),
        )
    };
    let body = timeout(BODY_TIME, read_body(body, limits.body_bytes))
        .await
        .map_err(late)??;
    let inputs = route.inputs(&json!({"body": body, "query": query(&head.uri), "auth": claims}));
    let inputs = inputs.map_err(|error| Refusal::invalid(error.message))?;
    api.check_serving()?;

    let order = Order {
        workflow: route.workflow.json().clone(),
        name: route.workflow_name.clone(),
        inputs,
        time_ms: limits.job_time_ms,
    };
    let Some(id) = submit(api.clone(), index, order).await? else {
        let message = format!(
            "{} jobs are waiting, which is limits.queueDepth",
            limits.queue_depth
        );
        return Err(Refusal::new(StatusCode::TOO_MANY_REQUESTS, "QUEUE_FULL", message).for_now());
    };
    if !route.subscribable {
        return reply_directly(&api, route, &id).await;
    }
    let mut reply = json!({"accepted": true, "jobId": id});
    route
        .estimated_time
        .iter()
        .for_each(|time| reply["estimatedTime"] = time.clone());
    reply["subscribe"] = ways_to_follow(route, &id);
    Ok((StatusCode::ACCEPTED, Json(reply)).into_response())
}

/// In a task of its own, so that a caller who hangs up does not cut the transaction short.
async fn submit(api: Arc<Api>, route: usize, order: Order) -> Result<Option<String>, Refusal> {
    let task = tokio::spawn(async move {
        api.store
            .submit(&api.config.routes[route], &order, &api.config.limits)
            .await
    });
    Ok(task
        .await
        .map_err(|_| Refusal::unavailable("the job could not be stored"))??)
}

fn bearer(headers: &HeaderMap) -> Result<&str, Denial> {
    let parts = text(headers, "authorization").and_then(|value| value.split_once(' '));
    let token = parts
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|(_, token)| token.trim());
    token.ok_or_else(|| {
        Denial::Token("this route needs the header Authorization: Bearer TOKEN".into())
    })
}

pub fn query(uri: &Uri) -> Map<String, Value> {
    let pairs = url::form_urlencoded::parse(uri.query().unwrap_or_default().as_bytes());
    pairs
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

async fn read_body(body: Body, most: u64) -> Result<Value, Refusal> {
    let (mut pieces, mut bytes) = (body.into_data_stream(), Vec::new());
    while let Some(piece) = pieces.next().await {
        bytes.extend(
            piece.map_err(|cause| Refusal::invalid(format!("cannot read the body: {cause}")))?,
        );
        if bytes.len() as u64 > most {
            // A caller who is still sending would see a broken connection and not the refusal.
            tokio::spawn(timeout(BODY_TIME / 10, async move {
                while let Some(Ok(_)) = pieces.next().await {}
            }));
            let message = format!("the body is over {most} bytes, which is limits.bodyBytes");
            return Err(Refusal::new(
                StatusCode::PAYLOAD_TOO_LARGE,
                "BODY_TOO_LARGE",
                message,
            ));
        }
    }
    let text = read_limited(&bytes[..], "the body");
    let json = text.and_then(|text| {
        parse_json(
            if text.trim().is_empty() { "{}" } else { &text },
            "the body",
        )
    });
    json.map_err(|error| Refusal::invalid(error.message))
}

fn ways_to_follow(route: &Route, id: &str) -> Value {
    let poll = format!("/queues/{}/jobs/{id}", route.queue);
    json!({"sse": format!("{poll}/subscribe"), "websocket": {"path": "/ws", "channel": format!("job:{id}")}, "poll": poll})
}

/// A job that has begun never gets a status that invites a retry, which could write twice.
async fn reply_directly(api: &Api, route: &Route, id: &str) -> Result<Response, Refusal> {
    let patience = api.config.limits.reply_time_ms;
    let ended = tokio::select! {
        ended = timeout(Duration::from_millis(patience), feed::ended(&api.store, id)) => ended.is_ok(),
        () = api.stage.reached(Phase::Closed) => false,
    };
    let closed = api.stage.has_reached(Phase::Closed);
    let cause = if closed {
        "the server shut down".into()
    } else {
        format!("limits.replyTimeMs, {patience} ms, ran out")
    };
    let never_began = format!("{cause} before a worker was free, and the job was not run");
    if !ended && api.store.withdraw(id, &never_began).await.unwrap_or(false) {
        return Err(Refusal::unavailable(never_began));
    }
    let (status, reply) = match feed::report(&api.store, id).await {
        Ok(Some((_, report))) if report["status"] == "succeeded" => (StatusCode::OK, report),
        Ok(Some((_, report))) if report["status"] == "failed" => {
            (StatusCode::UNPROCESSABLE_ENTITY, report)
        }
        _ => {
            let error = format!(
                "{cause} before the job's end was known; it goes on, and \"subscribe\" says where to follow it"
            );
            let reply = json!({"success": false, "error": error, "code": "TIMEOUT", "jobId": id, "subscribe": ways_to_follow(route, id)});
            (StatusCode::CONFLICT, reply)
        }
    };
    Ok((status, Json(reply)).into_response())
}
