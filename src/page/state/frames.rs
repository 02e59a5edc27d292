//! The frames of every tab: their documents, their navigations and their JavaScript worlds.

use std::collections::{BTreeSet, HashMap};
use std::time::{Duration, Instant};

use url::Url;

use crate::cdp::replies::{FrameInfo, FrameTree};
use crate::cdp::{FrameId, LoaderId, TabId, WorldId};
use crate::page::world::World;

/// How long a navigation that a page has asked for may take to begin. After that the browser has
/// dropped it, which no event reports.
const NAVIGATION_REQUEST_TIMEOUT: Duration = Duration::from_secs(1);

/// One frame. Only [`Frames`] can change it.
pub struct Frame {
    pub id: FrameId,
    pub tab: TabId,
    pub parent: Option<FrameId>,
    /// Our own world, which the page cannot see.
    pub isolated_world: Option<World>,
    /// The world of the page's own scripts.
    pub main_world: Option<World>,
    pub url: String,
    pub loader: Option<LoaderId>,
    /// How often the frame has navigated, counting navigations within a document.
    pub navigation_count: u64,
    /// What [`Frames::commit_count`] was once the frame had got its document.
    pub commit_number: u64,
    /// The document has not fired `DOMContentLoaded`.
    pub parsing: bool,
    /// The document has not fired `load`.
    pub loading: bool,
    /// Settling has given up on this document's load, and does not wait for it again.
    pub settle_gave_up: bool,
    /// The HTTP status of the document.
    pub status: Option<u16>,
    /// Set if that status says that the server may do better later.
    pub unavailable: Option<Unavailable>,
    /// Why the document is the browser's error page, if it is.
    pub failure: Option<String>,
    /// The last request for a document that ended without one.
    pub aborted_load: Option<AbortedLoad>,
    /// The parent's world that knows which `<iframe>` element holds this frame.
    pub adopted_in: Option<WorldId>,
    navigation: Option<PendingNavigation>,
    refresh: Option<Refresh>,
}

/// A navigation that a `<meta>` tag or a `Refresh` header has scheduled.
pub struct Refresh {
    pub url: String,
    pub delay: Duration,
    scheduled: Instant,
}

impl Refresh {
    pub fn time_left(&self) -> Duration {
        self.delay.saturating_sub(self.scheduled.elapsed())
    }
}

/// A request for a document that became a download or was dropped.
#[derive(Clone, Copy)]
pub struct AbortedLoad {
    /// The status of the response, if one came.
    pub status: Option<u16>,
}

struct PendingNavigation {
    url: String,
    /// When the page asked for it. It is `None` once the browser has begun it.
    requested: Option<Instant>,
}

/// How the request for a document ended.
#[derive(Default)]
pub struct DocumentResponse {
    pub status: Option<u16>,
    pub unavailable: Option<Unavailable>,
    pub error: Option<String>,
}

/// An answer of 429 or 5xx to the request for a document.
#[derive(Clone, Copy, Default)]
pub struct Unavailable {
    /// How long the server asked us to wait.
    pub retry_after: Option<Duration>,
    /// A write was sent before this answer came, and may have taken effect.
    pub follows_write: bool,
}

impl Frame {
    fn new(id: FrameId, tab: TabId) -> Self {
        Self {
            id,
            tab,
            parent: None,
            isolated_world: None,
            main_world: None,
            url: String::new(),
            loader: None,
            navigation_count: 0,
            commit_number: 0,
            parsing: false,
            loading: false,
            settle_gave_up: false,
            status: None,
            unavailable: None,
            failure: None,
            aborted_load: None,
            adopted_in: None,
            navigation: None,
            refresh: None,
        }
    }

    pub fn is_main(&self) -> bool {
        self.id == self.tab.main_frame()
    }

    /// Returns the URL that the frame is on its way to.
    pub fn pending_url(&self) -> Option<&str> {
        let navigation = self.navigation.as_ref()?;
        match navigation.requested {
            Some(at) if at.elapsed() >= NAVIGATION_REQUEST_TIMEOUT => None,
            _ => Some(&navigation.url),
        }
    }

