//! Takes jobs from apalis.
//!
//! An apalis worker that is told to stop no longer shows signs of life while its tasks finish, and one that meets a
//! database error drops them. So jobs run in tasks of their own, and a shift ends here: the apalis worker is dropped, its
//! signs of life are kept up until its jobs have ended, and then whatever it still holds is handed back.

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

use super::database::{Pool, either};
use super::store::TASK_KIND;
use super::{Phase, Runner, Stage, Store, log, new_id};

/// The same for every worker, so that workers with different configs do not give each other up.
const HEARTBEAT: Duration = Duration::from_secs(1);

/// How often an idle worker looks for jobs that other nodes have queued.
const LOOK: Duration = Duration::from_millis(250);

#[derive(Clone)]
struct Shift {
    name: String,
    store: Store,
    runner: Arc<Runner>,
    stage: Stage,
    /// Nothing is sent: the channel closes when the last clone is gone, and each running job has one.
    _alive: mpsc::Sender<()>,
}

/// Runs jobs until the process drains and the last of them has ended.
pub async fn work(
    store: Store,
    runner: Arc<Runner>,
    stage: Stage,
    concurrency: usize,
    timeout_ms: u64,
) {
    if concurrency == 0 {
        return stage.reached(Phase::Draining).await;
    }
    while !stage.has_reached(Phase::Draining) {
        let (name, (alive, mut running)) = (format!("browse-{:.16}", new_id()), mpsc::channel(1));
        let shift = Shift {
            name: name.clone(),
            store: store.clone(),
            runner: runner.clone(),
            stage: stage.clone(),
            _alive: alive,
        };
        tokio::select! {
            Err(cause) = shift.take_jobs(concurrency, timeout_ms) => log(format_args!("cannot take jobs: {cause}")),
            () = stage.reached(Phase::Draining) => {}
        }
        while timeout(HEARTBEAT, running.recv()).await.is_err() {
            keep_alive(&store.pool, &name).await;
        }
        // If this fails, the missing heartbeats have the same effect, later.
        let _ = detach(&store.pool, &name).await;
        let _ = timeout(HEARTBEAT, stage.reached(Phase::Draining)).await;
    }
}

impl Shift {
    async fn take_jobs(self, concurrency: usize, timeout_ms: u64) -> Result<(), WorkerError> {
        let (name, pool) = (self.name.clone(), self.store.pool.clone());
        let wakes = stream::unfold(self.store.queued.clone(), |queued| async {
            let _ = timeout(LOOK, queued.notified()).await;
            Some(((), queued))
        });
        let wakes = wakes.boxed();
        let handle = move |id: String| {
            let job = tokio::spawn(self.clone().run(id));
            async move { job.await? }
        };
        macro_rules! run {
            ($storage:expr, $config:ty) => {{
                // Locking would let a slow worker take a task back from the one that it has gone to.
                let config = <$config>::default().queue(TASK_KIND).batch_size(1).lock_tasks(false);
                let config = config.heartbeat_interval(HEARTBEAT).missed_heartbeats(timeout_ms.div_ceil(1000) as usize);
                let backend = $storage.with_config(config).poll_with_stream(wakes);
                WorkerBuilder::new(name.as_str()).backend(backend).concurrency(concurrency).build(handle).run().await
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

    /// An error makes apalis deliver the job again.
    async fn run(self, id: String) -> Result<(), BoxDynError> {
        let outcome = self
            .runner
            .run(&self.store, &self.stage, &id, &self.name)
            .await;
        if let Err(cause) = &outcome {
            super::log_job(&id, format_args!("handed back: {cause}"));
            let _ = timeout(HEARTBEAT, self.stage.reached(Phase::Draining)).await;
        }
        outcome
    }
}

async fn keep_alive(pool: &Pool, name: &str) {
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

/// A task whose job has ended is among them, and its next worker finds nothing to do.
async fn detach(pool: &Pool, name: &str) -> sqlx::Result<()> {
    let update =
        pool.sql("UPDATE TASKS SET status = 'Pending', lock_by = NULL, lock_at = NULL WHERE lock_by = $1 AND status = 'Queued'");
    either!(pool, |pool| sqlx::query(update)
        .bind(name)
        .execute(pool)
        .await
        .map(drop))
}
