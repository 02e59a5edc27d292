//! The three ways to follow a job: polling, server-sent events and a WebSocket. Its id is what grants access.

use std::collections::HashMap;
use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::extract::ws::rejection::WebSocketUpgradeRejection;
use axum::extract::ws::{CloseFrame, Message, WebSocket, WebSocketUpgrade, close_code};
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::sse::{self, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::sync::{OwnedSemaphorePermit, mpsc};
use tokio::task::JoinHandle;
use tokio::time::{Instant, interval_at, timeout};

use super::cors::text;
use super::feed;
use super::feed::Event;
use super::routes::query;
use super::{Api, Refusal, Shared};
use crate::serve::jobs::Phase;

const MOST_CHANNELS: usize = 100;
const LONGEST_MESSAGE: usize = 4096;

/// How often a socket is pinged, or closed if it has followed no job since the last time.
const PULSE: Duration = Duration::from_secs(30);

/// How long the last events get to reach a socket when the server closes.
const LAST_EVENTS: Duration = Duration::from_secs(1);

type Place = Path<(String, String)>;

pub async fn poll(State(api): Shared, Path((queue, id)): Place) -> Result<Json<Value>, Refusal> {
    let report = feed::report(&api.store, &id)
        .await?
        .filter(|(own, _)| *own == queue);
    report
        .map(|(_, report)| Json(report))
        .ok_or_else(Refusal::no_job)
}

fn seat(api: &Api) -> Result<OwnedSemaphorePermit, Refusal> {
    let full = |_| {
        Refusal::unavailable(format!(
            "{} subscribers are connected, which is limits.subscribers",
            api.config.limits.subscribers
        ))
    };
    api.seats.clone().try_acquire_owned().map_err(full)
}

/// The number of the last event that a subscriber has.
fn position(given: &Value) -> Result<i64, Refusal> {
    let number = match given {
        Value::Null => Some(0),
        Value::String(text) if text.is_empty() => Some(0),
        Value::String(text) => text.parse().ok(),
        number => number.as_i64(),
    };
    number
        .filter(|number| *number >= 0)
        .ok_or_else(|| Refusal::invalid("Last-Event-ID and \"after\" are an event's number"))
}

pub async fn events(
    State(api): Shared,
    Path((queue, id)): Place,
    headers: HeaderMap,
    uri: Uri,
) -> Result<Response, Refusal> {
    let given = text(&headers, "last-event-id")
        .map(Value::from)
        .or_else(|| query(&uri).remove("after"));
    let after = position(&given.unwrap_or_default())?;
    // An error status would stop EventSource for good, so an outage is waited out in the stream.
    if let Ok(job) = api.store.job(&id).await {
        let job = job
            .filter(|job| job.queue == queue)
            .ok_or_else(Refusal::no_job)?;
        if job.result.is_some() && after > job.events {
            return Ok(StatusCode::NO_CONTENT.into_response());
        }
    }
    let (seat, (sender, receiver)) = (seat(&api)?, mpsc::channel(1));
    tokio::spawn(feed::follow(
        api.store.clone(),
        api.stage.clone(),
        id,
        after,
        sender,
    ));
    let events = stream::unfold((receiver, seat), |(mut receiver, seat)| async {
        let Event { seq, json } = receiver.recv().await?;
        Some((
            sse::Event::default()
                .id(seq.to_string())
                .data(json.to_string()),
            (receiver, seat),
        ))
    });
    let stream = stream::iter([sse::Event::default().retry(Duration::from_secs(1))])
        .chain(events)
        .map(Ok::<_, Infallible>);
    Ok((
        [("x-accel-buffering", "no")],
        Sse::new(stream).keep_alive(KeepAlive::default()),
    )
        .into_response())
}

pub async fn socket(
    State(api): Shared,
    uri: Uri,
    upgrade: Result<WebSocketUpgrade, WebSocketUpgradeRejection>,
) -> Result<Response, Refusal> {
    let upgrade = upgrade.map_err(|cause| {
        Refusal::invalid(format!(
            "this path takes a WebSocket: {}",
            cause.body_text()
        ))
    })?;
    let (seat, wish) = (
        seat(&api)?,
        Some(query(&uri)).filter(|query| query.contains_key("channel")),
    );
    Ok(upgrade
        .max_message_size(LONGEST_MESSAGE)
        .max_frame_size(LONGEST_MESSAGE)
        .on_upgrade(move |socket| async move {
            let (sender, receiver) = mpsc::channel(1);
            let _ = Subscriber {
                api,
                socket,
                sender,
                channels: HashMap::new(),
            }
            .talk(wish.map(Value::Object), receiver)
            .await;
            drop(seat);
        }))
}

struct Subscriber {
    api: Arc<Api>,
    socket: WebSocket,
    sender: mpsc::Sender<Event>,
    channels: HashMap<String, JoinHandle<()>>,
}

impl Subscriber {
    async fn talk(
        mut self,
        wish: Option<Value>,
        mut events: mpsc::Receiver<Event>,
    ) -> Result<(), axum::Error> {
        if let Some(wish) = wish {
            self.answer(&wish).await?;
        }
        let (mut pulse, mut idle) = (interval_at(Instant::now() + PULSE, PULSE), false);
        let (code, reason) = loop {
            tokio::select! {
                message = self.socket.recv() => match message.transpose()? {
                    Some(Message::Text(text)) => self.answer(&serde_json::from_str(&text).unwrap_or_default()).await?,
                    Some(_) => {}
                    None => return Ok(()),
                },
                Some(event) = events.recv() => {
                    idle = false;
                    self.pass_on(event).await?;
                }
                _ = pulse.tick() => {
                    let was_idle = std::mem::replace(&mut idle, self.channels.values().all(JoinHandle::is_finished));
                    if was_idle && idle {
                        break (close_code::NORMAL, "no job is being followed");
                    }
                    self.socket.send(Message::Ping(Default::default())).await?;
                }
                () = self.api.stage.reached(Phase::Closed) => {
                    while let Ok(Some(event)) = timeout(LAST_EVENTS, events.recv()).await {
                        self.pass_on(event).await?;
                    }
                    break (close_code::AWAY, "the server is shutting down");
                }
            }
        };
        self.socket
            .send(Message::Close(Some(CloseFrame {
                code,
                reason: reason.into(),
            })))
            .await
    }

    async fn pass_on(&mut self, Event { seq, mut json }: Event) -> Result<(), axum::Error> {
        (json["channel"], json["seq"]) = (
            format!("job:{}", json["jobId"].as_str().unwrap_or_default()).into(),
            seq.into(),
        );
        self.socket.send(json.to_string().into()).await
    }

    async fn answer(&mut self, wish: &Value) -> Result<(), axum::Error> {
        let Err(refusal) = self.grant(wish).await else {
            return Ok(());
        };
        let mut json = refusal.json();
        json["channel"] = json!(wish["channel"].as_str());
        self.socket.send(json.to_string().into()).await
    }

    async fn grant(&mut self, wish: &Value) -> Result<(), Refusal> {
        let kind = wish["type"].as_str().unwrap_or("subscribe");
        let id = wish["channel"]
            .as_str()
            .and_then(|channel| channel.strip_prefix("job:"));
        let id = id.filter(|_| ["subscribe", "unsubscribe"].contains(&kind));
        let id = id.ok_or_else(|| {
            Refusal::invalid(r#"send {"type": "subscribe", "channel": "job:ID"}"#)
        })?;
        self.channels.retain(|_, follower| !follower.is_finished());
        self.channels.remove(id).iter().for_each(JoinHandle::abort);
        if kind == "subscribe" {
            if self.channels.len() >= MOST_CHANNELS {
                return Err(Refusal::invalid(format!(
                    "a socket follows at most {MOST_CHANNELS} jobs at once"
                )));
            }
            let (after, Api { store, stage, .. }) = (position(&wish["after"])?, &*self.api);
            store.job(id).await?.ok_or_else(Refusal::no_job)?;
            let follower = tokio::spawn(feed::follow(
                store.clone(),
                stage.clone(),
                id.into(),
                after,
                self.sender.clone(),
            ));
            self.channels.insert(id.into(), follower);
        }
        Ok(())
    }
}
