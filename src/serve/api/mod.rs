//! The HTTP server: the config's routes, the ways to follow a job, and a health check.

mod cors;
mod error;
mod feed;
mod payload;
mod request;
mod routes;
mod state;
mod subscribe;
mod websocket;

use std::sync::Arc;

use axum::extract::State;
use axum::routing::get;
use axum::{Json, Router, middleware};
use error::ApiError;
use serde_json::{Value, json};
use state::{Api, ApiState};
use tokio::net::TcpListener;

use super::config::Config;
use super::jobs::Store;
use super::log::log;
use super::shutdown::{Phase, Shutdown};

/// Serves until the last phase of a shutdown. It keeps answering while the process drains, so that
/// clients learn how their jobs end.
pub async fn serve(listener: TcpListener, config: Config, store: Store, shutdown: Shutdown) {
    let api = Arc::new(Api::new(config, store, shutdown.clone()));
    let router = Router::new()
        .route("/health", get(health))
        .route("/queues/{queue}/jobs/{id}", get(subscribe::poll))
        .route(
            "/queues/{queue}/jobs/{id}/subscribe",
            get(subscribe::event_stream),
        )
        .route("/ws", get(websocket::upgrade))
        .method_not_allowed_fallback(async || ApiError::method_not_allowed("GET"))
        .fallback(routes::call)
        .layer(middleware::from_fn_with_state(
            api.clone(),
            cors::middleware,
        ))
        .with_state(api.clone());
    let closed = async move { shutdown.reached(Phase::Closed).await };
    if let Err(cause) = axum::serve(listener, router)
        .with_graceful_shutdown(closed)
        .await
    {
        log(format_args!("cannot serve: {cause}"));
    }
    // axum's graceful shutdown does not wait for WebSockets.
    api.subscribers_gone().await;
}

/// Handles `GET /health`.
async fn health(State(api): ApiState) -> Result<Json<Value>, ApiError> {
    api.check_serving()?;
    let (queued, running) = api.store.count_active().await?;
    Ok(Json(
        json!({"status": "ok", "queued": queued, "running": running}),
    ))
}
