//! A browser that stays from call to call, for the ways in that serve many.

use std::path::PathBuf;
use std::time::Duration;

use serde_json::json;

use super::running_browser::RunningBrowser;
use super::{Engine, Operation, Response};
use crate::codegen::Transcript;
use crate::commands::{Kind, Step};
use crate::config::Settings;
use crate::deadline::{Cancel, Deadline};
use crate::error::{Code, Error, Result};
use crate::security::Mask;

/// How long the end waits for files that began to come between calls.
const LAST_DOWNLOADS: Duration = Duration::from_secs(5);

/// What the result of a lone step has besides its own fields, `url` and `title`.
#[derive(Clone, Copy, Default)]
pub struct Extras {
    pub playwright: bool,
    pub snapshot_file: bool,
}

impl Engine {
    /// An engine whose browser starts with the first step, and stays until `close` or `end`.
    pub fn long_lived(settings: Settings, mask: Mask) -> Self {
        Self {
            long_lived: true,
            ..Self::new(settings, mask)
        }
    }

    pub fn mask(&self) -> &Mask {
        self.output.mask()
    }

    /// Takes other settings for the next calls. Those that a browser is started with wait for the next one.
    pub fn update_settings(&mut self, mut settings: Settings) {
        settings.policy.confined |= self.settings.policy.confined;
        self.output = settings.output(self.output.mask().clone());
        if let Some(running) = &mut self.running {
            running
                .tabs
                .update_settings(settings.page_config(self.output.clone()));
        }
        self.settings = settings;
    }

    /// Whether a browser was started and not closed. It may have died since.
    pub fn has_browser(&self) -> bool {
        self.running.is_some()
    }

    pub fn has_lost_browser(&self) -> bool {
        self.running
            .as_ref()
            .is_some_and(|running| !running.tabs.is_alive())
    }

    /// Runs an operation, on the current page if it has no URL.
    pub fn run_operation(&mut self, operation: &Operation, cancel: &Cancel) -> Response {
        let (mut response, deadline) = (Response::new(operation.name()), self.begin_call(cancel));
        let steps = if let Operation::Execute(execute) = operation {
            &execute.source.steps[..]
        } else {
            &[]
        };
        let afresh = operation.address().is_some() || steps.first().is_some_and(needs_no_page);
        let checked = self.check(operation);
        let started = self.attempt(checked, afresh, &mut response, |engine, response| {
            engine.run(operation, operation.address(), &deadline, response)
        });
        self.end_call(&mut response);
        response.finish(
            &self.settings,
            &self.output,
            started && operation.saves_result(),
        )
    }

    /// Runs one step, and gives its own result. Without a step it only starts the browser.
    pub fn run_single_step(
        &mut self,
        step: Option<&Step>,
        extras: Extras,
        cancel: &Cancel,
    ) -> Response {
        let (mut response, deadline) = (
            Response::new(step.map_or("open", Step::name)),
            self.begin_call(cancel),
        );
        let mut transcript = extras.playwright.then(Transcript::for_code_only);
        let (checked, mut saved) = (self.check_settings(), None);
        self.attempt(
            checked,
            step.is_none_or(needs_no_page),
            &mut response,
            |engine, response| {
                if !engine.run_steps(
                    None,
                    step.map_or(&[][..], std::slice::from_ref),
                    &deadline,
                    &mut transcript,
                    response,
                )? {
                    return Ok(());
                }
                engine
                    .conclude(&deadline)
                    .map_err(|error| response.blame_last_step(error))?;
                let opened =
                    step.is_none_or(|step| step.name() == "open") && !response.has_failed();
                let awaited = if opened {
                    engine.await_wanted(&deadline)
                } else {
                    Ok(())
                };
                // It comes first because it also learns where the tab is.
                let wanted = extras.snapshot_file
                    && !engine.settings.no_save
                    && awaited.is_ok()
                    && !response.has_failed();
                saved = wanted.then(|| engine.save_snapshot(&deadline));
                engine
                    .add_url_and_title(&deadline, response)
                    .map_err(|error| response.blame_last_step(error))
                    .and(awaited)
            },
        );
        if !response.has_failed() {
            transcript
                .and_then(|it| it.last_code())
                .into_iter()
                .for_each(|code| response.set("playwright", code.into()));
            match saved {
                Some(Ok(Some(file))) => response.set("snapshot_file", json!(file)),
                Some(Err(error)) => response.warnings.push(format!(
                    "The step was done, but no snapshot was saved: {error}"
                )),
                _ => {}
            }
        }
        self.end_call(&mut response);
        response.summary.clear();
        response.flatten();
        response.finish(&self.settings, &self.output, false)
    }

