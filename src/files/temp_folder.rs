//! Temporary folders that go away even when the process is killed.
//!
//! The owner holds an OS lock on its folder. A folder that can be locked has lost its owner, so the next call removes it.

use std::fs::{self, File};
use std::path::Path;

use tempfile::TempDir;

use crate::error::{Error, Result};
use crate::platform::unix;
use crate::platform::unix::Access;

const PREFIX: &str = "browse-tmp.";

#[derive(Debug)]
pub struct TempFolder {
    // Dropped in this order, so that the folder is locked until it is gone.
    folder: TempDir,
    _lock: File,
}

impl TempFolder {
    pub fn on_disk() -> Result<Self> {
        Self::under(&std::env::temp_dir())
            .map_err(|error| error.hint("Point TMPDIR at a folder that can be written."))
    }

    /// In memory where there is room, for files that nobody will want.
    pub fn in_memory() -> Result<Self> {
        unix::memory_folder()
            .and_then(|parent| Self::under(&parent).ok())
            .map_or_else(Self::on_disk, Ok)
    }

    /// Beside stored data, so that a rename moves something into place or out of it at once.
    pub fn aside(parent: &Path) -> Result<Self> {
        sweep_in(parent);
        Self::under(parent)
    }

    fn under(parent: &Path) -> Result<Self> {
        let failed = |cause| Error::io("create a temporary folder in", parent, cause);
        // The browser will not download to a path that has `..` in it.
        let parent = parent.canonicalize().map_err(failed)?;
        loop {
            let mut builder = tempfile::Builder::new();
            let folder = builder
                .prefix(PREFIX)
                .permissions(Access::PrivateFolder.permissions())
                .tempdir_in(&parent)
                .map_err(failed)?;
            let lock = File::open(folder.path()).inspect(|lock| drop(lock.lock()));
            // Another call's sweep may have taken the folder before it was locked.
            if folder.path().is_dir() {
                return Ok(Self {
                    folder,
                    _lock: lock.map_err(failed)?,
                });
            }
        }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

/// Removes what killed calls left.
pub fn sweep() {
    sweep_in(&std::env::temp_dir());
    sweep_in(Path::new("/dev/shm"));
}

fn sweep_in(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let path = entry.path();
        if entry.file_name().to_string_lossy().starts_with(PREFIX)
            && unix::is_own_folder(&path)
            && let Ok(lock) = File::open(&path)
            && lock.try_lock().is_ok()
        {
            let _ = fs::remove_dir_all(&path);
        }
    }
}
