//! A running browser with its tabs, and the login that it was started with.

use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::Engine;
use crate::browser::{Browser, Endpoint, Launch, Remote, announce_tabs};
use crate::cdp::protocol::Target::{CreateBrowserContextReturnObject, DisposeBrowserContext};
use crate::cdp::{Session, method};
use crate::config::Settings;
use crate::deadline::{Deadline, lock};
use crate::error::{Code, Error, Result};
use crate::page::{Address, Config, Tabs};
use crate::profile::{Lease, Profile};
use crate::security::EgressProxy;

method!(CreateContext = "Target.createBrowserContext" {} -> CreateBrowserContextReturnObject);

/// How long a profile's browser gets to hand over its cookies, and to write its files and exit.
const SAVING_TIME: Duration = Duration::from_secs(10);

/// How long the pages of someone else's browser get to be put back as they were.
const PARTING_TIME: Duration = Duration::from_secs(3);

/// Dropped in this order: a profile stays locked until its browser has gone.
pub(super) struct RunningBrowser {
    pub tabs: Tabs,
    /// The last snapshot that was saved after a lone step.
    pub snapshot_file: Option<PathBuf>,
    host: Host,
    lease: Option<Lease>,
}

enum Host {
    Launched {
        _context: Option<Context>,
        browser: Arc<Browser>,
    },
    Attached {
        _remote: Remote,
        is_paused_test: bool,
    },
}

/// The browser that the pages of `--urls` share, or why none would start.
#[derive(Default)]
pub(super) struct Pool(Mutex<Option<Result<Arc<Browser>>>>);

impl Pool {
    /// One that has died is replaced. A launch that failed is not tried again for each page.
    fn browser(&self, launch: &Launch, deadline: &Deadline) -> Result<Arc<Browser>> {
        let mut current = lock(&self.0);
        current.take_if(|current| {
            current
                .as_ref()
                .is_ok_and(|browser| browser.connection().is_closed())
        });
        let start = || {
            Browser::spawn(launch, None)
                .and_then(|browser| browser.attach(deadline).map(|()| browser.into()))
        };
        current.get_or_insert_with(start).clone()
    }
}

/// A browser context, whose tabs, cookies and storage go when it is dropped.
struct Context {
    root: Session,
    id: String,
}

impl Drop for Context {
    fn drop(&mut self) {
        self.root.post(DisposeBrowserContext {
            browser_context_id: self.id.clone(),
        });
    }
}

/// Takes the profile that the settings name, and points the launch at it.
pub(super) fn prepare(settings: &Settings, call: &Deadline) -> Result<(Launch, Option<Lease>)> {
    let mut launch = settings.launch();
    let profile = match (
        &settings.profile,
        settings.session.as_ref().filter(|_| settings.persistent),
    ) {
        (Some(name), _) => Profile::find(name)?,
        (None, Some(session)) => {
            let name = format!("session-{session}")
                .parse()
                .map_err(|_| Error::invalid("the session's name is too long"))?;
            Profile::find(&name).or_else(|_| Profile::create(&name, None))?
        }
        (None, None) => return Ok((launch, None)),
    };
    let lease = if settings.read_only {
        profile.copy()?
    } else {
        profile.lease(&call.step(settings.timeout()))?
    };
    launch.user_data = Some(lease.user_data.clone());
    Ok((launch, Some(lease)))
}

impl Engine {
    fn page_config(&self, context: Option<String>) -> Config {
        Config {
            context,
            keep_traffic: self.long_lived || self.reads_traffic,
            long_lived: self.long_lived,
            opens_page: self.opens_page,
            skip_ref_tracking: self.skip_ref_tracking,
            before_write: self.before_write.clone(),
            ..self.settings.page_config(self.output.clone())
        }
    }
}

