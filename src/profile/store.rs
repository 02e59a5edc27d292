//! Profiles on disk. `docs/profiles.md` describes the format.

use std::collections::BTreeSet;
use std::fs::{self, File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Cookie;
use crate::deadline::Deadline;
use crate::error::{Code, Error, Result, closest};
use crate::files::{TempFolder, data_folder, write_atomic};
use crate::platform::unix;
use crate::platform::unix::Access;

const VERSION: u32 = 1;
const RECORD: &str = "profile.json";
const USER_DATA: &str = "browser";

/// The browser's own claims on the folder, which ours replaces, and its cookie stores, which our record overrules.
const OVERRULED: [&str; 7] = [
    "SingletonLock",
    "SingletonSocket",
    "SingletonCookie",
    "Default/Cookies",
    "Default/Cookies-journal",
    "Default/Network/Cookies",
    "Default/Network/Cookies-journal",
];

/// Where a full browser lists the tabs that it would reopen.
const OPEN_TABS: [&str; 2] = ["Default/Sessions", "Default/Sessions_Encrypted"];

/// A profile's name: one plain folder name, so that it cannot point elsewhere.
#[derive(Clone, Debug, PartialEq)]
pub struct Name(String);

impl FromStr for Name {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let plain = name
            .chars()
            .all(|next| next.is_alphanumeric() || "-_.@".contains(next))
            && name.starts_with(char::is_alphanumeric);
        if plain && name.len() <= 64 {
            Ok(Self(name.into()))
        } else {
            Err("a name is up to 64 letters, digits and - _ . @, and starts with a letter or digit")
        }
    }
}

impl std::fmt::Display for Name {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0)
    }
}

/// What `profile.json` holds.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
struct Record {
    version: u32,
    created: String,
    /// Where `profile login` starts.
    url: Option<String>,
    /// The origins that have been visited, and so may have storage.
    origins: BTreeSet<String>,
    cookies: Vec<Cookie>,
}

#[derive(Clone, Debug)]
pub struct Profile {
    pub name: Name,
    folder: PathBuf,
}

fn profiles_folder() -> Result<PathBuf> {
    Ok(data_folder()?.join("profiles"))
}

impl Profile {
    pub fn find(name: &Name) -> Result<Self> {
        let profile = Self {
            name: name.clone(),
            folder: profiles_folder()?.join(&name.0),
        };
        if profile.folder.is_dir() {
            return Ok(profile);
        }
        let all = Self::all()?;
        let near = closest(&name.0, all.iter().map(|other| other.name.0.as_str()))
            .map(|near| format!("; did you mean {near:?}?"));
        Err(Error::new(Code::ProfileNotFound, format!("there is no profile {:?}{}", name.0, near.unwrap_or_default())).hint(
            format!("`browse profile list` shows them, and `browse profile create {name} --url URL` lets a person log in."),
        ))
    }

    pub fn all() -> Result<Vec<Self>> {
        let folders = fs::read_dir(profiles_folder()?)
            .into_iter()
            .flatten()
            .flatten()
            .filter(|entry| entry.path().is_dir());
        let mut all: Vec<_> = folders
            .filter_map(|entry| {
                Some(Self {
                    name: entry.file_name().to_str()?.parse().ok()?,
                    folder: entry.path(),
                })
            })
            .collect();
        all.sort_by(|a, b| a.name.0.cmp(&b.name.0));
        Ok(all)
    }

    /// The folder appears whole or not at all.
    pub fn create(name: &Name, url: Option<String>) -> Result<Self> {
        let parent = profiles_folder()?;
        unix::create_private_folder(&parent)
            .map_err(|cause| Error::io("create", &parent, cause))?;
        let staging = TempFolder::aside(&parent)?;
        let (draft, folder) = (staging.path().join("new"), parent.join(&name.0));
        unix::create_private_folder(&draft).map_err(|cause| Error::io("create", &draft, cause))?;
        let created = chrono::Utc::now().to_rfc3339_opts(chrono::SecondsFormat::Secs, true);
        write_record(
            &draft,
            &Record {
                version: VERSION,
                created,
                url,
                origins: BTreeSet::new(),
                cookies: Vec::new(),
            },
        )?;
        match fs::rename(&draft, &folder) {
            Ok(()) => Ok(Self {
                name: name.clone(),
                folder,
            }),
            Err(_) if folder.exists() => {
                Err(
                    Error::invalid(format!("the profile {:?} exists already", name.0)).hint(
                        format!("Use `browse profile login {name}`, or delete it first."),
                    ),
                )
            }
            Err(cause) => Err(Error::io("create", &folder, cause)),
        }
    }

