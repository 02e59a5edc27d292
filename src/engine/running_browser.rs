//! One running browser with its tabs: how it is launched or attached to, and how it ends.

use std::sync::Arc;
use std::time::Duration;

use super::profile_browser::{close_profile, spawn_for_profile};
use super::shared_browser::{PageContext, SharedBrowser};
use crate::browser::{Browser, Endpoint, Launch, Remote, RemoteOptions, announce_tabs};
use crate::config::Settings;
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};
use crate::page::{Address, Config, Tabs};
use crate::profile::{Lease, Profile, StorageState};
use crate::security::EgressProxy;

/// How long a profile's browser gets to hand over its cookies, and to write its files and exit.
const SAVE_TIMEOUT: Duration = Duration::from_secs(10);

/// How long the pages of an attached browser get to be put back as they were.
const DETACH_TIMEOUT: Duration = Duration::from_secs(3);

/// A browser that we launched or attached to. The fields are dropped in the order of declaration,
/// so a profile stays locked until its browser has gone.
pub struct RunningBrowser {
    pub tabs: Tabs,
    host: Host,
    lease: Option<Lease>,
}

enum Host {
    Launched {
        _context: Option<Arc<PageContext>>,
        browser: Arc<Browser>,
    },
    Attached {
        _remote: Remote,
        is_paused_test: bool,
    },
}

/// What a browser is launched with, besides the settings.
#[derive(Default)]
pub struct LaunchExtras {
    /// The cookies and storage to load, as from `--state`.
    pub state: Option<Arc<StorageState>>,
    /// The source of each `--init-script`.
    pub init_scripts: Vec<String>,
    /// Set for the pages of a list, which get a context and not a browser.
    pub shared: Option<Arc<SharedBrowser>>,
    /// Set where only public addresses may be reached.
    pub egress_proxy: Option<EgressProxy>,
}

/// Takes the profile that the settings name, if any, and returns launch options that use it.
pub fn lease_profile(settings: &Settings, call: &Deadline) -> Result<(Launch, Option<Lease>)> {
    let mut launch = settings.launch();
    let profile = match (&settings.profile, &settings.session) {
        (Some(name), _) => Profile::find(name)?,
        (None, Some(session)) if settings.persistent => {
            let name = format!("session-{session}")
                .parse()
                .map_err(|_| Error::invalid("the session's name is too long"))?;
            Profile::find(&name).or_else(|_| Profile::create(&name, None))?
        }
        (None, _) => return Ok((launch, None)),
    };
    let lease = if settings.read_only {
        profile.copy()?
    } else {
        profile.lease(&call.step(settings.timeout()))?
    };
    launch.user_data = Some(lease.user_data.clone());
    Ok((launch, Some(lease)))
}

impl RunningBrowser {
    /// Launches a browser. `first` is the address that the caller is about to open.
    pub fn launch(
        settings: &Settings,
        extras: &LaunchExtras,
        mut config: Config,
        first: Option<&Address>,
        call: &Deadline,
    ) -> Result<Self> {
        let (mut launch, mut lease) = lease_profile(settings, call)?;
        let starts_at_url = first.is_some_and(|address| config.can_start_at(address));
        launch.egress_proxy = extras.egress_proxy.as_ref().map(EgressProxy::address);
        launch.prewarm = settings.spare_lifetime().filter(|_| !config.long_lived);
        launch.no_tab = starts_at_url || extras.shared.is_some();

        let deadline = call.step(settings.launch_timeout());
        let mut warning = None;
        let (browser, context) = match (&extras.shared, &mut lease) {
            (Some(shared), _) => {
                let (browser, context) = shared.get(&launch, &deadline)?;
                config.context = Some(context.context.id().clone());
                config.tab_owners.clone_from(&context.tab_owners);
                (browser, Some(context))
            }
            (None, Some(lease)) => {
                let browser;
                (browser, warning) = spawn_for_profile(&launch, lease, &deadline)?;
                (Arc::new(browser), None)
            }
            (None, None) => (Arc::new(Browser::spawn(&launch, None, &deadline)?), None),
        };
        let downloads = browser.temporary().join("downloads");
        let tabs = Tabs::watch(browser.connection(), config, downloads);
        if context.is_none() {
            browser.attach(&deadline)?;
        }

        let page = tabs.page(&deadline);
        let has_tab = browser.was_spare() && context.is_none();
        if starts_at_url && browser.is_shell() && !has_tab {
            page.navigation().defer_first_tab();
        } else if let Err(error) = page.tabs().await_first_tab(context.is_some()) {
            if !tabs.is_alive() && context.is_none() {
                return Err(browser.launch_failure());
            }
            return Err(first_tab_failure(error));
        }

        // A failure from here on returns no `RunningBrowser`, so the profile's cookies are never
        // overwritten by those of a browser that did not load them.
        if let Some(lease) = &lease {
            page.storage().load_profile(lease)?;
        }
        for warning in browser.warnings().into_iter().chain(warning) {
            page.warn(warning);
        }
        match (&extras.state, &context) {
            (Some(state), Some(context)) => context.load_login(page, state)?,
            (Some(state), None) => page.storage().load_state(state)?,
            (None, _) => {}
        }
        Ok(Self {
            tabs,
            host: Host::Launched {
                _context: context,
                browser,
            },
            lease,
        })
    }

