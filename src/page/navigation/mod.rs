//! Opening URLs and moving through history.

pub mod first_tab;
pub mod settle;

use std::path::Path;
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use url::Url;

use super::Page;
use super::state::State;
use super::state::effects::Effect;
use crate::cdp::protocol::Page::{NavigateToHistoryEntry, Reload, StopLoading};
use crate::cdp::{Reply, method};
use crate::error::{Code, Error, Result, shorten};
use crate::security::PathAllowlist;

method!(Navigate = "Page.navigate" { url: String } -> Navigated);
method!(GetHistory = "Page.getNavigationHistory" {} -> History);

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase", default)]
pub(in crate::page) struct Navigated {
    pub loader_id: Option<String>,
    pub error_text: String,
    pub is_download: bool,
}

#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
struct History {
    current_index: usize,
    entries: Vec<Entry>,
}

#[derive(Debug, Deserialize)]
struct Entry {
    id: u32,
    url: String,
}

/// How far a page has to load.
#[derive(Clone, Copy, Debug, Default, PartialEq, clap::ValueEnum)]
#[value(rename_all = "lower")]
pub enum LoadState {
    Commit,
    DomContentLoaded,
    Load,
    NetworkIdle,
    #[default]
    Settled,
}

/// A URL as a person would type it.
#[derive(Clone, Debug, PartialEq)]
pub struct Address(pub Url);

impl FromStr for Address {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let text = text.trim();
        let file = |path: &str| {
            Url::from_file_path(
                PathAllowlist::admit_parsed(path.as_ref())?
                    .canonicalize()
                    .ok()?,
            )
            .ok()
        };
        let (path, tail) = text.split_at(text.find(['?', '#']).unwrap_or(text.len()));
        // A folder may share a site's name, as `wget -r` leaves it, so only a path opens one.
        let is_path = text.starts_with(['/', '.', '~']) && !text.starts_with("//");
        let local = |path: &str| file(path).filter(|_| is_path || Path::new(path).is_file());
        if let Some(url) = local(text).or_else(|| local(path)?.join(tail).ok()) {
            return Ok(Self(url));
        }
        if is_path {
            // Whether a file outside the fence exists is not told: opening it is refused either way.
            let restricted_to = std::path::absolute(path)
                .ok()
                .filter(|path| PathAllowlist::admit_parsed(path).is_none());
            let url = restricted_to.and_then(|path| Url::from_file_path(path).ok());
            return url
                .map(Self)
                .ok_or_else(|| format!("there is no file at {}", shorten(text, 200)));
        }
        let (head, rest) = text.split_once(':').unwrap_or((text, ""));
        let has_port = rest
            .split(['/', '?', '#'])
            .next()
            .is_some_and(|port| port.parse::<u16>().is_ok());
        let has_scheme = !rest.is_empty()
            && !has_port
            && head.starts_with(char::is_alphabetic)
            && !head.contains(['/', '.', '?']);
        let refused = |cause| format!("{:?} is not a URL or a file: {cause}", shorten(text, 200));
        if has_scheme {
            return Url::parse(text).map(Self).map_err(refused);
        }
        let bare = text.trim_start_matches("//");
        let plain = Url::parse(&format!("http://{bare}")).map_err(refused)?;
        let named = plain
            .domain()
            .is_some_and(|name| name != "localhost" && !name.ends_with(".localhost"));
        let port = has_port && !head.contains('/');
        if named && (!port || plain.port() == Some(443)) {
            Url::parse(&format!("https://{bare}"))
                .map(Self)
                .map_err(refused)
        } else {
            Ok(Self(plain))
        }
    }
}

impl Address {
    /// Whether the URL is itself code, or a page that may hold some.
    pub fn is_script(&self) -> bool {
        ["javascript", "data"].contains(&self.0.scheme())
    }
}

/// Where the tab is.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Visit {
    pub url: String,
    pub title: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    /// Where the URL's content went, if it was a download and not a page.
    #[serde(skip)]
    pub file: Option<std::path::PathBuf>,
}

