//! What lasts from call to call: the settings, the login, and the browser with its tabs.

use std::mem;
use std::path::{self, Path, PathBuf};
use std::sync::Arc;

use super::live_view::LiveView;
use super::running_browser::{LaunchExtras, RunningBrowser};
use super::shared_browser::SharedBrowser;
use crate::config::Settings;
use crate::deadline::{Deadline, limit};
use crate::error::{Error, Result};
use crate::files::Output;
use crate::model::Model;
use crate::page::{Address, Config, Confirm, FirstUse, Tabs, WriteHook, read_init_script};
use crate::profile::{Name, StorageState};
use crate::security::{EgressProxy, Mask, PathAllowlist};

/// How many calls a session serves.
#[derive(Clone, Copy, PartialEq)]
pub enum Lifetime {
    OneCall,
    ManyCalls,
}

/// What one call needs of the page layer. All but `confirm` count only if the call starts the
/// browser.
#[derive(Default)]
pub struct PageNeeds {
    /// The call begins by opening a page, so an attached browser keeps its tabs as they are.
    pub opens_page: bool,
    /// A step asks about requests, so they have to be logged.
    pub reads_traffic: bool,
    /// No step follows the call's snapshot, so its refs need not be remembered.
    pub skip_ref_tracking: bool,
    pub first_use: FirstUse,
    /// Replaces the settings' rules for approvals and secrets.
    pub confirm: Option<Confirm>,
}

/// What the steps so far have done, as far as it affects later steps.
#[derive(Default)]
pub struct Progress {
    /// The number of steps that count towards `--max-steps`.
    pub steps_taken: u64,
    /// The step number that opening the current call's URL has. Its steps count on from there.
    pub first_step_number: usize,
    /// A `close` has run, and no page has been opened since.
    pub is_closed: bool,
    /// The caller has yet to open a page, and is told so instead of being shown the blank one.
    pub awaits_first_page: bool,
    /// The snapshot that was last saved after a single step.
    pub snapshot_file: Option<PathBuf>,
}

enum BrowserState {
    /// No step has needed a browser yet, or it has been closed.
    Absent,
    /// The current call tried to start a browser, and failed.
    FailedToStart,
    /// It may have died since it started.
    Started(Box<RunningBrowser>),
    /// Its tab still shows a page of a list, and waits for the next. Until that is opened, the
    /// session has no tabs to read.
    Kept(Box<RunningBrowser>),
}

/// A browser that starts when a step first needs it, and may be closed and started again.
pub struct BrowserSession {
    settings: Settings,
    output: Output,
    lifetime: Lifetime,
    browser: BrowserState,
    extras: LaunchExtras,
    before_write: Option<WriteHook>,
    live_view: Option<LiveView>,
    pub progress: Progress,
}

impl BrowserSession {
    /// Starts nothing yet. `mask` holds the caller's secrets.
    pub fn new(settings: Settings, mask: Mask, lifetime: Lifetime) -> Self {
        settings.hide_secrets_in(&mask);
        Self {
            output: settings.output(mask),
            settings,
            lifetime,
            browser: BrowserState::Absent,
            extras: LaunchExtras::default(),
            before_write: None,
            live_view: None,
            progress: Progress::default(),
        }
    }

    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    pub fn output(&self) -> &Output {
        &self.output
    }

    pub fn is_long_lived(&self) -> bool {
        self.lifetime == Lifetime::ManyCalls
    }

    pub fn live_view(&self) -> Option<&LiveView> {
        self.live_view.as_ref()
    }

    pub fn egress_proxy(&self) -> Option<&EgressProxy> {
        self.extras.egress_proxy.as_ref()
    }

    /// Returns the model that the settings name, and adds its key to the mask.
    pub fn model(&self) -> Result<Model> {
        self.settings.model.resolve(self.output.mask())
    }

    /// Returns a deadline that is `--deadline` from the start of the call. A session's only call
    /// began with the process.
    pub fn new_deadline(&self) -> Deadline {
        let limit = limit(self.settings.deadline.unwrap_or(0));
        match self.lifetime {
            Lifetime::OneCall => Deadline::since_process_start(limit),
            Lifetime::ManyCalls => Deadline::call(limit),
        }
    }

    /// Replaces the settings. Those that a browser is launched with apply from its next launch.
    pub fn update_settings(&mut self, mut settings: Settings) {
        settings.policy.confined |= self.settings.policy.confined;
        self.output = settings.output(self.output.mask().clone());
        self.settings = settings;
        self.configure_tabs(&PageNeeds::default());
    }

