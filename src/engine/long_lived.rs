//! A browser that serves many calls.

use std::fs;
use std::path::{Path, PathBuf};
use std::slice;
use std::sync::Arc;

use super::browser_session::{BrowserSession, Lifetime};
use super::call::Call;
use super::live_view::LiveView;
use super::manual_control::ManualControl;
use super::operations;
use super::request::Operation;
use super::response::Response;
use super::result_builder::{Save, path_text};
use super::run_steps::{Ending, RunOptions, run_and_report, run_steps};
use crate::codegen::Transcript;
use crate::commands::{Step, WaitFor};
use crate::config::Settings;
use crate::deadline::{Cancel, Deadline};
use crate::error::{Code, Error, Result};
use crate::files::Output;
use crate::model::Model;
use crate::page::WriteHook;
use crate::security::{EgressProxy, Mask, PathAllowlist, PrivateAddressRule};

/// What to add to the result of a single step.
#[derive(Clone, Copy, Default)]
pub struct Extras {
    /// The step's Playwright code.
    pub playwright: bool,
    /// A file that holds the page's snapshot after the step.
    pub snapshot_file: bool,
}

/// A browser that starts with the first step, and keeps running until `close` or `end`.
pub struct Engine {
    pub(super) session: BrowserSession,
}

impl Engine {
    /// Starts nothing yet. `mask` holds the caller's secrets.
    pub fn long_lived(settings: Settings, mask: Mask) -> Self {
        Self {
            session: BrowserSession::new(settings, mask, Lifetime::ManyCalls),
        }
    }

    /// Prepares the engine for a caller that has no shell, and so no claim to this machine's
    /// files. Steps may use only the output folder and `--allow-path`. Results name files by their
    /// whole path, and carry the pictures that were taken.
    pub fn confined(mut self) -> Result<Self> {
        self.session.confine()?;
        Ok(self)
    }

    /// Keeps the browser from loopback, private and link-local addresses, except the `allowed`.
    #[cfg_attr(not(feature = "serve"), expect(dead_code))]
    pub fn public_only(mut self, allowed: Vec<PrivateAddressRule>) -> Result<Self> {
        if allowed.contains(&PrivateAddressRule::All) {
            return Ok(self);
        }
        let settings = self.session.settings();
        if settings.proxy.is_some() || settings.endpoint().is_some() {
            return Err(Error::invalid(
                "with --proxy or --cdp, jobs cannot be kept from reaching private addresses",
            )
            .hint("Have the proxy block them, and put \"all\" in the config's allowPrivate."));
        }
        let proxy = EgressProxy::open(allowed, settings.policy.origins())?;
        self.session.set_egress_proxy(proxy);
        Ok(self)
    }

    /// Has `hook` called once, on another thread, before the first request that is not a read. If
    /// it returns false, no such request is sent.
    #[cfg_attr(not(feature = "serve"), expect(dead_code))]
    pub fn before_write(mut self, hook: Arc<dyn Fn() -> bool + Send + Sync>) -> Self {
        self.session.set_write_hook(WriteHook::new(hook));
        self
    }

    /// Shows the engine's tabs and steps to the viewers of `live_view`.
    pub fn shown_in(mut self, live_view: &LiveView) -> Self {
        self.session.set_live_view(live_view.clone());
        self
    }

    pub fn settings(&self) -> &Settings {
        self.session.settings()
    }

    pub fn output(&self) -> &Output {
        self.session.output()
    }

    pub fn mask(&self) -> &Mask {
        self.session.output().mask()
    }

    /// Returns the files that steps may use. Parse the caller's steps inside its `while_parsing`,
    /// or an error could reveal something about a file outside it.
    pub fn allowlist(&self) -> &PathAllowlist {
        self.session.output().allowlist()
    }

    /// Returns the model that the settings name, and adds its key to the mask.
    pub fn model(&self) -> Result<Model> {
        self.session.model()
    }

