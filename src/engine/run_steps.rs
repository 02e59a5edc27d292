//! Runs steps. `execute`, sessions, MCP, workflows and the agent all come through `run_steps`.

use std::time::Duration;

use super::call::Call;
use super::ends_run::{Driver, ends_run};
use super::result::{StepResult, ValueKind};
use super::result_builder::path_text;
use super::step_source::StepSource;
use crate::codegen::{StepFacts, Transcript};
use crate::commands::{Outcome, OutputKind, Step, StepValue, Traits, WaitFor};
use crate::deadline::{Deadline, limit};
use crate::error::{Code, Error, Result};
use crate::model::PictureLimits;
use crate::page::{Address, Detail, Locators, Page, Tabs, Target};

/// How long the page may take over the release of what a failed list left down.
const RELEASE_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Default)]
pub struct RunOptions<'a> {
    /// The URL to open before the first step.
    pub start: Option<&'a Address>,
    /// Where to record the steps that ran.
    pub transcript: Option<&'a mut Transcript>,
    /// The steps do not count towards `--max-steps`.
    pub is_exempt_from_budget: bool,
    /// The limits of the model that is shown the steps' pictures.
    pub picture_limits: Option<PictureLimits>,
    /// Called with each step's index as it begins.
    pub on_step: Option<&'a dyn Fn(usize)>,
}

/// How a list of steps ended. In both cases, a step's failure is in the call's result.
#[derive(PartialEq)]
pub enum Ending {
    /// Every step was tried.
    Completed,
    Stopped,
}

/// Runs the `execute` operation, and saves the files of `--record` and `--codegen`.
pub fn execute(call: &mut Call<'_>, start: Option<&Address>, source: &StepSource) -> Result<()> {
    let mut transcript = source.record.transcript(start);
    let options = RunOptions {
        start,
        transcript: transcript.as_mut(),
        ..RunOptions::default()
    };
    let ran = run_and_report(call, &source.steps, options);
    // The steps before a failure are worth keeping too.
    if let Some(transcript) = &transcript
        && (ran.is_ok() || call.result.has_successful_step())
    {
        let output = call.session.output().clone();
        return ran.and(call.save_transcript(transcript, &source.record, &output));
    }
    ran
}

/// Runs steps and, if the list ran to its end, adds the summary and where the tab is.
pub fn run_and_report(call: &mut Call<'_>, steps: &[Step], options: RunOptions<'_>) -> Result<()> {
    if run_steps(call, steps, options)? == Ending::Stopped {
        return Ok(());
    }
    let plural = if steps.len() == 1 { "" } else { "s" };
    call.result.fields.summary = Some(format!("Executed {} step{plural}", steps.len()));
    call.add_url_and_title()
        .map_err(|error| call.result.blame_last_step(error))
}

/// Runs steps in order, and lets the last action finish. With no URL and no steps, it only starts
/// the browser. After `Ending::Completed`, `Call::add_url_and_title` must follow.
pub fn run_steps(call: &mut Call<'_>, steps: &[Step], options: RunOptions<'_>) -> Result<Ending> {
    let tabs = call.session.tabs();
    let held = tabs.map(|tabs| tabs.page(call.deadline).mouse().held_input());
    let ending = run_in_order(call, steps, options);
    if !matches!(ending, Ok(Ending::Completed))
        && let Some(tabs) = call.session.tabs()
    {
        let deadline = Deadline::cleanup(RELEASE_TIMEOUT);
        let mouse = tabs.page(&deadline).mouse();
        if mouse.release_since(&held.unwrap_or_default()) {
            call.result
                .warn("The keys and the mouse button that these steps had left down were released");
        }
    }
    ending
}

fn run_in_order(
    call: &mut Call<'_>,
    steps: &[Step],
    mut options: RunOptions<'_>,
) -> Result<Ending> {
    prepare(call, steps, &mut options)?;
    for (index, step) in steps.iter().enumerate() {
        if let Some(live_view) = call.session.live_view() {
            live_view.begin(&step.outline());
        }
        if let Some(on_step) = options.on_step {
            on_step(index);
        }
        let outcome = run_step(call, step, index, &options);
        if let Some(live_view) = call.session.live_view() {
            live_view.end(outcome.as_ref().err().map(|error| error.code));
        }
        if let Some(transcript) = &mut options.transcript
            && (outcome.is_ok() || step.optional)
        {
            let facts = StepFacts {
                has_frames: call.session.tabs().is_some_and(Tabs::has_frames),
                ..StepFacts::of(outcome.as_ref().ok())
            };
            transcript.add(step, take_locators(call, step, &steps[index..]), facts);
        }

        let error = match outcome {
            Ok(outcome) => {
                add_success(call, step, outcome);
                continue;
            }
            Err(error) => explain_egress_failure(call, error),
        };
        add_failure(call, step, &error);
        let is_fatal = ends_run(&error, Driver::Script, call.session, call.deadline);
        if step.optional && !is_fatal {
            continue;
        }
        call.fail(error.with_step(index));
        if is_fatal || !step.traits().continues_after_failure() {
            // A file that was already downloading is not lost to a later step's failure.
            let _ = call.finish_downloads();
            return Ok(Ending::Stopped);
        }
    }
    call.settle()
        .map_err(|error| call.result.blame_last_step(error))?;
    Ok(Ending::Completed)
}

