//! Shows the tabs to the live view, which runs on another thread than the steps.
//!
//! The browser skips frames while it is busy, and the last one that it sends may be half drawn. It
//! also goes on showing a document for a moment after the next has come. So when the frames stop,
//! and after each new document, the screencast is started again for one that is up to date.

use std::sync::{Arc, Mutex, Weak};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde_json::{Value, json};

use crate::cdp::commands::{CaptureViewport, GetTargets, StartScreencast};
use crate::cdp::protocol::Page::StopScreencast;
use crate::cdp::replies::TargetInfo;
use crate::cdp::{Done, Listening, Reply, Session, TabId};
use crate::deadline::{Deadline, lock};
use crate::error::shorten;
use crate::page::state::State;
use crate::page::state::shared::SharedState;
use crate::page::state::tabs::Tab;
use crate::page::state::trace_frames::ScreencastFrame;

const JPEG_QUALITY: u8 = 80;

/// The longest side of a frame, in pixels.
const MAX_SIDE: u32 = 1600;

/// How long the browser may take to answer a command.
const REPLY_TIMEOUT: Duration = Duration::from_secs(5);

/// How long no frame must have come before the last one is asked for again.
const QUIET_PERIOD: Duration = Duration::from_millis(300);

/// How long a screencast may take to send its first frame. One that starts while the tab changes
/// its document may never send any.
const FRAME_TIMEOUT: Duration = Duration::from_secs(1);

/// How long a page may take to draw itself before it is asked again.
const DRAW_TIMEOUT: Duration = Duration::from_secs(3);

/// A reference to a browser's tabs that does not keep them alive.
#[derive(Clone, Default)]
pub struct TabsHandle(Weak<SharedState>);

/// A tab as the live view lists it.
#[derive(Serialize)]
struct TabSummary<'a> {
    id: &'a TabId,
    url: String,
    title: String,
    current: bool,
    loading: bool,
    crashed: bool,
    /// Why the tab shows the browser's error page, if it does.
    failure: Option<&'a str>,
}

impl TabsHandle {
    pub fn new(state: &Arc<SharedState>) -> Self {
        Self(Arc::downgrade(state))
    }

    /// Reads the state, unless the tabs have gone.
    fn read<T>(&self, read: impl FnOnce(&State) -> T) -> Option<T> {
        let shared = self.0.upgrade()?;
        Some(read(&shared.lock()))
    }

    /// Returns true if there was a browser, and it has exited.
    pub fn has_exited(&self) -> bool {
        self.read(|state| state.root().connection().is_closed()) == Some(true)
    }

    /// Stops waiting for the input of a person that has this number.
    pub fn interrupt_input(&self, number: u64) {
        self.read(|state| state.dialogs.interrupt_input(number));
    }

    /// Returns the `tabs`, and the `dialog` that waits for a person. It asks no page, so a busy
    /// page does not delay it.
    pub fn scene(&self) -> Option<Value> {
        let reply = self.read(|state| state.root().send(GetTargets {}))?;
        let targets = reply
            .wait(&Deadline::call(REPLY_TIMEOUT))
            .ok()?
            .target_infos;
        self.read(|state| {
            let tabs = state.tabs.all().iter();
            let tabs: Vec<_> = tabs
                .filter_map(|tab| summarize(state, tab, &targets))
                .collect();
            json!({"tabs": tabs, "dialog": state.dialogs.waiting()})
        })
    }
}

fn summarize<'a>(state: &'a State, tab: &'a Tab, targets: &[TargetInfo]) -> Option<TabSummary<'a>> {
    let target = targets.iter().find(|target| target.target_id == tab.id)?;
    let frame = state.frames.get(&tab.id.main_frame())?;
    // An uninitialized tab sends no events, so only the browser knows its URL.
    let url = if tab.uninitialized {
        &target.url
    } else {
        &frame.url
    };
    Some(TabSummary {
        id: &tab.id,
        url: shorten(url, 4000),
        title: shorten(&target.title, 300),
        current: state.tabs.is_current(&tab.id),
        loading: frame.pending_url().is_some(),
        crashed: tab.crashed,
        failure: frame.failure.as_deref(),
    })
}

/// Receives one tab's frames until it is dropped, and keeps only the newest.
pub struct Screencast {
    tab: TabId,
    /// Its own session, because one session cannot carry a trace's or a video's frames too.
    session: Session,
    newest: Arc<Mutex<Option<ScreencastFrame>>>,
    /// The last frame that was handed out, and its `commits`.
    last: Option<(String, u64)>,
    /// When to ask for a frame. It is `None` once two in a row were the same.
    refresh_at: Option<Instant>,
    /// The frames show the documents up to this commit number.
    commits: u64,
    drawing: Option<Drawing>,
    _listening: Listening,
}