    /// Replaces the settings. Those that a browser is launched with apply from its next launch.
    pub fn update_settings(&mut self, settings: Settings) {
        self.session.update_settings(settings);
    }

    /// Returns true if a browser was started and not closed. It may have died since.
    pub fn has_browser(&self) -> bool {
        self.session.tabs().is_some()
    }

    pub fn has_lost_browser(&self) -> bool {
        self.session.has_lost_browser()
    }

    /// Runs an operation, on the current page if it has no URL.
    pub fn run_operation(&mut self, operation: &Operation, cancel: &Cancel) -> Response {
        let deadline = self.session.new_deadline().cancelled_by(cancel);
        let mut call = Call::new(&mut self.session, operation.name(), &deadline);
        let start = match operation {
            _ if operation.address().is_some() => Start::Afresh,
            Operation::Execute(execute) => Start::of(&execute.source.steps),
            _ => Start::OnCurrentPage,
        };
        let admitted = operations::check(call.session, operation)
            .and_then(|()| replace_dead_browser(&mut call, start));
        let save = if admitted.is_ok() && operation.saves_result() {
            Save::Always
        } else {
            Save::IfTruncated
        };
        serve(&mut call, admitted, |call| {
            operations::run(call, operation, operation.address())
        });
        call.finish(save)
    }

    /// Runs steps as `execute` does, but saves no result unless its text is cut. `on_step` is
    /// called with each step's index as it begins.
    #[cfg_attr(not(feature = "mcp"), expect(dead_code))]
    pub fn run_list(
        &mut self,
        steps: &[Step],
        cancel: &Cancel,
        on_step: &dyn Fn(usize),
    ) -> Response {
        let deadline = self.session.new_deadline().cancelled_by(cancel);
        let mut call = Call::new(&mut self.session, "execute", &deadline);
        let admitted = admit_steps(&mut call, Start::of(steps));
        let options = RunOptions {
            on_step: Some(on_step),
            ..RunOptions::default()
        };
        serve(&mut call, admitted, |call| {
            run_and_report(call, steps, options)
        });
        call.finish(Save::IfTruncated)
    }

    /// Runs one step, whose fields are at the top level of the result. Without a step it only
    /// starts the browser.
    pub fn run_single_step(
        &mut self,
        step: Option<&Step>,
        extras: Extras,
        cancel: &Cancel,
    ) -> Response {
        let deadline = self.session.new_deadline().cancelled_by(cancel);
        self.run_single_step_until(step, extras, &deadline)
    }

    pub(super) fn run_single_step_until(
        &mut self,
        step: Option<&Step>,
        extras: Extras,
        deadline: &Deadline,
    ) -> Response {
        let (name, start) = match step {
            Some(step) => (step.name(), Start::of(slice::from_ref(step))),
            None => ("open", Start::Afresh),
        };
        let mut call = Call::new(&mut self.session, name, deadline);
        let admitted = admit_steps(&mut call, start);
        serve(&mut call, admitted, |call| {
            run_with_extras(call, step, extras)
        });
        call.result.promote_single_step();
        call.finish(Save::IfTruncated)
    }

    /// Gives a person control of the browser.
    pub fn take_over(&self) -> Result<ManualControl<'_>> {
        ManualControl::begin(&self.session)
    }

    /// Saves the profile, which a person who had control may have logged in to.
    pub fn save_profile(&mut self) -> Result<()> {
        self.session.save_profile()
    }

    /// Saves the profile and any recordings, and ends the browser.
    pub fn end(&mut self, operation: &str, summary: String) -> Response {
        let deadline = self.session.new_deadline();
        let mut call = Call::new(&mut self.session, operation, &deadline);
        call.result.fields.summary = Some(summary);
        call.shut_down();
        call.finish(Save::IfTruncated)
    }
}

/// Whether a call depends on the page that earlier calls left.
#[derive(Clone, Copy, PartialEq)]
enum Start {
    Afresh,
    OnCurrentPage,
}

