//! The `localStorage` that has been loaded from a file, and that no page has needed yet.
//!
//! Writing to an origin's storage takes a visit to it, which costs about a tenth of a second. So
//! the first request for a document of the origin is held, and the items are written just then.

use std::collections::VecDeque;

use url::Url;

use super::events::PausedRequest;
use crate::cdp::Session;
use crate::profile::{Items, LocalStorage};

/// A request for a document that waits for its origin's items.
pub struct HeldRequest {
    pub origin: String,
    pub paused: PausedRequest,
    pub session: Session,
}

#[derive(Default)]
pub struct DeferredStorage {
    items: LocalStorage,
    held: VecDeque<HeldRequest>,
    has_writer: bool,
    /// Whether items were added since [`Self::take_additions`].
    has_additions: bool,
}

impl DeferredStorage {
    pub fn items(&self) -> &LocalStorage {
        &self.items
    }

    /// Adds items to an origin's, replacing those of the same names.
    pub fn add(&mut self, origin: &str, items: Items) {
        self.items.entry(origin.into()).or_default().extend(items);
        self.has_additions = true;
    }

    /// Returns all the items if any were added since the last call.
    pub fn take_additions(&mut self) -> Option<LocalStorage> {
        std::mem::take(&mut self.has_additions).then(|| self.items.clone())
    }

    /// Forgets an origin's items, because the browser has them.
    pub fn remove(&mut self, origin: &str) {
        self.items.remove(origin);
    }

    /// Holds a request if it has to wait. Otherwise it is given back.
    pub fn hold(&mut self, paused: PausedRequest, session: &Session) -> Option<PausedRequest> {
        if paused.resource_type != "Document" || session.id().is_none() {
            return Some(paused);
        }
        let Ok(url) = Url::parse(&paused.request.url) else {
            return Some(paused);
        };
        let origin = url.origin().ascii_serialization();
        if !self.items.contains_key(&origin) {
            return Some(paused);
        }
        self.held.push_back(HeldRequest {
            origin,
            paused,
            session: session.clone(),
        });
        None
    }

    /// Returns true if the caller must start a thread that takes [`Self::next_held`] until it is
    /// `None`. Only one such thread runs at a time.
    pub fn needs_writer(&mut self) -> bool {
        if self.has_writer || self.held.is_empty() {
            return false;
        }
        self.has_writer = true;
        true
    }

    pub fn next_held(&mut self) -> Option<HeldRequest> {
        self.has_writer = !self.held.is_empty();
        self.held.pop_front()
    }
}
