//! Runs one job in a browser and a folder of its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use apalis::prelude::BoxDynError;
use serde_json::Value;
use tokio::runtime::Handle;

use super::records::{Claim, JobSpec, StoredStep, failure};
use super::store::Store;
use crate::commands::Secrets;
use crate::config::Settings;
use crate::deadline::Cancel;
use crate::engine::Engine;
use crate::error::{Code, Error, Result};
use crate::platform::unix;
use crate::security::PrivateAddressRule;
use crate::security::{Mask, PathAllowlist};
use crate::serve::log::log_job;
use crate::serve::shutdown::{Phase, Shutdown};
use crate::workflow::{Run, Workflow};

/// How long a run waits for a database that is away, before it gives the job up.
const OUTAGE: Duration = Duration::from_secs(60);

pub struct Runner {
    /// Each job's folder lies in its `output_dir`.
    settings: Settings,
    secrets: Secrets,
    allow_private: Vec<PrivateAddressRule>,
}

async fn retry_statement<T, F: Future<Output = sqlx::Result<T>>>(
    statement: impl Fn() -> F,
) -> sqlx::Result<T> {
    let start = Instant::now();
    loop {
        match statement().await {
            // A database that is away cannot say when it is back.
            Err(_) if start.elapsed() < OUTAGE => {
                tokio::time::sleep(Duration::from_millis(500)).await
            }
            outcome => return outcome,
        }
    }
}

impl Runner {
    /// Refuses now the settings that every job would fail on.
    pub fn new(
        mut settings: Settings,
        secrets: Secrets,
        allow_private: Vec<PrivateAddressRule>,
    ) -> Result<Self> {
        let shared = [
            ("--profile", settings.profile.is_some()),
            ("--cdp or --attach", settings.endpoint().is_some()),
        ];
        if let Some((flag, _)) = shared.iter().find(|(_, given)| *given) {
            return Err(Error::invalid(format!(
                "serve takes no {flag}, which would carry things from one job to another"
            ))
            .hint("--state FILE starts every job with the same login."));
        }
        let folder = &settings.output_dir;
        settings.output_dir =
            std::path::absolute(folder).map_err(|cause| Error::io("use", folder, cause))?;
        let runner = Self {
            settings,
            secrets,
            allow_private,
        };
        runner.engine(runner.settings.clone())?;
        runner.check_hidden(runner.folder())?;
        Ok(runner)
    }

    /// Refuses an `--allow-path` that would let jobs at something of the server's own.
    pub fn check_hidden(&self, path: &Path) -> Result<()> {
        if PathAllowlist::around(&self.settings.policy.allow_path)
            .admit(path)
            .is_ok()
        {
            return Err(Error::invalid(format!("--allow-path would let every job read and write {}", path.display()))
                .hint("Allow a folder that holds neither the config, the job database nor the output folder."));
        }
        Ok(())
    }

    /// Gives the jobs of each database a folder, so that no server's retention removes another's files.
    pub fn for_store(mut self, store: &Store) -> Result<Self> {
        self.settings
            .output_dir
            .push(format!("jobs-{:.12}", store.name));
        let folder = self.folder();
        let created = folder
            .parent()
            .map_or(Ok(()), std::fs::create_dir_all)
            .and_then(|()| unix::create_private_folder(folder));
        created.map_err(|cause| {
            Error::io("create", folder, cause).hint("Choose another folder with --output-dir.")
        })?;
        self.check_hidden(folder)?;
        Ok(self)
    }

    pub fn folder(&self) -> &Path {
        &self.settings.output_dir
    }

    /// Its mask is its own, since that learns the passwords that the job types.
    fn engine(&self, settings: Settings) -> Result<Engine> {
        let mask = Mask::default();
        self.secrets.hide_in(&mask);
        Engine::long_lived(settings, mask)
            .confined()?
            .public_only(self.allow_private.clone())
    }

