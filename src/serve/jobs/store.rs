//! The SQL statements that read and change jobs. Each change of state is one conditional update,
//! so that it is safe when several nodes act on a job at once.

use std::sync::Arc;

use apalis::prelude::TaskBuilder;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use sqlx::Result;
use tokio::sync::{Notify, watch};

use super::database::{Location, Pool, with_pool};
use super::id::{is_id, new_id};
use super::records::{Claim, JobSpec, JobStatus, StoredJob, StoredStep, Verdict, failure};
use crate::error::Code;
use crate::serve::config::{Limits, Route};
use crate::serve::log::log_job;

/// The name of our queue in apalis. The statements below also spell it out, as `'browse'`.
pub const TASK_KIND: &str = "browse";

/// How many times apalis may deliver a task. It is in effect unlimited, because a database failure
/// also causes a delivery. Our own attempt count limits the runs.
const MAX_DELIVERIES: usize = 1_000_000;

/// A handle on the job database. Clones share the connections.
#[derive(Clone)]
pub struct Store {
    pub(super) pool: Pool,
    /// The database's random id.
    pub(super) name: String,
    /// Notified when this process has queued a job.
    pub(super) queued: Arc<Notify>,
    changed: watch::Sender<()>,
}

fn now_ms() -> i64 {
    chrono::Utc::now().timestamp_millis()
}

fn decode<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(json).map_err(sqlx::Error::decode)
}

impl Store {
    /// Opens the database, and creates its tables if it is new.
    pub async fn open(location: &Location) -> anyhow::Result<Self> {
        let (pool, name) = Pool::open(location).await?;
        Ok(Self {
            pool,
            name,
            queued: Arc::default(),
            changed: watch::Sender::default(),
        })
    }

    pub async fn close(&self) {
        self.pool.close().await;
    }

    /// Returns a channel that signals when this process has stored a step or ended a job. Changes
    /// by other nodes have to be polled for.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// Queues a job and returns its id, or `None` if the queue is full.
    pub async fn submit(
        &self,
        route: &Route,
        spec: &JobSpec,
        limits: &Limits,
    ) -> Result<Option<String>> {
        let id = new_id();
        let spec = json!(spec).to_string();
        let task = TaskBuilder::new(json!(id).to_string().into_bytes())
            .idempotency_key(&id)
            .max_attempts(MAX_DELIVERIES)
            .build();
        // This update takes a lock, so that two nodes cannot both fill the queue's last place.
        let lock = "UPDATE browse_format SET version = version";
        let insert = "INSERT INTO browse_jobs
            (id, queue, status, request, most_attempts, idempotent, created, retention)
            SELECT $1, $2, 'queued', $3, $4, $5, $6, $7
            WHERE (SELECT count(*) FROM browse_jobs WHERE status = 'queued') < $8";
        // Inserts the job's row, and evaluates to the open transaction.
        macro_rules! insert_job {
            ($pool:ident) => {{
                let mut transaction = $pool.begin().await?;
                sqlx::query(lock).execute(&mut *transaction).await?;
                let inserted = sqlx::query(insert)
                    .bind(&id)
                    .bind(&route.queue)
                    .bind(&spec)
                    .bind(limits.attempts as i64)
                    .bind(i64::from(route.idempotent))
                    .bind(now_ms())
                    .bind(limits.retention_ms as i64)
                    .bind(limits.queue_depth as i64)
                    .execute(&mut *transaction)
                    .await?;
                if inserted.rows_affected() == 0 {
                    return Ok(None);
                }
                transaction
            }};
        }
        match &self.pool {
            Pool::Sqlite(pool) => {
                let mut transaction = insert_job!(pool);
                apalis_sqlite::queries::push_tasks(&mut *transaction, TASK_KIND, &[task])
                    .await
                    .map_err(sqlx::Error::config)?;
                transaction.commit().await?;
            }
            Pool::Postgres(pool) => {
                let mut transaction = insert_job!(pool);
                apalis_postgres::queries::push_tasks(&mut *transaction, TASK_KIND, vec![task])
                    .await
                    .map_err(sqlx::Error::config)?;
                transaction.commit().await?;
            }
        }
        self.queued.notify_one();
        log_job(
            &id,
            format_args!("queued by {} {}", route.method, route.path),
        );
        Ok(Some(id))
    }

    /// Returns a job, or `None` if it is unknown or past its retention.
    pub async fn job(&self, id: &str) -> Result<Option<StoredJob>> {
        if !is_id(id) {
            return Ok(None);
        }
        let select = "SELECT queue, status, attempt, events FROM browse_jobs
            WHERE id = $1 AND (expires IS NULL OR expires > $2)";
        let row: Option<(String, String, i64, i64)> = with_pool!(&self.pool, |pool| {
            sqlx::query_as(select)
                .bind(id)
                .bind(now_ms())
                .fetch_optional(pool)
                .await?
        });
        let Some((queue, status, attempt, events)) = row else {
            return Ok(None);
        };
        Ok(Some(StoredJob {
            queue,
            status: serde_json::from_value(status.into()).map_err(sqlx::Error::decode)?,
            attempt,
            events,
        }))
    }

