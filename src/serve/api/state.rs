//! What every request handler has access to.

use std::sync::Arc;

use axum::extract::State;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::error::ApiError;
use super::payload::Payloads;
use crate::serve::config::Config;
use crate::serve::jobs::Store;
use crate::serve::shutdown::{Phase, Shutdown};

/// The state that all requests share.
pub struct Api {
    pub config: Config,
    pub store: Store,
    pub shutdown: Shutdown,
    pub payloads: Payloads,
    /// Each open event stream or WebSocket holds one permit.
    subscribers: Arc<Semaphore>,
}

/// The extractor through which a handler gets the [`Api`].
pub type ApiState = State<Arc<Api>>;

impl Api {
    pub fn new(config: Config, store: Store, shutdown: Shutdown) -> Self {
        Self {
            subscribers: Arc::new(Semaphore::new(config.limits.subscribers as usize)),
            config,
            store,
            shutdown,
            payloads: Payloads::default(),
        }
    }

    /// Fails once the process has begun to shut down.
    pub fn check_serving(&self) -> Result<(), ApiError> {
        if self.shutdown.has_reached(Phase::Draining) {
            return Err(ApiError::unavailable("the server is shutting down"));
        }
        Ok(())
    }

    /// Counts a subscriber for as long as the permit lives, or fails if there are too many.
    pub fn admit_subscriber(&self) -> Result<OwnedSemaphorePermit, ApiError> {
        self.subscribers.clone().try_acquire_owned().map_err(|_| {
            let limit = self.config.limits.subscribers;
            ApiError::unavailable(format!(
                "{limit} subscribers are connected, the most that limits.subscribers allows"
            ))
        })
    }

    /// Waits until every subscriber has disconnected.
    pub async fn subscribers_gone(&self) {
        let _ = self
            .subscribers
            .acquire_many(self.config.limits.subscribers as u32)
            .await;
    }
}
