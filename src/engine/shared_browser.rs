//! The browser that the pages of a list share.

use std::sync::{Arc, Mutex, OnceLock};

use crate::browser::{Browser, BrowserContext, Launch};
use crate::deadline::{Deadline, lock};
use crate::error::Result;
use crate::page::{Page, TabOwners};
use crate::profile::StorageState;

pub struct SharedBrowser {
    /// The pages share one context too.
    shares_context: bool,
    /// The running browser, or the reason why it did not start.
    current: Mutex<Option<Result<Running>>>,
}

#[derive(Clone)]
struct Running {
    browser: Arc<Browser>,
    shared_context: Option<Arc<PageContext>>,
}

/// The context of one page, or of all pages.
pub struct PageContext {
    pub context: BrowserContext,
    /// Set if it is the context of all pages.
    pub tab_owners: Option<Arc<TabOwners>>,
    /// How loading the login went. It is loaded once, so that it replaces no newer cookie.
    login: OnceLock<Result<()>>,
}

impl SharedBrowser {
    pub fn new(shares_context: bool) -> Self {
        Self {
            shares_context,
            current: Mutex::default(),
        }
    }

    /// Returns the browser and a page's context. It launches the browser if there is none or it has
    /// died. A launch that failed is not tried again for each page.
    pub fn get(
        &self,
        launch: &Launch,
        deadline: &Deadline,
    ) -> Result<(Arc<Browser>, Arc<PageContext>)> {
        let mut current = lock(&self.current);
        if matches!(&*current, Some(Ok(running)) if running.browser.connection().is_closed()) {
            *current = None;
        }
        let running = current
            .get_or_insert_with(|| self.start(launch, deadline))
            .clone()?;
        drop(current);
        let context = match running.shared_context {
            Some(context) => context,
            None => PageContext::create(&running.browser, None, deadline)?,
        };
        Ok((running.browser, context))
    }

    fn start(&self, launch: &Launch, deadline: &Deadline) -> Result<Running> {
        let browser = Arc::new(Browser::spawn(launch, None, deadline)?);
        browser.attach(deadline)?;
        let mut shared_context = None;
        if self.shares_context {
            shared_context = Some(PageContext::create(
                &browser,
                Some(Arc::default()),
                deadline,
            )?);
        }
        Ok(Running {
            browser,
            shared_context,
        })
    }
}

impl PageContext {
    fn create(
        browser: &Browser,
        tab_owners: Option<Arc<TabOwners>>,
        deadline: &Deadline,
    ) -> Result<Arc<Self>> {
        Ok(Arc::new(Self {
            context: BrowserContext::create(browser, deadline)?,
            tab_owners,
            login: OnceLock::new(),
        }))
    }

    /// Gives a new set of tabs the login of `--state` or `--profile`.
    pub fn load_login(&self, page: Page<'_>, state: &StorageState) -> Result<()> {
        let mut is_first = false;
        let loaded = self.login.get_or_init(|| {
            is_first = true;
            page.storage().load_state(state)
        });
        loaded.clone()?;
        if is_first {
            return Ok(());
        }
        page.storage().join_state(state)
    }
}
