//! The handle for the current tab's navigation.

use std::time::Duration;

use super::address::Address;
use super::errors::{http_error, navigation_failed, no_answer};
use super::load::{self, LoadState};
use super::visit::{self, Visit};
use super::{first_tab, settle};
use crate::browser::version;
use crate::cdp::commands::{GetNavigationHistory, GetVersion, Navigate, Reload};
use crate::cdp::protocol::Page::{NavigateToHistoryEntry, StopLoading};
use crate::cdp::replies::Navigated;
use crate::error::{Code, Error, Result};
use crate::page::downloads::Downloads;
use crate::page::runtime::current_tab::CurrentTab;
use crate::page::runtime::document::Document;
use crate::page::runtime::page_cache::PageCache;
use crate::page::state::frames::Unavailable;
use crate::page::state::journal::Effect;
use crate::page::tabs::control::TabControl;
use crate::security::OriginRules;

/// The browser's name for a request that ended without a page and without a fault.
const ABORTED: &str = "net::ERR_ABORTED";

/// How the caller wants pages to be waited for.
#[derive(Clone, Copy)]
pub struct LoadOptions {
    pub wait_until: LoadState,
    pub settle_timeout: Duration,
    /// An HTTP status of 400 or above is an error.
    pub fail_on_status: bool,
}

#[derive(Clone, Copy)]
pub struct Navigation<'a> {
    pub(in crate::page) tab: CurrentTab<'a>,
    options: LoadOptions,
    origins: &'a OriginRules,
    /// The visit that the running step has read along with something else.
    known_visit: &'a PageCache<Visit>,
}

impl<'a> Navigation<'a> {
    pub(in crate::page) fn new(
        tab: CurrentTab<'a>,
        options: LoadOptions,
        origins: &'a OriginRules,
        known_visit: &'a PageCache<Visit>,
    ) -> Self {
        Self {
            tab,
            options,
            origins,
            known_visit,
        }
    }

    /// Leaves the opening of the first tab to [`Self::open`], which must be called next.
    pub fn defer_first_tab(&self) {
        self.tab.state().tabs.set_first_tab_deferred(true);
    }

    /// Opens an address in the current tab. `until` overrides `--wait-until`.
    pub fn open(&self, Address(url): &Address, until: Option<LoadState>) -> Result<Visit> {
        self.tab.output.allowlist().check_url(url)?;
        let url = url.as_str();
        self.origins.check(url)?;
        let is_first_tab = self.tab.state().tabs.is_first_tab_deferred();
        if !is_first_tab {
            TabControl { tab: self.tab }.ensure_tab()?;
        }
        // A fragment keeps the blank document, which must then have our scripts after all.
        if url.starts_with("about:blank#") {
            self.tab.state().add_deferred_scripts();
        }
        let count_before = self.begin_navigation()?;
        self.tab.state().downloads.claim_all();
        self.tab.state().interception.take_refused_document();
        let navigated = if is_first_tab {
            first_tab::open(self.tab, url).inspect_err(|_| self.stop_loading())?
        } else {
            self.send_navigation(url)?
        };
        if let Some(handover) = &mut self.tab.state().handover {
            handover.requested.clone_from(&navigated.loader_id);
        }
        // A file that comes with an error's status is not saved, and an error page takes its place.
        if navigated.is_download && matches!(navigated.error_text.as_str(), "" | ABORTED) {
            let file = Downloads { tab: self.tab }.wait_for_download()?;
            return Ok(Visit {
                url: url.into(),
                file: Some(file),
                ..Visit::default()
            });
        }
        if navigated.error_text == ABORTED {
            return Err(self.explain_abort(url));
        }
        // An error page commits too. It tells the status, and the next step must not race with it.
        let is_same_document = navigated.loader_id.is_none() && self.tab.state().url() == url;
        if !is_same_document {
            self.await_commit(count_before)?;
        }
        self.finish_navigation(until)
    }

