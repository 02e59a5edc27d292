//! A profile while one run is using it.

use std::collections::BTreeSet;
use std::fs::File;
use std::path::PathBuf;

use super::cookie::Cookie;
use super::record::Record;
use crate::error::Result;
use crate::files::TempFolder;

/// A profile for the length of one run. Dropping it unlocks the profile, or removes the copy.
pub struct Lease {
    /// The browser's user-data folder.
    pub user_data: PathBuf,
    pub(super) record: Record,
    pub(super) kind: LeaseKind,
}

pub(super) enum LeaseKind {
    /// The run has the stored profile to itself, and saves its changes there.
    Exclusive { lock: File, folder: PathBuf },
    /// The run has a temporary copy, and its changes are discarded.
    Copy { _folder: TempFolder },
}

impl Lease {
    pub fn cookies(&self) -> &[Cookie] {
        &self.record.cookies
    }

    /// Returns the origins that have been visited, and so may have storage.
    pub fn origins(&self) -> &BTreeSet<String> {
        &self.record.origins
    }

    /// Returns the page at which `profile login` starts.
    pub fn url(&self) -> Option<&str> {
        self.record.url.as_deref()
    }

    /// Returns the profile's lock, unless this is a copy. The browser must inherit it, so that the
    /// profile stays locked until the browser has exited even if this process is killed.
    pub fn lock(&self) -> Option<&File> {
        match &self.kind {
            LeaseKind::Exclusive { lock, .. } => Some(lock),
            LeaseKind::Copy { .. } => None,
        }
    }

    /// Replaces the stored cookies, and adds to the visited origins. A run that failed to load the
    /// stored cookies must not call this, or it would erase them. On a copy it does nothing.
    pub fn save(
        &mut self,
        cookies: Vec<Cookie>,
        visited: impl IntoIterator<Item = String>,
    ) -> Result<()> {
        let LeaseKind::Exclusive { folder, .. } = &self.kind else {
            return Ok(());
        };
        let mut record = self.record.clone();
        record.cookies = cookies;
        record.origins.extend(visited);
        if record != self.record {
            record.write(folder)?;
            self.record = record;
        }
        Ok(())
    }
}
