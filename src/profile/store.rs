//! Creates, finds, locks and deletes the profiles on disk.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::cookie::Cookie;
use super::lease::{Lease, LeaseKind, USER_DATA_FOLDER};
use super::name::Name;
use super::record::Record;
use super::summary::{CookieSummary, ProfileDetails, ProfileSummary};
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result, closest};
use crate::files::{TempFolder, copy_if_present, data_folder};
use crate::platform::unix;

/// The browser's files that are removed before each run. Our lock replaces its `Singleton` files,
/// and our record replaces its cookie stores.
const REPLACED_FILES: [&str; 7] = [
    "SingletonLock",
    "SingletonSocket",
    "SingletonCookie",
    "Default/Cookies",
    "Default/Cookies-journal",
    "Default/Network/Cookies",
    "Default/Network/Cookies-journal",
];

/// The folders in which a full browser lists the tabs to reopen. They are removed before each run.
const SAVED_TAB_FOLDERS: [&str; 2] = ["Default/Sessions", "Default/Sessions_Encrypted"];

/// The folders in `Default` that hold what sites have stored. A copy of a profile needs only these.
const SITE_STORAGE_FOLDERS: [&str; 4] = ["Local Storage", "IndexedDB", "WebStorage", "File System"];

/// A stored profile.
#[derive(Clone, Debug)]
pub struct Profile {
    pub name: Name,
    folder: PathBuf,
}

impl Profile {
    /// Returns the profile with this name, or fails with `PROFILE_NOT_FOUND`.
    pub fn find(name: &Name) -> Result<Self> {
        let folder = profiles_folder()?.join(name.as_str());
        if folder.is_dir() {
            return Ok(Self {
                name: name.clone(),
                folder,
            });
        }
        let mut message = format!("there is no profile {:?}", name.as_str());
        let profiles = Self::all()?;
        if let Some(near) = closest(
            name.as_str(),
            profiles.iter().map(|other| other.name.as_str()),
        ) {
            message += &format!("; did you mean {near:?}?");
        }
        Err(Error::new(Code::ProfileNotFound, message).hint(format!(
            "`browse profile list` shows them, and `browse profile create {name} --url URL` lets a \
             person log in."
        )))
    }

    /// Returns every profile, sorted by name.
    pub fn all() -> Result<Vec<Self>> {
        let Ok(entries) = fs::read_dir(profiles_folder()?) else {
            return Ok(Vec::new());
        };
        let mut profiles = Vec::new();
        for entry in entries.flatten() {
            let folder = entry.path();
            if folder.is_dir()
                && let Ok(name) = entry.file_name().to_string_lossy().parse()
            {
                profiles.push(Self { name, folder });
            }
        }
        profiles.sort_by(|a, b| a.name.as_str().cmp(b.name.as_str()));
        Ok(profiles)
    }

    /// Creates an empty profile whose login starts at `url`. Its folder is built elsewhere and then
    /// renamed, so it appears whole or not at all.
    pub fn create(name: &Name, url: Option<String>) -> Result<Self> {
        let parent = profiles_folder()?;
        unix::create_private_folder(&parent)
            .map_err(|cause| Error::io("create", &parent, cause))?;
        let staging = TempFolder::aside(&parent)?;
        let draft = staging.path().join("new");
        unix::create_private_folder(&draft).map_err(|cause| Error::io("create", &draft, cause))?;
        Record::new(url).write(&draft)?;
        let folder = parent.join(name.as_str());
        match fs::rename(&draft, &folder) {
            Ok(()) => Ok(Self {
                name: name.clone(),
                folder,
            }),
            Err(_) if folder.exists() => {
                let message = format!("the profile {:?} exists already", name.as_str());
                let hint = format!("Use `browse profile login {name}`, or delete it first.");
                Err(Error::invalid(message).hint(hint))
            }
            Err(cause) => Err(Error::io("create", &folder, cause)),
        }
    }

    /// Deletes the profile. If a run is using it, this waits for that run until `deadline`.
    pub fn delete(&self, deadline: &Deadline) -> Result<()> {
        let _lock = self.lock(deadline)?;
        let trash = TempFolder::aside(&profiles_folder()?)?;
        fs::rename(&self.folder, trash.path().join("old"))
            .map_err(|cause| Error::io("delete", &self.folder, cause))
    }

    /// Returns what `profile list` prints about the profile.
    pub fn summary(&self) -> Result<ProfileSummary> {
        Ok(self.details()?.summary)
    }

