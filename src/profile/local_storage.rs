//! `localStorage` by origin, and how to read it from a profile's folder without a browser.
//!
//! The browser would need a visit to each origin. Its database is a LevelDB in which an item's key
//! is `_ORIGIN\0NAME`. A name or a value begins with a byte that gives its encoding.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, ensure};
use encoding_rs::{UTF_16LE, mem};
use rusty_leveldb::{DB, LdbIterator, Options};

use crate::files::{TempFolder, copy_if_present};

/// The `localStorage` of one origin: values by name.
pub type Items = BTreeMap<String, String>;

/// The items of each origin.
pub type LocalStorage = BTreeMap<String, Items>;

/// Returns what a browser has written to its user-data folder. It fails if the database is not in
/// the format that we know, and the browser has to be asked instead.
pub fn read_local_storage(user_data: &Path) -> anyhow::Result<LocalStorage> {
    // Opening a LevelDB writes to it, and the browser may have this one open.
    let copy = TempFolder::on_disk()?;
    copy_if_present(
        &user_data.join("Default/Local Storage/leveldb"),
        copy.path(),
    )?;
    let options = Options {
        create_if_missing: false,
        ..Options::default()
    };
    let mut database = DB::open(copy.path(), options)?;
    let version = database.get(b"VERSION").context("it has no version")?;
    ensure!(*version == *b"1", "it has another version");

    let mut storage = LocalStorage::new();
    let mut entries = database.new_iter()?;
    while let Some((key, value)) = entries.next() {
        let Some(key) = key.strip_prefix(b"_") else {
            continue;
        };
        let end = key.iter().position(|byte| *byte == 0);
        let (origin, name) = key.split_at(end.context("a key has no name")?);
        let origin = std::str::from_utf8(origin)?;
        // A `^` marks what a frame has stored under another site, which a state file cannot hold.
        if origin.starts_with("http") && !origin.contains('^') {
            let items = storage.entry(origin.into()).or_default();
            items.insert(decode(&name[1..])?, decode(&value)?);
        }
    }
    Ok(storage)
}

fn decode(bytes: &[u8]) -> anyhow::Result<String> {
    match bytes {
        [0, text @ ..] => Ok(UTF_16LE.decode_without_bom_handling(text).0.into()),
        [1, text @ ..] => Ok(mem::decode_latin1(text).into()),
        _ => anyhow::bail!("a text has an unknown encoding"),
    }
}
