//! Runs each job's workflow in a browser and a folder of its own.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use apalis::prelude::BoxDynError;
use serde_json::Value;

use super::attempt::{Attempt, retry_statement};
use super::records::{JobSpec, failure};
use super::store::Store;
use crate::commands::Secrets;
use crate::config::Settings;
use crate::deadline::{Deadline, limit};
use crate::engine::Engine;
use crate::error::{Code, Error, Result};
use crate::platform::unix;
use crate::security::{Mask, PathAllowlist, PrivateAddressRule};
use crate::serve::log::log_job;
use crate::serve::shutdown::{Phase, Shutdown};
use crate::workflow::{FinishedStep, RunOptions, Workflow};

/// What all the jobs of a server have in common.
pub struct Runner {
    /// Each job's folder is inside this `output_dir`.
    settings: Settings,
    secrets: Secrets,
    allow_private: Vec<PrivateAddressRule>,
}

/// How an attempt at a job ended.
struct JobOutcome {
    /// The result to store.
    result: Value,
    /// The code of its failure, if it failed.
    code: Option<Code>,
}

impl JobOutcome {
    fn failed(code: Code, message: &str) -> Self {
        Self {
            result: failure(code, message),
            code: Some(code),
        }
    }
}

impl Runner {
    /// Checks the settings, so that the server does not start with ones that every job fails on.
    pub fn new(
        mut settings: Settings,
        secrets: Secrets,
        allow_private: Vec<PrivateAddressRule>,
    ) -> Result<Self> {
        if settings.profile.is_some() {
            return Err(shares_state("--profile"));
        }
        if settings.endpoint().is_some() {
            return Err(shares_state("--cdp or --attach"));
        }
        let folder = &settings.output_dir;
        settings.output_dir =
            std::path::absolute(folder).map_err(|cause| Error::io("use", folder, cause))?;
        let runner = Self {
            settings,
            secrets,
            allow_private,
        };
        runner.new_engine(runner.settings.clone())?;
        runner.check_hidden(runner.folder())?;
        Ok(runner)
    }

    /// Fails if `--allow-path` lets jobs reach `path`, which belongs to the server.
    pub fn check_hidden(&self, path: &Path) -> Result<()> {
        let allowlist = PathAllowlist::around(&self.settings.policy.allow_path);
        if allowlist.admit(path).is_err() {
            return Ok(());
        }
        let message = format!(
            "--allow-path would let every job read and write {}",
            path.display()
        );
        Err(Error::invalid(message).hint(
            "Allow a folder that holds neither the config, the job database nor the output folder.",
        ))
    }

    /// Creates a folder for the jobs of this database. Servers with different databases can then
    /// share an output folder without deleting each other's files as expired.
    pub fn for_store(mut self, store: &Store) -> Result<Self> {
        let parent = self.settings.output_dir;
        let folder = parent.join(format!("jobs-{:.12}", store.name));
        std::fs::create_dir_all(&parent)
            .and_then(|()| unix::create_private_folder(&folder))
            .map_err(|cause| {
                Error::io("create", &folder, cause).hint("Choose another folder with --output-dir.")
            })?;
        self.settings.output_dir = folder;
        self.check_hidden(self.folder())?;
        Ok(self)
    }

    /// Returns the folder that holds the jobs' folders.
    pub fn folder(&self) -> &Path {
        &self.settings.output_dir
    }

    fn job_folder(&self, id: &str) -> PathBuf {
        self.folder().join(id)
    }

    /// Returns an engine for one job. It has its own mask, because a mask learns the passwords that
    /// its job types.
    fn new_engine(&self, settings: Settings) -> Result<Engine> {
        let mask = Mask::default();
        self.secrets.hide_in(&mask);
        Engine::long_lived(settings, mask)
            .confined()?
            .public_only(self.allow_private.clone())
    }

