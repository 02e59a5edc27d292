//! Runs the model's tool calls in the browser.
//!
//! The steps of a call run one at a time, so that each is guarded and approved by itself. A failure
//! usually goes back to the model, which may try another way. The methods here return an error only
//! for one that ends the run.

use serde_json::{Map, Value};

use super::guard::{AdmittedStep, Guard, denied, runs_script};
use super::terminal;
use crate::commands::{Secrets, Step, WaitFor};
use crate::deadline::Deadline;
use crate::engine::{AgentSession, Response};
use crate::error::{Cause, Error, Result};
use crate::model::Image;
use crate::toolbox::{Ceiling, LIST_TOOL, ToolOutput, Toolbox};

pub struct ToolRunner<'a> {
    session: AgentSession,
    toolbox: Toolbox,
    guard: Guard<'a>,
    ceiling: Ceiling,
    /// Whether the page may differ from the model's last picture of it.
    picture_is_stale: bool,
}

impl<'a> ToolRunner<'a> {
    pub fn new(
        session: AgentSession,
        toolbox: Toolbox,
        guard: Guard<'a>,
        ceiling: Ceiling,
    ) -> Self {
        Self {
            session,
            toolbox,
            guard,
            ceiling,
            picture_is_stale: false,
        }
    }

    pub fn into_session(self) -> AgentSession {
        self.session
    }

    pub fn toolbox(&self) -> &Toolbox {
        &self.toolbox
    }

    pub fn withheld_secrets(&self) -> Secrets {
        self.guard.withheld_secrets()
    }

    /// Returns the deadline of the whole run.
    pub fn deadline(&self) -> &Deadline {
        &self.session.deadline
    }

    /// Prints one line of progress, with secrets masked.
    pub fn show(&self, text: &str) {
        terminal::show(text, self.session.mask());
    }

    /// Runs steps that come from the command line, up to the first that fails. They are trusted, so
    /// the guard does not see them.
    pub fn run_caller_steps(&mut self, steps: &[Step]) -> Result<()> {
        for step in steps {
            let response = self.session.run_own(step);
            self.show_step(step, &response);
            if let Some(error) = response.error() {
                return Err(error.clone());
            }
        }
        Ok(())
    }

    /// Takes the snapshot that the model starts with.
    pub fn first_snapshot(&mut self) -> Result<ToolOutput> {
        let step = Step::from_line("snapshot", &Secrets::default())?;
        let response = self.session.run_own(&step);
        if let Some(error) = self.fatal_error(&response) {
            return Err(error);
        }
        self.picture_is_stale = true;
        let mut output = ToolOutput::new(response);
        output.limit(&self.ceiling);
        Ok(output)
    }

    /// Returns a picture of the viewport, if the page may have changed since the last one. It may
    /// come with a sentence on its scale.
    pub fn new_picture(&mut self) -> Option<(Image, Option<String>)> {
        if !std::mem::take(&mut self.picture_is_stale) {
            return None;
        }
        self.session.picture()
    }

    /// Returns the error to report if the page asks for a login that the model was not given.
    pub fn missing_login(&self) -> Option<Error> {
        self.guard.check_login(&self.session.login_origin()?).err()
    }

    /// Runs one tool call.
    pub fn call(&mut self, name: &str, arguments: &Map<String, Value>) -> Result<ToolOutput> {
        let mut output = self.run_call(name, arguments)?;
        output.limit(&self.ceiling);
        Ok(output)
    }

    fn run_call(&mut self, name: &str, arguments: &Map<String, Value>) -> Result<ToolOutput> {
        let steps = match self
            .session
            .allowlist()
            .while_parsing(|| self.admit(name, arguments))
        {
            Ok(steps) => steps,
            Err(error) => {
                self.show(&format!("  {name} was not run: {error}"));
                if self.session.ends_run(&error) {
                    return Err(error);
                }
                let response = Response::failure(name, error, self.session.mask());
                return Ok(ToolOutput::new(response));
            }
        };
        match &steps[..] {
            [step] if name != LIST_TOOL => self.run_step(step),
            steps => self.run_list(steps),
        }
    }

    /// Parses a call, and passes all of its steps through the guard before any of them runs.
    fn admit(&self, name: &str, arguments: &Map<String, Value>) -> Result<Vec<AdmittedStep>> {
        let steps = self
            .toolbox
            .parse_call(name, arguments, &self.withheld_secrets())?;
        steps.iter().map(|step| self.guard.admit(step)).collect()
    }

    fn run_list(&mut self, steps: &[AdmittedStep]) -> Result<ToolOutput> {
        let mut outputs = Vec::new();
        let mut success = true;
        for admitted in steps {
            let output = self.run_step(admitted)?;
            let failed = !output.success && !admitted.optional;
            outputs.push(output);
            if failed {
                success = false;
                if !admitted.step.traits().continues_after_failure() {
                    break;
                }
            }
        }
        Ok(ToolOutput::of_list(outputs, success))
    }

    /// Runs a step. If it needs approval and a person gives that, runs it again.
    fn run_step(&mut self, admitted: &AdmittedStep) -> Result<ToolOutput> {
        let step = &admitted.step;
        let traits = step.traits();
        let waits = matches!(traits.wait, WaitFor::Condition | WaitFor::Pause(_));
        self.picture_is_stale |= traits.changes_page() || waits;
        let mut approved = Vec::new();
        loop {
            let response = match self.check_now(step, &approved) {
                Ok(()) => self
                    .session
                    .run(step, admitted.secret_policy.clone(), &approved),
                Err(error) => Response::failure(step.name(), error, self.session.mask()),
            };
            self.show_step(step, &response);
            let Some(error) = self.fatal_error(&response) else {
                return Ok(ToolOutput::new(response));
            };
            let Some(Cause::NeedsApproval(control)) = error.cause.clone() else {
                return Err(error);
            };
            if approved.contains(&control) || !self.ask_approval(&control, step, &response)? {
                let name = shlex::try_quote(&control).unwrap_or("NAME".into());
                return Err(error.hint(format!(
                    "If the person you work for agrees, run it again with --approve {name}"
                )));
            }
            approved.push(control);
        }
    }

    /// Applies the rules whose outcome can change while a call runs.
    fn check_now(&self, step: &Step, approved: &[String]) -> Result<()> {
        if runs_script(step) && self.session.login_origin().is_some() {
            return Err(denied(
                "scripts are not allowed on a page with a login form",
                "Use the other steps.",
            ));
        }
        self.guard.check_dialog(step, approved)
    }

    fn ask_approval(&self, control: &str, step: &Step, refusal: &Response) -> Result<bool> {
        let action = match refusal.url() {
            Some(url) => format!("{} at {url}", step.outline()),
            None => step.outline(),
        };
        terminal::ask_approval(control, &action, self.session.mask(), self.deadline())
    }

    /// Returns a step's failure if it is one that ends the run.
    fn fatal_error(&self, response: &Response) -> Option<Error> {
        response
            .error()
            .filter(|error| self.session.ends_run(error))
            .cloned()
    }

    /// Prints how a step went, without the text that it entered.
    fn show_step(&self, step: &Step, response: &Response) {
        let outcome = response.error().map_or("ok", |error| &error.message);
        self.show(&format!("  {}: {outcome}", step.outline()));
    }
}
