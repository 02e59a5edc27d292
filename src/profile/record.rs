//! `profile.json`, our own record in a profile's folder. `docs/profiles.md` describes the format.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use chrono::{SecondsFormat, Utc};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::cookie::Cookie;
use super::name::Name;
use crate::error::{Error, Result};
use crate::files::write_atomic;
use crate::platform::unix::Access;

const FILE_NAME: &str = "profile.json";
const FORMAT_VERSION: u32 = 1;

/// The content of `profile.json`.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Record {
    version: u32,
    /// When the profile was created, in RFC 3339.
    pub created: String,
    /// The page at which `profile login` starts.
    pub url: Option<String>,
    /// The origins that have been visited, and so may have storage.
    pub origins: BTreeSet<String>,
    pub cookies: Vec<Cookie>,
    /// The major version of the newest browser that may have written the profile's IndexedDB.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub browser_version: Option<u32>,
}

impl Record {
    /// Returns the record of a new, empty profile.
    pub fn new(url: Option<String>) -> Self {
        Self {
            version: FORMAT_VERSION,
            created: Utc::now().to_rfc3339_opts(SecondsFormat::Secs, true),
            url,
            origins: BTreeSet::new(),
            cookies: Vec::new(),
            browser_version: None,
        }
    }

    /// Reads the record in the folder of the profile `name`.
    pub fn read(folder: &Path, name: &Name) -> Result<Self> {
        let path = folder.join(FILE_NAME);
        let unreadable = |cause: String| {
            Error::io("read", &path, cause).hint(format!(
                "It was left as it is. Restore it, or delete the profile with \
                 `browse profile delete {name}`."
            ))
        };
        // The parser's own message may quote a cookie, so only the line is reported.
        let damaged = |cause: serde_json::Error| {
            unreadable(format!("it is damaged at line {}", cause.line()))
        };
        let bytes = fs::read(&path).map_err(|cause| unreadable(cause.to_string()))?;
        // The version is read first, because a newer format may not fit this struct.
        let untyped: Value = serde_json::from_slice(&bytes).map_err(damaged)?;
        let version = untyped["version"].as_u64().unwrap_or_default();
        if version > FORMAT_VERSION.into() {
            return Err(
                Error::io("read", &path, format!("it has format version {version}"))
                    .hint("A newer browse wrote it. Upgrade this one."),
            );
        }
        serde_json::from_slice(&bytes).map_err(damaged)
    }

    /// Replaces the record in a profile's folder atomically.
    pub fn write(&self, folder: &Path) -> Result<()> {
        let text = format!("{:#}\n", json!(self));
        write_atomic(&folder.join(FILE_NAME), text.as_bytes(), Access::Private)
    }
}
