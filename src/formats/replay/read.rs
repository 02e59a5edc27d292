//! Loads a HAR file with the bodies that it names. Playwright keeps those in files beside it, or
//! with it in a zip.

use std::collections::HashMap;
use std::io::{Cursor, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use zip::ZipArchive;

use super::entry::{Entry, HarEntry};
use super::matching::Recording;
use crate::cdp::repair_surrogates;
use crate::error::{Code, Error, Result};
use crate::files::{decode_text, read_bytes};
use crate::security::PathAllowlist;

/// The most mebibytes that a HAR file may have, and the most that its attachments may have together.
const MAX_MEBIBYTES: usize = 256;

#[derive(Deserialize)]
struct HarFile {
    log: HarLog,
}

#[derive(Deserialize)]
struct HarLog {
    entries: Vec<HarEntry>,
}

/// Where the files that a HAR names are.
enum Location<'a> {
    Folder(&'a PathAllowlist),
    Zip(ZipArchive<Cursor<Vec<u8>>>),
}

/// Reads the files that a HAR names, each of them once.
struct Attachments<'a> {
    location: Location<'a>,
    /// The folder that the HAR is in, on the disk or in the zip.
    folder: PathBuf,
    loaded: HashMap<String, Arc<[u8]>>,
    loaded_bytes: usize,
}

impl Attachments<'_> {
    fn get(&mut self, name: &str) -> Result<Arc<[u8]>> {
        if let Some(bytes) = self.loaded.get(name) {
            return Ok(bytes.clone());
        }
        // A HAR from someone else must not be able to hand any local file to a page.
        let stays_inside = |part| matches!(part, Component::Normal(_) | Component::CurDir);
        if !Path::new(name).components().all(stays_inside) {
            return Err(unusable(format!("{name} is outside the HAR's folder")));
        }
        let path = self.folder.join(name);
        let bytes: Arc<[u8]> = match &mut self.location {
            Location::Folder(allowlist) => read_bytes(&allowlist.admit(&path)?, MAX_MEBIBYTES)?,
            Location::Zip(zip) => unzip(zip, &path.to_string_lossy())?,
        }
        .into();
        self.loaded_bytes += bytes.len();
        if self.loaded_bytes > MAX_MEBIBYTES << 20 {
            return Err(unusable(format!(
                "the bodies are over the limit of {MAX_MEBIBYTES} MiB"
            )));
        }
        self.loaded.insert(name.into(), bytes.clone());
        Ok(bytes)
    }
}

impl Recording {
    /// Reads a HAR file, or a zip that holds one.
    pub fn read(path: &Path, allowlist: &PathAllowlist) -> Result<Self> {
        let bytes = read_bytes(path, MAX_MEBIBYTES)?;
        read_entries(bytes, path, allowlist)
            .map(Self::new)
            .map_err(|error| error.context(path.display()))
    }
}

fn read_entries(bytes: Vec<u8>, path: &Path, allowlist: &PathAllowlist) -> Result<Vec<Entry>> {
    let (har, har_path, location) = if bytes.starts_with(b"PK") {
        let mut zip = ZipArchive::new(Cursor::new(bytes))
            .map_err(|cause| unusable(format!("the zip is damaged: {cause}")))?;
        let name = har_name(&mut zip)?;
        (unzip(&mut zip, &name)?, name.into(), Location::Zip(zip))
    } else {
        (bytes, path.to_owned(), Location::Folder(allowlist))
    };
    let mut attachments = Attachments {
        location,
        folder: har_path.parent().map(Into::into).unwrap_or_default(),
        loaded: HashMap::new(),
        loaded_bytes: 0,
    };
    let text = decode_text(&har).map_err(|error| unusable(error.message))?;
    let file: HarFile = serde_json::from_str(&repair_surrogates(&text))
        .map_err(|cause| unusable(format!("it is not a HAR file: {cause}")))?;
    let mut entries = Vec::new();
    for (index, recorded) in file.log.entries.into_iter().enumerate() {
        let entry = Entry::new(recorded, &mut |name| attachments.get(name))
            .map_err(|error| error.context(format!("entry {}", index + 1)))?;
        entries.extend(entry);
    }
    if entries.is_empty() {
        return Err(unusable("it has no request with a response".into()));
    }
    Ok(entries)
}

/// Returns the name of the HAR file in a zip. macOS adds a hidden twin of each file that it zips.
fn har_name(zip: &mut ZipArchive<Cursor<Vec<u8>>>) -> Result<String> {
    for index in 0..zip.len() {
        if let Ok(file) = zip.by_index(index)
            && let Some(path) = file.enclosed_name()
            && path.extension().is_some_and(|extension| extension == "har")
            && !path.starts_with("__MACOSX")
        {
            return Ok(path.to_string_lossy().into());
        }
    }
    Err(unusable("the zip has no .har file".into()))
}

fn unzip(zip: &mut ZipArchive<Cursor<Vec<u8>>>, name: &str) -> Result<Vec<u8>> {
    let unreadable = |cause: String| unusable(format!("cannot read {name} in the zip: {cause}"));
    let file = zip
        .by_name(name)
        .map_err(|cause| unreadable(cause.to_string()))?;
    let limit = MAX_MEBIBYTES << 20;
    let mut bytes = Vec::new();
    file.take(limit as u64 + 1)
        .read_to_end(&mut bytes)
        .map_err(|cause| unreadable(cause.to_string()))?;
    if bytes.len() > limit {
        return Err(unreadable(format!("it is over {MAX_MEBIBYTES} MiB")));
    }
    Ok(bytes)
}

fn unusable(message: String) -> Error {
    Error::new(Code::IoError, message)
}
