//! A browser that someone else started, reached through its debugging port.
//!
//! An endpoint's path and query may hold an access key, so errors name only its origin.

use std::str::FromStr;

use anyhow::{Context, anyhow};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tracing::debug;
use url::Url;

use crate::cdp::commands::{GetBrowserContexts, GetTargets};
use crate::cdp::{Connection, ContextId, TabId};
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};
use crate::files::TempFolder;
use crate::http;

/// The address of a running browser.
#[derive(Clone, Debug)]
pub struct Endpoint {
    url: Url,
    /// The id of a paused Playwright test's tab, or the start of that id.
    test_tab: Option<String>,
}

/// What we use of the browser's `/json/version`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct VersionDocument {
    web_socket_debugger_url: Option<String>,
}

/// An entry of the browser's `/json/list`.
#[derive(Deserialize)]
struct ListedTarget {
    id: TabId,
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    url: String,
}

impl FromStr for Endpoint {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url = match text.parse::<u16>() {
            Ok(port) => format!("http://127.0.0.1:{port}"),
            Err(_) if text.contains("://") || !text.contains(':') => text.into(),
            Err(_) => format!("http://{text}"),
        };
        match Url::parse(&url) {
            Ok(url) if ["http", "https", "ws", "wss"].contains(&url.scheme()) => Ok(Self {
                url,
                test_tab: None,
            }),
            _ => Err("expected a port, or an http:// or ws:// URL"),
        }
    }
}

impl Endpoint {
    /// Parses the `PORT-TAB` that a paused Playwright test prints.
    pub fn of_paused_test(id: &str) -> Result<Self, &'static str> {
        match id.split_once('-') {
            Some((port, tab)) if port.parse::<u16>().is_ok() && !tab.is_empty() => Ok(Self {
                test_tab: Some(tab.into()),
                ..port.parse()?
            }),
            _ => Err("expected the id that the paused test printed, as 40123-9F3A61C2"),
        }
    }

    pub fn is_paused_test(&self) -> bool {
        self.test_tab.is_some()
    }

    /// Returns the `BROWSER_NOT_FOUND` error for this endpoint.
    fn not_found(&self, cause: anyhow::Error) -> Error {
        let hint = if self.is_paused_test() {
            "The test may have gone on. Run it again with PWPAUSE=cli."
        } else {
            "Start the browser with --remote-debugging-port=PORT and a --user-data-dir of its own."
        };
        let origin = self.url.origin().ascii_serialization();
        let chain = cause.context(format!("no browser answers at {origin}"));
        Error::from_anyhow(Code::BrowserNotFound, chain).hint(hint)
    }

    /// Connects to the browser. Also returns the tab that was used last, if the browser says.
    fn connect(&self) -> anyhow::Result<(Connection, Option<TabId>)> {
        let (url, last_used) = if self.url.scheme().starts_with("ws") {
            (self.url.clone(), None)
        } else {
            (self.discover_websocket()?, self.last_used_tab())
        };
        let connection = Connection::over_websocket(&url).context("cannot open its WebSocket")?;
        Ok((connection, last_used))
    }

    /// Asks an HTTP endpoint for the URL of its WebSocket.
    fn discover_websocket(&self) -> anyhow::Result<Url> {
        let version: VersionDocument = self.get_json("version")?;
        let advertised: Url = version
            .web_socket_debugger_url
            .context("its /json/version names no WebSocket")?
            .parse()
            .context("the WebSocket in its /json/version is not a URL")?;
        // Only the path and query are used. Behind a forwarded port, the browser does not know the
        // address at which we reach it.
        let mut url = self.url.clone();
        let scheme = if self.url.scheme() == "https" {
            "wss"
        } else {
            "ws"
        };
        let _ = url.set_scheme(scheme);
        url.set_path(advertised.path());
        url.set_query(advertised.query().or(self.url.query()));
        Ok(url)
    }

    /// Returns the first tab in `/json/list`, which is ordered by last use. Some hosted browsers
    /// have no such list, and any tab will then do.
    fn last_used_tab(&self) -> Option<TabId> {
        let targets: Vec<ListedTarget> = self
            .get_json("list")
            .inspect_err(|error| debug!("{error:#}"))
            .ok()?;
        let tab = targets
            .into_iter()
            .find(|target| is_tab(&target.kind, &target.url))?;
        Some(tab.id)
    }

    /// Fetches the browser's document `/json/NAME`.
    fn get_json<T: DeserializeOwned>(&self, name: &str) -> anyhow::Result<T> {
        let base = self
            .url
            .path()
            .trim_end_matches("/json/version")
            .trim_end_matches('/');
        let mut url = self.url.clone();
        url.set_path(&format!("{base}/json/{name}"));
        let agent = http::client().proxy(None).build().new_agent();
        let text = agent
            .get(url.as_str())
            .call()
            .and_then(|mut response| response.body_mut().read_to_string())
            .with_context(|| format!("cannot get /json/{name}"))?;
        // The parser's error is left out, because it may quote another service's answer.
        serde_json::from_str(&text).ok().with_context(|| {
            format!("something else is listening there: its /json/{name} is not a browser's")
        })
    }
}

/// Returns true if a target is a page, other than the browser's developer tools.
fn is_tab(kind: &str, url: &str) -> bool {
    kind == "page" && !url.starts_with("devtools:")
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
}

impl Remote {
    /// Connects to a browser and picks the tab to work in: a paused test's, or else the one that
    /// was used last. With `wants_new_tab`, only a paused test's tab is picked.
    pub fn connect(endpoint: &Endpoint, wants_new_tab: bool, deadline: &Deadline) -> Result<Self> {
        let temporary = TempFolder::on_disk()?;
        let silent = || endpoint.not_found(anyhow!("it is silent"));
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
        if wants_new_tab && !endpoint.is_paused_test() {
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
        } else if endpoint.is_paused_test() {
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
