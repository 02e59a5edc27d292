//! A value that was read from a page, kept so that the same step need not ask again.

use std::sync::Mutex;

use super::current_tab::CurrentTab;
use crate::deadline::lock;
use crate::page::state::PageVersion;

/// Holds a value until the tab navigates, another tab becomes current, or it is cleared.
pub struct PageCache<T>(Mutex<Option<(PageVersion, T)>>);

impl<T> Default for PageCache<T> {
    fn default() -> Self {
        Self(Mutex::new(None))
    }
}

impl<T: Clone> PageCache<T> {
    /// Stores a value that was read from the page at `version`.
    pub fn set(&self, version: PageVersion, value: T) {
        *lock(&self.0) = Some((version, value));
    }

    pub fn get(&self, tab: CurrentTab<'_>) -> Option<T> {
        let current = tab.state().page_version()?;
        match &*lock(&self.0) {
            Some((version, value)) if *version == current => Some(value.clone()),
            _ => None,
        }
    }

    pub fn clear(&self) {
        *lock(&self.0) = None;
    }
}
