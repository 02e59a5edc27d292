//! Waits for a document to load as far as the caller asked.

use std::time::Duration;

use super::settle::settle;
use crate::error::{Code, Error, Result};
use crate::page::runtime::current_tab::CurrentTab;
use crate::page::state::frames::Frame;

/// How long no request may be open for `networkidle`. Playwright uses the same time.
const NETWORK_IDLE_TIME: Duration = Duration::from_millis(500);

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

pub(super) fn wait_for_load(
    tab: CurrentTab<'_>,
    until: LoadState,
    settle_timeout: Duration,
) -> Result<()> {
    tab.await_navigation()?;
    match until {
        LoadState::Commit => Ok(()),
        LoadState::DomContentLoaded => await_event(tab, "DOMContentLoaded", |frame| !frame.parsing),
        LoadState::Load => await_event(tab, "load", |frame| !frame.loading),
        LoadState::NetworkIdle => {
            await_event(tab, "load", |frame| !frame.loading)?;
            await_network_idle(tab)
        }
        LoadState::Settled => {
            tab.state().tabs.set_current_settled(false);
            settle(tab, settle_timeout)
        }
    }
}

fn await_event(tab: CurrentTab<'_>, event: &str, has_fired: fn(&Frame) -> bool) -> Result<()> {
    let reason = || {
        Error::new(Code::Timeout, format!("the page has not fired {event}"))
            .hint("Try --wait-until settled, which does not wait for a request that hangs.")
    };
    tab.watch(reason, |state| has_fired(state.main_frame()?).then_some(()))
}

fn await_network_idle(tab: CurrentTab<'_>) -> Result<()> {
    let reason = || {
        Error::new(Code::Timeout, "the network never went idle")
            .hint("The page may send requests all the time. Wait for `settled` instead.")
    };
    loop {
        let idle_time = tab.watch(reason, |state| {
            for request in state.requests.iter() {
                if state.tabs.is_current(&request.tab) && !request.is_stream() {
                    return None;
                }
            }
            Some(
                state
                    .requests
                    .last_traffic()
                    .map_or(NETWORK_IDLE_TIME, |at| at.elapsed()),
            )
        })?;
        if idle_time >= NETWORK_IDLE_TIME {
            return Ok(());
        }
        tab.deadline.note(reason());
        tab.deadline.pause(NETWORK_IDLE_TIME - idle_time)?;
    }
}