/// Works out what the steps need of the browser, and opens the call's URL.
fn prepare(call: &mut Call<'_>, steps: &[Step], options: &mut RunOptions<'_>) -> Result<()> {
    call.result.fields.results = Some(Vec::new());
    if steps.iter().any(|step| step.traits().question().is_some()) {
        // A model that is not set up is reported before any step has changed anything.
        call.session.model()?;
    }
    call.needs.reads_traffic = steps.iter().any(|step| step.traits().needs_request_log);
    call.needs.opens_page =
        options.start.is_some() || steps.first().is_some_and(|step| step.traits().opens_page());

    if let Some(address) = options.start {
        let visit = call.open(address)?;
        if let Some(transcript) = &mut options.transcript {
            transcript.starts_with_download = visit.file.is_some();
        }
    } else if steps.is_empty() {
        call.start_browser()?;
    }
    Ok(())
}

fn run_step(
    call: &mut Call<'_>,
    step: &Step,
    index: usize,
    options: &RunOptions<'_>,
) -> Result<Outcome> {
    let traits = step.traits();
    call.deadline.check()?;
    check_guardrails(call, step, options)?;
    if traits.wait == WaitFor::BrowserExit {
        return close_browser(call).map(Outcome::from);
    }
    check_page_is_open(call, &traits)?;
    // A failure here is reported at the end of the call, when the profile is saved again.
    let _ = call.session.save_profile();

    // A step's own timeout says how long its target is worth waiting for.
    let action_timeout = call
        .settings()
        .action_timeout()
        .filter(|_| step.timeout.is_none());
    let timeout = match (step.timeout, traits.wait) {
        (Some(millis), _) => limit(millis),
        (None, WaitFor::Navigation) => call.settings().navigation_timeout(),
        (None, WaitFor::Target) => call
            .settings()
            .timeout()
            .max(action_timeout.unwrap_or_default()),
        (None, _) => call.settings().timeout(),
    };
    let question = match traits.question() {
        Some(question) => Some((question, call.session.model()?)),
        None => None,
    };
    let call_deadline = call.deadline;
    let number = call.session.progress.first_step_number + index + 1;
    let tabs = call.start_browser_at(traits.address().filter(|_| traits.opens_page()))?;

    // The step's time starts here, so that it does not pay for the launch.
    let deadline = call_deadline.step(timeout.saturating_add(traits.duration()));
    let page = tabs
        .page(&deadline)
        .with_action_timeout(action_timeout)
        .with_picture_limits(options.picture_limits);
    tabs.enter_step(number);
    let detail: Option<Detail> = options
        .transcript
        .as_ref()
        .map(|transcript| transcript.detail);
    tabs.note_locators(detail);
    if detail.is_some() {
        note_refs(page, step);
    }

    for name in step.secret_paths() {
        page.output().mask().never_keep(name);
    }
    page.recordings().step_began(&step.label());
    let outcome = wait_until_ready(tabs, page, traits.wait)
        .and_then(|()| step.run(page))
        .and_then(|outcome| match question {
            Some((question, model)) => {
                let timeout = step.timeout.map_or(model.timeout, limit);
                question.ask(outcome, &model, &call_deadline.step(timeout))
            }
            None => Ok(outcome),
        });
    page.recordings().step_ended(outcome.as_ref().err());
    outcome
}

/// Refuses a step that a guardrail forbids, and otherwise counts it towards `--max-steps`.
fn check_guardrails(call: &mut Call<'_>, step: &Step, options: &RunOptions<'_>) -> Result<()> {
    let policy = &call.settings().policy;
    if !options.is_exempt_from_budget {
        policy.check_budget(call.session.progress.steps_taken)?;
    }
    policy.check_step(step)?;
    if let Some(address) = step.traits().address() {
        call.session.output().allowlist().check_url(&address.0)?;
    }
    if !options.is_exempt_from_budget {
        call.session.progress.steps_taken += 1;
    }
    Ok(())
}

/// Runs `close`. The browser ends even if the last action fails to finish.
fn close_browser(call: &mut Call<'_>) -> Result<()> {
    let settled = call.settle().and_then(|()| call.add_url_and_title());
    call.session.progress.is_closed = true;
    call.end_browser().and(settled)
}

