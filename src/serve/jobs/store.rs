//! A job's life as statements. Each change of state is one conditional update.

use std::sync::Arc;

use apalis::prelude::TaskBuilder;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use sqlx::Result;
use tokio::sync::{Notify, watch};

use super::database::{Location, Pool, either};
use super::{is_id, log_job, new_id};
use crate::error::Code;
use crate::serve::config::{Limits, Route};

/// apalis's name for our tasks. The statements below spell it out too.
pub const TASK_KIND: &str = "browse";

/// apalis delivers a task again when the database failed a worker. Our own count limits the runs.
const DELIVERIES: usize = 1_000_000;

/// How many events are read at once. Each may hold a picture.
const PAGE: i64 = 16;

/// What a worker needs to run a job. It is stored, so a new field needs a default.
#[derive(Deserialize, Serialize)]
pub struct Order {
    pub workflow: Value,
    pub name: Option<String>,
    pub inputs: Map<String, Value>,
    pub time_ms: u64,
}

/// A finished step, as it is stored.
#[derive(Deserialize, Serialize)]
pub struct Step {
    pub id: String,
    pub attempt: i64,
    pub output: Value,
}

pub struct Job {
    pub queue: String,
    pub status: String,
    pub attempt: i64,
    /// How many steps it has finished, in all its runs.
    pub events: i64,
    /// Set once it has ended.
    pub result: Option<Value>,
}

/// One run of a job.
#[derive(Clone)]
pub struct Claim {
    pub id: String,
    pub attempt: i64,
}

#[derive(Clone)]
pub struct Store {
    pub(super) pool: Pool,
    pub(super) name: String,
    /// Rung when this process has queued a job.
    pub(super) queued: Arc<Notify>,
    changed: watch::Sender<()>,
}

fn now() -> i64 {
    chrono::Utc::now().timestamp_millis()
}

fn decode<T: serde::de::DeserializeOwned>(text: &str) -> Result<T> {
    serde_json::from_str(text).map_err(sqlx::Error::decode)
}

pub fn failure(code: Code, message: &str) -> Value {
    json!({"success": false, "error": message, "code": code})
}

impl Store {
    pub async fn open(location: &Location) -> crate::error::Result<Self> {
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

    /// Tells of the events that this process adds. Those of others have to be looked for.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changed.subscribe()
    }

    /// Gives the new job's id, or nothing if the queue is full.
    pub async fn submit(
        &self,
        route: &Route,
        order: &Order,
        limits: &Limits,
    ) -> Result<Option<String>> {
        let (id, request) = (new_id(), json!(order).to_string());
        let task = TaskBuilder::new(json!(id).to_string().into_bytes())
            .idempotency_key(&id)
            .max_attempts(DELIVERIES)
            .build();
        macro_rules! insert {
            ($pool:ident) => {{
                let mut all = $pool.begin().await?;
                // Takes a lock, so that two nodes cannot both fill the last place.
                sqlx::query("UPDATE browse_format SET version = version").execute(&mut *all).await?;
                let insert = "INSERT INTO browse_jobs (id, queue, status, request, most_attempts, idempotent, created, retention)
                    SELECT $1, $2, 'queued', $3, $4, $5, $6, $7 WHERE (SELECT count(*) FROM browse_jobs WHERE status = 'queued') < $8";
                let insert = sqlx::query(insert).bind(&id).bind(&route.queue).bind(&request).bind(limits.attempts as i64);
                let insert = insert.bind(i64::from(route.idempotent)).bind(now()).bind(limits.retention_ms as i64);
                if insert.bind(limits.queue_depth as i64).execute(&mut *all).await?.rows_affected() == 0 {
                    return Ok(None);
                }
                all
            }};
        }
        match &self.pool {
            Pool::Sqlite(pool) => {
                let mut all = insert!(pool);
                apalis_sqlite::queries::push_tasks(&mut *all, TASK_KIND, &[task])
                    .await
                    .map_err(sqlx::Error::config)?;
                all.commit().await?;
            }
            Pool::Postgres(pool) => {
                let mut all = insert!(pool);
                apalis_postgres::queries::push_tasks(&mut *all, TASK_KIND, vec![task])
                    .await
                    .map_err(sqlx::Error::config)?;
                all.commit().await?;
            }
        }
        self.queued.notify_one();
        log_job(
            &id,
            format_args!("queued by {} {}", route.method, route.path),
        );
        Ok(Some(id))
    }

