//! Following jobs over a WebSocket. A client subscribes to a job's channel, `job:ID`, with a
//! message or in the URL's query. Knowing the job's id grants access.
//!
//! This uses tungstenite directly, because axum's socket cannot send a message in fragments, and
//! would copy a whole event for each client.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::response::Response;
use futures_util::{SinkExt, StreamExt};
use hyper::upgrade::Upgraded;
use hyper_util::rt::TokioIo;
use serde_json::{Value, json};
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio::task::JoinHandle;
use tokio::time::{Instant, interval_at, timeout};
use tokio_tungstenite::WebSocketStream;
use tungstenite::Message;
use tungstenite::handshake::server::create_response_with_body;
use tungstenite::protocol::frame::Frame;
use tungstenite::protocol::frame::coding::{CloseCode, Data, OpCode};
use tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};

use super::error::ApiError;
use super::feed::{self, JobEvent, Transport, parse_event_number};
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
pub async fn upgrade(State(api): ApiState, request: Request) -> Result<Response, ApiError> {
    let response = create_response_with_body(&request, Body::empty)
        .map_err(|cause| ApiError::invalid(format!("this path takes a WebSocket: {cause}")))?;
    let permit = api.admit_subscriber()?;
    let query = query_parameters(request.uri());
    let first_request = query
        .contains_key("channel")
        .then_some(Value::Object(query));
    let upgraded = hyper::upgrade::on(request);
    // An error means that the client has gone, so there is nobody to report it to.
    tokio::spawn(async move {
        let Ok(upgraded) = upgraded.await else {
            return;
        };
        let config = WebSocketConfig::default()
            .read_buffer_size(MAX_MESSAGE_BYTES)
            .max_message_size(Some(MAX_MESSAGE_BYTES))
            .max_frame_size(Some(MAX_MESSAGE_BYTES));
        let stream = TokioIo::new(upgraded);
        let (sender, events) = mpsc::channel(1);
        let subscriber = Subscriber {
            api,
            socket: WebSocketStream::from_raw_socket(stream, Role::Server, Some(config)).await,
            sender,
            channels: HashMap::new(),
            _permit: permit,
        };
        let _ = subscriber.run(first_request, events).await;
    });
    Ok(response)
}

/// One client's socket and its subscriptions.
struct Subscriber {
    api: Arc<Api>,
    socket: WebSocketStream<TokioIo<Upgraded>>,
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
    ) -> tungstenite::Result<()> {
        if let Some(request) = first_request {
            self.handle_request(&request).await?;
        }
        let mut pings = interval_at(Instant::now() + PING_INTERVAL, PING_INTERVAL);
        let mut was_idle = false;
        loop {
            tokio::select! {
                message = self.socket.next() => {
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
                        return self.close(CloseCode::Normal, "no job is being followed").await;
                    }
                    was_idle = is_idle;
                    self.socket.send(Message::Ping(Default::default())).await?;
                }
                () = self.api.shutdown.reached(Phase::Closed) => {
                    while let Ok(Some(event)) = timeout(FLUSH_TIMEOUT, events.recv()).await {
                        self.send_event(event).await?;
                    }
                    return self.close(CloseCode::Away, "the server is shutting down").await;
                }
            }
        }
    }

    async fn close(&mut self, code: CloseCode, reason: &str) -> tungstenite::Result<()> {
        let frame = CloseFrame {
            code,
            reason: reason.into(),
        };
        self.socket.send(Message::Close(Some(frame))).await
    }

    async fn send_event(&mut self, event: JobEvent) -> tungstenite::Result<()> {
        let pieces = event.payload.pieces();
        let count = pieces.len();
        for (index, piece) in pieces.enumerate() {
            let kind = if index == 0 {
                Data::Text
            } else {
                Data::Continue
            };
            let frame = Frame::message(piece?, OpCode::Data(kind), index + 1 == count);
            self.socket.send(Message::Frame(frame)).await?;
        }
        Ok(())
    }

    /// Carries out a client's request. Only a failure gets a reply.
    async fn handle_request(&mut self, request: &Value) -> tungstenite::Result<()> {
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
            self.api.clone(),
            id.into(),
            after,
            Transport::WebSocket,
            self.sender.clone(),
        ));
        self.channels.insert(id.into(), task);
        Ok(())
    }
}
