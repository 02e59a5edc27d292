//! Takes jobs from the apalis queue and runs them.
//!
//! An apalis worker that is told to stop sends no more heartbeats while its tasks finish, and one
//! that meets a database error drops its tasks. Both would lose running jobs. So jobs run in tokio
//! tasks of their own, and a worker is stopped here: the apalis worker is dropped, its heartbeats
//! are continued until its jobs have ended, and then any task that it still holds is released.
//! After a database error, a new worker with a new name takes its place.

use std::sync::Arc;
use std::time::Duration;

use apalis::prelude::{
    BackendExt, BoxDynError, WorkerBuilder, WorkerBuilderExt, WorkerContext, WorkerError,
};
use apalis_postgres::PostgresStorage;
use apalis_sqlite::SqliteStorage;
use futures_util::{StreamExt, stream};
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::database::{Pool, with_pool};
use super::id::new_id;
use super::runner::Runner;
use super::store::{Store, TASK_KIND};
use crate::serve::log::{log, log_job};
use crate::serve::shutdown::{Phase, Shutdown};

/// How often a worker reports that it is alive. It is not configurable, so that workers with
/// different configs do not take each other for dead.
const HEARTBEAT_INTERVAL: Duration = Duration::from_secs(1);

/// How often an idle worker checks for jobs that other nodes have queued.
const POLL_INTERVAL: Duration = Duration::from_millis(250);

/// One registration with apalis, and what its jobs need to run.
#[derive(Clone)]
struct Worker {
    name: String,
    store: Store,
    runner: Arc<Runner>,
    shutdown: Shutdown,
    /// Nothing is sent on this channel. Each running job holds a clone, so it closes when the last
    /// job has ended.
    _alive: mpsc::Sender<()>,
}

/// Runs jobs until the process drains and the last of them has ended.
pub async fn work(
    store: Store,
    runner: Arc<Runner>,
    shutdown: Shutdown,
    concurrency: usize,
    worker_timeout_ms: u64,
) {
    if concurrency == 0 {
        return shutdown.reached(Phase::Draining).await;
    }
    while !shutdown.has_reached(Phase::Draining) {
        let name = format!("browse-{:.16}", new_id());
        let (alive, mut running) = mpsc::channel(1);
        let worker = Worker {
            name: name.clone(),
            store: store.clone(),
            runner: runner.clone(),
            shutdown: shutdown.clone(),
            _alive: alive,
        };
        tokio::select! {
            Err(cause) = worker.take_jobs(concurrency, worker_timeout_ms) => {
                log(format_args!("cannot take jobs: {cause}"));
            }
            () = shutdown.reached(Phase::Draining) => {}
        }
        while timeout(HEARTBEAT_INTERVAL, running.recv()).await.is_err() {
            send_heartbeat(&store.pool, &name).await;
        }
        // If this fails, apalis releases the tasks later, when it misses the heartbeats.
        let _ = release_tasks(&store.pool, &name).await;
        let _ = timeout(HEARTBEAT_INTERVAL, shutdown.reached(Phase::Draining)).await;
    }
}

impl Worker {
    /// Runs the apalis worker, which returns only on an error.
    async fn take_jobs(
        self,
        concurrency: usize,
        worker_timeout_ms: u64,
    ) -> Result<(), WorkerError> {
        let name = self.name.clone();
        let pool = self.store.pool.clone();
        let wakeups = stream::unfold(self.store.queued.clone(), |queued| async {
            let _ = timeout(POLL_INTERVAL, queued.notified()).await;
            Some(((), queued))
        });
        let wakeups = wakeups.boxed();
        let handle = move |id: String| {
            let job = tokio::spawn(self.clone().run(id));
            async move { job.await? }
        };
        macro_rules! run {
            ($storage:expr, $config:ty) => {{
                let config = <$config>::default()
                    .queue(TASK_KIND)
                    .batch_size(1)
                    // With locking, a slow worker could take a task back from its successor.
                    .lock_tasks(false)
                    .heartbeat_interval(HEARTBEAT_INTERVAL)
                    .missed_heartbeats(worker_timeout_ms.div_ceil(1000) as usize);
                WorkerBuilder::new(name.as_str())
                    .backend($storage.with_config(config).poll_with_stream(wakeups))
                    .concurrency(concurrency)
                    .build(handle)
                    .run()
                    .await
            }};
        }
        match &pool {
            Pool::Sqlite(pool) => run!(SqliteStorage::<String>::new(pool), apalis_sqlite::Config),
            Pool::Postgres(pool) => run!(
                PostgresStorage::<String>::new(pool),
                apalis_postgres::Config
            ),
        }
    }

    /// Runs a delivered job. An error makes apalis deliver it again.
    async fn run(self, id: String) -> Result<(), BoxDynError> {
        let outcome = self
            .runner
            .run(&self.store, &self.shutdown, &id, &self.name)
            .await;
        if let Err(cause) = &outcome {
            log_job(&id, format_args!("handed back: {cause}"));
            let _ = timeout(HEARTBEAT_INTERVAL, self.shutdown.reached(Phase::Draining)).await;
        }
        outcome
    }
}

/// Sends one heartbeat in a worker's name. A failure is ignored, since the next may succeed.
async fn send_heartbeat(pool: &Pool, name: &str) {
    let worker = WorkerContext::new(name);
    match pool {
        Pool::Sqlite(pool) => {
            let _ = apalis_sqlite::queries::keep_alive(
                pool,
                &apalis_sqlite::Config::default().queue(TASK_KIND),
                &worker,
            )
            .await;
        }
        Pool::Postgres(pool) => {
            if let Ok(mut connection) = pool.acquire().await {
                let _ = apalis_postgres::queries::keep_alive(&mut *connection, TASK_KIND, &worker)
                    .await;
            }
        }
    }
}

/// Returns to the queue the tasks that a worker still holds. Some may belong to jobs that have
/// ended, in which case the next worker finds nothing to do.
async fn release_tasks(pool: &Pool, name: &str) -> sqlx::Result<()> {
    let update = pool.with_table_names(
        "UPDATE TASKS SET status = 'Pending', lock_by = NULL, lock_at = NULL
        WHERE lock_by = $1 AND status = 'Queued'",
    );
    with_pool!(pool, |pool| {
        sqlx::query(update).bind(name).execute(pool).await?;
    });
    Ok(())
}