    /// Runs steps as `execute` does, but saves no result unless its text is cut.
    pub fn run_list(&mut self, steps: &[Step], cancel: &Cancel) -> Response {
        let (mut response, deadline) = (Response::new("execute"), self.begin_call(cancel));
        let checked = self.check_settings();
        self.attempt(
            checked,
            steps.first().is_some_and(needs_no_page),
            &mut response,
            |engine, response| engine.run_chain(None, steps, &deadline, &mut None, response),
        );
        self.end_call(&mut response);
        response.finish(&self.settings, &self.output, false)
    }

    /// Saves the profile and any recordings, and ends the browser.
    pub fn end(&mut self, operation: &str, summary: String) -> Response {
        let mut response = Response::new(operation);
        response.summary = summary;
        self.shut_down(&mut response);
        response.finish(&self.settings, &self.output, false)
    }

    pub(super) fn shut_down(&mut self, response: &mut Response) {
        self.forget_dead_browser();
        let downloads = self.running.as_ref().map(|running| {
            running
                .tabs
                .page(&Deadline::cleanup(LAST_DOWNLOADS))
                .downloads()
                .finish_downloads(LAST_DOWNLOADS)
        });
        response
            .warnings
            .extend(downloads.and_then(Result::err).map(|error| error.message));
        let ended = self.end_browser(response);
        response.add_ending(ended);
    }

    fn begin_call(&mut self, cancel: &Cancel) -> Deadline {
        self.cancel = cancel.clone();
        self.call_deadline()
    }

    /// Does the work of a call that has passed its checks, and records any failure. Gives whether the work began.
    fn attempt(
        &mut self,
        checked: Result<()>,
        afresh: bool,
        response: &mut Response,
        work: impl FnOnce(&mut Self, &mut Response) -> Result<()>,
    ) -> bool {
        if let Err(refusal) = checked.and_then(|()| self.revive(afresh, response)) {
            response.fail(refusal);
            return false;
        }
        if let Err(error) = work(self, response) {
            self.fail(response, error);
        }
        true
    }

    pub(super) fn end_call(&mut self, response: &mut Response) {
        if let Some(running) = &self.running {
            self.take_notes(&running.tabs, response);
            running.tabs.end_call();
        }
        if let Some(Err(error)) = self
            .running
            .as_mut()
            .filter(|running| running.tabs.is_alive())
            .map(RunningBrowser::checkpoint)
        {
            response.warnings.push(error.message);
        }
        self.first_number += response.step_count() + 1;
    }

    fn forget_dead_browser(&mut self) {
        self.running.take_if(|running| !running.tabs.is_alive());
    }

    /// A fresh browser must not pass for the one that died, so only a call that begins `afresh` gets one.
    fn revive(&mut self, afresh: bool, response: &mut Response) -> Result<()> {
        if self.has_lost_browser() && !afresh {
            return Err(Error::new(
                Code::BrowserCrashed,
                "the browser has exited, and its pages are gone",
            )
            .hint("It crashed, or was closed or killed. `open` starts another."));
        }
        if self.has_lost_browser() {
            response
                .warnings
                .push("The last browser had exited, so its pages and refs are gone".into());
            self.forget_dead_browser();
        }
        Ok(())
    }

    /// A page that has not changed keeps its file.
    fn save_snapshot(&mut self, call: &Deadline) -> Result<Option<PathBuf>> {
        let Some(running) = self
            .running
            .as_mut()
            .filter(|running| running.tabs.has_tab())
        else {
            return Ok(None);
        };
        let text = running
            .tabs
            .page(&call.step(self.settings.timeout()))
            .snapshots()
            .outline()?
            + "\n";
        let is_current = |file: &PathBuf| {
            file.parent() == Some(&self.settings.output_dir)
                && std::fs::read(file)
                    .is_ok_and(|saved| saved == self.output.mask().text(&text).as_bytes())
        };
        if !running.snapshot_file.as_ref().is_some_and(is_current) {
            running.snapshot_file = Some(self.output.save_text(None, "snapshot", "txt", &text)?);
        }
        Ok(running.snapshot_file.clone())
    }
}

fn needs_no_page(step: &Step) -> bool {
    step.name() == "open" || step.handler.kind() == Kind::Close
}
