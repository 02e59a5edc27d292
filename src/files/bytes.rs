//! Reads a file whose content need not be text.

use std::fs;
use std::path::Path;

use crate::error::{Error, Result};

/// Reads an ordinary file of at most `max_mebibytes`. A pipe or a device is refused, since it may
/// never end.
pub fn read_bytes(path: &Path, max_mebibytes: usize) -> Result<Vec<u8>> {
    let unreadable = |cause: String| Error::io("read", path, cause);
    let found = fs::metadata(path).map_err(|cause| unreadable(cause.to_string()))?;
    if !found.is_file() {
        return Err(unreadable("it is not an ordinary file".into()));
    }
    if found.len() > (max_mebibytes as u64) << 20 {
        return Err(unreadable(format!(
            "it is over the limit of {max_mebibytes} MiB"
        )));
    }
    fs::read(path).map_err(|cause| unreadable(cause.to_string()))
}