impl Page<'_> {
    pub fn open(&self, address: &Address, until: Option<LoadState>) -> Result<Visit> {
        self.output().allowlist().check_url(&address.0)?;
        self.tabs.config.origins.check(address.0.as_str())?;
        let is_first = self.state().starts_at_url;
        if !is_first {
            self.ensure_tab()?;
        }
        let url = address.0.to_string();
        let visits = self.begin_navigation()?;
        self.claim_downloads();
        self.state().interception.refused = None;
        let silent = || {
            Error::new(
                Code::Timeout,
                format!("{} has not answered", shorten(&url, 200)),
            )
            .hint("Check that the server is up, or raise --navigation-timeout.")
        };
        let navigated = match is_first {
            true => self
                .open_first_tab(&url, silent)
                .inspect_err(|_| self.stop_loading())?,
            false => {
                let reply = self.navigate(&url)?;
                let answered = self
                    .watch(silent, |_| reply.poll())
                    .inspect_err(|_| self.stop_loading())?;
                answered.map_err(|error| failed(&url, &error.message))?
            }
        };
        // A file that comes with an error's status is not saved: an error page takes its place.
        if navigated.is_download && matches!(navigated.error_text.as_str(), "" | "net::ERR_ABORTED")
        {
            return Ok(Visit {
                url,
                file: Some(self.wait_for_download()?),
                ..Visit::default()
            });
        }
        if navigated.error_text == "net::ERR_ABORTED" {
            let redirect = self.state().interception.refused.take();
            redirect
                .map(|to| self.tabs.config.origins.check(&to))
                .transpose()
                .map_err(|error| error.context(format_args!("{url} redirects")))?;
            return Err(failed(&url, "net::ERR_ABORTED: it sent no page"));
        }
        // An error page commits too. It tells the status, and the next step must not race with it.
        let same_document = navigated.loader_id.is_none() && self.state().url() == url;
        if !same_document {
            self.await_visit(visits)?;
        }
        self.arrive(until)
    }

    pub(in crate::page) fn navigate(&self, url: &str) -> Result<Reply<Navigated>> {
        Ok(self.session()?.send(Navigate { url: url.into() }))
    }

    /// Moves `by` entries through the history.
    pub fn go(&self, by: isize) -> Result<Visit> {
        let visits = self.begin_navigation()?;
        let session = self.session()?;
        let history = self.retry(|| session.call(GetHistory {}, self.deadline))?;
        let index = history.current_index.checked_add_signed(by);
        // The blank page that a tab starts on is not one that the caller visited.
        let entry = index.and_then(|index| {
            history
                .entries
                .get(index)
                .filter(|entry| index > 0 || entry.url != "about:blank")
        });
        let direction = if by < 0 { "earlier" } else { "later" };
        let entry = entry.ok_or_else(|| {
            Error::new(
                Code::NavigationFailed,
                format!("this tab's history has no {direction} page"),
            )
        })?;
        session.call(NavigateToHistoryEntry { entry_id: entry.id }, self.deadline)?;
        self.await_visit(visits)?;
        self.arrive(None)
    }

    pub fn reload(&self) -> Result<Visit> {
        let visits = self.begin_navigation()?;
        self.session()?.post(Reload {
            ignore_cache: None,
            script_to_evaluate_on_load: None,
            loader_id: None,
        });
        self.await_visit(visits)?;
        self.arrive(None)
    }

    /// Lets what the last action started finish first: leaving would cancel a form that is being sent.
    fn begin_navigation(&self) -> Result<u64> {
        if self.state().journal.acted {
            self.settle()?;
        }
        self.mark_cause();
        let mut state = self.state();
        state.journal.acted = false;
        Ok(state.main_frame().map_or(0, |frame| frame.visits))
    }

    fn await_visit(&self, visits: u64) -> Result<()> {
        let reason = || {
            Error::new(Code::Timeout, "the page has not answered")
                .hint("Check that the server is up, or raise --navigation-timeout.")
        };
        self.watch(reason, |state| {
            state
                .main_frame()
                .filter(|frame| frame.visits != visits)
                .map(drop)
        })
        .inspect_err(|_| self.stop_loading())
    }

    pub(in crate::page) fn stop_loading(&self) {
        if let Ok(session) = self.session() {
            session.post(StopLoading(None));
        }
        let mut state = self.state();
        let current = state.current.clone();
        state
            .frames
            .entry(current)
            .and_modify(|frame| frame.navigation = None);
    }

    fn arrive(&self, until: Option<LoadState>) -> Result<Visit> {
        self.wait_for_load(until.unwrap_or(self.tabs.config.wait_until))?;
        self.mark_settled();
        let visit = self.visit()?;
        let mut state = self.state();
        state
            .journal
            .retract(Effect::Navigated, |url| *url == visit.url);
        state.journal.retract(Effect::FailedRequests, |request| {
            request["url"] == visit.url
        });
        let failure = state.main_frame().and_then(|frame| frame.failure.clone());
        drop(state);
        match (visit.status.filter(|status| *status >= 400), failure) {
            (Some(407), _) => {
                return Err(failed(&visit.url, "ERR_PROXY_AUTH: the proxy answered 407"));
            }
            (Some(status), _) => {
                let error = http_error(&visit.url, status);
                if self.tabs.config.fail_on_status {
                    return Err(error);
                }
                self.warn(error.message);
            }
            (None, Some(reason)) => return Err(failed(&visit.url, &reason)),
            (None, None) => {}
        }
        Ok(visit)
    }

    pub fn wait_for_load(&self, until: LoadState) -> Result<()> {
        self.await_navigation()?;
        let reached = |event: &str, check: fn(&State) -> Option<()>| {
            let reason = || {
                Error::new(Code::Timeout, format!("the page has not fired {event}"))
                    .hint("Try --wait-until settled, which does not wait for a request that hangs.")
            };
            self.watch(reason, |state| check(state))
        };
        let loaded = || {
            reached("load", |state| {
                state.main_frame().filter(|frame| !frame.loading).map(drop)
            })
        };
        match until {
            LoadState::Commit => Ok(()),
            LoadState::DomContentLoaded => reached("DOMContentLoaded", |state| {
                state.main_frame().filter(|frame| !frame.parsing).map(drop)
            }),
            LoadState::Load => loaded(),
            LoadState::NetworkIdle => loaded().and_then(|()| self.await_network_idle()),
            LoadState::Settled => {
                self.state().tab()?.unsettled = true;
                self.settle()
            }
        }
    }

    /// The URL, title and HTTP status of the current tab.
    pub fn visit(&self) -> Result<Visit> {
        self.retry(|| self.main_document()?.call("identity", ()))
            .map(|visit| self.with_status(visit))
    }

    /// Like `visit`, for the end of a call, where what its snapshot has just seen will do.
    pub fn last_visit(&self) -> Result<Visit> {
        let seen = self.state().still_seen().map(|seen| seen.visit.clone());
        seen.map_or_else(|| self.visit(), |visit| Ok(self.with_status(visit)))
    }

    fn with_status(&self, mut visit: Visit) -> Visit {
        if let Some(frame) = self.state().main_frame() {
            visit.status = frame.status;
            if frame.failure.is_some() {
                visit.url.clone_from(&frame.url);
            }
        }
        visit
    }

    /// The URL as the events tell it, for when the page cannot be asked.
    pub fn last_url(&self) -> String {
        self.state().url()
    }

    /// With `--fail`, an error page that an action led to is a failure too, once.
    pub fn check_status(&self) -> Result<()> {
        if !self.tabs.config.fail_on_status {
            return Ok(());
        }
        self.tabs
            .has_tab()
            .then(|| self.await_navigation())
            .transpose()?;
        let state = &mut *self.state();
        let frame = state
            .frames
            .get_mut(&state.current)
            .filter(|_| state.journal.acted);
        frame
            .and_then(|frame| {
                Some(http_error(
                    &frame.url,
                    frame.status.take_if(|status| *status >= 400)?,
                ))
            })
            .map_or(Ok(()), Err)
    }

    /// Fails if the tab shows the browser's error page: reading that would pass for reading an empty page.
    pub fn check_arrived(&self) -> Result<()> {
        match self
            .state()
            .main_frame()
            .filter(|frame| frame.status.is_none_or(|status| status < 400))
        {
            Some(frame) => frame
                .failure
                .as_ref()
                .map_or(Ok(()), |reason| Err(failed(&frame.url, reason))),
            None => Ok(()),
        }
    }
}