    /// An error: the job has not ended, and has to be delivered again.
    pub(super) async fn run(
        self: &Arc<Self>,
        store: &Store,
        stage: &Shutdown,
        id: &str,
        worker: &str,
    ) -> Result<(), BoxDynError> {
        let Some((claim, order)) = store.claim(id, worker).await? else {
            return Ok(());
        };
        log_job(id, format_args!("attempt {} begins", claim.attempt));
        let (cancel, broken) = (Cancel::default(), Arc::new(AtomicBool::new(false)));
        let link = Link {
            store: store.clone(),
            claim: claim.clone(),
            cancel: cancel.clone(),
            broken: broken.clone(),
            runtime: Handle::current(),
        };
        let runner = self.clone();
        let mut run = tokio::task::spawn_blocking(move || runner.perform(&order, &link));
        let (outcome, stopped) = tokio::select! {
            outcome = &mut run => (outcome, false),
            () = stage.reached(Phase::Cancelling) => {
                cancel.cancel();
                (run.await, true)
            }
        };
        // Only an empty folder goes.
        let _ = std::fs::remove_dir(self.job_folder(id));
        let result = match outcome {
            Ok(outcome) => outcome.unwrap_or_else(|error| failure(error.code, &error.message)),
            Err(panic) => failure(Code::Internal, &panic.to_string()),
        };
        let is = |code: Code| result["code"] == serde_json::json!(code);
        // A service manager may signal the browsers along with this process.
        let shut_down = (stopped && is(Code::Interrupted))
            || (stage.has_reached(Phase::Draining) && is(Code::BrowserCrashed));
        if shut_down || broken.load(Ordering::SeqCst) {
            let cause = if shut_down {
                "its worker was shut down"
            } else {
                "its worker lost the database"
            };
            retry_statement(|| store.abandon(&claim, cause)).await?;
            return Err(if shut_down {
                "this worker is stopping"
            } else {
                "this run is no longer the job's"
            }
            .into());
        }
        if !retry_statement(|| store.finish(&claim, &result)).await? {
            log_job(
                id,
                format_args!(
                    "the result of attempt {} was dropped: the job is no longer this run's",
                    claim.attempt
                ),
            );
        }
        Ok(())
    }

    fn job_folder(&self, id: &str) -> PathBuf {
        self.folder().join(id)
    }

    fn perform(&self, order: &str, link: &Link) -> Result<Value> {
        let order: JobSpec = serde_json::from_str(order).map_err(|cause| {
            Error::new(
                Code::Internal,
                format!("the stored job cannot be read: {cause}"),
            )
        })?;
        let workflow = Workflow::from_json(&order.workflow, "the job's workflow")?;
        let mut settings = self.settings.clone();
        // The result is kept in the database.
        (settings.output_dir, settings.no_save) = (self.job_folder(&link.claim.id), true);
        settings.deadline = Some(
            settings
                .deadline
                .filter(|own| *own > 0)
                .map_or(order.time_ms, |own| own.min(order.time_ms)),
        );
        let (writer, start) = (link.clone(), Instant::now());
        let engine = self.engine(settings)?.before_write(Arc::new(move || {
            writer.holds(|| writer.store.note_write(&writer.claim))
        }));
        let mut on_step = |id: &str, output: &Value| {
            // A step that was interrupted did not finish.
            if !(link.cancel.is_cancelled() && output["success"] == false) {
                let step = StoredStep {
                    id: id.into(),
                    attempt: link.claim.attempt,
                    output: output.clone(),
                };
                link.holds(|| link.store.add_step(&link.claim, &step));
            }
        };
        let (name, inputs) = (order.name.as_deref(), &order.inputs);
        let response = workflow.run(
            engine,
            Run {
                name,
                inputs,
                secrets: &self.secrets,
                cancel: &link.cancel,
                on_step: &mut on_step,
            },
        );
        let mut result = response.json().clone();
        if response.code() == Some(Code::Timeout)
            && start.elapsed() >= Duration::from_millis(order.time_ms)
        {
            result["hint"] = format!(
                "A job may run for {} ms, which is limits.jobTimeMs.",
                order.time_ms
            )
            .into();
        }
        Ok(result)
    }
}

/// A run's way to the database from the threads that block.
#[derive(Clone)]
struct Link {
    store: Store,
    claim: Claim,
    cancel: Cancel,
    /// A fact was not stored, and a write may have been held back, so the result is not to be trusted.
    broken: Arc<AtomicBool>,
    runtime: Handle,
}

impl Link {
    /// Stores a fact of this run. If that cannot be done, the run is cancelled.
    fn holds<F: Future<Output = sqlx::Result<bool>>>(&self, statement: impl Fn() -> F) -> bool {
        let held = self
            .runtime
            .block_on(retry_statement(statement))
            .unwrap_or(false);
        if !held {
            self.broken.store(true, Ordering::SeqCst);
            self.cancel.cancel();
        }
        held
    }
}
