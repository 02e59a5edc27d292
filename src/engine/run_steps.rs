//! `execute`: a list of steps in one browser.

use super::{Engine, Response, RunningBrowser, StepSource};
use crate::codegen::{StepFacts, Transcript};
use crate::commands::{Kind, Outcome, Step};
use crate::deadline::{Deadline, limit};
use crate::error::{Code, Error, Result};
use crate::page::{Address, Detail, Locators, Target};

impl Engine {
    pub(super) fn execute(
        &mut self,
        start: Option<&Address>,
        source: &StepSource,
        deadline: &Deadline,
        response: &mut Response,
    ) -> Result<()> {
        let mut transcript = source.keep.transcript(start);
        let ran = self.run_chain(start, &source.steps, deadline, &mut transcript, response);
        // The steps before a failure are worth keeping too.
        let saved = transcript
            .filter(|_| ran.is_ok() || response.has_successful_step())
            .map(|it| it.save(&source.keep, &self.settings, &self.output, response));
        ran.and(saved.unwrap_or(Ok(())))
    }

    pub(super) fn run_chain(
        &mut self,
        start: Option<&Address>,
        steps: &[Step],
        deadline: &Deadline,
        transcript: &mut Option<Transcript>,
        response: &mut Response,
    ) -> Result<()> {
        if self.run_steps(start, steps, deadline, transcript, response)? {
            response.summary = format!(
                "Executed {} step{}",
                steps.len(),
                if steps.len() == 1 { "" } else { "s" }
            );
            let ended = self
                .conclude(deadline)
                .and_then(|()| self.add_url_and_title(deadline, response));
            ended.map_err(|error| response.blame_last_step(error))?;
        }
        Ok(())
    }

