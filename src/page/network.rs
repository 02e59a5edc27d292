//! What steps can ask and change about the network: the request log, routes and credentials.

use std::time::Duration;

use serde_json::Value;

use super::effects::SentRequest;
use super::emulate::emulate;
use super::emulation::values::{Credentials, Header};
use super::runtime::current_tab::CurrentTab;
use super::state::network::interception::Interception;
use super::state::network::log::RequestLog;
use super::state::network::routes::{ActiveRoute, Route, RouteSummary};
use super::state::tabs::TargetKind;
use crate::error::{Code, Error, Result};
use crate::formats::exchange::Exchange;
use crate::formats::{Glob, RequestFilter};

/// How long the browser may take to hand over the bodies that it was asked for.
const BODY_TIMEOUT: Duration = Duration::from_secs(10);

/// How long service workers get to take up a change. One that has stopped does not answer.
const SERVICE_WORKER_TIMEOUT: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
pub struct Network<'a> {
    pub tab: CurrentTab<'a>,
}

impl Network<'_> {
    /// Sets the answer for sites that ask for HTTP authentication.
    pub fn set_credentials(&self, credentials: Credentials) -> Result<()> {
        self.tab.conceal(&credentials.password);
        change_interception(self.tab, |interception| {
            interception.credentials.set_login(credentials)
        })
    }

    /// Replaces the headers that are added to requests.
    pub fn set_headers(&self, headers: Vec<Header>) -> Result<()> {
        let for_every_site = change_interception(self.tab, |interception| {
            interception.credentials.set_headers(headers)
        })?;
        emulate(self.tab, |emulation| emulation.headers = for_every_site)
    }

    /// Cuts pages and their workers off from the network, or connects them again.
    pub fn set_offline(&self, is_offline: bool) -> Result<()> {
        change_interception(self.tab, |interception| {
            interception.set_offline(is_offline)
        })?;
        emulate(self.tab, |emulation| emulation.offline = is_offline)
    }

    /// Adds a route, in place of any with the same pattern.
    pub fn add_route(&self, route: Route) -> Result<()> {
        let route = ActiveRoute::new(route, self.tab.output)?;
        if let Some(reason) = route.explain_mismatch() {
            self.tab.warn(reason);
        }
        change_interception(self.tab, |interception| {
            interception.routes_mut().add(route)
        })
    }

    /// Removes the route with a pattern, or every route. Returns how many were removed.
    pub fn remove_routes(&self, glob: Option<&Glob>) -> Result<usize> {
        let removed = change_interception(self.tab, |interception| {
            interception.routes_mut().remove(glob)
        })?;
        if removed == 0
            && let Some(glob) = glob
        {
            self.tab.warn(format!(
                "No route has the pattern {glob}; `route list` shows them"
            ));
        }
        Ok(removed)
    }

    pub fn list_routes(&self) -> Vec<RouteSummary> {
        self.tab
            .state()
            .interception
            .routes()
            .summaries(self.tab.output.mask())
    }

    /// Waits for a response since the last action. It may have come before this step began.
    pub fn wait_for_response(&self, pattern: &Glob) -> Result<SentRequest> {
        let reason = || {
            let mut error = Error::new(Code::Timeout, format!("no response from {pattern} came"));
            error.hint = self.explain_mismatch(pattern);
            error.with_expected(pattern.to_string())
        };
        self.tab
            .watch(reason, |state| state.requests.take_response(pattern))
    }

    /// Returns a summary of each logged request that the filter matches.
    pub fn requests(&self, filter: &RequestFilter) -> Result<Vec<Value>> {
        self.warn_if_dropped_since(1)?;
        let glob = filter.glob.as_ref();
        if let Some(reason) = glob.and_then(|glob| self.explain_mismatch(glob)) {
            self.tab.warn(reason);
        }
        self.with_log(|log| {
            log.iter()
                .filter(|exchange| filter.matches(exchange))
                .map(|exchange| exchange.summary(self.tab.output.mask()))
                .collect()
        })
    }

    /// Says why a pattern matches no logged request, if the fault may be in the pattern.
    fn explain_mismatch(&self, glob: &Glob) -> Option<String> {
        let state = self.tab.state();
        let urls = || {
            let exchanges = state.request_log.iter().flat_map(|log| log.iter());
            exchanges.map(|exchange| exchange.url())
        };
        if urls().any(|url| glob.matches(url)) {
            return None;
        }
        glob.explain_mismatch(urls())
    }

    /// Returns one logged request, with its headers and bodies.
    pub fn request(&self, number: usize) -> Result<Value> {
        if let Some(exchange) = self.whole_exchanges(|other| other == number)?.first() {
            return Ok(exchange.details(self.tab.output.mask()));
        }
        let contents = self.with_log(|log| match log.iter().last() {
            Some(last) => format!("the log holds {} to {}", log.first_number(), last.number),
            None => "the log is empty".into(),
        })?;
        let message = format!("there is no request {number}; {contents}");
        Err(Error::new(Code::TargetNotFound, message).hint("`requests` lists them."))
    }

    /// Returns the number that the log will give the next request.
    pub fn next_request_number(&self) -> Result<usize> {
        self.with_log(|log| log.next_number())
    }

    /// Returns the requests from number `first` on, and warns if the log has dropped some of them.
    pub fn exchanges_since(&self, first: usize) -> Result<Vec<Exchange>> {
        self.warn_if_dropped_since(first)?;
        self.whole_exchanges(|number| number >= first)
    }

    /// Returns the requests whose numbers are selected, with the bodies that come in time.
    fn whole_exchanges(&self, is_selected: impl Fn(usize) -> bool) -> Result<Vec<Exchange>> {
        self.with_log(|log| log.request_unread_bodies(&is_selected))?;
        let deadline = self.tab.deadline;
        deadline.wait_at_most(BODY_TIMEOUT.min(deadline.remaining() / 3), || {
            self.with_log(|log| log.has_bodies(&is_selected))
                .ok()?
                .then_some(())
        })?;
        self.with_log(|log| log.whole_exchanges(&is_selected))
    }

    fn warn_if_dropped_since(&self, first: usize) -> Result<()> {
        let (oldest, capacity) = self.with_log(|log| (log.first_number(), log.capacity()))?;
        if oldest > first {
            let dropped = oldest - first;
            self.tab.warn(format!(
                "The log dropped its {dropped} oldest requests; it keeps {capacity}"
            ));
        }
        Ok(())
    }

    /// Runs `read` on the log while the state is locked. Fails if no log is kept.
    fn with_log<T>(&self, read: impl FnOnce(&mut RequestLog) -> T) -> Result<T> {
        match &mut self.tab.state().request_log {
            Some(log) => Ok(read(log)),
            None => Err(Error::new(
                Code::ActionFailed,
                "this browser was started without a log of requests",
            )),
        }
    }
}

/// Changes which requests are paused, and waits until every tab, frame and service worker has taken it up.
pub(super) fn change_interception<T>(
    tab: CurrentTab<'_>,
    change: impl FnOnce(&mut Interception) -> T,
) -> Result<T> {
    let mut state = tab.state();
    let outcome = change(&mut state.interception);
    let mut replies = Vec::from_iter(state.interception.apply_to_browser(state.root()));
    for target in state.tabs.targets() {
        if target.kind != TargetKind::Worker {
            replies.push(state.interception.reapply(&target.session));
        }
    }
    replies.extend(state.follow_service_workers());
    drop(state);
    for reply in replies {
        // A transient error comes from a frame that has gone, and has nothing left to pause.
        if let Err(error) = tab.deadline.wait(|| reply.poll())?
            && !error.transient
        {
            return Err(error);
        }
    }
    let mut replies = tab.state().intercept_in_service_workers();
    tab.deadline.wait_at_most(SERVICE_WORKER_TIMEOUT, || {
        replies.retain(|reply| reply.poll().is_none());
        replies.is_empty().then_some(())
    })?;
    Ok(outcome)
}
