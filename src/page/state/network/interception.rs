//! Decides what becomes of the requests that the browser pauses for us: authentication challenges,
//! routes, and whatever the guardrails or `--block` forbid.
//!
//! Pausing costs a request a round trip, so only the requests that need a decision are paused.

use std::collections::HashSet;
use std::fmt;
use std::sync::{Arc, LazyLock};

use serde::Serialize;
use serde_json::{Value, json};

use super::credentials::SiteCredentials;
use super::deferred_storage::DeferredStorage;
use super::events::{PausedRequest, RequestEvent, Resolution};
use super::routes::Routes;
use crate::cdp::commands::{ContinueWithAuth, DisableFetch, EnableFetch};
use crate::cdp::protocol::Network::SetCacheDisabled;
use crate::cdp::{Done, Event, Reply, RequestId, Session};
use crate::page::emulation::values::Credentials;
use crate::security::{Mask, OriginPattern, OriginRules, PathAllowlist};

/// A URL pattern that matches nothing. It is set in advance of any route, because a worker that
/// starts while no pattern is set can never be intercepted.
const STANDBY_PATTERN: &str = "none:";

/// A kind of resource that `--block` takes. The names are the protocol's.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, clap::ValueEnum)]
pub enum Resource {
    Image,
    Font,
    Media,
    Stylesheet,
    Script,
}

/// A function that is asked once, before the first write, whether writes may be sent.
#[derive(Clone)]
pub struct WriteHook(Arc<LazyLock<bool, Box<dyn FnOnce() -> bool + Send>>>);

impl WriteHook {
    pub fn new(ask: Arc<dyn Fn() -> bool + Send + Sync>) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(move || ask()))))
    }
}

impl fmt::Debug for WriteHook {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("WriteHook")
    }
}

/// The part of interception that is fixed when the browser starts.
#[derive(Default)]
pub struct InterceptionOptions {
    /// A later step may add a route.
    pub may_add_routes: bool,
    /// The whole browser is ours, so we also decide on the requests that belong to no tab.
    pub owns_browser: bool,
    pub rules: OriginRules,
    pub allowlist: PathAllowlist,
    pub block: Vec<Resource>,
    pub before_write: Option<WriteHook>,
    pub proxy_credentials: Option<Credentials>,
    pub credentials_origins: Vec<OriginPattern>,
    pub mask: Mask,
}

pub struct Interception {
    options: InterceptionOptions,
    routes: Routes,
    pub deferred: DeferredStorage,
    /// A change to these takes effect with [`Self::reapply`].
    pub credentials: SiteCredentials,
    is_offline: bool,
    /// A person has control, and answers the challenges that we cannot.
    asks_person: bool,
    /// The last document that the origin rules refused.
    refused_document: Option<String>,
    /// The challenges that were answered, each with whether a proxy sent it. A second challenge
    /// for the same request means that the password is wrong.
    answered_challenges: HashSet<(RequestId, bool)>,
}

impl Interception {
    /// Creates the record. It takes effect with [`Self::apply_to_browser`] and [`Self::apply`].
    pub fn new(options: InterceptionOptions) -> Self {
        Self {
            credentials: SiteCredentials::new(
                options.credentials_origins.clone(),
                options.mask.clone(),
            ),
            options,
            routes: Routes::default(),
            deferred: DeferredStorage::default(),
            is_offline: false,
            asks_person: false,
            refused_document: None,
            answered_challenges: HashSet::new(),
        }
    }

    pub fn rules(&self) -> &OriginRules {
        &self.options.rules
    }

    pub fn routes(&self) -> &Routes {
        &self.routes
    }

    /// Returns the routes to change. The change takes effect with [`Self::reapply`].
    pub fn routes_mut(&mut self) -> &mut Routes {
        &mut self.routes
    }

    /// Sets whether the requests that belong to no tab fail. It takes effect with
    /// [`Self::apply_to_browser`].
    pub fn set_offline(&mut self, is_offline: bool) {
        self.is_offline = is_offline;
    }

    /// Sets whether a person answers challenges. It takes effect with [`Self::reapply`].
    pub fn set_asks_person(&mut self, asks_person: bool) {
        self.asks_person = asks_person;
    }

    /// Returns true if the caller has asked for something that service workers must obey too.
    pub fn concerns_service_workers(&self) -> bool {
        self.is_offline
            || !self.routes.is_empty()
            || self.credentials.has_headers()
            || self.credentials.has_login()
    }

    pub fn take_refused_document(&mut self) -> Option<String> {
        self.refused_document.take()
    }

    /// Returns true if writes may be sent. The first call runs the hook, if there is one.
    pub fn may_write(&self) -> bool {
        self.options
            .before_write
            .as_ref()
            .is_none_or(|hook| **hook.0)
    }

    /// Returns true if `--block` names this resource type.
    pub fn blocks(&self, resource_type: &str) -> bool {
        self.options
            .block
            .iter()
            .any(|blocked| json!(blocked) == resource_type)
    }

    /// Tells a tab, a frame or a service worker which requests to pause. Returns `None` if there are none.
    pub fn apply(&self, session: &Session) -> Option<Reply<Done>> {
        if !self.routes.is_empty() {
            session.post(SetCacheDisabled {
                cache_disabled: true,
            });
        }
        if self.options.proxy_credentials.is_some()
            || self.credentials.has_login()
            || self.asks_person
        {
            let everything = vec![json!({})];
            return Some(session.send(EnableFetch {
                patterns: everything,
                handle_auth_requests: true,
            }));
        }
        let mut patterns = Vec::new();
        for resource in &self.options.block {
            patterns.push(json!({"resourceType": resource}));
        }
        if !self.options.rules.is_empty() || !self.deferred.items().is_empty() {
            patterns.push(json!({"resourceType": "Document"}));
        }
        patterns.extend(self.url_pattern());
        if patterns.is_empty() {
            return None;
        }
        Some(session.send(EnableFetch {
            patterns,
            handle_auth_requests: false,
        }))
    }