    /// Gives whether the chain ran to its end. The failure of a step goes into the response.
    pub(super) fn run_steps(
        &mut self,
        start: Option<&Address>,
        steps: &[Step],
        deadline: &Deadline,
        transcript: &mut Option<Transcript>,
        response: &mut Response,
    ) -> Result<bool> {
        response.expect_steps();
        if steps.iter().any(|step| step.handler.question().is_some()) {
            self.model()?;
        }
        self.reads_traffic = steps.iter().any(|step| step.handler.reads_traffic());
        self.opens_page =
            start.is_some() || steps.first().is_some_and(|step| step.name() == "open");
        if let Some(address) = start {
            let is_download = self.open(address, deadline)?.file.is_some();
            transcript
                .iter_mut()
                .for_each(|transcript| transcript.starts_with_download = is_download);
        } else if steps.is_empty() {
            self.tabs(deadline)?;
        }
        for step in steps {
            let index = response.step_count();
            self.live_view
                .iter()
                .for_each(|live_view| live_view.begin(&step.outline()));
            let outcome = self.run_step(
                step,
                index,
                deadline,
                transcript.as_ref().map(|it| it.detail),
                response,
            );
            self.live_view.iter().for_each(|live_view| {
                live_view.end(outcome.as_ref().err().map(|error| error.code))
            });
            if let Some(transcript) = transcript
                .as_mut()
                .filter(|_| outcome.is_ok() || step.optional)
            {
                let locators = self.locators(step, &steps[index..], deadline);
                let framed = self
                    .running
                    .as_ref()
                    .is_some_and(|running| running.tabs.has_frames());
                transcript.add(
                    step,
                    locators,
                    StepFacts::of(step, outcome.as_ref().ok(), framed),
                );
            }
            let error = match outcome {
                Ok(mut outcome) => {
                    self.awaits_page &= step.handler.address().is_none() || outcome.file.is_some();
                    response.pictures.extend(
                        outcome
                            .picture
                            .take()
                            .filter(|_| self.settings.policy.confined),
                    );
                    response.add_step(step, Ok(outcome));
                    continue;
                }
                Err(error) => self.explain_egress_failure(error, deadline),
            };
            response.add_step(step, Err(&error));
            let fatal = self.is_fatal(&error, step, deadline);
            if fatal || !step.optional {
                let error = response.at_step(index, error);
                self.fail(response, error);
            }
            if fatal || !(step.optional || matches!(step.handler.kind(), Kind::Wait | Kind::Close))
            {
                // What was already downloading is not lost to a later step's failure.
                let _ = self.running.as_ref().map(|running| {
                    running
                        .tabs
                        .page(deadline)
                        .downloads()
                        .finish_downloads(self.settings.timeout())
                });
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// What the step's targets stood for. After a snapshot, also the refs that later steps use: one may be gone by then.
    fn locators(&self, step: &Step, later: &[Step], call: &Deadline) -> Locators {
        let Some(RunningBrowser { tabs, .. }) = &self.running else {
            return Locators::new();
        };
        if step.name() == "snapshot" || step.name() == "screenshot" {
            let deadline = call.step(self.settings.timeout());
            later
                .iter()
                .filter(|step| matches!(step.name(), "wait" | "expect" | "is" | "get"))
                .flat_map(Step::targets)
                .for_each(|target| tabs.page(&deadline).targets().note_ref(&target));
        }
        tabs.take_locators()
    }

    /// Whether nothing can go on after this, be the step optional or a wait.
    fn is_fatal(&self, error: &Error, step: &Step, deadline: &Deadline) -> bool {
        let gone = self
            .running
            .as_ref()
            .map_or(step.handler.kind() != Kind::Close, |running| {
                !running.tabs.is_alive()
            });
        let guardrail = matches!(
            error.code,
            Code::PolicyDenied | Code::ApprovalRequired | Code::BudgetExhausted
        );
        gone || guardrail || error.code == Code::Interrupted || deadline.remaining().is_zero()
    }

    fn run_step(
        &mut self,
        step: &Step,
        index: usize,
        call: &Deadline,
        transcribed: Option<Detail>,
        response: &mut Response,
    ) -> Result<Outcome> {
        let kind = step.handler.kind();
        call.check()?;
        self.settings.policy.check_step(step, self.steps_taken)?;
        step.handler
            .address()
            .map(|address| self.allowlist().check_url(&address.0))
            .transpose()?;
        self.steps_taken += 1;
        if kind == Kind::Close {
            let concluded = self
                .conclude(call)
                .and_then(|()| self.add_url_and_title(call, response));
            self.closed = true;
            return self.end_browser(response).and(concluded).map(Into::into);
        }
        if self.closed && step.handler.address().is_some() {
            self.closed = false;
            response.unset("title");
        }
        // A fresh browser's blank page would answer as if it were the one that was closed.
        if self.closed && matches!(kind, Kind::Act | Kind::Read) {
            return Err(
                Error::new(Code::ActionFailed, "the browser has been closed")
                    .hint("After `close`, use `open` first."),
            );
        }
        self.check_opened(step, call)?;
        // A failure here shows at the end, where the profile is saved for good.
        let _ = self.running.as_mut().map(RunningBrowser::checkpoint);
        let usual = if kind == Kind::Navigate {
            self.settings.navigation_timeout()
        } else {
            self.settings.timeout()
        };
        let number = self.first_number + index + 1;
        let question = step
            .handler
            .question()
            .map(|question| self.model().map(|model| (question, model)))
            .transpose()?;
        let tabs = self.tabs_to_open(
            step.handler.address().filter(|_| step.name() == "open"),
            call,
        )?;
        let deadline = call.step(
            step.timeout
                .map_or(usual, limit)
                .saturating_add(step.handler.duration()),
        );
        tabs.enter_step(number);
        let page = tabs.page(&deadline);
        tabs.note_locators(transcribed);
        // An action notes its whole target by itself.
        let noted = |target: &Target| {
            kind == Kind::Act
                && target
                    .leading_ref()
                    .is_some_and(|head| head.as_str() == target.as_str())
        };
        step.targets()
            .filter(|target| transcribed.is_some() && !noted(target))
            .for_each(|target| page.targets().note_ref(&target));
        page.recordings().step_began(&step.label());
        let settled = match kind {
            Kind::Read => page.navigation().settle_before_read(),
            Kind::Inspect if tabs.has_tab() => page.navigation().settle(),
            _ => Ok(()),
        };
        let ready = settled
            .and_then(|()| page.navigation().check_status())
            .and_then(|()| {
                if kind == Kind::Read {
                    page.navigation().check_arrived()
                } else {
                    Ok(())
                }
            });
        let outcome =
            ready
                .and_then(|()| step.handler.run(page))
                .and_then(|seen| match &question {
                    Some((question, model)) => question.ask(
                        seen,
                        model,
                        &call.step(step.timeout.map_or(model.timeout, limit)),
                    ),
                    None => Ok(seen),
                });
        page.recordings().step_ended(outcome.as_ref().err());
        outcome
    }
}