    /// Refuses settings that cannot work, and reads the files of `--ca-cert`, `--state` and
    /// `--init-script`.
    pub fn check_settings(&mut self) -> Result<()> {
        self.settings.check()?;
        self.settings.trust_certificates()?;
        if self.extras.state.is_none()
            && let Some(file) = self.settings.state.clone()
        {
            self.use_state_file(&file)?;
        }
        let already_read = self.extras.init_scripts.len();
        for file in self.settings.init_script.iter().skip(already_read) {
            let source = self
                .settings
                .policy
                .check_script()
                .and_then(|()| read_init_script(file, &self.output))
                .map_err(|error| error.context("--init-script"))?;
            self.extras.init_scripts.push(source);
        }
        Ok(())
    }

    /// Restricts every step to the output folder and `--allow-path`.
    pub fn confine(&mut self) -> Result<()> {
        let unusable = |flag: &str, path: &Path, cause| {
            Error::invalid(format!("{flag} {}: {cause}", path.display()))
        };
        for path in &self.settings.policy.allow_path {
            path.metadata()
                .map_err(|cause| unusable("--allow-path", path, cause))?;
        }
        let folder = &self.settings.output_dir;
        self.settings.output_dir =
            path::absolute(folder).map_err(|cause| unusable("--output-dir", folder, cause))?;
        self.settings.policy.confined = true;
        self.output = self.settings.output(self.output.mask().clone());
        self.progress.awaits_first_page = self.settings.endpoint().is_none();
        self.check_settings()
    }

    /// Makes the next launch load a state file. The file is read at once, before any browser
    /// starts, so a bad one is a wrong request.
    pub fn use_state_file(&mut self, name: &Path) -> Result<()> {
        let anywhere = self.output.restricted_to(PathAllowlist::default());
        let file = anywhere
            .locate(name)
            .map_err(|error| Error::invalid(error.message))?;
        self.extras.state = Some(Arc::new(StorageState::read(&file)?));
        Ok(())
    }

    /// Makes the next launch load a state that was read from the browser of `--cdp`. That browser
    /// is not used again.
    pub fn use_copied_state(&mut self, state: StorageState) {
        self.extras.state = Some(Arc::new(state));
        self.settings.cdp = None;
        self.settings.attach = None;
        // `--browser` has said which running browser to read.
        self.settings.browser = None;
    }

    /// Makes the next launch use a profile, and save to it.
    pub fn use_profile(&mut self, name: &Name) {
        self.settings.profile = Some(name.clone());
        self.settings.read_only = false;
    }

    /// Makes the next launch use a private copy of a profile.
    pub fn use_profile_copy(&mut self, name: &Name) {
        self.settings.profile = Some(name.clone());
        self.settings.read_only = true;
    }

    pub fn set_egress_proxy(&mut self, proxy: EgressProxy) {
        self.extras.egress_proxy = Some(proxy);
    }

    pub fn set_write_hook(&mut self, hook: WriteHook) {
        self.before_write = Some(hook);
    }

    pub fn set_live_view(&mut self, live_view: LiveView) {
        live_view.set_mask(self.output.mask().clone());
        self.live_view = Some(live_view);
    }

    /// Makes the sessions that `fork` returns share one browser, and with `shares_context` one
    /// context too. A context cannot open a profile's folder, so it gets its cookies and localStorage.
    pub fn share_browser(&mut self, shares_context: bool, call: &Deadline) -> Result<()> {
        if self.settings.profile.is_some() {
            self.settings.read_only = true;
            let deadline = self.launch_and_step_deadline(call);
            let tabs = self.start(&PageNeeds::default(), None, call)?;
            let state = tabs.page(&deadline).storage().storage_state()?;
            self.extras.state = Some(Arc::new(state));
            self.browser = BrowserState::Absent;
            self.settings.profile = None;
        }
        self.extras.shared = Some(Arc::new(SharedBrowser::new(shares_context)));
        Ok(())
    }

    /// Returns a session for one worker of a list, with the same settings and login.
    pub fn fork(&self) -> Self {
        let mask = self.output.mask().clone();
        let mut session = Self::new(self.settings.clone(), mask, Lifetime::OneCall);
        session.extras.state.clone_from(&self.extras.state);
        session
            .extras
            .init_scripts
            .clone_from(&self.extras.init_scripts);
        session.extras.shared.clone_from(&self.extras.shared);
        session
    }

    /// Forgets the steps of a list's last page.
    pub fn begin_page(&mut self) {
        self.progress = Progress::default();
    }

    /// Forgets the steps of the last attempt at this page. They still count towards `--max-steps`.
    pub fn begin_retry(&mut self) {
        self.progress = Progress {
            steps_taken: self.progress.steps_taken,
            ..Progress::default()
        };
    }

