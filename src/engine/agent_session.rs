//! An engine that a model drives step by step: one deadline, one transcript and one result for the whole run.

use serde_json::{Map, Value};

use super::{Engine, Response};
use crate::codegen::{RecordOptions, Transcript};
use crate::commands::Step;
use crate::deadline::Deadline;
use crate::error::Result;
use crate::model::Model;
use crate::page::{Format, Page, ScreenshotOptions, SecretEntryPolicy};
use crate::security::{Mask, PathAllowlist};

pub struct AgentSession {
    engine: Engine,
    pub deadline: Deadline,
    transcript: Option<Transcript>,
    writes: Vec<crate::page::SentRequest>,
}

impl Engine {
    /// The model that the settings name. Its key is masked from now on.
    pub fn model(&self) -> Result<Model> {
        self.settings.model.resolve(self.mask())
    }

    /// Call it on an engine that is kept and confined. `own` are the caller's steps, which the guardrails must allow.
    pub fn agent_session<'a>(
        self,
        own: impl IntoIterator<Item = &'a Step>,
    ) -> Result<AgentSession> {
        for step in own {
            self.settings.policy.check_command(&step.words)?;
        }
        if !self.settings.no_save {
            self.output.prepare()?;
        }
        Ok(AgentSession {
            deadline: self.call_deadline(),
            engine: self,
            transcript: Some(Transcript::default()),
            writes: Vec::new(),
        })
    }
}

impl AgentSession {
    pub fn mask(&self) -> &Mask {
        self.engine.mask()
    }

    pub fn allowlist(&self) -> &PathAllowlist {
        self.engine.allowlist()
    }

    /// Whether a browser died, or the time is up, so that no step can work any more.
    pub fn is_over(&self) -> bool {
        self.engine.has_lost_browser() || self.deadline.check().is_err()
    }

    /// Runs a step of the caller's own, which `--max-steps` does not count.
    pub fn run_own(&mut self, step: &Step) -> Response {
        let (taken, most) = (
            self.engine.steps_taken,
            self.engine.settings.policy.max_steps.take(),
        );
        let response = self.run(step, None, &[]);
        (
            self.engine.steps_taken,
            self.engine.settings.policy.max_steps,
        ) = (taken, most);
        response
    }

    /// Runs a step, and gives its own result. The controls in `approved` are so for this step alone.
    pub fn run(
        &mut self,
        step: &Step,
        typing: Option<SecretEntryPolicy>,
        approved: &[String],
    ) -> Response {
        let (engine, mut response) = (&mut self.engine, Response::new(step.name()));
        let (usual, mut own) = (engine.settings.clone(), engine.settings.clone());
        own.policy.typing = typing;
        own.policy.approve.extend_from_slice(approved);
        engine.update_settings(own);
        if let Err(error) = engine.run_chain(
            None,
            std::slice::from_ref(step),
            &self.deadline,
            &mut self.transcript,
            &mut response,
        ) {
            engine.fail(&mut response, error);
        }
        engine.end_call(&mut response);
        engine.update_settings(usual);
        self.writes.extend_from_slice(&response.writes);
        response.summary.clear();
        response.flatten();
        response.finish(&engine.settings, &engine.output, false)
    }

    /// Looks at the page without taking a step.
    fn peek<T>(&self, look: impl FnOnce(Page<'_>) -> Option<T>) -> Option<T> {
        let running = self
            .engine
            .running
            .as_ref()
            .filter(|running| running.tabs.has_tab())?;
        look(
            running
                .tabs
                .page(&self.deadline.step(self.engine.settings.timeout())),
        )
    }

    /// The viewport as the data: URL of a small JPEG, if there is a page and `screenshot` is allowed.
    pub fn picture(&self) -> Option<String> {
        self.engine
            .settings
            .policy
            .check_command(&["screenshot".into()])
            .ok()?;
        self.peek(|page| {
            page.capture()
                .compact_screenshot(&ScreenshotOptions::default())
                .ok()
        })
        .map(|picture| picture.data_url(Format::Jpeg))
    }

    /// The origin of a login form that the page shows.
    pub fn login_origin(&self) -> Option<String> {
        self.peek(|page| page.keyboard().login_origin())
    }

    /// Ends the browser, saves what `keep` asks for, and gives the result with these `fields`. `outcome` is its summary.
    pub fn end(
        self,
        outcome: Result<String>,
        fields: Map<String, Value>,
        warnings: Vec<String>,
        keep: &RecordOptions,
    ) -> Response {
        let Self {
            mut engine,
            deadline,
            transcript,
            writes,
        } = self;
        let (mut response, transcript) = (Response::new("agent"), transcript.unwrap_or_default());
        (response.writes, response.warnings) = (writes, warnings);
        fields
            .into_iter()
            .for_each(|(key, value)| response.set(&key, value));
        match outcome.and_then(|summary| {
            engine
                .add_url_and_title(&deadline, &mut response)
                .map(|()| summary)
        }) {
            Ok(summary) => response.summary = summary,
            Err(error) => {
                engine.fail(&mut response, error);
            }
        }
        let steps = transcript.steps();
        let started = !steps.is_empty();
        response.set("steps", steps.into());
        // The command line names these files, so they may be anywhere.
        let output = engine.output.restricted_to(PathAllowlist::default());
        let saved = if started {
            transcript.save(keep, &engine.settings, &output, &mut response)
        } else {
            Ok(())
        };
        response.add_ending(saved);
        engine.shut_down(&mut response);
        response.finish(&engine.settings, &engine.output, started)
    }
}