    /// Waits until `deadline` for a run that is using it.
    pub fn delete(&self, deadline: &Deadline) -> Result<()> {
        let _lock = self.lock(deadline)?;
        let bin = TempFolder::aside(&profiles_folder()?)?;
        fs::rename(&self.folder, bin.path().join("old"))
            .map_err(|cause| Error::io("delete", &self.folder, cause))
    }

    fn record(&self) -> Result<Record> {
        let path = self.folder.join(RECORD);
        let unreadable = |cause: String| {
            Error::io("read", &path, cause).hint(format!(
                "It was left as it is. Restore it, or delete the profile with `browse profile delete {}`.",
                self.name
            ))
        };
        let bytes = fs::read(&path).map_err(|cause| unreadable(cause.to_string()))?;
        let damaged = |cause: serde_json::Error| {
            unreadable(format!("it is damaged at line {}", cause.line()))
        };
        let version = serde_json::from_slice::<Value>(&bytes).map_err(damaged)?["version"]
            .as_u64()
            .unwrap_or_default();
        if version > VERSION.into() {
            return Err(
                Error::io("read", &path, format!("it has format version {version}"))
                    .hint("A newer browse wrote it. Upgrade this one."),
            );
        }
        serde_json::from_slice(&bytes).map_err(damaged)
    }

    /// What `list` and `show` print: names and dates, never a cookie's value.
    pub fn describe(&self, in_full: bool) -> Result<Value> {
        let record = self.record()?;
        let cookies: Vec<_> = record
            .cookies
            .iter()
            .filter(|cookie| !cookie.is_expired())
            .collect();
        let domains: BTreeSet<_> = cookies
            .iter()
            .map(|cookie| cookie.domain.trim_start_matches('.'))
            .collect();
        let in_use = File::open(&self.folder)
            .is_ok_and(|folder| matches!(folder.try_lock_shared(), Err(TryLockError::WouldBlock)));
        let mut shown = json!({"name": self.name.0, "created": record.created, "domains": domains, "cookie_count": cookies.len(), "in_use": in_use});
        if in_full {
            let expiry = |cookie: &Cookie| {
                chrono::DateTime::from_timestamp(cookie.expires as i64, 0)
                    .filter(|_| cookie.has_expiry())
                    .map(|at| at.to_rfc3339())
            };
            shown["cookies"] = cookies
                .iter()
                .map(|cookie| json!({"name": cookie.name, "domain": cookie.domain, "expires": expiry(cookie)}))
                .collect();
            (shown["url"], shown["origins"], shown["path"]) =
                (json!(record.url), json!(record.origins), json!(self.folder));
        }
        Ok(shown)
    }

    /// An OS lock on the folder, which no dead run and no other host can leave behind.
    fn lock(&self, deadline: &Deadline) -> Result<File> {
        let failed = |cause| Error::io("lock", &self.folder, cause);
        let folder = File::open(&self.folder).map_err(failed)?;
        let folder = match folder.try_lock() {
            Ok(()) => folder,
            Err(TryLockError::Error(cause)) => return Err(failed(cause)),
            Err(TryLockError::WouldBlock) => {
                let busy = || {
                    Error::new(
                        Code::ProfileBusy,
                        format!("another run is using the profile {:?}", self.name.0),
                    )
                    .hint("Wait for it, raise --timeout, or pass --read-only to run on a copy.")
                };
                // If we have given up by the time that its turn comes, the lock is dropped.
                deadline
                    .wait_on(busy, move || folder.lock().map(|()| folder))?
                    .map_err(failed)?
            }
        };
        // The run before ours may have been a delete.
        Self::find(&self.name).map(|_| folder)
    }

