//! The HTTP side: the config's routes, a job's events, and health.

mod cors;
mod feed;
mod refusal;
mod routes;
mod subscribe;

use std::sync::Arc;

use axum::extract::State;
use axum::routing::get;
use axum::{Json, Router, middleware};
use refusal::Refusal;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;

use super::config::Config;
use super::jobs::{Phase, Stage, Store, log};

pub struct Api {
    config: Config,
    store: Store,
    stage: Stage,
    /// One for each open event stream or WebSocket.
    seats: Arc<Semaphore>,
}

type Shared = State<Arc<Api>>;

impl Api {
    pub fn new(config: Config, store: Store, stage: Stage) -> Self {
        Self {
            seats: Arc::new(Semaphore::new(config.limits.subscribers as usize)),
            config,
            store,
            stage,
        }
    }

    /// It goes on answering while the process drains, so that callers learn how their jobs end.
    pub async fn serve(self, listener: TcpListener) {
        let api = Arc::new(self);
        let router = Router::new()
            .route("/health", get(health))
            .route("/queues/{queue}/jobs/{id}", get(subscribe::poll))
            .route(
                "/queues/{queue}/jobs/{id}/subscribe",
                get(subscribe::events),
            )
            .route("/ws", get(subscribe::socket))
            .method_not_allowed_fallback(async || Refusal::method("GET"))
            .fallback(routes::call)
            .layer(middleware::from_fn_with_state(api.clone(), cors::admit))
            .with_state(api.clone());
        let stage = api.stage.clone();
        if let Err(cause) = axum::serve(listener, router)
            .with_graceful_shutdown(async move { stage.reached(Phase::Closed).await })
            .await
        {
            log(format_args!("cannot serve: {cause}"));
        }
        // axum does not wait for WebSockets.
        let _ = api
            .seats
            .acquire_many(api.config.limits.subscribers as u32)
            .await;
    }

    fn check_serving(&self) -> Result<(), Refusal> {
        if self.stage.has_reached(Phase::Draining) {
            Err(Refusal::unavailable("the server is shutting down"))
        } else {
            Ok(())
        }
    }
}

async fn health(State(api): Shared) -> Result<Json<Value>, Refusal> {
    api.check_serving()?;
    let (queued, running) = api.store.load().await?;
    Ok(Json(
        json!({"status": "ok", "queued": queued, "running": running}),
    ))
}