/// A request that the page draw itself.
struct Drawing {
    reply: Reply<Done>,
    /// The commit count when it was made.
    commits: u64,
    since: Instant,
}

impl Screencast {
    /// Returns a screencast of the current tab: the given one if it is of that tab, or a new one.
    pub fn follow(screencast: Option<Self>, handle: &TabsHandle) -> Option<Self> {
        let (root, tab, commits) = handle.read(|state| {
            let tab = state.tabs.current_id().cloned();
            (state.root().clone(), tab, state.frames.commit_count())
        })?;
        let tab = tab?;
        screencast
            .filter(|screencast| screencast.tab == tab)
            .or_else(|| Self::start(&root, tab, commits))
    }

    fn start(root: &Session, tab: TabId, commits: u64) -> Option<Self> {
        let session = root.attach_to(&tab, &Deadline::call(REPLY_TIMEOUT)).ok()?;
        let newest = Arc::new(Mutex::new(None));
        let (own, slot) = (session.clone(), Arc::clone(&newest));
        let listening = root.connection().listen(move |event| {
            if event.method == "Page.screencastFrame"
                && event.session == own.id()
                && let Some(frame) = event.decode::<ScreencastFrame>()
            {
                frame.acknowledge(&own);
                *lock(&slot) = Some(frame);
            }
        });
        start_frames(&session);
        Some(Self {
            tab,
            session,
            newest,
            last: None,
            refresh_at: Some(Instant::now() + FRAME_TIMEOUT),
            commits,
            drawing: None,
            _listening: listening,
        })
    }

    /// Returns true if the last frame that was handed out shows the current tab's document.
    pub fn is_up_to_date(&self, handle: &TabsHandle) -> bool {
        let is_shown = |state: &State| match (state.main_frame(), &self.last) {
            (Some(frame), Some((_, commits))) => {
                frame.tab == self.tab && frame.commit_number <= *commits
            }
            _ => false,
        };
        handle.read(is_shown) == Some(true)
    }

    /// Returns the frame that has come since the last call: a `jpeg` in base64, its `width` in CSS
    /// pixels, and as `seen` the documents that it shows.
    pub fn take(&mut self, handle: &TabsHandle) -> Option<Value> {
        self.refresh(handle);
        let frame = lock(&self.newest).take()?;
        let shown = Some((frame.data.clone(), self.commits));
        if self.last == shown {
            self.refresh_at = None;
            return None;
        }
        self.last = shown;
        self.refresh_at = Some(Instant::now() + QUIET_PERIOD);
        let mut width = frame.metadata.device_width;
        if frame.metadata.page_scale_factor > 0.0 {
            width /= frame.metadata.page_scale_factor;
        }
        let seen = json!({"tab": self.tab, "commits": self.commits});
        Some(json!({"jpeg": frame.data, "width": width, "seen": seen}))
    }

    /// Asks for a new frame if the last one may be out of date.
    fn refresh(&mut self, handle: &TabsHandle) {
        if let Some(drawing) = self.drawing.take() {
            if drawing.reply.poll().is_some() {
                self.restart(drawing.commits);
            } else if drawing.since.elapsed() < DRAW_TIMEOUT {
                self.drawing = Some(drawing);
            }
            return;
        }
        let Some((commits, is_manual)) =
            handle.read(|state| (state.frames.commit_count(), state.dialogs.is_manual()))
        else {
            return;
        };
        let is_due = self.refresh_at.is_some_and(|at| at <= Instant::now());
        if commits == self.commits && !is_due {
            return;
        }
        if !is_manual {
            // A screenshot of ours could disturb one that a step is taking.
            return self.restart(commits);
        }
        let screenshot = CaptureViewport {
            format: "jpeg",
            quality: 1,
        };
        self.drawing = Some(Drawing {
            reply: self.session.send(screenshot).done(),
            commits,
            since: Instant::now(),
        });
    }

    /// Starts the screencast again, which makes the browser send a frame.
    fn restart(&mut self, commits: u64) {
        if commits != self.commits {
            self.commits = commits;
            lock(&self.newest).take();
        }
        self.refresh_at = Some(Instant::now() + FRAME_TIMEOUT);
        self.session.post(StopScreencast(None));
        start_frames(&self.session);
    }
}

fn start_frames(session: &Session) {
    session.post(StartScreencast {
        format: "jpeg",
        quality: JPEG_QUALITY,
        max_width: MAX_SIDE,
        max_height: MAX_SIDE,
    });
}

impl Drop for Screencast {
    fn drop(&mut self) {
        self.session.detach();
    }
}
