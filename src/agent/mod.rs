//! `browse agent`: a model works the toolbox until it says that the goal is met, or something stops it.

mod brief;
mod calls;
mod guard;
mod terminal;
mod turns;

use serde_json::json;

use crate::codegen::RecordOptions;
use crate::commands::{Secrets, Step, parse_list};
use crate::config::Settings;
use crate::engine::{Engine, Response};
use crate::error::{Error, Result};
use crate::page::Address;
use crate::security::Mask;
use crate::security::OriginPattern;
use crate::toolbox::Toolbox;
use guard::Guard;
use turns::Run;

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
    /// A check that decides success once the model says that it is done, as 'expect text h1 Thanks'. May be repeated
    #[arg(long, value_name = "STEP")]
    expect: Vec<String>,
    /// Do not stop for approval before controls that buy, pay, delete, send, submit or confirm. --confirm still holds
    #[arg(long)]
    no_default_confirm: bool,
    /// Let the model enter secrets at this origin, host or *.host, besides the origin of --url. May be repeated
    #[arg(long, value_name = "ORIGIN", value_delimiter = ',')]
    secret_origin: Vec<OriginPattern>,
    /// The tools to offer, as for mcp
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    tools: Vec<String>,
    #[command(flatten)]
    keep: RecordOptions,
}

impl Agent {
    /// An error is a refusal from before anything started.
    pub fn run(&self, mut settings: Settings, secrets: &Secrets, mask: Mask) -> Result<Response> {
        if self.goal.trim().is_empty() {
            return Err(Error::invalid("the goal is empty"));
        }
        let (toolbox, checks, opening) = (
            Toolbox::choose(&self.tools)?,
            self.checks(secrets)?,
            self.opening(&settings)?,
        );
        let guard = Guard::new(self, &mut settings, secrets)?;
        let has_page = self.url.is_some() || settings.endpoint().is_some();
        let engine = Engine::long_lived(settings, mask).confined()?;
        let model = engine.model()?;
        let browser = engine.agent_session(opening.iter().chain(&checks))?;
        let mut run = Run::new(self, browser, toolbox, guard);
        let outcome = run
            .run_own(&opening)
            .and_then(|()| run.converse(&model, has_page))
            .and_then(|()| {
                run.run_own(&checks).map_err(|error| {
                    error.context("the model said that it was done, but --expect failed")
                })
            });
        Ok(self.report(run, outcome))
    }

    fn checks(&self, secrets: &Secrets) -> Result<Vec<Step>> {
        let awaits_outcome = |step: &Step| {
            step.arguments.iter().any(|argument| {
                matches!(
                    argument.option.as_deref(),
                    Some("text" | "url" | "download")
                )
            })
        };
        let is_check = |step: &Step| {
            !step.optional
                && (step.name() == "expect" || (step.name() == "wait" && awaits_outcome(step)))
        };
        let parse = |text: &String| {
            match parse_list(text, "--expect", secrets)? {
            steps if !steps.is_empty() && steps.iter().all(is_check) => Ok(steps),
            _ => Err(Error::invalid("--expect takes a step that fails when the goal is not met")
                .hint("Use `expect`, or `wait` with --text, --url or --download, as in --expect 'expect text h1 Thanks'.")),
        }
        };
        self.expect
            .iter()
            .map(parse)
            .collect::<Result<Vec<_>>>()
            .map(|lists| lists.concat())
    }

    /// What `--url` and `--wait-for` stand for.
    fn opening(&self, settings: &Settings) -> Result<Vec<Step>> {
        let open = self.url.iter().map(|address| ["open", address.0.as_str()]);
        let wait = self
            .url
            .iter()
            .flat_map(|_| &settings.wait_for)
            .map(|target| ["wait", target.as_str()]);
        open.chain(wait)
            .map(|words| Step::from_words(words.map(Into::into).into(), &Secrets::default()))
            .collect()
    }

    fn report(&self, run: Run<'_>, outcome: Result<()>) -> Response {
        let verified = outcome.is_ok() && !self.expect.is_empty();
        let mut fields = serde_json::Map::from_iter(
            run.answer
                .map(|answer| ("answer".to_owned(), answer.into())),
        );
        fields.extend(
            [
                ("verified", json!(verified)),
                ("turns", json!(run.turns)),
                ("usage", json!(run.usage)),
            ]
            .map(|(key, value)| (key.into(), value)),
        );
        let doubt = (outcome.is_ok() && !verified)
            .then(|| run.browser.login_origin())
            .flatten();
        let warnings = doubt.map(|origin| {
            format!(
                "The page shows a login form of {origin}, so the model may not have got past it"
            )
        });
        let summary = if verified {
            "The goal is met, as --expect verified"
        } else {
            "The model says that the goal is met; nothing verified it"
        };
        run.browser.end(
            outcome.map(|()| summary.into()),
            fields,
            warnings.into_iter().collect(),
            &self.keep,
        )
    }
}
