//! Requests that the browser pauses for us: challenges for a password, routes, and what the guardrails or `--block` forbid.

use std::collections::HashSet;
use std::sync::{Arc, LazyLock};

use serde_json::{Value, json};

use super::pending::is_write;
use super::routes::Routes;
use crate::cdp::{Done, Event, Reply, Session, method};
use crate::error::{Result, shorten};
use crate::page::emulation::Credentials;
use crate::page::state::effects::Effect;
use crate::page::state::{Kind, State};
use crate::page::{Config, Page};
use crate::security::OriginRules;
use crate::security::PathAllowlist;

/// Pauses nothing. A worker that starts while no pattern is set can never be intercepted.
const STANDBY: &str = "none:";

method!(Enable = "Fetch.enable" { patterns: Vec<Value>, handle_auth_requests: bool } -> Done);
method!(Disable = "Fetch.disable" {} -> Done);
method!(SkipCache = "Network.setCacheDisabled" { cache_disabled: bool } -> Done);
method!(Fulfill = "Fetch.fulfillRequest" {
    request_id: String, response_code: u16, response_phrase: &'static str, response_headers: Vec<Value>, body: String,
} -> Done);
method!(Fail = "Fetch.failRequest" { request_id: String, error_reason: &'static str } -> Done);
method!(Continue = "Fetch.continueRequest" { request_id: String } -> Done);
method!(Answer = "Fetch.continueWithAuth" { request_id: String, auth_challenge_response: Value } -> Done);

/// A kind of resource that `--block` takes. The names are the protocol's.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, clap::ValueEnum)]
pub enum Resource {
    Image,
    Font,
    Media,
    Stylesheet,
    Script,
}

/// Is asked once whether requests that may change something can be sent.
#[derive(Clone)]
pub struct WriteHook(Arc<LazyLock<bool, Box<dyn FnOnce() -> bool + Send>>>);

impl WriteHook {
    pub fn new(ask: Arc<dyn Fn() -> bool + Send + Sync>) -> Self {
        Self(Arc::new(LazyLock::new(Box::new(move || ask()))))
    }
}

impl std::fmt::Debug for WriteHook {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("WriteHook")
    }
}

/// What becomes of a paused request.
pub(in crate::page) enum Verdict {
    Continue,
    Fail(&'static str),
    /// The body is in base64.
    Answer {
        status: u16,
        headers: Vec<Value>,
        body: String,
    },
}

impl Verdict {
    pub fn send(self, request_id: String, session: &Session) {
        match self {
            Self::Continue => session.post(Continue { request_id }),
            Self::Fail(error_reason) => session.post(Fail {
                request_id,
                error_reason,
            }),
            Self::Answer {
                status,
                headers,
                body,
            } => {
                // The browser refuses a status that it has no phrase for.
                let known = ureq::http::StatusCode::from_u16(status)
                    .ok()
                    .and_then(|status| status.canonical_reason());
                let response_phrase = known.unwrap_or("Unknown");
                session.post(Fulfill {
                    request_id,
                    response_code: status,
                    response_phrase,
                    response_headers: headers,
                    body,
                });
            }
        }
    }
}

pub(in crate::page) struct Interception {
    pub routes: Routes,
    /// A later step may add a route.
    standby: bool,
    /// The browser is ours alone, so what it pauses for no tab in particular is ours to settle.
    whole_browser: bool,
    pub rules: OriginRules,
    allowlist: PathAllowlist,
    block: Vec<Resource>,
    before_write: Option<WriteHook>,
    /// The last document that the rules refused.
    pub refused: Option<String>,
    proxy: Option<Credentials>,
    site: Option<Credentials>,
    /// Challenges that were answered once. A second one means that the password is wrong.
    answered: HashSet<(String, bool)>,
}

impl Interception {
    pub fn new(root: &Session, config: &Config) -> Self {
        let interception = Self {
            routes: Routes::default(),
            standby: config.keep_traffic,
            whole_browser: config.context.is_none() && !config.attached,
            rules: config.origins.clone(),
            allowlist: config.output.allowlist().clone(),
            block: config.block.clone(),
            before_write: config.before_write.clone(),
            refused: None,
            proxy: config.proxy_credentials.clone(),
            site: None,
            answered: HashSet::new(),
        };
        drop(interception.apply_to_browser(root));
        interception
    }

    /// Pausing costs a request a round trip, so it is on only for those that need it.
    pub fn apply(&self, session: &Session) -> Option<Reply<Done>> {
        let handle_auth_requests = self.proxy.is_some() || self.site.is_some();
        let kinds = self
            .block
            .iter()
            .map(|kind| json!(kind))
            .chain((!self.rules.is_empty()).then(|| json!("Document")));
        let mut patterns: Vec<_> = kinds
            .map(|kind| json!({"resourceType": kind}))
            .chain(self.route_pattern())
            .collect();
        if handle_auth_requests {
            patterns = vec![json!({})];
        }
        if !self.routes.is_empty() {
            session.post(SkipCache {
                cache_disabled: true,
            });
        }
        (!patterns.is_empty()).then(|| {
            session.send(Enable {
                patterns,
                handle_auth_requests,
            })
        })
    }

    /// Shared workers and service workers belong to no tab, so only the browser can pause their requests.
    fn apply_to_browser(&self, root: &Session) -> Option<Reply<Done>> {
        let pattern = self.route_pattern().filter(|_| self.whole_browser)?;
        Some(root.send(Enable {
            patterns: vec![pattern],
            handle_auth_requests: false,
        }))
    }

    fn route_pattern(&self) -> Option<Value> {
        match self.routes.is_empty() && self.before_write.is_none() {
            true if self.allowlist.is_restricted() => Some(json!({"urlPattern": "file:*"})),
            true => self.standby.then(|| json!({"urlPattern": STANDBY})),
            false => Some(json!({})),
        }
    }

    pub fn may_write(&self) -> bool {
        self.before_write.as_ref().is_none_or(|hook| **hook.0)
    }

    fn is_outside_allowlist(&self, url: &str) -> bool {
        self.allowlist.is_restricted()
            && url.starts_with("file:")
            && !url
                .parse()
                .is_ok_and(|url| self.allowlist.check_url(&url).is_ok())
    }

    /// Whether `--block` names this resource type.
    pub fn blocks(&self, kind: &str) -> bool {
        self.block.iter().any(|blocked| json!(blocked) == kind)
    }

    fn authenticate(&mut self, paused: &Value, request_id: String, session: &Session) {
        let by_proxy = paused["authChallenge"]["source"] == "Proxy";
        let credentials = if by_proxy { &self.proxy } else { &self.site };
        let auth_challenge_response = match credentials {
            Some(Credentials { user, password })
                if self.answered.insert((request_id.clone(), by_proxy)) =>
            {
                json!({"response": "ProvideCredentials", "username": user, "password": password})
            }
            _ => json!({"response": "CancelAuth"}),
        };
        session.post(Answer {
            request_id,
            auth_challenge_response,
        });
    }
}

impl State {
    pub(in crate::page) fn on_paused(
        &mut self,
        event: &Event<'_>,
        session: &Session,
    ) -> Option<()> {
        let paused: Value = event.decode()?;
        let (request_id, url) = (
            paused["requestId"].as_str()?.to_owned(),
            paused["request"]["url"].as_str()?,
        );
        if event.method == "Fetch.authRequired" {
            self.interception.authenticate(&paused, request_id, session);
        } else if self.interception.is_outside_allowlist(url)
            || (is_write(paused["request"]["method"].as_str()?) && !self.interception.may_write())
        {
            Verdict::Fail("Aborted").send(request_id, session);
            self.journal.add(Effect::Blocked, shorten(url, 300));
        } else if session.id().is_none() && paused["networkId"].is_string() {
            // It has an id because a tab follows it, and that tab pauses it too.
            Verdict::Continue.send(request_id, session);
        } else if paused["resourceType"] == "Document" && !self.interception.rules.allows(url) {
            // The switches would stop it too, but would leave an error page where the page was.
            Verdict::Fail("Aborted").send(request_id, session);
            self.journal.add(Effect::Blocked, shorten(url, 300));
            self.interception.refused = Some(url.into());
        } else if self.interception.blocks(paused["resourceType"].as_str()?) {
            Verdict::Fail("BlockedByClient").send(request_id, session);
        } else if self.interception.rules.allows(url) {
            self.interception.routes.take(&paused, request_id, session);
        } else {
            // No route may answer for a forbidden origin. The switches stop the request.
            Verdict::Continue.send(request_id, session);
        }
        Some(())
    }
}

impl Page<'_> {
    /// Answers sites that ask for HTTP authentication.
    pub fn set_credentials(&self, credentials: Credentials) -> Result<()> {
        self.conceal(&credentials.password);
        self.intercept(|interception| interception.site = Some(credentials))
    }

    /// Changes what is paused, in every tab and frame.
    pub(in crate::page) fn intercept<T>(
        &self,
        change: impl FnOnce(&mut Interception) -> T,
    ) -> Result<T> {
        let mut state = self.state();
        let changed = change(&mut state.interception);
        let interception = &state.interception;
        let mut replies = Vec::from_iter(interception.apply_to_browser(&state.root));
        for attached in state
            .sessions
            .values()
            .filter(|attached| attached.kind != Kind::Worker)
        {
            if interception.routes.is_empty() {
                attached.session.post(SkipCache {
                    cache_disabled: false,
                });
            }
            replies.push(
                interception
                    .apply(&attached.session)
                    .unwrap_or_else(|| attached.session.send(Disable {})),
            );
        }
        drop(state);
        for reply in replies {
            // A frame that went away meanwhile has nothing left to pause.
            self.deadline
                .wait(|| reply.poll())?
                .map(drop)
                .or_else(|error| if error.transient { Ok(()) } else { Err(error) })?;
        }
        Ok(changed)
    }
}
