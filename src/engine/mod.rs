//! Runs a request: starts the browser, runs the steps, and builds the result. Every way in ends here.

mod agent_session;
mod batch;
mod confined;
mod live_view;
mod long_lived;
mod manual_control;
mod operations;
mod overall_deadline;
mod profiles;
mod request;
mod response;
mod run_steps;
mod running_browser;
mod truncate;

use std::sync::Arc;
use std::time::Duration;

pub use agent_session::AgentSession;
pub use batch::Many;
pub use live_view::LiveView;
pub use long_lived::Extras;
pub use overall_deadline::Tally;
pub use request::{Operation, StepSource};
pub use response::Response;
use running_browser::{Pool, RunningBrowser};
use serde_json::json;

use crate::config::Settings;
use crate::deadline;
use crate::deadline::{Cancel, Deadline};
use crate::error::{Code, Error, Result};
use crate::files::Output;
use crate::page::{Address, Tabs, WriteHook};
use crate::profile::StorageState;
use crate::security::EgressProxy;
use crate::security::Mask;

/// How long a failed page gets to say what it holds.
const FAILURE_CONTEXT_TIMEOUT: Duration = Duration::from_secs(3);

/// How long the recordings that are still running get to be saved.
const RECORDING_TIME: Duration = Duration::from_secs(15);

pub struct Engine {
    settings: Settings,
    output: Output,
    /// `None` before the first step and after `close`.
    running: Option<RunningBrowser>,
    /// What `--state` named.
    state: Option<Arc<StorageState>>,
    /// Set for the pages of `--urls`, which each get a context and not a browser.
    pool: Option<Arc<Pool>>,
    /// A step of the call asks about requests.
    reads_traffic: bool,
    steps_taken: u64,
    /// A `close` has run, and no page has been opened since.
    closed: bool,
    /// The caller has yet to open a page, and is told so instead of being shown the blank one.
    awaits_page: bool,
    /// The call begins by opening a page, so a browser of someone else's keeps its tabs as they are.
    opens_page: bool,
    skip_ref_tracking: bool,
    /// The browser stays from call to call.
    long_lived: bool,
    /// The journal's number for the opening of this call's URL. Its steps count on from there.
    first_number: usize,
    /// Where viewers look on, if any can.
    live_view: Option<LiveView>,
    cancel: Cancel,
    /// The limit on all calls together, if there is one.
    overall_deadline: Option<Deadline>,
    /// Set where only public addresses may be reached.
    egress_proxy: Option<EgressProxy>,
    before_write: Option<WriteHook>,
}

impl Engine {
    /// `mask` holds the caller's secrets.
    pub fn new(settings: Settings, mask: Mask) -> Self {
        let output = settings.output(mask);
        if let Some(credentials) = settings
            .proxy
            .as_ref()
            .and_then(|proxy| proxy.credentials.as_ref())
        {
            output.mask().add_password(&credentials.password);
        }
        Self {
            settings,
            output,
            running: None,
            state: None,
            pool: None,
            reads_traffic: false,
            steps_taken: 0,
            closed: false,
            awaits_page: false,
            opens_page: false,
            skip_ref_tracking: false,
            long_lived: false,
            first_number: 0,
            live_view: None,
            cancel: Cancel::default(),
            overall_deadline: None,
            egress_proxy: None,
            before_write: None,
        }
    }

    /// Runs an operation in a browser of its own, which is gone when this returns.
    pub fn run_once(mut self, operation: &Operation) -> Response {
        let (deadline, address) = (
            self.call_deadline(),
            self.check(operation).map(|()| operation.address().cloned()),
        );
        self.run_page(
            operation,
            address,
            &deadline,
            Response::new(operation.name()),
        )
    }

    fn call_deadline(&self) -> Deadline {
        let own = || Deadline::call(deadline::limit(self.settings.deadline.unwrap_or(0)));
        self.overall_deadline
            .as_ref()
            .map_or_else(own, |overall_deadline| overall_deadline.step(Duration::MAX))
            .cancelled_by(&self.cancel)
    }

    /// Runs an operation at the address that checking it gave, and ends the browser or the context.
    fn run_page(
        mut self,
        operation: &Operation,
        address: Result<Option<Address>>,
        deadline: &Deadline,
        mut response: Response,
    ) -> Response {
        if let Err(error) = address
            .and_then(|address| self.run(operation, address.as_ref(), deadline, &mut response))
        {
            self.fail(&mut response, error);
        }
        let started = self.running.is_some() || response.has_successful_step();
        let ended = self.end_browser(&mut response);
        response.add_ending(ended);
        response.finish(
            &self.settings,
            &self.output,
            started && operation.saves_result(),
        )
    }

    /// Everything that can be refused before a browser starts.
    fn check(&mut self, operation: &Operation) -> Result<()> {
        operation.check(self.long_lived || self.settings.endpoint().is_some())?;
        self.check_settings()?;
        self.settings
            .policy
            .check_command(&[operation.name().into()])?;
        if matches!(operation, Operation::Screenshot(_))
            || (operation.saves_result() && !self.settings.no_save)
        {
            self.output.prepare()?;
        }
        Ok(())
    }

