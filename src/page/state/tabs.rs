//! The open tabs, which of them is current, and the sessions that belong to each.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::cdp::replies::TargetInfo;
use crate::cdp::{ContextId, Done, Reply, Session, SessionId, TabId};

/// How long the browser may take to announce a window that a page has opened.
const WINDOW_ANNOUNCEMENT_TIMEOUT: Duration = Duration::from_secs(2);

/// What is at the other end of a session.
#[derive(Clone, Copy, PartialEq)]
pub enum TargetKind {
    Tab,
    /// A frame that runs in another process than its parent.
    Frame,
    Worker,
}

impl TargetKind {
    pub fn of(info: &TargetInfo) -> Self {
        match info.kind.as_str() {
            "page" => Self::Tab,
            "iframe" => Self::Frame,
            _ => Self::Worker,
        }
    }
}

/// A session that has been set up, and the tab that it belongs to.
#[derive(Clone)]
pub struct AttachedTarget {
    pub tab: TabId,
    pub session: Session,
    pub kind: TargetKind,
}

/// One tab. Only [`TabList`] can change it.
pub struct Tab {
    pub id: TabId,
    pub session: Session,
    pub context: Option<ContextId>,
    pub crashed: bool,
    /// The tab is in someone else's browser, and is left alone until it is selected.
    pub uninitialized: bool,
    /// We opened the tab, or a tab of ours did.
    pub opened_by_us: bool,
    /// Nothing has happened in the tab since it last settled.
    pub settled: bool,
    opener: Option<TabId>,
    close_requested: bool,
    /// A script of the tab had to be stopped.
    was_hung: bool,
    /// The replies to the set-up commands, until someone has checked them.
    setup: Vec<Reply<Done>>,
}

/// The hidden tab through which a state file's storage is read and written.
#[derive(Default, PartialEq)]
enum StorageTab {
    #[default]
    Unused,
    /// It has been asked for, and its id is not known yet.
    Opening,
    Open(TabId),
}

#[derive(Default)]
pub struct TabList {
    /// The tabs, in the order of their indexes.
    tabs: Vec<Tab>,
    current: Option<TabId>,
    targets: HashMap<SessionId, AttachedTarget>,
    storage_tab: StorageTab,
    /// The URL of a window that a page has opened and the browser has not announced, and when.
    expected_window: Option<(String, Instant)>,
    /// We have asked for a tab, and the browser has not announced it.
    expects_own_tab: bool,
    /// There is no tab yet, and the first will be opened directly at its URL.
    first_tab_deferred: bool,
}

impl TabList {
    pub fn all(&self) -> &[Tab] {
        &self.tabs
    }

    pub fn get(&self, id: &TabId) -> Option<&Tab> {
        self.tabs.iter().find(|tab| tab.id == *id)
    }

    fn get_mut(&mut self, id: &TabId) -> Option<&mut Tab> {
        self.tabs.iter_mut().find(|tab| tab.id == *id)
    }

    pub fn index_of(&self, id: &TabId) -> Option<usize> {
        self.tabs.iter().position(|tab| tab.id == *id)
    }

    pub fn current_id(&self) -> Option<&TabId> {
        self.current.as_ref()
    }

    pub fn is_current(&self, id: &TabId) -> bool {
        self.current_id() == Some(id)
    }

    pub fn current(&self) -> Option<&Tab> {
        self.get(self.current_id()?)
    }

    fn current_mut(&mut self) -> Option<&mut Tab> {
        self.get_mut(&self.current.clone()?)
    }

    pub fn set_current(&mut self, id: TabId) {
        self.current = Some(id);
    }

    /// Returns the tab that opened a target, if that tab has been set up.
    pub fn opener_of(&self, info: &TargetInfo) -> Option<&Tab> {
        self.get(info.opener_id.as_ref()?)
            .filter(|tab| !tab.uninitialized)
    }

    /// Adds a tab. `setup` is `None` for a tab that is left alone until it is selected.
    pub fn add(&mut self, info: &TargetInfo, session: Session, setup: Option<Vec<Reply<Done>>>) {
        self.tabs.push(Tab {
            id: info.target_id.clone(),
            session,
            context: info.browser_context_id.clone(),
            crashed: false,
            uninitialized: setup.is_none(),
            opened_by_us: self
                .opener_of(info)
                .is_some_and(|opener| opener.opened_by_us),
            settled: true,
            opener: info.opener_id.clone(),
            close_requested: false,
            was_hung: false,
            setup: setup.unwrap_or_default(),
        });
    }