impl Start {
    fn of(steps: &[Step]) -> Self {
        match steps.first().map(Step::traits) {
            Some(traits) if traits.opens_page() || traits.wait == WaitFor::BrowserExit => {
                Self::Afresh
            }
            _ => Self::OnCurrentPage,
        }
    }
}

fn admit_steps(call: &mut Call<'_>, start: Start) -> Result<()> {
    call.session.check_settings()?;
    replace_dead_browser(call, start)
}

/// Makes way for a new browser if the last one has died. A new browser must not pass for the old
/// one, so a call that needs the current page is refused.
fn replace_dead_browser(call: &mut Call<'_>, start: Start) -> Result<()> {
    if !call.session.has_lost_browser() {
        return Ok(());
    }
    if start == Start::OnCurrentPage {
        return Err(Error::new(
            Code::BrowserCrashed,
            "the browser has exited, and its pages are gone",
        )
        .hint("It crashed, or was closed or killed. `open` starts another."));
    }
    call.result
        .warn("The last browser had exited, so its pages and refs are gone");
    call.session.forget_dead_browser();
    Ok(())
}

/// Does a call's work if it was admitted, records any failure, and leaves the browser running.
fn serve(
    call: &mut Call<'_>,
    admitted: Result<()>,
    work: impl FnOnce(&mut Call<'_>) -> Result<()>,
) {
    if let Err(refusal) = admitted {
        // The page had no part in a refusal, so it is not asked for a snapshot.
        call.result.fail(refusal);
    } else if let Err(error) = work(call) {
        call.fail(error);
    }
    call.leave_browser_running();
}

fn run_with_extras(call: &mut Call<'_>, step: Option<&Step>, extras: Extras) -> Result<()> {
    let mut transcript = extras.playwright.then(Transcript::for_code_only);
    let options = RunOptions {
        transcript: transcript.as_mut(),
        ..RunOptions::default()
    };
    if run_steps(call, step.map_or(&[], slice::from_ref), options)? == Ending::Stopped {
        return Ok(());
    }
    let mut waited = Ok(());
    if !call.result.has_failed() && step.is_none_or(|step| step.traits().opens_page()) {
        waited = call.wait_for_target();
    }
    let has_succeeded = waited.is_ok() && !call.result.has_failed();

    // The snapshot comes first because it also learns the URL and title, which saves a round trip.
    let mut snapshot_file = Ok(None);
    if has_succeeded && extras.snapshot_file && !call.settings().no_save {
        snapshot_file = save_snapshot(call);
    }
    call.add_url_and_title()
        .map_err(|error| call.result.blame_last_step(error))?;

    if has_succeeded {
        let mask = call.session.output().mask();
        call.result.fields.playwright = transcript.and_then(|it| it.last_code(mask));
    }
    match snapshot_file {
        Ok(file) => call.result.fields.snapshot_file = file.as_deref().map(path_text),
        Err(error) => call.result.warn(format!(
            "The step was done, but no snapshot was saved: {error}"
        )),
    }
    waited
}

/// Saves the page's snapshot, and returns its file. A page that has not changed keeps its file.
fn save_snapshot(call: &mut Call<'_>) -> Result<Option<PathBuf>> {
    let Some(tabs) = call.session.tabs_with_page() else {
        return Ok(None);
    };
    let text = tabs.page(&call.step_deadline()).snapshots().outline()? + "\n";
    let output = call.session.output();
    let is_current = |file: &Path| {
        file.parent() == Some(&call.settings().output_dir)
            && fs::read(file).is_ok_and(|saved| saved == output.mask().text(&text).as_bytes())
    };
    if !call
        .session
        .progress
        .snapshot_file
        .as_deref()
        .is_some_and(is_current)
    {
        let file = output.save_text(None, "snapshot", "txt", &text)?;
        call.session.progress.snapshot_file = Some(file);
    }
    Ok(call.session.progress.snapshot_file.clone())
}
