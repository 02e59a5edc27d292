//! The config's `limits`.

use serde::Deserialize;
use serde_json::Value;

use super::typed;
use crate::error::{Error, Result};

const DAY: u64 = 86_400_000;

#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Limits {
    pub body_bytes: u64,
    pub queue_depth: u64,
    pub job_time_ms: u64,
    pub reply_time_ms: u64,
    pub retention_ms: u64,
    pub attempts: u64,
    pub worker_timeout_ms: u64,
    pub shutdown_ms: u64,
    pub subscribers: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            body_bytes: 1 << 20,
            queue_depth: 1000,
            job_time_ms: 300_000,
            reply_time_ms: 600_000,
            retention_ms: DAY,
            attempts: 3,
            worker_timeout_ms: 30_000,
            shutdown_ms: 30_000,
            subscribers: 500,
        }
    }
}

impl Limits {
    pub(super) fn read(json: &Value) -> Result<Self> {
        if let Some((name, _)) = json
            .as_object()
            .into_iter()
            .flatten()
            .find(|(_, value)| !value.is_u64())
        {
            return Err(Error::invalid(format!("{name} must be a whole number")));
        }
        let limits: Self = typed(json)?;
        let ranges = [
            ("bodyBytes", limits.body_bytes, 1, 16 << 20),
            ("queueDepth", limits.queue_depth, 1, 1_000_000),
            ("jobTimeMs", limits.job_time_ms, 1, DAY),
            ("replyTimeMs", limits.reply_time_ms, 1, DAY),
            ("retentionMs", limits.retention_ms, 1000, 3650 * DAY),
            ("attempts", limits.attempts, 1, 100),
            ("workerTimeoutMs", limits.worker_timeout_ms, 3000, DAY),
            ("shutdownMs", limits.shutdown_ms, 0, DAY),
            ("subscribers", limits.subscribers, 1, 1_000_000),
        ];
        match ranges
            .iter()
            .find(|(_, value, least, most)| value < least || value > most)
        {
            Some((name, value, least, most)) => Err(Error::invalid(format!(
                "{name} is {value}, not from {least} to {most}"
            ))),
            None => Ok(limits),
        }
    }
}
