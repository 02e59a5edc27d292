//! The `limits` section of the config file.

use serde::Deserialize;
use serde_json::Value;

use crate::error::{Error, Result};
use crate::serve::section::parse_section;

/// One day in milliseconds.
const DAY_MS: u64 = 86_400_000;

/// The server's limits on sizes, counts and times.
#[derive(Clone, Copy, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Limits {
    /// The maximum size of a request's body.
    pub body_bytes: u64,
    /// The maximum number of jobs that wait for a worker.
    pub queue_depth: u64,
    /// How long one attempt at a job may run.
    pub job_time_ms: u64,
    /// How long a route that is not subscribable waits for its job to end.
    pub reply_time_ms: u64,
    /// How long a job and its files are kept after it has ended.
    pub retention_ms: u64,
    /// How many times a job may be started.
    pub attempts: u64,
    /// How long a worker may miss heartbeats before its jobs go to another.
    pub worker_timeout_ms: u64,
    /// How long running jobs may continue after a signal.
    pub shutdown_ms: u64,
    /// The maximum number of open event streams and WebSockets.
    pub subscribers: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            body_bytes: 1 << 20,
            queue_depth: 1000,
            job_time_ms: 300_000,
            reply_time_ms: 600_000,
            retention_ms: DAY_MS,
            attempts: 3,
            worker_timeout_ms: 30_000,
            shutdown_ms: 30_000,
            subscribers: 500,
        }
    }
}

impl Limits {
    /// Reads the section, and checks that each limit is within its range.
    pub(super) fn read(json: &Value) -> Result<Self> {
        for (name, value) in json.as_object().into_iter().flatten() {
            if !value.is_u64() {
                return Err(Error::invalid(format!("{name} must be a whole number")));
            }
        }
        let limits: Self = parse_section(json)?;
        let ranges = [
            ("bodyBytes", limits.body_bytes, 1, 16 << 20),
            ("queueDepth", limits.queue_depth, 1, 1_000_000),
            ("jobTimeMs", limits.job_time_ms, 1, DAY_MS),
            ("replyTimeMs", limits.reply_time_ms, 1, DAY_MS),
            ("retentionMs", limits.retention_ms, 1000, 3650 * DAY_MS),
            ("attempts", limits.attempts, 1, 100),
            ("workerTimeoutMs", limits.worker_timeout_ms, 3000, DAY_MS),
            ("shutdownMs", limits.shutdown_ms, 0, DAY_MS),
            ("subscribers", limits.subscribers, 1, 1_000_000),
        ];
        for (name, value, min, max) in ranges {
            if !(min..=max).contains(&value) {
                return Err(Error::invalid(format!(
                    "{name} is {value}, but must be from {min} to {max}"
                )));
            }
        }
        Ok(limits)
    }
}
