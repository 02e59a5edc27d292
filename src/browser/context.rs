//! A browser context: a set of tabs with their own cookies and storage.

use super::handle::Browser;
use crate::cdp::commands::{CreateBrowserContext, DisposeBrowserContext};
use crate::cdp::{ContextId, Session};
use crate::deadline::Deadline;
use crate::error::Result;

/// A browser context. Dropping it closes its tabs and discards its cookies and storage.
pub struct BrowserContext {
    root: Session,
    id: ContextId,
}

impl BrowserContext {
    /// Creates an empty context in `browser`.
    pub fn create(browser: &Browser, deadline: &Deadline) -> Result<Self> {
        let root = browser.connection().root();
        let id = root
            .call(CreateBrowserContext {}, deadline)?
            .browser_context_id;
        Ok(Self { root, id })
    }

    pub fn id(&self) -> &ContextId {
        &self.id
    }
}

impl Drop for BrowserContext {
    fn drop(&mut self) {
        self.root.post(DisposeBrowserContext {
            browser_context_id: self.id.clone(),
        });
    }
}
