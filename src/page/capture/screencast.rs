//! Shows the tabs to the live view, which runs on another thread than the steps.

use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

use crate::cdp::commands::{GetTargets, StartScreencast};
use crate::cdp::replies::TargetInfo;
use crate::cdp::{Listening, Session, TabId};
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
    _listening: Listening,
}

impl Screencast {
    /// Returns a screencast of the current tab: the given one if it is of that tab, or a new one.
    pub fn follow(screencast: Option<Self>, handle: &TabsHandle) -> Option<Self> {
        let (root, tab) =
            handle.read(|state| (state.root().clone(), state.tabs.current_id().cloned()))?;
        let tab = tab?;
        screencast
            .filter(|screencast| screencast.tab == tab)
            .or_else(|| Self::start(&root, tab))
    }

    fn start(root: &Session, tab: TabId) -> Option<Self> {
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
        session.post(StartScreencast {
            format: "jpeg",
            quality: JPEG_QUALITY,
            max_width: MAX_SIDE,
            max_height: MAX_SIDE,
        });
        Some(Self {
            tab,
            session,
            newest,
            _listening: listening,
        })
    }

    /// Returns the frame that has come since the last call, as a `jpeg` in base64 and its `width`
    /// in CSS pixels.
    pub fn take(&self) -> Option<Value> {
        let frame = lock(&self.newest).take()?;
        let mut width = frame.metadata.device_width;
        if frame.metadata.page_scale_factor > 0.0 {
            width /= frame.metadata.page_scale_factor;
        }
        Some(json!({"jpeg": frame.data, "width": width}))
    }
}

impl Drop for Screencast {
    fn drop(&mut self) {
        self.session.detach();
    }
}