    /// Returns the result of a job that has ended, or the part of it that `T` has.
    pub async fn result<T: DeserializeOwned>(&self, id: &str) -> Result<Option<T>> {
        let select = "SELECT result FROM browse_jobs WHERE id = $1 AND result IS NOT NULL";
        let json: Option<String> = with_pool!(&self.pool, |pool| {
            sqlx::query_scalar(select)
                .bind(id)
                .fetch_optional(pool)
                .await?
        });
        json.as_deref().map(decode).transpose()
    }

    /// Returns true if a job still has a row, even one that is past its retention.
    pub(super) async fn has_row(&self, id: &str) -> Result<bool> {
        let select = "SELECT 1 FROM browse_jobs WHERE id = $1";
        with_pool!(&self.pool, |pool| {
            let row = sqlx::query(select).bind(id).fetch_optional(pool).await?;
            Ok(row.is_some())
        })
    }

    /// Returns the finished step that is a job's event number `seq`.
    pub async fn step(&self, id: &str, seq: i64) -> Result<Option<StoredStep>> {
        let select = "SELECT json FROM browse_events WHERE job = $1 AND seq = $2";
        let json: Option<String> = with_pool!(&self.pool, |pool| {
            sqlx::query_scalar(select)
                .bind(id)
                .bind(seq)
                .fetch_optional(pool)
                .await?
        });
        json.as_deref().map(decode).transpose()
    }

    /// Returns how many jobs are queued, and how many are running.
    pub async fn count_active(&self) -> Result<(i64, i64)> {
        let select = "SELECT (SELECT count(*) FROM browse_jobs WHERE status = 'queued'),
            (SELECT count(*) FROM browse_jobs WHERE status = 'running')";
        with_pool!(&self.pool, |pool| {
            sqlx::query_as(select).fetch_one(pool).await
        })
    }

    /// Starts an attempt at a job that apalis has delivered to `worker`, and returns the claim and
    /// the job's [`JobSpec`] as JSON. Returns `None` if the job has ended, may not run again, or
    /// has since been delivered to another worker.
    pub(super) async fn claim(&self, id: &str, worker: &str) -> Result<Option<(Claim, String)>> {
        // A job that is delivered while it is marked as running has lost its previous worker.
        let select = self.pool.with_table_names(
            "SELECT attempt FROM browse_jobs WHERE id = $1 AND status = 'running'
            AND EXISTS (SELECT 1 FROM TASKS
                WHERE job_type = 'browse' AND idempotency_key = $1 AND lock_by = $2)",
        );
        let orphaned_attempt = with_pool!(&self.pool, |pool| {
            sqlx::query_scalar(select)
                .bind(id)
                .bind(worker)
                .fetch_optional(pool)
                .await?
        });
        if let Some(attempt) = orphaned_attempt {
            let orphan = Claim {
                id: id.into(),
                attempt,
            };
            self.abandon(&orphan, "its worker died").await?;
        }
        let update = self.pool.with_table_names(
            "UPDATE browse_jobs SET status = 'running', attempt = attempt + 1
            WHERE id = $1 AND status = 'queued'
            AND EXISTS (SELECT 1 FROM TASKS
                WHERE job_type = 'browse' AND idempotency_key = $1 AND lock_by = $2)
            RETURNING attempt, request",
        );
        let mut rows: Vec<(i64, String)> = with_pool!(&self.pool, |pool| {
            sqlx::query_as(update)
                .bind(id)
                .bind(worker)
                .fetch_all(pool)
                .await?
        });
        let Some((attempt, spec)) = rows.pop() else {
            return Ok(None);
        };
        let claim = Claim {
            id: id.into(),
            attempt,
        };
        Ok(Some((claim, spec)))
    }

    /// Ends an attempt that was cut short. The job is queued again if that is safe and it has
    /// attempts left. Otherwise it fails.
    pub(super) async fn abandon(&self, claim: &Claim, cause: &str) -> Result<()> {
        let requeue = "UPDATE browse_jobs SET status = 'queued'
            WHERE id = $1 AND attempt = $2 AND status = 'running'
            AND (wrote = 0 OR idempotent = 1) AND attempt < most_attempts";
        if self.update_claimed(requeue, claim).await? {
            log_job(&claim.id, format_args!("queued again, since {cause}"));
            return Ok(());
        }
        let select = "SELECT wrote = 1, idempotent = 1 FROM browse_jobs WHERE id = $1";
        let row: Option<(bool, bool)> = with_pool!(&self.pool, |pool| {
            sqlx::query_as(select)
                .bind(&claim.id)
                .fetch_optional(pool)
                .await?
        });
        let (wrote, idempotent) = row.unwrap_or_default();
        let message = if wrote && !idempotent {
            format!(
                "{cause} after the job had sent a write, and its route is not idempotent, so it \
                 was not run again"
            )
        } else {
            format!(
                "{cause} during attempt {}, the last that limits.attempts allows",
                claim.attempt
            )
        };
        let mut result = failure(Code::Interrupted, &message);
        result["wrote"] = wrote.into();
        self.finish(claim, &result).await?;
        Ok(())
    }

