//! A profile while one run is using it.

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::cookie::Cookie;
use super::local_storage::LocalStorage;
use super::record::Record;
use super::state::StorageState;
use crate::error::{Error, Result};
use crate::files::{TempFolder, write_atomic};
use crate::platform::unix::Access;

/// The name of the browser's user-data folder inside a profile's folder.
pub(super) const USER_DATA_FOLDER: &str = "browser";

/// The state file in a profile's folder that holds the imported `localStorage` which no page has
/// needed yet.
const DEFERRED_FILE: &str = "imported.json";

/// A disk that cannot take this many more bytes counts as full.
const MIN_FREE_BYTES: usize = 1 << 20;

/// A profile for the length of one run. Dropping it unlocks the profile, or removes the copy.
pub struct Lease {
    /// The browser's user-data folder.
    pub user_data: PathBuf,
    record: Record,
    deferred: LocalStorage,
    kind: LeaseKind,
}

pub(super) enum LeaseKind {
    /// The run has the stored profile to itself, and saves its changes there.
    Exclusive { lock: File, folder: PathBuf },
    /// The run has a temporary copy, and its changes are discarded.
    Copy { _folder: TempFolder },
}

impl Drop for LeaseKind {
    /// Unlocks the profile. Closing the file would not, if a helper of the browser's launcher has
    /// inherited the lock and lives on.
    fn drop(&mut self) {
        if let Self::Exclusive { lock, .. } = self {
            let _ = lock.unlock();
        }
    }
}

impl Lease {
    /// `folder` is the stored profile's, even if `user_data` is a copy.
    pub(super) fn new(
        folder: &Path,
        user_data: PathBuf,
        mut record: Record,
        kind: LeaseKind,
    ) -> Result<Self> {
        // A full browser notes its own version, which covers a profile that has no record of it.
        let noted = fs::read_to_string(folder.join(USER_DATA_FOLDER).join("Last Version"));
        if let (None, Ok(version)) = (record.browser_version, noted) {
            record.browser_version = version.split('.').next().and_then(|it| it.parse().ok());
        }
        let mut deferred = LocalStorage::new();
        if folder.join(DEFERRED_FILE).exists() {
            deferred = StorageState::read(&folder.join(DEFERRED_FILE))?.local_storage();
        }
        Ok(Self {
            user_data,
            record,
            deferred,
            kind,
        })
    }

    /// Returns the imported `localStorage` that the browser has not been given.
    pub fn deferred(&self) -> &LocalStorage {
        &self.deferred
    }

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
        let mut record = self.record.clone();
        record.cookies = cookies;
        record.origins.extend(visited);
        self.replace_record(record)
    }

    /// Replaces [`Self::deferred`].
    pub fn save_deferred(&mut self, deferred: LocalStorage) -> Result<()> {
        let Some(folder) = self.folder().filter(|_| deferred != self.deferred) else {
            return Ok(());
        };
        let path = folder.join(DEFERRED_FILE);
        if deferred.is_empty() {
            fs::remove_file(&path).map_err(|cause| Error::io("remove", &path, cause))?;
        } else {
            let state = json!(StorageState::new(Vec::new(), deferred.clone()));
            write_atomic(&path, state.to_string().as_bytes(), Access::Private)?;
        }
        self.deferred = deferred;
        Ok(())
    }

    /// Returns the major version that a browser needs so as not to erase the profile's IndexedDB.
    /// Any version will do if there is no database.
    pub fn oldest_safe_browser(&self) -> u32 {
        let entries = |folder: &str| {
            let listed = fs::read_dir(self.user_data.join("Default").join(folder));
            listed.into_iter().flatten().flatten()
        };
        // The databases of a frame in another site's page are in numbered folders.
        let has_database = entries("IndexedDB").next().is_some()
            || entries("WebStorage").any(|bucket| bucket.path().join("IndexedDB").exists());
        match self.record.browser_version {
            Some(version) if has_database => version,
            _ => 0,
        }
    }

    /// Records the version of a browser that is no older than [`Self::oldest_safe_browser`].
    pub fn record_browser(&mut self, major_version: u32) -> Result<()> {
        let mut record = self.record.clone();
        record.browser_version = Some(major_version);
        self.replace_record(record)
    }

    /// Fails if the profile's disk is full. The browser reports no write that fails, so this is the
    /// only sign that storage was lost. A real write is tried, because it also finds a user's quota.
    pub fn check_room(&self) -> Result<()> {
        let Some(folder) = self.folder() else {
            return Ok(());
        };
        tempfile::tempfile_in(folder)
            .and_then(|mut probe| probe.write_all(&vec![1; MIN_FREE_BYTES]))
            .map_err(|cause| Error::io("write to", folder, cause).hint("Make room on that disk."))
    }

    /// Returns the folder to save to, which a copy does not have.
    fn folder(&self) -> Option<&Path> {
        match &self.kind {
            LeaseKind::Exclusive { folder, .. } => Some(folder),
            LeaseKind::Copy { .. } => None,
        }
    }

    fn replace_record(&mut self, record: Record) -> Result<()> {
        if let Some(folder) = self.folder().filter(|_| record != self.record) {
            record.write(folder)?;
            self.record = record;
        }
        Ok(())
    }
}
