//! The address of a running browser, and how its WebSocket is found and opened.
//!
//! An endpoint's path and query may hold an access key, so errors name only its origin.

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, anyhow};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tracing::debug;
use tungstenite::http::{HeaderMap, HeaderName, HeaderValue};
use url::Url;

use super::discover::{HOW_TO_TURN_ON, find_users_browser};
use super::launch::Brand;
use crate::cdp::{Connection, TabId};
use crate::error::{Code, Error, Result};
use crate::http::{self, LocalServers};

/// The path of the WebSocket of a browser whose remote debugging was turned on at
/// `chrome://inspect`. Such a browser has no `/json/version` to name it.
const DEFAULT_WEBSOCKET_PATH: &str = "/devtools/browser";

/// The value of `--cdp` or `--attach`.
#[derive(Clone, Debug)]
pub struct Endpoint {
    /// `None` stands for the user's own browser, which has yet to be found.
    url: Option<Url>,
    /// The id of a paused Playwright test's tab, or the start of that id.
    test_tab: Option<String>,
}

/// An endpoint whose address is known, with all that is needed to connect to it.
#[derive(Clone)]
pub(super) struct LocatedEndpoint {
    url: Url,
    headers: HeaderMap,
    pub test_tab: Option<String>,
    /// The user-data folder in which `--cdp auto` found the address.
    pub user_data: Option<PathBuf>,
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
        if text == "auto" {
            return Ok(Self {
                url: None,
                test_tab: None,
            });
        }
        let url = match text.parse::<u16>() {
            Ok(port) => format!("http://127.0.0.1:{port}"),
            Err(_) if text.contains("://") || !text.contains(':') => text.into(),
            Err(_) => format!("http://{text}"),
        };
        match Url::parse(&url) {
            Ok(url) if ["http", "https", "ws", "wss"].contains(&url.scheme()) => Ok(Self {
                url: Some(url),
                test_tab: None,
            }),
            _ => Err("expected auto, a port, or an http:// or ws:// URL"),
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

    /// Finds the address, if it was not given, and checks the headers.
    pub(super) fn locate(
        &self,
        brand: Option<Brand>,
        headers: &[(String, String)],
    ) -> Result<LocatedEndpoint> {
        let mut checked = HeaderMap::new();
        for (name, value) in headers {
            let is_ascii = value.is_ascii();
            match (name.parse::<HeaderName>(), value.parse::<HeaderValue>()) {
                (Ok(name), Ok(value)) if is_ascii => checked.append(name, value),
                _ => {
                    let message = format!("--cdp-header: the value of {name} is not plain ASCII");
                    return Err(Error::invalid(message));
                }
            };
        }
        let (url, user_data) = match &self.url {
            Some(url) => (url.clone(), None),
            None => {
                let found = find_users_browser(brand)?;
                (found.websocket, Some(found.user_data))
            }
        };
        Ok(LocatedEndpoint {
            url,
            headers: checked,
            test_tab: self.test_tab.clone(),
            user_data,
        })
    }
}

impl LocatedEndpoint {
    /// Returns the error for an endpoint that has not answered in time.
    pub fn silent(&self) -> Error {
        let error = self.not_found(anyhow!("it is silent"));
        if self.test_tab.is_some() {
            return error;
        }
        error.hint("If the browser is asking whether to allow remote debugging, click Allow.")
    }

    /// Returns the `BROWSER_NOT_FOUND` error for this endpoint.
    pub fn not_found(&self, cause: anyhow::Error) -> Error {
        let hint = if let Some(remedy) = cause.chain().find_map(http::remedy) {
            remedy
        } else if self.test_tab.is_some() {
            "The test may have gone on. Run it again with PWPAUSE=cli."
        } else if self.user_data.is_some() {
            HOW_TO_TURN_ON
        } else if matches!(status_of(&cause), Some(401 | 403)) {
            "A hosted browser wants its key, in the URL or in --cdp-header. Your own wants a click \
             on Allow."
        } else {
            "Start the browser with --remote-debugging-port=PORT and a --user-data-dir of its own, \
             or use your everyday browser with --cdp auto."
        };
        let origin = self.url.origin().ascii_serialization();
        let chain = cause.context(format!("no browser answers at {origin}"));
        Error::from_anyhow(Code::BrowserNotFound, chain).hint(hint)
    }

