//! Temporary folders that go away even when the process is killed.
//!
//! The process that creates a folder holds an OS lock on it. If a folder can be locked, its process
//! has died, so the next call removes it.

use std::fs::{self, File};
use std::path::Path;

use tempfile::TempDir;

use crate::error::{Error, Result};
use crate::platform::unix;
use crate::platform::unix::Access;

/// How the name of every temporary folder of ours starts.
const PREFIX: &str = "browse-tmp.";

/// A private folder that is removed, with its contents, when it is dropped.
#[derive(Debug)]
pub struct TempFolder {
    // Fields are dropped in this order, so the folder stays locked until it is gone.
    folder: TempDir,
    _lock: File,
}

impl TempFolder {
    /// Creates a folder in the system's temporary folder.
    pub fn on_disk() -> Result<Self> {
        Self::under(&std::env::temp_dir()).map_err(|error| {
            error.hint(
                "Point TMPDIR at a folder that can be written. If an agent's sandbox has none, ask \
                 your user to let `browse` run outside it.",
            )
        })
    }

    /// Creates a folder on a memory-backed file system if one has room, or else on disk.
    pub fn in_memory() -> Result<Self> {
        if let Some(parent) = unix::memory_folder()
            && let Ok(folder) = Self::under(&parent)
        {
            return Ok(folder);
        }
        Self::on_disk()
    }

    /// Creates a folder whose path is short whatever `TMPDIR` says, if the system has a place for
    /// one.
    pub fn with_short_path() -> Option<Self> {
        ["/tmp", unix::SHARED_MEMORY]
            .into_iter()
            .find_map(|parent| Self::aside(Path::new(parent)).ok())
    }

    /// Creates a folder in `parent`. Being on the same file system, its contents can be moved into
    /// or out of `parent` with one atomic rename.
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
            let lock = File::open(folder.path());
            if let Ok(lock) = &lock {
                // A file system without locks is still usable, since a sweep cannot lock it either.
                let _ = lock.lock();
            }
            // Another call's sweep may have removed the folder before it was locked.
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

/// Removes the temporary folders that killed processes left behind.
pub fn sweep() {
    sweep_in(&std::env::temp_dir());
    sweep_in(Path::new(unix::SHARED_MEMORY));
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