    /// Takes the profile for a run, after any run that has it now.
    pub fn lease(&self, deadline: &Deadline) -> Result<Lease> {
        let lock = self.lock(deadline)?;
        let (record, user_data) = (self.record()?, resolved(&self.folder)?.join(USER_DATA));
        for name in OVERRULED {
            let _ = fs::remove_file(user_data.join(name));
        }
        for name in OPEN_TABS {
            let _ = fs::remove_dir_all(user_data.join(name));
        }
        Ok(Lease {
            record,
            user_data,
            hold: Hold::Locked(lock, self.folder.clone()),
        })
    }

    /// A private copy, which waits for nobody and saves nothing.
    pub fn copy(&self) -> Result<Lease> {
        let (record, scratch) = (self.record()?, TempFolder::on_disk()?);
        let (source, user_data) = (
            self.folder.join(USER_DATA).join("Default"),
            resolved(scratch.path())?,
        );
        for part in ["Local Storage", "IndexedDB", "WebStorage", "File System"] {
            copy_tree(&source.join(part), &user_data.join("Default").join(part))
                .map_err(|cause| Error::io("copy", &source, cause))?;
        }
        Ok(Lease {
            record,
            user_data,
            hold: Hold::Copy { _folder: scratch },
        })
    }
}

/// The browser keeps no storage under a path that has `..` in it, and does not say so.
fn resolved(folder: &Path) -> Result<PathBuf> {
    folder
        .canonicalize()
        .map_err(|cause| Error::io("open", folder, cause))
}

/// A file that a running browser has just removed is skipped.
fn copy_tree(from: &Path, to: &Path) -> io::Result<()> {
    let copied = fs::symlink_metadata(from).and_then(|found| match found.is_dir() {
        true => fs::create_dir_all(to).and_then(|()| {
            fs::read_dir(from)?
                .flatten()
                .try_for_each(|entry| copy_tree(&entry.path(), &to.join(entry.file_name())))
        }),
        false if found.is_file() => fs::copy(from, to).map(drop),
        false => Ok(()),
    });
    copied.or_else(|cause| {
        if cause.kind() == io::ErrorKind::NotFound {
            Ok(())
        } else {
            Err(cause)
        }
    })
}

fn write_record(folder: &Path, record: &Record) -> Result<()> {
    write_atomic(
        &folder.join(RECORD),
        format!("{:#}\n", json!(record)).as_bytes(),
        Access::Private,
    )
}

enum Hold {
    Locked(File, PathBuf),
    Copy { _folder: TempFolder },
}

/// A profile for the length of one run.
pub struct Lease {
    record: Record,
    pub user_data: PathBuf,
    hold: Hold,
}

impl Lease {
    pub fn cookies(&self) -> &[Cookie] {
        &self.record.cookies
    }

    pub fn origins(&self) -> &BTreeSet<String> {
        &self.record.origins
    }

    pub fn url(&self) -> Option<&str> {
        self.record.url.as_deref()
    }

    /// The lock, unless this is a copy. The browser shares it, so that it lasts until a killed run's browser has gone.
    pub fn lock(&self) -> Option<&File> {
        match &self.hold {
            Hold::Locked(lock, _) => Some(lock),
            Hold::Copy { .. } => None,
        }
    }

    /// Replaces the stored cookies. Only a run that loaded them may call this.
    pub fn save(
        &mut self,
        cookies: Vec<Cookie>,
        visited: impl IntoIterator<Item = String>,
    ) -> Result<()> {
        let Hold::Locked(_, folder) = &self.hold else {
            return Ok(());
        };
        let mut record = Record {
            cookies,
            ..self.record.clone()
        };
        record.origins.extend(visited);
        if record != self.record {
            write_record(folder, &record)?;
            self.record = record;
        }
        Ok(())
    }
}
