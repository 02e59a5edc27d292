//! The browser of `browse agent`. A model drives it step by step, under one deadline, and the
//! whole run has one transcript and one result.

use std::slice;

use super::browser_session::BrowserSession;
use super::call::Call;
use super::ends_run::{Driver, ends_run};
use super::long_lived::Engine;
use super::response::Response;
use super::result::AgentReport;
use super::result_builder::Save;
use super::run_steps::{RunOptions, run_and_report};
use crate::codegen::{RecordOptions, Transcript};
use crate::commands::Step;
use crate::deadline::Deadline;
use crate::error::{Error, Result};
use crate::model::{Image, PictureLimits};
use crate::page::{Format, Page, ScreenshotOptions, SecretEntryPolicy, SentRequest};
use crate::security::{Mask, PathAllowlist};

/// The JPEG quality of the pictures of the viewport.
const PICTURE_QUALITY: u32 = 70;

pub struct AgentSession {
    session: BrowserSession,
    pub deadline: Deadline,
    /// The limits of the model, if it is shown pictures.
    pub picture_limits: Option<PictureLimits>,
    transcript: Transcript,
    writes: Vec<SentRequest>,
}

/// Who chose a step.
enum Author<'a> {
    /// The person or program that started the agent, through `--url` or `--expect`.
    Caller,
    Model {
        typing: Option<SecretEntryPolicy>,
        approved: &'a [String],
    },
}

impl AgentSession {
    /// Takes over a confined engine. `own_steps` are the steps that the caller gave, which are
    /// checked against `--deny-command` before the model is asked anything.
    pub fn new<'a>(engine: Engine, own_steps: impl IntoIterator<Item = &'a Step>) -> Result<Self> {
        let session = engine.session;
        for step in own_steps {
            session.settings().policy.check_command(step.path())?;
        }
        if !session.settings().no_save {
            session.output().prepare()?;
        }
        Ok(Self {
            deadline: session.new_deadline(),
            session,
            picture_limits: None,
            transcript: Transcript::default(),
            writes: Vec::new(),
        })
    }

    pub fn mask(&self) -> &Mask {
        self.session.output().mask()
    }

    pub fn allowlist(&self) -> &PathAllowlist {
        self.session.output().allowlist()
    }

    /// Returns true if the model can do nothing about `error`, or must not get another try.
    pub fn ends_run(&self, error: &Error) -> bool {
        ends_run(error, Driver::Model, &self.session, &self.deadline)
    }

    /// Runs one of the caller's own steps, which `--max-steps` does not count.
    pub fn run_own(&mut self, step: &Step) -> Response {
        self.run_step(step, Author::Caller)
    }

    /// Runs one of the model's steps. `typing` and the `approved` controls hold for it alone.
    pub fn run(
        &mut self,
        step: &Step,
        typing: Option<SecretEntryPolicy>,
        approved: &[String],
    ) -> Response {
        self.run_step(step, Author::Model { typing, approved })
    }

    fn run_step(&mut self, step: &Step, author: Author<'_>) -> Response {
        let mut call = Call::new(&mut self.session, step.name(), &self.deadline);
        let options = RunOptions {
            transcript: Some(&mut self.transcript),
            is_exempt_from_budget: matches!(author, Author::Caller),
            picture_limits: self.picture_limits,
            ..RunOptions::default()
        };
        if let Author::Model { typing, approved } = author {
            let mut confirm = call.settings().policy.confirmations();
            confirm.typing = typing;
            confirm.approved.extend_from_slice(approved);
            call.override_confirmations(confirm);
        }
        if let Err(error) = run_and_report(&mut call, slice::from_ref(step), options) {
            call.fail(error);
        }
        call.leave_browser_running();
        self.writes.extend_from_slice(&call.result.writes);
        call.result.promote_single_step();
        call.finish(Save::IfTruncated)
    }

    /// Reads from the current page, if there is one, without taking a step.
    fn inspect<T>(&self, read: impl FnOnce(Page<'_>) -> Option<T>) -> Option<T> {
        let deadline = self.deadline.step(self.session.settings().timeout());
        read(self.session.tabs_with_page()?.page(&deadline))
    }

    /// Returns a picture of the viewport, if there is a page and `screenshot` is allowed. If its
    /// points are not CSS pixels, it comes with a sentence on how to convert them.
    pub fn picture(&self) -> Option<(Image, Option<String>)> {
        self.session
            .settings()
            .policy
            .check_operation("screenshot")
            .ok()?;
        let options = ScreenshotOptions {
            quality: Some(PICTURE_QUALITY),
            ..ScreenshotOptions::default()
        };
        let picture = self.inspect(|page| {
            let capture = page.with_picture_limits(self.picture_limits).capture();
            capture.screenshot(&options, Format::Jpeg).ok()
        })?;
        let image = Image::from_jpeg_url(&picture.data_url(Format::Jpeg))?;
        Some((image, picture.coordinates_note()))
    }

    /// Returns the origin of the login form that the page shows, if it shows one.
    pub fn login_origin(&self) -> Option<String> {
        self.inspect(|page| page.keyboard().login_origin())
    }

    /// Ends the browser, saves the files that `record` asks for, and returns the run's result.
    pub fn end(
        mut self,
        summary: Result<String>,
        report: AgentReport,
        warnings: Vec<String>,
        record: &RecordOptions,
    ) -> Response {
        let mut call = Call::new(&mut self.session, "agent", &self.deadline);
        call.result.writes = self.writes;
        call.result.fields.warnings = warnings;
        call.result.fields.agent = Some(report);
        match summary.and_then(|summary| call.add_url_and_title().map(|()| summary)) {
            Ok(summary) => call.result.fields.summary = Some(summary),
            Err(error) => call.fail(error),
        }

        let steps = self.transcript.steps(call.session.output().mask());
        let mut save = Save::IfTruncated;
        if !steps.is_empty() {
            save = Save::Always;
            // The command line names these files, not the model, so they may be anywhere.
            let anywhere = call
                .session
                .output()
                .restricted_to(PathAllowlist::default());
            let saved = call.save_transcript(&self.transcript, record, &anywhere);
            call.result.add_cleanup(saved);
        }
        call.result.fields.steps = Some(steps);
        call.shut_down();
        call.finish(save)
    }
}
