//! Marks where an action begins, and waits for what it caused to be done.

use std::time::{Duration, Instant};

use serde_json::Value;

use crate::error::{Code, Error, Result, shorten};
use crate::page::runtime::document::Document;
use crate::page::state::State;
use crate::page::{Element, Page};

/// Settling gives up after this long without progress.
const PATIENCE: Duration = Duration::from_secs(3);

/// How often a wait looks at the signs that lapse with time, for which no event comes.
const POLL_INTERVAL: Duration = Duration::from_millis(100);

/// A window that the browser has not announced after this long is not coming.
const ANNOUNCEMENT: Duration = Duration::from_secs(2);

impl State {
    /// One thing that the browser is still doing for the current tab.
    fn unfinished(&self) -> Option<String> {
        let ours = |tab: &str| tab == self.current;
        if let Some(request) = self
            .network
            .open
            .values()
            .find(|request| request.awaited && ours(&request.tab))
        {
            return Some(shorten(&request.url, 200));
        }
        let busy = self
            .frames
            .iter()
            .filter(|(_, frame)| !frame.settle_gave_up)
            .find_map(|(id, frame)| match ours(&frame.tab) {
                true => frame
                    .heading_for()
                    .or(frame.loading.then_some(frame.url.as_str())),
                // A new tab is waited for until it is clear what it holds: a page or a download.
                false => frame
                    .heading_for()
                    .filter(|_| *id == frame.tab && frame.visits == 0),
            });
        let recent = |since: Instant| since.elapsed() < ANNOUNCEMENT;
        let window = self
            .opening
            .as_ref()
            .filter(|(_, since)| recent(*since))
            .map(|(url, _)| url.as_str());
        let download = self.downloads.is_expected().then_some("a download");
        busy.or(window).or(download).map(|what| shorten(what, 200))
    }

    /// Later steps do not wait again for what has been given up on.
    fn excuse(&mut self) {
        self.network
            .open
            .values_mut()
            .for_each(|request| request.awaited = false);
        self.frames
            .values_mut()
            .for_each(|frame| frame.settle_gave_up = true);
        self.opening = None;
        self.downloads.expect_none();
    }
}

impl<'a> Page<'a> {
    /// Waits for the current tab's navigation, if one is under way, to bring its document or to fail.
    pub(in crate::page) fn await_navigation(&self) -> Result<()> {
        loop {
            let heading_for = |state: &mut State| {
                state
                    .main_frame()?
                    .heading_for()
                    .map(|url| shorten(url, 200))
            };
            self.state().tab()?;
            let Some(url) = heading_for(&mut self.state()) else {
                return Ok(());
            };
            let reason = || {
                Error::new(Code::Timeout, format!("{url} has not answered"))
                    .hint("Check that the server is up, or raise the timeout.")
            };
            let arrived = |state: &mut State| heading_for(state).is_none().then_some(());
            if self.deadline.remaining() <= POLL_INTERVAL * 2 {
                return self.watch(reason, arrived);
            }
            self.deadline
                .wait_at_most(POLL_INTERVAL, || arrived(&mut self.state()))?;
        }
    }

    /// Gets every document ready to notice what the coming action causes.
    pub(in crate::page) fn begin_action(&self, target: Option<&Element<'_>>) -> Result<()> {
        let main = self.main_document()?;
        let mut awaited = Vec::new();
        for document in self.documents() {
            let id = target
                .filter(|element| element.document.frame == document.frame)
                .map(|element| element.id);
            drop(document.send_hook("beginAction"));
            let answer = document.send::<()>("beginAction", (id,));
            // Input overtakes protocol calls, so the documents that will get it must have answered. An action asks its
            // target's document something before it sends any.
            awaited.extend((id.is_none() && document.frame == main.frame).then_some(answer));
        }
        awaited.iter().try_for_each(|answer| main.wait(answer))
    }

    /// From here on, what happens is the running step's doing.
    pub(in crate::page) fn mark_cause(&self) {
        let mut state = self.state();
        if state.journal.cause != state.journal.step {
            state.network.begin_action();
        }
        (state.journal.cause, state.journal.acted) = (state.journal.step, true);
        if let Ok(tab) = state.tab() {
            tab.unsettled = true;
        }
    }

    /// One round trip after input, which brings in the events that the page has queued, a navigation's above all.
    pub(in crate::page) fn flush(&self, document: &Document<'a>) -> Result<()> {
        let answer = document.send::<Value>("identity", ());
        self.deadline.wait(|| {
            answer
                .poll()
                .map(drop)
                .or_else(|| self.is_leaving(document).then_some(()))
        })?;
        self.check_crash()
    }

    /// Whether a document has gone or is about to. It may then never answer.
    pub(in crate::page) fn is_leaving(&self, document: &Document<'_>) -> bool {
        let state = self.state();
        let Some(frame) = state.frames.get(&document.frame) else {
            return true;
        };
        let begun = |id: &str| {
            state.frames.get(id).is_none_or(|frame| {
                frame
                    .navigation
                    .as_ref()
                    .is_some_and(|it| it.requested.is_none())
            })
        };
        frame
            .world
            .as_ref()
            .is_none_or(|world| world.unique_id != document.world.unique_id)
            || begun(&document.frame)
            || begun(&frame.tab)
    }