    /// Connects to the browser. Also returns the tab that was used last, if the browser says.
    pub fn connect(&self) -> anyhow::Result<(Connection, Option<TabId>)> {
        let is_websocket = self.url.scheme().starts_with("ws");
        let url = if is_websocket {
            self.url.clone()
        } else {
            self.discover_websocket()?
        };
        let has_list = !is_websocket || self.user_data.is_some();
        let last_used = if has_list { self.last_used_tab() } else { None };
        let connection = Connection::over_websocket(&url, &self.headers)
            // tungstenite's errors include their source, which would be printed twice.
            .map_err(|cause| match cause.downcast() {
                Ok(tungstenite::Error::Http(response)) => {
                    ureq::Error::StatusCode(response.status().as_u16()).into()
                }
                Ok(other) => anyhow!("{other}"),
                Err(cause) => cause,
            })
            .context("cannot open its WebSocket")?;
        Ok((connection, last_used))
    }

    /// Asks an HTTP endpoint for the URL of its WebSocket.
    fn discover_websocket(&self) -> anyhow::Result<Url> {
        let mut url = self.url.clone();
        let _ = url.set_scheme(&self.url.scheme().replace("http", "ws"));
        let version: VersionDocument = match self.get_json("version") {
            Err(cause) if status_of(&cause) == Some(404) => {
                url.set_path(&format!("{}{DEFAULT_WEBSOCKET_PATH}", self.base_path()));
                return Ok(url);
            }
            outcome => outcome?,
        };
        let advertised: Url = version
            .web_socket_debugger_url
            .context("its /json/version names no WebSocket")?
            .parse()
            .context("the WebSocket in its /json/version is not a URL")?;
        // Only the path and query are used. Behind a forwarded port, the browser does not know the
        // address at which we reach it.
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

    /// Returns the path under which the browser's documents are.
    fn base_path(&self) -> &str {
        if self.user_data.is_some() {
            return "";
        }
        let path = self.url.path().trim_end_matches('/');
        path.trim_end_matches("/json/version")
    }

    /// Fetches the browser's document `/json/NAME`.
    fn get_json<T: DeserializeOwned>(&self, name: &str) -> anyhow::Result<T> {
        let mut url = self.url.clone();
        let _ = url.set_scheme(&self.url.scheme().replace("ws", "http"));
        url.set_path(&format!("{}/json/{name}", self.base_path()));
        let mut config = http::config();
        if !self.headers.is_empty() {
            // A redirect would carry the headers to another address.
            config = config.max_redirects(0);
        }
        let mut request = http::client(config, LocalServers::Direct).get(url.as_str());
        for (name, value) in &self.headers {
            request = request.header(name, value);
        }
        let text = request
            .call()
            .and_then(|mut response| match response.status().as_u16() {
                status @ 300.. => Err(ureq::Error::StatusCode(status)),
                _ => response.body_mut().read_to_string(),
            })
            .with_context(|| format!("cannot get /json/{name}"))?;
        // The parser's error is left out, because it may quote another service's answer.
        serde_json::from_str(&text).ok().with_context(|| {
            format!("something else is listening there: its /json/{name} is not a browser's")
        })
    }
}

/// Returns the HTTP status with which a request was refused, if it was.
fn status_of(cause: &anyhow::Error) -> Option<u16> {
    match cause.downcast_ref()? {
        ureq::Error::StatusCode(status) => Some(*status),
        _ => None,
    }
}

/// Returns true if a target is a page, other than the browser's developer tools.
pub(super) fn is_tab(kind: &str, url: &str) -> bool {
    kind == "page" && !url.starts_with("devtools:")
}