    /// Returns the refresh that is still to come. One that is long overdue has been cancelled.
    pub fn coming_refresh(&self) -> Option<&Refresh> {
        self.refresh.as_ref().filter(|refresh| {
            refresh.scheduled.elapsed() < refresh.delay.saturating_add(NAVIGATION_REQUEST_TIMEOUT)
        })
    }

    /// Returns true if the browser has begun a navigation, and the page has not only asked for one.
    pub fn is_navigating(&self) -> bool {
        self.navigation
            .as_ref()
            .is_some_and(|navigation| navigation.requested.is_none())
    }
}

#[derive(Default)]
pub struct Frames {
    frames: HashMap<FrameId, Frame>,
    /// Every HTTP origin that a frame has shown. A state file takes their storage.
    origins: BTreeSet<String>,
    commit_count: u64,
}

impl Frames {
    pub fn get(&self, id: &FrameId) -> Option<&Frame> {
        self.frames.get(id)
    }

    pub fn iter(&self) -> impl Iterator<Item = &Frame> {
        self.frames.values()
    }

    /// Returns how many documents the frames of all tabs have had.
    pub fn commit_count(&self) -> u64 {
        self.commit_count
    }

    /// Returns a frame, and adds it if it is new. Any of a frame's events may be its first.
    fn entry(&mut self, id: &FrameId, tab: &TabId) -> &mut Frame {
        self.frames
            .entry(id.clone())
            .or_insert_with(|| Frame::new(id.clone(), tab.clone()))
    }

    fn update(&mut self, id: &FrameId, change: impl FnOnce(&mut Frame)) {
        if let Some(frame) = self.frames.get_mut(id) {
            change(frame);
        }
    }

    pub fn add_main_frame(&mut self, tab: &TabId, url: String) {
        let frame = Frame {
            url,
            ..Frame::new(tab.main_frame(), tab.clone())
        };
        self.frames.insert(tab.main_frame(), frame);
    }

    pub fn attach(&mut self, id: &FrameId, tab: &TabId, parent: Option<FrameId>) {
        self.entry(id, tab).parent = parent;
    }

    /// Adds the frames that a tab had before we attached to it.
    pub fn add_existing(&mut self, tree: FrameTree, tab: &TabId) {
        let info = tree.frame;
        let frame = self.entry(&info.id, tab);
        if frame.navigation_count == 0 {
            frame.parent = info.parent_id;
            frame.url = info.url + &info.url_fragment;
            frame.loader = Some(info.loader_id);
            frame.navigation_count = 1;
        }
        for child in tree.child_frames {
            self.add_existing(child, tab);
        }
    }

    /// Removes a frame and the frames inside it, and returns their ids.
    pub fn remove(&mut self, id: &FrameId) -> Vec<FrameId> {
        let mut removed = self.remove_descendants(id);
        self.frames.remove(id);
        removed.push(id.clone());
        removed
    }

    /// Removes the frames inside a frame whose document has gone, and returns their ids.
    pub fn remove_descendants(&mut self, parent: &FrameId) -> Vec<FrameId> {
        let children: Vec<_> = self
            .iter()
            .filter(|frame| frame.parent.as_ref() == Some(parent))
            .map(|frame| frame.id.clone())
            .collect();
        children
            .iter()
            .flat_map(|child| self.remove(child))
            .collect()
    }

    /// Notes that the page has asked for a navigation, which may yet be dropped.
    pub fn request_navigation(&mut self, id: &FrameId, url: String) {
        self.update(id, |frame| {
            // The browser's report that it has begun may arrive before the page's request.
            if !frame.is_navigating() {
                frame.navigation = Some(PendingNavigation {
                    url,
                    requested: Some(Instant::now()),
                });
            }
        });
    }

    /// Notes that the browser has begun a navigation.
    pub fn start_navigation(&mut self, id: &FrameId, url: String) {
        self.update(id, |frame| {
            frame.refresh = None;
            frame.navigation = Some(PendingNavigation {
                url,
                requested: None,
            })
        });
    }

    pub fn schedule_refresh(&mut self, id: &FrameId, url: String, delay: Duration) {
        let scheduled = Instant::now();
        self.update(id, |frame| {
            frame.refresh = Some(Refresh {
                url,
                delay,
                scheduled,
            })
        });
    }

