//! The browser of a workflow: many steps under one deadline, with one result for them all.

use std::mem;
use std::time::Duration;

use serde::Deserialize;

use super::call::Call;
use super::ends_run::{Driver, ends_run};
use super::long_lived::{Engine, Extras};
use super::response::Response;
use super::result::WorkflowReport;
use super::result_builder::Save;
use crate::commands::Step;
use crate::config::SnapshotPlace;
use crate::deadline::{Cancel, Deadline};
use crate::error::{Code, Error, Result};
use crate::page::{Effects, SentRequest, Size};

/// The window that a workflow's `launch` step asks for.
pub struct WindowOptions {
    pub headed: bool,
    pub viewport: Option<Size>,
}

pub struct WorkflowSession {
    engine: Engine,
    deadline: Deadline,
    warnings: Vec<String>,
    writes: Vec<SentRequest>,
    /// What steps caused after their outputs had been made.
    late_effects: Option<Effects>,
}

impl WorkflowSession {
    /// Starts the clock of `--deadline`, which limits all the steps together.
    pub fn new(mut engine: Engine, cancel: &Cancel) -> Self {
        // A later step may need all of an earlier one's output.
        let mut settings = engine.session.settings().clone();
        settings.max_chars = 0;
        settings.snapshots = SnapshotPlace::Stdout;
        engine.update_settings(settings);
        Self {
            deadline: engine.session.new_deadline().cancelled_by(cancel),
            engine,
            warnings: Vec::new(),
            writes: Vec::new(),
            late_effects: None,
        }
    }

    pub fn engine(&self) -> &Engine {
        &self.engine
    }

    /// Refuses settings with which no step could run, such as a state file that is missing.
    pub fn check_settings(&mut self) -> Result<()> {
        self.engine.session.check_settings()
    }

    /// Sets the window of the next launch. It does not undo `--headed`.
    pub fn set_window(&mut self, window: WindowOptions) {
        let mut settings = self.engine.session.settings().clone();
        settings.headed |= window.headed;
        settings.emulation.viewport = window.viewport.or(settings.emulation.viewport);
        self.engine.update_settings(settings);
    }

    /// Adds a warning to the workflow's result.
    pub fn warn(&mut self, warning: String) {
        self.warnings.push(warning);
    }

    /// Runs a step, and returns its result or its failure. Without a step it only starts the
    /// browser.
    pub fn run(&mut self, step: Option<&Step>) -> Result<Response> {
        let deadline = self.deadline.step(Duration::MAX);
        let mut response = self
            .engine
            .run_single_step_until(step, Extras::default(), &deadline);
        self.writes.append(&mut response.writes);
        if let Ok(late) = Effects::deserialize(&response.json()["late_effects"]) {
            self.late_effects.get_or_insert_default().merge(late);
        }
        for warning in mem::take(&mut response.warnings) {
            if !self.warnings.contains(&warning) {
                self.warnings.push(warning);
            }
        }
        match response.error {
            Some(error) => Err(error),
            None => Ok(response),
        }
    }

    /// Returns true if the workflow cannot go on after `error`, even if its step was optional.
    pub fn ends_run(&self, error: &Error) -> bool {
        ends_run(error, Driver::Script, &self.engine.session, &self.deadline)
    }

    /// Ends the browser, and returns the result of the whole workflow.
    pub fn end(mut self, summary: Result<String>, report: WorkflowReport) -> Response {
        let mut call = Call::new(&mut self.engine.session, "run", &self.deadline);
        call.result.writes = self.writes;
        call.result.fields.warnings = self.warnings;
        call.result.fields.late_effects = self.late_effects;
        call.result.fields.workflow = Some(report);
        match summary {
            Ok(summary) => call.result.fields.summary = Some(summary),
            Err(error) => call.result.fail(error),
        }
        // A workflow that was refused leaves no file behind.
        let save = match call.result.code() {
            Some(Code::InvalidRequest) => Save::IfTruncated,
            _ => Save::Always,
        };
        call.shut_down();
        call.finish(save)
    }
}
