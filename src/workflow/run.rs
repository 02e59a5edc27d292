//! Runs a workflow's steps, and collects their outputs.

use serde_json::{Map, Value, json};

use super::file::{Task, Workflow};
use super::template::{self, Source};
use crate::commands::{Secrets, Step};
use crate::deadline::Cancel;
use crate::engine::{Engine, Response, WindowOptions, WorkflowReport, WorkflowSession};
use crate::error::{Code, Error, Result};
use crate::page::Size;

/// What one run of a workflow needs besides an engine.
pub struct RunOptions<'a> {
    /// Which of the file's `workflows` to run. `None` means the first.
    pub name: Option<&'a str>,
    pub inputs: &'a Map<String, Value>,
    pub secrets: &'a Secrets,
    pub cancel: &'a Cancel,
    /// Called after each step, whether or not it succeeded.
    pub on_step: &'a mut dyn FnMut(FinishedStep<'_>),
}

/// A step that has just ended.
#[cfg_attr(not(feature = "serve"), expect(dead_code))]
pub struct FinishedStep<'a> {
    pub id: &'a str,
    /// The step's output, with secrets masked.
    pub output: &'a Value,
    pub failed: bool,
}

/// A workflow that is running.
struct Run<'a> {
    session: WorkflowSession,
    options: RunOptions<'a>,
    /// The output of each step so far, by its id.
    outputs: Map<String, Value>,
}

impl Workflow {
    /// Runs the workflow on a new long-lived engine, and returns once its browser has ended.
    pub fn run(&self, engine: Engine, options: RunOptions<'_>) -> Response {
        let mut run = Run {
            session: WorkflowSession::new(engine, options.cancel),
            options,
            outputs: Map::new(),
        };
        let summary = run.run_flow(self);
        let report = WorkflowReport {
            workflow: self.id.clone(),
            outputs: run.outputs,
        };
        run.session.end(summary, report)
    }
}

impl Run<'_> {
    /// Checks all the steps and then runs them. Returns the result's summary.
    fn run_flow(&mut self, workflow: &Workflow) -> Result<String> {
        workflow.check_inputs(self.options.name, self.options.inputs)?;
        let flow = workflow.flow(self.options.name)?;
        self.session.check_settings()?;
        for task in &flow.tasks {
            self.check(task).map_err(|error| in_task(task, error))?;
        }
        for task in &flow.tasks {
            self.run_and_record(task)
                .map_err(|error| in_task(task, error))?;
        }
        let count = flow.tasks.len();
        let plural = if count == 1 { "" } else { "s" };
        let name = if flow.name.is_empty() {
            &workflow.id
        } else {
            &flow.name
        };
        Ok(format!("Ran {count} step{plural} of {name}"))
    }

    /// Returns the value of a placeholder, if it has one yet.
    fn lookup(&self, name: &str) -> Option<Value> {
        match Source::of(name) {
            Source::Input => template::input(self.options.inputs, name).cloned(),
            Source::Output { id, path } => template::value_at(self.outputs.get(id)?, path).cloned(),
            Source::Secret => self.secret(name).ok().map(Into::into),
        }
    }

    fn secret(&self, name: &str) -> Result<String> {
        self.options.secrets.expand(&template::placeholder(name))
    }

    fn parse_step(&self, task: &Task) -> Result<Step> {
        let parse = || task.action.step(&|name| self.lookup(name));
        self.session.engine().allowlist().while_parsing(parse)
    }

    /// Finds what is wrong with a step before the browser starts, as far as that can be known.
    fn check(&self, task: &Task) -> Result<()> {
        for name in &task.placeholders {
            if Source::of(name) == Source::Secret {
                self.secret(name)?;
            }
        }
        let engine = self.session.engine();
        let asks_model = || task.action.asks_model(&|name| self.lookup(name));
        if !task.optional && engine.allowlist().while_parsing(asks_model) {
            engine.model()?;
        }
        // A bad value only makes an optional step fail, and no step has an output yet.
        let has_all_values = task
            .placeholders
            .iter()
            .all(|name| self.lookup(name).is_some());
        if !has_all_values || (task.optional && !task.placeholders.is_empty()) {
            return Ok(());
        }
        if task.action.is_launch() {
            task.action.window(&|name| self.lookup(name))?;
        } else {
            self.parse_step(task)?;
        }
        Ok(())
    }

    /// Runs a step and records its output. Fails if the run cannot go on.
    fn run_and_record(&mut self, task: &Task) -> Result<()> {
        let error = match self.run_task(task) {
            Ok(output) => {
                self.record(task, Ok(output));
                return Ok(());
            }
            Err(error) => error,
        };
        let failure = json!({"success": false, "error": error.message, "code": error.code});
        if !task.optional || self.session.ends_run(&error) {
            self.record(task, Err(failure));
            return Err(error);
        }
        self.record(task, task.default.clone().ok_or(failure));
        self.session
            .warn(format!("The optional step {:?} failed: {error}", task.id));
        Ok(())
    }

    /// Masks a step's output, reports it, and keeps it. `Err` holds one that describes a failure.
    fn record(&mut self, task: &Task, output: Result<Value, Value>) {
        let failed = output.is_err();
        let (Ok(mut output) | Err(mut output)) = output;
        self.session.engine().mask().json(&mut output);
        (self.options.on_step)(FinishedStep {
            id: &task.id,
            output: &output,
            failed,
        });
        self.outputs.insert(task.id.clone(), output);
    }

    /// Runs a step, and returns its output.
    fn run_task(&mut self, task: &Task) -> Result<Value> {
        let step = self.prepare(task).map_err(|mut error| {
            // `INVALID_REQUEST` promises that nothing ran, but earlier steps have.
            if error.code == Code::InvalidRequest {
                error.code = Code::ActionFailed;
            }
            error
        })?;
        let response = self.session.run(step.as_ref())?;
        Ok(task.action.output(&response))
    }

    /// Returns the step to run for a task. `None` means that it only starts the browser.
    fn prepare(&mut self, task: &Task) -> Result<Option<Step>> {
        if !task.action.is_launch() {
            return self.parse_step(task).map(Some);
        }
        let window = task.action.window(&|name| self.lookup(name))?;
        if !self.session.engine().has_browser() {
            self.set_window(window);
            return Ok(None);
        }
        // The browser is running already, so only its viewport can change.
        let Some(Size { width, height }) = window.viewport else {
            return Ok(None);
        };
        Step::from_line(
            &format!("set viewport {width} {height}"),
            self.options.secrets,
        )
        .map(Some)
    }

    fn set_window(&mut self, mut window: WindowOptions) {
        if window.headed && crate::profile::check_display().is_err() {
            self.session
                .warn("There is no display, so the browser is headless".into());
            window.headed = false;
        }
        self.session.set_window(window);
    }
}

/// Names the step in which an error arose.
fn in_task(task: &Task, error: Error) -> Error {
    error
        .context(format_args!("step {:?}", task.id))
        .with_step(task.id.as_str())
}