    /// Moves through the history by `offset` entries.
    pub fn go(&self, offset: isize) -> Result<Visit> {
        let count_before = self.begin_navigation()?;
        let session = self.tab.session()?;
        let history = self
            .tab
            .retry(|| session.call(GetNavigationHistory {}, self.tab.deadline))?;
        let index = history.current_index.checked_add_signed(offset);
        let entry = index.and_then(|index| history.entries.get(index));
        // The blank page that a tab starts on is not one that the caller visited.
        let Some(entry) = entry.filter(|entry| index != Some(0) || entry.url != "about:blank")
        else {
            let direction = if offset < 0 { "earlier" } else { "later" };
            let message = format!("this tab's history has no {direction} page");
            return Err(Error::new(Code::NavigationFailed, message));
        };
        session.call(
            NavigateToHistoryEntry { entry_id: entry.id },
            self.tab.deadline,
        )?;
        self.await_commit(count_before)?;
        self.finish_navigation(None)
    }

    pub fn reload(&self) -> Result<Visit> {
        let count_before = self.begin_navigation()?;
        self.tab.session()?.post(Reload {});
        self.await_commit(count_before)?;
        self.finish_navigation(None)
    }

    pub fn wait_for_load(&self, until: LoadState) -> Result<()> {
        load::wait_for_load(self.tab, until, self.options.settle_timeout)
    }

    /// Waits until what the load or the last actions caused is done.
    pub fn settle(&self) -> Result<()> {
        settle::settle(self.tab, self.options.settle_timeout)
    }

    /// Like [`Self::settle`], but one round trip shorter. The caller must ask the page something
    /// next, because that answer brings in the last announcements. It warns each time that the
    /// page is unfinished, even if an earlier step has stopped waiting for it.
    pub fn settle_before_read(&self) -> Result<()> {
        settle::settle_without_flush(self.tab, self.options.settle_timeout)?;
        settle::warn_if_unfinished(self.tab)
    }

    /// Like [`Self::settle`], and also if the page had settled, because it may have begun anew.
    pub fn settle_again(&self) -> Result<()> {
        self.tab.state().tabs.set_current_settled(false);
        self.settle()
    }

    /// Returns a number that changes whenever the tab gets a new document.
    pub fn document_number(&self) -> Option<u64> {
        Some(self.tab.state().main_frame()?.commit_number)
    }

    pub(in crate::page) fn is_settled(&self) -> bool {
        settle::is_settled(self.tab)
    }

    /// Returns true if the page can be asked what it holds. While it navigates, it cannot.
    pub fn can_answer(&self) -> bool {
        self.tab.can_answer()
    }

    pub fn visit(&self) -> Result<Visit> {
        let visit: Visit = self
            .tab
            .retry(|| self.tab.main_document()?.call("identity", ()))?;
        Ok(visit.completed(self.tab))
    }

    /// Like [`Self::visit`], but content with what the running step has already seen.
    pub fn last_visit(&self) -> Result<Visit> {
        match self.known_visit.get(self.tab) {
            Some(visit) => Ok(visit.completed(self.tab)),
            None => self.visit(),
        }
    }

    /// Runs `read`, and learns in the same round trip what [`Self::last_visit`] will return.
    pub(in crate::page) fn read_with_visit<T>(
        &self,
        main: &Document<'_>,
        read: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let version = self.tab.state().page_version();
        let reply = main.send::<Visit>("identity", ());
        let value = read()?;
        if let (Some(version), Some(Ok(visit))) = (version, reply.poll()) {
            self.known_visit.set(version, visit);
        }
        Ok(value)
    }

    /// Returns the URL as the events tell it, for when the page cannot be asked.
    pub fn last_url(&self) -> String {
        self.tab.state().url()
    }

    /// Returns what is known of the page's answer, if its status was 429 or 5xx.
    pub fn unavailable(&self) -> Option<Unavailable> {
        self.tab.state().main_frame()?.unavailable
    }

    /// Fails if the page's status was 429 or 5xx, as `--fail` would.
    pub fn check_available(&self) -> Result<()> {
        let state = self.tab.state();
        match state
            .main_frame()
            .and_then(|frame| frame.unavailable.and(frame.status))
        {
            Some(status) => Err(http_error(&state.url(), status)
                .hint("The server is busy or failing. Try again later.")),
            None => Ok(()),
        }
    }