    /// Attaches to a browser that someone else started.
    pub fn attach(
        endpoint: &Endpoint,
        settings: &Settings,
        mut config: Config,
        call: &Deadline,
    ) -> Result<Self> {
        let deadline = &call.step(settings.launch_timeout());
        let options = RemoteOptions {
            wants_new_tab: config.opens_page,
            ..settings.remote_options()
        };
        let remote = Remote::connect(endpoint, options, deadline)?;
        config.context = remote.context.clone();
        let tabs = Tabs::watch(&remote.connection, config, remote.temporary.path().into());
        announce_tabs(&remote.connection).wait(deadline)?;
        let attached = tabs.page(deadline).tabs().attach_to(remote.tab.as_ref());
        let running = Self {
            tabs,
            host: Host::Attached {
                _remote: remote,
                is_paused_test: endpoint.is_paused_test() && attached.is_ok(),
            },
            lease: None,
        };
        if let Err(error) = attached {
            running.end()?;
            return Err(error.permanent());
        }
        Ok(running)
    }

    /// Saves the profile's cookies if they changed, so that a kill does not lose a token that the
    /// site has replaced.
    pub fn save_profile(&mut self) -> Result<()> {
        let Some(lease) = self.lease.as_mut().filter(|lease| is_writable(lease)) else {
            return Ok(());
        };
        let deadline = Deadline::cleanup(SAVE_TIMEOUT);
        let storage = self.tabs.page(&deadline).storage();
        let mut save = || {
            lease.save(storage.jar().all(&deadline)?, storage.origins())?;
            let Some(added) = storage.newly_deferred() else {
                return Ok(());
            };
            // What the browser was given stays in the file until it has surely been written.
            let mut deferred = lease.deferred().clone();
            deferred.extend(added);
            lease.save_deferred(deferred)
        };
        save().map_err(|error: Error| error.permanent().context("the profile was not saved"))
    }

    /// Ends the browser. A throwaway one is killed. A profile's is closed and awaited, or its last
    /// writes would be lost. An attached one is left running.
    pub fn end(mut self) -> Result<()> {
        let saved = self.save_profile();
        match &self.host {
            Host::Launched { browser, .. } => {
                if let Some(lease) = self.lease.as_mut().filter(|lease| is_writable(lease)) {
                    let deadline = Deadline::cleanup(SAVE_TIMEOUT);
                    let deferred = self.tabs.page(&deadline).storage().deferred();
                    close_profile(browser, lease, SAVE_TIMEOUT)?;
                    lease.save_deferred(deferred)?;
                }
            }
            Host::Attached { is_paused_test, .. } => {
                let deadline = Deadline::cleanup(DETACH_TIMEOUT);
                self.tabs.page(&deadline).tabs().detach(*is_paused_test);
            }
        }
        saved
    }
}

/// Returns true if the lease is on the profile itself, and not on a read-only copy.
fn is_writable(lease: &Lease) -> bool {
    lease.lock().is_some()
}

/// A live browser that refuses to set up its first tab has most likely refused an emulation flag.
fn first_tab_failure(mut error: Error) -> Error {
    if matches!(
        error.code,
        Code::Interrupted | Code::Timeout | Code::BrowserCrashed
    ) {
        return error;
    }
    error.code = Code::LaunchFailed;
    error.hint("Check --timezone and the other emulation flags.")
}