    /// Returns what `profile show` prints about the profile.
    pub fn details(&self) -> Result<ProfileDetails> {
        let record = Record::read(&self.folder, &self.name)?;
        let cookies: Vec<&Cookie> = record
            .cookies
            .iter()
            .filter(|cookie| !cookie.is_expired())
            .collect();
        let domains = cookies
            .iter()
            .map(|cookie| cookie.domain.trim_start_matches('.').to_owned());
        Ok(ProfileDetails {
            summary: ProfileSummary {
                name: self.name.to_string(),
                created: record.created,
                domains: domains.collect(),
                cookie_count: cookies.len(),
                in_use: self.is_locked(),
            },
            cookies: cookies.into_iter().map(CookieSummary::from).collect(),
            url: record.url,
            origins: record.origins,
            path: self.folder.clone(),
        })
    }

    /// Returns [`Self::details`] or [`Self::summary`] as JSON.
    pub fn describe(&self, in_full: bool) -> Result<Value> {
        Ok(if in_full {
            json!(self.details()?)
        } else {
            json!(self.summary()?)
        })
    }

    /// Locks the profile for a run, after waiting for any run that is using it.
    pub fn lease(&self, deadline: &Deadline) -> Result<Lease> {
        let lock = self.lock(deadline)?;
        let record = Record::read(&self.folder, &self.name)?;
        let user_data = canonicalize(&self.folder)?.join(USER_DATA_FOLDER);
        for name in REPLACED_FILES {
            let _ = fs::remove_file(user_data.join(name));
        }
        for name in SAVED_TAB_FOLDERS {
            let _ = fs::remove_dir_all(user_data.join(name));
        }
        let folder = self.folder.clone();
        let kind = LeaseKind::Exclusive { lock, folder };
        let lease = Lease::new(&self.folder, user_data, record, kind)?;
        // A browser that cannot open its database of localStorage starts a new, empty one.
        lease
            .check_room()
            .map_err(|error| error.context("the profile was not opened"))?;
        Ok(lease)
    }

    /// Returns a temporary copy of the profile. It needs no lock, and its changes are not saved.
    pub fn copy(&self) -> Result<Lease> {
        let record = Record::read(&self.folder, &self.name)?;
        let scratch = TempFolder::on_disk()?;
        let user_data = canonicalize(scratch.path())?;
        let source = self.folder.join(USER_DATA_FOLDER).join("Default");
        for name in SITE_STORAGE_FOLDERS {
            copy_if_present(&source.join(name), &user_data.join("Default").join(name))
                .map_err(|cause| Error::io("copy", &source, cause))?;
        }
        let kind = LeaseKind::Copy { _folder: scratch };
        Lease::new(&self.folder, user_data, record, kind)
    }

    fn is_locked(&self) -> bool {
        File::open(&self.folder)
            .is_ok_and(|folder| matches!(folder.try_lock_shared(), Err(TryLockError::WouldBlock)))
    }

    /// Takes an OS lock on the folder. Unlike a lock file, it cannot be left behind by a run that
    /// died, on this host or another.
    fn lock(&self, deadline: &Deadline) -> Result<File> {
        let failed = |cause| Error::io("lock", &self.folder, cause);
        let folder = File::open(&self.folder).map_err(failed)?;
        let locked = match folder.try_lock() {
            Ok(()) => folder,
            Err(TryLockError::Error(cause)) => return Err(failed(cause)),
            // If the deadline passes first, the waiting thread releases the lock once it has it.
            Err(TryLockError::WouldBlock) => deadline
                .wait_on(|| self.busy(), move || folder.lock().map(|()| folder))?
                .map_err(failed)?,
        };
        // Whoever held the lock before may have deleted the profile.
        Self::find(&self.name)?;
        Ok(locked)
    }

    fn busy(&self) -> Error {
        let message = format!("another run is using the profile {:?}", self.name.as_str());
        Error::new(Code::ProfileBusy, message)
            .hint("Wait for it, raise --timeout, or pass --read-only to run on a copy.")
    }
}

fn profiles_folder() -> Result<PathBuf> {
    Ok(data_folder()?.join("profiles"))
}

/// Returns the folder's real path. The browser silently keeps no storage under a path with `..`.
fn canonicalize(folder: &Path) -> Result<PathBuf> {
    folder
        .canonicalize()
        .map_err(|cause| Error::io("open", folder, cause))
}
