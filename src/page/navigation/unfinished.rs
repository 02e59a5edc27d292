//! Names the work that keeps a page from being settled, as far as the browser's events tell it.

use std::time::{Duration, Instant};

use crate::error::shorten;
use crate::page::state::State;

/// A refresh to another page that is due this soon is waited for, as a redirect would be.
const MAX_AWAITED_REFRESH: Duration = Duration::from_secs(1);

/// A refresh that is due this soon is worth a warning.
const MAX_WARNED_REFRESH: Duration = Duration::from_secs(15);

/// One thing that the browser is still doing for the current tab.
pub struct Unfinished {
    pub name: String,
    /// It gives no sign of progress until it is done, so only `--settle-timeout` ends the wait.
    pub is_silent: bool,
}

impl Unfinished {
    fn url(url: &str) -> Option<Self> {
        Some(Self {
            name: shorten(url, 200),
            is_silent: false,
        })
    }
}

/// Returns something that settling still waits for. A write comes first, as it matters most.
pub fn awaited_work(state: &State) -> Option<Unfinished> {
    let awaited = state
        .requests
        .iter()
        .filter(|request| request.awaited && state.tabs.is_current(&request.tab));
    if let Some(request) = awaited.max_by_key(|request| request.is_unanswered_write()) {
        return Some(Unfinished {
            name: shorten(&request.url, 200),
            is_silent: request.is_unanswered_write(),
        });
    }
    for frame in state.frames.iter().filter(|frame| !frame.settle_gave_up) {
        let is_current = state.tabs.is_current(&frame.tab);
        // A new tab is waited for until it is clear whether it holds a page or a download.
        let is_new_tab = frame.is_main() && frame.navigation_count == 0;
        if let Some(url) = frame.pending_url()
            && (is_current || is_new_tab)
        {
            return Unfinished::url(url);
        }
        if is_current && frame.loading {
            return Unfinished::url(&frame.url);
        }
        if is_current
            && frame.is_main()
            && let Some(refresh) = frame.coming_refresh()
            && refresh.delay <= MAX_AWAITED_REFRESH
            && refresh.url != frame.url
        {
            return Unfinished::url(&refresh.url);
        }
    }
    if let Some(url) = state.tabs.expected_window() {
        return Unfinished::url(url);
    }
    if state.downloads.is_expected() {
        return Unfinished::url("a download");
    }
    let tab = state.tabs.current_id()?;
    Unfinished::url(state.sockets.awaited(tab, Instant::now())?)
}

/// Names something that the page still lacks, although it is no longer waited for.
pub fn overdue_work(state: &State) -> Option<String> {
    for request in state.requests.iter() {
        if request.is_overdue && state.tabs.is_current(&request.tab) {
            return Some(shorten(&request.url, 200));
        }
    }
    let frame = state.main_frame()?;
    frame.parsing.then(|| shorten(&frame.url, 200))
}

/// Returns a warning if the page is about to be replaced by a refresh.
pub fn refresh_warning(state: &State) -> Option<String> {
    let frame = state.main_frame()?;
    let refresh = frame.coming_refresh()?;
    if refresh.time_left() > MAX_WARNED_REFRESH {
        return None;
    }
    let action = if refresh.url == frame.url {
        "reload".to_owned()
    } else {
        format!("go to {}", shorten(&refresh.url, 200))
    };
    let seconds = refresh.delay.as_secs();
    Some(format!(
        "The page is about to {action}: it refreshes {seconds} s after it has loaded"
    ))
}