    /// Removes a tab. If it was current, its opener becomes current, or else the last tab.
    ///
    /// Returns true if the caller would not expect the tab that is current now: the caller did not
    /// ask for the close, and the new current tab is not the opener.
    pub fn remove(&mut self, id: &TabId) -> bool {
        self.targets.retain(|_, target| target.tab != *id);
        let Some(index) = self.index_of(id) else {
            return false;
        };
        let closed = self.tabs.remove(index);
        if !self.is_current(id) {
            return false;
        }
        let mut usable = self.tabs.iter().filter(|tab| !tab.uninitialized);
        let opener = usable
            .clone()
            .find(|tab| Some(&tab.id) == closed.opener.as_ref());
        let next = opener.or(usable.next_back());
        let is_unexpected = !closed.close_requested && opener.is_none() && next.is_some();
        self.current = next.map(|tab| tab.id.clone());
        self.set_current_settled(false);
        is_unexpected
    }

    /// Marks an uninitialized tab as set up, with the replies to its set-up commands.
    pub fn initialize(&mut self, id: &TabId, setup: Vec<Reply<Done>>) {
        if let Some(tab) = self.get_mut(id) {
            tab.uninitialized = false;
            tab.setup = setup;
        }
    }

    /// Removes and returns the replies to the current tab's set-up commands.
    pub fn take_setup(&mut self) -> Vec<Reply<Done>> {
        match self.current_mut() {
            Some(tab) => std::mem::take(&mut tab.setup),
            None => Vec::new(),
        }
    }

    pub fn mark_unsettled(&mut self, id: &TabId) {
        if let Some(tab) = self.get_mut(id) {
            tab.settled = false;
        }
    }

    pub fn set_current_settled(&mut self, settled: bool) {
        if let Some(tab) = self.current_mut() {
            tab.settled = settled;
        }
    }

    pub fn mark_crashed(&mut self, session: &Session) {
        for tab in &mut self.tabs {
            tab.crashed |= tab.session == *session;
        }
    }

    pub fn mark_opened_by_us(&mut self, id: &TabId) {
        if let Some(tab) = self.get_mut(id) {
            tab.opened_by_us = true;
        }
    }

    pub fn mark_close_requested(&mut self, id: &TabId) {
        if let Some(tab) = self.get_mut(id) {
            tab.close_requested = true;
        }
    }

    /// Sets whether the current tab's script had to be stopped, and returns the earlier value.
    pub fn replace_was_hung(&mut self, was_hung: bool) -> bool {
        match self.current_mut() {
            Some(tab) => std::mem::replace(&mut tab.was_hung, was_hung),
            None => false,
        }
    }

    /// Returns every session that has been set up, in no particular order.
    pub fn targets(&self) -> impl Iterator<Item = &AttachedTarget> {
        self.targets.values()
    }

    pub fn target(&self, session: &SessionId) -> Option<&AttachedTarget> {
        self.targets.get(session)
    }

    pub fn add_target(&mut self, target: AttachedTarget) {
        if let Some(id) = target.session.id() {
            self.targets.insert(id.clone(), target);
        }
    }

    pub fn remove_target(&mut self, session: &SessionId) -> Option<AttachedTarget> {
        self.targets.remove(session)
    }

    /// Notes that the next tab without an opener is the storage tab, and none of the caller's.
    pub fn expect_storage_tab(&mut self) {
        self.storage_tab = StorageTab::Opening;
    }

    /// Returns true if a new target is the storage tab. Its id is remembered, because it is
    /// attached to twice, and a new tab's URL cannot be relied on to identify it.
    pub fn claim_storage_tab(&mut self, info: &TargetInfo) -> bool {
        let is_awaited = self.storage_tab == StorageTab::Opening
            && TargetKind::of(info) == TargetKind::Tab
            && info.opener_id.is_none();
        let claimed = StorageTab::Open(info.target_id.clone());
        if !is_awaited && self.storage_tab != claimed {
            return false;
        }
        self.storage_tab = claimed;
        true
    }

    pub fn expect_own_tab(&mut self) {
        self.expects_own_tab = true;
    }

    /// Returns true if we have asked for a tab since the last call.
    pub fn take_expects_own_tab(&mut self) -> bool {
        std::mem::take(&mut self.expects_own_tab)
    }

    /// Notes that a page has opened a window, which the browser will announce as a tab.
    pub fn expect_window(&mut self, url: String) {
        self.expected_window = Some((url, Instant::now()));
    }

    /// Returns the URL of a window that may still be announced.
    pub fn expected_window(&self) -> Option<&str> {
        let (url, since) = self.expected_window.as_ref()?;
        (since.elapsed() < WINDOW_ANNOUNCEMENT_TIMEOUT).then_some(url)
    }

    /// Stops expecting a window, and returns its URL.
    pub fn take_expected_window(&mut self) -> Option<String> {
        self.expected_window.take().map(|(url, _)| url)
    }

    pub fn is_first_tab_deferred(&self) -> bool {
        self.first_tab_deferred
    }

    pub fn set_first_tab_deferred(&mut self, deferred: bool) {
        self.first_tab_deferred = deferred;
    }
}