    /// Under `--fail`, fails if an action led to a page with a status of 400 or above.
    pub fn check_status(&self) -> Result<()> {
        if !self.options.fail_on_status {
            return Ok(());
        }
        visit::check_status(self.tab)
    }

    /// Fails if the tab shows the browser's error page.
    pub fn check_arrived(&self) -> Result<()> {
        visit::check_arrived(self.tab)
    }

    /// Returns how often the main frame has navigated so far. It first lets the last action finish,
    /// because leaving the page would cancel a form that is being sent.
    fn begin_navigation(&self) -> Result<u64> {
        if self.tab.state().journal.has_acted() {
            self.settle()?;
        }
        self.tab.mark_cause();
        let mut state = self.tab.state();
        state.journal.clear_acted();
        Ok(state.main_frame().map_or(0, |frame| frame.navigation_count))
    }

    fn send_navigation(&self, url: &str) -> Result<Navigated> {
        self.tab.state().interception.credentials.note_opened(url);
        let reply = self.tab.session()?.send(Navigate { url: url.into() });
        let answer = self.tab.watch(|| no_answer(url), |_| reply.poll());
        answer
            .inspect_err(|_| self.stop_loading())?
            .map_err(|error| navigation_failed(url, &error.message))
    }

    /// Returns the error for a request that ended without a page, perhaps by our own refusal.
    fn explain_abort(&self, url: &str) -> Error {
        let refused = self.tab.state().interception.take_refused_document();
        if let Some(redirect) = refused
            && let Err(error) = self.origins.check(&redirect)
        {
            return error.context(format_args!("{url} redirects"));
        }
        let error = navigation_failed(url, &format!("{ABORTED}: it sent no page"));
        match self.unsupported_browser() {
            Some(too_old) => error.hint(format!(
                "The URL may be a download. {too_old} {}",
                version::UPDATE_HINT
            )),
            None => error,
        }
    }

    /// Returns a sentence that says so, if the browser is older than any that is supported.
    fn unsupported_browser(&self) -> Option<String> {
        let root = self.tab.session().ok()?.connection().root();
        let reply = root.call(GetVersion {}, self.tab.deadline).ok()?;
        version::unsupported(version::major(&reply)?)
    }

    fn await_commit(&self, count_before: u64) -> Result<()> {
        let outcome = self.tab.watch(
            || no_answer("the page"),
            |state| match &state.handover {
                // The earlier page of a reused tab may be changing its own URL meanwhile.
                Some(handover) => handover.has_left().then_some(()),
                None => (state.main_frame()?.navigation_count != count_before).then_some(()),
            },
        );
        outcome.inspect_err(|_| self.stop_loading())
    }

    fn stop_loading(&self) {
        if let Ok(session) = self.tab.session() {
            session.post(StopLoading(None));
        }
        let mut state = self.tab.state();
        if let Some(frame) = state.main_frame().map(|frame| frame.id.clone()) {
            state.frames.cancel_navigation(&frame);
        }
    }

    /// Waits for the new document to load, and fails if it is an error page.
    fn finish_navigation(&self, until: Option<LoadState>) -> Result<Visit> {
        self.wait_for_load(until.unwrap_or(self.options.wait_until))?;
        self.tab.state().tabs.set_current_settled(true);
        let visit = self.visit()?;
        let mut state = self.tab.state();
        state.journal.retract(|effect| match effect {
            Effect::Navigated(url) => *url == visit.url,
            Effect::FailedRequest(request) => request.url == visit.url,
            _ => false,
        });
        let failure = state.main_frame().and_then(|frame| frame.failure.clone());
        drop(state);
        match (visit.status, failure) {
            (Some(407), _) => {
                return Err(navigation_failed(
                    &visit.url,
                    "ERR_PROXY_AUTH: the proxy answered 407",
                ));
            }
            (Some(status @ 400..), _) => {
                let error = http_error(&visit.url, status);
                if self.options.fail_on_status {
                    return Err(error);
                }
                self.tab.warn(error.message);
            }
            (_, Some(reason)) => return Err(navigation_failed(&visit.url, &reason)),
            (_, None) => {}
        }
        Ok(visit)
    }
}