    /// Nothing for a job that is past its retention.
    pub async fn job(&self, id: &str) -> Result<Option<Job>> {
        if !is_id(id) {
            return Ok(None);
        }
        let select = "SELECT queue, status, attempt, events, result FROM browse_jobs WHERE id = $1 AND (expires IS NULL OR expires > $2)";
        let row: Option<(String, String, i64, i64, Option<String>)> =
            either!(&self.pool, |pool| sqlx::query_as(select)
                .bind(id)
                .bind(now())
                .fetch_optional(pool)
                .await?);
        let Some((queue, status, attempt, events, result)) = row else {
            return Ok(None);
        };
        Ok(Some(Job {
            queue,
            status,
            attempt,
            events,
            result: result.as_deref().map(decode).transpose()?,
        }))
    }

    pub(super) async fn has(&self, id: &str) -> Result<bool> {
        let select = "SELECT 1 FROM browse_jobs WHERE id = $1";
        Ok(either!(&self.pool, |pool| sqlx::query(select)
            .bind(id)
            .fetch_optional(pool)
            .await?
            .is_some()))
    }

    /// The next few finished steps, with their numbers.
    pub async fn steps(&self, id: &str, after: i64) -> Result<Vec<(i64, Step)>> {
        let select =
            "SELECT seq, json FROM browse_events WHERE job = $1 AND seq > $2 ORDER BY seq LIMIT $3";
        let rows: Vec<(i64, String)> = either!(&self.pool, |pool| sqlx::query_as(select)
            .bind(id)
            .bind(after)
            .bind(PAGE)
            .fetch_all(pool)
            .await?);
        rows.into_iter()
            .map(|(seq, json)| Ok((seq, decode(&json)?)))
            .collect()
    }

    /// How many jobs are queued, and how many are running.
    pub async fn load(&self) -> Result<(i64, i64)> {
        let select = "SELECT (SELECT count(*) FROM browse_jobs WHERE status = 'queued'),
            (SELECT count(*) FROM browse_jobs WHERE status = 'running')";
        either!(&self.pool, |pool| sqlx::query_as(select)
            .fetch_one(pool)
            .await)
    }

    /// Begins a run of a job that apalis has delivered, and gives its order as JSON. Nothing if the job has ended, may
    /// not run again, or has since been delivered to another worker.
    pub(super) async fn claim(&self, id: &str, worker: &str) -> Result<Option<(Claim, String)>> {
        let orphan = self.pool.sql(
            "SELECT attempt FROM browse_jobs WHERE id = $1 AND status = 'running'
            AND EXISTS (SELECT 1 FROM TASKS WHERE job_type = 'browse' AND idempotency_key = $1 AND lock_by = $2)",
        );
        let orphan = either!(&self.pool, |pool| sqlx::query_scalar(orphan)
            .bind(id)
            .bind(worker)
            .fetch_optional(pool)
            .await?);
        if let Some(attempt) = orphan {
            self.abandon(
                &Claim {
                    id: id.into(),
                    attempt,
                },
                "its worker died",
            )
            .await?;
        }
        let begin = self.pool.sql(
            "UPDATE browse_jobs SET status = 'running', attempt = attempt + 1 WHERE id = $1 AND status = 'queued'
            AND EXISTS (SELECT 1 FROM TASKS WHERE job_type = 'browse' AND idempotency_key = $1 AND lock_by = $2)
            RETURNING attempt, request",
        );
        let mut rows: Vec<(i64, String)> = either!(&self.pool, |pool| sqlx::query_as(begin)
            .bind(id)
            .bind(worker)
            .fetch_all(pool)
            .await?);
        Ok(rows.pop().map(|(attempt, order)| {
            (
                Claim {
                    id: id.into(),
                    attempt,
                },
                order,
            )
        }))
    }

    /// Ends a run that was cut short. The job is queued again if that is safe, and otherwise fails.
    pub(super) async fn abandon(&self, claim: &Claim, cause: &str) -> Result<()> {
        let requeue = "UPDATE browse_jobs SET status = 'queued' WHERE id = $1 AND attempt = $2 AND status = 'running'
            AND (wrote = 0 OR idempotent = 1) AND attempt < most_attempts";
        if self.change(requeue, claim).await? {
            log_job(&claim.id, format_args!("queued again, since {cause}"));
            return Ok(());
        }
        let select = "SELECT wrote, idempotent FROM browse_jobs WHERE id = $1";
        let facts: Option<(i64, i64)> = either!(&self.pool, |pool| sqlx::query_as(select)
            .bind(&claim.id)
            .fetch_optional(pool)
            .await?);
        let message = match facts {
            Some((1, 0)) => {
                format!(
                    "{cause} after the job had sent a write, and its route is not idempotent, so it was not run again"
                )
            }
            _ => format!(
                "{cause} during attempt {}, the last that limits.attempts allows",
                claim.attempt
            ),
        };
        let mut result = failure(Code::Interrupted, &message);
        result["wrote"] = matches!(facts, Some((1, _))).into();
        self.finish(claim, &result).await.map(drop)
    }

