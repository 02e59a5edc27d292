//! A browser that someone else started, reached through its debugging port.

use std::str::FromStr;

use serde_json::Value;
use url::Url;

use crate::cdp::{Connection, method};
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};
use crate::files::TempFolder;
use crate::http;

method!(Targets = "Target.getTargets" {} -> Value);
method!(Contexts = "Target.getBrowserContexts" {} -> Value);

#[derive(Clone, Debug)]
pub struct Endpoint {
    url: Url,
    /// The tab of a paused Playwright test, or the start of its id.
    test_tab: Option<String>,
}

impl FromStr for Endpoint {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let url = match text.parse::<u16>() {
            Ok(port) => format!("http://127.0.0.1:{port}"),
            Err(_) if text.contains("://") || !text.contains(':') => text.into(),
            Err(_) => format!("http://{text}"),
        };
        let url = Url::parse(&url)
            .ok()
            .filter(|url| ["http", "https", "ws", "wss"].contains(&url.scheme()));
        Ok(Self {
            url: url.ok_or("expected a port, or an http:// or ws:// URL")?,
            test_tab: None,
        })
    }
}

impl Endpoint {
    /// From the `PORT-TAB` that the fixture prints.
    pub fn of_paused_test(id: &str) -> Result<Self, &'static str> {
        let parts = id
            .split_once('-')
            .filter(|(port, tab)| port.parse::<u16>().is_ok() && !tab.is_empty());
        let (port, tab) =
            parts.ok_or("expected the id that the paused test printed, as 40123-9F3A61C2")?;
        Ok(Self {
            test_tab: Some(tab.into()),
            ..port.parse()?
        })
    }

    pub fn is_paused_test(&self) -> bool {
        self.test_tab.is_some()
    }

    /// The rest of the URL may be a key.
    fn unreachable(&self, cause: impl std::fmt::Display) -> Error {
        let hint = match self.test_tab {
            Some(_) => "The test may have gone on. Run it again with PWPAUSE=cli.",
            None => {
                "Start the browser with --remote-debugging-port=PORT and a --user-data-dir of its own."
            }
        };
        let message = format!(
            "no browser answers at {}: {cause}",
            self.url.origin().ascii_serialization()
        );
        Error::new(Code::BrowserNotFound, message).hint(hint)
    }

    /// One of the browser's JSON documents.
    fn ask(&self, what: &str) -> Result<Value, Box<dyn std::error::Error>> {
        let mut url = self.url.clone();
        url.set_path(&format!(
            "{}/json/{what}",
            self.url
                .path()
                .trim_end_matches("/json/version")
                .trim_end_matches('/')
        ));
        let text = http::client()
            .proxy(None)
            .build()
            .new_agent()
            .get(url.as_str())
            .call()?
            .body_mut()
            .read_to_string()?;
        serde_json::from_str(&text).map_err(|_| "something else is listening there".into())
    }

    /// Also gives the id of the tab that was last used, where the browser tells it.
    fn open(&self) -> Result<(Connection, Option<String>), Box<dyn std::error::Error>> {
        if self.url.scheme().starts_with("ws") {
            return Ok((Connection::over_websocket(&self.url)?, None));
        }
        let named: Url = self.ask("version")?["webSocketDebuggerUrl"]
            .as_str()
            .ok_or("it names no WebSocket")?
            .parse()?;
        // Behind a forwarded port, the browser does not know the address that it is reached at.
        let mut url = self.url.clone();
        let _ = url.set_scheme(if self.url.scheme() == "https" {
            "wss"
        } else {
            "ws"
        });
        url.set_path(named.path());
        url.set_query(named.query().or(self.url.query()));
        let listed = self.ask("list").unwrap_or_default();
        let latest = listed
            .as_array()
            .into_iter()
            .flatten()
            .find(|target| is_tab(target));
        Ok((
            Connection::over_websocket(&url)?,
            latest.and_then(|tab| tab["id"].as_str()).map(Into::into),
        ))
    }
}

fn is_tab(target: &Value) -> bool {
    target["type"] == "page"
        && !target["url"]
            .as_str()
            .is_some_and(|url| url.starts_with("devtools:"))
}

/// The connection closes when this is dropped, and the browser then forgets what was set through it.
pub struct Remote {
    pub connection: Connection,
    /// The tab to work in, unless a new one is to be opened.
    pub tab: Option<String>,
    /// That tab's browser context, if it is not the default one.
    pub context: Option<String>,
    pub temporary: TempFolder,
}

impl Remote {
    pub fn connect(endpoint: &Endpoint, own_tab: bool, deadline: &Deadline) -> Result<Self> {
        let (own, temporary) = (endpoint.clone(), TempFolder::on_disk()?);
        let silent = || endpoint.unreachable("it is silent");
        let (connection, latest) = deadline.wait_on(silent, move || {
            own.open().map_err(|cause| own.unreachable(cause))
        })??;
        let mut remote = Self {
            connection,
            tab: None,
            context: None,
            temporary,
        };
        let root = remote.connection.root();
        let (targets, contexts) = (root.send(Targets {}), root.send(Contexts {}));
        let targets = deadline
            .wait_for(silent, || targets.poll())?
            .map_err(|error| endpoint.unreachable(error))?;
        let wanted = endpoint.test_tab.clone().or(latest).unwrap_or_default();
        let mut tabs = targets["targetInfos"]
            .as_array()
            .into_iter()
            .flatten()
            .filter(|target| is_tab(target));
        let tab = tabs.find(|tab| {
            tab["targetId"]
                .as_str()
                .is_some_and(|id| id.starts_with(&wanted))
        });
        match tab.filter(|_| !own_tab || endpoint.is_paused_test()) {
            Some(tab) => {
                let contexts = contexts.wait(deadline).unwrap_or_default();
                let created = contexts["browserContextIds"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .find(|id| **id == tab["browserContextId"]);
                remote.context = created.and_then(Value::as_str).map(Into::into);
                remote.tab = tab["targetId"].as_str().map(Into::into);
            }
            None if endpoint.is_paused_test() => {
                return Err(endpoint.unreachable("it no longer has the test's page"));
            }
            None => {}
        }
        Ok(remote)
    }
}

impl Drop for Remote {
    fn drop(&mut self) {
        self.connection.close();
    }
}