/// Refuses a step that would run on the blank page that a browser starts with. That page would
/// answer as if it were the one that the caller means.
fn check_page_is_open(call: &mut Call<'_>, traits: &Traits<'_>) -> Result<()> {
    let progress = &mut call.session.progress;
    if progress.is_closed && traits.address().is_some() {
        progress.is_closed = false;
        call.result.fields.title = None;
    }
    let uses_page = matches!(traits.wait, WaitFor::Target | WaitFor::SettledPage);
    if progress.is_closed && uses_page {
        return Err(
            Error::new(Code::ActionFailed, "the browser has been closed")
                .hint("After `close`, use `open` first."),
        );
    }

    let needs_page = uses_page || traits.wait == WaitFor::Condition;
    if progress.awaits_first_page && needs_page && is_on_blank_page(call) {
        return Err(Error::new(Code::ActionFailed, "no page is open").hint("Use `open` first."));
    }
    Ok(())
}

fn is_on_blank_page(call: &Call<'_>) -> bool {
    let Some(tabs) = call.session.tabs() else {
        return true;
    };
    let url = tabs.page(call.deadline).navigation().last_url();
    url.is_empty() || url == "about:blank"
}

/// Waits for what the step's command needs before it runs.
fn wait_until_ready(tabs: &Tabs, page: Page<'_>, wait: WaitFor) -> Result<()> {
    match wait {
        WaitFor::SettledPage => {
            page.navigation().settle_before_read()?;
            page.navigation().check_status()?;
            page.navigation().check_arrived()
        }
        WaitFor::SettledIfAnyTab if tabs.has_tab() => {
            page.navigation().settle()?;
            page.navigation().check_status()
        }
        _ => page.navigation().check_status(),
    }
}

/// Looks up what the refs in a step's targets stand for, so that the transcript can name them.
fn note_refs(page: Page<'_>, step: &Step) {
    let is_action = step.traits().wait == WaitFor::Target;
    for target in step.targets() {
        // An action notes its whole target by itself.
        if !(is_action && is_bare_ref(&target)) {
            page.targets().note_ref(&target);
        }
    }
}

fn is_bare_ref(target: &Target) -> bool {
    target
        .leading_ref()
        .is_some_and(|head| head.as_str() == target.as_str())
}

/// Returns what the step's targets stood for. After a step that hands out refs, it also returns
/// those that `later` steps only read, because such an element may be gone by then.
fn take_locators(call: &Call<'_>, step: &Step, later: &[Step]) -> Locators {
    let Some(tabs) = call.session.tabs() else {
        return Locators::new();
    };
    if matches!(
        step.traits().output,
        OutputKind::Snapshot | OutputKind::Image
    ) {
        let deadline = call.step_deadline();
        let readers = later.iter().filter(|step| step.traits().is_read_only());
        for target in readers.flat_map(Step::targets) {
            tabs.page(&deadline).targets().note_ref(&target);
        }
    }
    tabs.take_locators()
}

/// Replaces a navigation error with the egress proxy's own reason, if it has one. To the browser,
/// everything that the proxy refused or could not reach is the same failure.
fn explain_egress_failure(call: &Call<'_>, error: Error) -> Error {
    if error.code == Code::NavigationFailed
        && let Some(proxy) = call.session.egress_proxy()
        && let Some(tabs) = call.session.tabs()
    {
        let url = tabs.page(call.deadline).navigation().last_url();
        return proxy.failure_of(&url).unwrap_or(error);
    }
    error
}

fn add_success(call: &mut Call<'_>, step: &Step, mut outcome: Outcome) {
    // A URL that turned out to be a download has opened no page.
    if step.traits().address().is_some() && outcome.file.is_none() {
        call.session.progress.awaits_first_page = false;
    }
    if call.settings().policy.confined
        && let StepValue::Screenshot(picture) = &mut outcome.value
    {
        call.result.pictures.extend(picture.bytes.take());
    }
    let value_kind = match &outcome.value {
        StepValue::Text(_) => ValueKind::Text,
        StepValue::Snapshot(_) => ValueKind::Snapshot,
        StepValue::Screenshot(_) if outcome.file.is_some() => ValueKind::SavedPicture,
        StepValue::Screenshot(_) => ValueKind::InlinePicture,
        StepValue::Analysis(_) => ValueKind::Analysis,
        _ => ValueKind::Data,
    };
    call.result.add_step(StepResult {
        cmd: step.name().into(),
        success: true,
        id: step.id.clone(),
        file: outcome.file.as_deref().map(path_text),
        value: outcome.value.to_json(),
        value_kind,
        ..StepResult::default()
    });
}

fn add_failure(call: &mut Call<'_>, step: &Step, error: &Error) {
    let mut result = StepResult {
        cmd: step.name().into(),
        id: step.id.clone(),
        ..StepResult::default()
    };
    result.set_error(error);
    if step.optional {
        result.value.clone_from(&step.default);
    }
    call.result.add_step(result);
}