fn http_error(url: &str, status: u16) -> Error {
    let error = Error::new(
        Code::HttpError,
        format!("{} answered with HTTP {status}", shorten(url, 200)),
    );
    error
        .with_status(status)
        .hint("Leave out --fail to read the error page.")
}

fn failed(url: &str, reason: &str) -> Error {
    const REMEDIES: [(&str, &str); 7] = [
        (
            "ERR_CERT",
            "The site's certificate is not trusted. If you know why, pass --insecure.",
        ),
        (
            "ERR_SSL",
            "The server may not speak TLS on that port: try http://.",
        ),
        (
            "ERR_NAME",
            "Check the host's spelling and this machine's network.",
        ),
        ("ERR_PROXY", "Check --proxy."),
        (
            "AUTH",
            "It asks for a password: use `set credentials USER PASS` first, or put a proxy's in --proxy.",
        ),
        (
            "ERR_UNSAFE_PORT",
            "The browser refuses that port. Allow it with --browser-arg=--explicitly-allowed-ports=PORT.",
        ),
        ("ERR_FILE", "Check the file's path."),
    ];
    let remedy = REMEDIES
        .iter()
        .find(|(sign, _)| reason.contains(sign))
        .map_or("Check the URL, and that its server is running.", |found| {
            found.1
        });
    Error::new(
        Code::NavigationFailed,
        format!("cannot open {}: {reason}", shorten(url, 200)),
    )
    .hint(remedy)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_scheme_is_guessed() {
        let cases = [
            ("example.com/a?b=c:1", "https://example.com/a?b=c:1"),
            ("example.com:8080", "http://example.com:8080/"),
            ("example.com:443/a", "https://example.com/a"),
            ("localhost/a", "http://localhost/a"),
            ("localhost:3000", "http://localhost:3000/"),
            ("127.0.0.1", "http://127.0.0.1/"),
            ("[::1]:81/a", "http://[::1]:81/a"),
            ("about:blank", "about:blank"),
            (" HTTP://Example.com ", "http://example.com/"),
            ("src", "https://src/"),
        ];
        for (typed, url) in cases {
            assert_eq!(typed.parse::<Address>().unwrap().0.as_str(), url);
        }
    }

    #[test]
    fn a_path_is_a_file_or_an_error() {
        let url = "Cargo.toml#top".parse::<Address>().unwrap().0;
        assert_eq!((url.scheme(), url.fragment()), ("file", Some("top")));
        for wrong in ["./missing.html", "", "two words"] {
            assert!(wrong.parse::<Address>().is_err(), "{wrong}");
        }
    }
}
