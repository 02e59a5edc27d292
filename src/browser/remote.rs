//! A browser that someone else started, reached through its debugging port.

use std::path::PathBuf;

use anyhow::anyhow;

use super::endpoint::{Endpoint, is_tab};
use super::launch::Brand;
use crate::cdp::commands::{GetBrowserContexts, GetTargets};
use crate::cdp::{Connection, ContextId, TabId};
use crate::deadline::Deadline;
use crate::error::Result;
use crate::files::TempFolder;

/// How to connect to a running browser.
pub struct RemoteOptions {
    /// The names and values of the headers for every request to the endpoint.
    pub headers: Vec<(String, String)>,
    /// The browser that `--cdp auto` looks for. Without one, any will do.
    pub brand: Option<Brand>,
    /// Whether the caller opens a tab of its own. Only a paused test's tab is then picked.
    pub wants_new_tab: bool,
}

/// A connection to a running browser. Dropping it closes the connection, and the browser then
/// undoes whatever was set through it.
pub struct Remote {
    pub connection: Connection,
    /// The tab to work in, or `None` if a new one is to be opened.
    pub tab: Option<TabId>,
    /// That tab's browser context, if it is not the default one.
    pub context: Option<ContextId>,
    pub temporary: TempFolder,
    /// The browser's user-data folder, if that is where we found it.
    pub user_data: Option<PathBuf>,
}

impl Remote {
    /// Connects to a browser and picks the tab to work in: a paused test's, or else the one that
    /// was used last.
    pub fn connect(
        endpoint: &Endpoint,
        options: RemoteOptions,
        deadline: &Deadline,
    ) -> Result<Self> {
        let temporary = TempFolder::on_disk()?;
        let endpoint = endpoint.locate(options.brand, &options.headers)?;
        let silent = || endpoint.silent();
        let owned = endpoint.clone();
        let (connection, last_used) = deadline
            .wait_on(silent, move || owned.connect())?
            .map_err(|cause| endpoint.not_found(cause))?;
        // From here on, an early return closes the connection.
        let mut remote = Self {
            connection,
            tab: None,
            context: None,
            temporary,
            user_data: endpoint.user_data.clone(),
        };
        let root = remote.connection.root();
        let targets = root.send(GetTargets {});
        let contexts = root.send(GetBrowserContexts {});
        // Only the message is passed on, so that the code is `BROWSER_NOT_FOUND` here too.
        let targets = deadline
            .wait_for(silent, || targets.poll())?
            .map_err(|error| {
                endpoint.not_found(anyhow!(error.message).context("cannot list its tabs"))
            })?;
        if options.wants_new_tab && endpoint.test_tab.is_none() {
            return Ok(remote);
        }

        let id_prefix = match (&endpoint.test_tab, &last_used) {
            (Some(test_tab), _) => test_tab.as_str(),
            (None, Some(last_used)) => last_used.as_ref(),
            (None, None) => "",
        };
        let tab = targets.target_infos.into_iter().find(|target| {
            is_tab(&target.kind, &target.url) && target.target_id.as_ref().starts_with(id_prefix)
        });
        if let Some(tab) = tab {
            remote.tab = Some(tab.target_id);
            // The default context has an id too, but it is not listed and commands refuse it.
            if let Ok(listed) = contexts.wait(deadline) {
                remote.context = tab
                    .browser_context_id
                    .filter(|id| listed.browser_context_ids.contains(id));
            }
        } else if endpoint.test_tab.is_some() {
            return Err(endpoint.not_found(anyhow!("it no longer has the test's page")));
        }
        Ok(remote)
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        self.connection.close();
    }
}
