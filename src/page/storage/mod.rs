//! Cookies and web storage: the current page's, and every origin's for a state file.

mod background_tab;
mod deferred;
mod site_logins;

use std::collections::BTreeSet;

use serde::Serialize;
use serde_json::{Map, Value};
use tracing::debug;

use super::network::change_interception;
use super::runtime::current_tab::CurrentTab;
use super::state::stored_origins::StoredOrigins;
use crate::error::{Error, Result};
use crate::profile::{Items, Jar, Lease, LocalStorage, StorageState, read_local_storage};
use background_tab::BackgroundTab;
use deferred::note_written;
pub(super) use deferred::release_held_requests;
pub use site_logins::read_site_logins;

/// A profile is given the storage of this many origins at once, so that a login window, in which we
/// hold no request back, has it too.
const MAX_ORIGINS_AT_ONCE: usize = 20;

/// An origin with more bytes than this is written at once, so that loading fails if they do not fit.
const MAX_DEFERRED_BYTES: usize = 1 << 20;

/// `localStorage` or `sessionStorage`.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Area {
    Local,
    Session,
}

#[derive(Clone, Copy)]
pub struct Storage<'a> {
    pub tab: CurrentTab<'a>,
}

impl Storage<'_> {
    /// Returns the cookies of the tabs' browser context.
    pub fn jar(&self) -> Jar {
        let state = self.tab.state();
        Jar {
            root: state.root().clone(),
            context: state.context(),
        }
    }

    /// Returns the current page's items.
    pub fn items(&self, area: Area) -> Result<Map<String, Value>> {
        self.tab
            .retry(|| self.tab.main_document()?.call("readStorage", (area,)))
    }

    /// Sets an item of the current page. No value removes the item, and no key removes them all.
    pub fn store(&self, area: Area, key: Option<&str>, value: Option<&str>) -> Result<()> {
        self.tab.retry(|| {
            self.tab
                .main_document()?
                .call("writeStorage", (area, key, value))
        })
    }

    /// Returns the origins that this browser has shown or written to.
    pub fn origins(&self) -> Vec<String> {
        self.tab.state().frames.origins()
    }

    /// Returns the items that have been loaded, and that no page has needed yet.
    pub fn deferred(&self) -> LocalStorage {
        self.tab.state().interception.deferred.items().clone()
    }

    /// Returns [`Self::deferred`] if a state has added to it since the last call.
    pub fn newly_deferred(&self) -> Option<LocalStorage> {
        self.tab.state().interception.deferred.take_additions()
    }

    /// Gives a new browser what a profile keeps outside of its user-data folder.
    pub fn load_profile(&self, lease: &Lease) -> Result<()> {
        for cookie in self.jar().add(lease.cookies(), self.tab.deadline)? {
            self.tab.warn(format!(
                "The browser refused the profile's cookie {} of {}",
                cookie.name, cookie.domain
            ));
        }
        self.tab.state().stored = StoredOrigins {
            user_data: Some(lease.user_data.clone()),
            visited: lease.origins().clone(),
            is_saved: lease.lock().is_some(),
        };
        self.defer(lease.deferred().clone())
    }

    /// Returns the cookies and all `localStorage` in the form that a state file has.
    pub fn save_state(&self) -> Result<StorageState> {
        Ok(self.storage_state()?.for_playwright())
    }

    /// Returns the cookies exactly as the browser has them, and all `localStorage`.
    pub fn storage_state(&self) -> Result<StorageState> {
        let (mut held, unread) = self.read_profile();
        let to_visit: BTreeSet<String> = unread.into_iter().chain(self.origins()).collect();
        let nothing = to_visit.into_iter().map(|origin| (origin, Items::new()));
        held.extend(self.write(&nothing.collect())?);
        let mut storage = self.deferred();
        for (origin, items) in held {
            storage.entry(origin).or_default().extend(items);
        }
        let cookies = self.jar().all(self.tab.deadline)?;
        Ok(StorageState::new(cookies, storage))
    }

    /// Returns what a profile's earlier runs stored, or else the origins to ask the browser about.
    fn read_profile(&self) -> (LocalStorage, BTreeSet<String>) {
        let stored = self.tab.state().stored.clone();
        let Some(user_data) = stored.user_data else {
            return Default::default();
        };
        match read_local_storage(&user_data) {
            Ok(storage) => (storage, BTreeSet::new()),
            Err(cause) => {
                debug!("the profile's localStorage is not read from its files: {cause:#}");
                (LocalStorage::new(), stored.visited)
            }
        }
    }

    /// Adds a state file's cookies and `localStorage`, and warns of what could not be added.
    pub fn load_state(&self, state: &StorageState) -> Result<()> {
        for cookie in self.jar().add(&state.cookies, self.tab.deadline)? {
            self.tab.warn(format!(
                "The browser refused the cookie {} of {}",
                cookie.name, cookie.domain
            ));
        }
        if let Some(cookie) = state.cookies.iter().find(|cookie| cookie.is_expired()) {
            self.tab.warn(format!(
                "Cookies that have expired, such as {} of {}, were left out",
                cookie.name, cookie.domain
            ));
        }
        for warning in &state.left_out {
            self.tab.warn(warning);
        }
        let (now, later) = self.split_by_urgency(state.local_storage());
        self.write(&now)?;
        self.defer(later)
    }

    /// Lets these tabs wait for the `localStorage` of a state that other tabs of the context have
    /// loaded. It replaces no item that a page has set since.
    pub fn join_state(&self, state: &StorageState) -> Result<()> {
        self.defer(self.split_by_urgency(state.local_storage()).1)
    }

    /// Returns the origins that must be written now, and those that can wait for their first page.
    fn split_by_urgency(&self, storage: LocalStorage) -> (LocalStorage, LocalStorage) {
        let state = self.tab.state();
        // An attached browser outlives us.
        if state.is_attached() || (state.stored.is_saved && storage.len() <= MAX_ORIGINS_AT_ONCE) {
            return (storage, LocalStorage::new());
        }
        // An origin that has been visited may have an open page, or a service worker that answers
        // for its documents before we could hold them.
        let mut visited = state.stored.visited.clone();
        visited.extend(state.frames.origins());
        storage.into_iter().partition(|(origin, items)| {
            let bytes = items.iter().map(|(name, value)| name.len() + value.len());
            visited.contains(origin) || bytes.sum::<usize>() > MAX_DEFERRED_BYTES
        })
    }

    fn defer(&self, storage: LocalStorage) -> Result<()> {
        if storage.is_empty() {
            return Ok(());
        }
        change_interception(self.tab, |interception| {
            for (origin, items) in storage {
                interception.deferred.add(&origin, items);
            }
        })
    }

    /// Adds each origin's items to its `localStorage`, and returns all that it then holds.
    fn write(&self, storage: &LocalStorage) -> Result<LocalStorage> {
        let mut held = LocalStorage::new();
        if storage.is_empty() {
            return Ok(held);
        }
        let tab = BackgroundTab::open(self.tab.shared_state(), self.tab.deadline)
            .map_err(Error::permanent)?;
        let mut deferred = self.deferred();
        for (origin, items) in storage {
            let earlier = deferred.remove(origin).unwrap_or_default();
            let all = tab
                .exchange(origin, &earlier, items)
                .map_err(Error::permanent)?;
            held.insert(origin.clone(), all);
            note_written(&mut self.tab.state(), origin);
        }
        Ok(held)
    }
}