    /// Adds a suffix to the names that steps give their files.
    pub fn set_file_suffix(&mut self, suffix: &str, needs: &PageNeeds) {
        self.output = self.output.with_suffix(suffix);
        self.configure_tabs(needs);
    }

    /// Keeps the tab for the next page of a list. Returns false if it cannot be reused.
    pub fn keep_tab(&mut self) -> bool {
        let BrowserState::Started(running) = &mut self.browser else {
            return false;
        };
        if !running.tabs.prepare_reuse() {
            return false;
        }
        if let Some(running) = self.take_browser() {
            self.browser = BrowserState::Kept(Box::new(running));
        }
        true
    }

    /// Returns a deadline with time for a launch and one step.
    pub fn launch_and_step_deadline(&self, call: &Deadline) -> Deadline {
        let launch = self.settings.launch_timeout();
        call.step(launch.saturating_add(self.settings.timeout()))
    }

    /// Returns the browser's tabs if it has been started. It may have died since.
    pub fn tabs(&self) -> Option<&Tabs> {
        match &self.browser {
            BrowserState::Started(running) => Some(&running.tabs),
            BrowserState::Absent | BrowserState::FailedToStart | BrowserState::Kept(_) => None,
        }
    }

    /// Returns the browser's tabs if there is a current one.
    pub fn tabs_with_page(&self) -> Option<&Tabs> {
        self.tabs().filter(|tabs| tabs.has_tab())
    }

    pub fn has_lost_browser(&self) -> bool {
        self.tabs().is_some_and(|tabs| !tabs.is_alive())
    }

    /// Returns true if the latest call could not start a browser.
    pub fn has_failed_to_start(&self) -> bool {
        matches!(self.browser, BrowserState::FailedToStart)
    }

    /// Forgets that an earlier call could not start a browser.
    pub fn begin_call(&mut self) {
        if self.has_failed_to_start() {
            self.browser = BrowserState::Absent;
        }
    }

    /// Returns the browser's tabs, and starts it if need be. A caller that passes `first` must
    /// open that address next, because a browser that starts here may have no tab until then.
    pub fn start(
        &mut self,
        needs: &PageNeeds,
        first: Option<&Address>,
        call: &Deadline,
    ) -> Result<&Tabs> {
        self.browser = match mem::replace(&mut self.browser, BrowserState::Absent) {
            BrowserState::Kept(running) if running.tabs.is_alive() => {
                BrowserState::Started(running)
            }
            other => other,
        };
        if self.tabs().is_none() {
            self.browser = BrowserState::FailedToStart;
            let config = self.page_config(needs);
            let settings = &self.settings;
            let running = match settings.endpoint() {
                Some(endpoint) => RunningBrowser::attach(endpoint, settings, config, call),
                None => RunningBrowser::launch(settings, &self.extras, config, first, call),
            };
            self.browser = BrowserState::Started(Box::new(running?));
        }
        let tabs = self.tabs().expect("the browser has been started");
        if let Some(live_view) = &self.live_view {
            live_view.show(tabs);
        }
        Ok(tabs)
    }

    /// Applies the settings and a call's needs to a browser that is running.
    pub fn configure_tabs(&mut self, needs: &PageNeeds) {
        let config = self.page_config(needs);
        if let BrowserState::Started(running) | BrowserState::Kept(running) = &mut self.browser {
            running.tabs.update_settings(config);
        }
    }

    fn page_config(&self, needs: &PageNeeds) -> Config {
        let mut config = self.settings.page_config(self.output.clone());
        config.long_lived = self.is_long_lived();
        config.keep_traffic = self.is_long_lived() || needs.reads_traffic;
        config.init_scripts.clone_from(&self.extras.init_scripts);
        config.opens_page = needs.opens_page;
        config.skip_ref_tracking = needs.skip_ref_tracking;
        config.first_use = needs.first_use;
        config.before_write.clone_from(&self.before_write);
        if let Some(confirm) = &needs.confirm {
            config.confirm = confirm.clone();
        }
        config
    }

    /// Saves the profile's cookies, if a live browser is using one.
    pub fn save_profile(&mut self) -> Result<()> {
        match &mut self.browser {
            BrowserState::Started(running) if running.tabs.is_alive() => running.save_profile(),
            _ => Ok(()),
        }
    }

    /// Hands over the browser, for the caller to end.
    pub fn take_browser(&mut self) -> Option<RunningBrowser> {
        match mem::replace(&mut self.browser, BrowserState::Absent) {
            BrowserState::Started(running) => Some(*running),
            BrowserState::Absent | BrowserState::FailedToStart | BrowserState::Kept(_) => None,
        }
    }

    pub fn forget_dead_browser(&mut self) {
        if self.has_lost_browser() {
            self.browser = BrowserState::Absent;
        }
    }
}