    /// Like [`Self::apply`], for a session that has been given other patterns before.
    pub fn reapply(&self, session: &Session) -> Reply<Done> {
        if self.routes.is_empty() {
            session.post(SetCacheDisabled {
                cache_disabled: false,
            });
        }
        self.apply(session)
            .unwrap_or_else(|| session.send(DisableFetch {}))
    }

    /// Tells the browser itself which requests to pause. Shared workers and service workers belong
    /// to no tab, so only the browser can pause theirs.
    pub fn apply_to_browser(&self, root: &Session) -> Option<Reply<Done>> {
        if !self.options.owns_browser {
            return None;
        }
        let everything = self.is_offline.then(|| json!({}));
        Some(root.send(EnableFetch {
            patterns: vec![everything.or(self.url_pattern())?],
            handle_auth_requests: false,
        }))
    }

    /// Returns the pattern that routes, headers, the write hook and the path allowlist need.
    fn url_pattern(&self) -> Option<Value> {
        if !self.routes.is_empty()
            || self.credentials.adds_headers()
            || self.options.before_write.is_some()
        {
            Some(json!({}))
        } else if self.options.allowlist.is_restricted() {
            Some(json!({"urlPattern": "file:*"}))
        } else if self.options.may_add_routes || self.credentials.is_limited() {
            Some(json!({"urlPattern": STANDBY_PATTERN}))
        } else {
            None
        }
    }

    /// Returns the request of a `Fetch` event, or fails the request if the event does not decode.
    pub fn decode(event: &Event<'_>, session: &Session) -> Option<PausedRequest> {
        let Some(paused) = event.decode::<PausedRequest>() else {
            // A request that cannot be checked must neither be sent nor stay paused for ever.
            Resolution::Fail("Failed").send(event.decode::<RequestEvent>()?.request_id, session);
            return None;
        };
        Some(paused)
    }

    /// Sends, answers or fails a paused request. Returns the URL if a guardrail blocked it.
    pub fn resolve(&mut self, paused: PausedRequest, session: &Session) -> Option<String> {
        let url = &paused.request.url;
        if self.is_outside_allowlist(url) || (paused.request.is_write() && !self.may_write()) {
            Resolution::Fail("Aborted").send(paused.request_id, session);
            return Some(paused.request.url);
        }
        let is_allowed = self.options.rules.allows(url);
        if session.id().is_none() && paused.network_id.is_some() {
            // The tab that follows this request pauses it too, and decides.
            Resolution::Continue(None).send(paused.request_id, session);
        } else if session.id().is_none() && self.is_offline && url.starts_with("http") {
            Resolution::Fail("InternetDisconnected").send(paused.request_id, session);
        } else if paused.resource_type == "Document" && !is_allowed {
            // The launch switches would stop it too, but would replace the page with an error page.
            Resolution::Fail("Aborted").send(paused.request_id, session);
            self.refused_document = Some(url.clone());
            return Some(paused.request.url);
        } else if self.blocks(&paused.resource_type) {
            Resolution::Fail("BlockedByClient").send(paused.request_id, session);
        } else if is_allowed {
            let onward = Resolution::Continue(self.credentials.headers_for(&paused.request));
            self.routes.resolve(paused, onward, session);
        } else {
            // No route may answer for a forbidden origin. The launch switches stop the request.
            Resolution::Continue(None).send(paused.request_id, session);
        }
        None
    }

    fn is_outside_allowlist(&self, url: &str) -> bool {
        let allowlist = &self.options.allowlist;
        allowlist.is_restricted()
            && url.starts_with("file:")
            && !url
                .parse()
                .is_ok_and(|url| allowlist.check_url(&url).is_ok())
    }

    /// Returns true if a challenge is the person's to answer, because we have no password for it or
    /// ours was wrong.
    pub fn is_for_person(&self, paused: &PausedRequest) -> bool {
        let (credentials, by_proxy) = self.credentials_for(paused);
        let attempt = (paused.request_id.clone(), by_proxy);
        self.asks_person && (credentials.is_none() || self.answered_challenges.contains(&attempt))
    }

    /// Returns our answer to a challenge, and whether a proxy sent it.
    fn credentials_for(&self, paused: &PausedRequest) -> (Option<Credentials>, bool) {
        let challenge = paused.auth_challenge.as_ref();
        if challenge.is_some_and(|it| it.source.as_deref() == Some("Proxy")) {
            return (self.options.proxy_credentials.clone(), true);
        }
        let login = self.credentials.login_for(&paused.request.url);
        (login.cloned(), false)
    }

    /// Answers a challenge. Returns the URL if it was a site that got a password.
    pub fn authenticate(&mut self, paused: PausedRequest, session: &Session) -> Option<String> {
        let (credentials, by_proxy) = self.credentials_for(&paused);
        let mut answer = json!({"response": "CancelAuth"});
        let mut answered_site = None;
        if let Some(Credentials { user, password }) = credentials
            && self
                .answered_challenges
                .insert((paused.request_id.clone(), by_proxy))
        {
            answer =
                json!({"response": "ProvideCredentials", "username": user, "password": password});
            answered_site = (!by_proxy).then_some(paused.request.url);
        }
        session.post(ContinueWithAuth {
            request_id: paused.request_id,
            auth_challenge_response: answer,
        });
        answered_site
    }
}