    /// Claims a job, runs it and stores its result. An error means that the job has not ended, so
    /// the queue has to deliver it again.
    pub(super) async fn run(
        self: &Arc<Self>,
        store: &Store,
        shutdown: &Shutdown,
        id: &str,
        worker: &str,
    ) -> Result<(), BoxDynError> {
        let Some((claim, spec)) = store.claim(id, worker).await? else {
            return Ok(());
        };
        log_job(id, format_args!("attempt {} begins", claim.attempt));
        let attempt = Arc::new(Attempt::new(store.clone(), claim.clone()));
        let mut task = tokio::task::spawn_blocking({
            let runner = Arc::clone(self);
            let attempt = Arc::clone(&attempt);
            move || runner.run_workflow(&spec, &attempt)
        });
        let mut was_cancelled = false;
        let joined = tokio::select! {
            joined = &mut task => joined,
            () = shutdown.reached(Phase::Cancelling) => {
                was_cancelled = true;
                attempt.cancel.cancel();
                task.await
            }
        };
        attempt.flush().await;
        // This removes the folder only if the job saved nothing in it.
        let _ = std::fs::remove_dir(self.job_folder(id));
        let outcome = match joined {
            Ok(Ok(outcome)) => outcome,
            Ok(Err(error)) => JobOutcome::failed(error.code, &error.message),
            Err(panic) => JobOutcome::failed(Code::Internal, &panic.to_string()),
        };

        let ended_by_shutdown = match outcome.code {
            Some(Code::Interrupted) => was_cancelled,
            // A service manager may signal the browsers along with this process.
            Some(Code::BrowserCrashed) => shutdown.has_reached(Phase::Draining),
            _ => false,
        };
        if ended_by_shutdown {
            retry_statement(|| store.abandon(&claim, "its worker was shut down")).await?;
            return Err("this worker is stopping".into());
        }
        if attempt.is_lost() {
            retry_statement(|| store.abandon(&claim, "its worker lost the database")).await?;
            return Err("this run is no longer the job's".into());
        }
        if !retry_statement(|| store.finish(&claim, &outcome.result)).await? {
            let number = claim.attempt;
            log_job(
                id,
                format_args!(
                    "the result of attempt {number} was dropped: the job is no longer this run's"
                ),
            );
        }
        Ok(())
    }

    /// Runs a job's workflow, and blocks until it has ended. `spec` is a [`JobSpec`] as JSON.
    fn run_workflow(&self, spec: &str, attempt: &Arc<Attempt>) -> Result<JobOutcome> {
        let spec: JobSpec = serde_json::from_str(spec).map_err(|cause| {
            Error::new(
                Code::Internal,
                format!("the stored job cannot be read: {cause}"),
            )
        })?;
        let workflow = Workflow::from_json(&spec.workflow, "the job's workflow")?;
        let start = Instant::now();
        let settings = self.job_settings(&attempt.claim.id, &spec);
        let deadline = Deadline::call(limit(settings.deadline.unwrap_or(0)));
        let deadline = Arc::new(deadline.cancelled_by(&attempt.cancel));
        let before_write = {
            let (attempt, deadline) = (Arc::clone(attempt), Arc::clone(&deadline));
            move || attempt.store_write_intent(&deadline)
        };
        let engine = self
            .new_engine(settings)?
            .before_write(Arc::new(before_write));
        let mut on_step = |step: FinishedStep<'_>| {
            let was_interrupted = step.failed && attempt.cancel.is_cancelled();
            if !was_interrupted {
                attempt.store_step(step.id, step.output, &deadline);
            }
        };
        let options = RunOptions {
            name: spec.name.as_deref(),
            inputs: &spec.inputs,
            secrets: &self.secrets,
            cancel: &attempt.cancel,
            on_step: &mut on_step,
        };
        let response = workflow.run(engine, options);

        let JobOutcome { mut result, code } = match attempt.held_write() {
            Some(code) => JobOutcome::failed(
                code,
                "the job database did not answer within the job's time limit, so the page's \
                 writes were not sent",
            ),
            None => JobOutcome {
                result: response.json().clone(),
                code: response.code(),
            },
        };
        if code == Some(Code::Timeout) && start.elapsed() >= Duration::from_millis(spec.time_ms) {
            let hint = format!(
                "A job may run for {} ms. To allow more, raise limits.jobTimeMs.",
                spec.time_ms
            );
            result["hint"] = hint.into();
        }
        Ok(JobOutcome { result, code })
    }

    fn job_settings(&self, id: &str, spec: &JobSpec) -> Settings {
        let mut settings = self.settings.clone();
        settings.output_dir = self.job_folder(id);
        // The result goes in the database, and not in a file.
        settings.no_save = true;
        settings.deadline = match settings.deadline {
            None | Some(0) => Some(spec.time_ms),
            Some(deadline) => Some(deadline.min(spec.time_ms)),
        };
        settings
    }
}

/// Returns the error for a flag with which jobs would not be isolated.
fn shares_state(flag: &str) -> Error {
    Error::invalid(format!(
        "serve takes no {flag}, which would carry things from one job to another"
    ))
    .hint("--state FILE starts every job with the same login.")
}
