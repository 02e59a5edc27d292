//! Following jobs over a WebSocket. A client subscribes to a job's channel, `job:ID`, with a
//! message or in the URL's query. Knowing the job's id grants access.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::State;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code};
use axum::http::Uri;
use axum::response::Response;
use serde_json::{Value, json};
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio::task::JoinHandle;
use tokio::time::{Instant, interval_at, timeout};

use super::error::ApiError;
use super::feed::{self, JobEvent, parse_event_number};
use super::request::query_parameters;
use super::state::{Api, ApiState};
use crate::serve::shutdown::Phase;

/// The maximum number of jobs that one socket follows at once.
const MAX_CHANNELS: usize = 100;

/// The maximum size of a message from a client.
const MAX_MESSAGE_BYTES: usize = 4096;

/// How often a socket is pinged. One that has followed no job since the last ping is closed.
const PING_INTERVAL: Duration = Duration::from_secs(30);

/// How long a socket waits for each remaining event when the server closes.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(1);

/// Handles `GET /ws`.
pub async fn upgrade(
    State(api): ApiState,
    uri: Uri,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, ApiError> {
    let upgrade = upgrade.map_err(|cause| {
        ApiError::invalid(format!(
            "this path takes a WebSocket: {}",
            cause.body_text()
        ))
    })?;
    let permit = api.admit_subscriber()?;
    let query = query_parameters(&uri);
    let first_request = query
        .contains_key("channel")
        .then_some(Value::Object(query));
    let serve = move |socket| async move {
        let (sender, events) = mpsc::channel(1);
        let subscriber = Subscriber {
            api,
            socket,
            sender,
            channels: HashMap::new(),
            _permit: permit,
        };
        // An error means that the client has gone, so there is nobody to report it to.
        let _ = subscriber.run(first_request, events).await;
    };
    Ok(upgrade
        .max_message_size(MAX_MESSAGE_BYTES)
        .max_frame_size(MAX_MESSAGE_BYTES)
        .on_upgrade(serve))
}

/// One client's socket and its subscriptions.
struct Subscriber {
    api: Arc<Api>,
    socket: WebSocket,
    /// Where the tasks in `channels` send their events.
    sender: mpsc::Sender<JobEvent>,
    /// The task that follows each subscribed job, by job id.
    channels: HashMap<String, JoinHandle<()>>,
    _permit: OwnedSemaphorePermit,
}

impl Subscriber {
    /// Handles requests and forwards events until the client leaves, the socket is idle or the
    /// server closes.
    async fn run(
        mut self,
        first_request: Option<Value>,
        mut events: mpsc::Receiver<JobEvent>,
    ) -> Result<(), axum::Error> {
        if let Some(request) = first_request {
            self.handle_request(&request).await?;
        }
        let mut pings = interval_at(Instant::now() + PING_INTERVAL, PING_INTERVAL);
        let mut was_idle = false;
        loop {
            tokio::select! {
                message = self.socket.recv() => {
                    let Some(message) = message else {
                        return Ok(());
                    };
                    if let Message::Text(text) = message? {
                        let request = serde_json::from_str(&text).unwrap_or_default();
                        self.handle_request(&request).await?;
                    }
                }
                Some(event) = events.recv() => {
                    was_idle = false;
                    self.send_event(event).await?;
                }
                _ = pings.tick() => {
                    let is_idle = self.channels.values().all(JoinHandle::is_finished);
                    if was_idle && is_idle {
                        return self.close(close_code::NORMAL, "no job is being followed").await;
                    }
                    was_idle = is_idle;
                    self.socket.send(Message::Ping(Default::default())).await?;
                }
                () = self.api.shutdown.reached(Phase::Closed) => {
                    while let Ok(Some(event)) = timeout(FLUSH_TIMEOUT, events.recv()).await {
                        self.send_event(event).await?;
                    }
                    return self.close(close_code::AWAY, "the server is shutting down").await;
                }
            }
        }
    }

    async fn close(&mut self, code: u16, reason: &str) -> Result<(), axum::Error> {
        let frame = CloseFrame {
            code,
            reason: reason.into(),
        };
        self.socket.send(Message::Close(Some(frame))).await
    }

    async fn send_event(&mut self, event: JobEvent) -> Result<(), axum::Error> {
        let mut json = event.json;
        json["channel"] = format!("job:{}", json["jobId"].as_str().unwrap_or_default()).into();
        json["seq"] = event.seq.into();
        self.socket.send(json.to_string().into()).await
    }

    /// Carries out a client's request. Only a failure gets a reply.
    async fn handle_request(&mut self, request: &Value) -> Result<(), axum::Error> {
        let Err(error) = self.change_subscription(request).await else {
            return Ok(());
        };
        let mut json = error.json();
        json["channel"] = json!(request["channel"].as_str());
        self.socket.send(json.to_string().into()).await
    }

    /// Subscribes or unsubscribes. Subscribing to a job again replaces the earlier subscription.
    async fn change_subscription(&mut self, request: &Value) -> Result<(), ApiError> {
        let action = request["type"].as_str().unwrap_or("subscribe");
        let channel = request["channel"].as_str().unwrap_or_default();
        let id = match channel.strip_prefix("job:") {
            Some(id) if matches!(action, "subscribe" | "unsubscribe") => id,
            _ => {
                return Err(ApiError::invalid(
                    r#"send {"type": "subscribe", "channel": "job:ID"}"#,
                ));
            }
        };
        self.channels.retain(|_, task| !task.is_finished());
        if let Some(task) = self.channels.remove(id) {
            task.abort();
        }
        if action == "unsubscribe" {
            return Ok(());
        }
        if self.channels.len() >= MAX_CHANNELS {
            return Err(ApiError::invalid(format!(
                "a socket follows at most {MAX_CHANNELS} jobs at once"
            )));
        }
        let after = parse_event_number(&request["after"])?;
        if self.api.store.job(id).await?.is_none() {
            return Err(ApiError::no_job());
        }
        let task = tokio::spawn(feed::follow(
            self.api.store.clone(),
            self.api.shutdown.clone(),
            id.into(),
            after,
            self.sender.clone(),
        ));
        self.channels.insert(id.into(), task);
        Ok(())
    }
}