    /// A tab that an action closed is no failure; one that it crashed is.
    pub(in crate::page) fn check_crash(&self) -> Result<()> {
        self.state()
            .tab()
            .err()
            .filter(|error| error.code == Code::BrowserCrashed)
            .map_or(Ok(()), Err)
    }

    pub(in crate::page) fn is_settled(&self) -> bool {
        self.state().tab().is_ok_and(|tab| !tab.unsettled)
    }

    /// Waits until the requests, short timers and redraws that the load or the last actions caused are done.
    /// If they are not done in time, it warns and goes on. Only a page that stops answering is an error.
    pub fn settle(&self) -> Result<()> {
        self.come_to_rest()?
            .map_or(Ok(()), |main| self.flush(&main))
    }

    /// `settle` for a caller that asks the page something next. That answer brings in the last announcements.
    pub fn settle_before_read(&self) -> Result<()> {
        self.come_to_rest().map(drop)
    }

    /// Gives the main document if it has been asked for its announcements.
    fn come_to_rest(&self) -> Result<Option<Document<'a>>> {
        if self.is_settled() || (self.state().current.is_empty() && self.tabs.is_alive()) {
            return Ok(None);
        }
        self.await_navigation()?;
        // A part of the step's time is kept for the step itself.
        let latest = Instant::now()
            + self
                .tabs
                .config
                .settle_timeout
                .min(self.deadline.remaining().mul_f32(0.75));
        let mut moved = Instant::now();
        loop {
            let (unfinished, activity, progress) = {
                let state = self.state();
                (
                    state.unfinished(),
                    state.network.activity,
                    state.network.progress.map_or(moved, |at| at.max(moved)),
                )
            };
            let left = latest
                .min(progress + PATIENCE)
                .saturating_duration_since(Instant::now());
            if left.is_zero() {
                self.main_document().and_then(|main| self.flush(&main))?;
                self.warn(format!(
                    "The page is still loading: {}",
                    unfinished.as_deref().unwrap_or("its scripts keep working")
                ));
                self.state().excuse();
                break;
            }
            if unfinished.is_some() {
                self.deadline.wait_at_most(left.min(POLL_INTERVAL), || {
                    self.state().unfinished().is_none().then_some(())
                })?;
            } else {
                let (busy, progressed) = self.probe(left)?;
                moved = if progressed { Instant::now() } else { moved };
                let state = self.state();
                if !busy && state.network.activity == activity && state.unfinished().is_none() {
                    break;
                }
            }
            if self.state().current.is_empty() {
                return self.check_crash().map(|()| None);
            }
            self.await_navigation()?;
        }
        self.mark_settled();
        Ok(self.ask_for_announcements())
    }

    pub(in crate::page) fn mark_settled(&self) {
        if let Ok(tab) = self.state().tab() {
            tab.unsettled = false;
        }
    }

    /// Asks every document about its scripts: whether they have work left, and whether some got done.
    fn probe(&self, patience: Duration) -> Result<(bool, bool)> {
        let main = self.main_document()?;
        let documents = self.documents();
        let replies: Vec<_> = documents
            .iter()
            .map(|document| (document.frame == main.frame, document.send_hook("settled")))
            .collect();
        let (mut busy, mut moved, end) = (false, false, Instant::now() + patience);
        for (is_main, reply) in replies {
            let patience = end.saturating_duration_since(Instant::now());
            match reply.map(|reply| self.deadline.wait_at_most(patience, || reply.poll())) {
                Ok(Err(error)) => return Err(error),
                Ok(Ok(Some(Ok(answer)))) => {
                    busy |= answer.result["value"]["busy"] == true;
                    moved |= answer.result["value"]["moved"] == true;
                }
                Ok(Ok(None)) => busy = true,
                // A frame that has gone has nothing left to do; a main document that has gone has a successor.
                Ok(Ok(Some(Err(_)))) | Err(_) => busy |= is_main,
            }
        }
        Ok((busy, moved))
    }

    fn ask_for_announcements(&self) -> Option<Document<'a>> {
        if !self.state().journal.acted {
            return None;
        }
        let documents = self.documents();
        for document in &documents {
            drop(document.send::<()>("listenForAnnouncements", (true,)));
        }
        documents.into_iter().next()
    }

    /// Waits until no request has been open for half a second, as Playwright's `networkidle` does.
    pub(in crate::page) fn await_network_idle(&self) -> Result<()> {
        const IDLE: Duration = Duration::from_millis(500);
        loop {
            let reason = || {
                Error::new(Code::Timeout, "the network never went idle")
                    .hint("The page may poll; wait for `settled` instead.")
            };
            let open = |state: &State| {
                state
                    .network
                    .open
                    .values()
                    .any(|request| request.tab == state.current && !request.is_stream())
            };
            let quiet = self.watch(reason, |state| {
                (!open(state)).then(|| state.network.traffic.map_or(IDLE, |at| at.elapsed()))
            })?;
            if quiet >= IDLE {
                return Ok(());
            }
            self.deadline.note(reason());
            self.deadline.pause(IDLE - quiet)?;
        }
    }
}
