//! The first tab. Where that changes nothing but the time, it is opened at its URL, and no blank page is loaded before.
//!
//! The browser holds such a tab's request until the set-up has been sent, as it does a popup's.

use std::time::Duration;

use super::Navigated;
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};
use crate::page::state::State;
use crate::page::state::effects::Effect;
use crate::page::{Address, Config, Emulation, Page};

/// The browser refuses some longer URLs, and says why only when it is asked to navigate.
const LONGEST_URL: usize = 8192;

/// How long the browser gets to open a tab, or to make it blank.
const TAB_TIME: Duration = Duration::from_secs(10);

impl Config {
    /// Whether the first tab can be opened at this address.
    pub fn can_start_at(&self, Address(url): &Address) -> bool {
        // The other emulation would miss the request's client hints, or may be refused once the request has gone.
        let Emulation {
            viewport,
            scale,
            ref headers,
            ..
        } = self.emulation;
        let is_plain = self.emulation
            == Emulation {
                viewport,
                scale,
                headers: headers.clone(),
                ..Emulation::default()
            };
        // The browser takes fewer hosts than the URL standard does.
        let is_usual = |name: &str| {
            name.bytes()
                .all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
        };
        is_plain
            && matches!(url.scheme(), "http" | "https")
            && url.domain().is_none_or(is_usual)
            && url.as_str().len() <= LONGEST_URL
            && self.origins.allows(url.as_str())
    }
}

impl State {
    /// What became of the first tab's request, once that is known.
    fn first_outcome(&mut self) -> Option<Navigated> {
        let frame = self.main_frame()?;
        if frame.visits > 0 {
            return Some(Navigated {
                loader_id: Some(frame.loader.clone()),
                ..Navigated::default()
            });
        }
        let is_download = frame
            .dropped?
            .is_some_and(|status| !matches!(status, 204 | 205));
        Some(Navigated {
            is_download,
            error_text: "net::ERR_ABORTED".into(),
            loader_id: None,
        })
    }
}

impl Page<'_> {
    /// Waits for the blank tab that the browser started with, or that is opened now.
    pub fn await_first_tab(&self, create: bool) -> Result<()> {
        if create {
            drop(self.create_tab("about:blank"));
        }
        let ready = || (!self.state().tabs.is_empty() || !self.tabs.is_alive()).then_some(());
        self.deadline.wait_for(
            || Error::new(Code::LaunchFailed, "the browser opened no tab"),
            ready,
        )?;
        self.await_setup()
    }

    /// Leaves the first tab to `open`, which must come next.
    pub fn defer_first_tab(&self) {
        self.state().starts_at_url = true;
    }

    /// Stands for the first `Page.navigate`. `silent` is the reason if the server does not answer.
    pub(in crate::page) fn open_first_tab(
        &self,
        url: &str,
        silent: impl FnOnce() -> Error,
    ) -> Result<Navigated> {
        // However little time the step has, it leaves one tab that works.
        let own = Deadline::call(TAB_TIME);
        let created = self.create_tab(url).wait(&own).map_err(Error::permanent)?;
        let id = own.wait(|| {
            self.state()
                .tabs
                .iter()
                .map(|tab| tab.id.clone())
                .find(|id| created["targetId"] == *id)
        })?;
        self.state().current = id;
        let outcome = self.watch(silent, State::first_outcome);
        let own = Deadline::call(TAB_TIME);
        let page = self.tabs.page(&own);
        let ready = page.ensure_document().and_then(|()| page.await_setup());
        outcome.and_then(|navigated| ready.map(|()| navigated))
    }

    /// A tab whose first URL brought no page has no document, and is never drawn.
    fn ensure_document(&self) -> Result<()> {
        let has_visited =
            |state: &mut State| state.main_frame().is_some_and(|frame| frame.visits > 0);
        if !has_visited(&mut self.state()) {
            self.navigate("about:blank")?.wait(self.deadline)?;
            self.deadline
                .wait(|| has_visited(&mut self.state()).then_some(()))?;
            self.state()
                .journal
                .retract(Effect::Navigated, |url| url == "about:blank");
        }
        Ok(())
    }
}
