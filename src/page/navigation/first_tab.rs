//! Opens the first tab directly at its URL, which saves loading a blank page before it.
//!
//! The browser holds such a tab's request until our set-up has been sent, as it does a popup's.

use std::time::Duration;

use super::address::Address;
use super::errors::no_answer;
use crate::cdp::commands::Navigate;
use crate::cdp::replies::Navigated;
use crate::deadline::Deadline;
use crate::error::{Error, Result};
use crate::page::emulation::settings::Emulation;
use crate::page::runtime::current_tab::CurrentTab;
use crate::page::state::State;
use crate::page::state::journal::Effect;
use crate::page::tabs::control::TabControl;

/// The browser refuses some longer URLs, and says why only when it is asked to navigate.
const MAX_URL_LENGTH: usize = 8192;

/// How long the browser may take to open a tab, or to make it blank. This is apart from the step's
/// time, so that even a step that times out leaves one tab that works.
const TAB_TIMEOUT: Duration = Duration::from_secs(10);

/// Returns true if opening the first tab at this address changes nothing but the time it takes.
pub fn can_start_at(Address(url): &Address, emulation: &Emulation) -> bool {
    // Any other emulation would miss the request's client hints, or be refused once it has gone.
    let harmless = Emulation {
        viewport: emulation.viewport,
        scale: emulation.scale,
        headers: emulation.headers.clone(),
        ..Emulation::default()
    };
    // The browser accepts fewer host names than the URL standard does.
    let is_plain_host = |name: &str| {
        name.bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte))
    };
    *emulation == harmless
        && matches!(url.scheme(), "http" | "https")
        && url.domain().is_none_or(is_plain_host)
        && url.as_str().len() <= MAX_URL_LENGTH
}

/// Opens the first tab, and returns what `Page.navigate` would have answered.
pub(super) fn open(tab: CurrentTab<'_>, url: &str) -> Result<Navigated> {
    let deadline = Deadline::call(TAB_TIMEOUT);
    let control = TabControl {
        tab: tab.with_deadline(&deadline),
    };
    let id = control.create_tab(url).map_err(Error::permanent)?;
    tab.state().tabs.set_current(id);
    let outcome = tab.watch(|| no_answer(url), |state| request_outcome(state));

    let deadline = Deadline::call(TAB_TIMEOUT);
    let tab = tab.with_deadline(&deadline);
    let readiness = ensure_document(tab).and_then(|()| TabControl { tab }.await_setup());
    let navigated = outcome?;
    readiness?;
    Ok(navigated)
}

/// Returns what became of the first tab's request, once that is known.
fn request_outcome(state: &State) -> Option<Navigated> {
    let frame = state.main_frame()?;
    if frame.navigation_count > 0 {
        return Some(Navigated {
            loader_id: frame.loader.clone(),
            error_text: String::new(),
            is_download: false,
        });
    }
    let status = frame.aborted_load?.status;
    Some(Navigated {
        loader_id: None,
        error_text: "net::ERR_ABORTED".into(),
        is_download: status.is_some_and(|status| !matches!(status, 204 | 205)),
    })
}

/// Loads a blank page if the first URL brought none. A tab without a document is never drawn.
fn ensure_document(tab: CurrentTab<'_>) -> Result<()> {
    let has_document = || {
        tab.state()
            .main_frame()
            .is_some_and(|frame| frame.navigation_count > 0)
    };
    if has_document() {
        return Ok(());
    }
    tab.session()?.call(
        Navigate {
            url: "about:blank".into(),
        },
        tab.deadline,
    )?;
    tab.deadline.wait(|| has_document().then_some(()))?;
    tab.state()
        .journal
        .retract(|effect| matches!(effect, Effect::Navigated(url) if url == "about:blank"));
    Ok(())
}