    pub fn cancel_navigation(&mut self, id: &FrameId) {
        self.update(id, |frame| frame.navigation = None);
    }

    /// Notes that the request for a document at `url` ended without one.
    pub fn abort_load(&mut self, id: &FrameId, url: &str, status: Option<u16>) {
        self.update(id, |frame| {
            frame
                .navigation
                .take_if(|navigation| navigation.url.starts_with(url));
            frame.aborted_load = Some(AbortedLoad { status });
        });
    }

    /// Notes that a frame has a new document, and returns the frame.
    pub fn commit(&mut self, info: FrameInfo, tab: &TabId, response: DocumentResponse) -> &Frame {
        let failed = info.unreachable_url.is_some();
        let url = info
            .unreachable_url
            .unwrap_or(info.url + &info.url_fragment);
        if !failed
            && let Ok(site) = Url::parse(&url)
            && site.scheme().starts_with("http")
        {
            self.origins.insert(site.origin().ascii_serialization());
        }
        self.commit_count += 1;
        let commit_number = self.commit_count;
        let frame = self.entry(&info.id, tab);
        frame.commit_number = commit_number;
        frame.parent = info.parent_id.or(frame.parent.take());
        frame.url = url;
        frame.loader = Some(info.loader_id);
        frame.status = response.status;
        frame.unavailable = response.unavailable;
        frame.failure = failed.then(|| response.error.unwrap_or("it could not be loaded".into()));
        frame.navigation = None;
        frame.refresh = None;
        frame.navigation_count += 1;
        frame.parsing = true;
        frame.loading = true;
        frame.settle_gave_up = false;
        frame
    }

    /// Notes a navigation that kept the document. Returns true if the URL changed.
    pub fn navigate_within_document(&mut self, id: &FrameId, url: &str) -> bool {
        let Some(frame) = self.frames.get_mut(id) else {
            return false;
        };
        frame
            .navigation
            .take_if(|navigation| navigation.requested.is_some() || navigation.url == url);
        frame.navigation_count += 1;
        std::mem::replace(&mut frame.url, url.into()) != url
    }

    /// Notes a lifecycle event such as `load`, unless it is about an earlier document.
    pub fn reach_lifecycle(&mut self, id: &FrameId, loader: LoaderId, event: &str) {
        self.update(id, |frame| {
            if frame.loader == Some(loader) {
                frame.parsing &= event != "DOMContentLoaded" && event != "load";
                frame.loading &= event != "load";
            }
        });
    }

    pub fn stop_loading(&mut self, id: &FrameId) {
        self.update(id, |frame| {
            if frame.is_navigating() {
                frame.navigation = None;
            }
            frame.parsing = false;
            frame.loading = false;
        });
    }

    /// Keeps settling from waiting again for the documents that are loading now.
    pub fn give_up_on_loads(&mut self) {
        for frame in self.frames.values_mut() {
            frame.settle_gave_up = true;
        }
    }

    /// Removes and returns a frame's status if it is an HTTP error, so that it is reported once.
    pub fn take_error_status(&mut self, id: &FrameId) -> Option<u16> {
        self.frames
            .get_mut(id)?
            .status
            .take_if(|status| *status >= 400)
    }

    pub fn set_main_world(&mut self, id: &FrameId, tab: &TabId, world: World) {
        self.entry(id, tab).main_world = Some(world);
    }

    pub fn set_isolated_world(&mut self, id: &FrameId, tab: &TabId, world: World) {
        self.entry(id, tab).isolated_world = Some(world);
    }

    pub fn remove_worlds(&mut self, is_gone: impl Fn(&World) -> bool) {
        for frame in self.frames.values_mut() {
            frame.isolated_world.take_if(|world| is_gone(world));
            frame.main_world.take_if(|world| is_gone(world));
        }
    }

    pub fn mark_adopted(&mut self, id: &FrameId, parent_world: WorldId) {
        self.update(id, |frame| frame.adopted_in = Some(parent_world));
    }

    pub fn origins(&self) -> Vec<String> {
        self.origins.iter().cloned().collect()
    }

    pub fn add_origins(&mut self, origins: impl IntoIterator<Item = String>) {
        self.origins.extend(origins);
    }
}