    /// False here and below: the job is no longer this run's.
    pub(super) async fn note_write(&self, claim: &Claim) -> Result<bool> {
        self.change("UPDATE browse_jobs SET wrote = 1 WHERE id = $1 AND attempt = $2 AND status = 'running'", claim).await
    }

    async fn change(&self, update: &'static str, Claim { id, attempt }: &Claim) -> Result<bool> {
        Ok(either!(&self.pool, |pool| sqlx::query(update)
            .bind(id)
            .bind(attempt)
            .execute(pool)
            .await?
            .rows_affected()
            == 1))
    }

    pub(super) async fn add_step(
        &self,
        Claim { id, attempt }: &Claim,
        step: &Step,
    ) -> Result<bool> {
        let count = "UPDATE browse_jobs SET events = events + 1 WHERE id = $1 AND attempt = $2 AND status = 'running'";
        let insert = "INSERT INTO browse_events (job, seq, json) SELECT id, events, $2 FROM browse_jobs WHERE id = $1";
        either!(&self.pool, |pool| {
            let mut all = pool.begin().await?;
            if sqlx::query(count)
                .bind(id)
                .bind(attempt)
                .execute(&mut *all)
                .await?
                .rows_affected()
                == 0
            {
                return Ok(false);
            }
            sqlx::query(insert)
                .bind(id)
                .bind(json!(step).to_string())
                .execute(&mut *all)
                .await?;
            all.commit().await?;
        });
        self.changed.send_replace(());
        Ok(true)
    }

    pub(super) async fn finish(&self, claim: &Claim, result: &Value) -> Result<bool> {
        self.end(claim, "running", result).await
    }

    /// Fails a job that no worker has begun. False if one has.
    pub async fn withdraw(&self, id: &str, message: &str) -> Result<bool> {
        self.end(
            &Claim {
                id: id.into(),
                attempt: 0,
            },
            "queued",
            &failure(Code::Interrupted, message),
        )
        .await
    }

    /// The only way into a final state.
    async fn end(&self, Claim { id, attempt }: &Claim, from: &str, result: &Value) -> Result<bool> {
        let status = if result["success"] == true {
            "succeeded"
        } else {
            "failed"
        };
        let update = "UPDATE browse_jobs SET status = $1, result = $2, request = '', expires = retention + $3
            WHERE id = $4 AND attempt = $5 AND status = $6";
        let ended = either!(&self.pool, |pool| {
            let update = sqlx::query(update)
                .bind(status)
                .bind(result.to_string())
                .bind(now());
            update
                .bind(id)
                .bind(attempt)
                .bind(from)
                .execute(pool)
                .await?
                .rows_affected()
                == 1
        });
        if ended {
            log_job(
                id,
                result["code"]
                    .as_str()
                    .map_or(status.into(), |code| format!("{status} with {code}")),
            );
            self.changed.send_replace(());
        }
        Ok(ended)
    }

    /// Deletes the jobs that are past their retention, and what apalis keeps of them and of workers that are gone.
    pub(super) async fn delete_expired(&self) -> Result<()> {
        let tasks = "DELETE FROM TASKS WHERE job_type = 'browse' AND idempotency_key IN (SELECT id FROM browse_jobs WHERE expires <= $1)";
        let workers = match self.pool {
            Pool::Sqlite(_) => {
                "DELETE FROM WORKERS WHERE worker_type = 'browse' AND last_seen < $1 / 1000 - 86400
                AND NOT EXISTS (SELECT 1 FROM TASKS WHERE lock_by = WORKERS.id)"
            }
            Pool::Postgres(_) => {
                "DELETE FROM WORKERS WHERE worker_type = 'browse' AND last_seen < to_timestamp($1 / 1000 - 86400)
                AND NOT EXISTS (SELECT 1 FROM TASKS WHERE lock_by = WORKERS.id)"
            }
        };
        let now = now();
        for delete in [
            tasks,
            "DELETE FROM browse_jobs WHERE expires <= $1",
            workers,
        ] {
            either!(&self.pool, |pool| sqlx::query(self.pool.sql(delete))
                .bind(now)
                .execute(pool)
                .await
                .map(drop)?);
        }
        Ok(())
    }
}
