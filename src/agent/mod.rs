//! `browse agent`: a model calls tools until it says that the goal is met, or something stops it.
//!
//! [`turns`] holds the conversation with the model. It hands each tool call to [`tool_runner`],
//! which runs the call's steps if the [`guard`] admits them. The model's word is not proof, so the
//! caller's `--expect` steps decide whether the result is `verified`.

mod guard;
mod prompt;
mod terminal;
mod tool_runner;
mod turns;

use guard::Guard;
use serde_json::json;
use tool_runner::ToolRunner;
use turns::{TurnLoop, TurnOptions};

use crate::codegen::RecordOptions;
use crate::commands::{Effect, Secrets, Step, parse_list};
use crate::config::Settings;
use crate::engine::{AgentReport, AgentSession, Engine, Response};
use crate::error::{Error, Result};
use crate::page::Address;
use crate::security::{Mask, OriginPattern};
use crate::toolbox::{Ceiling, Toolbox};

#[derive(Debug, clap::Args)]
pub struct Agent {
    /// What the model is to do or find out
    goal: String,
    /// The page to start on
    #[arg(long)]
    url: Option<Address>,
    /// Fail after this many replies of the model
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    max_turns: u32,
    /// Show the model pictures: its screenshots, and the viewport after each turn in which it acted
    #[arg(long)]
    vision: bool,
    /// A step that checks the goal once the model says that it is done, such as 'expect text h1
    /// Thanks'. May be repeated
    #[arg(long, value_name = "STEP")]
    expect: Vec<String>,
    /// Do not stop for approval before controls that buy, pay, delete, send, submit or confirm.
    /// Your own --confirm rules still apply
    #[arg(long)]
    no_default_confirm: bool,
    /// Let the model enter secrets at this origin, host or *.host, besides the origin of --url. May
    /// be repeated
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',')]
    secret_origin: Vec<OriginPattern>,
    /// The tools to offer the model, named as for `browse mcp --tools`
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    tools: Vec<String>,
    #[command(flatten)]
    record: RecordOptions,
}

impl Agent {
    /// Runs the agent. Fails only if the request is refused before anything starts; any later
    /// failure is in the response.
    pub fn run(&self, mut settings: Settings, secrets: &Secrets, mask: Mask) -> Result<Response> {
        if self.goal.trim().is_empty() {
            return Err(Error::invalid("the goal is empty"));
        }
        let toolbox = Toolbox::choose(&self.tools)?;
        let checks = self.checks(secrets)?;
        let opening_steps = self.opening_steps(&settings)?;
        let mut guard = Guard::new(secrets, self.secret_origins());
        if !self.no_default_confirm {
            guard.require_default_approvals(&mut settings)?;
        }
        let options = TurnOptions {
            goal: &self.goal,
            max_turns: self.max_turns,
            vision: self.vision,
            starts_on_page: self.url.is_some() || settings.endpoint().is_some(),
        };
        let engine = Engine::long_lived(settings, mask).confined()?;
        let model = engine.model()?;
        let ceiling = Ceiling::new(engine.settings(), engine.output());
        let mut session = AgentSession::new(engine, opening_steps.iter().chain(&checks))?;
        session.picture_limits = self.vision.then(|| model.picture_limits());

        let mut runner = ToolRunner::new(session, toolbox, guard, ceiling);
        let mut turns = TurnLoop::new(&model, options);
        let mut answer = None;
        let outcome = runner.run_caller_steps(&opening_steps).and_then(|()| {
            answer = Some(turns.run(&mut runner)?);
            runner.run_caller_steps(&checks).map_err(|error| {
                error.context("the model said that it was done, but --expect failed")
            })
        });
        let report = AgentReport {
            answer,
            verified: outcome.is_ok() && !checks.is_empty(),
            turns: turns.count(),
            usage: json!(turns.usage()),
        };
        let warnings = Vec::from_iter(turns.warning().map(String::from));
        Ok(self.finish(runner, outcome, report, warnings))
    }

    /// Parses `--expect`. A step that cannot fail would verify nothing, so it is refused.
    fn checks(&self, secrets: &Secrets) -> Result<Vec<Step>> {
        let is_check = |step: &Step| !step.optional && step.traits().effect == Effect::Verifies;
        let mut checks = Vec::new();
        for text in &self.expect {
            let steps = parse_list(text, "--expect", secrets)?;
            if steps.is_empty() || !steps.iter().all(is_check) {
                let message = "--expect takes a step that fails when the goal is not met";
                return Err(Error::invalid(message).hint(
                    "Use `expect`, or `wait` with --text, --url or --download, as in \
                     --expect 'expect text h1 Thanks'.",
                ));
            }
            checks.extend(steps);
        }
        Ok(checks)
    }

    /// Returns the steps that `--url` and `--wait-for` stand for.
    fn opening_steps(&self, settings: &Settings) -> Result<Vec<Step>> {
        let Some(address) = &self.url else {
            return Ok(Vec::new());
        };
        let step = |command: &str, argument: &str| {
            Step::from_words(vec![command.into(), argument.into()], &Secrets::default())
        };
        let mut steps = vec![step("open", address.0.as_str())?];
        if let Some(target) = &settings.wait_for {
            steps.push(step("wait", target.as_str())?);
        }
        Ok(steps)
    }

    /// Returns the origins at which the model may enter secrets.
    fn secret_origins(&self) -> Vec<OriginPattern> {
        let mut origins = Vec::new();
        if let Some(address) = &self.url
            && address.0.origin().is_tuple()
            && let Ok(origin) = address.0.origin().ascii_serialization().parse()
        {
            origins.push(origin);
        }
        origins.extend_from_slice(&self.secret_origin);
        origins
    }

    /// Ends the browser, and returns the run's result.
    fn finish(
        &self,
        runner: ToolRunner<'_>,
        outcome: Result<()>,
        report: AgentReport,
        mut warnings: Vec<String>,
    ) -> Response {
        let session = runner.into_session();
        if outcome.is_ok()
            && !report.verified
            && let Some(origin) = session.login_origin()
        {
            warnings.push(format!(
                "The page shows a login form of {origin}, so the model may not have got past it"
            ));
        }
        let summary = if report.verified {
            "The goal is met, as --expect verified"
        } else {
            "The model says that the goal is met; nothing verified it"
        };
        session.end(
            outcome.map(|()| summary.into()),
            report,
            warnings,
            &self.record,
        )
    }
}
