//! Decides which sites get the caller's headers and password, and notices when one gets them that
//! the caller may not have meant.
//!
//! The browser adds its extra headers to every request. So with `--credentials-origin` we add them
//! ourselves to each paused request. Such a change holds for one hop, and a redirect is paused anew.

use std::collections::HashSet;

use serde_json::Value;
use url::{Position, Url};

use super::events::HttpRequest;
use crate::cdp::commands::NameValue;
use crate::formats::exchange::header;
use crate::page::emulation::values::{Credentials, Header};
use crate::security::{Mask, OriginPattern, redact};

pub struct SiteCredentials {
    /// The only origins that get anything. If it is empty, all do.
    origins: Vec<OriginPattern>,
    mask: Mask,
    headers: Vec<Header>,
    login: Option<Credentials>,
    /// The sites that need no warning: the caller opened them, or has been warned of them.
    known_sites: HashSet<String>,
}

impl SiteCredentials {
    pub fn new(origins: Vec<OriginPattern>, mask: Mask) -> Self {
        Self {
            origins,
            mask,
            headers: Vec::new(),
            login: None,
            known_sites: HashSet::new(),
        }
    }

    /// Returns true if `--credentials-origin` was given.
    pub fn is_limited(&self) -> bool {
        !self.origins.is_empty()
    }

    /// Replaces the headers. Returns those that the browser is to add to every request itself.
    pub fn set_headers(&mut self, headers: Vec<Header>) -> Vec<Header> {
        self.headers = headers;
        if self.is_limited() {
            Vec::new()
        } else {
            self.headers.clone()
        }
    }

    pub fn set_login(&mut self, login: Credentials) {
        self.login = Some(login);
    }

    pub fn has_login(&self) -> bool {
        self.login.is_some()
    }

    pub fn has_headers(&self) -> bool {
        !self.headers.is_empty()
    }

    /// Returns true if requests have to be paused to get their headers.
    pub fn adds_headers(&self) -> bool {
        self.is_limited() && self.has_headers()
    }

    fn is_for(&self, url: &str) -> bool {
        let is_listed = |url: Url| self.origins.iter().any(|origin| origin.matches(&url));
        !self.is_limited() || Url::parse(url).is_ok_and(is_listed)
    }

    /// Returns the answer to a challenge from this URL, if it may have one.
    pub fn login_for(&self, url: &str) -> Option<&Credentials> {
        self.login.as_ref().filter(|_| self.is_for(url))
    }

    /// Returns all the headers to send with a paused request, or `None` if they stay as they are.
    pub fn headers_for(&self, request: &HttpRequest) -> Option<Vec<NameValue>> {
        if !self.adds_headers() || !self.is_for(&request.url) || request.is_preflight() {
            return None;
        }
        let mut headers = Vec::new();
        for (name, value) in request.headers.as_object().into_iter().flatten() {
            let is_replaced = |ours: &Header| ours.name.eq_ignore_ascii_case(name);
            if !self.headers.iter().any(is_replaced) {
                headers.push(NameValue::new(name, value.as_str().unwrap_or_default()));
            }
        }
        for ours in &self.headers {
            headers.push(NameValue::new(&ours.name, &ours.value));
        }
        Some(headers)
    }

    /// Notes a URL that the caller opens, whose site is meant to get the credentials.
    pub fn note_opened(&mut self, url: &str) {
        self.known_sites.extend(site_of(url));
    }

    /// Returns a warning if these headers, as they were sent, took a credential to another site
    /// than that of the URL `page`.
    pub fn warning_for_headers(&mut self, sent: &Value, page: &str) -> Option<String> {
        let site = header(sent, "host").or(header(sent, ":authority"))?;
        let is_credential = |ours: &&Header| {
            redact::is_credential_header(&ours.name) || self.mask.text(&ours.value) != ours.value
        };
        let was_sent = |ours: &&Header| {
            header(sent, &ours.name.to_lowercase()).is_some_and(|value| value.contains(&ours.value))
        };
        let leaked = self.headers.iter().filter(was_sent).find(is_credential)?;
        let what = format!("The header {}", leaked.name);
        self.warning(&what, site.into(), page)
    }

    /// Like [`Self::warning_for_headers`], for a challenge from `url` that was answered.
    pub fn warning_for_login(&mut self, url: &str, page: &str) -> Option<String> {
        self.warning("The password of `set credentials`", site_of(url)?, page)
    }

    fn warning(&mut self, what: &str, site: String, page: &str) -> Option<String> {
        if self.is_limited()
            || site_of(page).as_ref() == Some(&site)
            || !self.known_sites.insert(site.clone())
        {
            return None;
        }
        Some(format!(
            "{what} also went to {site}, which is not the page's site: use --credentials-origin \
             to limit where it goes"
        ))
    }
}

/// Returns a URL's host and port as its `Host` header has them.
fn site_of(url: &str) -> Option<String> {
    let url = Url::parse(url).ok().filter(Url::has_host)?;
    Some(url[Position::BeforeHost..Position::AfterPort].into())
}