    /// Records that the job is about to send a request that may change something. Returns false if
    /// the claim has lapsed.
    pub(super) async fn note_write(&self, claim: &Claim) -> Result<bool> {
        let update = "UPDATE browse_jobs SET wrote = 1 WHERE id = $1 AND attempt = $2 AND status = 'running'";
        self.update_claimed(update, claim).await
    }

    /// Runs an update whose parameters are a claim's id and attempt. Returns whether it applied.
    async fn update_claimed(&self, update: &'static str, claim: &Claim) -> Result<bool> {
        with_pool!(&self.pool, |pool| {
            let query = sqlx::query(update).bind(&claim.id).bind(claim.attempt);
            Ok(query.execute(pool).await?.rows_affected() == 1)
        })
    }

    /// Stores a finished step. Returns false if the claim has lapsed.
    pub(super) async fn add_step(&self, claim: &Claim, step: &StoredStep) -> Result<bool> {
        let count = "UPDATE browse_jobs SET events = events + 1
            WHERE id = $1 AND attempt = $2 AND status = 'running'";
        let insert = "INSERT INTO browse_events (job, seq, json)
            SELECT id, events, $2 FROM browse_jobs WHERE id = $1";
        with_pool!(&self.pool, |pool| {
            let mut transaction = pool.begin().await?;
            let count = sqlx::query(count).bind(&claim.id).bind(claim.attempt);
            if count.execute(&mut *transaction).await?.rows_affected() == 0 {
                return Ok(false);
            }
            let insert = sqlx::query(insert)
                .bind(&claim.id)
                .bind(serde_json::to_string(step).map_err(sqlx::Error::decode)?);
            insert.execute(&mut *transaction).await?;
            transaction.commit().await?;
        });
        self.changed.send_replace(());
        Ok(true)
    }

    /// Ends a running job with a result. Returns false if the claim has lapsed.
    pub(super) async fn finish(&self, claim: &Claim, result: &Value) -> Result<bool> {
        self.end(claim, JobStatus::Running, result).await
    }

    /// Fails a job that no worker has started. Returns false if one has.
    pub async fn withdraw(&self, id: &str, message: &str) -> Result<bool> {
        let unstarted = Claim {
            id: id.into(),
            attempt: 0,
        };
        let result = failure(Code::Interrupted, message);
        self.end(&unstarted, JobStatus::Queued, &result).await
    }

    /// Moves a job from the status `from` to its final one, which nothing else does. Returns false
    /// if the job has another status or attempt.
    async fn end(&self, claim: &Claim, from: JobStatus, result: &Value) -> Result<bool> {
        let verdict = Verdict::of(result)?;
        let status = if verdict.success {
            JobStatus::Succeeded
        } else {
            JobStatus::Failed
        };
        let update = "UPDATE browse_jobs
            SET status = $1, result = $2, request = '', expires = retention + $3
            WHERE id = $4 AND attempt = $5 AND status = $6";
        let ended = with_pool!(&self.pool, |pool| {
            let query = sqlx::query(update)
                .bind(status.as_str())
                .bind(result.to_string())
                .bind(now_ms())
                .bind(&claim.id)
                .bind(claim.attempt)
                .bind(from.as_str());
            query.execute(pool).await?.rows_affected() == 1
        });
        if ended {
            match verdict.code {
                Some(code) => log_job(&claim.id, format_args!("{} with {code}", status.as_str())),
                None => log_job(&claim.id, status.as_str()),
            }
            self.changed.send_replace(());
        }
        Ok(ended)
    }

    /// Deletes the jobs that are past their retention, their apalis tasks, and the records of
    /// workers that have been gone for a day.
    pub(super) async fn delete_expired(&self) -> Result<()> {
        let tasks = "DELETE FROM TASKS WHERE job_type = 'browse'
            AND idempotency_key IN (SELECT id FROM browse_jobs WHERE expires <= $1)";
        let jobs = "DELETE FROM browse_jobs WHERE expires <= $1";
        let workers = match self.pool {
            Pool::Sqlite(_) => {
                "DELETE FROM WORKERS WHERE worker_type = 'browse' AND last_seen < $1 / 1000 - 86400
                AND NOT EXISTS (SELECT 1 FROM TASKS WHERE lock_by = WORKERS.id)"
            }
            Pool::Postgres(_) => {
                "DELETE FROM WORKERS WHERE worker_type = 'browse'
                AND last_seen < to_timestamp($1 / 1000 - 86400)
                AND NOT EXISTS (SELECT 1 FROM TASKS WHERE lock_by = WORKERS.id)"
            }
        };
        let now = now_ms();
        for delete in [tasks, jobs, workers] {
            let delete = self.pool.with_table_names(delete);
            with_pool!(&self.pool, |pool| {
                sqlx::query(delete).bind(now).execute(pool).await?;
            });
        }
        Ok(())
    }
}
