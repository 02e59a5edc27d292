//! Runs a workflow's steps, and gathers their outputs.

use serde_json::{Map, Value, json};

use super::action::Lookup;
use super::file::{Task, Workflow};
use super::template;
use super::template::Name;
use crate::commands::{Secrets, Step};
use crate::config::SnapshotPlace;
use crate::deadline::Cancel;
use crate::engine::{Engine, Extras, Response, Tally};
use crate::error::{Code, Error, Result};
use crate::files::whole_number;
use crate::page::Size;

pub struct Run<'a> {
    /// Which of the file's `workflows`, if not the first.
    pub name: Option<&'a str>,
    pub inputs: &'a Map<String, Value>,
    pub secrets: &'a Secrets,
    pub cancel: &'a Cancel,
    /// Called after each step with its id and its masked output.
    pub on_step: &'a mut dyn FnMut(&str, &Value),
}

struct Runner<'a> {
    engine: Engine,
    run: Run<'a>,
    outputs: Map<String, Value>,
    tally: Tally,
}

impl Workflow {
    /// Blocks. `engine` is a fresh kept one, whose browser has ended when this returns.
    pub fn run(&self, mut engine: Engine, run: Run<'_>) -> Response {
        // A later step may need all of an output.
        engine.adjust(|settings| {
            (settings.max_chars, settings.snapshots) = (0, SnapshotPlace::Stdout)
        });
        engine.start_overall_deadline();
        let mut runner = Runner {
            engine,
            run,
            outputs: Map::new(),
            tally: Tally::default(),
        };
        let flow = self
            .check_inputs(runner.run.name, runner.run.inputs)
            .and_then(|()| self.flow(runner.run.name));
        let ran = flow.and_then(|(name, tasks)| {
            runner
                .check(tasks)
                .and_then(|()| runner.run_all(tasks))
                .map(|()| (name, tasks.len()))
        });
        let summary = ran.map(|(name, count)| {
            format!(
                "Ran {count} step{} of {}",
                if count == 1 { "" } else { "s" },
                if name.is_empty() { &self.id } else { name }
            )
        });
        runner.engine.finish_run(
            "run",
            summary,
            json!({"workflow": self.id, "outputs": runner.outputs}),
            runner.tally,
        )
    }
}

impl Runner<'_> {
    fn lookup(&self, name: &str) -> Option<Value> {
        match Name::of(name) {
            Name::Input => template::input(self.run.inputs, name).cloned(),
            Name::Output { id, path } => template::follow(self.outputs.get(id)?, path).cloned(),
            Name::Secret => self
                .run
                .secrets
                .expand(&format!("{{{{{name}}}}}"))
                .ok()
                .map(Into::into),
        }
    }

    fn step(&self, task: &Task) -> Result<Step> {
        self.engine
            .allowlist()
            .while_parsing(|| task.action.step(&task.defaults, &|name| self.lookup(name)))
    }

    /// Refuses, before the browser starts, each step that is wrong with what is known by then.
    fn check(&self, tasks: &[Task]) -> Result<()> {
        for task in tasks {
            let check = || {
                for secret in task
                    .names
                    .iter()
                    .filter(|name| matches!(Name::of(name), Name::Secret))
                {
                    self.run.secrets.expand(&format!("{{{{{secret}}}}}"))?;
                }
                if task.action.asks_model() && !task.optional {
                    self.engine.model()?;
                }
                match task
                    .names
                    .iter()
                    .all(|name| !task.optional && self.lookup(name).is_some())
                {
                    true if task.action.is_launch() => {
                        window(task, &|name| self.lookup(name)).map(drop)
                    }
                    true => self.step(task).map(drop),
                    false => Ok(()),
                }
            };
            check().map_err(|error| at(task, error))?;
        }
        Ok(())
    }

    fn run_all(&mut self, tasks: &[Task]) -> Result<()> {
        for task in tasks {
            let outcome = self.run_task(task);
            let fatal = |error: &Error| {
                let ends_all = [
                    Code::PolicyDenied,
                    Code::ApprovalRequired,
                    Code::BudgetExhausted,
                    Code::Interrupted,
                ]
                .contains(&error.code);
                !task.optional
                    || ends_all
                    || !self.engine.has_time()
                    || self.engine.has_lost_browser()
            };
            let mut output = match (&outcome, &task.default) {
                (Ok(output), _) => output.clone(),
                (Err(error), Some(default)) if !fatal(error) => default.clone(),
                (Err(error), _) => {
                    json!({"success": false, "error": error.message, "code": error.code})
                }
            };
            self.engine.mask().json(&mut output);
            (self.run.on_step)(&task.id, &output);
            self.outputs.insert(task.id.clone(), output);
            match outcome {
                Err(error) if fatal(&error) => return Err(at(task, error)),
                Err(error) => self
                    .tally
                    .warnings
                    .push(format!("The optional step {:?} failed: {error}", task.id)),
                Ok(_) => {}
            }
        }
        Ok(())
    }

    fn run_task(&mut self, task: &Task) -> Result<Value> {
        let step = if task.action.is_launch() {
            self.launch(task)
        } else {
            self.step(task).map(Some)
        };
        // The run has begun, so this is no longer a wrong request.
        let step = step.map_err(|error| {
            if error.code == Code::InvalidRequest {
                Error {
                    code: Code::ActionFailed,
                    ..error
                }
            } else {
                error
            }
        })?;
        let response =
            self.engine
                .run_single_step(step.as_ref(), Extras::default(), self.run.cancel);
        self.tally
            .add(response)
            .map(|result| task.action.output(&result))
    }

    /// Sets what the browser is started with. One that is running gets a step instead.
    fn launch(&mut self, task: &Task) -> Result<Option<Step>> {
        let (headed, viewport) = window(task, &|name| self.lookup(name))?;
        if self.engine.has_browser() {
            let resize = |Size { width, height }| {
                Step::from_line(&format!("set viewport {width} {height}"), self.run.secrets)
            };
            return viewport.map(resize).transpose();
        }
        let shown = headed && crate::profile::check_display().is_ok();
        self.tally.warnings.extend(
            (headed && !shown).then(|| "There is no display, so the browser is headless".into()),
        );
        self.engine.adjust(|settings| {
            (settings.headed, settings.viewport) =
                (settings.headed || shown, viewport.or(settings.viewport))
        });
        Ok(None)
    }
}

/// Whether a `launch` wants a window, and its viewport.
fn window(task: &Task, lookup: Lookup<'_>) -> Result<(bool, Option<Size>)> {
    let setting = |key| task.action.setting(key, &task.defaults, lookup);
    let side = |size: &Value, key| whole_number(&size[key]).unwrap_or(0);
    let size = |given: Value| {
        given
            .as_str()
            .map_or_else(
                || format!("{}x{}", side(&given, "width"), side(&given, "height")),
                Into::into,
            )
            .parse()
    };
    let viewport = setting("viewport")?
        .map(size)
        .transpose()
        .map_err(|cause: String| Error::invalid(format!("\"viewport\": {cause}")))?;
    Ok((
        setting("headless")?.is_some_and(|headless| headless == false || headless == "false"),
        viewport,
    ))
}

fn at(task: &Task, error: Error) -> Error {
    error
        .context(format_args!("step {:?}", task.id))
        .with_step(task.id.as_str())
}
