//! Waits until the requests, short timers and redraws that a load or an action caused are done.
//!
//! Three sources are asked in turn: the browser's events (`unfinished.rs`), the hooks among the
//! page's scripts, and the busy marks that the page shows. It has settled when none has anything.
//!
//! If they are not done in time, the result gets a warning and the step goes on. Only a page that
//! stops answering is an error.

use std::time::{Duration, Instant};

use super::busy::{find_busy_mark, may_show_busy_marks};
use super::unfinished::{Unfinished, awaited_work, overdue_work, refresh_warning};
use crate::error::Result;
use crate::page::runtime::current_tab::{CurrentTab, POLL_INTERVAL};
use crate::page::runtime::document::Document;

/// Settling gives up after this long without progress.
const STALL_TIMEOUT: Duration = Duration::from_secs(3);

/// How often a busy mark is looked at.
const BUSY_MARK_INTERVAL: Duration = Duration::from_millis(30);

const STILL_LOADING: &str = "The page is still loading";

/// The share of a step's remaining time that settling may use. The rest is for the step itself.
const SHARE_OF_STEP: f32 = 0.75;

/// What the pages' hooks say about their scripts.
#[derive(Default)]
struct ScriptActivity {
    /// A timer, an animation or a redraw is still to come.
    is_busy: bool,
    /// The busy mark that the page shows, if its scripts have nothing left to do.
    busy_mark: Option<Unfinished>,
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
    let limit = Instant::now() + timeout;
    let mut end_of_share = Instant::now() + tab.deadline.remaining().mul_f32(SHARE_OF_STEP);
    let mut round_began = Instant::now();
    let mut last_progress = Instant::now();
    let mut busy_mark: Option<Unfinished> = None;
    loop {
        let state = tab.state();
        let (work, activity) = (awaited_work(&state), state.requests.activity());
        for progress in [state.requests.last_progress(), state.sockets.last_reply()] {
            last_progress = last_progress.max(progress.unwrap_or(last_progress));
        }
        drop(state);
        if work.iter().chain(&busy_mark).any(|work| work.is_silent) {
            last_progress = Instant::now();
            // This wait is limited by `timeout` alone, so the step gets its time back.
            let remaining = tab.deadline.remaining();
            tab.deadline.extend(round_began.elapsed());
            end_of_share += tab.deadline.remaining().saturating_sub(remaining);
        }
        round_began = Instant::now();
        let time_left = limit
            .min(end_of_share)
            .min(last_progress + STALL_TIMEOUT)
            .saturating_duration_since(Instant::now());
        if time_left.is_zero() {
            give_up(tab, work.or(busy_mark))?;
            break;
        }
        if work.is_some() {
            let is_done = || awaited_work(&tab.state()).is_none().then_some(());
            tab.deadline
                .wait_at_most(time_left.min(POLL_INTERVAL), is_done)?;
        } else {
            let scripts = ask_scripts(tab, time_left)?;
            if scripts.has_progressed {
                last_progress = Instant::now();
            }
            busy_mark = scripts.busy_mark;
            if busy_mark.is_some() {
                tab.deadline.pause(time_left.min(BUSY_MARK_INTERVAL))?;
            } else if !scripts.is_busy {
                let state = tab.state();
                if state.requests.activity() == activity && awaited_work(&state).is_none() {
                    break;
                }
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

/// Warns if the page is read although it is known to be unfinished, or about to be replaced.
pub fn warn_if_unfinished(tab: CurrentTab<'_>) -> Result<()> {
    let state = tab.state();
    let (mut overdue, refresh) = (overdue_work(&state), refresh_warning(&state));
    let gave_up = state.main_frame().is_some_and(|frame| frame.settle_gave_up);
    drop(state);
    if overdue.is_none() && gave_up && may_show_busy_marks(tab) {
        overdue = find_busy_mark(tab, "overdueBusyMark", STALL_TIMEOUT)?.map(|mark| mark.name);
    }
    let mut state = tab.state();
    if let Some(cause) = overdue
        && !state.journal.has_warning(STILL_LOADING)
    {
        state.journal.warn(format!("{STILL_LOADING}: {cause}"));
    }
    if let Some(warning) = refresh {
        state.journal.warn(warning);
    }
    Ok(())
}

/// Warns that the page has not settled, and keeps later steps from waiting for the same things.
fn give_up(tab: CurrentTab<'_>, work: Option<Unfinished>) -> Result<()> {
    tab.main_document()?.flush()?;
    let cause = work.map(|work| work.name);
    let cause = cause.as_deref().unwrap_or("its scripts are still running");
    let mut state = tab.state();
    state.journal.warn(format!("{STILL_LOADING}: {cause}"));
    state.sockets.give_up(Instant::now());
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
    let mut awaits_worker = false;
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
                awaits_worker |= answer.result["value"]["worker"] == true;
            }
            // A frame that has gone has nothing left to do, but a main document has a successor.
            Some(Err(_)) => activity.is_busy |= is_main,
            None => activity.is_busy = true,
        }
    }
    if !activity.is_busy && (awaits_worker || may_show_busy_marks(tab)) {
        // The last look must not come up empty only because the time is nearly over.
        let time_left = end.saturating_duration_since(Instant::now());
        activity.busy_mark = find_busy_mark(tab, "newBusyMark", time_left.max(POLL_INTERVAL))?;
    }
    Ok(activity)
}

/// Has every document report what the last action made it announce, and stop watching for busy
/// marks. Returns the main document.
fn request_announcements(tab: CurrentTab<'_>) -> Option<Document<'_>> {
    if !may_show_busy_marks(tab) {
        return None;
    }
    let has_acted = tab.state().journal.has_acted();
    let documents = tab.documents();
    for document in &documents {
        document.post("endAction", (has_acted,));
    }
    documents.into_iter().next()
}