    fn check_settings(&mut self) -> Result<()> {
        self.settings.check()?;
        if self.state.is_none() {
            self.state = self
                .settings
                .state
                .as_ref()
                .map(|name| self.read_state(name))
                .transpose()?
                .map(Arc::new);
        }
        Ok(())
    }

    fn run(
        &mut self,
        operation: &Operation,
        address: Option<&Address>,
        deadline: &Deadline,
        response: &mut Response,
    ) -> Result<()> {
        deadline.check()?;
        self.opens_page = address.is_some();
        self.skip_ref_tracking =
            !self.long_lived && matches!(operation, Operation::Scrape(_) | Operation::Snapshot(_));
        match operation {
            Operation::Scrape(scrape) => self.scrape(scrape, address, deadline, response),
            Operation::Snapshot(snapshot) => self.snapshot(snapshot, address, deadline, response),
            Operation::Screenshot(screenshot) => {
                self.screenshot(screenshot, address, deadline, response)
            }
            Operation::Execute(execute) => {
                self.execute(address, &execute.source, deadline, response)
            }
            Operation::Profile(action) => self.profile(action, deadline, response),
        }
    }

    /// The browser's tabs. It is started if it is not running.
    fn tabs(&mut self, deadline: &Deadline) -> Result<&Tabs> {
        self.tabs_to_open(None, deadline)
    }

    /// With an address, the caller must open that next: a browser that starts now may have no tab until then.
    fn tabs_to_open(&mut self, address: Option<&Address>, deadline: &Deadline) -> Result<&Tabs> {
        let running = match self.running.take() {
            Some(running) => running,
            None => RunningBrowser::start(self, address, deadline)?,
        };
        self.live_view
            .iter()
            .for_each(|live_view| live_view.show(&running.tabs));
        Ok(&self.running.insert(running).tabs)
    }

    /// Records the call's failure, unless an earlier one stands, with what the page holds now.
    fn fail(&self, response: &mut Response, mut error: Error) {
        if response.has_failed() && error.code != Code::Interrupted {
            return;
        }
        let unresponsive = error.cause == Some(crate::error::Cause::Unresponsive);
        if let Some(RunningBrowser { tabs, .. }) = &self.running {
            let deadline = Deadline::call(FAILURE_CONTEXT_TIMEOUT);
            let page = tabs.page(&deadline);
            error = error.with_url(page.navigation().last_url());
            if self.long_lived && error.code == Code::Timeout {
                page.tabs().stop_stuck_script();
            }
            if !unresponsive
                && page.navigation().can_answer()
                && let Ok(snapshot) = page.snapshots().explain(&mut error)
            {
                error =
                    error.with_snapshot(truncate::cut(&snapshot, truncate::FAILURE_SNAPSHOT_CHARS));
            }
        }
        response.fail(error);
    }

    /// Moves what the browser has noted into the response, saves its profile, and ends it.
    fn end_browser(&mut self, response: &mut Response) -> Result<()> {
        let Some(running) = self.running.take() else {
            return Ok(());
        };
        let recordings = running
            .tabs
            .page(&Deadline::cleanup(RECORDING_TIME))
            .recordings()
            .save_recordings();
        response
            .recordings
            .extend(recordings.iter().flatten().cloned());
        self.take_notes(&running.tabs, response);
        running.end().and(recordings.map(drop))
    }

    fn take_notes(&self, tabs: &Tabs, response: &mut Response) {
        response.add_effects(tabs.take_effects(), self.first_number);
        response.warnings.extend(tabs.take_warnings());
        response.writes.extend(tabs.take_writes());
        response.warnings.extend(
            self.egress_proxy
                .iter()
                .flat_map(EgressProxy::take_refusals)
                .map(|refusal| format!("Nothing was sent: {refusal}")),
        );
    }

    /// Lets the last action finish: the page settles, and downloads are saved. After an action, `locate` must follow.
    fn conclude(&self, deadline: &Deadline) -> Result<()> {
        let Some(RunningBrowser { tabs, .. }) = &self.running else {
            return Ok(());
        };
        tabs.page(&deadline.step(self.settings.navigation_timeout()))
            .navigation()
            .settle_before_read()?;
        tabs.page(deadline)
            .downloads()
            .finish_downloads(self.settings.timeout())?;
        tabs.page(deadline).navigation().check_status()
    }

    /// Adds the final `url` and `title`.
    fn add_url_and_title(&self, deadline: &Deadline, response: &mut Response) -> Result<()> {
        let Some(RunningBrowser { tabs, .. }) = self
            .running
            .as_ref()
            .filter(|running| running.tabs.has_tab())
        else {
            return Ok(());
        };
        let visit = tabs
            .page(&deadline.step(self.settings.timeout()))
            .navigation()
            .last_visit()?;
        response.set("url", json!(visit.url));
        response.set("title", json!(visit.title));
        Ok(())
    }
}