impl RunningBrowser {
    /// `first` is the address that the caller is about to open.
    pub fn start(engine: &Engine, first: Option<&Address>, call: &Deadline) -> Result<Self> {
        let settings = &engine.settings;
        if let Some(endpoint) = settings.endpoint() {
            return Self::attach(engine, endpoint, &call.step(settings.launch_timeout()));
        }
        let (launch, lease) = prepare(settings, call)?;
        let config = engine.page_config(None);
        let at_url = first.is_some_and(|address| config.can_start_at(address));
        let launch = Launch {
            egress_proxy: engine.egress_proxy.as_ref().map(EgressProxy::address),
            no_tab: at_url || engine.pool.is_some(),
            ..launch
        };
        let deadline = call.step(settings.launch_timeout());
        let (browser, context) = match &engine.pool {
            None => (
                Browser::spawn(&launch, lease.as_ref().and_then(Lease::lock))?.into(),
                None,
            ),
            Some(pool) => {
                let browser = pool.browser(&launch, &deadline)?;
                let root = browser.connection().root();
                let id = root.call(CreateContext {}, &deadline)?.browser_context_id;
                (browser, Some(Context { root, id }))
            }
        };
        let config = Config {
            context: context.as_ref().map(|context| context.id.clone()),
            ..config
        };
        let tabs = Tabs::watch(
            browser.connection(),
            config,
            browser.temporary().join("downloads"),
        );
        if context.is_none() {
            browser.attach(&deadline)?;
        }
        let page = tabs.page(&deadline);
        if at_url && browser.is_shell() {
            page.navigation().defer_first_tab();
        } else {
            page.tabs()
                .await_first_tab(context.is_some())
                .map_err(|error| match error.code {
                    _ if !tabs.is_alive() && context.is_none() => browser.launch_failure(),
                    Code::Interrupted | Code::Timeout | Code::BrowserCrashed => error,
                    _ => Error {
                        code: Code::LaunchFailed,
                        ..error
                    }
                    .hint("Check --timezone and the other emulation flags."),
                })?;
        }
        // A failure from here on returns no `RunningBrowser`, so cookies that were not loaded are never saved over.
        if let Some(lease) = &lease {
            for cookie in page.storage().jar().add(lease.cookies(), &deadline)? {
                page.warn(format!(
                    "The browser refused the profile's cookie {} of {}",
                    cookie.name, cookie.domain
                ));
            }
            page.storage().add_origins(lease.origins().iter().cloned());
        }
        engine
            .state
            .as_ref()
            .map(|state| page.storage().load_state(state))
            .transpose()?;
        Ok(Self {
            tabs,
            snapshot_file: None,
            host: Host::Launched {
                _context: context,
                browser,
            },
            lease,
        })
    }

    fn attach(engine: &Engine, endpoint: &Endpoint, deadline: &Deadline) -> Result<Self> {
        let remote = Remote::connect(endpoint, engine.opens_page, deadline)?;
        let tabs = Tabs::watch(
            &remote.connection,
            engine.page_config(remote.context.as_ref().map(ToString::to_string)),
            remote.temporary.path().into(),
        );
        announce_tabs(&remote.connection).wait(deadline)?;
        let begun = tabs
            .page(deadline)
            .tabs()
            .attach_to(remote.tab.as_ref().map(AsRef::as_ref));
        let host = Host::Attached {
            _remote: remote,
            is_paused_test: endpoint.is_paused_test() && begun.is_ok(),
        };
        let running = Self {
            tabs,
            snapshot_file: None,
            host,
            lease: None,
        };
        match begun {
            Ok(()) => Ok(running),
            Err(error) => running.end().and(Err(error.permanent())),
        }
    }

    /// Saves the profile's cookies if they changed, so that a kill does not lose a token that the site has replaced.
    pub fn checkpoint(&mut self) -> Result<()> {
        let Some(lease) = self.lease.as_mut().filter(|lease| lease.lock().is_some()) else {
            return Ok(());
        };
        let deadline = Deadline::cleanup(SAVING_TIME);
        let page = self.tabs.page(&deadline);
        let saved = page
            .storage()
            .jar()
            .all(&deadline)
            .and_then(|cookies| lease.save(cookies, page.storage().origins()));
        saved.map_err(|error| error.permanent().context("the profile was not saved"))
    }

    /// A throwaway browser is killed. A profile's is closed and awaited, or its last writes would be lost.
    /// Someone else's is left running.
    pub fn end(mut self) -> Result<()> {
        let saved = self.checkpoint();
        match &self.host {
            Host::Launched { browser, .. }
                if self
                    .lease
                    .as_ref()
                    .is_some_and(|lease| lease.lock().is_some()) =>
            {
                browser.close(SAVING_TIME)?
            }
            Host::Launched { .. } => {}
            Host::Attached { is_paused_test, .. } => self
                .tabs
                .page(&Deadline::cleanup(PARTING_TIME))
                .tabs()
                .detach(*is_paused_test),
        }
        saved
    }
}
