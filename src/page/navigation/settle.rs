//! Waits until the requests, short timers and redraws that a load or an action caused are done.
//!
//! If they are not done in time, the result gets a warning and the step goes on. Only a page that
//! stops answering is an error.

use std::time::{Duration, Instant};

use crate::error::{Result, shorten};
use crate::page::runtime::current_tab::{CurrentTab, POLL_INTERVAL};
use crate::page::runtime::document::Document;
use crate::page::state::State;

/// Settling gives up after this long without progress.
const STALL_TIMEOUT: Duration = Duration::from_secs(3);

/// The share of a step's remaining time that settling may use. The rest is for the step itself.
const SHARE_OF_STEP: f32 = 0.75;

/// What the pages' hooks say about their scripts.
#[derive(Default)]
struct ScriptActivity {
    /// A timer, an animation or a redraw is still to come.
    is_busy: bool,
    /// Some work got done since the last time that they were asked.
    has_progressed: bool,
}

pub fn is_settled(tab: CurrentTab<'_>) -> bool {
    tab.state().current_tab().is_ok_and(|tab| tab.settled)
}

pub fn settle(tab: CurrentTab<'_>, timeout: Duration) -> Result<()> {
    match settle_without_flush(tab, timeout)? {
        Some(main) => main.flush(),
        None => Ok(()),
    }
}

/// Settles, and returns the main document if announcements from it may still be on their way.
pub fn settle_without_flush(
    tab: CurrentTab<'_>,
    timeout: Duration,
) -> Result<Option<Document<'_>>> {
    let has_no_tab = || tab.state().tabs.current_id().is_none();
    if is_settled(tab) || (has_no_tab() && tab.is_browser_alive()) {
        return Ok(None);
    }
    tab.await_navigation()?;
    let latest = Instant::now() + timeout.min(tab.deadline.remaining().mul_f32(SHARE_OF_STEP));
    let mut last_progress = Instant::now();
    loop {
        let state = tab.state();
        let (unfinished, activity) = (unfinished_work(&state), state.requests.activity());
        last_progress = last_progress.max(state.requests.last_progress().unwrap_or(last_progress));
        drop(state);
        let time_left = latest
            .min(last_progress + STALL_TIMEOUT)
            .saturating_duration_since(Instant::now());
        if time_left.is_zero() {
            give_up(tab, unfinished.as_deref())?;
            break;
        }
        if unfinished.is_some() {
            let is_done = || unfinished_work(&tab.state()).is_none().then_some(());
            tab.deadline
                .wait_at_most(time_left.min(POLL_INTERVAL), is_done)?;
        } else {
            let scripts = ask_scripts(tab, time_left)?;
            if scripts.has_progressed {
                last_progress = Instant::now();
            }
            let state = tab.state();
            if !scripts.is_busy
                && state.requests.activity() == activity
                && unfinished_work(&state).is_none()
            {
                break;
            }
        }
        if has_no_tab() {
            tab.check_crash()?;
            return Ok(None);
        }
        tab.await_navigation()?;
    }
    tab.state().tabs.set_current_settled(true);
    Ok(request_announcements(tab))
}

/// Names one thing that the browser is still doing for the current tab.
fn unfinished_work(state: &State) -> Option<String> {
    for request in state.requests.iter() {
        if request.awaited && state.tabs.is_current(&request.tab) {
            return Some(shorten(&request.url, 200));
        }
    }
    for frame in state.frames.iter().filter(|frame| !frame.settle_gave_up) {
        let is_current = state.tabs.is_current(&frame.tab);
        // A new tab is waited for until it is clear whether it holds a page or a download.
        let is_new_tab = frame.is_main() && frame.navigation_count == 0;
        if let Some(url) = frame.pending_url()
            && (is_current || is_new_tab)
        {
            return Some(shorten(url, 200));
        }
        if is_current && frame.loading {
            return Some(shorten(&frame.url, 200));
        }
    }
    if let Some(url) = state.tabs.expected_window() {
        return Some(shorten(url, 200));
    }
    state.downloads.is_expected().then(|| "a download".into())
}

/// Warns that the page has not settled, and keeps later steps from waiting for the same things.
fn give_up(tab: CurrentTab<'_>, unfinished: Option<&str>) -> Result<()> {
    tab.main_document()?.flush()?;
    let cause = unfinished.unwrap_or("its scripts keep working");
    let mut state = tab.state();
    state
        .journal
        .warn(format!("The page is still loading: {cause}"));
    state.requests.give_up();
    state.frames.give_up_on_loads();
    state.tabs.take_expected_window();
    state.downloads.stop_expecting();
    Ok(())
}

/// Asks the hooks of every document whether its scripts have work left.
fn ask_scripts(tab: CurrentTab<'_>, timeout: Duration) -> Result<ScriptActivity> {
    let main = tab.main_document()?;
    let mut replies = Vec::new();
    for document in tab.documents() {
        replies.push((document.frame == main.frame, document.send_hook("settled")));
    }
    let end = Instant::now() + timeout;
    let mut activity = ScriptActivity::default();
    for (is_main, reply) in replies {
        let time_left = end.saturating_duration_since(Instant::now());
        let answer = match reply {
            Ok(reply) => tab.deadline.wait_at_most(time_left, || reply.poll())?,
            Err(error) => Some(Err(error)),
        };
        match answer {
            Some(Ok(answer)) => {
                activity.is_busy |= answer.result["value"]["busy"] == true;
                activity.has_progressed |= answer.result["value"]["moved"] == true;
            }
            // A frame that has gone has nothing left to do, but a main document has a successor.
            Some(Err(_)) => activity.is_busy |= is_main,
            None => activity.is_busy = true,
        }
    }
    Ok(activity)
}

/// Has every document report what the last action made it announce. Returns the main document.
fn request_announcements(tab: CurrentTab<'_>) -> Option<Document<'_>> {
    if !tab.state().journal.has_acted() {
        return None;
    }
    let documents = tab.documents();
    for document in &documents {
        document.post("listenForAnnouncements", (true,));
    }
    documents.into_iter().next()
}
